"""Queueing, reading and cancelling jobs. tests/faults interrupts running ones."""

import pytest

from support import Serac, bodies
from support.access import read_events
from support.catalog import Warehouse
from support.files import write_foreign_table
from support.history import History
from support.metrics import Metrics

EXPIRE, ORPHANS = "expire-snapshots", "remove-orphan-files"


@pytest.fixture(scope="module")
def idle_server(postgres, lake):
    """It runs no job."""
    with Serac.serve(postgres.create_database(), file_roots=lake, max_jobs=0) as running:
        yield running


@pytest.fixture
def waiting(idle_server, lake):
    table = Warehouse.new(idle_server.client, lake).new_namespace("n").new_table("t")
    return table, table.queue_job(EXPIRE).ok(202)


def cancel(client, job):
    return client.post(f"/management/v1/jobs/{job['id']}/cancel")


def test_a_job_leaves_history_events_and_metrics(server, replica, warehouse, table, ana):
    def total(metric, **labels):
        return sum(Metrics(each).total(metric, type=EXPIRE, **labels) for each in (server, replica))

    history = History(table)
    history.overwrite(), history.overwrite()
    deleted = total("serac_deleted_files_total")
    own = table.via(ana.grant("manage", table))
    first = own.run_job("Expire-Snapshots", min_snapshots_to_keep=1)
    second = own.run_job(ORPHANS, dry_run=True)

    assert (first["type"], first["requested-by"], first["options"]) == (EXPIRE, ana.name, {"min-snapshots-to-keep": 1})
    assert (first["deleted-files"], first["dry-run"], second["dry-run"]) == (3, False, True)
    assert own.jobs() == warehouse.jobs() == [second, first]
    assert own.jobs(type=EXPIRE) == [first] and own.jobs(state="queued") == []
    assert total("serac_deleted_files_total") == deleted + 3
    events = read_events(table.client, table, kind="job").ok()["events"]
    assert [(event["kind"], event["caller"], event["job"]) for event in events[:2]] == [
        ("job.queued", ana.name, first["id"]),
        ("job.succeeded", "serac", first["id"]),
    ]
    assert events[1]["result"] == first["result"]
    cancel(own.client, first).fails(409, containing="succeeded")
    ana.grant("write", table).revoke("manage", table)
    cancel(own.client, first).fails(404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, EXPIRE),
        ({"type": "purge"}, EXPIRE),
        ({"type": EXPIRE, "dry_run": True}, "dry_run"),
        ({"type": EXPIRE, "dry-run": "true"}, "dry-run"),
        ({"type": EXPIRE, "dry-run": None}, "'dry-run' is null"),
        ({"type": EXPIRE, "min-snapshots-to-keep": None}, "'min-snapshots-to-keep' is null"),
        ({"type": EXPIRE, "min-snapshots-to-keep": 0}, "min-snapshots-to-keep"),
        ({"type": ORPHANS, "max-snapshot-age-ms": 1}, "max-snapshot-age-ms"),
    ],
)
def test_a_mistaken_request_queues_nothing(table, body, cause):
    table.client.post(f"{table.management_path}/jobs", body).fails(400, containing=cause)
    assert table.jobs() == []


@pytest.mark.parametrize("kind", [EXPIRE, ORPHANS])
def test_where_files_must_stay(warehouse, namespace, kind):
    keeping = namespace.new_table("keeping", properties={"gc.enabled": "false"})
    keeping.queue_job(kind).fails(409, containing="gc.enabled=false")
    adopted = namespace.table("adopted")
    adopted.register(write_foreign_table(warehouse.directory / "foreign")).ok()
    adopted.queue_job(kind).fails(409, containing="adopted")
    adopted.allow_deletion().ok(204)
    assert adopted.run_job(kind)["state"] == "succeeded"


def test_cancelling_can_be_repeated(waiting):
    table, job = waiting
    cancelled = cancel(table.client, job).ok()
    assert (cancelled["state"], cancelled["message"]) == ("cancelled", "Cancelled by admin")
    assert cancel(table.client, job).ok() == cancelled
    kinds = [event["kind"] for event in read_events(table.client, table, kind="job").ok()["events"]]
    assert kinds == ["job.queued", "job.cancelled"]


def test_a_job_follows_a_rename_and_ends_with_a_drop(waiting):
    table, _ = waiting
    warehouse = table.namespace.warehouse
    moved = warehouse.new_namespace("a").table("u")
    table.rename(moved).ok(204)
    assert [(job["namespace"], job["table"], job["state"]) for job in moved.jobs()] == [(["a"], "u", "queued")]
    moved.purge().ok(204)
    assert [(job["type"], job["state"]) for job in warehouse.jobs()] == [("purge", "queued"), (EXPIRE, "cancelled")]
    cancel(table.client, warehouse.jobs()[0]).fails(409, containing="undropping")


def test_a_job_that_was_allowed_when_it_was_queued_asks_again(idle_server, lake, waiting):
    table, job = waiting
    history = History(table)
    made = [history.overwrite(), history.overwrite()]
    table.commit(bodies.set_properties({"gc.enabled": "false"})).ok()
    with Serac.serve(idle_server.settings["database_url"], file_roots=lake, job_poll_seconds=1):
        job = table.namespace.warehouse.finished_job(job)
    assert job["state"] == "failed" and "gc.enabled=false" in job["message"]
    assert table.snapshot_ids() == made


def test_a_table_has_room_for_twenty(waiting):
    table, first = waiting
    for _ in range(19):
        table.queue_job(EXPIRE).ok(202)
    table.queue_job(EXPIRE).fails(409, containing="20 unfinished")
    cancel(table.client, first).ok()
    table.queue_job(EXPIRE).ok(202)
    table.drop().ok(204)
