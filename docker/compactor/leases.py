"""A job for as long as this worker holds its lease."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, cast

from plans import Lease, Plan
from serac_api import Refused, Serac, Unavailable

log = logging.getLogger("compactor")

RENEW_SECONDS = 2
PLAN_TIMEOUT_SECONDS = 660
PLANS_OF_A_DAMAGED_TABLE = 3
MESSAGE_CHARACTERS = 1000


class Interrupted(Exception):
    """The job was cancelled, the lease was lost, or the worker is stopping."""


class Job:
    """Inside `with`, a thread renews the lease, and calls `abort` again and again once the work should end."""

    def __init__(self, serac: Serac, lease: Lease, stopping: threading.Event, abort: Callable[[], None]) -> None:
        self.id = lease["id"]
        self.result = Counter(lease["result"])
        self.progress: dict[str, object] = {"phase": "planning", "done": 0, "total": 0}
        self._serac = serac
        self._lease = lease
        self._stopping = stopping
        self._abort = abort
        self._renewed_at = time.monotonic()
        self._lost: str | None = None
        self._over = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> "Job":
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._keeper.join()

    def _post(self, verb: str, body: dict[str, object], timeout: float = 20) -> Any:
        return self._serac.send(f"/jobs/{self.id}/{verb}", {"attempt": self._lease["attempt"]} | body, timeout)

    def _has_run_out(self) -> bool:
        return time.monotonic() - self._renewed_at > self._lease["seconds"]

    def _renew(self) -> None:
        asked_at = time.monotonic()
        try:
            self._post("renew", {"progress": self.progress, "result": dict(self.result)})
            self._renewed_at = asked_at
        except Refused as refusal:
            self._lost = str(refusal)
        except Unavailable as failure:
            log.warning("Job %s: cannot renew the lease: %s", self.id, failure)
            if self._has_run_out():
                self._lost = "The lease ran out"

    def _keep(self) -> None:
        while not self._over.wait(0.2 if self.interruption else RENEW_SECONDS):
            if self.interruption:
                self._abort()
            if not self._lost:
                self._renew()

    @property
    def interruption(self) -> str | None:
        return self._lost or ("The worker was stopped" if self._stopping.is_set() else None)

    def pause(self, seconds: float) -> None:
        """Raises Interrupted if the work should end, even for no time at all."""
        ends = time.monotonic() + seconds
        while not self.interruption:
            if time.monotonic() >= ends:
                return
            time.sleep(0.1)
        raise Interrupted(self.interruption)

    def plan(self) -> Plan:
        """Waits out a short outage. A long one may be the store's, which the job should tell of."""
        gives_up = time.monotonic() + self._lease["seconds"]
        refusals = 0
        while True:
            try:
                return cast(Plan, self._post("plan", {}, PLAN_TIMEOUT_SECONDS))
            except Refused as refusal:
                # A missing manifest may only have expired while Serac made the plan.
                refusals += 1
                if refusal.status != 422 or refusals == PLANS_OF_A_DAMAGED_TABLE:
                    raise
            except Unavailable:
                if time.monotonic() > gives_up:
                    raise
                self.pause(RENEW_SECONDS)

    def finish(self, outcome: str, message: str | None = None) -> None:
        message = message and message.replace("\0", " ").encode(errors="replace").decode()[:MESSAGE_CHARACTERS]
        log.info("Job %s: %s %s %s", self.id, outcome, dict(self.result), message or "")
        body = {"outcome": outcome, "progress": self.progress, "result": dict(self.result), "message": message}
        while not self._lost:
            try:
                self._post("finish", dict(body))
                return
            except (Refused, Unavailable) as failure:
                if isinstance(failure, Refused) or self._has_run_out() or self._stopping.is_set():
                    log.warning("Job %s: cannot report the outcome: %s", self.id, failure)
                    return
                time.sleep(1)
