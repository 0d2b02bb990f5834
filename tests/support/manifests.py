"""Manifests of files that do not exist, for a table on the `file` driver. Only the field ids are the format's."""

import uuid

from support import avro, bodies
from support.files import location_of, path_of, put_file

EXISTING, ADDED, DELETED = range(3)
DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)


def _record(name, *fields):
    """Every field may be null."""
    members = [{"name": field, "type": ["null", kind], "field-id": number} for number, field, kind in fields]
    return {"type": "record", "name": name, "fields": members}


def _array(items):
    return {"type": "array", "items": items}


def _pairs(number, kind):
    return _array(_record(f"k{number}", (number, "key", "int"), (number + 1, "value", kind)))


def entry_schema(partition=()):
    """`partition` has each field's id and Avro type."""
    file = _record(
        "file",
        *[(134, "content", "int"), (100, "path", "string"), (101, "format", "string")],
        (102, "partition", _record("partition", *((n, f"é{i}", kind) for i, (n, kind) in enumerate(partition)))),
        *[(103, "rows", "long"), (104, "size", "long"), (109, "values", _pairs(119, "long"))],
        *[(110, "nulls", _pairs(121, "long")), (125, "lower", _pairs(126, "bytes"))],
        *[(128, "upper", _pairs(129, "bytes")), (132, "splits", _array("long")), (135, "keys", _array("int"))],
        *[(142, "first_row", "long"), (143, "refers", "string"), (144, "offset", "long"), (145, "span", "long")],
    )
    tracking = [(0, "status", "int"), (1, "snapshot", "long"), (3, "sequence", "long"), (4, "file_sequence", "long")]
    return _record("entry", *tracking, (2, "file", file))


_SUMMARY = _record(
    "summary", (509, "nulls", "boolean"), (510, "lower", "bytes"), (511, "upper", "bytes"), (518, "nans", "boolean")
)
LIST_SCHEMA = _record(
    "manifest",
    *[(500, "path", "string"), (501, "length", "long"), (502, "spec", "int"), (517, "content", "int")],
    *[(515, "sequence", "long"), (503, "snapshot", "long"), (504, "added", "int"), (505, "existing", "int")],
    *[(507, "partitions", _array(_SUMMARY)), (519, "key", "bytes"), (520, "first_row", "long")],
    *[(506, "deleted", "int"), (512, "added_rows", "long"), (513, "existing_rows", "long")],
    *[(514, "deleted_rows", "long"), (516, "least_sequence", "long")],
)


def _names(schema):
    """Of its fields at every depth, by id."""
    if isinstance(schema, str):
        return {}
    own = {schema["field-id"]: schema["name"]} if "field-id" in schema else {}
    parts = schema if isinstance(schema, list) else schema.get("fields", [schema.get("items") or schema["type"]])
    return own | {number: name for part in parts for number, name in _names(part).items()}


_NAMES = _names(entry_schema()) | _names(LIST_SCHEMA)


def read(content):
    """The header and records of a deflated manifest or list, by the names above."""
    return avro.read(content, _NAMES)


def data_file(path, *partition, rows=10, size=1000, bounds=None, nulls=None, **fields):
    """`bounds` has each column's lower and upper bound, in binary, and `nulls` its count."""

    def pairs(values):
        return [{"key": key, "value": value} for key, value in values.items()]

    file = {"path": path, "format": "PARQUET", "rows": rows, "size": size}
    file["partition"] = {f"é{i}": value for i, value in enumerate(partition)}
    for side, name in enumerate(("lower", "upper") if bounds else ()):
        file[name] = pairs({column: both[side] for column, both in bounds.items()})
    if nulls:
        file |= {"nulls": pairs(nulls), "values": pairs(dict.fromkeys(nulls, rows))}
    return file | fields


def position_deletes(path, *partition, **fields):
    return data_file(path, *partition, content=POSITION_DELETES, **fields)


def equality_deletes(path, *partition, keys=(1,), **fields):
    return data_file(path, *partition, content=EQUALITY_DELETES, keys=keys, **fields)


def deletion_vector(path, *partition, refers):
    return position_deletes(path, *partition, format="PUFFIN", refers=refers, offset=4, span=40)


def entry(file, status=ADDED, **fields):
    return {"status": status, "file": file} | fields


class Writer:
    """Commits snapshots. Each keeps the manifests of those before."""

    def __init__(self, table, partition=(), codec="deflate"):
        self.table = table
        self.schema = entry_schema(partition)
        self.codec = codec
        self.directory = table.directory() / "metadata"
        self.refs = []

    def store(self, content):
        return location_of(put_file(self.directory / f"{uuid.uuid4()}.avro", content))

    def fetch(self, location):
        return path_of(location).read_bytes()

    def read(self, location):
        return read(self.fetch(location))

    def catch_up(self):
        """Takes main's manifests for its own, after another's commit, and returns main's snapshot."""
        metadata = self.table.metadata()
        [snapshot] = (each for each in metadata["snapshots"] if each["snapshot-id"] == bodies.head_of(metadata))
        self.list = snapshot["manifest-list"]
        self.refs = self.read(self.list)[1]
        return snapshot

    def manifest(self, *files, schema=None, **fields):
        """Writes files or entries, and returns the manifest's record for a list."""
        entries = [file if "status" in file else entry(file) for file in files]
        content = avro.container(schema or self.schema, entries, self.codec)
        ref = {"path": self.store(content), "length": len(content), "spec": 0}
        for status, name in enumerate(("existing", "added", "deleted")):
            rows = [each["file"].get("rows") or 0 for each in entries if each["status"] == status]
            ref |= {name: len(rows), f"{name}_rows": sum(rows)}
        if numbers := [each["sequence"] for each in entries if each.get("sequence") is not None]:
            ref["least_sequence"] = min(numbers)
        return ref | {"content": int(any(each["file"].get("content") for each in entries))} | fields

    def commit(self, *refs, branch="main", operation="append", **fields):
        """Returns the snapshot's id."""
        commit = bodies.append(self.table.metadata(), branch, summary={"operation": operation})
        snapshot = commit["updates"][0]["snapshot"]
        inherited = dict.fromkeys(("sequence", "least_sequence"), snapshot.get("sequence-number"))
        inherited["snapshot"] = snapshot["snapshot-id"]
        self.refs = [inherited | ref for ref in refs] + self.refs
        snapshot["manifest-list"] = self.list = self.store(avro.container(LIST_SCHEMA, self.refs, self.codec))
        snapshot |= bodies.dashed(fields)
        self.table.send(commit).ok()
        return snapshot["snapshot-id"]

    def append(self, *files, **fields):
        return self.commit(self.manifest(*files), **fields)


class BucketWriter(Writer):
    """For a table in a scripted bucket."""

    def __init__(self, table, bucket):
        super().__init__(table)
        self.bucket = bucket
        self.prefix = table.metadata()["location"].removeprefix("s3://lake/")

    def store(self, content):
        key = f"{self.prefix}/metadata/{uuid.uuid4()}.avro"
        self.bucket.objects[key] = content
        return f"s3://lake/{key}"

    def fetch(self, location):
        return self.bucket.objects[location.removeprefix("s3://lake/")]
