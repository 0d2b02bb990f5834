"""Fails the Nth database or storage call of a request, for every N, and holds Serac to its answer."""

import errno
import itertools
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pytest

from faults import requests_swept
from faults.requests_swept import CHANGES, KEYED_CHANGES, READS, Scene
from support import Serac, scaled
from support.access import fresh_name, read_events
from support.catalog import Warehouse
from support.files import location_of
from support.host import Host
from support.proxy import DatabaseProxy
from support.scripted_aws import Bucket
from support.store_proxy import StoreProxy

FOR_EVER = 10**9


@dataclass
class Rig:
    """`server` is the one that fails. `witness` caches no file, so what it loads is in the store."""

    server: Serac
    witness: Serac
    database: DatabaseProxy
    store: StoreProxy
    host: Host
    warehouses: dict  # by name, the body that made it

    def new_scene(self, name):
        namespace = Warehouse(self.witness.client, name, directory=None).new_namespace(fresh_name("n"))
        return Scene(self.witness, namespace, self.warehouses[name]["location"], self.warehouses[name])

    def changes_after(self, cursor):
        return {event["change-id"] for event in read_events(self.witness.client, after=cursor).ok()["events"]}


@pytest.fixture(scope="module")
def rig(postgres, lake):
    """With one connection, so that a statement is prepared once. A job runner's polls would count as round trips."""
    url, host = postgres.create_database(), Host()
    settings = {"file_roots": lake, "job_poll_seconds": 3600}
    with (
        DatabaseProxy(postgres) as database,
        Bucket() as bucket,
        StoreProxy(bucket.url) as store,
        Serac.serve(url, cache_mb=0, **settings) as witness,
        Serac.serve(database.url_for(url), environment=host.environment, database_pool_size=1, **settings) as server,
    ):
        warehouses = {
            "local": {"location": location_of(lake / "local")},
            "s3": {"location": "s3://lake/s3", "storage": bucket.storage() | {"endpoint": store.url}},
        }
        for name, body in warehouses.items():
            witness.client.put(f"/management/v1/warehouses/{name}", body).ok()
        yield Rig(server, witness, database, store, host, warehouses)


# Each fails the Nth call during its block, and yields a function that says whether there was one.


@contextmanager
def database_fails(moment, rig, nth):
    with rig.database.cutting(moment, nth) as cut:
        yield lambda: cut.happened


@contextmanager
def store_fails(kind, count, rig, nth):
    with rig.store.troubled(kind, count, skip=nth - 1) as trouble:
        yield lambda: trouble.hits


@contextmanager
def disk_fails(cause, count, rig, nth):
    with rig.host.failing_files(cause, nth, nth + count - 1) as calls:
        yield lambda: calls() >= nth


# By name, the warehouse and the failure.
FAILURES = {
    "database cut before": ("s3", partial(database_fails, "before")),
    "database cut during": ("s3", partial(database_fails, "during")),
    "database cut after": ("s3", partial(database_fails, "after")),
    "database refuses": ("s3", partial(database_fails, "refused")),
    "store denies once": ("s3", partial(store_fails, "denying", 1)),
    "store is mute once": ("s3", partial(store_fails, "mute", 1)),
    "store stays mute": ("s3", partial(store_fails, "mute", FOR_EVER)),
    "store stays failing": ("s3", partial(store_fails, "failing", FOR_EVER)),
    "store stays throttling": ("s3", partial(store_fails, "throttling", FOR_EVER)),
    "disk fails once": ("local", partial(disk_fails, errno.EIO, 1)),
    "disk stays full": ("local", partial(disk_fails, errno.ENOSPC, FOR_EVER)),
}
CUTS = [name for name in FAILURES if name.startswith("database cut")]
MAIN_CHANGES = [getattr(requests_swept, name) for name in ("append", "transaction", "create", "rename", "purge")]


def short_form():
    """Every cut of the main changes, and of each other change one failure of the database and one of the store."""
    yield from itertools.product(MAIN_CHANGES, CUTS, (False, True))
    for change, failure in zip(CHANGES, itertools.cycle(["database refuses", "database cut after"])):
        yield from ((change, each, False) for each in (failure, "store denies once"))
    yield requests_swept.append, "disk fails once", False
    yield requests_swept.stage, "database cut after", True


def long_form():
    yield from itertools.product(CHANGES, FAILURES, [False])
    yield from itertools.product(KEYED_CHANGES, FAILURES, [True])


def check_tables_load(namespace):
    if namespace.exists():
        assert all(namespace.table(name).metadata() for name in namespace.names())


def check_failure(change, failure, reply, landed):
    if reply.status == 429 or (change is requests_swept.create_warehouse and reply.status == 400):
        assert not landed, f"Refused, but it landed: {reply}"
    else:
        reply.fails(500, "CommitStateUnknownException")
    if failure == "database cut after" and change in MAIN_CHANGES:
        assert not landed, "A change whose answer was lost is found on a new connection"


@pytest.mark.parametrize(("change", "failure", "has_key"), list(dict.fromkeys(scaled(short_form, long_form)())))
def test_a_change(rig, change, failure, has_key, record_property):
    warehouse, failing = FAILURES[failure]

    def new_headers():
        return {"Idempotency-Key": str(uuid.uuid4())} if has_key else {}

    for nth in itertools.count(1):
        # An undisturbed run first, so that every trial starts with an open connection and prepared statements.
        if nth == 1 or failure in CUTS:
            send, _ = change(rig.new_scene(warehouse))
            success = send(rig.server, new_headers()).status
            assert success in (200, 204)

        scene, headers = rig.new_scene(warehouse), new_headers()
        send, has_landed = change(scene)
        cursor = read_events(rig.witness.client, after="now").ok()["cursor"]
        with failing(rig, nth) as has_failed:
            reply = send(rig.server, headers)
            if not has_failed():
                assert reply.status == success and (nth > 1 or not failure.startswith("database")), reply
                return record_property("trials", nth - 1)

        landed = bool(has_landed())
        assert len(rig.changes_after(cursor)) == landed, "The change and its events came apart"
        if reply.status == success:
            assert landed, f"Lost, though acknowledged: {reply}"
        else:
            check_failure(change, failure, reply, landed)
        check_tables_load(scene.namespace)

        if has_key or not landed or change in (requests_swept.append, requests_swept.transaction):
            send(rig.server, headers).ok(success)
            assert has_landed() and len(rig.changes_after(cursor)) == 1, "A resend settles it, once"
            check_tables_load(scene.namespace)


@pytest.mark.parametrize("failure", scaled(["database refuses", "store denies once"], list(FAILURES)))
@pytest.mark.parametrize("read", READS)
def test_a_read_is_right_or_unavailable(rig, read, failure, record_property):
    warehouse, failing = FAILURES[failure]
    for nth in itertools.count(1):
        read(rig.new_scene(warehouse))(rig.server).ok()
        send = read(rig.new_scene(warehouse))
        expected = send(rig.witness).ok()
        with failing(rig, nth) as has_failed:
            reply = send(rig.server)
            if not has_failed():
                assert reply.ok() == expected
                assert nth > 1 or not failure.startswith("database"), "A read must ask the database"
                return record_property("trials", nth - 1)
        assert reply.status in (429, 503) or reply.ok() == expected
        assert send(rig.server).ok() == expected
