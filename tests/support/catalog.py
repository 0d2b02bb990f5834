"""Handles on warehouses, namespaces and what they hold. A handle is only a name: the object need not exist.

Methods that stand for one request return its `Reply`, unchecked. The rest assert success.
"""

import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from support import bodies
from support.client import Client
from support.files import location_of, path_of
from support.process import wait_until


def segment(*levels):
    return quote("\x1f".join(levels), safe="")


def pages(client, path, field, **params):
    """Every page of a list."""
    found, token = [], ""
    while token is not None:
        page = client.get(path, params=params | {"pageToken": token}).ok()
        assert page["next-page-token"] != token, "Paging does not advance"
        found.append(page[field])
        token = page["next-page-token"]
    return found


class HasPolicy:
    def put_policy(self, policy):
        return self.client.put(f"{self.management_path}/policy", policy)

    def policy(self):
        return self.client.get(f"{self.management_path}/policy").ok()

    def effective_policy(self):
        return self.client.get(f"{self.management_path}/policy/effective").ok()

    def delete_policy(self):
        return self.client.delete(f"{self.management_path}/policy")


@dataclass(frozen=True)
class Warehouse(HasPolicy):
    client: Client
    name: str
    directory: Path

    @classmethod
    def new(cls, client, root, **settings):
        """Creates one with a fresh name, in a directory of its own below `root`."""
        name = f"w{uuid.uuid4().hex[:12]}"
        warehouse = cls(client, name, root / name)
        warehouse.put(**settings).ok()
        return warehouse

    @property
    def location(self):
        return location_of(self.directory)

    @property
    def path(self):
        return f"/v1/{self.name}"

    @property
    def management_path(self):
        return f"/management/v1/warehouses/{self.name}"

    @property
    def object(self):
        """As grants and events name it."""
        return {"warehouse": self.name}

    def via(self, server):
        """The same thing, through another server's or a principal's client."""
        return replace(self, client=server.client)

    def put(self, **settings):
        return self.client.put(self.management_path, {"location": self.location} | bodies.dashed(settings))

    def load(self):
        return self.client.get(self.management_path)

    def delete(self):
        return self.client.delete(self.management_path)

    def namespace(self, *levels):
        return Namespace(self, levels)

    def new_namespace(self, *levels, **fields):
        self.namespace(*levels).create(**fields).ok()
        return self.namespace(*levels)

    def namespaces(self, **params):
        return self.client.get(f"{self.path}/namespaces", params=params).ok()["namespaces"]

    def transact(self, *changes, headers=None):
        return self.client.post(f"{self.path}/transactions/commit", {"table-changes": changes}, headers=headers)

    def worst_tables(self, **params):
        return self.client.get(f"{self.management_path}/health", params=params).ok()["tables"]

    def jobs(self, **params):
        return self.client.get("/management/v1/jobs", params={"warehouse": self.name} | params).ok()["jobs"]

    def finished_job(self, job=None):
        """A job, by default the newest, once it has ended."""
        path = f"/management/v1/jobs/{(job or self.jobs()[0])['id']}"
        wait_until(lambda: self.client.get(path).ok()["state"] not in ("queued", "running"), "the job to end")
        return self.client.get(path).ok()


@dataclass(frozen=True)
class Namespace(HasPolicy):
    warehouse: Warehouse
    levels: tuple

    @property
    def client(self):
        return self.warehouse.client

    @property
    def path(self):
        return f"{self.warehouse.path}/namespaces/{segment(*self.levels)}"

    @property
    def management_path(self):
        return f"{self.warehouse.management_path}/namespaces/{segment(*self.levels)}"

    @property
    def object(self):
        return self.warehouse.object | {"namespace": list(self.levels)}

    def via(self, server):
        return replace(self, warehouse=self.warehouse.via(server))

    def create(self, *, headers=None, **fields):
        body = {"namespace": self.levels} | fields
        return self.client.post(f"{self.warehouse.path}/namespaces", body, headers=headers)

    def load(self):
        return self.client.get(self.path)

    def exists(self):
        return _exists(self.client.head(self.path))

    def change(self, *, headers=None, **fields):
        return self.client.post(f"{self.path}/properties", fields, headers=headers)

    def drop(self, *, headers=None):
        return self.client.delete(self.path, headers=headers)

    def table(self, name):
        return Table(self, name)

    def view(self, name):
        return View(self, name)

    def function(self, name):
        return Function(self, name)

    def new_table(self, name, **fields):
        self.table(name).create(**fields).ok()
        return self.table(name)

    def new_view(self, name, **fields):
        self.view(name).create(**fields).ok()
        return self.view(name)

    def new_function(self, name):
        self.function(name).put().ok()
        return self.function(name)

    def names(self, collection="tables"):
        return [entry["name"] for entry in self.client.get(f"{self.path}/{collection}").ok()["identifiers"]]


def _exists(reply):
    assert reply.status in (204, 404), reply
    return reply.status == 204


@dataclass(frozen=True)
class Member:
    """What tables, views and functions have in common."""

    namespace: Namespace
    name: str

    @property
    def client(self):
        return self.namespace.client

    @property
    def path(self):
        return f"{self.namespace.path}/{self.collection}/{segment(self.name)}"

    @property
    def management_path(self):
        return f"{self.namespace.management_path}/{self.collection}/{segment(self.name)}"

    @property
    def object(self):
        return self.namespace.object | {self.collection.removesuffix("s"): self.name}

    def via(self, server):
        return replace(self, namespace=self.namespace.via(server))

    def load(self, *, headers=None, **params):
        return self.client.get(self.path, params=params, headers=headers)

    def metadata(self):
        return self.load().ok()["metadata"]


class Function(Member):
    collection = "functions"

    def put(self, metadata=None):
        return self.client.put(self.management_path, bodies.function() if metadata is None else metadata)

    def drop(self):
        return self.client.delete(self.management_path)


class Relation(Member):
    """What tables and views have in common."""

    @property
    def identifier(self):
        return {"namespace": list(self.namespace.levels), "name": self.name}

    def create(self, *, headers=None, **fields):
        body = {"name": self.name, "schema": bodies.SCHEMA} | bodies.dashed(fields)
        return self.client.post(f"{self.namespace.path}/{self.collection}", body, headers=headers)

    def register(self, metadata_location, *, headers=None, **fields):
        body = {"name": self.name, "metadata-location": metadata_location} | fields
        return self.client.post(f"{self.namespace.path}/{self.register_route}", body, headers=headers)

    def exists(self):
        return _exists(self.client.head(self.path))

    def send(self, commit, *, headers=None):
        return self.client.post(self.path, commit, headers=headers)

    def commit(self, *updates, require=(), headers=None):
        return self.send({"requirements": require, "updates": updates}, headers=headers)

    def rename(self, destination, *, headers=None):
        body = {"source": self.identifier, "destination": destination.identifier}
        return self.client.post(f"{self.namespace.warehouse.path}/{self.collection}/rename", body, headers=headers)

    def drop(self, *, headers=None, **params):
        return self.client.delete(self.path, params=params, headers=headers)

    def pointer(self):
        return self.load().ok()["metadata-location"]

    def directory(self):
        return path_of(self.metadata()["location"])


class Table(Relation, HasPolicy):
    collection = "tables"
    register_route = "register"

    def stage(self, **fields):
        return self.create(stage_create=True, **fields)

    def unregister(self, *, headers=None):
        return self.client.post(f"{self.path}/unregister", headers=headers)

    def purge(self):
        return self.drop(purgeRequested="true")

    def health(self):
        return self.client.get(f"{self.management_path}/health")

    def queue_job(self, kind, **options):
        return self.client.post(f"{self.management_path}/jobs", {"type": kind} | bodies.dashed(options))

    def run_job(self, kind, **options):
        """The job, once it has ended."""
        return self.namespace.warehouse.finished_job(self.queue_job(kind, **options).ok(202))

    def jobs(self, **params):
        return self.client.get(f"{self.management_path}/jobs", params=params).ok()["jobs"]

    def allow_deletion(self):
        return self.client.post(f"{self.management_path}/allow-deletion")

    def change(self, *updates, require=()):
        """This table's part of a transaction."""
        return {"identifier": self.identifier, "requirements": require, "updates": updates}

    def append(self, branch="main", **fields):
        """Returns the new snapshot's id."""
        commit = bodies.append(self.metadata(), branch, **fields)
        self.send(commit).ok()
        return bodies.appended_id(commit)

    def plan(self, **fields):
        return self.client.post(f"{self.path}/plan", bodies.dashed(fields))

    def fetch_tasks(self, plan_task):
        return self.client.post(f"{self.path}/tasks", {"plan-task": plan_task})

    def plan_pages(self, **fields):
        found = [self.plan(**fields).ok()]
        for page in found:
            found += [self.fetch_tasks(task).ok() for task in page["plan-tasks"]]
        return found

    def snapshot_ids(self, **params):
        return [snapshot["snapshot-id"] for snapshot in self.load(**params).ok()["metadata"].get("snapshots", [])]


class View(Relation):
    collection = "views"
    register_route = "register-view"

    def create(self, **fields):
        return super().create(**{"view_version": bodies.view_version()} | fields)
