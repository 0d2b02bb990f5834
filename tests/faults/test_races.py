"""Something happens between two steps of a request."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support import Postgres, Serac, bodies
from support.access import Principal, Role, grant, revoke
from support.catalog import Warehouse
from support.files import files_in, path_of
from support.history import age
from support.host import Host
from support.proxy import CHANGE
from support.undo import protect


@contextmanager
def meanwhile(proxy, request, matching=CHANGE):
    """The block runs just before the request's first statement that holds `matching`. Yields the reply's future."""
    with ThreadPoolExecutor(1) as pool, proxy.stalled(matching) as holding:
        reply = pool.submit(request)
        assert holding.wait(60)
        yield reply


@pytest.mark.parametrize("change", [grant, revoke])
def test_a_grant_does_not_follow_a_table_that_has_left_its_name(server, witness, proxy, namespace, change):
    table, role = namespace.new_table("t"), Role.new(witness)
    before = role.grant("describe", table).grants()
    with meanwhile(proxy, lambda: change(server.client, "describe", table, role=role.name)) as reply:
        table.rename(namespace.table("u")).ok(204)
    reply.result().fails(404, "NoSuchTableException")
    assert role.grants() == [before[0] | {"table": "u"}]


def test_a_protection_stops_a_register_that_is_under_way(server, proxy, namespace):
    table = namespace.new_table("t")
    earlier, appended = table.pointer(), table.append()
    with meanwhile(proxy, lambda: table.via(server).register(earlier, overwrite=True)) as reply:
        protect(namespace).ok(204)
    reply.result().fails(403, containing="Cannot register over t: namespace")
    assert table.snapshot_ids() == [appended]


def test_a_copy_of_a_commit_does_not_take_anothers_landing_for_its_own(server, proxy, namespace):
    """It would show its own file, which is no version of the table."""
    table = namespace.new_table("t")
    commit = bodies.append(table.metadata())
    with proxy.cutting("before", 1, CHANGE), meanwhile(proxy, lambda: table.via(server).send(commit)) as reply:
        landed = table.send(commit).ok()["metadata-location"]
    reply.result().fails(500, "CommitStateUnknownException")
    assert table.via(server).send(commit).ok()["metadata-location"] == landed


def test_a_copy_of_a_creating_commit_is_not_refused_for_the_table_that_the_first_made(server, proxy, namespace):
    table = namespace.table("t")
    staged = table.stage().ok()["metadata"]
    commit = bodies.finish_staging(staged, *bodies.append(staged)["updates"])
    with meanwhile(proxy, lambda: table.via(server).send(commit), b"tables_holding") as reply:
        landed = table.send(commit).ok()["metadata-location"]
    assert reply.result().ok()["metadata-location"] == landed


def test_an_expired_reservation_that_is_renewed_meanwhile_does_not_yield(server, witness, proxy, namespace):
    ana, bob = (Principal.new(witness).grant("create", namespace) for _ in range(2))
    wide, staged = f"{namespace.warehouse.location}/wide", namespace.via(ana).table("staged")
    staged.stage(location=wide).ok()
    expire = "UPDATE serac.tables SET expires_at = now() WHERE %s = ANY (locations)"
    Postgres.query(witness.settings["database_url"], expire, wide)
    with meanwhile(proxy, lambda: namespace.via(bob.at(server)).table("b").create(location=f"{wide}/b")) as reply:
        ana.client.get(f"{staged.path}/credentials").ok()
        namespace.via(ana).new_table("a", location=f"{wide}/a")
    reply.result().fails(400, containing="overlaps")


@pytest.mark.parametrize("reserved", [False, True])
def test_a_copy_of_a_commit_does_not_take_the_firsts_file_for_a_strangers(server, witness, proxy, namespace, reserved):
    table = namespace.new_table("t")
    ana = Principal.new(witness).grant("write", table).grant("create", namespace)
    if reserved:
        namespace.via(ana).table("yields").stage(location=f"{namespace.warehouse.location}/meta").ok()
    commit = bodies.append(table.metadata())
    commit["updates"].append(bodies.set_properties({"write.metadata.path": f"{namespace.warehouse.location}/meta"}))
    with meanwhile(proxy, lambda: table.via(ana.at(server)).send(commit)) as first:
        table.via(ana).send(commit).ok()
    first.result().ok()
    assert table.snapshot_ids() == [bodies.appended_id(commit)]
    assert "passed-over" not in table.effective_policy()


def test_only_its_maker_may_soon_repeat_a_create_that_left_its_file(server, witness, proxy, namespace):
    ana, bob = (namespace.via(Principal.new(witness).grant("create", namespace).at(server)) for _ in range(2))
    where = f"{namespace.warehouse.location}/own"
    with proxy.cutting("before", 1, CHANGE):
        ana.table("t").create(location=where).fails(500)
    for stranger in (bob.table("t"), ana.table("other")):
        stranger.create(location=where).fails(403, containing="adopt")
    [leftover] = files_in(path_of(where))
    age(leftover, 2)
    ana.table("t").create(location=where).fails(403, containing="adopt")
    age(leftover, 0.5)
    ana.table("t").create(location=where).ok()


def test_a_refusal_does_not_hide_that_a_later_table_could_not_be_read(server, proxy, namespace):
    """That table may have the transaction's snapshot."""
    table, warehouse = namespace.new_table("t"), namespace.warehouse.via(server)
    changes = namespace.table("gone").change(), table.change(*bodies.append(table.metadata())["updates"])
    warehouse.transact(*changes).fails(404)
    with proxy.cutting("refused", 2):
        warehouse.transact(*changes).fails(500)


def test_a_register_that_a_whole_purge_overtakes_is_refused(server, witness, proxy, namespace):
    table, warehouse, database = namespace.new_table("t"), namespace.warehouse, witness.settings["database_url"]
    pointer = table.pointer()
    warehouse.put(purge_grace_seconds=3600).ok()
    table.purge().ok(204)
    [job] = warehouse.jobs()
    with meanwhile(proxy, lambda: table.via(server).register(pointer)) as reply:
        backdate = "UPDATE serac.jobs SET created_at = now() - interval '7 days', due_at = now() WHERE id = %s"
        Postgres.query(database, backdate, job["id"])
        assert warehouse.finished_job(job)["state"] == "succeeded"
        Postgres.query(database, "SELECT serac.tidy()")
    assert reply.result().status in (400, 404) and not table.exists()


def test_a_file_that_has_just_been_replaced_is_not_missing_because_the_database_fails(server, proxy, namespace):
    table = namespace.new_table("t")
    namespace.new_table("other").via(server).load().ok()
    path_of(table.pointer()).unlink()
    table.via(server).load().fails(404)
    with proxy.cutting("refused", 2):
        table.via(server).load().fails(503)


def test_jobs_run_after_the_clock_is_set_back(postgres, lake):
    """To the kernel, a wall time from a clock that is an hour fast is as far off as one from before such a step."""
    host, url = Host(), postgres.create_database()
    host.skew_clock(3600)
    with Serac.serve(url, environment=host.environment, file_roots=lake, job_poll_seconds=1) as server:
        warehouse = Warehouse.new(server.client, lake, purge_grace_seconds=1)
        warehouse.new_namespace("n").new_table("t").purge().ok(204)
        assert warehouse.finished_job()["state"] == "succeeded"
        host.skew_clock(0)
