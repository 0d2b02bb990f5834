"""The rows and their goals, and how long everything runs."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.workloads import Appends, Creates, Loads

# Where a multiple of the peer would pass this percentage of the limit, the percentage is the goal.
NEAR_THE_LIMIT = 85
FOOTPRINT_GOAL_TIMES = 10
CONNECTIONS_GOAL_PERCENT = 50
GRANTS_GOAL_PERCENT = 80
SIGNING_GOAL_PERCENT = 50


@dataclass(frozen=True)
class Plan:
    rounds: int = 5
    seconds: float = 2
    rehearses: bool = True
    least_warm_up: int = 180
    most_warm_up: int = 225
    # On a slow machine, no further round begins that would end later than this many seconds into the run.
    last_round_ends: int = 870
    restarts: int = 3
    tables: int = 1000
    grants: int = 100_000


FULL = Plan()
WITHOUT_PEERS = Plan(rounds=3, seconds=1)
SMOKE = Plan(rounds=1, seconds=0.3, rehearses=False, restarts=0, tables=10, grants=1000)


@dataclass(frozen=True)
class Row:
    title: str
    workload: Callable
    times_the_peer: int
    percent_of_limit: int | None
    needs_history: bool = False


ROWS = {
    "small-loads": Row("load, small tables", lambda c, plan: Loads(c, tables=plan.tables, snapshots=5), 20, 35),
    "large-loads": Row("load, 1,000 snapshots", lambda c, _: Loads(c, tables=1, snapshots=1000), 10, 70, True),
    "appends": Row("append, one writer", lambda c, _: Appends(c, writers=1), 2, 50),
    "parallel-appends": Row("append, 8 writers on 8 tables", lambda c, _: Appends(c, writers=8), 2, 60),
    "creates": Row("create, 8 writers", lambda c, _: Creates(c, writers=8), 2, 60),
    "signed-creates": Row(
        "create, 8 writers, no STS", lambda c, _: Creates(c, writers=8, delegation="remote-signing"), 2, 60
    ),
    "large-appends": Row("append, 1,000 snapshots", lambda c, _: Appends(c, writers=1, snapshots=1000), 3, 70, True),
    "contended": Row("append, 8 writers on one table", lambda c, _: Appends(c, writers=8, shared=True), 2, None),
}
