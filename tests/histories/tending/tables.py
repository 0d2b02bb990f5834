"""A table with real manifests and data files, and the files around it that are not its own."""

import re
import uuid
from collections import Counter, defaultdict
from contextlib import suppress

from support import bodies, manifests, wait_until
from support.files import path_of

NAMES = "ab"
RECENT_VERSIONS = 20
# Directories beside the table. One begins like its own.
NEIGHBOURS = ("t2", "other")

# How far a table's manifests stray. Jobs must cope with the first two, and may refuse the last.
ORDERLY, STRAYING, HOSTILE = "orderly", "straying", "hostile"


def canonical(location):
    return re.sub(r"^file:/(?!/)", "file:///", location).replace("s3a://", "s3://")


class TendedTable:
    """It lies in the directory `t` of a namespace of its own, and goes by one of NAMES."""

    def __init__(self, warehouse, store, temper):
        self.warehouse, self.store, self.temper = warehouse, store, temper
        self.namespace = f"m{uuid.uuid4().hex[:12]}"
        self.surroundings = f"{store.location}/{self.namespace}"
        self.location = f"{self.surroundings}/t"
        self.name = NAMES[0]  # as last seen
        self.outsiders = {}  # each one's content
        self.prepared = []  # commits that a slow writer has yet to send
        self.settled = []  # the (file, content) of what writers wrote, and will not commit any more
        self.jobs = set()  # the ids of those that were accepted
        self.drafted = set()  # the ids of writers' snapshots
        self.parents = {}  # of the snapshots that jobs wrote
        self.done = Counter()
        self.violations = defaultdict(set)
        self._records = {}

    @property
    def namespace_path(self):
        return f"/v1/{self.warehouse}/namespaces/{self.namespace}"

    @property
    def path(self):
        return f"{self.namespace_path}/tables/{self.name}"

    @property
    def management_path(self):
        return f"/management/v1/warehouses/{self.warehouse}/namespaces/{self.namespace}/tables/{self.name}"

    @property
    def policy_path(self):
        return f"/management/v1/warehouses/{self.warehouse}/namespaces/{self.namespace}/policy"

    def create(self, client, version):
        properties = {"format-version": str(version), "write.metadata.previous-versions-max": "3"}
        table = {"name": self.name, "schema": bodies.SCHEMA, "location": self.location, "properties": properties}
        for path, body in (
            (f"/v1/{self.warehouse}/namespaces", {"namespace": [self.namespace]}),
            (f"{self.namespace_path}/tables", table),
        ):
            wait_until(lambda path=path, body=body: client.send("POST", path, body).status in (200, 409), path)
        for name in NEIGHBOURS:
            self.add_outsider(f"{name}/unnamed", b"in no manifest")
        if self.temper == HOSTILE:
            path_of(f"{self.location}/link").symlink_to("../other")

    def add_outsider(self, name, content):
        file = f"{self.surroundings}/{name}"
        self.store.write(file, content)
        self.store.make_old(file, content)
        self.outsiders[file] = content
        return file

    def owns(self, file):
        return file.startswith(f"{self.location}/") and not re.search(r"/(\.\.|link)/", file)

    def files(self):
        return self.store.files(f"{self.namespace}/t")

    def load(self, client):
        """The reply to a load, or None. It follows a rename that another client made."""
        answer = client.get(self.path)
        if answer.status == 404:
            self.name = client.dice.choice(NAMES)
        return answer.json if answer.status == 200 else None

    def versions(self, client):
        """The latest, or None."""
        answer = client.get(f"{self.management_path}/versions?pageSize={RECENT_VERSIONS}")
        return answer.json["versions"] if answer.status == 200 else None

    def restorable_versions(self, client):
        return [version for version in self.versions(client) or () if version["restorable"]]

    def records(self, file):
        """Of a manifest or a list. No file changes, so each is read once."""
        file = canonical(file)
        if file not in self._records:
            self._records[file] = manifests.read(self.store.read(file))[1]
        return self._records[file]

    def live_files(self, manifest):
        return [entry["file"]["path"] for entry in self.records(manifest) if entry["status"] != manifests.DELETED]

    def data_files(self, snapshot):
        listed = self.records(snapshot["manifest-list"])
        return sorted(file for manifest in listed for file in self.live_files(manifest["path"]))

    def needs(self, snapshots):
        """{file: the id of a snapshot that needs it}, as far as the files that lead to it can be read."""
        needed, seen = {}, set()
        for snapshot in snapshots:
            files = [snapshot["manifest-list"]]
            with suppress(FileNotFoundError):
                for manifest in {each["path"] for each in self.records(files[0])} - seen:
                    seen.add(manifest)
                    files.append(manifest)
                    files += self.live_files(manifest)
            needed |= dict.fromkeys(filter(self.owns, map(canonical, files)), snapshot["snapshot-id"])
        return needed
