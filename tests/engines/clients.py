"""Spark and PyIceberg, set up as their pages under docs/engines say. With Serac, neither has a storage key."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

from pyiceberg.catalog import load_catalog
from pyspark.sql import SparkSession

from engines.java import QUICK_START, jars

EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


def _or_as_administrator(server, settings):
    return settings if {"credential", "auth"} & settings.keys() else {"token": server.token} | settings


def pyiceberg_catalog(lake, server=None, **settings):
    server = server or lake.server
    return load_catalog(
        "serac", type="rest", uri=server.url, warehouse=lake.name, **_or_as_administrator(server, settings)
    )


def java_properties(lake, **settings):
    return {
        "type": "rest",
        "uri": lake.server.url,
        "warehouse": lake.name,
        "rest.auth.type": "oauth2",
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "header.X-Iceberg-Access-Delegation": "vended-credentials",
    } | _or_as_administrator(lake.server, settings)


def attach(spark, lake, name, **settings):
    spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in java_properties(lake, **settings).items():
        spark.conf.set(f"spark.sql.catalog.{name}.{key}", value)


def attach_jdbc(spark, name, database_url, warehouse, minio):
    """Another catalog than Serac, which has the store's own keys."""
    database = urlsplit(database_url)
    settings = {
        "type": "jdbc",
        "uri": f"jdbc:postgresql://{database.hostname}:{database.port}{database.path}",
        "jdbc.user": database.username,
        "jdbc.password": database.password,
        "jdbc.schema-version": "V1",
        "warehouse": warehouse,
        "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
        "client.region": minio.region,
        "s3.endpoint": minio.endpoint,
        "s3.path-style-access": "true",
        "s3.access-key-id": minio.access_key,
        "s3.secret-access-key": minio.secret_key,
    }
    spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in settings.items():
        spark.conf.set(f"spark.sql.catalog.{name}.{key}", value)


def rows(spark, query):
    """A query's result as sorted tuples."""
    return sorted(tuple(row) for row in spark.sql(query).collect())


def once_renewed(call, *arguments):
    """Java renews a token in the last tenth of its life, and with a test's short ones a busy machine can be late."""
    for _ in range(10):
        try:
            return call(*arguments)
        except Exception as error:
            if "token has expired" not in str(error):
                raise
        time.sleep(1)
    return call(*arguments)


class JavaTable:
    """A table that Iceberg's Java library, in Spark's JVM, loads once and then holds, as a long job does."""

    def __init__(self, jvm, properties, name):
        iceberg = jvm.org.apache.iceberg
        self._catalog = iceberg.CatalogUtil.buildIcebergCatalog("serac", properties, None)
        table = self._catalog.loadTable(iceberg.catalog.TableIdentifier.parse(f"db.{name}"))
        self._location = table.location()
        self._io = table.io()

    def close(self):
        self._io.close()
        self._catalog.close()

    def write(self, name):
        location = f"{self._location}/data/{name}"
        stream = self._io.newOutputFile(location).create()
        stream.write(b"data")
        stream.close()
        return location

    def held_key(self):
        [credential] = self._io.credentials()
        return credential.config()["s3.access-key-id"]

    def signing_key(self):
        configuration = self._io.client(self._location).serviceClientConfiguration()
        return configuration.credentialsProvider().resolveCredentials().accessKeyId()


@contextmanager
def spark_session(directory, overrides=None):
    settings = {
        "spark.master": "local[2]",
        "spark.driver.extraClassPath": jars(Path(__file__).parent / "spark"),
        "spark.driver.extraJavaOptions": " ".join(QUICK_START),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": EXTENSIONS,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(directory),
    }
    with patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable):
        session = SparkSession.builder.config(map=settings | (overrides or {})).getOrCreate()
    with session:
        yield session
