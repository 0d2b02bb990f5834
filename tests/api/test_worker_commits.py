"""A worker's commit lands only under its lease, and whatever takes the table back ends the lease."""

import json
from dataclasses import dataclass

import psycopg
import pytest

from support import Postgres, bodies, undo, wait_until
from support.catalog import Table
from support.manifests import data_file
from support.worker import InsideWriter, Lease, queue_compaction

ID, DATA = bodies.column(1, "id", "long"), bodies.column(2, "data")
BY_DATA = {"fields": [{"source-id": 2, "field-id": 1000, "name": "data", "transform": "identity"}]}
NO_LEASE = {"containing": "has no lease on the table"}


@dataclass
class Compaction:
    table: Table
    lease: Lease
    properties: dict

    def next_commit(self):
        """On top of whatever is there now, as Iceberg makes it after a conflict."""
        return bodies.append(self.table.metadata(), summary={"operation": "replace"} | self.properties)

    def commit(self):
        return self.table.send(self.next_commit())


@pytest.fixture
def begin(ana, warehouse):
    ana.grant("write", warehouse)

    def take(table):
        lease = Lease.take(ana)
        return Compaction(table, lease, lease.plan().ok()["snapshot-properties"])

    return take


@pytest.fixture
def writer(namespace):
    """Its table has had two appends, has lost the column `data`, and has a job queued."""
    writer = InsideWriter(namespace.new_table("t", schema=bodies.struct(ID, DATA)))
    writer.first = writer.append(data_file("a"))
    writer.append(data_file("b"))
    writer.with_data, writer.old_file = undo.version_of(writer.table), writer.table.pointer()
    set_schema(writer, ID)
    queue_compaction(writer.table)
    return writer


def set_schema(writer, *columns):
    add = bodies.update("add-schema", schema=bodies.struct(*columns))
    writer.table.commit(add, bodies.update("set-current-schema", schema_id=-1)).ok()


def roll_back(writer):
    writer.table.commit(bodies.set_ref("main", writer.first)).ok()


def roll_back_in_a_transaction(writer):
    other = writer.table.namespace.new_table("other")
    changes = other.change(bodies.set_properties({"a": "b"})), writer.table.change(bodies.set_ref("main", writer.first))
    writer.table.namespace.warehouse.transact(*changes).ok(204)


def roll_back_and_forth(writer):
    head = bodies.head_of(writer.table.metadata())
    roll_back(writer)
    writer.table.commit(bodies.set_ref("main", head)).ok()


def move_to_a_fork(writer):
    writer.table.commit(bodies.set_ref("fork", writer.first)).ok()
    writer.table.commit(bodies.set_ref("main", writer.append(data_file("c"), branch="fork"))).ok()


def replace(writer):
    commit = bodies.append(writer.table.metadata())
    del commit["updates"][0]["snapshot"]["parent-snapshot-id"]
    commit["updates"][0]["snapshot"]["manifest-list"] = writer.list
    writer.table.send(commit).ok()


def restore_a_column(writer):
    undo.restore(writer.table, version=writer.with_data, check_files=False).ok()


def go_back_to_a_schema(writer):
    writer.table.commit(bodies.update("set-current-schema", schema_id=0)).ok()


def narrow_a_column(writer):
    set_schema(writer, bodies.column(1, "id", "int"))


def remove_a_spec(writer):
    by_id = {"fields": [BY_DATA["fields"][0] | {"source-id": 1, "name": "id"}]}
    writer.table.commit(bodies.update("add-spec", spec=by_id)).ok()
    writer.table.commit(bodies.update("remove-partition-specs", spec_ids=[1])).ok()


def register_an_old_file(writer):
    writer.table.register(writer.old_file, overwrite=True).ok()


@pytest.mark.parametrize(
    "rewind",
    [
        *(roll_back, roll_back_in_a_transaction, roll_back_and_forth, move_to_a_fork, replace),
        *(restore_a_column, go_back_to_a_schema, narrow_a_column, remove_a_spec, register_an_old_file),
    ],
)
def test_a_rewind_ends_the_lease_and_the_next_attempt_commits(writer, begin, rewind):
    stale = begin(writer.table)
    rewind(writer)
    pointer = writer.table.pointer()

    stale.commit().fails(409, "CommitFailedException", **NO_LEASE)

    assert writer.table.pointer() == pointer
    stale.lease.renew().fails(409)
    assert "restored, rolled back or redefined" in writer.table.jobs()[0]["message"]
    fresh = begin(writer.table)
    stale.commit().fails(409, **NO_LEASE)
    fresh.commit().ok()


def test_changes_that_go_forward_leave_the_lease(writer, begin):
    table, compaction = writer.table, begin(writer.table)
    table.commit(bodies.set_ref("audit", writer.append(data_file("c")))).ok()
    *_, audited = (writer.append(data_file(name), branch="audit") for name in "de")
    table.commit(bodies.set_ref("main", audited), bodies.set_ref("audit", writer.first)).ok()
    set_schema(writer, bodies.column(1, "renamed", "long"), bodies.column(3, "added"))
    set_schema(writer, bodies.column(3, "added"))
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[writer.first])).ok()
    undo.restore(table, version=writer.with_data, check_files=False, dry_run=True).ok()
    for _ in range(2):
        compaction.commit().ok()
    compaction.lease.finish().ok(204)


def test_a_rewind_counts_towards_no_limit(writer, begin):
    for _ in range(21):
        lease = begin(writer.table).lease
        roll_back_and_forth(writer)
    assert begin(writer.table).lease.attempt == lease.attempt + 1


def test_a_cancelled_job_commits_no_more_but_a_resend_is_still_answered(client, writer, begin):
    compaction = begin(writer.table)
    landed = compaction.next_commit()
    writer.table.send(landed).ok()
    client.post(f"/management/v1/jobs/{compaction.lease.id}/cancel").ok()
    writer.table.send(landed).ok()
    compaction.commit().fails(409, **NO_LEASE)
    change = compaction.next_commit() | {"identifier": writer.table.identifier}
    writer.table.namespace.warehouse.transact(change).fails(409, **NO_LEASE)


def test_a_lease_is_not_for_another_table_that_takes_the_name(namespace, writer, begin):
    compaction = begin(writer.table)
    writer.table.rename(namespace.table("renamed")).ok(204)
    namespace.new_table("t")
    compaction.commit().fails(409, **NO_LEASE)


def test_no_job_is_leased_while_a_rewind_is_landing(writer, ana, warehouse, database):
    """Its worker could still read the version before."""
    ana.grant("write", warehouse)
    [(table_id,)] = Postgres.query(
        database, "SELECT table_id FROM serac.jobs WHERE id = %s", writer.table.jobs()[0]["id"]
    )
    with psycopg.connect(database) as landing:
        landing.execute("SELECT serac.fence_workers(%s)", [json.dumps([{"id": str(table_id), "rewinds": True}])])
        assert Lease.take(ana) is None
    assert Lease.take(ana)


@pytest.mark.parametrize("value", ["", "1", "job/1", "{id}", "{id}/0", "{id}/1/1", "{id}/9999999999"])
def test_a_malformed_lease_is_refused(writer, begin, value):
    compaction = begin(writer.table)
    compaction.properties = {"serac.lease": value.format(id=compaction.lease.id)}
    compaction.commit().fails(400, containing="serac.lease")


@pytest.fixture
def policys_compaction(table, begin):
    InsideWriter(table).append(*(data_file(f"{n}") for n in range(5)))
    table.put_policy({"compact": {}}).ok()
    wait_until(table.jobs, "the policy's job")
    return begin(table)


def test_only_a_requested_job_may_keep_main_from_being_fast_forwarded(table, begin, policys_compaction):
    compaction, head = policys_compaction, bodies.head_of(table.metadata())
    table.commit(bodies.set_ref("audit", head)).ok()

    compaction.commit().fails(409, containing="fast-forwarded")
    compaction.lease.plan().fails(409, containing="fast-forwarded")
    assert table.jobs()[0]["state"] == "cancelled"

    queue_compaction(table)
    begin(table).commit().ok()


def test_a_compaction_that_is_turned_off_ends_at_its_next_renewal(table, policys_compaction):
    policys_compaction.lease.renew().ok(204)
    table.put_policy({"compact": {"enabled": False}}).ok()
    policys_compaction.lease.renew().fails(409, containing="No policy asks")
    policys_compaction.commit().fails(409, **NO_LEASE)
    assert table.jobs()[0]["state"] == "cancelled"


@pytest.mark.parametrize(("operation", "status"), [("append", 200), ("overwrite", 409)])
def test_a_policy_yields_to_a_staged_write_that_cannot_be_cherry_picked(table, policys_compaction, operation, status):
    staged = bodies.append(table.metadata(), summary={"operation": operation, "wap.id": "audit"})
    table.commit(staged["updates"][0]).ok()
    assert policys_compaction.commit().status == status
