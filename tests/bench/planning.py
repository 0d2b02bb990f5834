"""Serac's scan planning, beside Apache Iceberg's Java planner on the same manifests."""

import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from bench import measure, planners, report
from engines.java import QUICK_START
from support import Serac
from support.access import Principal
from support.catalog import Warehouse

WARM_GOAL_TIMES = 10
COLD_GOAL_TIMES = 1
GROWTH_GOAL_TIMES = 12
MEMORY_GOAL_MB = 512

# As in planner/Orders.java.
FIRST_DAY = 19_000
IDS_PER_FILE = 1_000_000
DAY_MICROS = 86_400_000_000


@dataclass(frozen=True)
class Orders:
    days: int
    stores: int
    files_per_partition: int
    files_per_manifest: int = 10_000

    @property
    def files(self):
        return self.days * self.stores * self.files_per_partition

    @property
    def name(self):
        return f"orders_{self.days}_{self.stores}"

    @property
    def title(self):
        return f"{self.files:,} files in {self.days * self.stores:,} partitions"


@dataclass(frozen=True)
class Size:
    """The second table has ten times the files of the first, and the third has a partition for each file."""

    tables: tuple
    rounds: int
    warm_up_seconds: int
    quick_plans: int
    java_flags: tuple


FULL = Size(
    (Orders(100, 100, 10), Orders(1000, 100, 10), Orders(1000, 1000, 1)), 3, 15, 50, ("-XX:+UseParallelGC", "-Xms3g")
)
SMOKE = Size((Orders(2, 5, 10, 50), Orders(20, 5, 10, 50), Orders(20, 50, 1, 500)), 1, 0, 1, tuple(QUICK_START))


def _by_partition(table, dice):
    start = (FIRST_DAY + dice.randrange(table.days)) * DAY_MICROS
    day = {
        "type": "and",
        "left": {"type": "gt-eq", "term": "ordered_at", "value": start},
        "right": {"type": "lt", "term": "ordered_at", "value": start + DAY_MICROS},
    }
    store = {"type": "eq", "term": "store", "value": dice.randrange(table.stores)}
    return {"type": "and", "left": day, "right": store}, table.files_per_partition


def _by_metrics(table, dice):
    return {"type": "eq", "term": "order_id", "value": dice.randrange(table.files) * IDS_PER_FILE + 7}, 1


def _everything(table, _dice):
    return True, table.files


# Each gives a new filter, and how many files its plan has.
SCANS = {"one partition": _by_partition, "one order, by metrics": _by_metrics, "all files": _everything}
SELECTIVE = list(SCANS)[:2]


class Run:
    """`rounds` is {(table, scan, "warm" or "cold"): [(Serac's seconds, Java's)]}, and `peaks` {table: [MB]}."""

    def __init__(self, java, new_replica, size):
        self._java = java
        self._new_replica = new_replica
        self._size = size
        self._dice = random.Random(1)
        self.rounds = defaultdict(list)
        self.peaks = defaultdict(list)

    def warm_java(self, table):
        began = measure.elapsed()
        while measure.elapsed() - began < self._size.warm_up_seconds:
            self._java.plan(table, True, cold=True)
            for scan in [*SCANS.values(), *[_by_partition] * 20]:
                self._java.plan(table, scan(table, self._dice)[0])

    def _round(self, replica, table, scan, state, plans=1):
        """Each side plans the same filters, and has its median time."""
        filters = [SCANS[scan](table, self._dice) for _ in range(plans)]
        replica.reconnect()
        ours = [replica.plan(table, row_filter) for row_filter, _ in filters]
        theirs = [self._java.plan(table, row_filter, cold=state == "cold") for row_filter, _ in filters]
        for (row_filter, files), our, their in zip(filters, ours, theirs, strict=True):
            if not (our.files == their.files == files and our.checksum == their.checksum):
                raise SystemExit(f"For {row_filter} on {table.title}, Serac has {our} and Java {their}")
        self.rounds[table, scan, state].append([median(plan.seconds for plan in side) for side in (ours, theirs)])

    def measure(self, table):
        """The cold plan of all files fills both caches for the warm ones."""
        for _ in range(self._size.rounds):
            for scan in SELECTIVE:
                with self._new_replica() as replica:
                    self._round(replica, table, scan, "cold")
            with self._new_replica() as replica:
                self._round(replica, table, "all files", "cold")
                self._round(replica, table, "one partition", "warm", self._size.quick_plans)
                self._round(replica, table, "one order, by metrics", "warm")
                self.peaks[table].append(replica.peak_mb())
        measure.progress(f"Planned {table.title}")


def _time_cells(scan, state, rounds):
    times = [theirs / ours for ours, theirs in rounds]
    goal = WARM_GOAL_TIMES if state == "warm" else COLD_GOAL_TIMES
    return [
        *(report.with_spread([1000 * seconds for seconds in side], 1) for side in zip(*rounds, strict=True)),
        report.with_spread(times, 1),
        report.verdict(goal, median(times) >= goal) if scan in SELECTIVE else "",
    ]


def _growth_cells(small, large):
    ours, theirs = (median(pair[side] for pair in large) / median(pair[side] for pair in small) for side in (0, 1))
    return [f"{ours:.1f}", f"{theirs:.1f}", report.verdict(GROWTH_GOAL_TIMES, ours <= GROWTH_GOAL_TIMES)]


def _print(run, small, large):
    report.print_table(
        ["table", "plan", "Serac, ms", "Java, ms", "times as fast", "goal"],
        (
            [table.title, f"{scan}, {state}", *_time_cells(scan, state, rounds)]
            for (table, scan, state), rounds in run.rounds.items()
        ),
    )
    report.print_table(
        ["ten times the files", "times Serac's time", "times Java's time", "goal"],
        (
            [f"{scan}, {state}", *_growth_cells(rounds, run.rounds[large, scan, state])]
            for (table, scan, state), rounds in list(run.rounds.items())
            if table == small
        ),
    )
    report.print_table(
        ["a plan of all files", "Serac's peak memory, MB", "goal"],
        (
            [table.title, report.with_spread(peaks), report.verdict(MEMORY_GOAL_MB, max(peaks) <= MEMORY_GOAL_MB)]
            for table, peaks in run.peaks.items()
        ),
    )


def compare(postgres, size):
    with (
        tempfile.TemporaryDirectory(prefix="serac-planning-") as directory,
        Serac.serve(postgres.create_database(), file_roots=directory) as server,
    ):
        warehouse = Warehouse.new(server.client, Path(directory))
        token = Principal.new(server).grant("create", warehouse.new_namespace("db")).token
        with planners.java(server, warehouse, token, directory, size.java_flags) as java:
            run = Run(java, partial(planners.new_replica, server, warehouse, token), size)
            for table in size.tables:
                java.create(table)
                measure.progress(f"Made {table.title}")
            run.warm_java(size.tables[0])
            for table in size.tables:
                run.measure(table)
    _print(run, *size.tables[:2])
