"""A primary can show a change that its standby lacks. No acknowledgement may rest on such a change."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pytest

from support import Serac, bodies, wait_until
from support.access import Role, revoke
from support.catalog import Warehouse
from support.postgres import ReplicatedPostgres
from support.scripted_aws import Bucket
from support.store_proxy import StoreProxy

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
MARK = bodies.set_properties({"marked": "yes"})


@pytest.fixture(scope="module")
def pair():
    """With a setting that would hide PostgreSQL's warning of a cancelled wait."""
    with ReplicatedPostgres(client_min_messages="error", shared_buffers="16MB") as running:
        yield running


@pytest.fixture(scope="module")
def replicas(pair):
    url = pair.url_of_both(pair.primary.create_database())
    settings = {"job_poll_seconds": 3600, "request_timeout_seconds": 120}
    with Serac.serve(url, **settings) as first, Serac.serve(url, **settings) as second:
        yield first, second


@pytest.fixture(scope="module")
def store():
    with Bucket() as bucket, StoreProxy(bucket.url) as proxy:
        proxy.storage = bucket.storage() | {"endpoint": proxy.url}
        yield proxy


@pytest.fixture
def table(replicas, store, request):
    warehouse = Warehouse(replicas[0].client, "lake", directory=None)
    if warehouse.load().status == 404:
        warehouse.client.put(warehouse.management_path, {"location": "s3://lake/w", "storage": store.storage}).ok()
    return warehouse.new_namespace(request.node.name).new_table("t")


def without_its_wait(pair, request, ending="pg_terminate_backend"):
    """Sends it, and ends each of its waits for the standby. Returns its reply."""
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(request)
        while not reply.done():
            pair.primary.administer(f"SELECT {ending}(pid) {WAITING}")
            wait([reply], timeout=0.2)
        return reply.result()


@contextmanager
def standby_away(pair):
    pair.standby.stop(crash=True)
    try:
        yield
    finally:
        if not pair.standby.is_running:
            pair.standby.start()
        pair.await_standby()


@contextmanager
def unreplicated(pair, request):
    """The request lands on the primary alone, and can be seen there. Serac is still asking whether it is safe."""
    with ThreadPoolExecutor(1) as pool, standby_away(pair):
        reply = pool.submit(request)
        wait_until(lambda: pair.primary.administer(f"SELECT pg_terminate_backend(pid, 10000) {WAITING}"), "its wait")
        yield reply


def appending(table, replicas):
    commit = bodies.append(table.metadata())
    return lambda server: table.via(server).send(commit)


def marking(table, replicas):
    table.commit(MARK).ok()
    return lambda server: table.via(server).commit(bodies.update("remove-properties", removals=["marked"]))


def revoking(table, replicas):
    role = Role.new(replicas[0]).grant("read", table)
    return lambda server: revoke(server.client, "read", table, role=role.name)


@pytest.mark.parametrize("change", [appending, marking, revoking])
def test_a_resend_is_not_acknowledged_before_the_standby_has_the_first_copy(pair, replicas, table, change):
    send = change(table, replicas)
    with unreplicated(pair, lambda: send(replicas[0])):
        without_its_wait(pair, lambda: send(replicas[1])).fails(500, "CommitStateUnknownException")
    send(replicas[1]).ok()


def test_a_cancelled_wait_is_no_acknowledgement(pair, table):
    with standby_away(pair):
        without_its_wait(pair, lambda: table.commit(MARK), "pg_cancel_backend").fails(500)


def test_a_commit_built_on_a_version_that_a_failover_lost_does_not_replace_its_successor(pair, replicas, store, table):
    """The lost version and its successor have the same number."""
    doomed = bodies.append(table.metadata())
    with ThreadPoolExecutor(1) as pool, unreplicated(pair, lambda: table.send(doomed)) as lost:
        assert table.snapshot_ids() == [bodies.appended_id(doomed)]
        with store.troubled("slow", 1, seconds=60) as trouble:
            slow = pool.submit(table.commit, MARK)
            wait_until(lambda: trouble.hits, "the commit to write its file")
            pair.fail_over()
            lost.result().fails(500, "CommitStateUnknownException")
            acknowledged = table.via(replicas[1]).append()
            trouble.ended.set()
        slow.result().ok()
    assert table.snapshot_ids() == [acknowledged]
    assert table.metadata()["properties"]["marked"] == "yes"
