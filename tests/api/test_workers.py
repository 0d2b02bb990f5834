"""Leases of `compact` jobs, with a scripted worker."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from support import Postgres, Serac, bodies, wait_until
from support.access import MANAGEMENT, Role, read_events, set_owner
from support.catalog import Warehouse
from support.manifests import data_file
from support.metrics import Metrics
from support.reviews import next_review
from support.worker import InsideWriter, Lease, queue_compaction

WAITING = "Waiting for a worker"


@pytest.fixture
def worker(ana, warehouse):
    return ana.grant("write", warehouse)


@pytest.fixture
def job(table):
    return queue_compaction(table)


@pytest.fixture
def shown(client):
    return lambda job: client.get(f"{MANAGEMENT}/jobs/{job['id']}").ok()


@pytest.fixture
def fall_due(database):
    """As when a lease or a back-off has passed."""
    return lambda job: Postgres.query(database, "UPDATE serac.jobs SET due_at = now() WHERE id = %s", job["id"])


def littered(table):
    InsideWriter(table).append(*(data_file(f"{n}") for n in range(5)))
    return table


def test_a_job_waits_for_a_worker_and_shows_what_it_reports(job, worker, shown, table, replica):
    assert (job["state"], job["message"]) == ("queued", WAITING)
    lease = Lease.take(worker, worker="spark-1")
    assert (lease.id, lease.attempt, Lease.take(worker)) == (job["id"], 1, None)

    progress = {"phase": "compacting", "done": 1, "total": 4}
    lease.via(worker.at(replica)).renew(progress=progress, result={"partitions": 1}).ok(204)
    running = shown(job)
    assert (running["state"], running["worker"], running["progress"]) == ("running", "spark-1", progress)
    assert "message" not in running

    lease.finish(result={"partitions": 4, "rewritten-bytes": 9}).ok(204)
    ended = shown(job)
    assert (ended["state"], ended["result"]["rewritten-bytes"], ended["deleted-files"]) == ("succeeded", 9, 0)
    [event] = read_events(table.client, table, kind="job.succeeded").ok()["events"]
    assert worker.name in event.values()
    lease.finish("failed").fails(409, containing="ended as succeeded")


@pytest.mark.parametrize("level", ["warehouse", "namespace", "table"])
@pytest.mark.parametrize("right", ["describe", "read", "create", "write", "manage"])
def test_a_lease_needs_write(request, server, job, ana, level, right):
    role = Role.new(server).grant(right, request.getfixturevalue(level))
    assert Lease.take(ana) is None
    role.add(ana.name).ok(204)
    assert bool(Lease.take(ana)) == (right in ("write", "manage"))


def test_an_owner_gets_its_own_job_from_behind_the_others(namespace, job, ana):
    own = namespace.new_table("own")
    set_owner(own, ana.name).ok()
    assert queue_compaction(own)["id"] == Lease.take(ana).id
    assert Lease.take(ana) is None


def test_a_requested_job_goes_before_a_policys(namespace, table, worker):
    littered(table).put_policy({"compact": {}}).ok()
    [older] = wait_until(table.jobs, "the policy's job")
    requested = queue_compaction(namespace.new_table("other"))
    assert [Lease.take(worker).id for _ in range(2)] == [requested["id"], older["id"]]


def test_metrics_count_the_jobs_that_nobody_takes(postgres, lake):
    url = postgres.create_database()

    def counts_when_due(condition, minutes):
        """A replica counts when it starts."""
        Postgres.query(url, f"UPDATE serac.jobs SET due_at = now() + interval '{minutes} minutes' WHERE {condition}")
        with Serac.serve(url, max_jobs=0) as counter:
            overdue = wait_until(lambda: Metrics(counter).total("serac_jobs_overdue"), "a count")
            return overdue, Metrics(counter).total("serac_jobs_without_worker")

    with Serac.serve(url, file_roots=lake, max_jobs=0) as server:
        namespace = Warehouse.new(server.client, lake).new_namespace("n")
        for name in "ab":
            queue_compaction(table := namespace.new_table(name))
        table.queue_job("rewrite-manifests").ok(202)
        assert counts_when_due("NOT by_worker", -11) == (1, 0)
        assert counts_when_due("by_worker", -11) == (1, 2)
        assert Lease.take(server)
        assert counts_when_due("state = 'running'", 60) == (1, 0)
        assert counts_when_due("state = 'running'", -1) == (1, 1)


def test_a_worker_that_loses_its_grant_loses_the_job(job, worker, warehouse):
    lease = Lease.take(worker)
    worker.revoke("write", warehouse)
    for reply in (lease.plan(), lease.renew(), lease.finish()):
        reply.fails(404)


def test_a_dead_workers_job_passes_on_and_the_dead_one_is_fenced(job, worker, bob, warehouse, shown, fall_due):
    bob.grant("write", warehouse)
    first = Lease.take(worker)
    first.renew(result={"partitions": 2}).ok(204)
    first.via(bob).renew().fails(409)
    fall_due(job)
    assert shown(job)["message"].startswith(WAITING)

    second = Lease.take(worker)

    assert (second.attempt, second.result["partitions"]) == (2, 2)
    for reply in (first.plan(), first.renew(), first.finish()):
        reply.fails(409)
    second.finish().ok(204)


def test_a_late_renewal_keeps_a_job_that_nobody_took(job, worker, shown, fall_due):
    lease = Lease.take(worker)
    fall_due(job)
    lease.renew().ok(204)
    assert (Lease.take(worker), shown(job).get("message")) == (None, None)


def test_racing_workers_get_one_job_of_each_table(namespace, worker, replica):
    tables = [namespace.new_table(f"t{n}") for n in range(5)]
    first = {queue_compaction(table)["id"] for table in tables}
    for table in tables:
        queue_compaction(table)
    with ThreadPoolExecutor(8) as pool:
        leases = [lease for lease in pool.map(Lease.take, [worker, worker.at(replica)] * 8) if lease]
    assert sorted(lease.id for lease in leases) == sorted(first)


def test_retries_back_off_and_end(job, worker, shown, fall_due):
    for attempt in range(1, 10):
        lease = Lease.take(worker)
        asked = datetime.now(UTC)
        lease.finish("retry", message="out of memory").ok(204)
        waiting, delay = shown(job), timedelta(seconds=5 << (attempt - 1))
        assert waiting["state"] == "queued"
        assert datetime.fromisoformat(waiting["run-after"]) >= asked + delay - timedelta(seconds=1)
        assert attempt < 5 or (Lease.take(worker), waiting["message"]) == (None, "out of memory")
        fall_due(job)
    assert shown(job)["message"] == f"{WAITING}. The last attempt ended with: out of memory"
    Lease.take(worker).finish("retry", message="again").ok(204)
    assert (shown(job)["state"], shown(job)["message"]) == ("failed", "again")


def test_a_job_that_kills_its_workers_fails_and_the_next_is_given(namespace, job, worker, shown, fall_due):
    for _ in range(20):
        assert Lease.take(worker).id == job["id"]
        fall_due(job)
    other = queue_compaction(namespace.new_table("other"))
    assert Lease.take(worker).id == other["id"]
    assert shown(job)["state"] == "failed"


def test_a_released_job_is_due_at_once(job, worker):
    lease = Lease.take(worker)
    lease.finish("Released").ok(204)
    lease.renew().fails(409)
    assert Lease.take(worker).attempt == 2


def test_released_attempts_count_towards_no_limit(job, worker, shown):
    for _ in range(21):
        Lease.take(worker).finish("released").ok(204)
    Lease.take(worker).finish("retry").ok(204)
    waiting = shown(job)
    assert (waiting["state"], waiting["attempts"]) == ("queued", 22)
    assert datetime.fromisoformat(waiting["run-after"]) <= datetime.now(UTC) + timedelta(seconds=5)


def test_a_worker_learns_of_a_cancellation(client, job, worker):
    lease = Lease.take(worker)
    client.post(f"{MANAGEMENT}/jobs/{job['id']}/cancel").ok()
    lease.renew().fails(409, containing="Cancelled by admin")


def test_a_worker_follows_a_rename_and_learns_of_a_drop(namespace, table, job, worker):
    lease, renamed = Lease.take(worker), namespace.table("renamed")
    table.rename(renamed).ok(204)
    assert lease.plan().ok()["table"] == "renamed"
    renamed.drop().ok(204)
    lease.renew().fails(409, containing="dropped")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"outcome": "done"}, "outcome"),
        ({"attempt": "1"}, "attempt"),
        ({"result": {"deleted-files": 1}}, "deleted-files"),
        ({"result": {"partitions": -1}}, "partitions"),
        ({"progress": {"phase": "x"}}, "done"),
        ({"progress": {"phase": "x" * 201, "done": 0}}, "phase"),
        ({"message": "x" * 4097}, "4096 bytes"),
        ({"mesage": "x"}, "mesage"),
    ],
)
def test_a_bad_report_is_refused_and_keeps_the_lease(job, worker, fields, message):
    lease = Lease.take(worker)
    lease.finish(**fields).fails(400, containing=message)
    lease.renew().ok(204)


POLICY = {"compact": {"every-seconds": 3600}}


def test_a_policy_queues_only_unhealthy_tables_and_limits_how_many_run(warehouse, namespace, table, worker):
    InsideWriter(table).append(*(data_file(f"{n}") for n in range(4)))
    for name in "ab":
        littered(namespace.new_table(name))
    warehouse.put_policy(POLICY | {"max-concurrent-jobs": 1}).ok()
    wait_until(lambda: len(warehouse.jobs()) >= 2, "the policy's jobs")

    first = Lease.take(worker)
    assert Lease.take(worker) is None
    first.finish().ok(204)
    assert Lease.take(worker)
    assert sorted(job["table"] for job in warehouse.jobs()) == ["a", "b"]


@pytest.mark.parametrize(("options", "hours"), [({}, 6), ({"max-attempt-seconds": 24 * 3600}, 24)])
def test_renewals_cannot_hold_a_slot_for_ever(warehouse, namespace, worker, database, shown, options, hours):
    for name in "ab":
        littered(namespace.new_table(name))
    warehouse.put_policy({"compact": options, "max-concurrent-jobs": 1}).ok()
    wait_until(lambda: len(warehouse.jobs()) >= 2, "the policy's jobs")
    hung = Lease.take(worker)
    backdate = "UPDATE serac.jobs SET leased_at = leased_at - make_interval(hours => %s) WHERE id = %s"
    Postgres.query(database, backdate, hours - 1, hung.id)
    hung.renew().ok(204)
    assert Lease.take(worker) is None

    Postgres.query(database, backdate, 1, hung.id)
    hung.renew(result={"partitions": 3}).fails(409, containing="max-attempt-seconds")

    assert Lease.take(worker).id != hung.id
    waiting = shown({"id": hung.id})
    assert (waiting["state"], waiting["result"]["partitions"]) == ("queued", 3)


def test_a_policy_waits_while_main_can_be_fast_forwarded_to_a_branch(warehouse, table, worker, database):
    writer = InsideWriter(table)
    table.commit(bodies.set_ref("audit", writer.append(*(data_file(f"{n}") for n in range(5))))).ok()
    audited = writer.append(data_file("staged"), branch="audit")
    table.put_policy({"compact": {"every-seconds": 1}}).ok()
    assert (next_review(database, table, "compact"), table.jobs()) == (None, [])
    table.commit(bodies.set_ref("main", audited), bodies.update("remove-snapshot-ref", ref_name="audit")).ok()
    wait_until(table.jobs, "the policy's job")


def test_a_job_does_not_start_after_its_hours(warehouse, table, worker, database, shown):
    littered(table).put_policy(POLICY).ok()
    [job] = wait_until(warehouse.jobs, "the policy's job")
    later = {side: f"{datetime.now(UTC) + timedelta(hours=n):%H:%M}" for side, n in (("from", 2), ("to", 3))}
    # Time cannot be moved, so the hours are.
    statement = "UPDATE serac.jobs SET hours = jsonb_build_object('from', %s::text, 'to', %s::text, 'time-zone', 'UTC')"
    Postgres.query(database, statement + " WHERE id = %s", *later.values(), job["id"])
    assert Lease.take(worker) is None
    assert shown(job)["run-after"][11:16] == later["from"]


def test_a_job_ends_when_its_policy_has_gone(warehouse, table, worker, shown):
    littered(table).put_policy(POLICY).ok()
    [job] = wait_until(warehouse.jobs, "the policy's job")
    lease = Lease.take(worker)
    table.delete_policy().ok(204)
    lease.plan().fails(409, containing="No policy")
    assert shown(job)["state"] == "cancelled"


def test_expiry_keeps_the_snapshots_that_spark_will_validate_against(table, job, worker):
    writer = InsideWriter(table)
    _, base = (writer.append(data_file(name)) for name in "ab")
    lease = Lease.take(worker)
    lease.plan().ok()
    later = [writer.append(data_file(name)) for name in "cd"]

    table.run_job("expire-snapshots", max_snapshot_age_ms=0)
    assert table.snapshot_ids() == [base, *later]
    lease.finish().ok(204)
    table.run_job("expire-snapshots", max_snapshot_age_ms=0)
    assert table.snapshot_ids() == later[1:]
