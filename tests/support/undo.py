"""Undrop, restore and protection. `on` is a handle from `support.catalog`."""

from support import bodies, wait_until
from support.files import location_of, put_file
from support.manifests import Writer, data_file
from support.postgres import Postgres


def _post(on, action, headers, fields):
    return on.client.post(f"{on.management_path}/{action}", bodies.dashed(fields), headers=headers)


def undrop(on, *, headers=None, **fields):
    return _post(on, "undrop", headers, fields)


def restore(on, *, headers=None, **fields):
    return _post(on, "restore", headers, fields)


def dropped(warehouse, **params):
    return warehouse.client.get(f"{warehouse.management_path}/dropped", params=params).ok()["dropped"]


def versions(on, **params):
    return on.client.get(f"{on.management_path}/versions", params=params).ok()["versions"]


def version_of(on):
    return versions(on, pageSize=1)[0]["version"]


def protect(on):
    return on.client.put(f"{on.management_path}/protection")


def unprotect(on):
    return on.client.delete(f"{on.management_path}/protection")


def protection(on):
    return on.client.get(f"{on.management_path}/protection").ok()


def instant(server):
    """A time after every change so far and before any to come, by the database's clock."""

    def now():
        return Postgres.query(server.settings["database_url"], "SELECT serac.rfc3339(now())")[0][0]

    taken = now()
    wait_until(lambda: now() > taken, "the next millisecond")
    return taken


class FileWriter(Writer):
    """Its data files exist."""

    def add(self, name, **fields):
        """Returns the snapshot's id."""
        return self.append(data_file(location_of(put_file(self.file(name)))), **fields)

    def file(self, name):
        return self.directory.parent / "data" / name
