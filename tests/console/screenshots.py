"""usage: python -m console.screenshots DIRECTORY

Has Spark and PyIceberg fill a warehouse on MinIO, and saves a picture of every page of the console.
"""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa

from console.browser import NARROW, WIDE, Console, address_of, chromium
from engines.clients import attach, pyiceberg_catalog, spark_session
from support import Minio, Postgres, Serac, bodies, wait_until
from support.access import Principal, Role
from support.catalog import Warehouse
from support.undo import protect

ORDERS = """
    SELECT id + {day} * 100000, pmod(hash(id), 5000), cast(pmod(hash(id, 1), 50000) / 100 AS decimal(9, 2)),
           timestamp'2027-01-01' + make_interval(0, 0, 0, {day} div 6), named_struct('city', 'Oslo', 'zip', '0150')
    FROM range({rows})"""


def write_tables(spark):
    def insert(day, into="orders"):
        columns = "(order_id, customer_id, amount, placed_at, address)"
        spark.sql(f"INSERT INTO {into} {columns} {ORDERS.format(day=day, rows=4000 + 900 * (day * 7 % 11))}")

    for name in ("sales", "sales.europe", "finance", "web"):
        spark.sql(f"CREATE NAMESPACE serac.{name}")
    spark.sql("USE serac.sales")
    spark.sql("""
        CREATE TABLE orders (order_id bigint NOT NULL COMMENT 'From the shop', customer_id int,
                             amount decimal(9, 2) COMMENT 'In euros, without tax', placed_at timestamp,
                             address struct<city: string, zip: string>)
        PARTITIONED BY (days(placed_at)) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')""")
    spark.sql("ALTER TABLE orders WRITE ORDERED BY customer_id")
    for day in range(18):
        insert(day)
        if day == 9:
            spark.sql("CALL serac.system.rewrite_data_files('serac.sales.orders')")
        if day == 12:
            spark.sql("ALTER TABLE orders CREATE TAG quarter_end")
            spark.sql("ALTER TABLE orders CREATE BRANCH audit")
        if day in (13, 15):
            insert(day, "serac.sales.orders.branch_audit")
    spark.sql("DELETE FROM orders WHERE customer_id < 300")
    spark.sql("ALTER TABLE orders ADD COLUMNS (channel string, items array<string>)")
    spark.sql("ALTER TABLE orders ALTER COLUMN customer_id TYPE bigint")
    spark.sql("ALTER TABLE orders RENAME COLUMN address.zip TO postcode")
    for name in ("customers", "returns", "orders_backup", "serac.sales.europe.orders", "serac.finance.ledger"):
        spark.sql(f"CREATE TABLE {name} AS SELECT id, concat('name ', id) AS name FROM range(5000)")
    spark.sql("DROP TABLE orders_backup")
    for more in ("", ",\n       count(*) AS orders"):
        query = f"SELECT date(placed_at) AS day,\n       sum(amount) AS total{more}\nFROM orders\nGROUP BY 1"
        spark.sql(f"CREATE OR REPLACE VIEW daily_totals AS {query}")


def fill(server, minio, directory):
    lake = Warehouse(server.client, "prod", None)
    target = SimpleNamespace(server=server, name=lake.name)
    bucket = minio.create_bucket()
    server.client.put(lake.management_path, {"location": f"s3://{bucket}/prod", "storage": minio.storage()}).ok()
    Warehouse(server.client, "staging", directory / "staging").put().ok()
    etl, stream, dashboards = (Principal.new(server, name) for name in ("spark-etl", "ingest", "dashboards"))
    with spark_session(directory) as spark:
        attach(spark, target, "serac", token=etl.grant("create", lake).token)
        write_tables(spark)

    sales = lake.namespace("sales")
    stream.grant("create", lake.namespace("web"))
    rows = pa.table({"page": ["/", "/cart"] * 200, "ms": range(400)})
    clicks = pyiceberg_catalog(target, token=stream.token).create_table("web.clicks", rows.schema)
    for _ in range(110):
        clicks.append(rows)
    analysts = Role.new(server, "analysts").grant("read", sales)
    analysts.add(dashboards.name).ok(204)
    sales.function("add_one").put(bodies.function()).ok()
    protect(sales.table("orders")).ok(204)
    sales.put_policy({"expire-snapshots": {"max-snapshot-age-ms": 7 * 86_400_000}, "rewrite-manifests": {}}).ok()
    sales.table("orders").queue_job("compact").ok(202)
    sales.table("orders").run_job("remove-orphan-files")
    job = sales.table("orders").run_job("expire-snapshots", dry_run=True, max_snapshot_age_ms=0)
    wait_until(lambda: sum(each["current"] for each in lake.worst_tables()) == 6, "the tables to be measured")
    return lake, job


def addresses(lake, job):
    sales = lake.namespace("sales")
    tabs = {
        "warehouse": (lake, "health maintenance dropped access connect settings"),
        "namespace": (sales, "properties"),
        "table": (sales.table("orders"), "schema snapshots health history maintenance access"),
        "view": (sales.view("daily_totals"), "history"),
        "function": (sales.function("add_one"), ""),
    }
    found = {"home": "/", "search": "/search?q=ord", "job": f"/jobs/{job['id']}", "missing": "/warehouses/nowhere"}
    found |= {"principal": "/principals/spark-etl", "role": "/roles/analysts"}
    found |= {name: f"/{name}" for name in ("jobs", "audit", "principals", "roles", "access")}
    for kind, (handle, names) in tabs.items():
        found |= {f"{kind}-{tab}".rstrip("-"): address_of(handle, tab) for tab in ["", *names.split()]}
    return found


def photograph(browser, server, pages, pictures):
    for look, viewport, scheme in (("light", WIDE, "light"), ("dark", WIDE, "dark"), ("narrow", NARROW, "light")):
        with Console(browser, server.url, viewport=viewport, color_scheme=scheme) as console:
            console.allow(404)
            console.open().page.screenshot(path=pictures / f"{look}-sign-in.png")
            console.sign_in(server.token)
            for name, address in pages.items():
                console.open(address).page.screenshot(path=pictures / f"{look}-{name}.png", full_page=True)
            console.open(pages["table"]).page.screenshot(path=pictures / f"{look}-first-screen.png")
            console.open(pages["table-history"]).main.get_by_role("button", name="Restore…").nth(5).click()
            console.click("Dry run"), console.curl(), console.shows("What would happen")
            console.page.screenshot(path=pictures / f"{look}-dialog.png")


def main(pictures):
    with tempfile.TemporaryDirectory() as directory, Postgres() as postgres, Minio() as minio:
        settings = {"file_roots": directory, "health_refresh_seconds": 1, "job_poll_seconds": 1}
        with Serac.serve(postgres.create_database(), **settings) as server, chromium() as browser:
            with Console(browser, server.url) as console:
                console.sign_in(server.token).page.screenshot(path=pictures / "light-welcome.png")
            photograph(browser, server, addresses(*fill(server, minio, Path(directory))), pictures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
