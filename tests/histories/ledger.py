"""One namespace, as its events replay."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Table:
    name: str  # None once it is dropped
    versions: list = field(default_factory=list)  # the (file, SHA-256) of each
    is_granted: bool = False
    may_be_purged: bool = False
    is_purged: bool = False

    @property
    def pointer(self):
        return self.versions[-1][0]

    @property
    def directory(self):
        return self.pointer.rpartition("metadata/")[0]


class Impossible(Exception):
    """An event does not follow from those before it."""


def _require(condition, what):
    if not condition:
        raise Impossible(what)


class Ledger:
    def __init__(self):
        self.has_namespace = False
        self.tables = {}  # by id
        self.counts = Counter()  # by kind and table's name
        self.impossible = []

    @property
    def live(self):
        return {table.name: table for table in self.tables.values() if table.name}

    def replay(self, event):
        self.counts[event["kind"], event.get("table")] += 1
        try:
            REPLAYS[event["kind"]](self, event)
        except Impossible as reason:
            self.impossible.append(f"{reason}: {event}")

    def _named(self, event, name=None):
        table = self.tables.get(event["object-id"])
        _require(table and table.name == (name or event["table"]), "The table does not have that name")
        return table

    def _create_namespace(self, event):
        _require(not self.has_namespace, "The namespace exists")
        self.has_namespace = True

    def _drop_namespace(self, event):
        _require(self.has_namespace and not self.live, "The namespace is missing, or not empty")
        self.has_namespace = False

    def _create(self, event):
        others = self.live
        table = self.tables[event["object-id"]] = Table(event["table"], [_version(event)])
        _require(self.has_namespace and table.name not in others, "The name is not free")
        for other in others.values():
            shorter, longer = sorted((table.directory, other.directory), key=len)
            _require(not longer.startswith(shorter), f"The location overlaps {other.directory}")

    def _commit(self, event):
        table = self._named(event)
        base = table.pointer
        table.versions.append(_version(event))
        _require(event["previous-metadata-location"] == base, f"The current file is {base}")

    def _rename(self, event):
        _require(event["table"] not in self.live, "The name is not free")
        self._named(event, event["from"]["table"]).name = event["table"]

    def _drop(self, event):
        table = self._named(event)
        table.name, table.may_be_purged = None, event["purge"]
        _require(_version(event) == table.versions[-1], f"The current file is {table.pointer}")

    def _purge(self, event):
        table = self.tables[event["object-id"]]
        _require(table.may_be_purged, "Nobody asked for a purge")
        table.is_purged = True

    def _set_grant(self, event):
        table, is_granted = self._named(event), event["kind"] == "grant.added"
        _require(table.is_granted != is_granted, "Nothing changes")
        table.is_granted = is_granted

    def _ignore(self, event):
        pass


def _version(event):
    return event["metadata-location"], event["metadata-sha256"]


REPLAYS = {
    "namespace.created": Ledger._create_namespace,
    "namespace.dropped": Ledger._drop_namespace,
    "table.staged": Ledger._ignore,
    "table.created": Ledger._create,
    "table.committed": Ledger._commit,
    "table.renamed": Ledger._rename,
    "table.dropped": Ledger._drop,
    "table.purged": Ledger._purge,
    "table.forgotten": Ledger._ignore,
    "grant.added": Ledger._set_grant,
    "grant.revoked": Ledger._set_grant,
}

# No client asks for these.
SIDE_EFFECTS = {"table.purged", "table.forgotten"}
