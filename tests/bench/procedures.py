"""Spark's side of the maintenance benchmark."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from bench.jobs import Cost
from bench.usage import memory_mb
from engines.clients import spark_session
from engines.java import jars
from support import ROOT


class Procedures:
    def __init__(self, session):
        self._session = session
        self._pid = session.sparkContext._jvm.java.lang.ProcessHandle.current().pid()

    def _call(self, procedure):
        Path(f"/proc/{self._pid}/clear_refs").write_text("5")  # the peak starts again from what is resident now
        start = time.perf_counter()
        self._session.sql(f"CALL serac.system.{procedure}").collect()
        return Cost(time.perf_counter() - start, memory_mb(self._pid, "VmHWM"))

    def expire(self, table, kept):
        now = f"TIMESTAMP '{datetime.now(UTC):%F %T.%f}'"
        return self._call(f"expire_snapshots(table => 'db.{table.name}', older_than => {now}, retain_last => {kept})")

    def rewrite(self, table):
        return self._call(f"rewrite_manifests(table => 'db.{table.name}')")


@contextmanager
def spark(server, warehouse, classes, java_flags):
    """It has the planning benchmark's FileIO, which is quicker than Hadoop's."""
    catalog = {"type": "rest", "uri": server.url, "warehouse": warehouse.name, "io-impl": "LocalFiles"}
    catalog |= {"header.Authorization": f"Bearer {server.token}", "cache-enabled": "false"}
    settings = {
        "spark.driver.extraClassPath": f"{jars(ROOT / 'tests/engines/spark')}:{classes}",
        "spark.driver.extraJavaOptions": " ".join(java_flags),
        "spark.log.level": "ERROR",
        "spark.sql.catalog.serac": "org.apache.iceberg.spark.SparkCatalog",
        **{f"spark.sql.catalog.serac.{name}": value for name, value in catalog.items()},
    }
    with spark_session(classes, settings) as session:
        yield Procedures(session)
