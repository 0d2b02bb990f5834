"""Leases `compact` jobs from Serac and runs them on Spark.

The credential, CLIENT-ID:CLIENT-SECRET, comes from SERAC_CREDENTIAL or from the file that SERAC_CREDENTIAL_FILE names.
"""

import argparse
import logging
import math
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import statements
from engine import Engine
from leases import Job
from plans import Lease, Plan
from serac_api import Refused, Serac, Unavailable

log = logging.getLogger("compactor")

# The procedures' counts, by their names in a job's result.
_COUNTS = {
    "rewritten_data_files_count": "rewritten-data-files",
    "added_data_files_count": "added-data-files",
    "rewritten_delete_files_count": "removed-delete-files",
    "removed_delete_files_count": "removed-delete-files",
    "added_delete_files_count": "added-delete-files",
    "rewritten_bytes_count": "rewritten-bytes",
}
# With partial progress, Iceberg only logs the cause.
_GROUPS_FAILED = "Some files could not be rewritten, or their commit lost to another writer; the worker's log says why"
_DANGLING_DELETES_STAY = "Cannot remove dangling deletes: current snapshot changed"


class Compaction:
    """One attempt at a job."""

    def __init__(self, engine: Engine, job: Job) -> None:
        self._engine = engine
        self._job = job
        self._quiet_until = 0.0
        self._done = 0
        self._batcher = statements.Batcher()
        self._failures: list[Exception] = []

    def run(self) -> None:
        """A plan has only the worst partitions. Writers make more, so the first one sets how many are done."""
        plan = self._job.plan()
        total = len(plan["partitions"]) + plan["remaining"]
        self._run_plan(plan, total)
        while plan["remaining"] and self._done < total and not self._failures:
            plan = self._job.plan()
            self._run_plan(plan, total)
        if self._failures:
            raise self._failures[0]
        self._job.progress = {"phase": "compacting", "done": self._done, "total": self._done}

    def _run_plan(self, plan: Plan, total: int) -> None:
        catalog = self._engine.catalog(plan["warehouse"])
        self._engine.mark_snapshots(plan["snapshot-properties"])
        self._quiet_until = max(self._quiet_until, time.monotonic() + plan["wait-ms"] / 1000)
        done_after = self._done + len(plan["partitions"])
        for batch in self._batcher.batches(plan["partitions"]):
            self._job.progress = {"phase": "compacting", "done": self._done, "total": max(total, self._done)}
            self._job.pause(0)
            failures = len(self._failures)
            for call in statements.calls(catalog, plan, batch):
                self._call(call, plan)
            self._done += len(batch)
            if len(self._failures) == failures:
                self._job.result["partitions"] += len(batch)
        self._done = done_after

    def _call(self, call: statements.Call, plan: Plan) -> None:
        """A failure leaves the other partitions to be done."""
        self._job.pause(self._quiet_until - time.monotonic() if call.begins_burst else 0)
        try:
            counts = self._engine.call(call.statement)
            for theirs, ours in _COUNTS.items():
                self._job.result[ours] += counts.get(theirs, 0)
            if counts.get("failed_data_files_count"):
                raise RuntimeError(_GROUPS_FAILED)
        except Exception as failure:
            if _DANGLING_DELETES_STAY in str(failure):
                log.info("Job %s: another commit came first, so dangling deletes stay until the next job", self._job.id)
            else:
                self._failures.append(failure)
        self._quiet_until = time.monotonic() + plan["pause-ms"] / 1000


def summary(failure: Exception) -> str:
    """Without Java's stack trace, or the query plan that Spark appends."""
    if "rewrite commits failed" in str(failure):
        return _GROUPS_FAILED
    lines = [line for line in str(failure).splitlines() if line.strip()] or [type(failure).__name__]
    if lines[0].startswith("An error occurred while calling") and len(lines) > 1:
        return lines[1].removeprefix(": ")
    return lines[0]


def work(serac: Serac, engine: Engine, lease: Lease, stopping: threading.Event) -> None:
    log.info("Job %s: attempt %d", lease["id"], lease["attempt"])
    with Job(serac, lease, stopping, engine.abort) as job:
        try:
            Compaction(engine, job).run()
        except Exception as failure:
            if job.interruption:
                job.finish("released", job.interruption)
            elif not engine.is_alive():
                job.finish("retry", "The worker's Spark session ended")
                sys.exit(f"Spark has stopped: {summary(failure)}")
            else:
                log.error("Job %s: %s", job.id, failure)
                is_hopeless = isinstance(failure, Refused) and failure.status in (400, 406, 422)
                job.finish("failed" if is_hopeless else "retry", summary(failure))
        else:
            job.finish("succeeded")


def serve(serac: Serac, options: argparse.Namespace, stopping: threading.Event) -> None:
    # A wrong credential should not have to wait for Spark to start.
    with suppress(Unavailable):
        serac.send("/whoami", None)
    engine = Engine(serac.catalog_properties() | dict(options.catalog_property))
    log.info("Waiting for jobs from %s", serac.url)
    while not stopping.is_set():
        try:
            lease = serac.send("/jobs/lease", {"worker": options.name})["lease"]
        except Unavailable as failure:
            if options.until_idle:
                raise
            log.warning("%s", failure)
            lease = None
        if lease:
            work(serac, engine, lease, stopping)
        elif options.until_idle:
            break
        else:
            stopping.wait(options.poll_seconds)
    engine.stop()


def read_credential() -> str | None:
    credential = os.environ.get("SERAC_CREDENTIAL", "")
    if path := os.environ.get("SERAC_CREDENTIAL_FILE"):
        try:
            credential = Path(path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as failure:
            sys.exit(f"Cannot read SERAC_CREDENTIAL_FILE: {getattr(failure, 'strerror', 'it is not UTF-8')}")
    credential = credential.strip()
    if (credential or path) and not all(credential.partition(":")):
        sys.exit("The credential must have the form CLIENT-ID:CLIENT-SECRET")
    return credential or None


def address(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise argparse.ArgumentTypeError("it must be like http://HOST:PORT, with no user name or password")
    return parts.geturl().rstrip("/")


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("it must have the form NAME=VALUE")
    return name, value


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("it must be above 0")
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compactor", description=__doc__)
    add = parser.add_argument
    add("--url", type=address, default=os.environ.get("SERAC_URL") or "http://localhost:8181", help="or SERAC_URL")
    add("--token-url", type=address, help="an OIDC provider's, if the credential is not Serac's own")
    add("--scope", default="catalog", help="to ask for with the credential")
    add("--name", default=f"{socket.gethostname()}-{os.getpid()}", help="shown in the jobs that it runs")
    add("--poll-seconds", type=seconds, default=5, help="how often it asks for work while idle")
    add("--until-idle", action="store_true", help="exit once no job is due")
    add("--catalog-property", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for Iceberg")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    serac = Serac(options.url, options.token_url or f"{options.url}/v1/oauth/tokens", options.scope, read_credential())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    try:
        serve(serac, options, stopping)
    except Refused as refusal:
        hint = " Check SERAC_CREDENTIAL." if refusal.status == 401 else ""
        sys.exit(f"Serac refused the worker: {str(refusal).rstrip('.')}.{hint}")
    except Unavailable as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
