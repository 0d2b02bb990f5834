"""Serac as it runs in production, behind the interface that the peers share."""

import http.client
import json
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from bench.tables import NAMESPACE
from support import Serac
from support.access import Principal, Role
from support.catalog import Warehouse
from support.client import answers
from support.process import wait_until

SERAC = "Serac"
ROLE = "engines"
# Longer than a run: measuring tables in the background would slow whichever server had its turn.
HEALTH_DELAY_SECONDS = 3600


@dataclass
class Target:
    """Something to send requests to. `pids` names the processes that work on them."""

    name: str
    url: str
    prefix: str
    headers: dict
    pids: dict

    def send(self, method, path, body=None):
        """The bytes of a 200 reply. Anything else ends the benchmark."""
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)) as connection:
            headers = self.headers | {"Content-Type": "application/json"}
            connection.request(method, self.prefix + path, body and json.dumps(body).encode(), headers)
            response = connection.getresponse()
            reply = response.read()
        if response.status != 200:
            raise SystemExit(f"{self.name} answered {method} {path} with {response.status}: {reply[:500]}")
        return reply

    def call(self, method, path, body=None):
        return json.loads(self.send(method, path, body))


@dataclass
class Catalog(Target):
    start_seconds: list = field(default_factory=list)
    keeps_history: bool = True
    vends: bool = False
    server: Serac | None = None

    def create_namespace(self, name):
        """The administrator makes Serac's, so that the caller's access comes from its grants."""
        if self.server:
            self.server.client.post(f"{self.prefix}/namespaces", {"namespace": [name]}).ok()
        else:
            self.call("POST", "/namespaces", {"namespace": [name]})


def pids_of(server, postgres, minio):
    return {"server": server.pid, "PostgreSQL": postgres.pid, "MinIO": minio.pid}


def timed_start(launch, url, ready_path):
    """The process that `launch` returns, and the seconds until it was ready."""
    start = time.perf_counter()
    process = launch()
    wait_until(lambda: process.status is not None or answers(url, ready_path), f"{url} to start", 300, interval=0.003)
    seconds = time.perf_counter() - start
    if process.status is not None:
        raise SystemExit(process.describe())
    return process, seconds


@contextmanager
def serac(postgres, minio, restarts=0):
    with Serac.serve(postgres.create_database(), health_refresh_seconds=HEALTH_DELAY_SECONDS) as server:
        settings = {"location": f"s3://{minio.create_bucket()}/bench", "storage": minio.storage()}
        server.client.put("/management/v1/warehouses/bench", settings).ok()
        start_seconds = []
        for _ in range(restarts):
            server.stop()
            start_seconds.append(timed_start(lambda: server.start(wait=False).process, server.url, "/readyz")[1])

        caller, warehouse = Principal.new(server), Warehouse(server.client, "bench", None)
        Role.new(server, ROLE).grant("write", warehouse).grant("create", warehouse).add(caller.name).ok(204)
        headers = {"Authorization": f"Bearer {caller.token}", "X-Iceberg-Access-Delegation": "vended-credentials"}
        pids = pids_of(server, postgres, minio)
        catalog = Catalog(SERAC, server.url, warehouse.path, headers, pids, start_seconds, vends=True, server=server)
        catalog.create_namespace(NAMESPACE)
        yield catalog
