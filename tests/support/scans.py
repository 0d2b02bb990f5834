"""Filters, and reading the pages of a plan."""

import struct

from support import bodies
from support.manifests import Writer


def where(term, op, value=None):
    operand = {} if value is None else {"values" if isinstance(value, list) else "value": value}
    return {"type": op, "term": term} | operand


def both(op, left, right):
    return {"type": op, "left": left, "right": right}


def longs(lower, upper):
    return struct.pack("<q", lower), struct.pack("<q", upper)


def tasks_of(pages):
    """{data file: its task, with "deletes" in place of the references}. No file may come twice."""
    tasks = [
        task | {"deletes": sorted(page["delete-files"][i]["file-path"] for i in task.get("delete-file-references", ()))}
        for page in pages
        for task in page["file-scan-tasks"]
    ]
    by_path = {task["data-file"]["file-path"]: task for task in tasks}
    assert len(by_path) == len(tasks)
    return by_path


def planned(table, **request):
    return sorted(tasks_of(table.plan_pages(**request)))


def partitioned(namespace, name, source_type, transform="identity", avro_type=None, **fields):
    """A writer for a new table of the columns id and x, partitioned by x."""
    schema = bodies.struct(bodies.column(1, "id", "long"), bodies.column(2, "x", source_type))
    spec = {"fields": [{"source-id": 2, "name": "x" if transform == "identity" else "p", "transform": transform}]}
    table = namespace.new_table(name, schema=schema, partition_spec=spec, **fields)
    return Writer(table, [(1000, avro_type or source_type)])
