"""Listing dropped tables and views, and bringing them back."""

import uuid

import pytest

from support import Postgres, bodies
from support.access import owner_of, read_events, set_owner
from support.catalog import Warehouse, pages
from support.concurrency import at_once, statuses
from support.files import files_in, path_of
from support.manifests import data_file
from support.undo import FileWriter, dropped, undrop


@pytest.fixture
def warehouse(client, lake):
    return Warehouse.new(client, lake, purge_grace_seconds=3600)


def test_a_purged_table_comes_back_whole_and_its_purge_never_runs(warehouse, table, replica, ana, bob):
    FileWriter(table).add("a.parquet")
    ana.grant("read", table)
    set_owner(table, bob.name).ok()
    before, files = table.metadata(), files_in(table.directory())
    table.via(bob).purge().ok(204)

    (entry,) = dropped(warehouse)
    assert (entry["table"], entry["dropped-by"], entry["purge-pending"]) == ("orders", bob.name, True)
    assert entry["until"] == warehouse.jobs()[0]["run-after"]
    assert undrop(table, dry_run=True).ok()["undropped"] and not table.exists()

    report = undrop(table.via(replica)).ok()
    assert (report["id"], report["adopted"], report["checked-files"]) == (entry["id"], False, 3)
    assert table.via(ana).metadata() == before
    assert table.namespace.via(ana).names() == ["orders"]
    assert owner_of(table) == bob.name
    assert dropped(warehouse) == []
    warehouse.put(purge_grace_seconds=0).ok()
    assert warehouse.finished_job()["state"] == "cancelled"
    assert files_in(table.directory()) == files

    table.append()
    table.purge().ok(204)
    assert warehouse.finished_job()["deleted-files"] == len(files) + 1


def test_a_table_dropped_without_purge_comes_back_adopted(warehouse, table):
    table.drop().ok(204)
    assert not dropped(warehouse)[0]["purge-pending"]
    assert table.client.post(f"{table.management_path}/undrop").ok()["adopted"]
    table.purge().ok(204)
    assert "adopted" in warehouse.finished_job()["message"]
    assert undrop(table).ok()["adopted"]


def test_a_view_comes_back(warehouse, namespace, view):
    before = view.metadata()
    view.drop().ok(204)
    assert dropped(warehouse)[0]["view"] == view.name
    undrop(namespace.table(view.name)).fails(404, "NoSuchTableException")
    undrop(view).ok()
    assert view.metadata() == before
    undrop(view).fails(404, "NoSuchViewException")


def test_one_of_several_comes_back_under_a_new_name(warehouse, namespace, table, ana):
    first = table.metadata()
    ana.grant("read", table)
    table.purge().ok(204)
    second = table.create().ok()["metadata"]
    undrop(table).fails(409, "AlreadyExistsException")
    table.purge().ok(204)
    namespace.drop().ok(204)
    undrop(table).fails(404, "NoSuchNamespaceException")

    rescued = warehouse.new_namespace("rescued")
    _, older = dropped(warehouse, namespace="sales", table="orders")
    undrop(table, id=older["id"], namespace=["rescued"], name="first").ok()
    undrop(table, namespace=["rescued"]).ok()
    assert (rescued.table("first").metadata(), rescued.table("orders").metadata()) == (first, second)
    assert rescued.via(ana).names() == ["first"]
    (event,) = read_events(warehouse.client, rescued.table("first"), kind="table.undropped").ok()["events"]
    assert (event["from"], event["object-id"]) == (table.object, older["id"])


def test_what_cannot_come_back_says_why(server, warehouse, namespace):
    unregistered, late, purged, displaced = (namespace.new_table(name) for name in "abcd")
    unregistered.unregister().ok()
    late.drop().ok(204)
    expire = "UPDATE serac.tables SET expires_at = now() WHERE id = %s"
    Postgres.query(server.settings["database_url"], expire, dropped(warehouse)[0]["id"])
    pointer = displaced.pointer()
    displaced.drop().ok(204)
    namespace.table("heir").register(pointer).ok()
    warehouse.put(purge_grace_seconds=0).ok()
    purged.purge().ok(204)
    warehouse.finished_job()

    assert dropped(warehouse) == []
    undrop(unregistered).fails(409, containing="unregistered")
    undrop(purged).fails(409, containing="purged")
    undrop(displaced).fails(404)
    assert undrop(late).status in (404, 409), "The runner may have tidied it away"


@pytest.mark.parametrize("lost", ["data file", "manifest", "manifest list", "metadata file"])
def test_a_missing_file_is_named_though_it_is_cached(table, replica, lost):
    writer = FileWriter(table)
    writer.add("a.parquet")
    files = {"manifest": writer.refs[0]["path"], "manifest list": writer.list, "metadata file": table.pointer()}
    file = path_of(files[lost]) if lost in files else writer.file("a.parquet")
    table.via(replica).plan().ok()
    table.purge().ok(204)

    content = file.read_bytes()
    file.unlink()
    undrop(table.via(replica)).fails(422, containing=file.name)
    assert not table.exists()
    file.write_bytes(content)
    undrop(table.via(replica)).ok()


def test_the_check_can_be_waived_and_looks_only_inside_the_table(table, tmp_path):
    writer = FileWriter(table)
    writer.append(data_file(f"file://{tmp_path}/elsewhere.parquet"))
    writer.add("a.parquet")
    table.purge().ok(204)
    report = undrop(table, dry_run=True).ok()
    assert (report["checked-files"], report["unchecked-files"]) == (4, 1)
    writer.file("a.parquet").unlink()
    assert undrop(table, check_files=False).ok()["checked-files"] == 0
    assert table.exists()


def test_the_list_filters_and_pages(warehouse, namespace):
    inner, other = warehouse.new_namespace("sales", "eu"), warehouse.new_namespace("sales2")
    for each in (namespace.new_table("a"), inner.new_table("b"), other.new_table("c"), namespace.new_view("d")):
        each.drop().ok(204)

    def names(entries):
        return "".join(entry.get("table") or entry["view"] for entry in entries)

    path = f"{warehouse.management_path}/dropped"
    assert [names(page) for page in pages(warehouse.client, path, "dropped", pageSize=3)] == ["dcb", "a"]
    assert names(dropped(warehouse, namespace="sales")) == "dba"
    assert names(dropped(warehouse, namespace="sales\x1feu")) == "b"
    assert (names(dropped(warehouse, view="d")), dropped(warehouse, table="d")) == ("d", [])
    warehouse.client.get(path, params={"tabel": "a"}).fails(400)


def test_a_new_namespace_of_the_same_name_gives_nobody_the_old_tables(warehouse, namespace, table, ana, bob):
    bob.grant("read", table).grant("describe", warehouse.new_namespace("other"))
    table.purge().ok(204)
    namespace.drop().ok(204)
    ana.grant("manage", warehouse.new_namespace("sales"))
    assert dropped(warehouse.via(ana)) == []
    undrop(table.via(ana)).fails(404)
    undrop(table.via(ana), id=dropped(warehouse.via(bob))[0]["id"]).fails(404)
    undrop(table.via(bob)).fails(403, containing="manage")


def test_racing_undrops_bring_it_back_once(namespace, table, replica):
    table.purge().ok(204)
    replies = at_once(lambda n: undrop(table.via(replica) if n % 2 else table, name=f"t{n}"), range(6))
    assert statuses(replies) == [200] + [404] * 5
    assert len(namespace.names()) == 1


def test_an_undrop_that_races_its_purge_is_whole_or_refused(warehouse, namespace):
    warehouse.put(purge_grace_seconds=0).ok()
    for number in range(10):
        table = namespace.new_table(f"t{number}")
        FileWriter(table).add("a.parquet")
        directory = table.directory()
        files = files_in(directory)
        table.purge().ok(204)
        reply = undrop(table)
        outcome = warehouse.finished_job()["state"], files_in(directory), table.exists()
        assert reply.status in (200, 409), reply
        assert outcome == (("cancelled", files, True) if reply.status == 200 else ("succeeded", set(), False))


def test_a_repeat_with_the_same_key_gets_the_same_answer(table):
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    table.drop().ok(204)
    assert undrop(table, headers=headers).ok() == undrop(table, headers=headers).ok()


@pytest.mark.parametrize(
    "fields", [{"id": "7"}, {"name": ""}, {"namespace": "sales"}, {"to": "x"}, {"dry_run": None}, {"dry_run": "yes"}]
)
def test_bad_fields_change_nothing(table, fields):
    table.drop().ok(204)
    undrop(table, **fields).fails(400, containing=next(iter(bodies.dashed(fields))))
    assert not table.exists()
