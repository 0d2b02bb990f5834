"""One browser and one server for the run. Each test has its own tab, and a warehouse with markup in every name."""

import pytest

from console.browser import Console, chromium
from console.scene import Scene
from support import Serac


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="session")
def server(postgres, lake):
    with Serac.serve(
        postgres.create_database(), file_roots=lake, job_poll_seconds=1, health_refresh_seconds=1
    ) as running:
        yield running


@pytest.fixture
def scene(server, lake):
    return Scene(server, lake)


@pytest.fixture
def stranger(browser, server):
    with Console(browser, server.url) as console:
        yield console


@pytest.fixture
def admin(browser, server):
    with Console(browser, server.url) as console:
        yield console.sign_in(server.token)


@pytest.fixture
def reader(browser, server, scene):
    with Console(browser, server.url) as console:
        yield console.sign_in(scene.reader.token)
