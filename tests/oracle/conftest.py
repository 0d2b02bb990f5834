from pathlib import Path

import pytest

from engines.java import QUICK_START, compile_java
from support import Serac, scaled, serac_binary
from support.catalog import Warehouse


@pytest.fixture(scope="session")
def driver_command():
    return [serac_binary().parent / "tests/oracle/driver"]


@pytest.fixture(scope="session")
def java_command(tmp_path_factory):
    java, *class_path = compile_java(Path(__file__).parent / "java", tmp_path_factory.mktemp("judge"))
    # Many requests end in an exception, and only its message is used.
    flags = [*scaled(QUICK_START, ["-XX:+UseSerialGC"]), "-Xmx256m", "-XX:-StackTraceInThrowable"]
    return [java, *flags, "-XX:-OmitStackTraceInFastThrow", *class_path, "org.apache.iceberg.rest.Judge"]


@pytest.fixture(scope="session")
def server(postgres, tmp_path_factory):
    with Serac.serve(postgres.create_database(), file_roots=tmp_path_factory.mktemp("lake")) as running:
        yield running


@pytest.fixture(scope="session")
def replica(server):
    with Serac.serve(server.settings["database_url"], file_roots=server.settings["file_roots"]) as running:
        yield running


@pytest.fixture
def namespace(server):
    return Warehouse.new(server.client, Path(server.settings["file_roots"])).new_namespace("n")
