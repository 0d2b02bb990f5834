"""What an earlier Serac stored opens in this one, and the two serve together. The earlier one is built from git."""

import os
import subprocess

import pytest

from support import ROOT, Serac
from support.access import Principal, Role, read_events
from support.catalog import Warehouse
from support.files import files_in, location_of, write_foreign_table
from support.history import History
from support.scans import planned
from support.undo import FileWriter, dropped, instant, protect, restore, undrop, version_of

# Its database has the first nine migrations.
EARLIER = "3f7c4ed4e8403f55fa3eb9809fe1e23fd65e3b0b"


@pytest.fixture(scope="module")
def earlier_binary(tmp_path_factory):
    archive = subprocess.run(["git", "archive", EARLIER], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode != 0:
        pytest.skip(f"this copy of the source lacks the commit {EARLIER}")
    source = tmp_path_factory.mktemp("earlier")
    subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
    plain = {"PATH": os.environ["PATH"]}
    subprocess.run(["make", "-s", "CFLAGS="], cwd=source, env=plain, stdout=subprocess.DEVNULL, check=True)
    return source / "build/serac"


@pytest.fixture
def earlier(earlier_binary, postgres, tmp_path):
    database = postgres.create_database()
    with Serac.serve(database, binary=earlier_binary, file_roots=tmp_path, health_refresh_seconds=None) as server:
        yield server


@pytest.fixture
def sales(earlier, tmp_path):
    return Warehouse.new(earlier.client, tmp_path).new_namespace("sales", properties={"team": "eu"})


def upgraded(earlier):
    return Serac.serve(earlier.settings["database_url"], file_roots=earlier.settings["file_roots"])


def test_everything_stored_reads_the_same(earlier, sales):
    table, view, adopted = sales.new_table("orders"), sales.new_view("recent"), sales.table("adopted")
    table.append()
    registered = adopted.register(write_foreign_table(sales.warehouse.directory / "foreign")).ok()
    reader = Principal.new(earlier)
    role = Role.new(earlier).grant("read", table)
    role.add(reader.name).ok(204)

    def stored(server):
        paths = [each.path for each in (sales, table, view, role, reader)] + [sales.warehouse.management_path]
        return [server.client.get(path).ok() for path in paths] + read_events(server.client).ok()["events"]

    before = stored(earlier)
    earlier.stop()
    with upgraded(earlier) as server:
        assert stored(server) == before
        # It gains the empty lists that its file leaves out.
        assert adopted.via(server).metadata().items() >= registered["metadata"].items()
        assert adopted.via(server).pointer() == registered["metadata-location"]
        for signed_in in (reader.at(server), reader.at(server).signed_in()):
            assert sales.via(signed_in).names() == ["orders"]
            assert table.via(signed_in).pointer() == table.via(server).pointer()
        inside = f"{table.via(server).metadata()['location']}/inside"
        sales.via(server).table("intruder").create(location=inside).fails(400, containing="overlaps")


def test_both_serve_together_and_the_earlier_one_starts_again(earlier, sales):
    table = sales.new_table("orders")
    appended = [table.append()]
    with upgraded(earlier) as server:
        for number, (one, other) in enumerate([(earlier, server), (server, earlier)]):
            appended.append(table.via(one).append())
            assert table.via(other).snapshot_ids() == appended
            made, renamed = sales.via(one).new_table(f"made{number}"), sales.table(f"renamed{number}")
            made.via(other).rename(renamed).ok(204)
            renamed.via(one).drop().ok(204)
            assert sales.via(other).names() == ["orders"]
        protect(table.via(server)).ok(204)
        sales.via(server).new_function("twice")
    earlier.stop()
    earlier.start()
    table.drop().fails(403, containing="protected")
    assert sales.names() == ["orders"]
    assert [*appended, table.append()] == table.snapshot_ids()


def test_earlier_drops_and_writes_can_be_undone(earlier, sales):
    table, purged = sales.new_table("orders"), sales.new_table("purged")
    empty = instant(earlier)
    writer = FileWriter(table)
    writer.add("good.parquet")
    good = instant(earlier)
    kept = FileWriter(purged).add("kept.parquet")
    purged.purge().ok(204)
    earlier.stop()
    with upgraded(earlier) as server:
        table, purged, warehouse = table.via(server), purged.via(server), sales.warehouse.via(server)
        # The earlier events have no version numbers, so only the last of those versions can come back.
        restore(table, time=empty).fails(409, containing="No event says")
        restore(table, version=version_of(table) - 1).fails(409, containing="No event of version")
        FileWriter(table).add("bad.parquet")
        assert planned(table) == [location_of(writer.file("bad.parquet"))]
        restore(table, time=good).ok()
        assert planned(table) == [location_of(writer.file("good.parquet"))]
        assert [each["table"] for each in dropped(warehouse)] == ["purged"]
        undrop(purged).ok()
        assert purged.snapshot_ids() == [kept]
        assert [job["state"] for job in warehouse.jobs()] == ["cancelled"]


def test_an_earlier_table_is_maintained_and_an_earlier_purge_ends(earlier, sales):
    table, purged = sales.new_table("orders"), sales.new_table("purged")
    history, doomed = History(table), purged.directory()
    history.add()
    history.overwrite()
    young = history.add(days=1)
    purged.purge().ok(204)
    earlier.stop()
    with upgraded(earlier) as server:
        warehouse = sales.warehouse.via(server)
        warehouse.put(purge_grace_seconds=0).ok()
        assert warehouse.finished_job()["state"] == "succeeded"
        assert files_in(doomed) == set()
        assert table.via(server).run_job("expire-snapshots")["state"] == "succeeded"
        assert history.reached[young] <= history.stored() < history.reached_by(*history.reached)
