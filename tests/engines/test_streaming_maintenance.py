"""Flink streams into two tables under an aggressive policy, while everything around them is killed in turn."""

import itertools
import statistics
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from engines import manual
from engines.compactor import DIRECTORY, PATIENCE_SECONDS, Compactor, environment
from engines.duck import attached_duckdb
from engines.flink_node import PAGE
from engines.lake import Lake
from engines.payments import Payments, totals_of
from support import LONG, Postgres, Serac, scaled, wait_until
from support.access import Principal
from support.catalog import pages

CYCLES = scaled(1, 3)
SECONDS_BETWEEN_FAULTS = scaled(0, 50)
SECONDS_BETWEEN_COMMITS = scaled(0, 1)
ROWS_IN_A_COMMIT = 10

POLICY = {
    "expire-snapshots": {"every-seconds": 2, "max-snapshot-age-ms": 3000, "min-snapshots-to-keep": 2},
    "remove-orphan-files": {"every-seconds": 5},
    "rewrite-manifests": {"every-seconds": 5, "min-excess-manifests": 4},
    "compact": {"every-seconds": scaled(2, 10), "pause-seconds": 1},
}
SHORT_LOG = "'write.metadata.previous-versions-max' = '5'"


class Site:
    """Flink signs in at one replica and the worker at the other. Both run jobs."""

    def __init__(self, stack, postgres, minio, flink, directory):
        self.database = postgres.create_database()
        self.replicas = [stack.enter_context(Serac.serve(self.database, job_poll_seconds=1)) for _ in range(2)]
        self.lake = Lake(self.replicas[0], minio).create()
        self.writer = Principal.new(self.lake.server).grant("create", self.lake.db)
        self.compactor = Principal.new(self.lake.server).grant("write", self.lake.warehouse)
        self.lake.warehouse.put_policy(POLICY).ok()
        self._stack = stack
        self._start_worker()

        session = stack.enter_context(flink.session(self.lake, self.writer))
        self.payments = Payments(session, directory)
        session.script(manual.examples(PAGE, "sql")[2])
        session.sql(f"ALTER TABLE serac.db.totals SET ({SHORT_LOG})")
        session.sql(f"CREATE TABLE serac.db.ledger (id BIGINT, part BIGINT) PARTITIONED BY (part) WITH ({SHORT_LOG})")
        self.ledger, self.totals = self.tables = [self.lake.db.table(name) for name in ("ledger", "totals")]
        self.job = session.submit("""EXECUTE STATEMENT SET BEGIN
            INSERT INTO serac.db.ledger SELECT id, id % 2 FROM payments;
            INSERT INTO serac.db.totals SELECT account, count(*), sum(amount) FROM payments GROUP BY account;
            END""")
        self.sent = 0
        self.cycles = []

    def _start_worker(self):
        variables = environment(self.replicas[1], SERAC_CREDENTIAL=self.compactor.credential)
        self.worker = self._stack.enter_context(Compactor([DIRECTORY / "run", "--poll-seconds=0.5"], env=variables))

    def summary(self, table):
        metadata = table.metadata()
        current = (
            each for each in metadata.get("snapshots", []) if each["snapshot-id"] == metadata["current-snapshot-id"]
        )
        return next(current, {}).get("summary", {})

    def counts(self):
        live = (
            self.summary(table).get(f"total-{kind}-files", 0) for table in self.tables for kind in ("data", "delete")
        )
        return {
            "live files": sum(map(int, live)),
            "snapshots": sum(len(table.snapshot_ids()) for table in self.tables),
            "objects": len(self.lake.files()),
        }

    def jobs(self, **params):
        found = pages(self.lake.client, "/management/v1/jobs", "jobs", warehouse=self.lake.name, **params)
        return list(itertools.chain.from_iterable(found))

    def send(self, failing=False):
        ids = range(self.sent, self.sent + ROWS_IN_A_COMMIT)
        self.payments.send(ids, fail_at=ids[-1] if failing else None)
        self.sent = ids.stop

    def commit(self):
        due = time.monotonic() + SECONDS_BETWEEN_COMMITS
        self.send()
        self.job.wait_for(lambda: int(self.summary(self.ledger).get("total-records", 0)) >= self.sent, "a commit")
        assert self.worker.status is None, self.worker.describe()
        self.cycles[-1].append(self.counts())
        time.sleep(max(due - time.monotonic(), 0))

    def stream_until(self, end):
        self.commit()
        while time.monotonic() < end:
            self.commit()

    def _end_leases(self, by_worker):
        """The short form cannot wait a minute for them."""
        statement = "UPDATE serac.jobs SET due_at = now() WHERE state = 'running' AND by_worker = %s"
        if not LONG:
            Postgres.query(self.database, statement, by_worker)
            Postgres.query(self.database, "UPDATE serac.reviews SET due_at = now(), not_before = now()")

    def fail_flink(self):
        self.send(failing=True)

    def _kill_replica(self, replica, meanwhile):
        """With jobs of its own under way."""
        for table, kind in itertools.product(self.tables, ("rewrite-manifests", "remove-orphan-files")):
            table.via(replica).queue_job(kind).ok(202)
        replica.kill()
        meanwhile()
        replica.start()
        self._end_leases(by_worker=False)

    def kill_flinks_replica(self):
        def fail_a_commit():
            failures = self.job.failures()
            self.send()
            self.job.wait_for(lambda: self.job.failures() != failures, "Flink to miss Serac")

        self._kill_replica(self.replicas[0], fail_a_commit)

    def kill_workers_replica(self):
        self._kill_replica(self.replicas[1], self.commit)

    def kill_worker(self):
        """While it holds a job."""

        def holds_a_job():
            return self.jobs(type="compact", state="running") or self.commit()

        wait_until(holds_a_job, "the worker to take a job", PATIENCE_SECONDS)
        self.worker.kill()
        self._end_leases(by_worker=True)
        self._start_worker()


@pytest.fixture
def site(postgres, minio, flink, tmp_path):
    with ExitStack() as stack:
        yield Site(stack, postgres, minio, flink, tmp_path)


@pytest.mark.timeout(scaled(900, 3600))
def test_each_row_is_there_once_and_the_counts_level_off(site):
    started = time.monotonic()
    faults = [site.fail_flink, site.kill_worker, site.kill_workers_replica, site.kill_flinks_replica]
    halfway = (started + n * SECONDS_BETWEEN_FAULTS / 2 for n in itertools.count(1))
    for _ in range(CYCLES):
        site.cycles.append([])
        for fault in faults:
            site.stream_until(next(halfway))
            fault()
            site.stream_until(next(halfway))
    streamed = time.monotonic() - started

    def settled():
        """Up to four small files stay in each of three partitions, and four delete files."""
        counts = site.counts()
        return counts["live files"] <= 16 and counts["snapshots"] <= 8 and counts

    try:
        rest = wait_until(settled, "maintenance to catch up", PATIENCE_SECONDS, interval=0.5)
    except TimeoutError as error:
        raise TimeoutError(f"{error}: {site.counts()}, {site.jobs()[:10]}, {site.worker.describe()}") from None
    site.job.wait_for_checkpoints(2)
    failures = site.job.failures()
    site.job.cancel()
    site.lake.warehouse.delete_policy().ok(204)
    wait_until(lambda: not site.jobs(type="expire-snapshots", state="running"), "expiry to end", PATIENCE_SECONDS)

    with attached_duckdb(site.lake, site.writer) as duck:
        assert duck.execute("SELECT id FROM serac.db.ledger ORDER BY id").fetchall() == [(n,) for n in range(site.sent)]
        assert duck.execute("SELECT * FROM serac.db.totals ORDER BY account").fetchall() == totals_of(range(site.sent))
    assert any("Failing once" in failure for failure in failures)
    assert [failure for failure in failures if "CommitFailedException" in failure] == []

    jobs = site.jobs()
    print("attempts of compact jobs:", [job["attempts"] for job in jobs if job["type"] == "compact"])
    assert [job for job in jobs if job["state"] == "failed"] == []
    succeeded = Counter(job["type"] for job in jobs if job["state"] == "succeeded")
    assert succeeded.keys() == POLICY.keys()
    commits = sum(map(len, site.cycles))
    print(f"{streamed:.0f} s, {commits} commits to each table, {site.sent} rows, {dict(succeeded)}")

    for name, left in rest.items():
        cycles = [[sample[name] for sample in cycle] for cycle in site.cycles]
        means = [round(statistics.mean(cycle)) for cycle in cycles]
        print(f"{name}: means {means}, peaks {[max(cycle) for cycle in cycles]}, {left} at rest")
        # Without maintenance, the third cycle's mean would be five times the first's.
        assert not LONG or means[-1] < 2 * means[0]
    assert sum(job["deleted-files"] for job in jobs) > commits
