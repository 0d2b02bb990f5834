"""Which files a filter keeps, what is left of it, and which deletes apply."""

import math
import struct
import uuid

import pytest

from support import avro, bodies
from support.manifests import (
    Writer,
    data_file,
    deletion_vector,
    entry,
    entry_schema,
    equality_deletes,
    position_deletes,
)
from support.scans import both, longs, partitioned, planned, tasks_of, where

V3 = {"properties": {"format-version": "3"}}
ID = {"type": "reference", "name": "id"}
A_UUID = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
FIXED_16 = {"type": "fixed", "name": "f", "size": 16}
DECIMAL = {"type": "fixed", "name": "d", "size": 4, "logicalType": "decimal"}


def applied(name, *arguments, catalog="iceberg_functions"):
    return {"type": "apply", "function": {"catalog": catalog, "identifier": [name]}, "arguments": arguments}


@pytest.fixture
def low_and_high(table):
    low = data_file("low", bounds={1: longs(0, 9), 2: (b"apple", b"apricot")}, nulls={2: 0})
    Writer(table).append(low, data_file("high", bounds={1: longs(10, 19)}, nulls={2: 10}), data_file("unknown"))


def test_each_form_of_predicate_prunes_by_metrics(table, low_and_high):
    for predicate, kept in [
        (where("id", "lt", 10), ["low"]),
        (where("id", "in", [12, 40]), ["high"]),
        (where("id", "eq", {"type": "literal", "value": 3.0}), ["low"]),
        (where("id", "eq", 3.5), ["high", "low"]),
        (where("data", "is-null"), ["high"]),
        (where("data", "starts-with", "apr"), ["low"]),
        (where("data", "not-starts-with", "ap"), ["high"]),
        ({"type": "not", "child": both("or", where("id", "lt", 10), where("id", "gt", 30))}, ["high"]),
        (both("gt", ID, 9), ["high"]),
        (both("gt", 10, {"type": "reference", "id": 1}), ["low"]),
        (both("lt-eq", 10, ID), ["high"]),
        ({"type": "in", "child": ID, "values": {"type": "literals", "values": [3], "data-type": "long"}}, ["low"]),
        (both("eq", applied("truncate", 10, ID), 10), ["high"]),
        (where({"type": "transform", "transform": "truncate[10]", "term": "id"}, "eq", 0), ["low"]),
        (both("eq", applied("truncate", 10, ID, catalog="mine"), 10), ["high", "low"]),
        (both("eq", ID, ID), ["high", "low"]),
        ({"type": "true"}, ["high", "low"]),
    ]:
        assert planned(table, filter=predicate) == [*kept, "unknown"], predicate
    for nothing in (False, where("id", "is-null"), where("id", "IN", [])):
        assert planned(table, filter=nothing) == []


def test_a_bad_filter_names_its_fault(table):
    widest = True
    for _ in range(14):
        widest = both("or", widest, widest)
    for predicate, message in [
        (where("ID", "eq", 1), "Cannot find field 'ID'"),
        (where("id", "eq", "one"), '"one" is not a valid long'),
        (where("id", "eq"), "use is-null"),
        (where("id", "in", 1), "list of literals"),
        (where("id", "like", 1), "Unknown predicate 'like'"),
        (where("id", "is-nan"), "Cannot use is-nan on 'id'"),
        (where("id", "starts-with", "1"), "Cannot use starts-with on 'id'"),
        (both("eq", applied("day", ID), 1), "Cannot apply day to 'id'"),
        ({"type": "and", "left": True}, "must be true, false or an object"),
        ("id > 5", "must be true, false or an object"),
        (widest, "more than 10000 predicates"),
    ]:
        table.plan(filter=predicate).fails(400, containing=message)


def test_letter_case_is_folded_beyond_ascii(namespace):
    nested = bodies.struct(bodies.column(1, "Öl", bodies.struct(bodies.column(2, "Preis", "long"))))
    table = namespace.new_table("t", schema=nested)
    Writer(table).append(data_file("a", bounds={2: longs(1, 1)}), data_file("b", bounds={2: longs(2, 2)}))
    assert planned(table, filter=where("öL.PREIS", "eq", 2), case_sensitive=False) == ["b"]


# The hashes are the specification's own examples; with this many buckets, a bucket is a hash without its sign.
@pytest.mark.parametrize(
    ("source", "literal", "hashed"),
    [
        ("int", 34, 2017239379),
        ("decimal(9, 2)", "14.20", -500754589),
        ("decimal(9, 2)", 14.2, -500754589),
        ("date", "2017-11-16", -653330422),
        ("time", "22:31:08", -662762989),
        ("timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810),
        ("timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810),
        ("string", "iceberg", 1210000089),
        ("uuid", A_UUID, 1488055340),
        ("binary", "00010203", -188683207),
    ],
)
def test_buckets(namespace, source, literal, hashed):
    writer = partitioned(namespace, "t", source, f"bucket[{2**31 - 1}]", "int", **V3)
    writer.append(data_file("hit", hashed % 2**31), data_file("miss", 1))
    assert planned(writer.table, filter=where("x", "eq", literal)) == ["hit"]


@pytest.mark.parametrize(
    ("source", "avro_type", "stored", "shown"),
    [
        ("boolean", None, True, True),
        ("double", "float", 0.5, 0.5),
        ("double", None, -math.inf, "-Infinity"),
        ("decimal(9, 3)", DECIMAL, (-50).to_bytes(4, "big", signed=True), "-0.050"),
        ("date", "int", -719529, "-0001-12-31"),
        ("time", "long", 3_723_000_004, "01:02:03.000004"),
        ("timestamptz", "long", -1, "1969-12-31T23:59:59.999999+00:00"),
        ("timestamp_ns", "long", 1, "1970-01-01T00:00:00.000000001"),
        ("uuid", FIXED_16, uuid.UUID(A_UUID).bytes, A_UUID),
        ("binary", "bytes", b"\0\xff", "00FF"),
        ("string", None, 'é"', 'é"'),
    ],
)
def test_a_partition_value_is_written_as_a_filter_reads_it(namespace, source, avro_type, stored, shown):
    writer = partitioned(namespace, "t", source, avro_type=avro_type, **V3)
    writer.append(data_file("a", stored), data_file("null", None))
    [task] = tasks_of(writer.table.plan_pages(filter=where("x", "eq", shown))).values()
    assert (task["data-file"]["partition"], task["residual-filter"]) == ([shown], True)


@pytest.mark.parametrize(("length", "header"), [(b"\6", "iceberg.schema"), (b"", "iceberg.schema"), (b"", "other")])
def test_java_may_put_a_length_before_a_fixed_partition_value(namespace, length, header):
    writer = partitioned(namespace, "t", "fixed[3]", avro_type=FIXED_16 | {"size": 3})
    content = avro.container(writer.schema, [entry(data_file("a", length + b"\6\1\x80"))], **{header: "{}"})
    writer.commit(writer.manifest(data_file("a", b"abc"), path=writer.store(content), length=len(content)))
    [task] = tasks_of(writer.table.plan_pages()).values()
    assert (task["data-file"]["partition"], task["data-file"]["record-count"]) == (["060180"], 10)


def test_the_residual_is_what_the_partition_does_not_settle(namespace):
    writer = partitioned(namespace, "t", "timestamp", "day", "int")
    writer.append(*(data_file(f"day {day}", day) for day in range(4)), data_file("null", None))
    from_noon, positive = where("x", "gt-eq", "1970-01-02T12:00:00"), where("id", "gt", 0)

    def residuals(predicate):
        return {
            path: task["residual-filter"] for path, task in tasks_of(writer.table.plan_pages(filter=predicate)).items()
        }

    assert residuals(from_noon) == {"day 1": from_noon, "day 2": True, "day 3": True}
    assert residuals(both("or", from_noon, positive))["day 0"] == positive
    not_from_noon = {"type": "not", "child": from_noon}
    assert residuals(not_from_noon) == {"day 0": True, "day 1": not_from_noon, "null": not_from_noon}


def test_summaries_spare_a_manifest_from_being_read(namespace):
    writer = partitioned(namespace, "t", "long")
    lower, upper = longs(5, 6)
    absent = writer.manifest(data_file("b", 5), partitions=[{"nulls": False, "lower": lower, "upper": upper}])
    absent["path"] += ".absent"
    writer.commit(writer.manifest(data_file("a", 1), partitions=[{"nulls": False}]), absent)
    assert planned(writer.table, filter=where("x", "lt", 5)) == ["a"]
    writer.table.plan(filter=where("x", "lt-eq", 5)).fails(422, containing=absent["path"])


def test_old_bounds_are_read_as_the_promoted_type(namespace):
    columns = [bodies.column(1, "n", "long"), bodies.column(2, "r", "double"), bodies.column(3, "t", "timestamp")]
    table = namespace.new_table("t", schema=bodies.struct(*columns))
    old = {1: struct.pack("<i", -2), 2: struct.pack("<f", -0.0), 3: struct.pack("<i", 1)}
    Writer(table).append(data_file("a", bounds={column: (bound, bound) for column, bound in old.items()}))
    for column, inside, outside in [("n", -2, 2**32 - 2), ("r", 0.0, 0.1), ("t", "1970-01-02", "1970-01-01")]:
        assert planned(table, filter=where(column, "eq", inside)) == ["a"]
        assert planned(table, filter=where(column, "eq", outside)) == []


def test_a_name_that_two_schemas_dispute_prunes_nothing(table, low_and_high):
    swapped = bodies.struct(bodies.column(1, "old", "long", required=True), bodies.column(3, "id", "long"))
    table.commit(bodies.update("add-schema", schema=swapped), bodies.update("set-current-schema", schema_id=-1)).ok()
    assert len(planned(table, filter=where("id", "is-null"), use_snapshot_schema=True)) == 3
    assert planned(table, filter=where("old", "lt", 5), use_snapshot_schema=True) == ["low", "unknown"]


def test_a_disputed_name_gets_the_statistics_of_both_columns(table):
    Writer(table).append(data_file("a", bounds={1: longs(0, 9), 2: (b"a", b"b")}))
    swapped = bodies.struct(bodies.column(1, "data", "long", required=True), bodies.column(2, "id", "string"))
    table.commit(bodies.update("add-schema", schema=swapped), bodies.update("set-current-schema", schema_id=-1)).ok()
    [task] = tasks_of(table.plan_pages(stats_fields=["id"], use_snapshot_schema=True)).values()
    assert task["data-file"]["lower-bounds"]["keys"] == [1, 2]


def test_a_null_or_a_nan_matches_a_negated_inequality(namespace):
    writer = partitioned(namespace, "t", "double")
    writer.append(*(data_file(str(x), x, bounds={1: longs(0, 9)}, nulls={1: 0}) for x in (None, math.nan, 1.0, 9.0)))
    writer.append(data_file("null id", 5.0, bounds={1: longs(0, 9)}, nulls={1: 1}))
    for predicate, kept in [
        (where("x", "lt", 7), ["9.0", "None", "nan"]),
        (where("x", "gt", 3), ["1.0", "None", "nan"]),
        (where("id", "lt", 10), ["null id"]),
    ]:
        assert planned(writer.table, filter={"type": "not", "child": predicate}) == kept


def test_only_a_null_fails_a_comparison_with_a_number_beyond_its_type(namespace):
    writer = partitioned(namespace, "t", "int")
    writer.append(data_file("one", 1), data_file("null", None))
    assert planned(writer.table, filter={"type": "not", "child": where("x", "lt", 2**40)}) == ["null"]


def test_a_file_of_nulls_has_no_nan_to_delete(namespace):
    writer = partitioned(namespace, "t", "double", "void")
    writer.append(data_file("nulls", None, nulls={2: 10}), data_file("mixed", None, nulls={2: 5}))
    writer.append(equality_deletes("keys", None, keys=(2,), nulls={2: 0}))
    deletes = {path: task["deletes"] for path, task in tasks_of(writer.table.plan_pages()).items()}
    assert deletes == {"nulls": [], "mixed": ["keys"]}


def test_the_largest_float_prunes_as_java_writes_it(namespace):
    writer = partitioned(namespace, "t", "float")
    writer.append(data_file("one", 1.0), data_file("largest", 3.4028234663852886e38))
    assert planned(writer.table, filter=where("x", "eq", 3.4028235e38)) == ["largest"]


def test_deletes_apply_by_partition_file_and_sequence_number(namespace):
    writer = partitioned(namespace, "t", "long", **V3)
    table = writer.table
    writer.append(data_file("one", 1), data_file("vectored", 1), data_file("two", 2, bounds={1: longs(0, 5)}))
    by_bounds = position_deletes("by bounds", 2, bounds={2147483546: (b"two", b"two")})
    far_keys = equality_deletes("far keys", 2, bounds={1: longs(6, 9)}, nulls={1: 0})
    together = [position_deletes("positions", 1), equality_deletes("keys", 1), by_bounds, far_keys]
    # An int that has been promoted is the same partition.
    writer.commit(
        writer.manifest(data_file("same commit", 1)), writer.manifest(*together, schema=entry_schema([(1000, "int")]))
    )
    table.commit(bodies.update("add-spec", spec={"fields": []})).ok()
    everywhere = writer.manifest(equality_deletes("global"), schema=entry_schema(), spec=1)
    writer.commit(writer.manifest(deletion_vector("vector", 1, refers="vectored")), everywhere)
    writer.append(data_file("later", 1))

    assert {path: task["deletes"] for path, task in tasks_of(table.plan_pages()).items()} == {
        "one": ["global", "keys", "positions"],
        "vectored": ["global", "keys", "vector"],
        "two": ["by bounds", "global"],
        "same commit": ["global", "positions"],
        "later": [],
    }
    writer.append(deletion_vector("another", 1, refers="vectored"))
    table.plan().fails(422, containing="second deletion vector")


@pytest.mark.parametrize("naming", [deletion_vector, position_deletes])
@pytest.mark.parametrize(("transform", "avro_type"), [("identity", "long"), ("bucket[8]", "int")])
def test_a_delete_that_has_lost_its_partition_value_finds_its_file_by_path(namespace, naming, transform, avro_type):
    writer = partitioned(namespace, "t", "long", transform, avro_type, **V3)
    writer.append(data_file("a", 5), data_file("b", 5))
    table, update = writer.table, bodies.update
    table.commit(update("add-spec", spec={"fields": []}), update("set-default-spec", spec_id=-1)).ok()
    without_source = bodies.struct(bodies.column(1, "id", "long"))
    table.commit(update("add-schema", schema=without_source), update("set-current-schema", schema_id=-1)).ok()
    deletes = writer.manifest(naming("d", None, refers="a"), equality_deletes("of the null partition", None))
    pinned = {"snapshot_id": writer.commit(deletes, schema_id=1), "use_snapshot_schema": True}
    for schema_id in (1, 0):
        table.commit(update("set-current-schema", schema_id=schema_id)).ok()
        tasks = tasks_of(table.plan_pages(**pinned))
        assert {path: task["deletes"] for path, task in tasks.items()} == {"a": ["d"], "b": []}


@pytest.mark.parametrize(
    ("source", "avro_type", "values", "literal", "kept"),
    [
        ("double", None, (0.5, 1.5), "1.5", ["second"]),
        ("float", None, (0.1, 1.5), "0.10", ["first"]),
        ("long", None, (1, 2), "2", ["second"]),
        ("int", None, (1, 2), "1.5", ["first", "second"]),
        ("boolean", None, (False, True), "TRUE", ["second"]),
        ("date", "int", (0, 1), "1970-01-02T00:00:00", ["first", "second"]),
    ],
)
def test_a_constant_may_be_the_text_that_pyiceberg_sends(namespace, source, avro_type, values, literal, kept):
    writer = partitioned(namespace, "t", source, avro_type=avro_type)
    writer.append(*map(data_file, ("first", "second"), values))
    assert planned(writer.table, filter=where("x", "eq", literal)) == kept
    writer.table.plan(filter=where("x", "eq", "null")).fails(400, containing=f'"null" is not a valid {source}')


def test_todays_names_still_serve_once_a_pinned_snapshot_is_no_longer_the_newest(table):
    writer = Writer(table)
    pinned = {"snapshot_id": writer.append(data_file("a", bounds={1: longs(0, 9)}, nulls={1: 0}))}
    renamed = bodies.struct(bodies.column(1, "old", "long", required=True), bodies.column(3, "id", "long"))
    table.commit(bodies.update("add-schema", schema=renamed), bodies.update("set-current-schema", schema_id=-1)).ok()
    writer.append(data_file("b"))
    for predicate in (where("id", "is-null"), where("old", "lt", 5)):
        assert planned(table, filter=predicate, use_snapshot_schema=True, **pinned) == ["a"]
