"""A round's tended tables: made before its faults begin, and audited once they and the jobs have ended."""

from collections import Counter, defaultdict

from histories.tending.invariants import AT_REST, inspect, no_retained_file_is_missing
from histories.tending.operations import operate, remove_policy, undrop
from histories.tending.tables import HOSTILE, ORDERLY, STRAYING, TendedTable
from support import wait_until

# Each one's warehouse and temper, and its share of the operations.
TABLES = [
    ("tended-local", ORDERLY, 10),
    ("tended-local", STRAYING, 6),
    ("tended-local", HOSTILE, 2),
    ("tended-s3", STRAYING, 1),
]


class Estate:
    def __init__(self, client):
        self._cluster = cluster = client.cluster
        self._tables = [TendedTable(name, cluster.tended_warehouses[name], temper) for name, temper, _ in TABLES]
        for table in self._tables:
            table.create(client, version=client.dice.randint(1, 3))

    def operate(self, client):
        [table] = client.dice.choices(self._tables, [share for *_, share in TABLES])
        operate(client, table)

    def _jobs_have_ended(self):
        self._cluster.check_replicas()
        self._cluster.hasten_jobs()
        return self._cluster.query("SELECT id FROM serac.jobs WHERE type <> 'purge' AND finished_at IS NULL") == []

    def _lost_current_files(self, table):
        """Such a table can be neither loaded nor undropped."""
        query = f"SELECT pointer FROM serac.tables t WHERE serac.namespace_path_of(t) = '{table.namespace}'"
        before, stored, after = self._cluster.query(query), table.files(), self._cluster.query(query)
        pointers = {pointer for [pointer] in before or () if pointer} & {pointer for [pointer] in after or ()}
        return [f"{file}, the current metadata" for file in pointers - stored]

    def audit(self, client, tally):
        """{invariant's name: its violations}"""
        for table in self._tables:
            if lost := self._lost_current_files(table):
                return {no_retained_file_is_missing.__name__: lost}
            wait_until(lambda table=table: table.load(client) or undrop(client, table), "a table to come back")
            wait_until(lambda table=table: remove_policy(client, table), "a policy to go")
        wait_until(self._jobs_have_ended, "the jobs to end", timeout=300, interval=0.2)

        violations = defaultdict(list)
        for table in self._tables:
            inspect(client, table, client.insist(table.path).json["metadata"])
            jobs = _everything(client, f"{table.management_path}/jobs")
            events = _events(client, table)
            for invariant in AT_REST:
                table.violations[invariant.__name__].update(invariant(table, jobs, events))
            for name, found in table.violations.items():
                violations[name] += [f"{table.temper}: {each}" for each in sorted(found)]
            tally.update(table.done + _count(jobs, self._cluster.abandoned_jobs))
        return {name: found for name, found in violations.items() if found}


def _everything(client, path):
    jobs, token = [], ""
    while token is not None:
        page = client.insist(f"{path}?pageToken={token}").json
        jobs += page["jobs"]
        token = page["next-page-token"]
    return [job for job in jobs if job["type"] != "purge"]


def _events(client, table):
    statement = f"""SELECT detail || jsonb_build_object('caller', caller) FROM serac.events
                    WHERE detail->'namespace'->>0 = '{table.namespace}' ORDER BY id"""
    return [event for (event,) in client.cluster.query(statement)]


def _count(jobs, abandoned):
    counts = Counter(f"{job['type']} {job['state']}" for job in jobs)
    for job in jobs:
        result = job.get("result", {})
        counts[f"files deleted by {job['type']}"] += result.get("deleted-files", 0)
        counts["rewritten manifests"] += result.get("rewritten-manifests", 0)
        counts["jobs taken over from killed replicas"] += job["attempts"] > abandoned.get(job["id"], job["attempts"])
    return +counts
