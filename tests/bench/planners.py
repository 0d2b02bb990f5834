"""The two sides of the planning benchmark: Java's own planner, and a lean client of Serac's."""

import http.client
import json
import re
import subprocess
import time
import zlib
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bench.usage import memory_mb
from engines.java import compile_java
from support import ROOT, Serac
from support.environment import child_environment

_PATHS = re.compile(rb'"file-path":"([^"]*)"')
_PLAN_TASKS = re.compile(rb'"plan-tasks":(\[[^]]*])')


class Planned(NamedTuple):
    seconds: float
    files: int
    checksum: int


class Java:
    def __init__(self, process):
        self._process = process

    def _ask(self, **order):
        print(json.dumps(order), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise SystemExit("Java's planner has ended")
        return json.loads(answer)

    def create(self, table):
        self._ask(table=table.name, **asdict(table))

    def plan(self, table, row_filter, cold=False):
        return Planned(*self._ask(table=table.name, filter=row_filter, cold=cold))


@contextmanager
def java(server, warehouse, token, classes, flags):
    start = compile_java(Path(__file__).parent / "planner", classes, uses=ROOT / "tests/engines/planner")
    command = [*start, *flags, "-Dslf4j.internal.verbosity=ERROR", "TimePlans", server.url, warehouse.name, token]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=child_environment(), text=True, **pipes) as process:
        yield Java(process)


class Replica:
    def __init__(self, server, connection, warehouse, token):
        self._server = server
        self._connection = connection
        self._prefix = f"{warehouse.path}/namespaces/db"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, method, path, body=None):
        """The reply, and the seconds until its last byte."""
        start = time.perf_counter()
        self._connection.request(method, self._prefix + path, body and json.dumps(body).encode(), self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        seconds = time.perf_counter() - start
        if response.status != 200:
            raise SystemExit(f"Serac answered {method} {path} with {response.status}: {reply[:500]}")
        return reply, seconds

    def plan(self, table, row_filter):
        """Page after page. Between them the clock stands, while the paths are checked."""
        seconds = files = checksum = 0
        waiting = [("plan", {"filter": row_filter})]
        while waiting:
            route, body = waiting.pop()
            page, spent = self.send("POST", f"/tables/{table.name}/{route}", body)
            paths = _PATHS.findall(page)
            seconds, files, checksum = seconds + spent, files + len(paths), checksum + sum(map(zlib.crc32, paths))
            waiting += [("tasks", {"plan-task": task}) for task in reversed(json.loads(_PLAN_TASKS.search(page)[1]))]
        return Planned(seconds, files, checksum)

    def reconnect(self):
        """Serac closes a connection that idles while Java plans."""
        self._connection.close()
        self.send("GET", "")

    def peak_mb(self):
        return memory_mb(self._server.pid, "VmHWM")


@contextmanager
def new_replica(first, warehouse, token):
    """Its cache, like Java's, holds the whole table. It has seen the caller, and none of the tables."""
    with (
        Serac.serve(
            first.settings["database_url"], file_roots=first.settings["file_roots"], manifest_cache_mb=320
        ) as server,
        closing(http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)) as connection,
    ):
        replica = Replica(server, connection, warehouse, token)
        replica.reconnect()
        yield replica
