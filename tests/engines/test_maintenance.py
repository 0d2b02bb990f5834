"""Jobs on generated histories: expiry does what Spark's procedure does, and no job changes a snapshot's rows."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from engines import clients
from engines.compactor import work_once
from engines.generated_history import GeneratedHistory
from engines.lake import split
from support import bodies, scaled
from support.access import Principal

SEED = int(os.environ.get("SERAC_SEED", "1"))
ROUNDS = scaled(1, 2)


def run(history, kind, worker=None, **options):
    job = history.table.queue_job(kind, **options).ok(202)
    if worker:
        work_once(history.spark, history.lake.server, worker)
    job = history.lake.warehouse.finished_job(job)
    assert job["state"] == "succeeded", job
    history.note_rewrites()
    return job["result"]


def contents(lake):
    return {file: lake.s3.get_object(**split(file))["Body"].read() for file in lake.files()}


def without_metadata_files(files):
    """Spark's procedure leaves these alone."""
    return {file for file in files if not file.endswith(".metadata.json")}


@dataclass
class Expiry:
    snapshots: set
    refs: set
    deleted: set


class Twin:
    """The same table's files in a JDBC catalog. Whatever Spark does to them there is undone."""

    def __init__(self, history, database_url):
        self._history, self._spark, self._lake = history, history.spark, history.lake
        self._catalog = f"{history.catalog}_twin"
        clients.attach_jdbc(self._spark, self._catalog, database_url, self._lake.location, self._lake.minio)
        self._spark.sql(f"CREATE NAMESPACE {self._catalog}.db")
        self._made = 0

    def _call(self, procedure, arguments):
        self._spark.sql(
            f"CALL {self._catalog}.system.{procedure}(table => '{self._catalog}.db.t{self._made}'{arguments})"
        )

    def expire(self, max_snapshot_age_ms=None, min_snapshots_to_keep=None):
        lake, before = self._lake, contents(self._lake)
        self._made += 1
        self._call("register_table", f", metadata_file => '{self._history.table.pointer()}'")
        arguments = f", retain_last => {min_snapshots_to_keep}" if min_snapshots_to_keep else ""
        if max_snapshot_age_ms:
            arguments += f", older_than => TIMESTAMP '{iso(bodies.now_ms() - max_snapshot_age_ms)}'"
        self._call("expire_snapshots", arguments)

        after = lake.files()
        [written] = after - before.keys() or [self._history.table.pointer()]
        metadata = json.load(lake.s3.get_object(**split(written))["Body"])
        for file in after - before.keys():
            lake.s3.delete_object(**split(file))
        for file in before.keys() - after:
            lake.s3.put_object(**split(file), Body=before[file])
        return Expiry(
            {each["snapshot-id"] for each in metadata["snapshots"]}, set(metadata["refs"]), before.keys() - after
        )


def iso(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()


def expire_in_serac(history, **options):
    before = history.lake.files()
    result = run(history, "expire-snapshots", **options)
    metadata, after = history.table.metadata(), history.lake.files()
    assert result["deleted-files"] == len(before - after)
    assert {entry["metadata-file"] for entry in metadata["metadata-log"]} <= after
    snapshots = {each["snapshot-id"] for each in metadata["snapshots"]}
    return Expiry(snapshots, set(metadata["refs"]), without_metadata_files(before - after))


class Trial:
    def __init__(self, history, trino, database_url):
        self.history, self.lake, self.dice = history, history.lake, history.dice
        self.twin = Twin(history, database_url)
        self.tally = Counter()
        self._trino = trino
        reader = Principal.new(self.lake.server).grant("read", history.table)
        self._trino_catalog = trino.attach(self.lake, reader, {"iceberg.metadata-cache.enabled": "false"})
        self._pyiceberg = clients.pyiceberg_catalog(self.lake)

    def check_rows(self):
        history, snapshots = self.history, self.history.table.snapshot_ids()
        expected = sorted((snapshot, *row) for snapshot in snapshots for row in history.rows[snapshot])

        def query(table):
            return " UNION ALL ".join(
                f"SELECT {each} AS s, t.* FROM {table} FOR VERSION AS OF {each} t" for each in snapshots
            )

        assert clients.rows(history.spark, query(history.name)) == expected
        assert self._trino.rows(query("db.t"), catalog=self._trino_catalog) == expected
        table = self._pyiceberg.load_table("db.t")
        scans = {each: table.scan(snapshot_id=each).to_arrow().to_pylist() for each in snapshots}
        assert sorted((each, *row.values()) for each, rows in scans.items() for row in rows) == expected
        self.tally["snapshots read"] += len(snapshots)

    def lineage(self):
        columns = "id, _row_id, _last_updated_sequence_number"
        return self.history.version == 3 and clients.rows(
            self.history.spark, f"SELECT {columns} FROM {self.history.name}"
        )

    def expire(self):
        """Each default comes from the request, or from the table, or from both."""
        history, dice, options = self.history, self.dice, {}
        history.set_properties(
            {
                "history.expire.max-snapshot-age-ms": history.hours(),
                "history.expire.min-snapshots-to-keep": dice.randint(1, 3),
                "history.expire.max-ref-age-ms": history.hours() * dice.choice((1, 3)),
            }
        )
        if dice.random() < 0.5:
            options["max_snapshot_age_ms"] = history.hours()
        if dice.random() < 0.5:
            options["min_snapshots_to_keep"] = dice.randint(1, 4)
        history.spread_out()
        before = history.table.metadata()
        sparks = self.twin.expire(**options)
        assert expire_in_serac(history, **options) == sparks
        self.tally["expiries"] += 1
        self.tally["snapshots expired"] += len(before["snapshots"]) - len(sparks.snapshots)
        self.tally["refs expired"] += len(before["refs"]) - len(sparks.refs)
        self.tally["files expired"] += len(sparks.deleted)

    def remove_orphans(self):
        """Every file looks old, and only the strays may go."""
        lake, location = self.lake, self.history.table.metadata()["location"]
        strays = {lake.write(f"{location}/{name}") for name in ("data/kind=a/stray.parquet", "metadata/stray.avro")}
        before = contents(lake)
        for file, content in before.items():
            lake.minio.put_old(file, content)
        run(self.history, "remove-orphan-files")
        assert without_metadata_files(before.keys() - lake.files()) == strays
        self.tally["files spared"] += len(lake.files())

    def _rewrite(self, kind, **options):
        head, lineage = self.history.head(), self.lineage()
        run(self.history, kind, **options)
        assert self.history.head() != head
        assert self.lineage() == lineage
        self.tally[kind] += 1

    def rewrite_manifests(self):
        self.history.append_to_main()
        self.history.update_by_position("main")
        self._rewrite("rewrite-manifests")

    def compact(self):
        worker = Principal.new(self.lake.server).grant("write", self.history.table)
        self._rewrite("compact", worker=worker, rewrite_all=True, pause_seconds=0)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("version", scaled([2, 3], [1, 2, 3]))
def test_expiry_matches_sparks_and_no_job_changes_a_row(spark, trino, lake, postgres, version):
    trial = Trial(GeneratedHistory(spark, lake, version, SEED), trino, postgres.create_database())
    for _ in range(ROUNDS):
        trial.history.play()
        for job in (trial.expire, trial.rewrite_manifests, trial.compact, trial.remove_orphans):
            job()
            trial.check_rows()
        # This one meets what the other jobs wrote.
        trial.expire()
    trial.check_rows()
    print(f"\n{dict(trial.tally)}")
    assert trial.tally["files expired"]


def test_expiry_keeps_more_than_spark_only_for_flink(spark, lake, postgres):
    """Flink's last checkpoint is in the third snapshot of five, so that and the fourth stay too."""
    history = GeneratedHistory(spark, lake, 2, SEED)
    for number, summary in enumerate(({}, {"flink.job-id": "a"}, {}, {})):
        options = {f"snapshot-property.{name}": value for name, value in summary.items()}
        rows = spark.sql(f"SELECT {number}L AS id, 'a' AS kind, 0L AS amount")
        rows.writeTo(history.name).options(**options).overwritePartitions()
    snapshots = sorted(history.table.metadata()["snapshots"], key=lambda each: each["sequence-number"])
    history.rows |= dict.fromkeys(history.table.snapshot_ids())
    history.spread_out()

    twin = Twin(history, postgres.create_database())
    assert twin.expire(max_snapshot_age_ms=1).snapshots == {snapshots[-1]["snapshot-id"]}
    keeping_three = twin.expire(max_snapshot_age_ms=1, min_snapshots_to_keep=3)
    assert expire_in_serac(history, max_snapshot_age_ms=1) == keeping_three
