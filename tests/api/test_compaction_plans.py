"""What Serac tells a worker to rewrite, and what a dry run counts."""

import pytest

from support import bodies
from support.files import location_of, path_of
from support.manifests import data_file, deletion_vector, entry_schema, equality_deletes, position_deletes
from support.worker import InsideWriter, Lease, queue_compaction

GB = 1 << 30
BY_DATA = {"fields": [{"source-id": 2, "field-id": 1000, "name": "data", "transform": "identity"}]}
ORDERED = {"order-id": 1, "fields": [{"source-id": 1, "transform": "identity", "direction": "asc"}]}
ORDERED["fields"][0]["null-order"] = "nulls-first"


@pytest.fixture
def writer(namespace):
    return InsideWriter(namespace.new_table("events", partition_spec=BY_DATA), [(1000, "string")])


@pytest.fixture
def planned(ana, warehouse):
    """The reply to a new job's request for its plan."""
    ana.grant("write", warehouse)

    def plan(table, **options):
        queue_compaction(table, **options)
        lease = Lease.take(ana)
        reply = lease.plan()
        lease.finish().ok(204)
        return reply

    return plan


def files(partition, count, **fields):
    return [data_file(f"{number}", partition, **fields) for number in range(count)]


def rewrites(plan):
    return [(each["fields"][0]["value"], each["rewrite"]) for each in plan["partitions"]]


def dry_run(table, **options):
    return table.namespace.warehouse.finished_job(queue_compaction(table, dry_run=True, **options))


def test_only_the_partitions_that_health_advises_are_planned(writer, planned):
    writer.append(*files("four", 4), *files("it's\0", 6), *files(None, 5), *files("large", 9, size=GB))
    writer.append(*files("deleted", 1, size=GB), *files("barely", 1, size=GB))
    writer.append(position_deletes("p", "deleted", rows=3), deletion_vector("v", "large", refers="0"))

    plan = planned(writer.table).ok()

    assert rewrites(plan) == [("it's\0", "small-files"), (None, "small-files"), ("deleted", "files-with-deletes")]
    assert [each["position-deletes"] for each in plan["partitions"]] == [False, False, True]
    assert (plan["partitions"][0]["bytes"], plan["remaining"], plan["strategy"]) == (6000, 0, "binpack")
    assert dry_run(writer.table)["result"] == {"partitions": 3, "small-files": 11, "delete-files": 1}
    assert dry_run(writer.table, rewrite_all=True)["result"] == {"partitions": 6, "small-files": 15, "delete-files": 2}
    [whole] = planned(writer.table, rewrite_all=True).ok()["partitions"]
    assert (whole["fields"], whole["rewrite"]) == ([], "all-files")


def test_an_empty_table_has_nothing_to_rewrite(table, planned):
    assert planned(table, rewrite_all=True).ok()["partitions"] == []
    assert dry_run(table)["result"]["partitions"] == 0


def test_a_plan_has_the_worst_hundred(writer, planned):
    writer.append(*(file for n in range(130) for file in files(f"{n}", 5 + (n >= 30))))
    plan = planned(writer.table).ok()
    assert ({int(value) for value, _ in rewrites(plan)}, plan["remaining"]) == (set(range(30, 130)), 30)


def test_dangling_deletes_stay_where_an_equality_delete_may_be_global(writer, planned):
    writer.append(*files("a", 1))
    writer.append(equality_deletes("e", "a"))
    plan = planned(writer.table).ok()
    assert (rewrites(plan), plan["remove-dangling-deletes"]) == ([("a", "all-files")], True)
    writer.table.commit(bodies.update("add-spec", spec={"fields": []})).ok()
    assert planned(writer.table).ok()["remove-dangling-deletes"]
    writer.commit(writer.manifest(equality_deletes("everywhere"), schema=entry_schema(), spec=1))
    assert not planned(writer.table).ok()["remove-dangling-deletes"]


def test_a_rewrite_waits_out_the_pause_since_the_last(writer, planned):
    writer.append(*files("a", 5))
    assert planned(writer.table, pause_seconds=3600).ok()["wait-ms"] == 0
    writer.append(*files("a", 1), operation="replace")
    writer.append(*files("a", 1))
    assert 3000_000 < planned(writer.table, pause_seconds=3600).ok()["wait-ms"] <= 3600_000


def test_sort_keys_are_the_tables_columns(namespace, planned):
    nested = bodies.struct(bodies.column(4, "b.c", "int"))
    schema = bodies.struct(bodies.column(1, "id"), bodies.column(2, "top desc"), bodies.column(3, "a", nested))
    table = namespace.new_table("t", schema=schema, write_order=ORDERED)
    plan = planned(table, sort_by=" top desc,a.b.c  DESC ,\r\nid Asc\r\n").ok()
    keys = [(key["column"], key["descending"]) for key in plan["sort-by"]]
    assert keys == [(["top desc"], False), (["a", "b.c"], True), (["id"], False)]
    assert planned(table).ok()["strategy"] == "sort"
    assert planned(table, strategy="BinPack", sort_by="none").ok()["sort-by"] == []
    planned(table, sort_by="a").fails(400, containing="not a single value")
    planned(table, strategy="zorder", sort_by="id, a.b.c").fails(400, containing="no z-order by 'a.b.c'")


def test_no_filter_has_a_transform_of_a_column_that_a_spec_has_as_it_is(namespace, planned):
    def field(number, source, transform):
        return {"source-id": source, "field-id": number, "name": f"p{number}", "transform": transform}

    table = namespace.new_table(
        "t", partition_spec={"fields": [field(1000, 1, "bucket[4]"), field(1001, 2, "bucket[4]")]}
    )
    InsideWriter(table, [(1000, "int"), (1001, "int")]).append(*(data_file(f"{n}", 1, 2) for n in range(5)))

    def columns():
        return [each["column"] for each in planned(table).ok()["partitions"][0]["fields"]]

    assert columns() == [["id"], ["data"]]
    table.commit(bodies.update("add-spec", spec={"fields": [field(1002, 1, "identity")]})).ok()
    assert columns() == [["data"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort_by": "id; DROP TABLE t"}, "no column 'id; DROP TABLE t'"),
        ({"strategy": "sort"}, "no sort order"),
        ({"strategy": "zorder"}, "needs columns"),
        ({"strategy": "zorder", "sort_by": "id desc"}, "no direction"),
    ],
)
def test_an_impossible_order_is_named(table, planned, options, message):
    planned(table, **options).fails(400, containing=message)
    job = dry_run(table, **options)
    assert job["state"] == "failed"
    assert message in job["message"]


def test_a_missing_manifest_is_named(writer, planned):
    writer.append(*files("a", 5))
    path_of(writer.refs[0]["path"]).unlink()
    planned(writer.table).fails(422, containing=writer.refs[0]["path"])


@pytest.mark.parametrize("kind", [data_file, position_deletes])
@pytest.mark.parametrize(
    "path", ["{table}-other/f", "{table}/data/../../other/f", "{table}/f\0/../../f", "s3://other/f"]
)
def test_a_file_outside_the_table_is_named_and_nothing_is_planned(writer, planned, kind, path):
    """Even in a healthy partition, which a wide filter could take in."""
    writer.append(*files("a", 5))
    writer.append(kind(path.format(table=location_of(writer.table.directory())), "healthy"))
    planned(writer.table).fails(422, containing="which is outside the table's locations")
    assert "outside the table's locations" in dry_run(writer.table)["message"]
    writer.table.health().ok()


def test_files_in_a_tables_earlier_location_are_its_own(warehouse, writer, planned):
    writer.append(*files("a", 5))
    writer.table.commit(bodies.update("set-location", location=f"{warehouse.location}/moved")).ok()
    assert rewrites(planned(writer.table).ok()) == [("a", "small-files")]
