"""Tables with a history like an engine's. No catalog reads the manifest lists, so there are none."""

import json
import time
import uuid

NAMESPACE = "bench"
TABLES = f"/namespaces/{NAMESPACE}/tables"
COLUMNS = ["long", "timestamptz", "string", "string", "double", "int", "boolean", "date", "decimal(12, 2)", "string"]
SCHEMA = {
    "type": "struct",
    "fields": [{"id": n, "name": f"column_{n}", "type": kind, "required": False} for n, kind in enumerate(COLUMNS, 1)],
}
_ADDED = {"data-files": 4, "records": 125_000, "files-size": 48_000_000}
_SUMMARY = {
    "operation": "append",
    **{f"added-{name}": str(amount) for name, amount in _ADDED.items()},
    **{f"total-{name}": str(amount * 500) for name, amount in _ADDED.items()},
    **{f"total-{name}": "0" for name in ("delete-files", "position-deletes", "equality-deletes")},
    "changed-partition-count": "1",
    "engine-name": "spark",
    "engine-version": "4.1.4",
    "app-id": "application-1700000000000-0001",
    "iceberg-version": "Apache Iceberg 1.12.0",
}


def snapshot_id(number):
    """It shows the snapshot's place in the history. The last three digits are for the number of wrk's writer."""
    return int(f"7{number:015}000") if number else None


def number_of(snapshot):
    return int(str(snapshot)[1:16])


def create_request(name):
    return {"name": name, "schema": SCHEMA, "stage-create": False}


def snapshot(identifier, parent, number, milliseconds):
    return {
        "snapshot-id": identifier,
        **({"parent-snapshot-id": parent} if parent else {}),
        "sequence-number": number,
        "timestamp-ms": milliseconds,
        "schema-id": 0,
        "manifest-list": f"s3://lake/bench/table/metadata/snap-{identifier}-1-{uuid.uuid4()}.avro",
        "summary": _SUMMARY,
    }


def append_request(table_uuid, snapshots):
    head = snapshots[-1]["snapshot-id"]
    return {
        "requirements": [
            {"type": "assert-table-uuid", "uuid": table_uuid},
            {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": snapshots[0].get("parent-snapshot-id")},
        ],
        "updates": [
            *({"action": "add-snapshot", "snapshot": each} for each in snapshots),
            {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": head},
        ],
    }


# appends.lua fills it in.
APPEND_TEMPLATE = json.dumps(append_request("<uuid>", [snapshot("<id>", "<parent>", "<number>", "<time>")]))


class Table:
    """`history` holds the ids of the snapshots that the catalog has acknowledged."""

    def __init__(self, catalog, snapshots=0):
        self._catalog = catalog
        self.name = f"t_{uuid.uuid4().hex[:12]}"
        self.path = f"{TABLES}/{self.name}"
        metadata = catalog.call("POST", TABLES, create_request(self.name))["metadata"]
        self.uuid = metadata["table-uuid"]
        self.history = []
        if snapshots:
            self.append(snapshots)

    def append(self, count):
        """Adds snapshots in one commit."""
        now = int(time.time() * 1000)
        snapshots = [
            snapshot(snapshot_id(n), snapshot_id(n - 1), n, now)
            for n in range(len(self.history) + 1, len(self.history) + count + 1)
        ]
        self._catalog.call("POST", self.path, append_request(self.uuid, snapshots))
        self.history += [snapshot["snapshot-id"] for snapshot in snapshots]

    def _shows_history(self, found, exact):
        if not exact:
            if self._catalog.keeps_history:
                return set(found) >= set(self.history)
            return number_of(found[-1]) >= number_of(self.history[-1])
        unbroken = [number_of(snapshot) for snapshot in self.history] == list(range(1, len(self.history) + 1))
        return unbroken and found == (self.history if self._catalog.keeps_history else self.history[-1:])

    def load(self, exact=True):
        """The reply to a load, which must show the acknowledged history and, if `exact`, nothing more."""
        loaded = self._catalog.call("GET", self.path)
        found = sorted(snapshot["snapshot-id"] for snapshot in loaded["metadata"].get("snapshots", ()))
        if not self._shows_history(found, exact):
            raise SystemExit(f"{self._catalog.name}'s table {self.name} does not hold the commits that it acknowledged")
        return loaded
