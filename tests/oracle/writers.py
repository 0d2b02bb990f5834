"""Metadata files as other writers leave them. Each habit changes a plain file in place."""

from oracle.dice import clone

EMPTY_LISTS = ("snapshots", "snapshot-log", "metadata-log", "statistics", "partition-statistics", "refs", "properties")


def plain_table(location, version, time_ms):
    """Two snapshots, a tag, and two schemas and specs."""

    def schema(number, *more):
        fields = [
            {"id": 1, "name": "id", "required": True, "type": "long"},
            {"id": 2, "name": "price", "required": False, "type": "decimal(9, 2)"},
        ]
        return {"type": "struct", "schema-id": number, "fields": [*fields, *more]}

    def snapshot(number):
        return (
            {"snapshot-id": 10 + number, "timestamp-ms": time_ms - 3 + number, "schema-id": 0}
            | {"summary": {"operation": "overwrite", "total-records": "3"}}
            | {"manifest-list": f"{location}/metadata/snap-{number}.avro"}
            | ({"parent-snapshot-id": 9 + number} if number > 1 else {})
            | ({"sequence-number": number} if version > 1 else {})
            | ({"first-row-id": 3 * number - 3, "added-rows": 3} if version > 2 else {})
        )

    bucket = {"name": "id_bucket", "transform": "bucket[16]", "source-id": 1, "field-id": 1000}
    current = schema(1, {"id": 3, "name": "ts", "required": False, "type": "timestamptz"})
    return clone(
        {
            "format-version": version,
            "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1",
            "location": location,
            "last-updated-ms": time_ms,
            "last-column-id": 3,
            "schemas": [schema(0), current],
            "current-schema-id": 1,
            "partition-specs": [{"spec-id": 0, "fields": [bucket]}],
            "default-spec-id": 0,
            "last-partition-id": 1000,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": {},
            "current-snapshot-id": 12,
            "refs": {"main": {"snapshot-id": 12, "type": "branch"}, "v1": {"snapshot-id": 11, "type": "tag"}},
            "snapshots": [snapshot(1), snapshot(2)],
            "snapshot-log": [{"snapshot-id": 10 + n, "timestamp-ms": time_ms - 3 + n} for n in (1, 2)],
            "metadata-log": [],
            "statistics": [],
            "partition-statistics": [],
        }
        | ({"last-sequence-number": 2} if version > 1 else {"schema": current, "partition-spec": [bucket]})
        | ({"next-row-id": 6} if version > 2 else {})
    )


def plain_view(location, time_ms):
    query = {"type": "sql", "sql": "select 1", "dialect": "spark"}
    version = {"version-id": 1, "schema-id": 0, "timestamp-ms": time_ms, "summary": {}, "default-namespace": ["n"]}
    return {
        "format-version": 1,
        "view-uuid": "fa6506c3-7681-40c8-86dc-e36561f83385",
        "location": location,
        "properties": {},
        "schemas": [{"type": "struct", "schema-id": 0, "fields": []}],
        "current-version-id": 1,
        "versions": [version | {"representations": [query]}],
        "version-log": [{"version-id": 1, "timestamp-ms": time_ms}],
    }


def omits_what_is_empty(file):
    for name in EMPTY_LISTS:
        if not file.get(name, True):
            del file[name]


def writes_null_for_what_is_empty(file):
    file.update({name: None for name in EMPTY_LISTS if not file.get(name, True)})
    for schema in file.get("schemas", ()):
        schema["identifier-field-ids"] = None
        for field in schema["fields"]:
            field |= {"doc": None, "initial-default": None, "write-default": None}
    for snapshot in file.get("snapshots") or ():
        snapshot.setdefault("parent-snapshot-id", None)
    for ref in (file.get("refs") or {}).values():
        ref |= {"min-snapshots-to-keep": None, "max-snapshot-age-ms": None, "max-ref-age-ms": None}


def writes_minus_one_for_no_parent(file):
    for snapshot in file.get("snapshots") or ():
        snapshot.setdefault("parent-snapshot-id", -1)


def omits_the_operation(file):
    for snapshot in file.get("snapshots") or ():
        snapshot["summary"].pop("operation", None)


def omits_the_main_branch(file):
    (file.get("refs") or {}).pop("main", None)


def omits_the_fields_of_version_1(file):
    if "schemas" in file:
        file.pop("schema", None)
        file.pop("partition-spec", None)


def omits_partition_field_ids(file):
    for spec in file.get("partition-specs", ()):
        for field in spec["fields"]:
            field.pop("field-id", None)


# These leave the table as it is.
SPELLINGS = (
    omits_what_is_empty,
    writes_null_for_what_is_empty,
    writes_minus_one_for_no_parent,
    omits_the_operation,
    omits_the_main_branch,
    omits_the_fields_of_version_1,
    omits_partition_field_ids,
)


def predates_the_lists(file):
    """Version 1 as the first releases of Java wrote it."""
    if "schema" not in file:
        return
    for name in ("schemas", "partition-specs", "sort-orders", "refs", "last-partition-id", "metadata-log"):
        file.pop(name, None)
    for name in ("current-schema-id", "default-spec-id", "default-sort-order-id"):
        del file[name]
    file["schema"].pop("schema-id")
    file["partition-spec"][0].pop("field-id")
    first = file["snapshots"][0]
    first["manifests"] = [first.pop("manifest-list")]


def omits_the_uuid(file):
    file.pop("table-uuid", None)


def has_no_current_snapshot(file):
    if file.pop("current-snapshot-id", None):
        file |= {"refs": {}, "snapshot-log": []}


def counts_columns_from_zero(file):
    for schema in file.get("schemas", ()):
        schema["fields"].insert(0, {"id": 0, "name": "first", "required": False, "type": "decimal(9,2)"})


def adds_fields_of_its_own(file):
    file["x-note"] = {"kept": [1, None]}
    for item in (*file.get("schemas", ()), *(file.get("snapshots") or ())):
        item["x-note"] = "kept"


def has_a_clock_that_runs_ahead(file):
    if "last-updated-ms" in file:
        file["last-updated-ms"] += 30_000


def knows_a_later_transform(file):
    field = {"name": "z", "transform": "zorder", "source-id": 2, "field-id": 1001}
    for spec in file.get("partition-specs", ()):
        spec["fields"].append(field)


def keeps_no_snapshot_log(file):
    file.pop("snapshot-log", None)


def logs_an_expired_snapshot(file):
    if file.get("snapshot-log"):
        file["snapshot-log"].insert(0, file["snapshot-log"][0] | {"snapshot-id": 5})


def repeats_statistics(file):
    if "snapshots" in file:
        entry = {"snapshot-id": 12, "file-size-in-bytes": 9, "file-footer-size-in-bytes": 1, "blob-metadata": []}
        file["statistics"] = [entry | {"statistics-path": name} for name in "ab"]


HABITS = (
    *SPELLINGS,
    predates_the_lists,
    omits_the_uuid,
    has_no_current_snapshot,
    counts_columns_from_zero,
    adds_fields_of_its_own,
    has_a_clock_that_runs_ahead,
    knows_a_later_transform,
    keeps_no_snapshot_log,
    logs_an_expired_snapshot,
    repeats_statistics,
)


def foreign_file(dice, kind, location, started_ms):
    time_ms = started_ms - 10_000
    file = plain_view(location, time_ms) if kind == "view" else plain_table(location, dice.pick((1, 1, 2, 3)), time_ms)
    for habit in sorted(dice.some(HABITS, 3), key=HABITS.index):
        habit(file)
    return file


def sample_files(location, time_ms):
    """With every kind of field between them."""
    oldest, newest = plain_table(location, 1, time_ms), plain_table(location, 3, time_ms)
    predates_the_lists(oldest)
    blob = {"type": "t", "snapshot-id": 12, "sequence-number": 2, "fields": [1], "properties": {"ndv": "3"}}
    statistics = {"snapshot-id": 12, "statistics-path": "s", "file-size-in-bytes": 9}
    by_id = {"transform": "identity", "source-id": 1, "direction": "asc", "null-order": "nulls-first"}
    newest["sort-orders"].append({"order-id": 1, "fields": [by_id]})
    newest |= {
        "default-sort-order-id": 1,
        "properties": {"owner": "ana"},
        "metadata-log": [{"timestamp-ms": time_ms, "metadata-file": "earlier"}],
        "statistics": [statistics | {"file-footer-size-in-bytes": 1, "blob-metadata": [blob]}],
        "partition-statistics": [statistics],
        "encryption-keys": [{"key-id": "k1", "encrypted-key-metadata": "a2V5", "encrypted-by-id": "k0"}],
    }
    tables = (oldest, plain_table(location, 1, time_ms), newest)
    return [*(("table", table) for table in tables), ("view", plain_view(location, time_ms))]
