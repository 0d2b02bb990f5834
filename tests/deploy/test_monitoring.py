"""The dashboard and the alert rules, against a Prometheus that scrapes a running Serac."""

import json
import re
import urllib.request
from urllib.parse import urlencode

import pytest
import yaml

from deploy.tools import CHART, prometheus_program, run
from engines.lake import Lake
from support import Process, Serac, free_port, wait_until
from support.client import answers
from support.metrics import Metrics

ALERTS = CHART / "files/alerts.yaml"
RULES = {rule["alert"]: rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]}
PANELS = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel.get("targets", ())]
TARGET_LABELS = {"job", "namespace", "instance"}


def use_everything(server, minio):
    lake = Lake(server, minio).create(fields={"purge-grace-seconds": 0})
    lake.create_table("t")
    table = lake.db.table("t")
    table.append()
    server.client.post(f"{table.path}/metrics", {"report-type": "scan-report", "metrics": {}}).ok(204)
    lake.purge("t")


@pytest.fixture(scope="module")
def server(postgres, minio):
    with Serac.serve(postgres.create_database(), job_poll_seconds=1) as server:
        use_everything(server, minio)
        yield server


@pytest.fixture(scope="module")
def query(server, tmp_path_factory):
    directory, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    scrape = {"job_name": "serac", "static_configs": [{"targets": [server.settings["health_listen"]]}]}
    (directory / "config").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}))
    options = ["--config.file=config", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    process = Process([prometheus_program("prometheus"), *options], cwd=directory)
    process.wait_for(lambda: answers(f"http://{address}", "/-/ready"), "Prometheus to start")

    def query(expression):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{address}/api/v1/query?{urlencode({'query': expression})}") as reply:
            return json.load(reply)["data"]["result"]

    wait_until(lambda: query("rate(process_cpu_seconds_total[1m])"), "two scrapes")
    yield query
    process.stop()


def test_promtool_accepts_the_metrics_and_the_rules(server):
    run(prometheus_program("promtool"), "check", "metrics", input=Metrics(server).text)
    run(prometheus_program("promtool"), "check", "rules", "--lint-fatal", ALERTS)


def test_rules_and_dashboard_use_only_metrics_and_labels_that_exist(server):
    labels_of = {name: set(labels) | TARGET_LABELS for name, labels, _ in Metrics(server).samples}
    for expression in QUERIES + [rule["expr"] for rule in RULES.values()]:
        names = set(re.findall(r"\b(?:serac|process)_\w+", expression))
        assert names and names <= labels_of.keys(), expression
        used = re.findall(r'(\w+)(?:=|!=|=~|!~)"', expression)
        used += [label for group in re.findall(r"by \((.*?)\)", expression) for label in group.split(", ")]
        assert set(used) <= set().union(*(labels_of[name] for name in names)), expression


def test_every_query_of_the_dashboard_finds_data(query):
    def filled(expression):
        return expression.replace("$namespace", ".*").replace("$job", "serac").replace("$__rate_interval", "1m")

    assert QUERIES
    assert [expression for expression in QUERIES if not query(filled(expression))] == []


def test_a_healthy_server_raises_no_alert(query):
    assert [name for name, rule in RULES.items() if query(rule["expr"])] == []


def requests(suffix, labels):
    return f'serac_request_duration_seconds_{suffix}{{route="/v1/config",{labels}}}'


# Series in promtool's notation, a sample a minute. Each also gets the job's label.
RISING = "0+600x40"
TROUBLES = {
    "SeracDown": {"serac_ready{}": "0x40"},
    "SeracReplicaUnready": {'serac_ready{instance="a"}': "1x40", 'up{instance="b"}': "0x40"},
    "SeracServerErrors": {requests("count", 'status="200"'): RISING, requests("count", 'status="503"'): "0+60x40"},
    "SeracShedsLoad": {requests("count", 'status="429"'): RISING},
    "SeracSlow": {requests("bucket", 'le="10"'): "0x40", requests("bucket", 'le="+Inf"'): RISING},
    "SeracCommitOutcomeUnknown": {'serac_commits_total{outcome="unknown"}': "0x35 1x5"},
    "SeracDatabasePoolFull": {"serac_database_wait_duration_seconds_sum{}": RISING},
    "SeracConnectionsNearLimit": {"serac_connections{}": "90x40", "serac_connections_limit{}": "100x40"},
    "SeracStorageErrors": {'serac_storage_call_duration_seconds_count{outcome="error"}': RISING},
    "SeracSetupPending": {"serac_setup_pending{}": "2x40"},
    "SeracJobFailed": {'serac_job_attempts_total{state="failed"}': "0x20 1x20"},
    "SeracJobsOverdue": {"serac_jobs_overdue{}": "3x40"},
    "SeracNoWorker": {"serac_jobs_without_worker{}": "3x40"},
}


@pytest.mark.parametrize("alert", RULES)
def test_each_alert_fires_on_its_trouble(alert, tmp_path):
    series = [{"series": name.replace("{", '{job="serac",'), "values": v} for name, v in TROUBLES[alert].items()]
    firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}})'
    check = {"expr": firing, "eval_time": "40m", "exp_samples": [{"labels": "{}", "value": 1}]}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    run(prometheus_program("promtool"), "test", "rules", tmp_path / "test.yaml")


@pytest.mark.parametrize(("ready", "alerts"), [([], 1), (["0", "0"], 1), (["0", "1"], 0)])
def test_down_means_every_replica_and_keeps_the_jobs_label(ready, alerts, tmp_path):
    series = [{"series": f'serac_ready{{job="serac",instance="{n}"}}', "values": v} for n, v in enumerate(ready)]
    expected = [{"labels": '{job="serac"}', "value": 1}] * alerts
    check = {"expr": f"count by (job) ({RULES['SeracDown']['expr']})", "eval_time": "1m", "exp_samples": expected}
    (tmp_path / "test.yaml").write_text(json.dumps({"tests": [{"input_series": series, "promql_expr_test": [check]}]}))
    run(prometheus_program("promtool"), "test", "rules", tmp_path / "test.yaml")
