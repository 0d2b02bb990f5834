"""Manifests as writers leave them, and damaged or hostile ones."""

import zlib

import pytest

from support import avro, bodies
from support.files import path_of, write_foreign_table
from support.manifests import EXISTING, LIST_SCHEMA, Writer, data_file, entry, entry_schema, position_deletes
from support.scans import partitioned, planned

SCHEMA = entry_schema()
RECORD = avro.encode(SCHEMA, entry(data_file("a")))


def with_field(avro_type):
    return SCHEMA | {"fields": [*SCHEMA["fields"], {"name": "unknown", "type": avro_type}]}


def doubling(levels):
    """A record with no bytes, and two to the power `levels` values."""
    inner = {"type": "record", "name": "r0", "fields": []}
    for level in range(levels):
        fields = [{"name": "a", "type": inner}, {"name": "b", "type": f"r{level}"}]
        inner = {"type": "record", "name": f"r{level + 1}", "fields": fields}
    return inner


def manifest_of(**fields):
    return avro.container(SCHEMA, [entry(data_file("a") | fields)])


def bomb():
    compressor = zlib.compressobj(1, wbits=-15)
    megabyte = compressor.compress(bytes(1 << 20)) + compressor.flush(zlib.Z_FULL_FLUSH)
    return avro.header(SCHEMA, "deflate") + avro.block(1, megabyte * 1000)


DAMAGE = {
    "empty": (b"", "not an Avro file"),
    "cut header": (avro.header(SCHEMA)[:-3], "header is damaged"),
    "cut block": (manifest_of()[:-1], "block is damaged"),
    "codec": (avro.header(SCHEMA, "bzip2"), "codec"),
    "bad deflate": (avro.header(SCHEMA, "deflate") + avro.block(1, RECORD), "deflate data is damaged"),
    "cut deflate": (avro.header(SCHEMA, "deflate") + avro.block(1, avro.CODECS["deflate"](RECORD)[:-3]), "is damaged"),
    "bad zstd": (avro.header(SCHEMA, "zstandard") + avro.block(1, avro.CODECS["zstandard"](RECORD)[:-1]), "damaged"),
    "checksum": (avro.header(SCHEMA, "snappy") + avro.block(1, avro.CODECS["snappy"](RECORD)[:-4] + b"0000"), "snappy"),
    "snappy claim": (avro.header(SCHEMA, "snappy") + avro.block(1, b"\xff\xff\xff\xff\x0f0000"), "expands to more"),
    "bomb": (bomb(), "expands to more than 128 MB"),
    "long block": (avro.header(SCHEMA, "deflate") + avro.block(1, bytes((16 << 20) + 1)), "has more than 16 MB"),
    "fewer records": (avro.header(SCHEMA) + avro.block(2**62, RECORD), "record is damaged"),
    "more records": (avro.header(SCHEMA) + avro.block(1, RECORD * 2), "record is damaged"),
    "endless array": (
        avro.header(with_field({"type": "array", "items": "null"})) + avro.block(1, RECORD + avro.long(2**62)),
        "record is damaged",
    ),
    "doubling type": (avro.header(with_field(doubling(30))) + avro.block(1, RECORD), "record is damaged"),
    "deep type": (avro.header(with_field(doubling(40))), "schema is damaged"),
    "recursive type": (avro.header(with_field("entry")), "schema is damaged"),
    "no path": (manifest_of(path=None), "lacks a required field"),
    "bad path": (manifest_of(path=b"\xff"), "not UTF-8"),
    "format": (manifest_of(format="CSV"), "unknown status, content or file format"),
    "a delete": (avro.container(SCHEMA, [entry(position_deletes("d"))]), "only data files"),
    "no sequence number": (avro.container(SCHEMA, [entry(data_file("a"), EXISTING)]), "no sequence number"),
    "a list": (avro.container(LIST_SCHEMA, [{"path": "a"}]), "lacks a required field"),
}


@pytest.mark.parametrize("codec", avro.CODECS)
def test_every_codec(table, codec):
    paths = sorted(f"s3://lake/{number}" for number in range(250))
    Writer(table, codec=codec).append(*map(data_file, paths))
    assert planned(table) == paths


@pytest.mark.parametrize("padding", [40_000, 5_000_000])
def test_a_block_may_expand_far_and_have_bytes_after_its_deflate_data(table, padding):
    """Avro's Python library leaves three bytes of zlib's checksum there."""
    schema, writer = with_field("bytes"), Writer(table)
    blocks = b"".join(
        avro.block(1, zlib.compress(avro.encode(SCHEMA, entry(data_file(path))) + avro.sized(bytes(size)))[2:-1])
        for path, size in (("a", 1), ("b", padding), ("c", 1))
    )
    writer.commit({"path": writer.store(avro.header(schema, "deflate") + blocks), "spec": 0})
    assert planned(table) == ["a", "b", "c"]


def test_unknown_fields_of_every_type_are_skipped(table):
    kinds = ["double", {"type": "map", "values": "float"}, {"type": "enum", "name": "e"}, "e", "boolean"]
    unknown = {"type": "record", "name": "u", "fields": [{"name": "f", "type": kind} for kind in kinds]}
    sized_block = avro.long(-1) + avro.long(6) + avro.sized(b"k") + bytes(4) + b"\0"
    content = avro.header(with_field(unknown)) + avro.block(1, RECORD + bytes(8) + sized_block + b"\2\2\1")
    writer = Writer(table)
    writer.commit({"path": writer.store(content), "spec": 0})
    assert planned(table) == ["a"]


def test_a_first_version_snapshot_may_name_its_manifests(warehouse, namespace):
    directory = warehouse.directory / "old"
    manifest = directory / "metadata" / "m.avro"
    snapshot = {"snapshot-id": 1, "timestamp-ms": 1, "manifests": [f"file:{manifest}"]}
    pointer = write_foreign_table(directory, format_version=1, snapshots=[snapshot], current_snapshot_id=1)
    manifest.write_bytes(avro.container(SCHEMA, [entry(data_file("a"), EXISTING)], **{"partition-spec-id": "0"}))
    namespace.table("old").register(pointer).ok()
    assert planned(namespace.table("old")) == ["a"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_manifest_fails_the_plan_and_is_named(table, damage):
    content, message = DAMAGE[damage]
    writer = Writer(table)
    path = writer.store(content)
    writer.commit(writer.manifest(data_file("sound")), {"path": path, "spec": 0})
    reply = table.plan()
    reply.fails(422, containing=f"Cannot use the manifest {path}: ")
    reply.fails(422, containing=message)


def test_a_manifest_cut_between_blocks_gives_no_partial_plan(table):
    writer = Writer(table)
    ref = writer.manifest(*(data_file(str(number)) for number in range(150)))
    path = path_of(ref["path"])
    whole = path.read_bytes()
    path.write_bytes(whole[:-1].rpartition(avro.SYNC)[0] + avro.SYNC)
    writer.commit(ref)
    table.plan().fails(422, containing="cut short")
    path.write_bytes(whole)
    assert len(planned(table)) == 150


@pytest.mark.parametrize("blocks_kept", [0, 1])
def test_a_list_cut_between_blocks_gives_no_partial_plan(table, blocks_kept):
    writer = Writer(table)
    ref = writer.manifest(data_file("a"), key=b"", partitions=[{"lower": bytes(200)}])
    writer.commit(*[ref] * 150, summary={"operation": "append", "total-data-files": "150"})
    path = path_of(writer.list)
    whole = path.read_bytes()
    path.write_bytes(avro.SYNC.join([*whole.split(avro.SYNC)[: 1 + blocks_kept], b""]))
    table.plan().fails(422, containing=f"{writer.list}: it is cut short")
    path.write_bytes(whole)
    assert len(table.plan().ok()["file-scan-tasks"]) == 150


def test_partitions_must_fit_the_spec(namespace):
    for number, (field, value, message) in enumerate(
        [((1000, "string"), "5", "not a valid long"), ((1001, "long"), 5, "lacks the partition field 1000")]
    ):
        writer = partitioned(namespace, f"t{number}", "long")
        writer.commit(writer.manifest(data_file("a", value), schema=entry_schema([field])))
        writer.table.plan().fails(422, containing=message)
    writer.commit(writer.manifest(data_file("a", 5), spec=7))
    writer.table.plan().fails(422, containing="no partition spec 7")


def test_a_missing_or_damaged_list_is_named(table):
    table.append()
    table.plan().fails(422, containing=".avro: it does not exist")
    writer = Writer(table)
    for path in (None, "/" + "a" * 2048):
        writer.refs = []
        writer.commit({"path": path, "spec": 0})
        table.plan().fails(422, containing=f"Cannot use the manifest list {writer.list}: an entry lacks")


def test_another_tables_manifests_are_not_read_even_when_cached(namespace, table):
    theirs = Writer(namespace.new_table("secret"))
    theirs.append(data_file("secret"))
    assert planned(theirs.table) == ["secret"]
    table.send(bodies.append(table.metadata(), manifest_list=theirs.list)).ok()
    table.plan().fails(422, containing="outside the table's locations")

    for path in (theirs.refs[0]["path"], theirs.list.replace("/secret", f"/{table.directory().name}/../secret")):
        Writer(table).commit(theirs.refs[0] | {"path": path})
        table.plan().fails(422, containing=path)


def test_encrypted_manifests_are_left_to_engines(table):
    writer = Writer(table)
    writer.commit(writer.manifest(data_file("a"), key=b"k"))
    table.plan().fails(406, "UnsupportedOperationException", "encrypted")
