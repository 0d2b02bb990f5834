"""Apache Iceberg's Java library reads the manifests that Serac writes, plans with them, and commits on top of them.

SERAC_REWRITE_TABLES=first:count chooses other tables. A failure names its table, whose number is its seed.
"""

import json
import os
from pathlib import Path

from engines.java import QUICK_START, compile_java
from support import Process, Serac, scaled
from support.access import Principal
from support.catalog import Warehouse

FIRST_TABLE, TABLES = map(int, os.environ.get("SERAC_REWRITE_TABLES", scaled("0:6", "0:250")).split(":"))
QUERIES_PER_TABLE = 15


def test_java_reads_the_same_entries_after_a_rewrite(postgres, tmp_path):
    java = compile_java(Path(__file__).parent / "planner", tmp_path)
    with Serac.serve(postgres.create_database(), file_roots=tmp_path) as server:
        warehouse = Warehouse.new(server.client, tmp_path)
        caller = Principal.new(server).grant("manage", warehouse.new_namespace("db"))
        arguments = [server.url, warehouse.name, caller.token, FIRST_TABLE, TABLES, QUERIES_PER_TABLE]
        program = Process([*java, *QUICK_START, "CompareRewrites", *arguments])
        assert program.wait(timeout=3600) == 0, program.stderr()[:20_000]

    counts = json.loads(program.stdout())
    print(json.dumps(counts, indent=1))
    assert "failed" not in counts["pairs"], program.stderr()[:20_000]
    assert len(counts["manifests"]) == 5, "data in three versions, and deletes in two"
    assert counts["summaries"]["compared"] >= TABLES
    assert counts["row ids"].keys() >= scaled({"kept"}, {"kept", "given"})
    assert counts["jobs"]["skipped none"] >= 1.5 * TABLES
