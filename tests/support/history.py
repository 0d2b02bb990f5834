"""A table on the `file` driver whose data files exist, with snapshots of any age."""

import os
import time
import uuid

from support.files import files_in, location_of, path_of, put_file
from support.manifests import DELETED, EXISTING, Writer, data_file, entry

DAY_MS = 86_400_000


def days_ago(days):
    return int(time.time() * 1000 - days * DAY_MS)


def age(path, days):
    os.utime(path, (days_ago(days) / 1000,) * 2)
    return path


class History(Writer):
    """`reached` has the files of each snapshot."""

    def __init__(self, table):
        super().__init__(table)
        self.root = table.directory()
        self.contents = {}
        self.reached = {}

    def new_file(self, name=None, size=7):
        return put_file(self.root / "data" / (name or f"{uuid.uuid4()}.parquet"), b"x" * size)

    def listing(self, *files, status=1, removed=()):
        """A manifest of paths, or of locations as they are spelt."""

        def described(file):
            is_path = not isinstance(file, str)
            return data_file(location_of(file) if is_path else file, size=file.stat().st_size if is_path else 7)

        numbers = {"sequence": 0} if status == EXISTING else {}
        entries = [entry(described(file), status, **numbers) for file in files]
        ref = self.manifest(*entries, *(entry(described(file), DELETED, sequence=0) for file in removed))
        self.contents[ref["path"]] = {file for file in files if not isinstance(file, str)}
        return ref

    def snapshot(self, *refs, days=10, summary=None, **fields):
        summary = {"operation": "append"} | (summary or {})
        made = self.commit(*refs, timestamp_ms=days_ago(days), summary=summary, **fields)
        manifests = [ref["path"] for ref in self.refs]
        self.reached[made] = {path_of(self.list), *map(path_of, manifests)}
        self.reached[made].update(*(self.contents.get(path, ()) for path in manifests))
        return made

    def add(self, *files, **fields):
        return self.snapshot(self.listing(*(files or [self.new_file()])), **fields)

    def overwrite(self, *files, **fields):
        self.refs = []
        return self.add(*files, **fields)

    def reached_by(self, *snapshots):
        return set().union(*(self.reached[snapshot] for snapshot in snapshots))

    def stored(self):
        """All but the metadata files."""
        return {path for path in files_in(self.root) if not path.name.endswith(".metadata.json")}
