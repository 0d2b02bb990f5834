"""Runs the commands of docs/migration.md, from a JDBC catalog that Spark filled."""

import pytest

from engines import clients, manual
from engines.lake import Lake
from support import Process, require_tool
from support.access import Principal

PAGE = "migration.md"
ODD_NAME = "50% off + more"


class Migration:
    """A filled JDBC catalog, `old`, and a warehouse over the same files, `serac`."""

    def __init__(self, spark, lake, database_url):
        self.lake = lake
        self.mover = Principal.new(lake.server).grant("manage", lake.warehouse)
        self._spark = spark.newSession()
        self._database_url = database_url
        clients.attach_jdbc(self._spark, "old", database_url, lake.location, lake.minio)
        clients.attach(self._spark, lake, "serac", credential=self.mover.credential)
        self.sql("CREATE NAMESPACE old.sales WITH PROPERTIES (team = 'the \"north\" one')")
        self.sql("CREATE TABLE old.sales.orders AS SELECT 1 AS id")
        self.sql("ALTER TABLE old.sales.orders CREATE TAG first")
        self.sql("INSERT INTO old.sales.orders VALUES (2)")

    def sql(self, statement):
        return clients.rows(self._spark, statement)

    def shell(self, example):
        require_tool("psql", "install the postgresql package")
        variables = {"OLD_DATABASE": self._database_url, "OLD_CATALOG": "old", "TOKEN": self.mover.token}
        script = manual.pointed_at(example, self.lake, self.mover)
        shell = Process(["bash", "-euo", "pipefail", "-c", script], env=variables)
        assert shell.wait() == 0, shell.describe()
        return dict(line.split(": ", 1) for line in shell.stdout().splitlines())

    def objects(self):
        """Each object in the bucket, with what a write would change."""
        listed = self.lake.s3.list_objects_v2(Bucket=self.lake.bucket)["Contents"]
        return {item["Key"]: (item["ETag"], item["LastModified"]) for item in listed}


@pytest.fixture
def migration(spark, server, minio, postgres):
    lake = Lake(server, minio)
    lake.put(fields={"purge-grace-seconds": 0}).ok()
    return Migration(spark, lake, postgres.create_database())


def test_a_whole_jdbc_catalog_moves_and_no_file_is_touched(migration):
    sql, warehouse = migration.sql, migration.lake.warehouse
    move, allow_deletion = manual.examples(PAGE, "sh")
    sql("CREATE NAMESPACE old.empty")
    sql(f"CREATE TABLE old.europe.`{ODD_NAME}`.`{ODD_NAME}` AS SELECT 3 AS id")
    sql("CREATE VIEW old.sales.answer AS SELECT 42 AS answer")
    before = migration.objects()

    names = ["empty", "europe", f"europe.{ODD_NAME}", "sales"]
    names += [f"europe.{ODD_NAME}.{ODD_NAME}", "sales.answer", "sales.orders"]
    assert migration.shell(move) == dict.fromkeys(names, "ok")
    assert migration.objects() == before

    assert warehouse.namespace("sales").load().ok()["properties"]["team"] == 'the "north" one'
    assert sql(f"SELECT * FROM serac.europe.`{ODD_NAME}`.`{ODD_NAME}`") == [(3,)]
    assert sql("SELECT * FROM serac.sales.answer") == [(42,)]
    assert sql("SELECT * FROM serac.sales.orders VERSION AS OF 'first'") == [(1,)]
    sql("INSERT INTO serac.sales.orders VALUES (3)")

    again = migration.shell(move)
    assert [name for name in names if "already exists" not in again[name]] == []
    assert sql("SELECT * FROM serac.sales.orders") == [(1,), (2,), (3,)]

    orders = warehouse.namespace("sales").table("orders")
    location = orders.metadata()["location"]
    assert migration.shell(allow_deletion) == {}
    orders.purge().ok(204)
    assert warehouse.finished_job()["state"] == "succeeded"
    assert not migration.lake.files(location + "/")


def test_spark_moves_one_table_and_no_file_is_touched(migration):
    before = migration.objects()
    find, *register = manual.statements(manual.examples(PAGE, "sql")[0])

    [(file,)] = migration.sql(find)
    for statement in register:
        migration.sql(statement.replace("FILE", file))

    assert migration.sql("SELECT * FROM serac.sales.orders") == [(1,), (2,)]
    assert migration.objects() == before
