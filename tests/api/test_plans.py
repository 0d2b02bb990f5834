"""What PostgreSQL does for a request does not grow with the catalog, nor with the commits that came before."""

import json
import re
import uuid
from dataclasses import dataclass

import psycopg
import pytest

from support import Postgres, Serac, bodies, scaled, undo, wait_until
from support.access import Principal, Role, fresh_name, list_grants, read_events, set_owner
from support.catalog import Warehouse, pages
from support.concurrency import at_once
from support.crowd import add_crowd, add_health, add_maintenance
from support.history import days_ago
from support.manifests import BucketWriter, data_file
from support.scripted_aws import Bucket
from support.worker import Lease, queue_compaction

NAMESPACES = scaled(1000, 10_000)
TABLES = scaled(10_000, 1_000_000)
PAGE = {"pageToken": "", "pageSize": 5}
MOST_ROWS = 200
MOST_BLOCKS = 25
# A scan's blocks include those of the functions that it calls for each row.
ROW_BLOCKS = 10
# PostgreSQL settles on a statement's plan after five runs.
REHEARSALS = 6
# What a replica does once a minute.
CHORES = [
    *("tidy()", "tidy_plans()", "publish_events()", "prune_events('90 days')"),
    *("count_overdue_jobs()", "count_jobs_without_worker()"),
    *("follow_health(0)", "release_health(id, 60, false) FROM serac.lease_health(600) id"),
]
EXPLAINING = {
    "shared_preload_libraries": "auto_explain",
    "auto_explain.log_format": "json",
    "auto_explain.log_timing": "off",
    **{f"auto_explain.log_{detail}": "on" for detail in ("analyze", "buffers", "nested_statements")},
}


@pytest.fixture(scope="module")
def cluster():
    with Postgres(autovacuum="off", shared_buffers=scaled("128MB", "1GB"), max_wal_size="8GB", **EXPLAINING) as running:
        yield running


@pytest.fixture
def server(cluster):
    with Serac.serve(cluster.create_database(), database_pool_size=1, job_poll_seconds=3600) as running:
        yield running


@pytest.fixture
def runner(server):
    """One session for the chores, which keeps its plans as a replica's does."""
    with psycopg.connect(server.settings["database_url"], autocommit=True) as connection:
        yield connection


@pytest.fixture
def bucket():
    with Bucket() as running:
        yield running


@pytest.fixture
def warehouse(server, bucket):
    warehouse = Warehouse(server.client, "lake", directory=None)
    settings = {"location": "s3://lake/lake", "storage": bucket.storage(), "purge-grace-seconds": 0}
    server.client.put(warehouse.management_path, settings).ok()
    return warehouse


@dataclass
class Callers:
    owner: Principal  # of the crowd
    reader: Principal  # of a tenth of it
    newcomer: Principal


def change_tables(namespace, callers):
    table = namespace.new_table("orders")
    assert table.exists()
    table.health().ok()
    plan = f"{table.path}/plan/{table.plan().ok()['plan-id']}"
    table.client.get(plan).ok()
    table.client.delete(plan).ok(204)
    stale = bodies.append(table.metadata())
    table.send(bodies.append(table.metadata()), headers={"Idempotency-Key": str(uuid.uuid4())}).ok()
    table.send(stale).fails(409)
    staged = namespace.table("staged")
    staged.send(bodies.finish_staging(staged.stage().ok()["metadata"])).ok()
    mark = bodies.set_properties({"marked": "yes"})
    namespace.warehouse.transact(table.change(mark), staged.change(mark)).ok(204)
    table.commit(bodies.update("set-location", location=f"s3://lake/lake/{uuid.uuid4()}")).ok()
    callers.newcomer.grant("read", staged)
    set_owner(table, callers.newcomer.name).ok()
    staged.rename(namespace.table("renamed")).ok(204)
    namespace.new_view("totals")
    function = namespace.new_function("add_one")
    function.put(bodies.function("x + 2")).ok()
    callers.newcomer.grant("read", function)


def undo_changes(server, namespace, callers):
    table, time = namespace.table("orders"), undo.instant(server)
    assert undo.versions(table, pageSize=5)
    undo.restore(table, version=1).ok()
    undo.protect(table).ok(204)
    assert undo.protection(table)["protected"]
    undo.unprotect(table).ok(204)
    namespace.view("totals").drop().ok(204)
    assert undo.dropped(namespace.warehouse, **PAGE)
    undo.dropped(namespace.warehouse.via(callers.newcomer), **PAGE)
    undo.undrop(namespace.view("totals")).ok()
    undo.restore(namespace, time=time, check_files=False).ok()


def maintain(namespace, bucket):
    table = namespace.new_table("maintained")
    writer = BucketWriter(table, bucket)
    for name in "ab":
        writer.append(data_file(name), timestamp_ms=days_ago(9))
    namespace.put_policy({"expire-snapshots": {}}).ok()
    wait_until(lambda: table.jobs(state="succeeded", **PAGE), "the policy's job")
    table.put_policy({"max-concurrent-jobs": 1}).ok()
    assert table.run_job("remove-orphan-files")["state"] == "succeeded"
    table.drop().ok(204)


def compact(server, table):
    job = queue_compaction(table)

    def take_ahead_of_the_crowd():
        statement = "UPDATE serac.jobs SET due_at = now() - interval '1 day' WHERE id = %s"
        Postgres.query(server.settings["database_url"], statement, job["id"])
        return Lease.take(table)

    lease = take_ahead_of_the_crowd()
    fence = lease.plan().ok()["snapshot-properties"]
    lease.renew().ok(204)
    table.append(summary=fence)
    table.commit(bodies.update("remove-snapshot-ref", ref_name="main")).ok()
    take_ahead_of_the_crowd().finish().ok(204)


def list_children(namespace, callers):
    warehouse = namespace.warehouse
    for client in (namespace.client, *(caller.client for caller in vars(callers).values())):
        client.get("/management/v1/warehouses", params=PAGE).ok()
        assert client.get(f"{warehouse.path}/namespaces", params=PAGE).status in (200, 404)
        for listed in (namespace, warehouse.namespace("crowd_00500")):
            for collection in ("tables", "views", "functions"):
                assert client.get(f"{listed.path}/{collection}", params=PAGE).status in (200, 404)


def list_worst_tables(warehouse, callers):
    assert warehouse.worst_tables(**PAGE)
    held = warehouse.via(callers.newcomer).worst_tables(**PAGE)
    assert {entry["table"] for entry in held} == {"orders", "renamed"}
    assert callers.owner.client.get(f"{warehouse.management_path}/health", params=PAGE).status in (200, 404)


def audit(admin, callers):
    admin.get(f"{callers.owner.path}/owned", params=PAGE).ok()
    list_grants(admin, principal=callers.newcomer.name, **PAGE).ok()
    list_grants(admin, principal=callers.reader.name, **PAGE).ok()
    read_events(admin, pageSize=5).ok()


def use_catalog(server, runner, warehouse, bucket, callers):
    namespace = warehouse.new_namespace(fresh_name("sales"))
    namespace.change(updates={"team": "sales"}).ok()
    role = Role.new(server).grant("describe", namespace)
    change_tables(namespace, callers)
    list_children(namespace, callers)
    namespace.table("renamed").health().ok()
    compact(server, namespace.table("renamed"))
    list_worst_tables(warehouse, callers)
    undo_changes(server, namespace, callers)
    maintain(namespace, bucket)
    role.delete().ok(204)
    namespace.view("totals").drop().ok(204)
    namespace.function("add_one").drop().ok(204)
    namespace.table("orders").drop().ok(204)
    namespace.table("renamed").purge().ok(204)
    assert warehouse.finished_job(warehouse.jobs(**PAGE)[0])["state"] == "succeeded"
    namespace.drop().ok(204)
    for chore in CHORES:
        runner.execute(f"SELECT serac.{chore}")


def plans_during(cluster, action):
    """Of every statement, those inside functions too."""

    def explain(setting):
        cluster.administer(f"ALTER SYSTEM SET auto_explain.log_min_duration = {setting}")
        cluster.administer("SELECT pg_reload_conf()")
        wait_until(lambda: f'changed to "{setting}"' in cluster.log()[start:], "the setting to change")

    start = len(cluster.log())
    explain(0)
    action()
    explain(-1)
    return [json.loads(text) for text in re.findall(r"plan:\n(\t\{\n.*?\n\t\})\n", cluster.log()[start:], re.S)]


def wasteful_scans(node, needs_every_row):
    if "Relation Name" in node and node["Node Type"].endswith("Scan") and (loops := node["Actual Loops"]):
        rows = loops * (node["Actual Rows"] + node.get("Rows Removed by Filter", 0))
        blocks = (node["Shared Hit Blocks"] + node["Shared Read Blocks"]) / loops
        needed = loops * node["Actual Rows"] * needs_every_row
        if rows > MOST_ROWS + needed or ("Index Name" in node and blocks > MOST_BLOCKS + ROW_BLOCKS * rows / loops):
            yield f"{node.get('Index Name', node['Relation Name'])}: {rows} rows, {blocks} blocks"
    for child in node.get("Plans", ()):
        yield from wasteful_scans(child, needs_every_row)


def check_plans(plans):
    assert len(plans) > 100
    # A replica reads all of a caller's own grants once after each change of access, and then decides in memory.
    waste = {
        " ".join(plan["Query Text"].split()): scan
        for plan in plans
        for scan in wasteful_scans(plan["Plan"], needs_every_row="all_held" in plan["Query Text"])
    }
    assert not waste, "\n".join(f"{scan} in {statement}" for statement, scan in waste.items())


def test_no_statement_reads_more_in_a_large_catalog(cluster, server, runner, warehouse, bucket):
    """First with the plans that were made while it was empty, and then with fresh statistics."""
    database = server.settings["database_url"]
    callers = Callers(*(Principal.new(server) for _ in range(3)))
    for _ in range(REHEARSALS):
        use_catalog(server, runner, warehouse, bucket, callers)
    crowd = {"owner": callers.owner.name, "reader": callers.reader.name}
    add_crowd(database, warehouse.name, namespaces=NAMESPACES, tables=TABLES, **crowd)
    add_health(database)
    add_maintenance(database)
    unanalysed = plans_during(cluster, lambda: use_catalog(server, runner, warehouse, bucket, callers))
    cluster.query(database, "ANALYZE")
    analysed = plans_during(cluster, lambda: use_catalog(server, runner, warehouse, bucket, callers))
    check_plans(unanalysed + analysed + plans_during(cluster, lambda: audit(server.client, callers)))

    for caller in (callers.owner, callers.reader):
        listed = sum(pages(caller.client, f"{warehouse.path}/namespaces", "namespaces", pageSize=300), [])
        assert listed == [[f"crowd_{number:05}"] for number in range(1, NAMESPACES + 1)]
    granted = [f"table_{number:06}" for number in range(10, TABLES // NAMESPACES + 1, 10)]
    assert warehouse.namespace("crowd_00500").via(callers.reader).names() == granted


def test_busy_rows_do_not_bloat_even_without_vacuum(cluster, server, warehouse):
    namespace = warehouse.new_namespace("streams")
    short_log = {"write.metadata.previous-versions-max": "1"}
    tables = [namespace.new_table(f"stream_{number}", properties=short_log) for number in range(4)]

    def sizes():
        statement = """SELECT relname, pg_relation_size(oid) / 8192, pg_indexes_size(oid) / 8192 FROM pg_class
                       WHERE oid IN ('serac.tables'::regclass, 'serac.feed'::regclass) ORDER BY relname"""
        return cluster.query(server.settings["database_url"], statement)

    def stream(table):
        for number in range(scaled(150, 10_000)):
            table.commit(bodies.set_properties({"batch": str(number)})).ok()
            if number % 2:
                read_events(server.client, after="now").ok()

    before = sizes()
    at_once(stream, tables)
    assert sizes() == before
