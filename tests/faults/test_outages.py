"""The database, the storage or a replica goes away, and comes back."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from support import Client, Postgres, Serac, bodies, wait_until
from support.catalog import Warehouse
from support.client import answers

MARK = bodies.set_properties({"marked": "yes"})


@pytest.fixture(scope="module")
def fragile():
    """A cluster that no other module depends on."""
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def victim(fragile, tmp_path):
    (tmp_path / "volume").mkdir()
    with Serac.serve(fragile.create_database(), file_roots=tmp_path / "volume", request_timeout_seconds=5) as server:
        yield server


@pytest.fixture
def table(victim, tmp_path):
    return Warehouse.new(victim.client, tmp_path / "volume").new_namespace("n").new_table("t")


def test_while_the_database_is_down(fragile, victim, table):
    before = table.metadata()
    fragile.stop()
    try:
        table.load().fails(503)
        for reply in (table.commit(MARK), table.drop(), table.namespace.table("u").create()):
            reply.fails(500, "CommitStateUnknownException")
        with closing(Client(victim.health_url)) as probe:
            probe.get("/healthz").ok()
            probe.get("/readyz").fails(503)
    finally:
        fragile.start()
    victim.wait_ready()
    assert table.metadata() == before


def test_a_restart_between_requests_goes_unnoticed(fragile, table):
    for request in (lambda: table.commit(MARK), table.load, table.drop):
        fragile.stop()
        fragile.start()
        assert (reply := request()).status in (200, 204), reply


def test_while_the_volume_is_gone(table, tmp_path):
    before = table.metadata()
    aside = (tmp_path / "volume").rename(tmp_path / "aside")
    table.load().fails(503)
    for reply in (table.commit(MARK), table.namespace.table("u").create()):
        reply.fails(500, "CommitStateUnknownException")
    assert not (tmp_path / "volume").exists()
    aside.rename(tmp_path / "volume")
    assert (table.metadata(), table.namespace.names()) == (before, ["t"])


@contextmanager
def writers(table):
    """Yields {snapshot id: status, or None without a reply}, which grows until the block ends."""
    outcomes, enough = {}, threading.Event()

    def write():
        while not enough.is_set():
            try:
                if (loaded := table.load(snapshots="refs")).status == 200:
                    commit = bodies.append(loaded.json["metadata"])
                    outcomes[bodies.appended_id(commit)] = None
                    outcomes[bodies.appended_id(commit)] = table.send(commit).status
                    continue
                assert loaded.status in (429, 503), loaded
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(0.02)

    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(write) for _ in range(4)]
        try:
            yield outcomes
        finally:
            enough.set()
            for writer in running:
                writer.result()


@pytest.mark.parametrize("what", ["database", "serac"])
def test_crashes_under_load_lose_no_acknowledged_commit(fragile, victim, table, what):
    def await_more_commits():
        wanted = list(outcomes.values()).count(200) + 10
        wait_until(lambda: list(outcomes.values()).count(200) >= wanted, "commits to land")

    with writers(table) as outcomes:
        for _ in range(3):
            await_more_commits()
            if what == "database":
                fragile.stop(crash=True)
                fragile.start()
            else:
                victim.kill()
                victim.start()
        await_more_commits()

    history = set(table.snapshot_ids())
    assert set(outcomes.values()) <= {200, 409, 429, 500} | ({None} if what == "serac" else set())
    assert {snapshot for snapshot, status in outcomes.items() if status == 200} <= history
    assert {outcomes[snapshot] for snapshot in history} <= {200, 500, None}


@pytest.mark.parametrize("settings", [{"request_timeout_seconds": 1}])
def test_a_silent_database_meets_the_deadline(server, proxy, namespace):
    table = namespace.new_table("t").via(server)
    with proxy.stalled():
        assert table.load().status in (429, 503)
        assert table.commit(MARK).status in (429, 500)
        assert answers(server.health_url, "/healthz")
    loaded = wait_until(lambda: table.load().json.get("metadata"), "the database to answer again")
    assert "marked" not in loaded["properties"]


@pytest.mark.parametrize("settings", [{"max_requests": 1}])
def test_overload_is_429_and_has_no_effect(server, proxy, namespace):
    table = namespace.new_table("t").via(server)
    with ThreadPoolExecutor(1) as pool:
        with proxy.stalled() as holding:
            slow = pool.submit(table.load)
            assert holding.wait(60)
            refused = table.commit(MARK)
            refused.fails(429)
            assert int(refused.headers["Retry-After"]) >= 1
            assert answers(server.health_url, "/healthz")
        slow.result().ok()
    assert "marked" not in table.metadata()["properties"]


def test_a_database_that_was_read_only_for_a_while(fragile, victim, table):
    name = victim.settings["database_url"].rpartition("/")[2].partition("?")[0]
    fragile.administer(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    fragile.administer(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'")
    table.load().fails(503)
    assert not answers(victim.health_url, "/readyz")
    fragile.administer(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    table.commit(MARK).ok()
