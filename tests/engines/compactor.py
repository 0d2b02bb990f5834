"""The Spark worker, started as docs/maintenance/compaction.md starts it."""

import importlib
import itertools
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from engines.java import QUICK_START, jars
from support import ROOT, Process, wait_until
from support.secrecy import leaked_lines

PAGE = "maintenance/compaction.md"
DIRECTORY = ROOT / "docker/compactor"
PATIENCE_SECONDS = 400


def environment(server, **variables):
    """Finds this environment's PySpark, so that `run` need not install another."""
    jars(DIRECTORY)
    return {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "SERAC_URL": server.url,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_OPTIONS": "--master local[2] --conf spark.sql.shuffle.partitions=2",
        "SPARK_SUBMIT_OPTS": " ".join(QUICK_START),
    } | variables


def worker_module(name):
    with patch.object(sys, "path", [str(DIRECTORY), *sys.path]):
        return importlib.import_module(name)


def work_once(spark, server, principal, **catalog_properties):
    """Runs the worker's code on one job, in a Spark that is warm already."""
    worker = worker_module("compactor")

    class SharedEngine(worker.Engine):
        def __init__(self, properties):
            self._spark, self._properties, self._catalogs = spark.newSession(), properties, {}
            self._numbers = itertools.count()

    serac = worker.Serac(server.url, f"{server.url}/v1/oauth/tokens", "catalog", principal.credential)
    lease = wait_until(lambda: serac.send("/jobs/lease", {"worker": "shared"})["lease"], "a job to be due")
    engine = SharedEngine(serac.catalog_properties() | {"cache-enabled": "false"} | catalog_properties)
    try:
        worker.work(serac, engine, lease, threading.Event())
    finally:
        spark._jvm.org.apache.iceberg.EnvironmentContext.remove("serac.lease")


class Compactor(Process):
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """Its JVM too, as when the machine is lost."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        assert not leaked_lines(self.output())

    def job_when(self, client, job, condition):
        """The job, once it meets the condition."""

        def found():
            assert self.status is None, self.describe()
            current = client.get(f"/management/v1/jobs/{job['id']}").ok()
            return condition(current) and current

        return wait_until(found, f"job {job['id']}", PATIENCE_SECONDS, interval=0.2)
