"""What a warm replica asks of a database that is 1 ms away, and of a store that is 20 ms away."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from support import Serac, bodies
from support.access import Principal, fresh_name
from support.catalog import Warehouse
from support.distance import Distance
from support.manifests import BucketWriter, data_file
from support.scripted_aws import Bucket, KeySource

VENDED = {"X-Iceberg-Access-Delegation": "vended-credentials"}


class Vendor(KeySource):
    """Its keys are for clients, so they may appear in replies."""

    def _issue(self):
        return super()._issue() | {"SecretAccessKey": uuid.uuid4().hex, "Token": uuid.uuid4().hex}


class ConfiningBucket(Bucket):
    """Enough to pass a warehouse's check: vended keys reach only what their policy names."""

    def __init__(self, sts):
        super().__init__()
        self._sts = sts

    def reply_to(self, request):
        if "x-amz-security-token" in request.headers:
            directory = re.search(r"arn:aws:s3:::(lake/[^*\"]*)", self._sts.requests[-1].form["Policy"])[1]
            if not request.target.startswith(f"/{directory}"):
                return 403, "<Error><Code>AccessDenied</Code></Error>"
        return super().reply_to(request)


@dataclass
class Cost:
    database_trips: int = None
    store_calls: list = None  # their methods
    credentials_minted: int = 0


@dataclass
class Cloud:
    server: Serac
    database: Distance
    store: Distance
    bucket: Bucket
    sts: Vendor

    @contextmanager
    def counting(self):
        """Also asserts that nothing connected anew, and that each call to the store was one trip."""
        cost = Cost()
        connections, minted = (self.database.connections, self.store.connections), len(self.sts.requests)
        self.database.round_trips = self.store.round_trips = 0
        self.bucket.requests.clear()
        yield cost
        cost.database_trips = self.database.round_trips
        cost.store_calls = [request.method for request in self.bucket.requests]
        cost.credentials_minted = len(self.sts.requests) - minted
        assert self.store.round_trips == len(cost.store_calls)
        assert (self.database.connections, self.store.connections) == connections


@pytest.fixture(scope="module")
def cloud(postgres):
    """A statement is prepared once on each connection, so there is only one. The job runner's polls would count."""
    with (
        Vendor() as sts,
        ConfiningBucket(sts) as bucket,
        Distance(postgres.port, 0.001) as database,
        Distance(urlsplit(bucket.url).port, 0.020) as store,
        Serac.serve(
            database.url_for(postgres.create_database()), database_pool_size=1, job_poll_seconds=3600
        ) as server,
    ):
        yield Cloud(server, database, store, bucket, sts)


@pytest.fixture(scope="module")
def namespace(cloud):
    """As an ordinary principal sees it."""
    warehouse = Warehouse(cloud.server.client, "far", directory=None)
    storage = cloud.bucket.storage() | {
        "endpoint": cloud.store.url_for(cloud.bucket.url),
        "sts-endpoint": cloud.sts.url,
        "role-arn": "arn:aws:iam::123456789012:role/lake",
    }
    del storage["delegation"]
    warehouse.client.put(warehouse.management_path, {"location": "s3://lake/far", "storage": storage}).ok()
    sales = warehouse.new_namespace("sales")
    return sales.via(Principal.new(cloud.server).grant("create", sales))


@pytest.fixture
def table(namespace):
    """It has a snapshot that no ref names, so that `snapshots=refs` differs from the file."""
    table = namespace.new_table(fresh_name("orders"))
    table.append()
    table.append()
    assert table.load(headers=VENDED).ok()["storage-credentials"]
    return table


@pytest.mark.parametrize("snapshots", ["all", "refs"])
def test_a_load(cloud, table, snapshots):
    with cloud.counting() as cost:
        loaded = table.load(headers=VENDED, snapshots=snapshots).ok()
    assert len(loaded["metadata"]["snapshots"]) == {"all": 2, "refs": 1}[snapshots]
    assert loaded["storage-credentials"]
    assert cost == Cost(1, [])


def test_a_load_of_what_the_client_has(cloud, table):
    etag = table.load().headers["ETag"]
    with cloud.counting() as cost:
        table.load(headers={"If-None-Match": etag}).ok(304)
    assert cost == Cost(1, [])


def test_asking_whether_a_table_exists(cloud, table):
    with cloud.counting() as cost:
        assert table.exists()
    assert cost == Cost(1, [])


@pytest.mark.parametrize("has_key", [False, True])
@pytest.mark.parametrize("summary_bytes", [10, 1_500_000])
def test_commits(cloud, table, has_key, summary_bytes):
    """Above a megabyte, libcurl would by default ask the store's leave before sending a body."""
    metadata = table.metadata()
    for _ in range(2):
        commit = bodies.append(metadata, summary={"operation": "append", "note": "x" * summary_bytes})
        with cloud.counting() as cost:
            metadata = table.send(commit, headers={"Idempotency-Key": str(uuid.uuid4()) if has_key else None}).ok()
        metadata = metadata["metadata"]
        assert (cost.store_calls, cost.credentials_minted) == (["PUT"], 0)
        assert cost.database_trips <= 2


def test_a_plan_carries_the_credential_of_a_load(cloud, table):
    BucketWriter(table, cloud.bucket).append(data_file("a"))
    credentials = table.load().ok()["storage-credentials"]
    assert credentials[0]["config"]["s3.session-token"]
    table.plan().ok()
    with cloud.counting() as cost:
        plan = table.plan().ok()
    assert (cost.store_calls, cost.credentials_minted) == ([], 0)
    assert cost.database_trips <= 2
    again = table.client.get(f"{table.path}/plan/{plan['plan-id']}").ok()
    assert plan["storage-credentials"] == again["storage-credentials"] == credentials


def test_a_create(cloud, table):
    with cloud.counting() as cost:
        table.namespace.new_table(fresh_name("returns"))
    assert (cost.store_calls, cost.credentials_minted) == (["PUT"], 1)
    assert cost.database_trips <= 4


def test_commits_that_lose_to_another_write_nothing(cloud, table):
    base = table.metadata()
    table.send(bodies.append(base)).ok()
    table.send(bodies.append(base)).fails(409)
    base = table.metadata()
    with cloud.counting() as cost, ThreadPoolExecutor(8) as writers:
        replies = list(writers.map(table.send, [bodies.append(base) for _ in range(8)]))
    assert sorted(reply.status for reply in replies) == [200] + [409] * 7
    assert cost.store_calls == ["PUT"]
    assert cost.database_trips <= 2 * len(replies)
