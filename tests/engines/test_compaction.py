"""The Spark worker, signed in as an ordinary principal and with no storage keys."""

import io
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet
import pytest

from engines import manual
from engines.clients import attach, rows
from engines.compactor import DIRECTORY, PAGE, PATIENCE_SECONDS, Compactor, environment
from engines.java import jars
from engines.lake import Lake, split
from support import LONG, ROOT, Process, Serac, never_log, require_tool, wait_until
from support.access import Principal, fresh_name

SET_UP, RUN, ASK, SUBMIT = manual.examples(PAGE, "sh")
# Each task writes files of its own.
SMALL_FILES = {"write.distribution-mode": "none", "write.spark.fanout.enabled": "true"}

long_only = pytest.mark.skipif(not LONG, reason="needs SERAC_LONG=1")


def shell(script, lake, directory):
    for tool in ("curl", "jq"):
        require_tool(tool, f"install the {tool} package")
    variables = {"SERAC_URL": lake.server.url, "SERAC_ADMIN_TOKEN": lake.server.token}
    process = Process(["sh", "-eu", "-c", script.replace("prod", lake.name)], env=variables, cwd=directory)
    assert (process.wait(), process.stderr()) == (0, ""), process.describe()
    return [json.loads(line) for line in process.stdout().splitlines() if line]


@pytest.fixture(scope="module")
def site(postgres, minio, spark, tmp_path_factory):
    """A warehouse whose worker the manual's commands have set up and started."""
    directory = tmp_path_factory.mktemp("compactor")
    (directory / "docker").symlink_to(ROOT / "docker")
    with Serac.serve(postgres.create_database(), job_poll_seconds=1) as server:
        lake = Lake(server, minio).create()
        catalog = lake.name.replace("-", "_")
        attach(spark, lake, catalog, **{"cache-enabled": "false"})
        shell(SET_UP, lake, directory)
        never_log((directory / "compactor.credential").read_text().strip().partition(":")[2])
        command = ["sh", "-c", f"exec env {RUN.strip()} --poll-seconds 0.2"]
        with Compactor(command, env=environment(server), cwd=directory) as worker:
            yield SimpleNamespace(lake=lake, catalog=catalog, spark=spark, worker=worker, directory=directory)


class Table:
    def __init__(self, site, columns, partitioned_by=None, name=None, **properties):
        self.site, self.spark = site, site.spark
        self.handle = site.lake.db.table(name or fresh_name("t"))
        self.name = f"{site.catalog}.db.`{self.handle.name.replace('`', '``')}`"
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in (SMALL_FILES | properties).items())
        layout = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
        self.spark.sql(f"CREATE TABLE {self.name} ({columns}) USING iceberg {layout} TBLPROPERTIES ({listed})")

    def insert(self, select, files, rows_each=1):
        """Each of `files` tasks writes its own ids, to a file in every partition that they fall in."""
        self.spark.sql(f"INSERT INTO {self.name} SELECT {select} FROM range(0, {files * rows_each}, 1, {files})")

    def rows(self):
        return sorted(map(repr, self.spark.table(self.name).collect()))

    def files(self):
        return {path for (path,) in rows(self.spark, f"SELECT file_path FROM {self.name}.data_files")}

    def health(self):
        return self.handle.health().ok()

    def queue(self, **options):
        return self.handle.queue_job("compact", **{"pause_seconds": 0} | options).ok(202)

    def job_when(self, job, condition):
        return self.site.worker.job_when(self.handle.client, job, condition)

    def result_of(self, job):
        """Of a job that must succeed at its first attempt."""
        job = self.job_when(job, lambda job: job["attempts"] and job["state"] != "running")
        assert job["state"] == "succeeded", f"{job}; {self.site.worker.describe()}"
        return job["result"]

    def compact(self, **options):
        before = self.rows()
        result = self.result_of(self.queue(**options))
        assert self.rows() == before
        return result

    def stored_rows(self):
        """Of its only file, in their order there."""
        [path] = self.files()
        content = self.site.lake.s3.get_object(**split(path))["Body"].read()
        return [tuple(row.values()) for row in pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()]


def test_the_manuals_job_sorts_small_files_into_one(site):
    table = Table(site, "region string, amount bigint", name="orders")
    table.insert("string(id % 2), id", files=6)

    dry, real, _ = shell(SET_UP.splitlines()[0] + "\n" + ASK, site.lake, site.directory)

    result = table.result_of(real)
    assert (result["partitions"], result["rewritten-data-files"], result["added-data-files"]) == (1, 6, 1)
    assert table.stored_rows() == [("0", 4), ("0", 2), ("0", 0), ("1", 5), ("1", 3), ("1", 1)]
    assert site.lake.warehouse.finished_job(dry)["state"] == "succeeded"


def test_a_z_order_keeps_each_quadrant_together(site):
    table = Table(site, "x int, y int")
    table.insert("id % 8, id div 8", files=8, rows_each=8)
    table.compact(strategy="zorder", sort_by="x, y")
    quadrants = [(x // 4, y // 4) for x, y in table.stored_rows()]
    assert sum(a != b for a, b in pairwise(quadrants)) == 3


def test_names_and_values_stay_text(site):
    values = ["it's", "a\\", "') OR ('1' = '1", "${env:HOME}", "`; --", "", "é\0雪\n", None]
    column = "a `b`'c"
    quoted = f"`{column.replace('`', '``')}`"
    table = Table(site, f"{quoted} string, id bigint", quoted, name="o'r`d.e rs;")
    spelt = ", ".join("NULL" if value is None else f"string(X'{value.encode().hex()}')" for value in values)
    table.insert("'healthy', id", files=2)
    healthy = table.files()
    table.insert(f"explode(array({spelt})), id", files=5)

    result = table.compact(sort_by=f"{column} desc, id")

    assert (result["partitions"], result["added-data-files"]) == (len(values), len(values))
    assert healthy < table.files()


TRANSFORMS = [
    ("bigint", "bucket(4, c)", "1", "3"),
    ("string", "truncate(2, c)", "'abc'", "'xyz'"),
    ("decimal(9, 2)", "truncate(100, c)", "-12.34", "12.34"),
    ("timestamp", "days(c)", "TIMESTAMP'2026-01-01 23:59:59Z'", "TIMESTAMP'2026-01-02 00:00:00Z'"),
    ("timestamp_ntz", "hours(c)", "TIMESTAMP_NTZ'1969-12-31 23:30:00'", "TIMESTAMP_NTZ'1970-01-01 00:30:00'"),
    ("date", "months(c)", "DATE'2026-01-31'", "DATE'2026-02-01'"),
    ("date", "years(c)", "DATE'2025-12-31'", "DATE'2026-01-01'"),
    ("timestamp", "c", "TIMESTAMP'2026-01-01 00:00:00.000001Z'", "TIMESTAMP'2026-01-01 00:00:00Z'"),
    ("boolean", "c", "false", "true"),
    ("struct<d: date>", "c.d", "struct(DATE'2026-01-01')", "struct(DATE'2026-01-02')"),
]


def test_each_transform_selects_its_partition_and_no_neighbour(site):
    """Each neighbour differs in one field, and has a deletion vector that Spark would apply if it looked there."""
    columns = ", ".join(f"c{n} {kind}" for n, (kind, *_) in enumerate(TRANSFORMS))
    fields = ", ".join(
        field.replace("c)", f"c{n})") if "(" in field else field.replace("c", f"c{n}", 1)
        for n, (_, field, *_) in enumerate(TRANSFORMS)
    )
    properties = {"format-version": "3", "write.delete.mode": "merge-on-read", "write.object-storage.enabled": "true"}
    properties["write.object-storage.partitioned-paths"] = "false"
    table = Table(site, f"id bigint, {columns}", fields, **properties)

    def row(changed):
        return ", ".join(case[3 if n == changed else 2] for n, case in enumerate(TRANSFORMS))

    selects = [f"SELECT id, {row(n)} FROM range(0, 10, 1, 1)" for n in range(len(TRANSFORMS))]
    site.spark.sql(f"INSERT INTO {table.name} {' UNION ALL '.join(selects)}")
    neighbours = table.files()
    site.spark.sql(f"INSERT INTO {table.name} SELECT id * 2, {row(None)} FROM range(0, 2, 1, 1)")
    site.spark.sql(f"DELETE FROM {table.name} WHERE id = 2")
    assert table.health()["partitions"] == {"count": len(TRANSFORMS) + 1, "to-compact": 1}

    result = table.compact()

    assert (result["rewritten-data-files"], result["removed-delete-files"]) == (1, 1)
    assert neighbours < table.files()
    assert table.health()["delete-files"]["vectors"]["count"] == len(TRANSFORMS)


@long_only
def test_partitions_that_no_filter_can_name_and_those_of_an_older_spec_are_compacted(site):
    table = Table(site, "id bigint, x double, b binary", "x, b")
    table.insert("id, double('NaN'), X'00ff'", files=5)
    site.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION FIELD x")
    table.insert("id, 1.5, X'01'", files=5)
    assert table.compact()["rewritten-data-files"] == 10
    assert table.health()["advice"] == []


def test_position_deletes_are_applied_and_removed(site):
    table = Table(site, "id bigint, part int", "part", **{"write.delete.mode": "merge-on-read"})
    table.insert("id, 0", files=6, rows_each=100)
    table.insert("id + 1000, 0", files=1, rows_each=100)
    site.spark.sql(f"DELETE FROM {table.name} WHERE id % 100 = 0 AND id >= 100")
    assert table.health()["delete-files"]["position"]["count"] == 6

    assert table.compact()["removed-delete-files"] == 6
    assert (table.health()["delete-files"]["count"], table.health()["advice"]) == (0, [])


def test_appends_outlast_a_compaction_whose_commits_come_in_short_bursts(site):
    partitions, pause = 6, 3
    table = Table(site, "id bigint, part int", "part")
    table.insert(f"id, id % {partitions}", files=5, rows_each=partitions)
    jobs = [table.queue(pause_seconds=pause), table.queue(pause_seconds=pause, rewrite_all=True)]

    # It is the rewrite that may lose every race. The appends then end, and its retry succeeds.
    for appended in count(1):
        site.spark.sql(f"INSERT INTO {table.name} VALUES ({-appended}, 0)")
        assert site.worker.status is None, site.worker.describe()
        if all(job["attempts"] and job["state"] != "running" for job in table.handle.jobs()):
            break
    for job in jobs:
        assert table.job_when(job, lambda job: "finished-at" in job)["state"] == "succeeded"

    assert sum(job["result"]["rewritten-data-files"] for job in table.handle.jobs()) >= partitions
    assert rows(site.spark, f"SELECT id FROM {table.name}") == [(n,) for n in range(-appended, 5 * partitions)]
    snapshots = table.handle.metadata()["snapshots"]
    times = sorted(each["timestamp-ms"] for each in snapshots if each["summary"]["operation"] == "replace")
    assert len(times) >= 4
    assert all(fourth - first >= pause * 1000 for first, fourth in zip(times, times[3:], strict=False))


@long_only
def test_more_partitions_than_a_plan_holds(site):
    table = Table(site, "id bigint, part int", "part")
    table.insert("id, id % 110", files=5, rows_each=110)
    assert table.compact()["partitions"] == len(table.files()) == 110


@long_only
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_delete_that_commits_second_fails_whole_and_can_be_run_again(site, tmp_path, mode):
    table = Table(site, "id bigint", **{"write.delete.mode": mode})
    table.insert("id", files=5, rows_each=2)
    reading, compacted = tmp_path / "reading", tmp_path / "compacted"

    def slowly(number):
        reading.touch()
        for _ in range(PATIENCE_SECONDS * 10):
            if compacted.exists():
                return number
            time.sleep(0.1)

    site.spark.udf.register("slowly", slowly, "bigint")
    statement = f"DELETE FROM {table.name} WHERE slowly(id) = 3"
    with ThreadPoolExecutor(1) as pool:
        delete = pool.submit(site.spark.sql, statement)
        wait_until(lambda: reading.exists() or delete.done(), "the delete to begin", PATIENCE_SECONDS)
        table.result_of(table.queue())
        compacted.touch()
    assert "ValidationException" in str(delete.exception())
    assert len(table.rows()) == 10
    site.spark.sql(statement)
    assert len(table.rows()) == 9


@long_only
def test_the_worker_signs_in_again_once_its_tokens_are_revoked(site):
    table = Table(site, "id bigint")
    table.insert("id", files=5)
    table.compact()
    principal = Principal(site.lake.client, "compactor")
    site.worker.send_signal(signal.SIGSTOP)
    for disabled in (True, False):
        principal.put(disabled=disabled).ok()
    site.worker.send_signal(signal.SIGCONT)
    job = table.job_when(table.queue(rewrite_all=True), lambda job: "finished-at" in job)
    assert (job["state"], job["attempts"]) == ("succeeded", 2)


def test_a_failure_in_spark_is_reported_and_the_job_waits_for_a_retry(site):
    table = Table(site, "id bigint")
    table.insert("id", files=5)
    site.lake.s3.delete_object(**split(min(table.files())))
    job = table.job_when(table.queue(), lambda job: job["attempts"] and job["state"] != "running")
    assert job["state"] == "queued"
    assert "could not be rewritten" in job["message"]
    assert len(table.handle.snapshot_ids()) == 1
    table.handle.drop().ok(204)


def paused_job(site):
    """A table that was just compacted, and a job that the worker holds while it waits for its turn to commit."""
    table = Table(site, "id bigint")
    table.insert("id", files=5)
    table.result_of(table.queue())
    job = table.queue(pause_seconds=3600, rewrite_all=True)
    return table, table.job_when(job, lambda job: job["state"] == "running")


def test_a_cancelled_job_frees_the_worker_and_a_stopped_worker_hands_its_job_back(site):
    table, job = paused_job(site)
    table.handle.client.post(f"/management/v1/jobs/{job['id']}/cancel").ok()
    job = table.job_when(table.queue(pause_seconds=3600, rewrite_all=True), lambda job: job["state"] == "running")

    assert site.worker.stop(signal.SIGTERM) == 0, site.worker.describe()

    job = table.handle.client.get(f"/management/v1/jobs/{job['id']}").ok()
    assert job["state"] == "queued"
    assert job["message"].endswith("The worker was stopped")
    assert len(table.handle.snapshot_ids()) == 2
    table.handle.drop().ok(204)


@long_only
def test_spark_submit_runs_the_worker_until_it_is_idle(site):
    table = Table(site, "id bigint")
    table.insert("id", files=5)
    job = table.queue()
    listed = ",".join(map(str, sorted(Path(jars(DIRECTORY)).parent.glob("*.jar"))))
    variables = {"SPARK_MASTER": "local[2]", "ICEBERG_JARS": listed, "SERAC_CREDENTIAL_FILE": "compactor.credential"}
    with Compactor(["sh", "-c", SUBMIT], env=environment(site.lake.server, **variables), cwd=site.directory) as worker:
        assert worker.wait(PATIENCE_SECONDS) == 0, worker.describe()
    assert site.lake.warehouse.finished_job(job)["result"]["rewritten-data-files"] == 5


@pytest.mark.parametrize(
    ("arguments", "credential", "message"),
    [
        (["--url", "localhost:8181"], "a:b", "like http://HOST:PORT"),
        (["--catalog-property", "io-impl"], "a:b", "NAME=VALUE"),
        (["--poll-seconds", "0"], "a:b", "above 0"),
        ([], "only-a-secret", "CLIENT-ID:CLIENT-SECRET"),
        ([], "nobody:wrong\r\n", "Check SERAC_CREDENTIAL"),
        ([], "", "Check SERAC_CREDENTIAL"),
    ],
)
def test_a_mistake_is_named_before_spark_starts(server, arguments, credential, message):
    worker = Process(
        ["python3", DIRECTORY / "compactor.py", *arguments], env=environment(server, SERAC_CREDENTIAL=credential)
    )
    assert worker.wait() != 0
    assert message in worker.stderr()
    assert "Traceback" not in worker.stderr()
