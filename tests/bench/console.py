"""How soon each page of the console is usable, in a large catalog and with nothing in the browser's cache."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import report, tables
from console.browser import Console, address_of, chromium
from support import Postgres, Serac, bodies
from support.access import Principal
from support.catalog import Warehouse
from support.crowd import add_crowd, add_health, add_maintenance
from support.history import History

GOAL_MS = 1000

# Notes the end of the first frame in which every part of the page has loaded.
STOPWATCH = """
    window.usableAt = new Promise((done) => {
        const look = () => document.querySelector("main h1") && !document.querySelector("[aria-busy]")
            ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    });"""


@dataclass(frozen=True)
class Size:
    tables: int
    namespaces: int
    snapshots: int
    columns: int
    rounds: int


FULL = Size(100_000, 10, 10_000, 1000, 5)
SMOKE = Size(100, 2, 60, 20, 1)


def _large_table(namespace, size):
    kinds = tables.COLUMNS
    fields = [
        {"id": n, "name": f"column_{n}", "type": kinds[n % len(kinds)], "required": False}
        for n in range(1, size.columns + 1)
    ]
    table = namespace.new_table("large", schema={"type": "struct", "fields": fields[:-10]})
    evolved = bodies.update("add-schema", schema={"type": "struct", "fields": fields})
    table.commit(evolved, bodies.update("set-current-schema", schema_id=-1)).ok()
    start = bodies.now_ms() - size.snapshots * 60_000
    for first in range(1, size.snapshots, 1000):
        numbers = range(first, min(first + 1000, size.snapshots))
        made = [
            tables.snapshot(tables.snapshot_id(n), tables.snapshot_id(n - 1), n, start + n * 60_000) for n in numbers
        ]
        table.send(tables.append_request(table.metadata()["table-uuid"], made)).ok()
    # Its health is that of the last snapshot, which so needs manifests.
    History(table).add(days=0)
    return table


def _pages(warehouse, table, reader):
    """{name: (address, whether a reader has it too)}"""
    crowded = warehouse.namespace("crowd_00001")
    pages = {
        "home": ("/", True),
        "audit trail": ("/audit", True),
        "access": ("/access", True),
        "jobs": ("/jobs", False),
    }
    pages["search that one table matches"] = ("/search?q=large", True)
    pages["search that all match"] = ("/search?q=table", True)
    pages["principal with many grants"] = (f"/principals/{reader.name}", False)
    for tab in ("", "health", "dropped", "access", "maintenance"):
        pages[f"warehouse {tab}"] = (address_of(warehouse, tab), tab != "maintenance")
    pages["namespace"] = (address_of(crowded), True)
    for tab in ("", "schema", "snapshots", "health", "history", "maintenance", "access"):
        pages[f"table {tab}"] = (address_of(table, tab), True)
    return pages


def _milliseconds(browser, server, token, address):
    with Console(browser, server.url) as console:
        tokens = json.dumps(json.dumps({"token": token}))
        console.page.add_init_script(f"sessionStorage.setItem('serac.tokens', {tokens}); {STOPWATCH}")
        console.page.goto(f"{console.url}#{address}", wait_until="commit")
        elapsed = console.page.evaluate("window.usableAt")
        if failures := console.main.get_by_role("alert").all_text_contents():
            raise SystemExit(f"{address} failed: {failures}")
        return elapsed


def measure(browser, postgres, size, only=None):
    """{page: [the administrator's times, and perhaps the reader's]}"""
    database = postgres.create_database()
    with tempfile.TemporaryDirectory() as lake, Serac.serve(database, file_roots=lake, max_jobs=0) as server:
        warehouse = Warehouse.new(server.client, Path(lake))
        owner, reader = Principal.new(server, "owner"), Principal.new(server, "reader")
        add_crowd(
            database,
            warehouse.name,
            namespaces=size.namespaces,
            tables=size.tables,
            owner=owner.name,
            reader=reader.name,
        )
        add_health(database), add_maintenance(database)
        table = _large_table(warehouse.new_namespace("sales"), size)
        reader.grant("read", table)
        Postgres.query(database, "ANALYZE")
        return {
            name: [
                [_milliseconds(browser, server, token, address) for _ in range(size.rounds)]
                for token in (server.token, reader.token)[: 1 + is_readers]
            ]
            for name, (address, is_readers) in _pages(warehouse, table, reader).items()
            if not only or name in only
        }


def main(smoke):
    with Postgres() as postgres, chromium() as browser:
        times = measure(browser, postgres, SMOKE if smoke else FULL)
    rows = [
        [
            name.strip(),
            *[*map(report.with_spread, sides), ""][:2],
            report.verdict(GOAL_MS, max(map(median, sides)) <= GOAL_MS),
        ]
        for name, sides in times.items()
    ]
    report.print_table(["page", "administrator, ms", "reader, ms", "goal"], rows)
