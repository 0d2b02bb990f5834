"""Large bodies, files and replies, many at once, stay within the memory."""

import gzip
import json
import uuid
import zlib

import pytest

from overload.capped import MEGABYTE, MEMORY_MB
from overload.clients import Dawdlers, assert_refused_clearly, head, patiently, unchecked
from support import LONG, Serac, bodies, scaled
from support.bodies import set_properties, update
from support.concurrency import at_once
from support.crowd import add_crowd
from support.files import location_of, path_of, put_file
from support.metrics import Metrics

LARGEST_BODY = MEMORY_MB // 32 * MEGABYTE


def put_metadata(namespace, name, *, compress=False, raw=b"", **fields):
    """The location of a new table's file. `raw` is more members, as text."""
    directory = namespace.warehouse.directory / name
    text = json.dumps(bodies.foreign_metadata(location_of(directory), **fields)).encode()
    text = text[:-1] + (raw and b"," + raw) + b"}"
    file = directory / "metadata" / f"00000-{uuid.uuid4()}.metadata.json"
    return location_of(put_file(file, gzip.compress(text, 1) if compress else text))


def large_table(server, namespace, name, megabytes):
    """Its snapshots, numbered from 1, have 64 KiB each."""
    summary = {"operation": "append", "note": "x" * (MEGABYTE // 16 - 200)}
    snapshots = [
        {"snapshot-id": number, "sequence-number": 0, "timestamp-ms": 1, "manifest-list": "list", "summary": summary}
        for number in range(1, 16 * megabytes + 1)
    ]
    body = {"name": name, "metadata-location": put_metadata(namespace, name, snapshots=snapshots)}
    assert unchecked(server, "POST", f"{namespace.path}/register", body).status == 200
    return namespace.table(name)


def assert_each_is(status, replies, containing=""):
    """Or a refusal for now, though not all of them."""
    for reply in replies:
        if reply.status == 429:
            assert_refused_clearly(reply)
        else:
            assert reply.status == status and containing.encode() in reply.body, reply
    assert status in {reply.status for reply in replies}


@pytest.mark.parametrize(
    ("field", "status", "said"),
    [
        (b'"' + b"x" * (LARGEST_BODY - 100) + b'"', 200, ""),
        (b"[" + b'{"a":{"a":{"a":{}}}},' * 13_000 + b"0]", 200, ""),
        (b"[" + b"{}," * 1_000_000 + b"0]", 413, "JSON values"),
        (b"[" * 2_000_000, 400, "nested"),
        (b" " * 2 * LARGEST_BODY, 413, "larger than the limit"),
    ],
    ids=["largest", "most values", "too many values", "too deep", "too large"],
)
def test_many_large_bodies_at_once(table, field, status, said):
    body = b'{"requirements": [], "updates": [], "unknown": ' + field + b"}"
    replies = at_once(lambda _: table.send(body), range(scaled(24, 200)))
    assert_each_is(status, [*replies, patiently(lambda: table.send(body))], said)


def test_a_gzip_bomb_is_neither_registered_nor_loaded(server, namespace, table):
    packer = zlib.compressobj(1, wbits=31)
    bomb = b"".join(packer.compress(b" " * MEGABYTE) for _ in range(scaled(300, 2000))) + packer.flush()
    location = location_of(put_file(namespace.warehouse.directory / "bomb/metadata/1.gz.metadata.json", bomb))
    replies = at_once(lambda number: namespace.table(f"t{number}").register(location), range(32))
    assert_each_is(413, [*replies, namespace.table("t").register(location)], "memory_mb")

    # A writer may put one in place of a file that the cache has lost.
    path_of(table.pointer()).write_bytes(bomb)
    for number in range(4):
        large_table(server, namespace, f"large{number}", 8)
    assert_each_is(500, at_once(lambda _: table.load(), range(8)), "changed after it was committed")


@pytest.mark.parametrize(
    "members",
    [b'"unknown":[' + b"{}," * 3_000_000 + b"0]", b'"snapshots":[{"a":[' + b"[]," * 3_000_000 + b"0]}]"],
    ids=["in a field", "in a snapshot"],
)
def test_a_small_file_with_a_huge_tree(namespace, members):
    location = put_metadata(namespace, "t", raw=members, compress=True)
    namespace.table("t").register(location).fails(413, containing="memory_mb")


def test_commits_to_many_large_tables_at_once(server, namespace):
    tables = [large_table(server, namespace, f"t{number}", 6) for number in range(scaled(12, 64))]
    commit = {"requirements": [], "updates": [set_properties({"a": "b"})]}
    for reply in at_once(lambda table: patiently(lambda: unchecked(server, "POST", table.path, commit)), tables):
        assert reply.status == 200 and b'"a":"b"' in reply.body


@pytest.mark.parametrize("settings", [{"request_timeout_seconds": 3600}])
def test_slow_readers_of_large_tables(server, namespace, table):
    tables = [large_table(server, namespace, f"t{number}", 8) for number in range(scaled(12, 40))]
    with Dawdlers(server.url, "read") as readers:
        for large in tables:
            # The slow one then finds the file in the cache, and holds it after the cache has let it go.
            unchecked(server, "GET", large.path)
            readers.add(head(server, "GET", large.path))
            if not LONG and Metrics(server).total("serac_request_duration_seconds_count", status="429"):
                break
        table.append()
        assert patiently(lambda: unchecked(server, "GET", tables[-1].path)).status == 200
        assert Metrics(server).total("serac_request_duration_seconds_count", status="429") > 0


def test_slow_readers_of_a_long_listing(server, database, namespace):
    server.client.put("/management/v1/principals/owner", {}).ok()
    add_crowd(database, namespace.warehouse.name, namespaces=1, tables=20_000, owner="owner", reader="nobody")
    crowd = namespace.warehouse.namespace("crowd_00001")
    with Dawdlers(server.url, "read") as readers:
        for _ in range(scaled(40, 200)):
            readers.add(head(server, "GET", f"{crowd.path}/tables"))
        assert len(patiently(lambda: server.client.get(f"{crowd.path}/tables")).ok()["identifiers"]) == 20_000


def test_a_table_stops_growing_while_it_can_still_shrink(server, database, tmp_path, namespace):
    table = large_table(server, namespace, "t", 12)
    table.commit(set_properties({"a": "x" * MEGABYTE})).fails(400, containing="raise memory_mb")
    with Serac.serve(database, file_roots=tmp_path, memory_mb=32) as tiny:
        table.via(tiny).commit(set_properties({"a": "b"})).fails(500, containing="memory_mb")
    with Serac.serve(database, file_roots=tmp_path, memory_mb=MEMORY_MB, cache_mb=0) as cold:
        table.via(cold).commit(update("remove-snapshots", snapshot_ids=[1])).ok()


def test_a_table_over_the_limit_can_shrink_in_steps(server, database, tmp_path, namespace):
    table = large_table(server, namespace, "t", 12)
    with Serac.serve(database, file_roots=tmp_path, memory_mb=110) as smaller:
        table.via(smaller).commit(set_properties({"a": "b"})).fails(400, containing="raise memory_mb")
        table.via(smaller).commit(update("remove-snapshots", snapshot_ids=[1])).ok()
        assert len(table.load().body) > 11 * MEGABYTE


def test_a_registered_file_too_large_to_parse_still_loads(server, database, tmp_path, namespace):
    table = large_table(server, namespace, "t", 12)
    with Serac.serve(database, file_roots=tmp_path, memory_mb=48) as smaller:
        assert table.via(smaller).snapshot_ids() == table.snapshot_ids()
