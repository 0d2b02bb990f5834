"""What is measured. A workload is set up on one catalog. Then `run(seconds)` gives a sample, `rehearse(seconds)` does
the same with every check that is too slow to time, and `limit(limits)` gives the same work without a catalog."""

import copy
import json
import math
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlencode

from bench import wrk
from bench.tables import APPEND_TEMPLATE, Table, create_request

CONNECTIONS = 32
COMMITS_PER_TABLE = 100


def _new_tables(catalog, count, snapshots):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: Table(catalog, snapshots), range(count)))


def _require_success(catalog, sample):
    """A peer's failures are only reported."""
    if catalog.server and sample.failures:
        raise SystemExit(f"{catalog.name} answered writers with these statuses, so many times: {dict(sample.failures)}")


def _is_in_doubt(sample):
    """A write that was answered with a 5xx may have landed too."""
    return any(status >= 500 for status in sample.failures)


class Loads:
    """Many clients load the tables in turn."""

    def __init__(self, catalog, *, tables, snapshots):
        self.target = catalog
        self.connections = CONNECTIONS
        self.may_refuse = False
        self._vends = catalog.vends
        self.tables = _new_tables(catalog, tables, snapshots)
        self._least_bytes = len(json.dumps(self.tables[0].load()["metadata"], separators=(",", ":")))
        self._texts = ['"metadata-location"', str(self.tables[0].history[-1])]
        self._texts += ["s3.session-token"] if catalog.vends else []

    def but(self, **attributes):
        other = copy.copy(self)
        vars(other).update(attributes)
        return other

    def signed_in(self, token):
        """The same loads by another caller."""
        return self.but(target=replace(self.target, headers=self.target.headers | {"Authorization": f"Bearer {token}"}))

    def reply(self):
        return self.target.send("GET", self.tables[0].path)

    def seconds_for_one(self):
        start = time.perf_counter()
        self.reply()
        return time.perf_counter() - start

    def run(self, seconds, texts=None):
        paths = [table.path for table in self.tables]
        sample = wrk.read(
            self.target,
            paths,
            seconds,
            connections=self.connections,
            least_bytes=self._least_bytes,
            texts=texts,
            may_refuse=self.may_refuse,
        )
        # wrk leaves requests in flight, which must not eat into the next measurement.
        self.reply()
        return sample

    def rehearse(self, seconds):
        if self._vends:
            # A second is too short to renew the credentials of every table.
            for table in self.tables:
                table.load()
        return self.run(seconds, self._texts)

    def limit(self, limits):
        reply = self.reply()
        return self.but(target=limits.fixed_bytes(reply, like=self.target)), len(reply)


class Appends:
    """Writers move to a new table after so many commits, so that the faster catalog gets no larger ones."""

    def __init__(self, catalog, *, writers, snapshots=1, shared=False):
        self._catalog = catalog
        self._writers = writers
        self._snapshots = snapshots
        self._shared = shared
        self._full = snapshots + COMMITS_PER_TABLE
        self._queues = [[] for _ in range(1 if shared else writers)]
        self._best_rate = 0

    def _stock_up(self, seconds):
        """Gives each writer twice the room that it should need."""
        wanted = max(2 * self._best_rate * seconds / len(self._queues), COMMITS_PER_TABLE / 2)
        for queue in self._queues:
            queue[:] = [table for table in queue if len(table.history) < self._full]
            room = sum(self._full - len(table.history) for table in queue)
            queue += _new_tables(self._catalog, math.ceil((wanted - room) / COMMITS_PER_TABLE), self._snapshots)

    def _describe(self, table):
        path = self._catalog.prefix + table.path
        return {"path": path, "uuid": table.uuid, "head": str(table.history[-1])}

    def _verify(self, commits, in_doubt):
        tables = {self._catalog.prefix + table.path: table for queue in self._queues for table in queue}
        for path, snapshot in sorted(commits):
            tables[path].history.append(int(snapshot))
        for path in {path for path, _ in commits}:
            tables[path].load(exact=not in_doubt)
        if in_doubt:
            self._queues = [[] for _ in self._queues]

    def run(self, seconds):
        self._stock_up(seconds)
        tables = [[self._describe(table) for table in queue] for queue in self._queues]
        job = {"template": APPEND_TEMPLATE, "tables": tables, "full": self._full, "shared": self._shared}
        sample, done = wrk.write(self._catalog, "appends.lua", job, seconds, writers=self._writers)
        if not self._shared:
            _require_success(self._catalog, sample)
        self._verify([commit.split() for commit in done], _is_in_doubt(sample))
        self._best_rate = max(self._best_rate, sample.rate)
        return sample

    rehearse = run

    def limit(self, limits):
        """Its file is that of a table which is half way through."""
        table = Table(self._catalog, self._snapshots)
        for _ in range(COMMITS_PER_TABLE // 2):
            table.append(1)
        return limits.puts(table.load()["metadata-location"], self._writers, per_directory=COMMITS_PER_TABLE)


class Creates:
    def __init__(self, catalog, *, writers, delegation=None):
        if delegation and catalog.vends:
            catalog = replace(catalog, headers=catalog.headers | {"X-Iceberg-Access-Delegation": delegation})
        self._catalog = catalog
        self._writers = writers

    def _list(self, path):
        names, query = set(), ""
        while True:
            page = self._catalog.call("GET", path + query)
            names.update(table["name"] for table in page["identifiers"])
            if not page.get("next-page-token"):
                return names
            query = "?" + urlencode({"pageToken": page["next-page-token"]})

    def run(self, seconds):
        namespace = f"n_{uuid.uuid4().hex[:12]}"
        path = f"/namespaces/{namespace}/tables"
        self._catalog.create_namespace(namespace)
        job = {"path": self._catalog.prefix + path, "template": json.dumps(create_request("<name>"))}
        sample, names = wrk.write(self._catalog, "creates.lua", job, seconds, writers=self._writers)
        _require_success(self._catalog, sample)
        listed = self._list(path)
        if not listed >= set(names) or (len(listed) != len(names) and not _is_in_doubt(sample)):
            raise SystemExit(f"{self._catalog.name} does not list the tables that it acknowledged")
        return sample

    rehearse = run

    def limit(self, limits):
        return limits.puts(Table(self._catalog).load()["metadata-location"], self._writers, per_directory=1)
