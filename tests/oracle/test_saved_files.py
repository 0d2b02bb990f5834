"""Metadata files as editors and other writers save them mean what the clean ones do."""

import codecs
import gzip
import json

import pytest

from oracle.dice import clone
from oracle.writers import SPELLINGS, plain_table, plain_view
from support import bodies
from support.files import location_of, put_file, read_metadata

TIME_MS = 1_700_000_000_000
OWNER = {"owner": "Zoë 😀"}


def compact(file):
    return json.dumps(file, separators=(",", ":"), ensure_ascii=False)


def from_windows(file):
    return codecs.BOM_UTF8 + (json.dumps(file, indent=2, ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()


SAVINGS = {
    "byte-order mark": (".metadata.json", lambda file: codecs.BOM_UTF8 + compact(file).encode()),
    "Windows": (".metadata.json", from_windows),
    "Jackson": (".metadata.json", lambda file: json.dumps(file, indent=2, separators=(",", " : ")).encode()),
    "sorted, with tabs": (".json", lambda file: f"\n{json.dumps(file, indent=chr(9), sort_keys=True)}\n\n".encode()),
    "escaped slashes": (".metadata.json", lambda file: json.dumps(file).replace("/", "\\/").encode()),
    "gzip": (".gz.metadata.json", lambda file: gzip.compress(compact(file).encode())),
    "gzip, old suffix": (".metadata.json.gz", lambda file: gzip.compress(compact(file).encode())),
    "gzip, no suffix": (".metadata.json", lambda file: gzip.compress(from_windows(file))),
    "gunzipped, not renamed": (".gz.metadata.json", lambda file: compact(file).encode()),
}


def plain_file(relation, version):
    location = location_of(relation.namespace.warehouse.directory / "theirs")
    return plain_table(location, version, TIME_MS) if version else plain_view(location, TIME_MS)


def register(relation, content, suffix=".metadata.json"):
    file = put_file(relation.namespace.warehouse.directory / f"theirs/metadata/v7{suffix}", content)
    return relation.register(location_of(file), overwrite=relation.collection == "tables")


def next_version(relation):
    """The file that a commit writes, without what depends on the time and on the last file's name."""
    pointer = relation.commit(bodies.set_properties({"a": "b"})).ok()["metadata-location"]
    return read_metadata(pointer) | {"last-updated-ms": None, "metadata-log": None}


def clean_result(relation, file):
    register(relation, compact(file).encode()).ok()
    result = next_version(relation)
    relation.drop().ok(204)
    return result


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", ["table", "view"])
def test_encodings(namespace, replica, kind, saving):
    relation = getattr(namespace, kind)("t")
    file = plain_file(relation, 2 if kind == "table" else None) | {"properties": OWNER}
    expected = clean_result(relation, file)
    suffix, save = SAVINGS[saving]

    assert register(relation, save(file), suffix).ok()["metadata"] == file
    assert relation.via(replica).metadata() == file
    assert next_version(relation) == expected


@pytest.mark.parametrize("habit", SPELLINGS, ids=lambda habit: habit.__name__)
def test_other_writers_spellings(namespace, replica, habit):
    for version in (1, 2, 3):
        table = namespace.table("t")
        file = plain_file(table, version)
        expected = clean_result(table, file)
        clean = clone(file)
        habit(file)
        assert register(table, compact(file).encode()).ok()["metadata"] == clean
        assert table.via(replica).metadata() == clean
        assert next_version(table) == expected
        table.drop().ok(204)


def test_clients_see_the_uuid_that_an_old_file_lacks(namespace, replica):
    table = namespace.table("t")
    file = plain_file(table, 1)
    del file["table-uuid"]
    uuid = register(table, compact(file).encode()).ok()["metadata"]["table-uuid"]
    assert table.via(replica).metadata()["table-uuid"] == uuid
    table.via(replica).commit(
        bodies.set_properties({"a": "b"}), require=[{"type": "assert-table-uuid", "uuid": uuid}]
    ).ok()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_wide_text_is_named_as_the_cause(namespace, encoding):
    table = namespace.table("t")
    content = compact(plain_file(table, 2)).encode(encoding)
    for saved in (content, gzip.compress(content)):
        register(table, saved).fails(400, containing="UTF-16")


def test_a_windows_code_page_is_named_as_the_cause(namespace):
    table = namespace.table("t")
    content = compact(plain_file(table, 2) | {"properties": {"owner": "Zoë"}}).encode("cp1252")
    register(table, content).fails(400, containing="not UTF-8")
