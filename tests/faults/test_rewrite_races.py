"""rewrite-manifests, while others commit and the store or the database fails."""

import uuid
from contextlib import ExitStack

import pytest

from support import Serac, bodies, wait_until
from support.catalog import Warehouse
from support.manifests import BucketWriter, data_file
from support.proxy import CHANGE
from support.rewrites import REWRITE, live_entries, rewritten
from support.scans import planned
from support.scripted_aws import Bucket

MANIFEST, LIST = "-m0.avro", "/snap-"


class WatchedBucket(Bucket):
    """`meanwhile` has pairs: the next write of a file with that in its name waits for that call, which may answer."""

    def __init__(self):
        super().__init__()
        self.meanwhile = []

    def reply_to(self, request):
        is_due = request.method == "PUT" and self.meanwhile and self.meanwhile[0][0] in request.target
        return (is_due and self.meanwhile.pop(0)[1]()) or super().reply_to(request)

    def written(self, part):
        return [request for request in self.requests if request.method == "PUT" and part in request.target]

    def kept(self, part):
        return {f"s3://lake/{key}" for key in list(self.objects) if part in key}


@pytest.fixture
def bucket():
    with WatchedBucket() as running:
        yield running


@pytest.fixture(scope="module")
def witness(postgres, lake):
    """It runs no jobs, so its commits do not queue behind one's."""
    with Serac.serve(postgres.create_database(), file_roots=lake, max_jobs=0) as running:
        yield running


@pytest.fixture
def settings():
    return {"job_poll_seconds": 1}


@pytest.fixture
def writer(witness, bucket):
    warehouse = Warehouse(witness.client, f"w{uuid.uuid4().hex}", directory=None)
    settings = {"location": f"s3://lake/{warehouse.name}", "storage": bucket.storage()}
    witness.client.put(warehouse.management_path, settings).ok()
    writer = BucketWriter(warehouse.new_namespace("n").new_table("t"), bucket)
    for name in "abc":
        writer.append(data_file(name))
    return writer


def appending(writer, name):
    def append():
        writer.append(data_file(name))

    return append


def replacing_newest(writer, name):
    def overwrite():
        del writer.refs[0]
        writer.append(data_file(name), operation="overwrite")

    return overwrite


def assert_only_committed_files_are_left(writer, bucket):
    writer.catch_up()
    assert bucket.kept(LIST) == {writer.list}
    assert bucket.kept(MANIFEST) == {writer.refs[0]["path"]}


@pytest.mark.parametrize("moment", [MANIFEST, LIST])
def test_after_an_append_the_same_manifests_are_committed_on_top_of_it(server, writer, bucket, moment):
    bucket.meanwhile = [(moment, appending(writer, "d"))]
    assert rewritten(writer.table.via(server))["rewritten-manifests"] == 3
    before = live_entries(writer)
    assert_only_committed_files_are_left(writer, bucket)
    assert (live_entries(writer), len(writer.refs)) == (before, 2)
    assert sorted(before) == list("abcd")
    assert len(bucket.written(MANIFEST)) == 1


@pytest.mark.parametrize("moment", [MANIFEST, LIST])
def test_after_an_overwrite_it_starts_again(server, writer, bucket, moment):
    bucket.meanwhile = [(moment, replacing_newest(writer, "d"))]
    rewritten(writer.table.via(server))
    assert_only_committed_files_are_left(writer, bucket)
    assert (planned(writer.table), len(writer.refs)) == (list("abd"), 1)
    assert len(bucket.written(MANIFEST)) == 2


def test_a_rollback_is_not_undone(server, writer, bucket):
    def roll_back():
        writer.table.commit(bodies.set_ref("main", writer.table.snapshot_ids()[0])).ok()

    bucket.meanwhile = [(LIST, roll_back)]
    assert rewritten(writer.table.via(server))["rewritten-manifests"] == 0
    assert (planned(writer.table), bucket.kept(MANIFEST), bucket.kept(LIST)) == (["a"], set(), set())


def test_after_an_upgrade_it_starts_again_in_the_new_version(server, writer, bucket):
    def upgrade():
        writer.table.commit(bodies.update("upgrade-format-version", format_version=3)).ok()

    bucket.meanwhile = [(MANIFEST, upgrade)]
    rewritten(writer.table.via(server))
    assert_only_committed_files_are_left(writer, bucket)
    assert writer.read(writer.refs[0]["path"])[0]["format-version"] == "3"
    assert sorted(each["file"]["first_row"] for each in live_entries(writer).values()) == [0, 10, 20]


def awaiting_retry(table, job):
    path = f"/management/v1/jobs/{job['id']}"
    wait_until(lambda: table.client.get(path).ok().get("message"), "the first attempt to fail")
    assert table.client.get(path).ok()["state"] == "queued"
    message = table.client.get(path).ok()["message"]
    table.client.post(f"{path}/cancel")
    return message


def test_it_gives_way_to_a_writer_that_keeps_overwriting(server, writer, bucket):
    bucket.meanwhile = [(MANIFEST, replacing_newest(writer, name)) for name in "defgh"]
    assert "Other writers replaced the manifests 5 times" in awaiting_retry(
        writer.table, writer.table.via(server).queue_job(REWRITE).ok(202)
    )
    assert (planned(writer.table), bucket.kept(MANIFEST)) == (list("abh"), set())


def test_a_refused_write_leaves_nothing(server, writer, bucket):
    bucket.meanwhile = [(LIST, lambda: (403, "<Error><Code>AccessDenied</Code></Error>"))]
    awaiting_retry(writer.table, writer.table.via(server).queue_job(REWRITE).ok(202))
    assert (len(writer.table.snapshot_ids()), bucket.kept(MANIFEST)) == (3, set())


def test_a_cancelled_job_commits_nothing_and_leaves_nothing(server, writer, bucket):
    warehouse = writer.table.namespace.warehouse

    def cancel():
        assert warehouse.client.post(f"/management/v1/jobs/{warehouse.jobs()[0]['id']}/cancel").status < 300

    bucket.meanwhile = [(LIST, cancel)]
    assert writer.table.via(server).run_job(REWRITE)["state"] == "cancelled"
    wait_until(lambda: bucket.written(LIST) and not bucket.kept(MANIFEST) | bucket.kept(LIST), "its files to go")
    assert len(writer.table.snapshot_ids()) == 3


@pytest.mark.parametrize("moment", ["before", "after"])
def test_when_the_outcome_is_unknown_its_files_stay(server, writer, bucket, proxy, moment):
    with ExitStack() as stack:

        def cut_the_commit():
            stack.enter_context(proxy.cutting(moment, 1, CHANGE))

        bucket.meanwhile = [(LIST, cut_the_commit)]
        assert rewritten(writer.table.via(server))["rewritten-manifests"] == 3
    attempts = 2 if moment == "before" else 1
    assert (len(bucket.kept(MANIFEST)), len(bucket.kept(LIST))) == (attempts, attempts)
    assert (planned(writer.table), len(writer.table.snapshot_ids())) == (list("abc"), 4)


def test_a_policys_job_gives_way_to_a_new_branch(server, writer, bucket):
    def branch():
        writer.table.commit(bodies.set_ref("audit", writer.table.snapshot_ids()[-1])).ok()

    bucket.meanwhile = [(MANIFEST, branch)]
    writer.table.via(server).put_policy({REWRITE: {"min-excess-manifests": 1}}).ok()
    [job] = wait_until(lambda: writer.table.jobs(state="cancelled"), "the job to give way")
    assert "fast-forwarded" in job["message"]
    assert (len(writer.table.snapshot_ids()), bucket.kept(MANIFEST)) == (3, set())
    writer.table.delete_policy().ok(204)
