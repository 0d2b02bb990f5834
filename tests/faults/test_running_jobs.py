"""What happens to a table and its replicas while a job waits for the store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import LONG, Postgres, Serac, bodies, wait_until
from support.access import fresh_name
from support.catalog import Warehouse
from support.history import days_ago
from support.manifests import BucketWriter, data_file
from support.scripted_aws import SlowBucket
from support.undo import undrop

EXPIRE = "expire-snapshots"


class Scene:
    """A table of three old snapshots, each with one manifest and one file of its own."""

    def __init__(self, namespace, bucket, name="t"):
        self.bucket, self.warehouse = bucket, namespace.warehouse
        self.table = namespace.new_table(name)
        self.writer = BucketWriter(self.table, bucket)
        self.files, self.manifests, self.snapshots = [], [], []
        for _ in range(3):
            self.overwrite(self.writer.store(b"rows"))

    def overwrite(self, file):
        self.writer.refs = []
        self.files.append(file)
        self.snapshots.append(self.writer.append(data_file(file), timestamp_ms=days_ago(9)))
        self.manifests.append(self.writer.refs[0]["path"])

    def hold_job_at(self, index):
        """The last manifest is read before the commit, and the others after."""
        self.bucket.slow.add(self.manifests[index])
        job = self.table.queue_job(EXPIRE).ok(202)
        wait_until(lambda: self.bucket.hanging, "the job to read")
        return job

    def finish(self, job):
        self.bucket.released.set()
        return self.warehouse.finished_job(job)

    def stored(self):
        return [file.removeprefix("s3://lake/") in self.bucket.objects for file in self.files]


@pytest.fixture(scope="module")
def runner(postgres):
    with Serac.serve(postgres.create_database(), job_poll_seconds=1, max_jobs=3, health_refresh_seconds=0) as server:
        yield server


@pytest.fixture
def bucket():
    with SlowBucket() as running:
        yield running
        running.released.set()


def new_namespace(server, bucket, name):
    warehouse = Warehouse(server.client, name, directory=None)
    server.client.put(warehouse.management_path, {"location": f"s3://lake/{name}", "storage": bucket.storage()}).ok()
    return warehouse.new_namespace("n")


@pytest.fixture
def scene(runner, bucket):
    return Scene(new_namespace(runner, bucket, fresh_name("w")), bucket)


def await_attempt(server, job):
    wait_until(lambda: any(line.get("id") == job["id"] for line in server.log_records()), "the attempt to end")


@pytest.mark.parametrize(("name", "kind"), [("audit", "tag"), ("main", "branch")])
def test_a_snapshot_that_gets_a_ref_meanwhile_stays(scene, name, kind):
    job = scene.hold_job_at(2)
    ref = {"action": "set-snapshot-ref", "ref-name": name, "type": kind, "snapshot-id": scene.snapshots[0]}
    scene.table.commit(ref).ok()
    assert scene.finish(job)["result"]["expired-snapshots"] == 1
    assert (scene.table.snapshot_ids(), scene.stored()) == (scene.snapshots[::2], [True, False, True])


@pytest.mark.parametrize("index", [0, 2])
def test_a_file_that_is_added_again_meanwhile_stays(scene, index):
    job = scene.hold_job_at(index)
    scene.overwrite(scene.files[1])
    assert scene.finish(job)["state"] == "succeeded"
    assert scene.stored() == [False, True, True, True]


def test_the_version_before_the_expiry_is_registered_again(scene):
    before = scene.table.pointer()
    job = scene.hold_job_at(0)
    scene.table.register(before, overwrite=True).ok()
    scene.table.allow_deletion().ok(204)
    scene.finish(job)
    assert (scene.table.snapshot_ids(), scene.stored()) == (scene.snapshots, [True] * 3)


@pytest.mark.parametrize(
    ("section", "state"), [({"min-snapshots-to-keep": 3}, "succeeded"), ({"enabled": False}, "cancelled")]
)
def test_a_policy_that_is_corrected_in_time_loses_nothing(scene, section, state):
    scene.bucket.slow.add(scene.manifests[2])
    scene.warehouse.put_policy({EXPIRE: {}}).ok()
    wait_until(lambda: scene.bucket.hanging, "the job to read")
    scene.warehouse.put_policy({EXPIRE: section}).ok()
    assert scene.finish(scene.table.jobs()[0])["state"] == state
    assert (scene.table.snapshot_ids(), scene.stored()) == (scene.snapshots, [True] * 3)


def test_an_undrop_that_its_purge_overtakes_says_so(runner, scene):
    scene.table.purge().ok(204)
    scene.bucket.slow.add(scene.manifests[2])
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(undrop, scene.table)
        wait_until(lambda: scene.bucket.hanging, "the check of its files")
        purging = "UPDATE serac.jobs SET run_after = now(), due_at = now() WHERE id = %s"
        Postgres.query(runner.settings["database_url"], purging, scene.warehouse.jobs()[0]["id"])
        assert scene.warehouse.finished_job()["state"] == "succeeded"
        scene.bucket.released.set()
        reply.result().fails(409, containing="purged")


INTERRUPTIONS = {
    "cancel": lambda scene, job: scene.table.client.post(f"/management/v1/jobs/{job['id']}/cancel").ok(),
    "drop": lambda scene, _: scene.table.drop().ok(204),
    "unregister": lambda scene, _: scene.table.unregister().ok(),
    "gc.enabled": lambda scene, _: scene.table.commit(bodies.set_properties({"gc.enabled": "false"})).ok(),
}


@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize("how", INTERRUPTIONS)
def test_it_deletes_nothing_after(runner, scene, how, index):
    job = scene.hold_job_at(index)
    INTERRUPTIONS[how](scene, job)
    before = set(scene.bucket.objects)
    assert scene.finish(job)["state"] == ("failed" if how == "gc.enabled" else "cancelled")
    await_attempt(runner, job)
    assert set(scene.bucket.objects) == before


@pytest.mark.parametrize("index", [0, 2])
def test_a_replica_that_lost_its_lease_neither_commits_nor_deletes(runner, scene, index):
    job = scene.hold_job_at(index)
    taken = "UPDATE serac.jobs SET attempts = attempts + 1, due_at = now() + interval '1 day' WHERE id = %s"
    Postgres.query(runner.settings["database_url"], taken, job["id"])
    before = scene.table.pointer(), set(scene.bucket.objects)
    scene.bucket.released.set()
    await_attempt(runner, job)
    assert (scene.table.pointer(), set(scene.bucket.objects)) == before


def test_another_replica_finishes_a_dead_ones_job(postgres, bucket):
    database = postgres.create_database()
    with Serac.serve(database, health_refresh_seconds=0) as doomed:
        scene = Scene(new_namespace(doomed, bucket, "w"), bucket)
        job = scene.hold_job_at(0)
        doomed.kill()
    Postgres.query(database, "UPDATE serac.jobs SET due_at = now()")
    with Serac.serve(database, job_poll_seconds=1) as heir:
        scene.warehouse = scene.warehouse.via(heir)
        job = scene.finish(job)
    assert (job["state"], job["attempts"], job["result"]["expired-snapshots"]) == ("succeeded", 2, 2)
    assert scene.stored() == [False, False, True]


def test_a_failed_attempt_is_repeated_later_and_then_given_up(runner, scene):
    def after_attempt(number):
        wait_until(lambda: (now := scene.table.jobs()[0])["attempts"] >= number and now["state"] != "running", "it")
        return scene.table.jobs()[0]

    scene.bucket.next_replies = [(403, "<Error><Code>AccessDenied</Code></Error>")] * 1000
    scene.table.queue_job(EXPIRE).ok(202)
    job = after_attempt(1)
    assert job["message"] and job["run-after"] > job["created-at"]
    last = "UPDATE serac.jobs SET attempts = 9, state = 'queued', due_at = now() WHERE id = %s"
    Postgres.query(runner.settings["database_url"], last, job["id"])
    assert after_attempt(10)["state"] == "failed"
    assert scene.stored() == [True] * 3


def test_limits_on_running_at_once(scene, bucket):
    namespace = scene.table.namespace
    scenes = [scene, Scene(namespace, bucket, "u"), Scene(namespace, bucket, "v")]
    bucket.slow |= {each.manifests[2] for each in scenes}
    scene.warehouse.put_policy({EXPIRE: {}, "max-concurrent-jobs": 1}).ok()
    wait_until(lambda: len(scene.warehouse.jobs()) == 3 and bucket.hanging, "the jobs")
    [running] = scene.warehouse.jobs(state="running")
    namespace.table(running["table"]).queue_job(EXPIRE).ok(202)

    # It is the newest, so the threads that are free have passed over all the others.
    assert namespace.new_table("free").run_job(EXPIRE)["state"] == "succeeded"
    assert len(scene.warehouse.jobs(state="queued")) == 3 and len(bucket.hanging) == 1

    scene.warehouse.delete_policy().ok(204)
    assert len(scene.warehouse.jobs(state="cancelled")) == 2
    assert scene.finish(running)["state"] == "cancelled"


def test_a_requested_job_goes_before_a_policys(postgres, bucket):
    with Serac.serve(postgres.create_database(), job_poll_seconds=1, max_jobs=1, health_refresh_seconds=0) as server:
        namespace = new_namespace(server, bucket, "w")
        first, routine, urgent = (Scene(namespace, bucket, name) for name in "tuv")
        first.hold_job_at(2)
        routine.table.put_policy({EXPIRE: {}}).ok()
        wait_until(routine.table.jobs, "the policy's job")
        requested = urgent.finish(urgent.table.queue_job(EXPIRE).ok(202))
        assert requested["finished-at"] < routine.finish(routine.table.jobs()[0])["finished-at"]


@pytest.mark.skipif(not LONG, reason="It waits for the store's timeout")
def test_a_store_that_hangs_keeps_no_other_warehouse_from_its_reviews(postgres, bucket):
    database = postgres.create_database()
    with Serac.serve(database, job_poll_seconds=1, health_refresh_seconds=0) as server:
        namespace = new_namespace(server, bucket, "hanging")
        for number in range(30):
            stuck = Scene(namespace, bucket, f"t{number}")
            bucket.slow.add(stuck.table.metadata()["snapshots"][-1]["manifest-list"])
        namespace.put_policy({"rewrite-manifests": {}}).ok()
        wait_until(lambda: bucket.hanging, "a review to read")
        healthy = Scene(new_namespace(server, bucket, "healthy"), bucket)
        healthy.table.put_policy({EXPIRE: {}}).ok()
        wait_until(healthy.table.jobs, "the other warehouse's job", timeout=120)
        assert len(bucket.hanging) < 10
