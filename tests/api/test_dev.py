"""`serac dev`."""

import os
import tempfile
from pathlib import Path

import pytest

from support import Serac, free_port
from support.catalog import Warehouse
from support.files import location_of


@pytest.fixture(scope="module")
def dev():
    with Serac.dev() as server:
        yield server


@pytest.fixture
def default(dev):
    return Warehouse(dev.client, "default", dev.data_dir)


def database_pid(dev):
    (file,) = dev.data_dir.rglob("postmaster.pid")
    return int(file.read_text().split()[0])


def listening_addresses(pid):
    """As /proc/net/tcp writes them."""
    held = {os.path.realpath(link).rpartition("/")[2] for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for file in Path("/proc/net").glob("tcp*") for line in file.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in held]


def test_it_needs_no_setup_and_says_how_to_connect(dev, default):
    assert dev.client.get("/v1/config").ok()["overrides"]["prefix"] == "default"
    assert dev.data_dir in default.new_namespace("first").new_table("t").directory().parents
    assert all(words in dev.process.stdout() for words in (str(dev.port), "spark.sql.catalog", "pyiceberg"))


def test_it_opens_one_port_on_loopback(dev):
    assert listening_addresses(database_pid(dev)) == []
    try:
        os.readlink(f"/proc/{dev.pid}/fd/0")
    except PermissionError:
        pytest.skip("Serac hides its descriptors from all who lack CAP_SYS_PTRACE")
    assert listening_addresses(dev.pid) == [f"0100007F:{dev.port:04X}"]


def test_its_database_dumps_no_core_and_gains_no_privileges(dev):
    process = Path(f"/proc/{database_pid(dev)}")
    assert "NoNewPrivs:\t1" in (process / "status").read_text()
    assert "Max core file size 0 0 " in " ".join((process / "limits").read_text().split())


def test_only_a_local_host_header_is_served(dev):
    for host in (f"localhost:{dev.port}", f"LOCALHOST:{dev.port}", f"127.0.0.1:{dev.port}"):
        dev.client.get("/v1/config", headers={"Host": host}).ok()
    for host in ("site.example", f"site.example:{dev.port}", "localhost.example", f"127.0.0.1.example:{dev.port}"):
        dev.client.get("/v1/config", headers={"Host": host}).fails(403, containing="Host")


def test_a_web_page_cannot_drive_it(dev, default):
    namespace = default.namespace("from-a-page")
    for origin in ("https://site.example", "null", f"{dev.url}.example", f"http://localhost:{dev.port + 1}"):
        namespace.create(headers={"Origin": origin}).fails(403, containing="Origin")
    namespace.create(headers={"Origin": dev.url}).ok()


def test_tables_may_lie_in_the_temporary_directory_but_not_in_its_own_data(dev, default):
    namespace = default.new_namespace("places")
    with tempfile.TemporaryDirectory() as directory:
        namespace.new_table("t", location=f"file:{directory}/t").append()
    cluster = next(dev.data_dir.rglob("postmaster.pid")).parent
    for own in (cluster, cluster / "base/t", dev.data_dir, dev.data_dir.parent):
        namespace.table("u").create(location=location_of(own)).fails(400)


def test_a_second_one_leaves_the_first_alone(dev, default):
    for data_dir, port, cause in [(dev.data_dir, free_port(), "using"), (f"{dev.data_dir}-2", dev.port, "in use")]:
        second = Serac.run("dev", "--data-dir", data_dir, "--port", port)
        assert second.status == 1 and cause in second.stderr(), second.describe()
    default.new_namespace("still-here")


@pytest.mark.parametrize("port", ["http", "65536"])
def test_a_bad_port(tmp_path, port):
    result = Serac.run("dev", "--data-dir", tmp_path, "--port", port)
    assert result.status == 2 and "port" in result.stderr()


def test_data_survives_a_stop_and_a_kill(dev, default):
    table = default.new_namespace("kept").new_table("t")
    first, database = table.append(), database_pid(dev)
    dev.stop()
    assert not Path(f"/proc/{database}").exists()
    dev.start()
    second = table.append()
    dev.kill()
    dev.start()
    assert table.snapshot_ids() == [first, second]


def test_a_private_directory_with_an_awkward_long_name(tmp_path):
    """Longer than a socket's path may be; and, as root, out of reach of the user who runs PostgreSQL."""
    with Serac.dev(tmp_path / "Ana's data, é" / ("x" * 110)) as server:
        Warehouse(server.client, "default", server.data_dir).new_namespace("n").new_table("t").append()


def test_search_folds_letter_case_beyond_ascii(dev, default):
    default.new_namespace("folded").new_table("Ärger")
    assert "Ärger" in str(dev.client.get("/management/v1/search", params={"q": "äRGER"}).ok())
