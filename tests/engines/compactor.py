"""The Spark worker, started as docs/maintenance/compaction.md starts it."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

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
