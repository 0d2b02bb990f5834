"""Policies, and the jobs that they queue."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support import Postgres, bodies, undo, wait_until
from support.access import read_events
from support.files import path_of
from support.history import DAY_MS, History, age, days_ago
from support.reviews import next_review

EXPIRE, ORPHANS = "expire-snapshots", "remove-orphan-files"
EAGER = {EXPIRE: {"every-seconds": 1}}


@pytest.fixture(autouse=True)
def leaves_no_work(warehouse):
    yield
    warehouse.put_policy({}).ok()


def with_an_old_snapshot(table):
    history = History(table)
    history.overwrite(), history.overwrite()
    return history


def await_snapshots(table, count):
    wait_until(lambda: len(table.snapshot_ids()) == count, f"{table.name} to have {count} snapshots")
    wait_until(lambda: all(job["state"] in ("succeeded", "cancelled") for job in table.jobs()), "its jobs to end")


def test_fields_are_inherited_one_by_one(warehouse, namespace):
    inner = warehouse.new_namespace("sales", "eu")
    table = inner.new_table("t")
    assert table.policy() == {} and table.effective_policy()["sources"] == []
    assert not any(section["enabled"] for section in table.effective_policy()["policy"].values())

    top = {EXPIRE: {"min-snapshots-to-keep": 5, "max-ref-age-ms": 9}, ORPHANS: {}, "max-concurrent-jobs": 2}
    kept = warehouse.put_policy(top | {"hours": {"from": "2:05", "to": "24:00"}}).ok()
    assert kept == warehouse.policy() == top | {"hours": {"from": "02:05", "to": "00:00", "time-zone": "UTC"}}
    namespace.put_policy({ORPHANS: {"enabled": False}}).ok()
    table.put_policy({EXPIRE: {"min-snapshots-to-keep": 7}, ORPHANS: {"every-seconds": 60}}).ok()

    effective = table.effective_policy()
    assert effective["sources"] == [warehouse.object, namespace.object, table.object]
    assert effective["policy"][ORPHANS] == {"enabled": False, "every-seconds": 60}
    assert effective["policy"][EXPIRE] == top[EXPIRE] | {
        "min-snapshots-to-keep": 7,
        "enabled": True,
        "every-seconds": 3600,
    }
    assert inner.effective_policy()["policy"][EXPIRE]["min-snapshots-to-keep"] == 5

    for _ in range(2):
        namespace.delete_policy().ok(204)
        warehouse.put_policy(kept).ok()
    assert table.effective_policy()["policy"][ORPHANS]["enabled"]
    kinds = [event["kind"] for event in read_events(table.client, warehouse, kind="policy").ok()["events"]]
    assert kinds == ["policy.set"] * 3 + ["policy.removed"]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"expire_snapshots": {}}, "expire_snapshots"),
        ({EXPIRE: True}, EXPIRE),
        ({EXPIRE: {"dry-run": True}}, "dry-run"),
        ({ORPHANS: {"enabled": None}}, "'enabled' is null"),
        ({"hours": None}, "'hours' is null"),
        ({ORPHANS: {"older-than-seconds": 60}}, "259200"),
        ({"hours": {"from": "10pm", "to": "06:00"}}, "22:30"),
        ({"hours": {"from": "22:00"}}, "'to'"),
        ({"hours": {"from": "22:00", "to": "06:00", "time-zone": "UTC+2'"}}, "Europe/Paris"),
        ({"max-concurrent-jobs": 0}, "max-concurrent-jobs"),
    ],
)
def test_a_mistaken_policy_leaves_the_old_one(warehouse, policy, cause):
    old = warehouse.put_policy({"max-concurrent-jobs": 2}).ok()
    warehouse.put_policy(policy).fails(400, containing=cause)
    assert warehouse.policy() == old


def test_a_policy_goes_with_its_object(warehouse):
    namespace = warehouse.new_namespace("brief")
    table = namespace.new_table("t")
    for each in (table, namespace):
        each.put_policy(EAGER).ok()
    table.drop().ok(204), namespace.drop().ok(204)
    assert warehouse.new_namespace("brief").new_table("t").effective_policy()["sources"] == []


def test_one_policy_keeps_every_table_below_it(database, warehouse, namespace):
    old, exempt, keeping = (namespace.new_table(name) for name in ("old", "exempt", "keeping"))
    histories = [with_an_old_snapshot(table) for table in (old, exempt, keeping)]
    orphan = age(histories[0].new_file(), 4)
    exempt.put_policy({EXPIRE: {"enabled": False}}).ok()
    keeping.commit(bodies.set_properties({"gc.enabled": "false"})).ok()
    warehouse.put_policy(EAGER | {ORPHANS: {"every-seconds": 1}}).ok()
    await_snapshots(old, 1)
    wait_until(lambda: not orphan.exists(), "the orphan to go")

    later = warehouse.new_namespace("later").new_table("t")
    with_an_old_snapshot(later), histories[0].overwrite()
    await_snapshots(later, 1), await_snapshots(old, 1)
    assert "requested-by" not in old.jobs()[0]

    assert [next_review(database, table, EXPIRE) for table in (old, keeping)] == [None] * 2
    assert exempt.jobs(type=EXPIRE) == keeping.jobs() == []
    assert timedelta(days=2.9) < next_review(database, old, ORPHANS) - datetime.now(UTC) < timedelta(days=3.1)
    exempt.delete_policy().ok(204)
    await_snapshots(exempt, 1)


def test_a_new_policy_does_not_cut_the_interval_short(database, table):
    def due_in():
        query = "SELECT due_at - now() FROM serac.reviews JOIN serac.tables ON id = table_id WHERE locations = %s"
        return Postgres.query(database, query, [table.metadata()["location"]])[0][0]

    History(table).add()
    table.put_policy({ORPHANS: {}}).ok()
    wait_until(lambda: table.jobs(state="succeeded"), "the job")
    table.put_policy({ORPHANS: {"every-seconds": 7200}}).ok()
    wait_until(lambda: timedelta(hours=1) < due_in() < timedelta(hours=3), "the review to be put off")
    assert len(table.jobs()) == 1


def test_a_table_whose_job_failed_is_looked_at_again(database, table):
    with_an_old_snapshot(table)
    path_of(table.metadata()["snapshots"][-1]["manifest-list"]).unlink()
    table.put_policy(EAGER).ok()
    wait_until(lambda: table.jobs(state="failed"), "the job to fail")
    assert timedelta(days=0.9) < next_review(database, table, EXPIRE) - datetime.now(UTC) < timedelta(days=1.1)


def test_an_adopted_table_is_passed_over(database, table):
    history = History(table)
    history.add(), history.add()
    table.register(table.pointer(), overwrite=True).ok()
    table.put_policy({"rewrite-manifests": {"every-seconds": 1, "min-excess-manifests": 1}}).ok()
    assert next_review(database, table, "rewrite-manifests") is None and table.jobs() == []
    assert table.effective_policy()["passed-over"] == "adopted"
    table.allow_deletion().ok(204)
    assert "passed-over" not in table.effective_policy()
    wait_until(lambda: table.jobs(state="succeeded"), "the job")


def test_time_alone_makes_a_table_due(database, warehouse, table):
    history = History(table)
    history.overwrite(days=4), history.overwrite(days=2)
    warehouse.put_policy(EAGER).ok()
    assert abs(next_review(database, table, EXPIRE).timestamp() * 1000 - days_ago(-3)) < DAY_MS / 24
    assert table.jobs() == []

    replaced = table.metadata()["snapshots"][1]["timestamp-ms"]
    table.put_policy({EXPIRE: {"max-snapshot-age-ms": days_ago(0) - replaced + 3000}}).ok()
    await_snapshots(table, 1)


def hours(first, last, zone="Asia/Kolkata"):
    """From and to so many hours from now."""
    there = datetime.now(UTC) + timedelta(hours=5.5)
    first, last = (f"{there + timedelta(hours=offset):%H:%M}" for offset in (first, last))
    return {"hours": {"from": first, "to": last, "time-zone": zone}}


def overwritten(history):
    history.overwrite(days=0)


def rolled_back(history):
    history.table.commit(bodies.set_ref("main", history.table.snapshot_ids()[1])).ok()


def emptied(history):
    history.table.commit(bodies.update("remove-snapshot-ref", ref_name="main")).ok()


@pytest.mark.parametrize("mistake", [overwritten, rolled_back, emptied])
def test_a_mistake_on_a_quiet_table_can_be_undone_for_as_long_as_snapshots_are_kept(database, table, mistake):
    history = with_an_old_snapshot(table)
    good = history.overwrite(days=6)
    version = undo.version_of(table)
    mistake(history)
    table.put_policy(EAGER).ok()
    [job] = wait_until(lambda: table.jobs(state="succeeded"), "the expiry")
    assert job["result"]["expired-snapshots"] and good in table.snapshot_ids()
    due = next_review(database, table, EXPIRE) - datetime.now(UTC)
    assert timedelta(days=4.9) < due <= timedelta(days=5, seconds=1)
    undo.restore(table, version=version).ok()
    assert bodies.head_of(table.metadata()) == good


def test_a_snapshot_that_an_engine_removes_costs_no_earlier_one_its_time(database, table):
    history = History(table)
    good = history.add(file := history.new_file(), days=6)
    bad, worse = history.overwrite(days=0), history.overwrite(days=0)
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[bad])).ok()
    assert [entry["snapshot-id"] for entry in table.metadata()["snapshot-log"]] == [worse]
    table.put_policy(EAGER).ok()
    due = next_review(database, table, EXPIRE) - datetime.now(UTC)
    assert timedelta(days=4.9) < due <= timedelta(days=5, seconds=1)
    assert table.snapshot_ids() == [good, worse] and file.exists()


def test_a_branch_keeps_the_head_that_it_had_until_lately(table):
    history = with_an_old_snapshot(table)
    kept = [history.overwrite(days=days, branch="side") for days in (7, 6, 1)][1:]
    table.put_policy(EAGER).ok()
    await_snapshots(table, 3)
    assert table.snapshot_ids()[1:] == kept
    assert table.run_job(EXPIRE)["result"]["expired-snapshots"] == 1


def test_jobs_begin_only_within_the_hours(database, warehouse, table):
    def due_in():
        query = "SELECT due_at - now() FROM serac.reviews JOIN serac.tables ON id = table_id WHERE locations = %s"
        return next((row[0] for row in Postgres.query(database, query, [location]) if row[0]), timedelta())

    location = table.metadata()["location"]
    with_an_old_snapshot(table)
    warehouse.put_policy(EAGER | hours(2, -2)).ok()
    wait_until(lambda: timedelta(hours=1.5) < due_in() <= timedelta(hours=2.01), "the review to be put off")
    assert table.jobs() == []
    assert table.run_job(EXPIRE, dry_run=True)["state"] == "succeeded"
    warehouse.put_policy(EAGER | hours(-22, 1, "asia/kolkata")).ok()
    await_snapshots(table, 1)


@pytest.mark.parametrize(
    ("first", "last", "wait"), [(-1, 1, 0), (1, 2, 1), (-2, -1, 22), (1, -1, 1), (3, 2, 0), (5, 5, 0)]
)
def test_the_next_opening(server, database, first, last, wait):
    [[found]] = Postgres.query(
        database, "SELECT serac.next_opening(%s) - now()", json.dumps(hours(first, last)["hours"])
    )
    assert abs(found - timedelta(hours=wait)) < timedelta(minutes=5)
