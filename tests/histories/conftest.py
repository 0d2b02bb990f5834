import pytest

from histories.cluster import Cluster, Services
from support.postgres import ReplicatedPostgres
from support.proxy import DatabaseProxy
from support.store_proxy import StoreProxy


@pytest.fixture(scope="session")
def services(minio):
    with (
        ReplicatedPostgres(shared_buffers="32MB", max_connections=60) as postgres,
        DatabaseProxy(postgres.primary) as database_proxy,
        StoreProxy(minio.endpoint) as store_proxy,
    ):
        yield Services(postgres, database_proxy, minio, store_proxy)


@pytest.fixture
def cluster(services, tmp_path):
    with Cluster(services, tmp_path) as running:
        yield running
