"""Commits that come twice without a key, and those that only look as if they did."""

from support import bodies
from support.bodies import append, appended_id, requirement, set_properties, set_ref, update


def only_adding(table):
    return update("add-snapshot", snapshot=bodies.next_snapshot(table.metadata()))


def test_a_resend_that_expired_its_own_first_snapshot(table):
    first = bodies.next_snapshot(table.metadata())
    second = first | {"snapshot-id": first["snapshot-id"] ^ 1, "sequence-number": 2, "manifest-list": "file:///second"}
    updates = [update("add-snapshot", snapshot=first), set_ref("main", first["snapshot-id"])]
    updates += [update("add-snapshot", snapshot=second), set_ref("main", second["snapshot-id"])]
    updates += [update("remove-snapshots", snapshot_ids=[first["snapshot-id"]])]
    pointers = [table.commit(*updates).ok()["metadata-location"] for _ in range(2)]
    assert pointers[0] == pointers[1]


def test_a_resend_after_its_snapshot_has_expired(table):
    """Later snapshots still use its data files."""
    commit = append(table.metadata())
    table.send(commit).ok()
    later = table.append()
    table.commit(update("remove-snapshots", snapshot_ids=[appended_id(commit)])).ok()
    table.send(commit).ok()
    assert table.snapshot_ids() == [later]


def test_a_resend_without_requirements_does_not_turn_the_table_back(table):
    commit = {"updates": append(table.metadata())["updates"]}
    table.send(commit).ok()
    later = table.append()
    assert table.send(commit).ok()["metadata"]["current-snapshot-id"] == later


def test_the_order_of_fields_does_not_hide_a_resend(table):
    commit = append(table.metadata())
    table.send(commit).ok()
    table.send(commit | {"updates": [dict(reversed(each.items())) for each in commit["updates"]]}).ok()
    assert table.snapshot_ids() == [appended_id(commit)]


def test_repeating_a_snapshot_does_not_swallow_other_updates(table):
    adding = only_adding(table)
    snapshot = adding["snapshot"]["snapshot-id"]
    table.commit(adding).ok()
    table.commit(adding, set_ref("main", snapshot), set_properties({"k": "v"})).ok()
    metadata = table.metadata()
    assert (metadata["current-snapshot-id"], metadata["properties"]["k"]) == (snapshot, "v")
    assert table.snapshot_ids() == [snapshot]


def test_a_failing_transaction_that_repeats_a_snapshot_is_neither_acknowledged_nor_refused(warehouse, namespace, table):
    adding, other = only_adding(table), namespace.new_table("other")
    table.commit(adding).ok()
    false = requirement("assert-current-schema-id", current_schema_id=9)
    reply = warehouse.transact(table.change(adding), other.change(set_properties({"k": "v"}), require=[false]))
    reply.fails(500, "CommitStateUnknownException", "in the table already")
    assert "k" not in other.metadata()["properties"]


def test_no_late_refusal_disowns_a_snapshot_that_has_landed(warehouse, namespace, table):
    adding = bodies.update("add-snapshot", snapshot=bodies.next_snapshot(table.metadata()))
    table.commit(adding).ok()
    for reply in (
        table.commit(adding, bodies.set_properties({"scan-planning-mode": "both"})),
        warehouse.transact(table.change(adding), namespace.table("gone").change()),
        warehouse.transact(namespace.table("gone").change(), table.change(adding)),
    ):
        reply.fails(500, containing="is in the table already")
