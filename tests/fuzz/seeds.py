"""A target's first inputs and its dictionary, made from the project's tests and sources.

The first comment of fuzz_NAME.c names their sources, with a shell's braces and wildcards:

    seeds: test_x/KIND    what that unit test passes to KEEP_SEED
           test_x.c       each string in that test, or in a Python one
           openapi        a request for each operation
           manifests      Avro files, whole and as a schema with its records
           conf/x.conf    that file
    words: src/x.c        each short string there; those of the target itself are always taken

seeds/NAME has any further inputs, with a blank line between two, and a line "--" between the parts of one.
"""

import ast
import hashlib
import json
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support import ROOT, avro, bodies, contract, manifests, scaled, serac_binary
from support.environment import child_environment

HERE = Path(__file__).parent
PART_SEPARATOR = b"\x1e"
MAX_INPUT_BYTES = 4096
MAX_WORD_BYTES = 64
MAX_SEEDS_OF_A_TEST = scaled(40, 400)
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c"))


def _expand(word):
    if braces := re.search(r"\{(.*?)\}", word):
        for choice in braces[1].split(","):
            yield from _expand(word.replace(braces[0], choice, 1))
    else:
        yield word


def _named_sources(target, label):
    lines = re.findall(rf"^ \* {label}: (.*)", (HERE / f"fuzz_{target}.c").read_text(), re.MULTILINE)
    return [source for line in lines for word in line.split() for source in _expand(word)]


def _files(pattern):
    found = sorted(ROOT.glob(pattern))
    assert found, f"No file matches {pattern}"
    return found


def _strings_in(path):
    text = path.read_text()
    if path.suffix == ".py":
        values = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
        return [value.encode(errors="replace") for value in values if isinstance(value, str)]
    tokens = re.findall(r"""^#include.*|/\*(?s:.*?)\*/|'(?:\\.|[^'\\])+'|"((?:\\.|[^"\\\n])*)\"""", text, re.MULTILINE)
    tokens = (re.sub(r"(?<!\\)\\u(\w{4})", lambda code: chr(int(code[1], 16)), token) for token in tokens if token)
    return [token.encode().decode("unicode_escape").encode("latin-1", "replace") for token in tokens]


@cache
def _kept_by(unit_test):
    """{kind: inputs}. Whether the test passes is for `make test` to say."""
    with tempfile.TemporaryDirectory() as directory:
        program = serac_binary().parent / "tests" / "unit" / unit_test
        subprocess.run([program], env=child_environment(SERAC_TEST_SEEDS=directory), capture_output=True)
        return {kind.name: kind.read_bytes().split(b"\0") for kind in Path(directory).iterdir()}


def _as_heads_and_bodies(script):
    replies = (reply.partition(b"\r\n\r\n") for reply in script.split(PART_SEPARATOR))
    return PART_SEPARATOR.join(part for head, _, body in replies for part in (head, body))


def _requests():
    metadata = bodies.foreign_metadata("s3://lake/t")
    name = {"namespace": ["n"], "name": "t"}
    on_table = {"warehouse": "w", "namespace": ["n"], "table": "t", "privilege": "read", "principal": "ana"}
    change = {"updates": [bodies.set_properties({"write.data.path": "s3://lake/data"})]}
    creation = {"name": "new", "schema": bodies.SCHEMA, "location": "s3://lake/new"}
    registration = {"name": "new", "metadata-location": "s3://lake/t/0-table"}
    rename = {"source": name, "destination": name | {"name": "new"}}
    by_operation = {
        "createNamespace": {"namespace": ["new"], "properties": {"location": "s3://lake/n"}},
        "updateNamespaceProperties": {"updates": {"a": "b"}, "removals": ["c"]},
        "createTable": creation,
        "createView": creation | {"view-version": bodies.view_version()},
        "registerTable": registration,
        "registerView": registration | {"metadata-location": "s3://lake/t/0-view"},
        "commitTable": {"updates": bodies.append(metadata)["updates"]},
        "commitView": change,
        "commitTransaction": {"table-changes": [change | {"identifier": name}]},
        "renameTable": rename,
        "renameView": rename,
        "signRequest": {"method": "POST", "uri": "http://store.test/lake?delete", "headers": {"Accept": ["*/*"]}},
        "reportMetrics": {"report-type": "commit-report", "metrics": {"attempts": {"value": 1}}},
        "putWarehouse": {"location": "file:///x", "extra-locations": [], "purge-grace-seconds": 0},
        "putFunction": bodies.function(),
        "createPrincipal": {"name": "ana", "trusted-engine": True, "user-issuer": "corp"},
        "putPrincipal": {"client-id": "ana", "client-secret": "s" * 32, "overlap-seconds": 1},
        "grant": on_table,
        "revoke": on_table,
        "checkAccess": on_table | {"groups": ["g"]},
    }
    for description in ("catalog", "management"):
        for (method, template), operation in contract.ours(description).operations().items():
            path = re.sub(r"\{(.).*?\}", r"\1", template.replace("{id}", metadata["table-uuid"]))
            head = f"{method} {path}\nAuthorization: Bearer the-admin-token-s3cr3t\nHost: serac"
            body = by_operation.get(operation["operationId"], {"owner": "ana"} if path.endswith("owner") else {})
            yield head.encode() + PART_SEPARATOR + json.dumps(body).encode()


def _avro_files():
    partition = [(1000, "long"), (1001, "string")]
    file = manifests.data_file("s3://lake/t/a", 5, "é", bounds={1: (b"\1\0\0\0", b"\2\0\0\0")}, nulls={1: 0})
    ref = {"path": "s3://lake/t/m", "length": 9, "spec": 0, "partitions": [{"nulls": False, "lower": b"1234"}]}
    for schema, record in ((manifests.entry_schema(partition), manifests.entry(file)), (manifests.LIST_SCHEMA, ref)):
        yield (
            json.dumps(schema, separators=(",", ":")).encode()
            + PART_SEPARATOR
            + b"\2"
            + avro.encode(schema, record) * 2
        )
        for codec in avro.CODECS:
            yield avro.container(schema, [record] * 2, codec)


def _inputs_from(source):
    if source == "manifests":
        return list(_avro_files())
    if source == "openapi":
        return list(_requests())
    if not source.startswith("test_"):
        return [path.read_bytes() for path in _files(source)]
    if "/" not in source:
        return [text for path in _files(f"tests/*/{source}") for text in _strings_in(path)]
    unit_test, kind = source.split("/")
    return [_as_heads_and_bodies(kept) if kind == "replies" else kept for kept in _kept_by(unit_test)[kind]]


def _own_inputs(target):
    path = HERE / "seeds" / target
    paragraphs = path.read_bytes().removesuffix(b"\n").split(b"\n\n") if path.exists() else []
    return [paragraph.replace(b"\n--\n", PART_SEPARATOR) for paragraph in paragraphs]


def write_seeds(target, directory):
    directory.mkdir(parents=True, exist_ok=True)
    seeds = _own_inputs(target)
    for source in _named_sources(target, "seeds"):
        inputs = list(dict.fromkeys(_inputs_from(source)))
        seeds += inputs[:: len(inputs) // MAX_SEEDS_OF_A_TEST + 1] if source.startswith("test_") else inputs
    for seed in seeds:
        if len(seed) <= MAX_INPUT_BYTES:
            (directory / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def write_dictionary(target, path):
    files = [
        HERE / f"fuzz_{target}.c",
        *(file for source in _named_sources(target, "words") for file in _files(source)),
    ]
    # Messages have several spaces.
    words = {word for file in files for word in _strings_in(file) if word.count(b" ") < 2 and b"%s" not in word}
    words |= {PART_SEPARATOR, b"..", b"%2e", b"%2F", b"%00", b"%FF", "é".encode()}
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in sorted(words) if len(word) <= MAX_WORD_BYTES)
    path.write_text("".join(f'"{word}"\n' for word in escaped))
