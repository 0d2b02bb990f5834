"""What the chart makes of its values, with no cluster."""

import json
import re
import shlex

import pytest
import yaml

from deploy.tools import CHART, attempt, conda_program, prometheus_program, run
from support import ROOT

REQUIRED = {"image": {"repository": "serac"}, "database": {"existingSecret": {"name": "database"}}}


def template(values):
    return attempt(conda_program("helm"), "template", "lake", CHART, "--values=-", input=json.dumps(values))


def render(**values):
    result = template(REQUIRED | values)
    assert result.returncode == 0, result.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(result.stdout) if item}


def pod(**values):
    return render(**values)["Deployment", "lake-serac"]["spec"]["template"]


def test_helm_lint_accepts_it():
    run(conda_program("helm"), "lint", "--strict", CHART, "--values=-", input=json.dumps(REQUIRED))


def test_all_missing_values_are_named_at_once():
    refusal = template({}).stderr
    assert "Set image.repository" in refusal
    assert "Set either database.url" in refusal


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"database": {"url": "postgresql://db", "existingSecret": {"name": "db"}}}, "either database.url"),
        ({"secretKey": {"value": "too-short"}}, "secretKey.value at least 32"),
        ({"adminToken": {"value": "x" * 16, "existingSecret": {"name": "a"}}}, "not both"),
        ({"settings": {"secret_key": "x" * 32}}, "`secretKey` in place of settings.secret_key"),
        ({"settings": {"public_url": "a\nadmin_token = b"}}, "public_url"),
        ({"ingress": {"enabled": True}}, "Set ingress.host"),
        ({"ingress": {"enabled": True, "host": "a", "path": "/b"}}, "Set settings.public_url"),
        ({"autoscaling": {"enabled": True}, "resources": None}, "Set resources.requests.cpu"),
        ({"prometheusRule": {"enabled": True}}, "Set serviceMonitor.enabled"),
        ({"kubernetesIssuer": {"enabled": True}, "serviceAccount": {"create": False}}, "Set serviceAccount.name"),
        ({"setup": {"principals": {"a": {"client-secret": "x" * 32}}}}, "Set setup.principals.a.client-secret to"),
        ({"setup": {"principals": {"a": {"client-secret": {"secretKeyRef": {"name": "a"}}}}}}, "key: KEY"),
        ({"setup": {"warehouses": {"a": {"storage": {"secret-access-key": 12345678}}}}}, "secret-access-key to"),
        ({"setup": {"warehouses": {"a": {"storage": {"service-account-key": {"private_key": "x"}}}}}}, "-key to"),
        ({"setup": {"warehouse": {}}}, "warehouse"),
        ({"replicas": 3}, "replicas"),
        ({"replicaCount": "three"}, "replicaCount"),
    ],
)
def test_a_mistake_is_refused_with_what_to_set(values, message):
    result = template(REQUIRED | values)
    assert result.returncode
    assert message in result.stderr


@pytest.mark.parametrize(
    "change",
    [
        {"settings": {"cache_mb": 64}},
        {"setup": {"roles": {"analysts": {}}}},
        {"secretKey": {"value": "x" * 32}},
        {"kubernetesIssuer": {"enabled": True}},
    ],
)
def test_a_change_to_a_file_replaces_the_pods(change):
    assert pod(**change)["metadata"]["annotations"] != pod()["metadata"]["annotations"]


def test_the_grace_period_outlasts_the_delay_and_the_drain():
    assert pod(settings={"shutdown_timeout_seconds": 100})["spec"]["terminationGracePeriodSeconds"] == 110


def test_numbers_lists_and_switches_are_written_as_serac_reads_them():
    settings = {"token_lifetime_seconds": 2592000, "file_roots": ["/a", "/b"], "database_prepared_statements": False}
    lines = render(settings=settings)["ConfigMap", "lake-serac"]["data"]["serac.conf"].splitlines()
    assert {"token_lifetime_seconds = 2592000", "file_roots = /a,/b", "database_prepared_statements = false"} <= {
        *lines
    }


def test_no_drivers_secret_can_reach_the_config_map():
    sources = "".join(path.read_text() for path in (ROOT / "src/storage").glob("*.c"))
    fields = re.findall(r'"(.+?)"', "".join(re.findall(r"secret_fields.* = .*\{(.*)NULL", sources)))
    assert {"secret-access-key", "keytab"} <= set(fields)
    for field in fields:
        refusal = template(REQUIRED | {"setup": {"warehouses": {"a": {"storage": {field: "x"}}}}}).stderr
        assert f"Set setup.warehouses.a.storage.{field} to" in refusal
        render(setup={"warehouses": {"a": {"storage": {field: {"secretKeyRef": {"name": "a", "key": "b"}}}}}})


def test_what_is_no_secret_reaches_the_set_up_file_as_it_is():
    setup = {
        "warehouses": {"a": {"purge-grace-seconds": 2592000, "storage": {"access-key-id": "id", "sse-kms-key": "arn"}}},
        "namespaces": [{"warehouse": "a", "namespace": ["no"], "properties": {"client-secret": "in the vault"}}],
        "roles": {"client-secret": {}, "analysts": None},
    }
    written = render(setup=setup)["ConfigMap", "lake-serac"]["data"]["setup.json"]
    assert json.loads(written, parse_float=str) == setup


def test_with_existing_secrets_every_rendering_is_the_same():
    values = {name: {"existingSecret": {"name": "ours"}} for name in ("secretKey", "adminToken")}
    assert render(**values) == render(**values)
    assert "Secret" not in {kind for kind, _ in render(**values)}


def test_a_platform_may_choose_the_user():
    context = pod(podSecurityContext=dict.fromkeys(["runAsUser", "runAsGroup", "fsGroup"]))["spec"]["securityContext"]
    assert context.keys() == {"runAsNonRoot", "seccompProfile"}


def test_monitoring_is_wired_to_this_release(tmp_path):
    made = render(**{name: {"enabled": True} for name in ("serviceMonitor", "prometheusRule", "grafanaDashboard")})
    monitor = made["ServiceMonitor", "lake-serac"]["spec"]
    [scraped] = [
        item
        for (kind, _), item in made.items()
        if kind == "Service" and monitor["selector"]["matchLabels"].items() <= item["metadata"]["labels"].items()
    ]
    assert {port["name"]: port["targetPort"] for port in scraped["spec"]["ports"]} == {"metrics": "health"}
    assert monitor["endpoints"][0]["port"] == "metrics"

    # The Prometheus Operator names a job after its Service.
    rules = made["PrometheusRule", "lake-serac"]["spec"]
    for rule in rules["groups"][0]["rules"]:
        assert rule["expr"].count(f'job="{scraped["metadata"]["name"]}", namespace=') == rule["expr"].count("{")
    (tmp_path / "rules.yaml").write_text(json.dumps(rules))
    run(prometheus_program("promtool"), "check", "rules", tmp_path / "rules.yaml")
    assert (
        made["ConfigMap", "lake-serac-dashboard"]["data"]["serac.json"] == (CHART / "files/dashboard.json").read_text()
    )


COMPACTOR = {"enabled": True, "image": {"repository": "compactor"}, "credentialSecret": {"name": "worker"}}


def test_the_compactor_is_off_until_it_has_an_image_and_a_credential():
    assert ("Deployment", "lake-serac-compactor") not in render()
    refusal = template(REQUIRED | {"compactor": {"enabled": True}, "tls": {"existingSecret": "tls"}}).stderr
    for value in ("image.repository", "credentialSecret.name", "url"):
        assert f"Set compactor.{value}" in refusal


def test_the_compactor_is_a_client_of_the_service_and_not_behind_it():
    settings = {"spark.sql.files.maxPartitionBytes": 268435456, "spark.driver.extraJavaOptions": '-Da="b c" -Dd'}
    made = render(compactor=COMPACTOR | {"sparkConf": settings})
    worker = made["Deployment", "lake-serac-compactor"]["spec"]["template"]
    [container] = worker["spec"]["containers"]
    assert not made["Service", "lake-serac"]["spec"]["selector"].items() <= worker["metadata"]["labels"].items()
    assert container["args"] == ["--url=http://lake-serac:8181"]
    [submit] = [shlex.split(each["value"]) for each in container["env"] if each["name"] == "PYSPARK_SUBMIT_ARGS"]
    assert {"local[*]", *(f"{name}={value}" for name, value in settings.items())} <= set(submit)
