"""Decisions about access and deletion that ordinary use seldom reaches."""

import pytest

from support import Serac, bodies
from support.access import read_events
from support.bodies import set_properties
from support.catalog import Warehouse
from support.files import files_in, location_of, put_file, write_foreign_table, write_metadata


@pytest.mark.parametrize("name", ["pointer", "missing"])
def test_a_file_in_anothers_table_is_not_even_read(namespace, table, ana, name):
    ana.grant("create", namespace)
    location = table.pointer() if name == "pointer" else location_of(table.directory() / "missing.metadata.json")
    namespace.table("mine").via(ana).register(location).fails(403, containing="manage")


def test_a_registered_file_may_lie_apart_but_in_no_other_table(warehouse, namespace, table):
    metadata = bodies.foreign_metadata(location_of(warehouse.directory / "apart"))
    registered = namespace.table("apart")
    registered.register(write_metadata(table.directory(), metadata)).fails(400, containing="overlaps")
    registered.register(write_metadata(warehouse.directory / "elsewhere", metadata)).ok()


def test_an_id_follows_a_rename_and_gives_no_more_access(client, namespace, table, ana, bob):
    events = read_events(client, warehouse=namespace.warehouse.name, kind="table.created").ok()["events"]
    ana.grant("read", table)
    bob.grant("read", namespace.new_table("other"))

    def refresh(principal, table_id=events[0]["object-id"]):
        return principal.client.get(f"{table.path}/credentials", params={"table-id": table_id})

    table.rename(namespace.table("renamed")).ok(204)
    refresh(ana).ok()
    refresh(bob).fails(404)
    refresh(ana, "orders").fails(400, containing="UUID")
    namespace.table("renamed").drop().ok(204)
    refresh(ana).fails(404)


def test_a_file_that_is_in_the_log_twice_stays_until_it_has_left(warehouse, namespace):
    directory = warehouse.directory / "theirs"
    twice, once = (put_file(directory / f"metadata/{name}.metadata.json") for name in ("twice", "once"))
    log = [{"metadata-file": location_of(file), "timestamp-ms": bodies.now_ms()} for file in (twice, once, twice)]
    properties = {"write.metadata.previous-versions-max": "2", "write.metadata.delete-after-commit.enabled": "true"}
    table = namespace.table("theirs")
    table.register(write_foreign_table(directory, metadata_log=log, properties=properties)).ok()
    table.allow_deletion().ok(204)
    table.append()
    assert (twice.exists(), once.exists()) == (True, False)
    table.append()
    assert not twice.exists()


def test_an_unknown_codec_is_refused_before_a_file_is_written(table):
    before = files_in(table.directory())
    table.commit(set_properties({"write.metadata.compression-codec": "zstd"})).fails(400, containing="none or gzip")
    assert files_in(table.directory()) == before


def test_a_purge_outside_the_file_roots_deletes_nothing_and_gives_up(postgres, tmp_path):
    database = postgres.create_database()
    with Serac.serve(database, file_roots=tmp_path / "lake") as server:
        (tmp_path / "lake").mkdir()
        warehouse = Warehouse.new(server.client, tmp_path / "lake", purge_grace_seconds=3600)
        warehouse.new_namespace("n").new_table("t").purge().ok(204)
    before = files_in(warehouse.directory)
    postgres.query(database, "UPDATE serac.jobs SET attempts = 9, run_after = now(), due_at = now()")
    with Serac.serve(database, file_roots=tmp_path / "other", job_poll_seconds=1) as server:
        job = warehouse.via(server).finished_job()
    assert job["state"] == "failed" and "file_roots" in job["message"]
    assert before and files_in(warehouse.directory) == before
