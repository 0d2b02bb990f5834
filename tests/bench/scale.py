"""Serac against itself: a million tables beside a thousand, more metadata than the cache, and larger tables."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import median

from bench import measure, plan, report, scale_growth, servers, usage, wrk
from bench.workloads import CONNECTIONS, Appends, Creates, Loads
from support import Minio, Postgres
from support.access import Principal
from support.crowd import add_crowd, add_health

GOAL_PERCENT = 80
POSTGRES = {"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "8GB"}


@dataclass(frozen=True)
class Size:
    tables: int
    namespaces: int


@dataclass(frozen=True)
class Form:
    small: Size
    large: Size
    loaded_tables: int
    page_size: int
    timing: plan.Plan
    left_out: tuple = ()


FULL = Form(Size(1000, 100), Size(1_000_000, 10_000), 100, 50, replace(plan.FULL, rounds=5, seconds=1))
SMOKE = Form(Size(50, 5), Size(500, 50), 2, 3, plan.SMOKE, left_out=("page of tables", "page of namespaces"))


@dataclass
class Pages:
    """Many clients ask for the first page of a listing, which is full."""

    target: servers.Target
    path: str
    field: str
    size: int

    def run(self, seconds):
        path = f"{self.path}?pageToken=&pageSize={self.size}"
        if len(self.target.call("GET", path)[self.field]) != self.size:
            raise SystemExit(f"The first page of {self.path} is not full")
        least_bytes = len(self.target.send("GET", path))
        sample = wrk.read(self.target, [path], seconds, connections=CONNECTIONS, least_bytes=least_bytes)
        # wrk leaves requests in flight, which must not eat into the next measurement.
        self.target.send("GET", path)
        return sample

    rehearse = run


def _fill(catalog, size, form):
    """{row: its workload}. The tables in use are made through the API, and are the same at every size."""
    database = catalog.server.settings["database_url"]
    owner, reader = Principal.new(catalog.server), Principal.new(catalog.server)
    add_crowd(database, "bench", **vars(size), owner=owner.name, reader=reader.name)
    add_health(database)
    loads = Loads(catalog, tables=form.loaded_tables, snapshots=5)
    catalog.create_namespace("listed")
    for number in range(form.page_size):
        catalog.call("POST", "/namespaces/listed/tables", {"name": f"t{number}", "schema": scale_growth.schema(1)})
    Postgres.query(database, "VACUUM ANALYZE")
    as_reader = replace(catalog, headers={"Authorization": f"Bearer {reader.token}"})
    rows = {
        "load": loads,
        "append, 8 writers": Appends(catalog, writers=8),
        "page of tables": Pages(catalog, "/namespaces/listed/tables", "identifiers", form.page_size),
        "page of namespaces": Pages(catalog, "/namespaces", "namespaces", form.page_size),
        "page of namespaces, by grants on tables": Pages(as_reader, "/namespaces", "namespaces", form.page_size),
        "create, 8 writers": Creates(catalog, writers=8),
    }
    return {row: workload for row, workload in rows.items() if row not in form.left_out}


def compare_sizes(postgres, minio, form):
    sides = {}
    with ExitStack() as running:
        for size in (form.small, form.large):
            sides[size] = _fill(running.enter_context(servers.serac(postgres, minio)), size, form)
            measure.progress(f"Seeded {size.tables:,} tables")
        postgres.administer("CHECKPOINT")
        results = {}
        # A row at a time, because creates make the small catalog larger.
        for row in sides[form.small]:
            workloads = {size: sides[size][row] for size in sides}
            measure.rehearse(workloads, form.timing)
            turns = measure.take_turns({row: {f"{size.tables:,}": workloads[size] for size in sides}}, form.timing)
            results[row] = list(turns[row].values())

    def cells(row, small, large):
        shares = report.ratios(large, small, 100)
        rates = [report.with_spread(report.rates(samples)) for samples in (small, large)]
        return [row, *rates, report.with_spread(shares), report.verdict(GOAL_PERCENT, median(shares) >= GOAL_PERCENT)]

    print(f"\n{usage.machine()}; rounds: {form.timing.rounds} of {form.timing.seconds} s.")
    heads = [f"{size.tables:,} tables in {size.namespaces:,} namespaces" for size in sides]
    report.print_table(["a second", *heads, "%", "goal"], [cells(row, *samples) for row, samples in results.items()])


def main(smoke):
    with Postgres(**POSTGRES) as postgres, Minio() as minio:
        compare_sizes(postgres, minio, SMOKE if smoke else FULL)
        scale_growth.overfill_cache(postgres, minio, smoke)
        scale_growth.compare_table_sizes(postgres, minio, smoke)
