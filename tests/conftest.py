"""Fixtures for every Python suite. Run pytest from the repository's root; SERAC_BIN names the binary."""

import itertools
import math
import os

import pytest

pytest.register_assert_rewrite("support")

from support import Minio, Postgres, Serac, contract  # noqa: E402

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="of each test with parameters, run only this many, evenly spaced")


def pytest_collection_modifyitems(config, items):
    if not (most := config.getoption("--cases")):
        return
    kept = []
    for _, group in itertools.groupby(items, lambda item: item.nodeid.partition("[")[0]):
        cases = list(group)
        kept += cases[:: math.ceil(len(cases) / most)]
    items[:] = kept


def pytest_terminal_summary(terminalreporter):
    if not contract.PROTOCOL_FILE.exists():
        terminalreporter.write_line("No reply was checked against the protocol: no copy in SERAC_SPEC", yellow=True)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def minio():
    with Minio() as store:
        yield store


@pytest.fixture(autouse=True)
def servers_stay_sound():
    """Blames a crash or a leaked secret in a shared server on the test that caused it."""
    yield
    for server in list(Serac.running):
        server.check()
