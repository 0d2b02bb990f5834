"""Engines read the same rows whether they plan a scan or Serac does."""

from collections import Counter
from contextlib import contextmanager

import pytest

from engines import clients
from engines.duck import attached_duckdb
from engines.lake import Lake
from support import Serac
from support.access import Principal

MODE = "scan-planning-mode"
ROWS = """SELECT id, CASE WHEN id % 7 > 0 THEN concat('name', id % 10) END AS name,
    timestamp '1969-12-30 00:00:00' + make_interval(0, 0, 0, 0, id) AS at, CAST(id / 4 AS decimal(9, 2)) AS price
    FROM range({}, {})"""
FILTERS = [
    "id >= 0",
    "id IN (3, 50, 95) AND name IS NOT NULL",
    "name LIKE 'name1%' OR name IS NULL",
    "NOT (price <= 10.25) AND id < 70",
]


@pytest.fixture(scope="module")
def lake(postgres, minio, spark):
    """Its plans have small pages. The Spark catalog `planned` asks for them, and `local` and `reading` do not."""
    with Serac.serve(postgres.create_database(), plan_page_files=4) as server:
        lake = Lake(server, minio).create()
        clients.attach(spark, lake, "local", **{"cache-enabled": "false"})
        reader = {"cache-enabled": "false", "token": Principal.new(server).grant("read", lake.warehouse).token}
        clients.attach(spark, lake, "reading", **reader)
        clients.attach(spark, lake, "planned", **reader, **{MODE: "server"})
        clients.attach(spark, lake, "writing", **{"cache-enabled": "false", MODE: "server"})
        yield lake


@pytest.fixture(scope="module", params=[2, 3])
def name(request, spark, lake):
    """A table with two specs, a renamed column, and position deletes or deletion vectors."""
    table = f"local.db.v{request.param}"
    properties = f"'format-version' = '{request.param}', 'write.delete.mode' = 'merge-on-read'"
    for statement in (
        f"CREATE TABLE {table} USING iceberg PARTITIONED BY (days(at)) TBLPROPERTIES ({properties})"
        f" AS {ROWS.format(0, 60)}",
        f"ALTER TABLE {table} CREATE TAG early",
        f"ALTER TABLE {table} ADD PARTITION FIELD bucket(2, id)",
        f"INSERT INTO {table} {ROWS.format(60, 100)}",
        f"DELETE FROM {table} WHERE id % 9 = 5",
        f"ALTER TABLE {table} RENAME COLUMN at TO seen",
    ):
        spark.sql(statement)
    return table.removeprefix("local.")


@contextmanager
def planning_requests(lake):
    """Counts the successful requests by the last word of their paths."""
    counts, before = Counter(), len(lake.server.log_records())
    yield counts
    counts.update(
        each["path"].rpartition("/")[2] for each in lake.server.log_records()[before:] if each.get("status") == 200
    )


def test_spark(spark, lake, name):
    queries = [f"SELECT *, _file, _pos FROM {{}} WHERE {condition}" for condition in FILTERS]
    queries += ["SELECT id FROM {} WHERE seen < timestamp '1970-01-01 05:00:00'", "SELECT count(*), max(id) FROM {}"]
    queries += ["SELECT * FROM {} VERSION AS OF 'early' WHERE id > 36"]
    queries += ["SELECT id, _row_id FROM {}"] if name.endswith("v3") else []
    with planning_requests(lake) as counts:
        expected = [clients.rows(spark, query.format(f"local.{name}")) for query in queries]
    assert all(expected) and len(expected[0]) == 89 and not counts["plan"]

    with planning_requests(lake) as counts:
        assert [clients.rows(spark, query.format(f"planned.{name}")) for query in queries] == expected
    assert counts["plan"] >= len(queries) and counts["tasks"]
    if name.endswith("v3"):
        with pytest.raises(Exception, match="no sequence numbers"):
            clients.rows(spark, f"SELECT id FROM planned.{name} WHERE _last_updated_sequence_number > 1")


def test_pyiceberg_follows_the_warehouses_setting(lake, name):
    def read():
        table = clients.pyiceberg_catalog(lake).load_table(name)
        conditions = [*FILTERS, "seen < '1970-01-01T05:00:00+00:00'"]
        return [table.scan(row_filter=each).to_arrow().sort_by("id").to_pylist() for each in conditions]

    expected = read()
    assert all(expected) and len(expected[0]) == 89
    lake.put(fields={MODE: "server"}).ok()
    try:
        with planning_requests(lake) as counts:
            assert read() == expected
    finally:
        lake.put().ok()
    assert counts["plan"] == len(expected) and counts["tasks"]


def test_a_tables_property_switches_spark_and_duckdb_still_reads_it(spark, lake):
    spark.sql(f"CREATE TABLE local.db.own USING iceberg TBLPROPERTIES ('{MODE}' = 'server') AS {ROWS.format(0, 9)}")
    spark.sql("DELETE FROM local.db.own WHERE id = 4")
    with planning_requests(lake) as counts:
        assert clients.rows(spark, "SELECT id FROM reading.db.own WHERE id BETWEEN 3 AND 5") == [(3,), (5,)]
    assert counts["plan"]

    reader = Principal.new(lake.server)
    reader.grant("read", lake.warehouse)
    with planning_requests(lake) as counts, attached_duckdb(lake, reader) as duckdb:
        assert duckdb.sql("SELECT count(*) FROM serac.db.own").fetchall() == [(8,)]
    assert not counts["plan"], "This DuckDB can have its scans planned: test that, and say so in the manual"


@pytest.mark.parametrize(("catalog", "mode"), [("local", f"'{MODE}' = 'server',"), ("writing", "")])
def test_a_delete_that_rewrites_a_file_keeps_its_other_row_groups(spark, lake, catalog, mode):
    """Java applies a server's residual filter even where it means to read the whole file."""
    table, properties = f"{catalog}.db.{catalog}", f"{mode} 'write.parquet.row-group-size-bytes' = '1000'"
    spark.sql(f"CREATE TABLE {table} USING iceberg TBLPROPERTIES ({properties}) AS SELECT * FROM range(0, 5000, 1, 1)")
    spark.sql(f"DELETE FROM {table} WHERE id = 4")
    assert clients.rows(spark, f"SELECT count(*) FROM {table}") == [(4999,)]
