"""The Spark session, with a catalog for each warehouse that a job has named."""

import itertools
import signal
from contextlib import suppress

from pyspark.sql import SparkSession

_SETTINGS = {
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.caseSensitive": "true",
    "spark.sql.variable.substitute": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.showConsoleProgress": "false",
    # Spark's own pattern would show the catalog's credential in its web pages and event logs.
    "spark.redaction.regex": "(?i)secret|password|token|access[.]?key|credential",
}


class Engine:
    def __init__(self, catalog_properties: dict[str, str]) -> None:
        # Ctrl-C lets the worker hand its job back, but PySpark puts in a handler of its own.
        on_interrupt = signal.getsignal(signal.SIGINT)
        self._spark = SparkSession.builder.appName("serac-compactor").config(map=dict(_SETTINGS)).getOrCreate()
        signal.signal(signal.SIGINT, on_interrupt)
        self._spark.sparkContext.setLogLevel("WARN")
        # A cached table could be from before the lease.
        self._properties = catalog_properties | {"cache-enabled": "false"}
        self._catalogs: dict[str, str] = {}
        self._numbers = itertools.count()

    def catalog(self, warehouse: str) -> str:
        if warehouse not in self._catalogs:
            name = self._catalogs[warehouse] = f"serac_{next(self._numbers)}"
            self._spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
            for key, value in (self._properties | {"warehouse": warehouse}).items():
                self._spark.conf.set(f"spark.sql.catalog.{name}.{key}", value)
        return self._catalogs[warehouse]

    def mark_snapshots(self, properties: dict[str, str]) -> None:
        """Iceberg adds these to the summary of every snapshot that this JVM commits from now on."""
        jvm = self._spark._jvm
        assert jvm, "A session that is not remote has its JVM"
        for name, value in properties.items():
            jvm.org.apache.iceberg.EnvironmentContext.put(name, value)

    def call(self, statement: str) -> dict[str, int]:
        """A procedure's counts."""
        try:
            [row] = self._spark.sql(statement).collect()
        except Exception as failure:
            # Iceberg's client never signs in again once its token is revoked, or has expired during an outage.
            if "Not authorized" in str(failure):
                self._catalogs.clear()
            raise
        return row.asDict()

    def abort(self) -> None:
        """Each file group is a Spark job of its own, in a group that Iceberg names."""
        with suppress(Exception):
            self._spark.sparkContext.cancelAllJobs()

    def is_alive(self) -> bool:
        try:
            return self._spark.range(1).count() == 1
        except Exception:
            return False

    def stop(self) -> None:
        self._spark.stop()
