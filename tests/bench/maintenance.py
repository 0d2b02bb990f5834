"""Serac's maintenance jobs beside Spark's procedures, and what they cost its other work."""

import importlib
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bench import jobs, measure, plan, report
from bench.jobs import EXPIRE, ORPHANS, REWRITE
from bench.servers import SERAC, Catalog
from bench.tables import NAMESPACE
from bench.workloads import Loads
from engines.java import QUICK_START, compile_java
from support import ROOT, Postgres
from support.access import Principal
from support.catalog import Warehouse
from support.environment import child_environment
from support.files import put_file

SPEED_GOAL_TIMES = 5
MEMORY_GOAL_TIMES = 10
ORPHANS_GOAL_MB = 256
LOADS_GOAL_PERCENT = 50

# As in planner/MakeTables.java.
FILES_PER_PARTITION = 10


@dataclass(frozen=True)
class Size:
    """The tables are given as days and stores."""

    stream: tuple
    large: tuple
    kept_snapshots: int
    warm_ups: int
    rounds: int
    java_flags: tuple
    loads: plan.Plan


FULL = Size((100, 112), (1000, 100), 100, 3, 3, ("-XX:+UseParallelGC",), replace(plan.FULL, rounds=3, seconds=10))
SMOKE = Size((2, 5), (10, 10), 5, 0, 1, tuple(QUICK_START), plan.SMOKE)


def _files_in(directory):
    return {f"{parent}/{name}" for parent, _, names in os.walk(directory) for name in names}


class Stream:
    """The table of many snapshots, which can be put back as it was made."""

    def __init__(self, table, spare):
        self.table = table
        self._pointer = table.pointer()
        self._directory = table.directory()
        self._copies = {file: f"{spare}/{number}" for number, file in enumerate(_files_in(self._directory))}
        spare.mkdir()
        for file, copy in self._copies.items():
            # The empty ones are hard links already, of which a file can have only so many.
            os.link(file, copy) if os.stat(file).st_size else Path(copy).touch()
        self.snapshots = len(table.snapshot_ids())
        self.files = int(self._summary()["total-data-files"])

    def _summary(self):
        metadata = self.table.metadata()
        current = metadata["current-snapshot-id"]
        return next(each["summary"] for each in metadata["snapshots"] if each["snapshot-id"] == current)

    def outcome(self):
        """What both sides must agree on."""
        gone = self._copies.keys() - _files_in(self._directory)
        summary = self._summary()
        return {
            "snapshots": len(self.table.snapshot_ids()),
            "deleted": {file for file in gone if not file.endswith(".metadata.json")},
            "summary": [summary.get(name) for name in ("operation", "total-data-files", "total-records")],
        }

    def restore(self):
        self.table.unregister().ok()
        present = _files_in(self._directory)
        for file in present - self._copies.keys():
            os.unlink(file)
        for file in self._copies.keys() - present:
            os.makedirs(os.path.dirname(file), exist_ok=True)
            os.link(self._copies[file], file)
        self.table.register(self._pointer).ok()
        self.table.allow_deletion().ok(204)


class Run:
    def __init__(self, server, warehouse, size):
        self._server = server
        self._warehouse = warehouse
        self._size = size
        self._large = warehouse.namespace("db").table("large")
        self.stream = Stream(warehouse.namespace("db").table("stream"), warehouse.directory.with_name("spare"))

    def _by_serac(self, kind):
        options = jobs.expiry_options(self._size.kept_snapshots) if kind == EXPIRE else {}
        cost, result = jobs.run_cold(self._server, self.stream.table, kind, options)
        outcome = self.stream.outcome()
        if outcome["snapshots"] != (self._size.kept_snapshots if kind == EXPIRE else self.stream.snapshots + 1):
            raise SystemExit(f"{kind} left {outcome['snapshots']} snapshots, and says {result}")
        self.stream.restore()
        measure.progress(f"Serac, {kind}: {cost.seconds:.2f} s, {result}")
        return cost, outcome

    def _by_spark(self, spark, kind):
        table = self.stream.table
        cost = spark.expire(table, self._size.kept_snapshots) if kind == EXPIRE else spark.rewrite(table)
        outcome = self.stream.outcome()
        self.stream.restore()
        measure.progress(f"Spark, {kind}: {cost.seconds:.2f} s")
        return cost, outcome

    def alone(self):
        """{kind: [(Serac's cost,)]}."""
        return {kind: [self._by_serac(kind)[:1] for _ in range(self._size.rounds)] for kind in (EXPIRE, REWRITE)}

    def against(self, spark):
        """{kind: [(Serac's cost, Spark's)]}."""
        for kind in [EXPIRE, REWRITE] * self._size.warm_ups:
            self._by_spark(spark, kind)
        rounds = defaultdict(list)
        for kind in [EXPIRE, REWRITE] * self._size.rounds:
            costs, outcomes = zip(self._by_serac(kind), self._by_spark(spark, kind), strict=True)
            if outcomes[0] != outcomes[1]:
                raise SystemExit(f"After {kind}, Serac and Spark have not made the same change")
            rounds[kind].append(costs)
        return rounds

    def remove_orphans(self):
        """Leaves an old file in every tenth partition, and has a job remove them."""
        data = self._large.directory() / "data"
        orphans = [put_file(partition / "orphan.parquet") for partition in sorted(data.glob("*/*"))[::10]]
        for orphan in orphans:
            os.utime(orphan, (1e9, 1e9))
        cost, result = jobs.run_cold(self._server, self._large, ORPHANS, {})
        files = sum(len(names) for _, _, names in os.walk(data))
        days, stores = self._size.large
        if any(orphan.exists() for orphan in orphans) or files != days * stores * FILES_PER_PARTITION:
            raise SystemExit(f"Orphan removal left {files} files, and says {result}")
        cells = [f"{files:,} files and {len(orphans):,} orphans", f"{cost.seconds:.1f}", f"{cost.peak_mb:.0f}"]
        report.print_table(
            [ORPHANS, "Serac, s", "peak memory, MB", "goal"],
            [[*cells, report.verdict(ORPHANS_GOAL_MB, cost.peak_mb <= ORPHANS_GOAL_MB)]],
        )

    def load_during_jobs(self):
        server, warehouse, loads = self._server, self._warehouse, self._size.loads
        token = Principal.new(server).grant("write", warehouse).grant("create", warehouse).token
        headers = {"Authorization": f"Bearer {token}"}
        catalog = Catalog(SERAC, server.url, warehouse.path, headers, {"server": server.pid}, server=server)
        catalog.create_namespace(NAMESPACE)
        alone = Loads(catalog, tables=loads.tables, snapshots=5)
        expiry = jobs.expiry_options(self._size.kept_snapshots) | {"dry-run": True}
        busy = jobs.WithJobs(
            alone,
            {self.stream.table: [(EXPIRE, expiry), (REWRITE, {"rewrite-all": True})], self._large: [(ORPHANS, {})]},
        )
        measure.rehearse({"alone": alone}, loads)
        samples = measure.take_turns({"loads": {"none": alone, "two at all times": busy}}, loads)["loads"]
        ended = ", ".join(f"{count} × {kind}" for kind, count in sorted(Counter(busy.succeeded).items()))
        column = {"jobs that ended meanwhile": dict(zip(samples, ["", ended], strict=True))}
        report.print_shares("jobs during loads", samples, LOADS_GOAL_PERCENT, **column)


def _cells(rounds, field, digits, goal):
    sides = [[getattr(cost, field) for cost in side] for side in zip(*rounds, strict=True)]
    cells = [report.with_spread(side, digits) for side in sides]
    if len(sides) == 1:
        return [*cells, "", "", ""]
    times = [theirs / ours for ours, theirs in zip(*sides, strict=True)]
    return [*cells, report.with_spread(times, 1), report.verdict(goal, median(times) >= goal)]


def _print_costs(stream, rounds):
    subject = f"{stream.snapshots:,} snapshots, {stream.files:,} files"
    report.print_table(
        [subject, "Serac, s", "Spark, s", "times as fast", "goal"],
        ([kind, *_cells(each, "seconds", 2, SPEED_GOAL_TIMES)] for kind, each in rounds.items()),
    )
    report.print_table(
        ["peak memory", "Serac, MB", "Spark, MB", "times less", "goal"],
        ([kind, *_cells(each, "peak_mb", 0, MEMORY_GOAL_TIMES)] for kind, each in rounds.items()),
    )


def _make_tables(server, warehouse, classes, size):
    start = compile_java(Path(__file__).parent / "planner", classes, uses=ROOT / "tests/engines/planner")
    token = Principal.new(server).grant("create", warehouse.new_namespace("db")).token
    arguments = [server.url, warehouse.name, token, *map(str, size.stream + size.large)]
    command = [*start, *size.java_flags, "-Dslf4j.internal.verbosity=ERROR", "MakeTables", *arguments]
    subprocess.run(command, env=child_environment(), check=True)
    measure.progress("Made the tables to maintain")


def main(smoke, with_spark):
    size = SMOKE if smoke else FULL
    with (
        Postgres(fsync="on") as postgres,
        tempfile.TemporaryDirectory(prefix="serac-maintenance-") as directory,
        jobs.serve(postgres.create_database(), directory) as server,
    ):
        warehouse = Warehouse.new(server.client, Path(directory))
        _make_tables(server, warehouse, directory, size)
        run = Run(server, warehouse, size)
        if with_spark:
            # Only then does the environment have PySpark.
            procedures = importlib.import_module("bench.procedures")
            with procedures.spark(server, warehouse, directory, size.java_flags) as spark:
                _print_costs(run.stream, run.against(spark))
        else:
            _print_costs(run.stream, run.alone())
        run.remove_orphans()
        run.load_during_jobs()
