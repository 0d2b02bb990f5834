"""Each test has a server of its own under a memory cap, which must recover by itself."""

import pytest

from overload.capped import capped_server
from support import wait_until
from support.catalog import Warehouse
from support.metrics import Metrics


@pytest.fixture(scope="session")
def database(postgres):
    return postgres.create_database()


@pytest.fixture
def settings():
    """More settings for `server`. Tests override it by parameter."""
    return {}


def is_at_rest(server):
    total = Metrics(server).total
    return total("serac_connections") < 5 and total("serac_request_memory_bytes") == 0


@pytest.fixture
def server(database, tmp_path, settings):
    with capped_server(database, file_roots=tmp_path, **settings) as running:
        yield running
        running.client.close()
        wait_until(lambda: is_at_rest(running), "connections and memory to be given back", interval=0.1)
        Warehouse.new(running.client, tmp_path).new_namespace("after").new_table("t").append()


@pytest.fixture
def namespace(server, tmp_path):
    return Warehouse.new(server.client, tmp_path).new_namespace("sales")


@pytest.fixture
def table(namespace):
    return namespace.new_table("orders")
