"""A worker that only speaks to Serac, and rewrites nothing."""

from dataclasses import dataclass, replace

from support.access import MANAGEMENT
from support.client import Client
from support.files import location_of
from support.manifests import Writer


def queue_compaction(table, **options):
    return table.queue_job("compact", **options).ok(202)


class InsideWriter(Writer):
    """A file that is given by a bare name lies in the table's directory."""

    def manifest(self, *files, **fields):
        data = location_of(self.directory.parent / "data")
        placed = (file if "/" in file["path"] else file | {"path": f"{data}/{file['path']}"} for file in files)
        return super().manifest(*placed, **fields)


@dataclass(frozen=True)
class Lease:
    client: Client
    id: str
    attempt: int
    result: dict

    @classmethod
    def take(cls, holder, **fields):
        """As a principal, or a server's administrator. None if no job is due."""
        lease = holder.client.post(f"{MANAGEMENT}/jobs/lease", fields).ok()["lease"]
        return lease and cls(holder.client, lease["id"], lease["attempt"], lease["result"])

    def via(self, holder):
        return replace(self, client=holder.client)

    def _post(self, verb, fields):
        return self.client.post(f"{MANAGEMENT}/jobs/{self.id}/{verb}", {"attempt": self.attempt} | fields)

    def plan(self):
        return self._post("plan", {})

    def renew(self, **fields):
        return self._post("renew", fields)

    def finish(self, outcome="succeeded", **fields):
        return self._post("finish", {"outcome": outcome} | fields)
