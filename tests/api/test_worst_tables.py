"""The listing of a warehouse's tables by their kept health, and the background work that keeps it."""

import pytest

from support import Postgres, Serac, bodies, wait_until
from support.access import Principal, Role, set_owner
from support.catalog import Warehouse, pages
from support.crowd import add_crowd, add_health
from support.manifests import Writer, data_file
from support.scripted_aws import Bucket

EAGER = {"job_poll_seconds": 1, "health_refresh_seconds": 1}


def add_small_files(writer, count):
    writer.append(*(data_file(f"{number}") for number in range(count)))
    return writer


def scored(namespace, name, score):
    table = add_small_files(Writer(namespace.new_table(name)), score + 1).table
    assert table.health().ok()["score"] == score
    return table


def names(warehouse):
    return [entry["table"] for entry in warehouse.worst_tables()]


def paged(warehouse, size):
    return pages(warehouse.client, f"{warehouse.management_path}/health", "tables", pageSize=size)


def test_damaged_tables_lead_and_the_rest_follow_by_score(warehouse, namespace):
    scored(namespace, "fair", 9)
    bad = scored(warehouse.new_namespace("sales", "eu"), "bad", 10)
    namespace.new_table("empty").health().ok()
    damaged = namespace.new_table("damaged")
    snapshot_id = damaged.append()
    damaged.health().fails(422)

    listed = warehouse.worst_tables()
    assert names(warehouse) == ["damaged", "bad", "fair", "empty"]
    assert f"snap-{snapshot_id}.avro" in listed[0]["error"]
    figures = {k: v for k, v in bad.health().ok().items() if k not in ("commits", "scans", "worst-partitions")}
    assert listed[1] == figures | {"namespace": ["sales", "eu"], "table": "bad", "current": True}
    assert paged(warehouse, 3) == [listed[:3], listed[3:]]
    assert warehouse.client.get(f"{warehouse.management_path}/health?pageSize=2").ok()["tables"] == listed[:2]


def test_the_listing_follows_renames_drops_and_commits_at_once(warehouse, namespace):
    moved, dropped, changed = (scored(namespace, f"t{score}", score) for score in (6, 5, 4))
    moved.rename(namespace.table("moved")).ok(204)
    dropped.drop().ok(204)
    changed.commit(bodies.set_properties({"k": "v"})).ok()
    assert [(each["table"], each["current"]) for each in warehouse.worst_tables()] == [("moved", True), ("t4", False)]


@pytest.mark.parametrize("hidden", [1, 40])
def test_a_caller_sees_what_it_holds_or_owns(server, warehouse, namespace, ana, hidden):
    """Behind many hidden tables, the listing turns to the caller's own."""
    granted, owned = warehouse.new_namespace("granted"), warehouse.new_namespace("owned")
    scored(warehouse.new_namespace("granted", "below"), "in-granted", 7)
    scored(warehouse.new_namespace("owned", "below"), "in-owned", 6)
    scored(warehouse.new_namespace("granted2"), "beside", 5)
    set_owner(scored(namespace, "own", 5), ana.name).ok()
    set_owner(owned, ana.name).ok()
    ana.grant("describe", scored(namespace, "first", 20))
    ana.grant("write", last := scored(namespace, "last", 4))
    Role.new(server).grant("create", granted).grant("read", last).add(ana.name)
    for number in range(hidden):
        scored(namespace, f"hidden{number}", 10)

    visible = ["first", "in-granted", "in-owned", "own", "last"]
    assert names(warehouse.via(ana)) == visible
    assert [entry["table"] for page in paged(warehouse.via(ana), 2) for entry in page] == visible
    assert len(names(warehouse.via(ana.grant("describe", warehouse)))) == 6 + hidden


def test_a_caller_who_sees_a_tenth_of_a_crowd(postgres, tmp_path):
    with Serac.serve(database := postgres.create_database(), file_roots=tmp_path) as server:
        warehouse = Warehouse.new(server.client, tmp_path)
        owner, reader = Principal.new(server), Principal.new(server)
        add_crowd(database, warehouse.name, namespaces=10, tables=600, owner=owner.name, reader=reader.name)
        add_health(database)
        granted = [entry for entry in warehouse.worst_tables() if entry["table"].endswith("0")]
        assert len(granted) == 60
        assert warehouse.via(reader).worst_tables() == sum(paged(warehouse.via(reader), 25), []) == granted


@pytest.fixture
def idle(postgres, tmp_path):
    """A warehouse in a database of its own, through a replica that measures nothing in the background."""
    with Serac.serve(database := postgres.create_database(), file_roots=tmp_path) as server:
        yield Warehouse.new(server.client, tmp_path), database


def await_rest(database):
    """Until every event has been followed, and no table is due."""
    busy = """SELECT 1 FROM serac.health WHERE due_at IS NOT NULL
              UNION ALL SELECT 1 FROM serac.events WHERE position = 0
              UNION ALL SELECT 1 FROM serac.health_feed, serac.feed WHERE followed < head OR swept_to IS NOT NULL"""
    wait_until(lambda: not Postgres.query(database, busy), "the background work to end", interval=0.1)


def scores(warehouse):
    return {entry["table"]: entry.get("score") for entry in warehouse.worst_tables()}


def test_another_replica_measures_after_commits_and_then_rests(idle, tmp_path):
    warehouse, database = idle
    namespace = warehouse.new_namespace("sales")
    busy = add_small_files(Writer(namespace.new_table("busy")), 5)
    namespace.new_table("damaged").append()
    for name in ("quiet", "dropped"):
        namespace.new_table(name)
    namespace.new_view("view")
    namespace.table("staged").stage().ok()

    def row_versions():
        return {row[0] for row in Postgres.query(database, "SELECT xmin::text FROM serac.health")}

    with Serac.serve(database, file_roots=tmp_path, **EAGER) as eager:
        await_rest(database)
        assert scores(warehouse) == {"damaged": None, "busy": 4, "quiet": 0, "dropped": 0}
        before = row_versions()
        add_small_files(busy, 3)
        namespace.table("dropped").drop().ok(204)
        await_rest(database)
        assert scores(warehouse) == {"damaged": None, "busy": 7, "quiet": 0}
        assert (len(row_versions()), len(row_versions() & before)) == (3, 2)
        failures = [record for record in eager.log_records() if "health" in record["message"]]
        assert [record["table"] for record in failures] == ["sales.damaged"]


def test_commits_do_not_move_the_time_at_which_a_table_is_due(idle, tmp_path):
    warehouse, database = idle
    table = warehouse.new_namespace("sales").new_table("orders")

    def due():
        behind = "SELECT 1 FROM serac.events, serac.health_feed WHERE position = 0 OR position > followed"
        wait_until(lambda: not Postgres.query(database, behind), "the events to be followed", interval=0.1)
        return Postgres.query(database, "SELECT due_at, due_at > now() + interval '50 minutes' FROM serac.health")

    with Serac.serve(database, file_roots=tmp_path, job_poll_seconds=1, health_refresh_seconds=3600):
        first = due()
        table.append()
        assert due() == first == [(first[0][0], True)]
    assert warehouse.worst_tables() == []


def test_tables_whose_events_are_gone_are_found(idle, tmp_path):
    warehouse, database = idle
    add_small_files(Writer(warehouse.new_namespace("sales").new_table("old")), 5)
    Postgres.query(database, "SELECT serac.publish_events()")
    Postgres.query(database, "SELECT serac.prune_events('0 days')")
    assert Postgres.query(database, "SELECT 1 FROM serac.events") == []
    with Serac.serve(database, file_roots=tmp_path, **EAGER):
        await_rest(database)
    assert scores(warehouse) == {"old": 4}


def test_a_store_that_fails_keeps_the_old_figures_and_is_tried_again(idle):
    class Fickle(Bucket):
        refuses = False

        def reply_to(self, request):
            refused = self.refuses and request.method == "GET"
            return (403, "<Error><Code>AccessDenied</Code></Error>") if refused else super().reply_to(request)

    local, database = idle
    with Fickle() as bucket:
        warehouse = Warehouse(local.client, "far", directory=None)
        local.client.put(warehouse.management_path, {"location": "s3://lake/far", "storage": bucket.storage()}).ok()
        table = warehouse.new_namespace("sales").new_table("orders")
        measured_at = table.health().ok()["measured-at"]
        table.commit(bodies.set_properties({"k": "v"})).ok()
        bucket.refuses = True
        with Serac.serve(database, **EAGER):
            wait_until(lambda: "error" in warehouse.worst_tables()[0], "the failure to be kept", interval=0.1)
            (failed,) = warehouse.worst_tables()
            bucket.refuses = False
            await_rest(database)
        assert (failed["measured-at"], failed["score"], failed["current"]) == (measured_at, 0, False)
        (mended,) = warehouse.worst_tables()
        assert mended["current"]
        assert "error" not in mended
