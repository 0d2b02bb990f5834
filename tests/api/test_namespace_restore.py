"""Restoring all that a namespace held at one instant."""

import random
from itertools import pairwise

import pytest

from support import Postgres, Serac, bodies, scaled
from support.access import Principal, read_events
from support.catalog import Warehouse
from support.concurrency import at_once
from support.crowd import add_crowd
from support.files import write_foreign_table
from support.undo import FileWriter, instant, restore, undrop

SPOIL = bodies.set_properties({"spoilt": "yes"})


@pytest.fixture
def warehouse(client, lake):
    return Warehouse.new(client, lake, purge_grace_seconds=3600)


def is_spoilt(relation):
    return "spoilt" in relation.metadata().get("properties", {})


def outcomes(report):
    return {entry.get("table") or entry["view"]: entry["outcome"] for entry in report["objects"]}


def reasons(report):
    return {entry["table"]: entry["reason"] for entry in report["objects"] if entry["outcome"] == "impossible"}


def test_writes_drops_and_renames_are_undone_in_one_transaction(server, client, warehouse, namespace, view):
    inner, other = warehouse.new_namespace("sales", "eu"), warehouse.new_namespace("sales2")
    tables = [namespace.new_table(name) for name in ("written", "purged", "left", "right", "moved", "idle")]
    written, purged, left, right, moved, _ = tables
    tables.append(nested := inner.new_table("nested"))
    outsider, guest, gone = other.new_table("outsider"), other.new_table("guest"), namespace.new_table("gone")
    gone.drop().ok(204)
    writer = FileWriter(written)
    writer.add("good.parquet")

    def state():
        return [(each["table-uuid"], each.get("refs"), each["properties"]) for each in (t.metadata() for t in tables)]

    then, time = state(), instant(server)
    writer.add("bad.parquet")
    for each in (purged, left, nested, view, outsider):
        each.commit(SPOIL).ok()
    purged.purge().ok(204)
    for old, new in ((left, namespace.table("spare")), (right, left), (namespace.table("spare"), right)):
        old.rename(new).ok(204)
    moved.rename(other.table("away")).ok(204)
    guest.rename(namespace.table("guest")).ok(204)
    namespace.new_table("newer")
    namespace.new_table("fleeting").drop().ok(204)
    undrop(gone).ok()
    cursor = read_events(client, after="now").ok()["cursor"]

    assert "nested" not in outcomes(restore(namespace, time=time, nested=False, dry_run=True).ok())
    foreseen = restore(namespace, time=time, dry_run=True).ok()
    report = restore(namespace, time=time).ok()
    assert report == foreseen | {"dry-run": False}
    restored = dict.fromkeys(("written", "purged", "left", "right", "moved", "nested", "totals"), "restored")
    assert outcomes(report) == restored | dict.fromkeys(("guest", "newer", "gone"), "left")
    assert report["unchanged"] == 1
    assert state() == then
    assert (is_spoilt(view), is_spoilt(outsider), other.names()) == (False, True, ["outsider"])
    assert warehouse.jobs()[0]["state"] == "cancelled"
    events = read_events(client, warehouse, after=cursor).ok()["events"]
    assert (len(events), len({event["change-id"] for event in events})) == (9, 1)
    assert restore(namespace, time=time).ok()["unchanged"] == 8


def test_one_that_is_impossible_stops_all_unless_it_is_skipped(server, warehouse, namespace, table):
    inner = warehouse.new_namespace("sales", "eu")
    names = ("unregistered", "replaced", "damaged", "first", "second")
    unregistered, replaced, damaged, first, second = map(namespace.new_table, names)
    homeless, writer = inner.new_table("homeless"), FileWriter(damaged)
    writer.add("a.parquet")
    time = instant(server)
    table.commit(SPOIL).ok()
    unregistered.unregister().ok()
    replaced.purge().ok(204)
    replaced.create().ok()
    writer.add("b.parquet")
    writer.file("a.parquet").unlink()
    homeless.purge().ok(204)
    inner.drop().ok(204)
    # The first cannot have its name back, and so keeps the second's.
    second.rename(namespace.table("third")).ok(204)
    first.rename(second).ok(204)
    first.create().ok()

    causes = {"unregistered": "unregistered", "damaged": "a.parquet", "homeless": "sales.eu"}
    causes |= dict.fromkeys(("replaced", "first", "second"), "has its name")
    found = reasons(restore(namespace, time=time, dry_run=True).ok())
    assert found.keys() == causes.keys() and all(causes[name] in found[name] for name in causes), found
    restore(namespace, time=time).fails(409, containing="Nothing was restored")
    assert is_spoilt(table)
    assert reasons(restore(namespace, time=time, skip_impossible=True).ok()) == found
    assert not is_spoilt(table)


def test_a_chain_of_renames_is_undone_only_if_it_ends_at_a_free_name_or_is_a_ring(server, namespace):
    dice, length = random.Random(1), scaled(8, 300)
    chains = {end: [f"{end}{x}" for x in dice.sample(range(length), length)] for end in ("free", "ring", "taken")}
    ids = {name: namespace.new_table(name).metadata()["table-uuid"] for chain in chains.values() for name in chain}
    time = instant(server)
    for end, chain in chains.items():
        for vacant, name in pairwise([end, *chain]):
            namespace.table(name).rename(namespace.table(vacant)).ok(204)
    namespace.table("ring").rename(namespace.table(chains["ring"][-1])).ok(204)
    namespace.new_table(chains["taken"][-1])

    assert reasons(restore(namespace, time=time, skip_impossible=True).ok()).keys() == set(chains["taken"])
    for name in chains["free"] + chains["ring"]:
        assert namespace.table(name).metadata()["table-uuid"] == ids[name]


def test_a_dropped_namespace_is_made_again_and_filled_by_whoever_managed_its_tables(server, namespace, table, ana):
    time = instant(server)
    table.purge().ok(204)
    namespace.drop().ok(204)
    namespace.create().ok()
    ana.grant("manage", namespace)
    assert restore(namespace.via(ana), time=time).ok()["objects"] == []
    assert outcomes(restore(namespace, time=time).ok()) == {"orders": "restored"}
    assert table.exists()


def test_a_table_that_moved_out_of_the_callers_reach_stays_there(server, warehouse, namespace, table, ana):
    ana.grant("manage", namespace)
    time, hidden = instant(server), warehouse.new_namespace("secret").table("secret")
    table.rename(hidden).ok(204)
    reply = restore(namespace.via(ana), time=time, skip_impossible=True)
    assert "manage" in reasons(reply.ok())["orders"] and b"secret" not in reply.body
    assert hidden.exists()


def test_a_transaction_is_never_split(server, warehouse, namespace, replica):
    tables, times = [namespace.new_table(name) for name in "ab"], []

    def write():
        for number in range(15):
            changes = (table.change(bodies.set_properties({"n": str(number)})) for table in tables)
            warehouse.via(replica).transact(*changes).ok(204)

    def go_back():
        for _ in range(8):
            times.append(instant(server))
            restore(namespace, time=times[len(times) // 2]).ok()

    at_once(lambda work: work(), [write, go_back])
    for time in [instant(server), *times]:
        restore(namespace, time=time).ok()
        assert tables[0].metadata()["properties"] == tables[1].metadata()["properties"]


@pytest.mark.parametrize("cause", ["it was shared", "its root has gone", "a part has yielded"])
def test_a_table_that_only_holds_its_location_is_impossible(server, warehouse, namespace, cause):
    warehouse.put(extra_locations=[extra := f"{warehouse.location}-extra"]).ok()
    kept, lost = namespace.new_table("kept"), namespace.new_table("lost", location=f"{extra}/lost")
    other = warehouse.new_namespace("other")
    if cause == "it was shared":
        other.table("inner").register(write_foreign_table(lost.directory() / "inner")).ok()
    time = instant(server)
    kept.commit(SPOIL).ok()
    lost.drop().ok(204)
    if cause == "its root has gone":
        warehouse.put().ok()
    elif cause == "a part has yielded":
        other.new_table("heir", location=f"{extra}/lost/part")

    report = restore(namespace, time=time, skip_impossible=True).ok()
    assert reasons(report) == {"lost": "It was dropped, and is no longer kept"}
    assert not is_spoilt(kept)


def test_too_many_tables_or_too_few_events_are_refused(postgres, tmp_path):
    with Serac.serve(database := postgres.create_database(), file_roots=tmp_path, job_poll_seconds=3600) as server:
        warehouse = Warehouse.new(server.client, tmp_path)
        namespace, time = warehouse.new_namespace("sales"), instant(server)
        quiet = namespace.new_table("quiet")
        read_events(server.client).ok()
        Postgres.query(database, "SELECT serac.prune_events('0')")
        restore(namespace, time=time).fails(409, containing="no longer kept")

        time = instant(server)
        quiet.commit(SPOIL).ok()
        read_events(server.client, after="now").ok()
        restore(namespace, time=time).ok()
        assert "spoilt" not in quiet.metadata()["properties"]

        owner = Principal.new(server).name
        add_crowd(database, warehouse.name, namespaces=1, tables=10_001, owner=owner, reader=owner)
        restore(warehouse.namespace("crowd_00001"), time=instant(server)).fails(400, containing="10000")
