"""Protection against drops."""

import pytest

from support.access import read_events
from support.concurrency import at_once
from support.undo import instant, protect, protection, restore, unprotect


@pytest.mark.parametrize("level", ["warehouse", "outer", "inner", "itself"])
def test_no_kind_of_drop_passes(warehouse, namespace, replica, level):
    inner = warehouse.new_namespace("sales", "eu")
    table, view = inner.new_table("t").via(replica), inner.new_view("v").via(replica)
    guards = {"warehouse": [warehouse], "outer": [namespace], "inner": [inner], "itself": [table, view]}[level]
    for guard in guards:
        protect(guard).ok(204)
    assert protection(table) == protection(view) == {"protected": level == "itself", "inherited": level != "itself"}

    cause = {"warehouse": warehouse.name, "outer": "namespace sales", "inner": "sales.eu", "itself": "it"}[level]
    for drop in (table.drop, table.purge, table.unregister, view.drop):
        drop().fails(403, "ForbiddenException", f"{cause} is protected")
    assert warehouse.jobs() == []
    table.append()

    for guard in guards:
        unprotect(guard).ok(204)
    table.purge().ok(204)
    view.drop().ok(204)


def test_empty_containers_stay_too(warehouse, namespace):
    protect(namespace).ok(204)
    namespace.drop().fails(403, containing="protected")
    unprotect(namespace).ok(204)
    namespace.drop().ok(204)
    protect(warehouse).ok(204)
    warehouse.delete().fails(403, containing="protected")
    unprotect(warehouse).ok(204)
    warehouse.delete().ok(204)


def test_a_rename_is_no_way_out(warehouse, namespace, table):
    outside, inside = warehouse.new_namespace("other").table("t"), warehouse.new_namespace("sales", "eu").table("t")
    protect(namespace).ok(204)
    table.rename(outside).fails(403, containing="protected")
    table.rename(inside).ok(204)
    unprotect(namespace).ok(204)
    protect(inside).ok(204)
    inside.rename(outside).ok(204)
    outside.drop().fails(403)


def test_nothing_is_registered_over_it(namespace, table):
    protect(namespace).ok(204)
    table.register(table.pointer(), overwrite=True).fails(403, containing="protected")
    unprotect(namespace).ok(204)
    table.register(table.pointer(), overwrite=True).ok()


def test_a_restore_is_no_way_out(server, warehouse, namespace, table):
    time = instant(server)
    safe = warehouse.new_namespace("safe")
    table.rename(safe.table("t")).ok(204)
    protect(safe).ok(204)
    [entry] = restore(namespace, time=time, dry_run=True, skip_impossible=True).ok()["objects"]
    assert entry["outcome"] == "impossible" and "protected" in entry["reason"]
    unprotect(safe).ok(204)
    restore(namespace, time=time).ok()
    assert table.exists()


def test_each_change_has_one_event(client, table):
    for change in (protect, protect, unprotect, unprotect):
        change(table).ok(204)
    events = read_events(client, table, kind="protection").ok()["events"]
    assert [event["kind"] for event in events] == ["protection.added", "protection.removed"]


def test_a_body_cannot_pass_for_a_removal(client, table):
    client.put(f"{table.management_path}/protection", {"protected": False}).fails(400, containing="DELETE")
    assert not protection(table)["protected"]


def test_of_a_protection_and_a_drop_only_one_wins(namespace, replica):
    for number in range(15):
        table = namespace.new_table(f"t{number}")
        steps = [(protect, table), (type(table).drop, table.via(replica))]
        outcome = [reply.status for reply in at_once(lambda step: step[0](step[1]), steps)]
        assert (outcome, table.exists()) in (([204, 403], True), ([404, 204], False))
