"""The management API's warehouses. Only S3 ones have secrets, so sealing and key rotation are in tests/engines."""

import uuid
from dataclasses import replace

import pytest

from support import Serac
from support.catalog import Warehouse
from support.concurrency import at_once
from support.files import files_in, location_of, put_file
from support.scripted_hdfs import NameNode


@pytest.fixture
def unborn(client, lake):
    name = f"w{uuid.uuid4().hex[:12]}"
    return Warehouse(client, name, lake / name)


def test_life_cycle_is_seen_by_another_replica_at_once(unborn, replica):
    elsewhere = unborn.via(replica)
    elsewhere.load().fails(404, "NoSuchWarehouseException", unborn.name)

    created = unborn.put().ok()
    assert (created["name"], created["location"]) == (unborn.name, unborn.location)
    assert (created["extra-locations"], created["purge-grace-seconds"]) == ([], 7 * 24 * 3600)
    assert elsewhere.load().ok() == unborn.put().ok() == created
    assert elsewhere.namespaces() == []
    assert list(unborn.directory.rglob("*")) == [], "The probe leaves nothing"

    unborn.delete().ok(204)
    for reply in (elsewhere.load(), elsewhere.delete(), elsewhere.namespace("n").create()):
        reply.fails(404, "NoSuchWarehouseException")


def test_a_put_replaces_every_field_and_keeps_the_contents(warehouse, table):
    extra = [f"{warehouse.location}-extra"]
    changed = warehouse.put(extra_locations=extra, purge_grace_seconds=5).ok()
    assert (changed["extra-locations"], changed["purge-grace-seconds"]) == (extra, 5)
    plain = warehouse.put().ok()
    assert (plain["extra-locations"], plain["purge-grace-seconds"]) == ([], 7 * 24 * 3600)
    assert table.exists()


def test_one_without_tables_can_move(warehouse, namespace, replica):
    namespace.via(replica).load().ok()
    moved = replace(warehouse, directory=warehouse.directory.with_suffix(".moved"))
    moved.put().ok()
    assert moved.directory in namespace.via(replica).new_table("t").directory().parents


@pytest.mark.parametrize("kind", ["table", "view"])
def test_it_cannot_be_pointed_away_from_what_it_holds(warehouse, namespace, kind):
    held = getattr(namespace, f"new_{kind}")("x")
    warehouse.put(location=f"{warehouse.location}-new").fails(409)
    assert warehouse.load().ok()["location"] == warehouse.location

    warehouse.put(location=f"{warehouse.location}-new", extra_locations=[warehouse.location]).ok()
    warehouse.put(location=f"{warehouse.location}-new").fails(409)
    held.load().ok()


def test_it_cannot_be_deleted_while_it_holds_anything(warehouse, namespace, table):
    file = next(iter(files_in(warehouse.directory)))
    for content in (table, namespace):
        warehouse.delete().fails(409)
        content.drop().ok(204)
    warehouse.delete().ok(204)
    assert file.exists()

    warehouse.put().ok()
    assert warehouse.namespaces() == []


def test_a_waiting_purge_pins_it(warehouse, namespace, table):
    warehouse.put(purge_grace_seconds=3600).ok()
    table.purge().ok(204)
    namespace.drop().ok(204)
    warehouse.delete().fails(409)
    warehouse.put(location=f"{warehouse.location}-new").fails(409)


def test_a_delete_and_a_create_within_never_both_succeed(client, lake, replica):
    for _ in range(15):
        warehouse = Warehouse.new(client, lake)
        deleted, created = at_once(
            lambda call: call(), [warehouse.via(replica).delete, warehouse.namespace("n").create]
        )
        assert (deleted.status, created.status) in [(204, 404), (409, 200)], (deleted, created)


def test_a_move_and_a_create_never_strand_a_table(client, lake, replica):
    for _ in range(15):
        warehouse = Warehouse.new(client, lake)
        table = warehouse.new_namespace("n").table("t")
        moved = replace(warehouse.via(replica), directory=warehouse.directory.with_suffix(".moved"))
        put, created = at_once(lambda call: call(), [moved.put, table.create])
        assert put.status in (200, 409), put
        assert created.ok()["metadata"]["location"].startswith(warehouse.load().ok()["location"] + "/")


def test_concurrent_puts_all_succeed(unborn, replica):
    at_once(lambda side: side.put().ok(), [unborn, unborn.via(replica)] * 3)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"location": None}, "location"),
        ({"location": "lake"}, "lake"),
        ({"location": "ftp://localhost/lake"}, "ftp"),
        ({"locaton": "x"}, "locaton"),
        ({"extra_locations": "x"}, "extra-locations"),
        ({"extra_locations": ["s3://bucket/lake"]}, "s3://bucket/lake"),
        ({"purge_grace_seconds": -1}, "purge-grace-seconds"),
        ({"purge_grace_seconds": 2**62}, "purge-grace-seconds"),
        ({"purge_grace_seconds": "7d"}, "purge-grace-seconds"),
        ({"storage": []}, "storage"),
        ({"storage": {"secret-access-key": "not-for-a-file-warehouse"}}, "secret-access-key"),
        ({"storage": {"delegation": "vended-credentials"}}, "delegation"),
        ({"storage": {"delegation": "remote-signing"}}, "remote-signing"),
    ],
)
def test_a_bad_field_is_named(unborn, fields, named):
    assert "not-for-a-file-warehouse" not in unborn.put(**fields).fails(400, containing=named)
    unborn.load().fails(404)


@pytest.mark.parametrize("name", ["config", "oauth", "aws", "-a", "a%20b", "a%2Fb", "%C3%A9", "a" * 65])
def test_a_name_must_work_as_a_prefix(unborn, name):
    replace(unborn, name=name).put().fails(400)


def test_every_root_lies_in_file_roots(unborn, lake, tmp_path):
    for outside in (location_of(tmp_path), f"{location_of(lake)}-next-door"):
        unborn.put(location=outside).fails(400, containing="file_roots")
        unborn.put(extra_locations=[outside]).fails(400, containing="file_roots")
    unborn.directory.symlink_to(tmp_path)
    unborn.put().fails(400, containing="symbolic link")
    assert list(tmp_path.iterdir()) == []


def test_a_directory_has_one_name_among_the_file_roots(postgres, tmp_path):
    for directory in ("a/deep", "b/deep", "c/deep", "d/deep"):
        (tmp_path / directory).mkdir(parents=True)
    for link, target in {"same": "a", "inner": "a/deep", "outer": "b", "alone": "c", "a/mount": "d"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    refused, allowed = ["same", "inner", "outer"], ["a", "b/deep", "alone", "alone/deep", "a/mount"]
    roots = ",".join(str(tmp_path / root) for root in refused + allowed)
    with Serac.serve(postgres.create_database(), file_roots=roots) as server:
        for root in refused:
            table = Warehouse.new(server.client, tmp_path / root).new_namespace("n").table("t")
            table.create().fails(400, containing="also in")
        for root in allowed:
            Warehouse.new(server.client, tmp_path / root).new_namespace("n").new_table("t")


def test_files_are_opt_in(postgres, tmp_path):
    with Serac.serve(postgres.create_database()) as server:
        Warehouse(server.client, "w", tmp_path).put().fails(400, containing="file_roots")


def test_a_failed_probe_names_its_step_and_changes_nothing(warehouse):
    before = warehouse.load().ok()
    obstacle = put_file(warehouse.directory / "a-file")
    message = warehouse.put(extra_locations=[location_of(obstacle / "below")]).fails(400, containing="write")
    assert "not a directory" in message
    assert warehouse.load().ok() == before


def test_what_a_get_shows_can_be_put_back(client, warehouse):
    shown = warehouse.load().ok()
    assert client.put(warehouse.management_path, shown).ok() == shown
    client.put(warehouse.management_path, shown | {"name": "another"}).fails(400, containing="name")


def test_other_name_nodes_must_have_the_tables_files(client):
    warehouse, files = Warehouse(client, f"h{uuid.uuid4().hex}", directory=None), {}

    def point_at(node):
        return client.put(warehouse.management_path, {"location": "hdfs://cluster/lake", "storage": node.storage()})

    with NameNode(files) as first, NameNode(files) as standby, NameNode({}) as stranger:
        point_at(first).ok()
        table = warehouse.new_namespace("n").new_table("t")
        point_at(stranger).fails(409, containing="not at the new endpoint")
        point_at(standby).ok()
        table.unregister().ok()
