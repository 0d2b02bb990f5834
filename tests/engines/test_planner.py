"""Compares Serac's plans with the rows of random tables, and with the plans of Apache Iceberg's Java library.

SERAC_PLANNER_TABLES=first:count chooses other tables. A failure names its table, whose number is its seed.
"""

import json
import os
import re
from pathlib import Path

from engines.java import QUICK_START, compile_java
from support import ROOT, Process, Serac, scaled
from support.access import Principal
from support.catalog import Warehouse

FIRST_TABLE, TABLES = map(int, os.environ.get("SERAC_PLANNER_TABLES", scaled("0:7", "0:250")).split(":"))
QUERIES_PER_TABLE = 40

# How many kinds of each the generator has. The long run must meet them all.
KINDS = {
    "versions": 3,
    "codecs": 4,
    "changes": 13,
    "partition transforms": 8,
    "term transforms": 7,
    "filtered types": 22,
    "predicates": 14,
    "scans": 6,
    "deletes": 5,
    "files": 3,
    "plans": 2,
    "pruned": 3,
}


def test_plans_keep_every_matching_row_and_agree_with_java(postgres, tmp_path):
    java = compile_java(Path(__file__).parent / "planner", tmp_path)
    with Serac.serve(postgres.create_database(), file_roots=tmp_path, plan_page_files=12) as server:
        warehouse = Warehouse.new(server.client, tmp_path)
        caller = Principal.new(server).grant("create", warehouse.new_namespace("db"))
        arguments = [server.url, warehouse.name, caller.token, FIRST_TABLE, TABLES, QUERIES_PER_TABLE]
        program = Process([*java, *QUICK_START, "ComparePlans", *arguments])
        assert program.wait(timeout=3600) == 0, program.describe()

    counts = json.loads(program.stdout())
    print(json.dumps(counts, indent=1))
    assert "failed" not in counts["pairs"], program.stderr()[:20_000]
    assert sum(counts["pairs"].values()) == TABLES * QUERIES_PER_TABLE
    assert counts["pairs"]["same"] >= 0.85 * TABLES * QUERIES_PER_TABLE
    for group, kinds in KINDS.items():
        assert len(counts[group]) >= scaled(0.6, 1) * kinds, group
    documented = re.findall(r"`([A-Z_]+)`", (ROOT / "docs/planning.md").read_text())
    assert set(counts["rules"]) <= set(documented)
