"""Manifests and filters that would take minutes, or more memory than there is."""

import pytest

from support import Serac, avro, bodies, serac_binary, wait_until
from support.manifests import LIST_SCHEMA, Writer, data_file, entry, entry_schema, equality_deletes
from support.scans import both, longs, partitioned, planned, where

SCHEMA = entry_schema()
# The column of the filters comes last, so each predicate searches them all.
WIDE_BOUNDS = dict.fromkeys(range(2000, 0, -1), longs(1, 1))


def serve_like(server, **settings):
    return Serac.serve(server.settings["database_url"], file_roots=server.settings["file_roots"], **settings)


@pytest.fixture(scope="module")
def hasty(server):
    with serve_like(server, request_timeout_seconds=2) as running:
        yield running


def any_of(column, values):
    half = len(values) // 2
    if not half:
        return where(column, "eq", values[0])
    return both("or", any_of(column, values[:half]), any_of(column, values[half:]))


def repeated(schema, record, per_block, blocks):
    return avro.header(schema, "deflate") + avro.block(per_block, avro.CODECS["deflate"](record * per_block)) * blocks


def many(writer, file, count=250):
    content = repeated(SCHEMA, avro.encode(SCHEMA, entry(file)), 1, count)
    return {"path": writer.store(content), "spec": 0, "content": int("content" in file)}


def eventually(table, is_expected, **request):
    """On a busy machine the time can also run out before the plan has begun."""
    return wait_until(lambda: is_expected(reply := table.plan(**request)) and reply, "the reply", timeout=120)


def test_a_page_ends_among_files_that_are_slow_to_rule_out(table, hasty):
    writer = Writer(table)
    writer.commit(many(writer, data_file("a", bounds=WIDE_BOUNDS), 40))
    page = eventually(table.via(hasty), lambda reply: reply.status == 200, filter=any_of("id", range(2, 6000))).ok()
    assert page["file-scan-tasks"] == []
    assert 0 < int(page["plan-tasks"][0].split(".")[3]) < 40


def test_a_page_ends_among_manifests_that_are_slow_to_rule_out(namespace, hasty):
    writer = partitioned(namespace, "t", "long")
    lower, upper = longs(1, 1)
    ref = {"path": "/none", "spec": 0, "partitions": [{"lower": lower, "upper": upper}]}
    # Under TSan, merely reading the longer list would take all the time.
    thousands = 10 if b"__tsan_init" in serac_binary().read_bytes() else 100
    manifest_list = writer.store(repeated(LIST_SCHEMA, avro.encode(LIST_SCHEMA, ref), 1000, thousands))
    writer.table.send(bodies.append(writer.table.metadata(), manifest_list=manifest_list)).ok()
    table = writer.table.via(hasty)
    page = eventually(table, lambda reply: reply.status == 200, filter=any_of("x", range(2, 4000))).ok()
    assert page["file-scan-tasks"] == []
    assert 0 < int(page["plan-tasks"][0].split(".")[2]) < 1000 * thousands


def test_matching_deletes_ends_at_the_deadline(table, hasty):
    writer = Writer(table)
    writer.append(data_file("a"))
    writer.commit(many(writer, equality_deletes("d", bounds=WIDE_BOUNDS)))
    reply = eventually(
        table.via(hasty), lambda reply: b"were matched" in reply.body, filter=any_of("id", range(2, 4000))
    )
    reply.fails(429, containing=writer.refs[0]["path"])


def test_decoding_ends_at_the_deadline(table, hasty):
    """Each record is a megabyte of zeros and seven million nulls."""
    unknown = [{"name": "zeros", "type": "bytes"}, {"name": "nulls", "type": {"type": "array", "items": "null"}}]
    record = avro.encode(SCHEMA, entry(data_file("a"))) + avro.sized(bytes(1 << 20)) + avro.long(7_000_000) + b"\0"
    writer = Writer(table)
    path = writer.store(repeated(SCHEMA | {"fields": SCHEMA["fields"] + unknown}, record, 1, 1000))
    writer.commit({"path": path, "spec": 0})
    eventually(table.via(hasty), lambda reply: b"was decoded" in reply.body).fails(429, containing=path)


def test_manifests_that_do_not_fit_together_are_read_in_turn(table, server):
    """Each takes 6 MB of the 24 that requests have."""
    writer = Writer(table)
    record = avro.encode(SCHEMA, entry(data_file("out", bounds={1: longs(1, 1), 2: (bytes(5000), bytes(5000))})))
    large = [{"path": writer.store(repeated(SCHEMA, record, 50, 12)), "spec": 0} for _ in range(8)]
    writer.commit(*large, writer.manifest(data_file("in")))
    with serve_like(server, memory_mb=64, manifest_cache_mb=0) as small:
        assert planned(table.via(small), filter=where("id", "eq", 2)) == ["in"]
