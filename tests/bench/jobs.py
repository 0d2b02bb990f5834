"""Serac's side of the maintenance benchmark."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bench.servers import HEALTH_DELAY_SECONDS
from bench.usage import memory_mb
from support import Serac, wait_until

EXPIRE, REWRITE, ORPHANS = "expire-snapshots", "rewrite-manifests", "remove-orphan-files"


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def serve(database, directory):
    return Serac.serve(database, file_roots=directory, health_refresh_seconds=HEALTH_DELAY_SECONDS)


def expiry_options(kept):
    return {"max-snapshot-age-ms": 1, "min-snapshots-to-keep": kept}


def _run(table, kind, options, interval, is_unwanted=lambda: False):
    """The job, once it has succeeded, or has been cancelled because it is unwanted."""
    job = table.queue_job(kind, **options).ok(202)
    path = f"/management/v1/jobs/{job['id']}"

    def has_ended():
        if is_unwanted():
            table.client.post(f"{path}/cancel")
        job.update(table.client.get(path).ok())
        return job["state"] not in ("queued", "running")

    wait_until(has_ended, "the job to end", 900, interval=interval)
    if job["state"] != "succeeded" and not (job["state"] == "cancelled" and is_unwanted()):
        raise SystemExit(f"A job went wrong: {job}")
    return job


def run_cold(server, table, kind, options):
    """Restarts the only replica, so that its caches are empty, and gives the job's cost and result."""
    server.stop()
    server.start()
    table.exists()
    start = time.perf_counter()
    job = _run(table, kind, options, 0.02)
    return Cost(time.perf_counter() - start, memory_mb(server.pid, "VmHWM")), job["result"]


class WithJobs:
    """A workload, while each table of {table: [(kind, options)]} runs its jobs in turn."""

    def __init__(self, workload, jobs):
        self._workload = workload
        self._jobs = {table: itertools.cycle(each) for table, each in jobs.items()}
        self.succeeded = []

    def _keep_busy(self, table, ended):
        while not ended.is_set():
            job = _run(table, *next(self._jobs[table]), 0.1, ended.is_set)
            if not ended.is_set():
                self.succeeded.append(job["type"])

    def _during(self, run, seconds):
        ended = threading.Event()
        with ThreadPoolExecutor() as pool:
            busy = [pool.submit(self._keep_busy, table, ended) for table in self._jobs]
            try:
                sample = run(seconds)
            finally:
                ended.set()
        for future in busy:
            future.result()
        return sample

    def run(self, seconds):
        return self._during(self._workload.run, seconds)

    def rehearse(self, seconds):
        return self._during(self._workload.rehearse, seconds)
