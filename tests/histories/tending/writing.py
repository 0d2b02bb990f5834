"""Writes a snapshot's files, as an engine does."""

import uuid

from histories.tending.tables import HOSTILE, NEIGHBOURS, ORDERLY
from support import avro, bodies, manifests

ENTRY_SCHEMA = manifests.entry_schema()


def snapshot_of(metadata, snapshot_id):
    return next((each for each in metadata.get("snapshots", ()) if each["snapshot-id"] == snapshot_id), None)


class Draft:
    """The next snapshot of a branch, which starts from main's if the branch is new.

    Raises FileNotFoundError if the parent has expired since `metadata` was loaded.
    """

    def __init__(self, table, dice, metadata, branch="main"):
        self._table, self._dice = table, dice
        self.commit = bodies.append(metadata, branch)
        self.snapshot = self.commit["updates"][0]["snapshot"]
        table.drafted.add(self.snapshot["snapshot-id"])
        self.written = {}
        self._manifests = []
        if parent := snapshot_of(metadata, bodies.head_of(metadata, branch) or bodies.head_of(metadata)):
            self.snapshot["parent-snapshot-id"] = parent["snapshot-id"]
            self._manifests += table.records(parent["manifest-list"])

    def _write(self, directory, content):
        """Returns one of the file's spellings."""
        file = f"{self._table.location}/{directory}/{uuid.uuid4()}"
        self._table.store.write(file, content)
        self.written[file] = content
        return self._dice.choice((file, file.replace("file:///", "file:/").replace("s3://", "s3a://")))

    def new_data_file(self):
        table, dice = self._table, self._dice
        if table.temper == ORDERLY or dice.random() < 0.7:
            return self._write("data", b"rows")
        name = uuid.uuid4()
        if table.temper == HOSTILE and dice.random() < 0.1:
            table.add_outsider(f"other/{name}", b"rows")
            return f"{table.location}/{dice.choice(('../other', 'link'))}/{name}"
        return table.add_outsider(f"{dice.choice(NEIGHBOURS)}/{name}", b"rows")

    def add_manifest(self, added=(), existing=(), deleted=(), sequence=None):
        own = {"snapshot": self.snapshot["snapshot-id"], "sequence": self.snapshot.get("sequence-number")}
        kept = own | {"sequence": sequence, "file_sequence": sequence}
        entries = [manifests.entry(manifests.data_file(file)) for file in added]
        entries += [manifests.entry(manifests.data_file(file), manifests.EXISTING, **kept) for file in existing]
        entries += [manifests.entry(manifests.data_file(file), manifests.DELETED, **kept) for file in deleted]
        content = avro.container(ENTRY_SCHEMA, entries)
        if self._table.temper == HOSTILE and self._dice.random() < 0.03:
            path = self._table.add_outsider(f"other/{uuid.uuid4()}.avro", content)
        else:
            path = self._write("metadata", content)
        record = own | {"least_sequence": sequence or own["sequence"], "first_row": self.snapshot.get("first-row-id")}
        for name, files in {"added": added, "existing": existing, "deleted": deleted}.items():
            record |= {name: len(files), f"{name}_rows": 10 * len(files)}
        self._manifests.append(record | {"path": path, "length": len(content), "spec": 0, "content": 0})

    def delete_some(self):
        """Rewrites a manifest without some of its files, and leaves out those that have none left."""
        self.snapshot["summary"]["operation"] = "delete"
        self._manifests = [each for each in self._manifests if self._table.live_files(each["path"])]
        if self._manifests:
            old = self._manifests.pop(self._dice.randrange(len(self._manifests)))
            files = self._table.live_files(old["path"])
            cut = self._dice.randint(1, len(files))
            self.add_manifest(existing=files[cut:], deleted=files[:cut], sequence=old.get("sequence"))

    def copy_from(self, source):
        """A cherry-pick adds the same data files in a manifest of its own."""
        self.snapshot["summary"]["source-snapshot-id"] = str(source["snapshot-id"])
        last = self._table.records(source["manifest-list"])[-1:]
        self.add_manifest([file for manifest in last for file in self._table.live_files(manifest["path"])])

    def add_statistics(self):
        path = self._write("metadata", b"sketches") if self._table.temper == ORDERLY else self.new_data_file()
        statistics = {"snapshot-id": self.snapshot["snapshot-id"], "statistics-path": path, "blob-metadata": []}
        sizes = {"file-size-in-bytes": 8, "file-footer-size-in-bytes": 4}
        self.commit["updates"].append(bodies.update("set-statistics", statistics=statistics | sizes))

    def finish(self):
        self.snapshot["manifest-list"] = self._write("metadata", avro.container(manifests.LIST_SCHEMA, self._manifests))
        return self
