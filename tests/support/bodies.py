"""Pieces of requests, as engines write them."""

import random
import time
import uuid


def now_ms():
    return time.time_ns() // 1_000_000


def dashed(fields):
    """Keyword arguments as the protocol spells them."""
    return {name.replace("_", "-"): value for name, value in fields.items()}


def update(action, **fields):
    return {"action": action} | dashed(fields)


def requirement(kind, **fields):
    return {"type": kind} | dashed(fields)


def column(field_id, name, field_type="string", **fields):
    return {"id": field_id, "name": name, "type": field_type, "required": False} | dashed(fields)


def struct(*columns):
    return {"type": "struct", "fields": list(columns)}


SCHEMA = struct(column(1, "id", "long", required=True), column(2, "data")) | {"schema-id": 0}
WIDER_SCHEMA = struct(*SCHEMA["fields"], column(3, "note")) | {"schema-id": 1}
STALE = requirement("assert-current-schema-id", current_schema_id=99)


def set_properties(properties):
    return update("set-properties", updates=properties)


def set_ref(name, snapshot_id, kind="branch", **fields):
    return update("set-snapshot-ref", ref_name=name, type=kind, snapshot_id=snapshot_id, **fields)


def head_of(metadata, branch="main"):
    return metadata.get("refs", {}).get(branch, {}).get("snapshot-id")


def next_snapshot(metadata, branch="main", **fields):
    snapshot_id = random.getrandbits(63)
    snapshot = {
        "snapshot-id": snapshot_id,
        "timestamp-ms": now_ms(),
        "manifest-list": f"{metadata['location']}/metadata/snap-{snapshot_id}.avro",
        "summary": {"operation": "append"},
        "schema-id": metadata["current-schema-id"],
    }
    if parent := head_of(metadata, branch):
        snapshot["parent-snapshot-id"] = parent
    if metadata["format-version"] >= 2:
        snapshot["sequence-number"] = metadata["last-sequence-number"] + 1
    if metadata["format-version"] >= 3:
        snapshot |= {"first-row-id": metadata["next-row-id"], "added-rows": 10}
    return snapshot | dashed(fields)


def append(metadata, branch="main", **fields):
    """The commit that adds one snapshot to a branch of this version of a table."""
    snapshot = next_snapshot(metadata, branch, **fields)
    return {
        "requirements": [
            requirement("assert-table-uuid", uuid=metadata["table-uuid"]),
            requirement("assert-ref-snapshot-id", ref=branch, snapshot_id=head_of(metadata, branch)),
        ],
        "updates": [update("add-snapshot", snapshot=snapshot), set_ref(branch, snapshot["snapshot-id"])],
    }


def appended_id(commit):
    return commit["updates"][0]["snapshot"]["snapshot-id"]


def finish_staging(metadata, *more_updates):
    """The commit that turns a staged create's metadata into a table."""
    return {
        "requirements": [requirement("assert-create")],
        "updates": [
            update("assign-uuid", uuid=metadata["table-uuid"]),
            update("upgrade-format-version", format_version=metadata["format-version"]),
            update("add-schema", schema=metadata["schemas"][0]),
            update("set-current-schema", schema_id=-1),
            update("add-spec", spec=metadata["partition-specs"][0]),
            update("set-default-spec", spec_id=-1),
            update("add-sort-order", sort_order=metadata["sort-orders"][0]),
            update("set-default-sort-order", sort_order_id=-1),
            update("set-location", location=metadata["location"]),
            set_properties(metadata.get("properties", {})),
            *more_updates,
        ],
    }


def view_version(sql="SELECT 1", dialects=("spark",), **fields):
    return {
        "version-id": 1,
        "timestamp-ms": now_ms(),
        "schema-id": 0,
        "summary": {"engine-name": "tests"},
        "default-namespace": ["sales"],
        "representations": [{"type": "sql", "sql": sql, "dialect": dialect} for dialect in dialects],
    } | dashed(fields)


def function(sql="x + 1", **fields):
    """The metadata of a function of one int. Every call gives the same UUID."""
    version = {"version-id": 1, "timestamp-ms": 1, "representations": [{"type": "sql", "dialect": "spark", "sql": sql}]}
    definition = {"definition-id": "int", "parameters": [{"name": "x", "type": "int"}], "return-type": "int"}
    return {
        "function-uuid": "5e7ac000-0000-4000-8000-00000000000f",
        "format-version": 1,
        "definitions": [definition | {"function-type": "udf", "versions": [version], "current-version-id": 1}],
        "definition-log": [{"timestamp-ms": 1, "definition-versions": [{"definition-id": "int", "version-id": 1}]}],
    } | dashed(fields)


def foreign_metadata(location, **fields):
    """The metadata of an empty table that some other catalog made."""
    return {
        "format-version": 2,
        "table-uuid": str(uuid.uuid4()),
        "location": location,
        "last-sequence-number": 0,
        "last-updated-ms": now_ms(),
        "last-column-id": 2,
        "schemas": [SCHEMA],
        "current-schema-id": 0,
        "partition-specs": [{"spec-id": 0, "fields": []}],
        "default-spec-id": 0,
        "last-partition-id": 999,
        "sort-orders": [{"order-id": 0, "fields": []}],
        "default-sort-order-id": 0,
    } | dashed(fields)
