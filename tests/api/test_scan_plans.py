"""The four planning routes: snapshots, pages, follow-ups, and switching clients to them."""

import pytest

from support import Postgres, Serac, bodies
from support.concurrency import at_once
from support.manifests import DELETED, EXISTING, Writer, data_file, entry, equality_deletes, position_deletes
from support.scans import longs, planned, tasks_of, where

MODE = "scan-planning-mode"


@pytest.fixture(scope="module")
def pager(server):
    """A replica whose pages hold three files, and which caches no manifest."""
    shared = {"file_roots": server.settings["file_roots"], "plan_page_files": 3, "manifest_cache_mb": 0}
    with Serac.serve(server.settings["database_url"], **shared) as running:
        yield running


@pytest.fixture
def writer(table):
    return Writer(table)


@pytest.fixture
def twenty(writer):
    """Twenty files, in five manifests."""
    paths = [f"f{number:02}" for number in range(20)]
    files = [data_file(path, bounds={1: longs(number, number)}) for number, path in enumerate(paths)]
    writer.commit(*(writer.manifest(*files[start : start + 4]) for start in range(0, 20, 4)))
    return paths


def test_an_empty_table_has_an_empty_plan(table):
    for reply in (table.plan(), table.client.post(f"{table.path}/plan")):
        assert (reply.ok()["file-scan-tasks"], reply.ok()["plan-tasks"]) == ([], [])


def test_a_small_plan_is_whole_in_its_reply(table, writer):
    writer.append(data_file('s3://é/"a"', rows=7, size=99, splits=[4, 50]), entry(data_file("gone"), DELETED))
    [page] = table.plan_pages()
    file = {"content": "data", "spec-id": 0, "partition": [], "file-path": 's3://é/"a"', "file-format": "parquet"}
    file |= {"record-count": 7, "file-size-in-bytes": 99, "split-offsets": [4, 50]}
    assert page["file-scan-tasks"] == [{"data-file": file, "residual-filter": True}]


def test_statistics_come_only_for_the_columns_asked_for(table, writer):
    writer.append(data_file("a", bounds={1: longs(1, 2), 2: (b"k", b"m")}, nulls={1: 0, 2: 3}))
    file = tasks_of(table.plan_pages(stats_fields=["DATA"], case_sensitive=False))["a"]["data-file"]
    assert file["lower-bounds"] == {"keys": [2], "values": ["6B"]}
    assert file["null-value-counts"] == {"keys": [2], "values": [3]}
    assert planned(table, select=["id", "_file"]) == ["a"]
    table.plan(select=["idd"]).fails(400, containing="select: Cannot find field 'idd'")
    table.plan(stats_fields=["DATA"]).fails(400, containing="stats-fields: Cannot find field 'DATA'")


def test_a_column_that_needs_sequence_numbers_is_refused(table):
    table.plan(select=["id", "_row_id"]).ok()
    table.plan(select=["id", "_LAST_UPDATED_SEQUENCE_NUMBER"]).fails(406, containing="no sequence numbers")


def test_earlier_snapshots_and_ranges_of_appends(table, writer):
    first = writer.append(data_file("a"))
    second = writer.append(data_file("b"), entry(data_file("merged"), EXISTING, snapshot=first, sequence=1))
    writer.append(data_file("rewritten"), operation="replace")
    writer.append(position_deletes("deletes"), operation="delete")
    last = writer.append(data_file("c"))
    assert planned(table, snapshot_id=second) == ["a", "b", "merged"]
    appended = tasks_of(table.plan_pages(start_snapshot_id=first, end_snapshot_id=last))
    assert {path: task["deletes"] for path, task in appended.items()} == {"b": [], "c": []}
    assert planned(table, start_snapshot_id=last, end_snapshot_id=last) == []

    table.commit(bodies.update("remove-snapshots", snapshot_ids=[first])).ok()
    assert planned(table, start_snapshot_id=first, end_snapshot_id=second) == ["b"]
    table.plan(snapshot_id=first).fails(400, containing=f"Cannot find snapshot with ID {first}")
    table.plan(snapshot_id=-1).fails(400, containing="Cannot find snapshot with ID -1")
    table.plan(start_snapshot_id=last, end_snapshot_id=second).fails(400, containing="not an ancestor")
    table.plan(start_snapshot_id=second).fails(400, containing="end-snapshot-id")
    table.plan(snapshot_id=last, start_snapshot_id=second, end_snapshot_id=last).fails(400)


def test_row_ids_are_inherited_in_order(namespace):
    writer = Writer(namespace.new_table("v3", properties={"format-version": "3"}))
    files = [data_file("a", rows=3), data_file("own", first_row=7), entry(data_file("gone"), DELETED), data_file("b")]
    writer.commit(writer.manifest(*files, first_row=100))
    tasks = tasks_of(writer.table.plan_pages())
    assert {path: task["data-file"]["first-row-id"] for path, task in tasks.items()} == {"a": 100, "own": 7, "b": 103}


def test_a_large_plan_comes_in_pages_that_any_replica_serves(table, twenty, pager, replica):
    pages = table.via(pager).plan_pages()
    assert sorted(tasks_of(pages)) == twenty
    assert {len(page["file-scan-tasks"]) for page in pages} <= {1, 2, 3}
    assert len(pages[0]["plan-tasks"]) > 1

    elsewhere = [table.via(replica).fetch_tasks(task).ok() for task in pages[0]["plan-tasks"]]
    assert sorted(tasks_of([pages[0], *elsewhere])) == twenty
    assert planned(table.via(pager), filter=where("id", "gt-eq", 9)) == twenty[9:]
    assert len(table.via(pager).plan_pages(filter=where("id", "lt", 3))) == 1


def test_each_page_has_its_own_deletes(table, writer, twenty, pager):
    writer.append(equality_deletes("keys", bounds={1: longs(5, 6)}, nulls={1: 0}), position_deletes("p", refers="f19"))
    tasks = tasks_of(table.via(pager).plan_pages())
    expected = {path: [] for path in twenty} | {"f05": ["keys"], "f06": ["keys"], "f19": ["p"]}
    assert {path: task["deletes"] for path, task in tasks.items()} == expected


def test_a_page_shrinks_when_its_files_have_very_many_deletes(table, writer):
    writer.append(*(data_file(f"f{n}", bounds={1: longs(n, n)}, nulls={1: 0}) for n in range(1100)))
    writer.append(*(equality_deletes(f"d{n}", bounds={1: longs(n, n)}) for n in range(1000)))
    pages = table.plan_pages()
    assert len(pages) > 1
    expected = {f"f{n}": [f"d{n}"] * (n < 1000) for n in range(1100)}
    assert {path: task["deletes"] for path, task in tasks_of(pages).items()} == expected


def test_pages_start_anywhere_in_a_long_run_of_one_partition(table, writer):
    paths = [f"f{number:04}" for number in range(1030)]
    writer.append(*map(data_file, paths))
    for files in (1023, 1024, 1025):
        pages = table.plan_pages(min_rows_requested=10 * files)
        assert (len(pages[0]["file-scan-tasks"]), sorted(tasks_of(pages))) == (files, paths)


def test_a_range_of_appends_comes_in_pages(table, writer, pager):
    start = writer.append(data_file("before"))
    for number in range(4):
        end = writer.append(data_file(f"{number}a"), data_file(f"{number}b"))
    assert planned(table.via(pager), start_snapshot_id=start, end_snapshot_id=end) == planned(table)[:-1]


def test_a_hint_of_rows_shortens_the_first_page_and_drops_nothing(table, twenty):
    pages = table.plan_pages(min_rows_requested=15)
    assert (len(pages[0]["file-scan-tasks"]), sorted(tasks_of(pages))) == (2, twenty)


def test_follow_ups_keep_the_snapshot_and_schema(table, writer, twenty, pager):
    planned_on = table.metadata()["current-snapshot-id"]
    first = table.via(pager).plan(filter=where("id", "not-eq", 7)).ok()
    writer.append(data_file("later"))
    renamed = bodies.struct(bodies.column(1, "key", "long", required=True), bodies.column(3, "id"))
    table.commit(bodies.update("add-schema", schema=renamed), bodies.update("set-current-schema", schema_id=-1)).ok()

    assert sorted(tasks_of([first, *(table.fetch_tasks(task).ok() for task in first["plan-tasks"])])) == twenty
    assert sorted(tasks_of([table.client.get(f"{table.path}/plan/{first['plan-id']}").ok()])) == twenty
    table.commit(bodies.update("remove-snapshots", snapshot_ids=[planned_on])).ok()
    table.fetch_tasks(first["plan-tasks"][0]).fails(404, "NoSuchPlanTaskException", "no longer has")


def test_a_cancelled_or_expired_plan_is_gone_on_every_replica(table, twenty, pager, server):
    cancelled, expired = (table.via(pager).plan().ok() for _ in range(2))
    for _ in range(2):
        pager.client.delete(f"{table.path}/plan/{cancelled['plan-id']}").ok(204)
    assert table.client.get(f"{table.path}/plan/{cancelled['plan-id']}").ok() == {"status": "cancelled"}

    database, row = server.settings["database_url"], f"id = '{expired['plan-id']}'"
    Postgres.query(database, f"UPDATE serac.plans SET expires_at = now() WHERE {row} RETURNING 1")
    table.client.get(f"{table.path}/plan/{expired['plan-id']}").fails(404, "NoSuchPlanIdException")
    for plan in (cancelled, expired):
        table.fetch_tasks(plan["plan-tasks"][0]).fails(404, "NoSuchPlanTaskException")
    Postgres.query(database, "SELECT serac.tidy_plans()")
    assert not Postgres.query(database, f"SELECT 1 FROM serac.plans WHERE {row}")


def test_a_plan_is_its_makers_for_its_table_while_they_may_read(namespace, table, twenty, pager, ana, bob):
    for reader in (ana, bob):
        reader.grant("read", namespace)
    as_ana = table.via(ana)
    plan = pager.client.bearing(ana.token).post(f"{table.path}/plan", {}).ok()
    task = plan["plan-tasks"][0]
    as_ana.fetch_tasks(task).ok()
    table.via(bob).fetch_tasks(task).fails(404, "NoSuchPlanTaskException")
    bob.client.delete(f"{table.path}/plan/{plan['plan-id']}").fails(404, "NoSuchPlanIdException")
    namespace.new_table("other").via(ana).fetch_tasks(task).fails(404, "NoSuchPlanTaskException")
    ana.revoke("read", namespace)
    as_ana.fetch_tasks(task).fails(404, "NoSuchWarehouseException")


def test_a_table_that_shares_its_location_is_left_to_its_clients(warehouse, namespace, table, twenty, pager, ana):
    earlier = table.via(pager).plan().ok()
    twin = namespace.table("twin")
    twin.register(table.pointer()).ok()
    for reply in (
        twin.via(ana.grant("read", twin)).plan(),
        table.plan(),
        table.fetch_tasks(earlier["plan-tasks"][0]),
        table.client.get(f"{table.path}/plan/{earlier['plan-id']}"),
    ):
        reply.fails(403, containing="shares its location")
    assert twin.load().ok()["config"][MODE] == "client"


def test_a_caller_keeps_only_so_many_large_plans(table, twenty, pager, ana):
    ana.grant("read", table)
    request = {"filter": where("data", "not-eq", "x" * 9000)}
    plans = [pager.client.bearing(ana.token).post(f"{table.path}/plan", request).ok() for _ in range(101)]
    table.via(ana).fetch_tasks(plans[0]["plan-tasks"][0]).fails(404, "NoSuchPlanTaskException")
    table.via(ana).fetch_tasks(plans[1]["plan-tasks"][0]).ok()


def test_a_made_up_plan_task_is_missing_or_empty(table, twenty):
    plan_id = table.plan().ok()["plan-id"]
    for task in ("", "x", "a.0.0.0.0", f"{plan_id}.0.0.0", f"{plan_id}.0.-1.0.0", "." * 9999):
        table.fetch_tasks(task).fails(404, "NoSuchPlanTaskException")
    for position in ("9.0.0.0", "0.99.0.0", "0.4.99.99", "0.3.0.2"):
        assert table.fetch_tasks(f"{plan_id}.{position}").ok()["file-scan-tasks"] == []


def test_more_plans_than_slots_take_turns(table, twenty):
    assert at_once(planned, [table] * 12) == [twenty] * 12


def test_a_warehouse_or_table_switches_clients_to_the_server(warehouse, table):
    def modes():
        config = warehouse.client.get("/v1/config", params=warehouse.object).ok()
        return config["defaults"].get(MODE), table.load(snapshots="refs").ok()["config"].get(MODE)

    assert modes() == (None, None)
    tag = table.load().headers["ETag"]
    assert warehouse.put(scan_planning_mode="Server").ok()[MODE] == "server"
    assert modes() == ("server", "server")
    table.load(headers={"If-None-Match": tag}).ok()
    table.commit(bodies.set_properties({MODE: "CLIENT"})).ok()
    assert modes() == ("server", "client")
    warehouse.put().ok()
    assert table.namespace.table("new").create(properties={MODE: "server"}).ok()["config"][MODE] == "server"

    warehouse.put(scan_planning_mode="remote").fails(400, containing="client or server")
    table.commit(bodies.set_properties({MODE: "yes"})).fails(400, containing="client or server")


@pytest.mark.parametrize("own", [{}, {MODE: "server"}])
def test_an_encrypted_table_is_left_to_its_clients(warehouse, namespace, replica, own):
    warehouse.put(scan_planning_mode="server").ok()
    table = namespace.table("sealed")
    created = table.create(properties={"format-version": "3", "encryption.key-id": "k", **own}).ok()
    assert created["config"][MODE] == table.via(replica).load().ok()["config"][MODE] == "client"


def test_a_java_client_that_may_write_is_left_to_plan_for_itself(warehouse, table, ana):
    java = {"X-Client-Version": "Apache Iceberg 1.12.0 (commit 0123abc)"}

    def treatment(headers):
        mode = table.via(ana).load(headers=headers).ok()["config"][MODE]
        return mode, ana.client.post(f"{table.path}/plan", {}, headers=headers).status

    warehouse.put(scan_planning_mode="server").ok()
    ana.grant("read", table)
    assert treatment(java) == ("server", 200)
    known = {"If-None-Match": table.via(ana).load(headers=java).headers["ETag"]}
    ana.grant("write", table)
    assert (treatment(java | known), treatment({})) == (("client", 406), ("server", 200))
