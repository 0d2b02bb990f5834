"""Requests that Serac understands and Java does not, or not in the same way.

Each rule edits `case.request` into the plain request that it stands for. Java's answer to that one must then agree with
Serac's answer to the original, so these rules hide nothing.
"""

from oracle.rule_set import Rules
from oracle.schemas import plain_spelling, plain_type

REWRITES = Rules()
rule = REWRITES.rule

RESERVED_PROPERTIES = ("format-version", "uuid")
MINUTE_MS = 60_000


def objects(value):
    if type(value) is dict:
        yield value
    if type(value) in (dict, list):
        for child in list(value.values() if type(value) is dict else value):
            yield from objects(child)


def parts(case, action, field, create_field=None):
    """What a commit's updates carry in `field`, or a create request in `create_field`."""
    if case.step.verb == "create":
        return [case.request[create_field]] if create_field in case.request else []
    return [update[field] for update in case.updates(action)]


def new_snapshots(case):
    return parts(case, "add-snapshot", "snapshot")


@rule("null")
def drop_nulls(case):
    for each in objects(case.request):
        for name in [name for name, value in each.items() if value is None and "ref" not in each]:
            del each[name]


@rule("minus-one")
def drop_minus_one(case):
    for snapshot in case.request.get("snapshots") or new_snapshots(case):
        if snapshot.get("parent-snapshot-id") == -1:
            del snapshot["parent-snapshot-id"]
    for requirement in case.request.get("requirements", ()):
        if requirement.get("snapshot-id") == -1:
            del requirement["snapshot-id"]


@rule("letter-case")
def lower_case(case):
    for schema in parts(case, "add-schema", "schema", "schema"):
        schema["type"] = schema["type"].lower()
    for update in case.updates("assign-uuid"):
        update["uuid"] = update["uuid"].lower()
    for summary in (snapshot.get("summary", {}) for snapshot in new_snapshots(case)):
        if "operation" in summary:
            summary["operation"] = summary["operation"].lower()


@rule("letter-case")
def lower_case_in_files(case):
    for schema in case.request.get("schemas") or [case.request["schema"]]:
        schema["type"] = schema["type"].lower()


@rule("whole-number")
def add_decimal_points(case):
    for field in objects(case.request):
        for name in ("initial-default", "write-default"):
            if type(field.get(name)) is int and field["type"].lower() in ("float", "double"):
                field[name] = float(field[name])


@rule("no-summary")
def add_summaries(case):
    for snapshot in new_snapshots(case):
        if not snapshot.get("summary"):
            snapshot["summary"] = {"operation": "overwrite"}


@rule("no-summary")
def fill_empty_summaries_in_files(case):
    for snapshot in case.request["snapshots"]:
        if snapshot.get("summary") == {}:
            snapshot["summary"] = {"operation": "overwrite"}


@rule("catalog-ids")
def fill_in_ids(case):
    for spec in parts(case, "add-spec", "spec", "partition-spec"):
        spec.setdefault("spec-id", 0)
    for order in parts(case, "add-sort-order", "sort-order", "write-order"):
        if "order-id" not in order or (order["order-id"] == 0) == bool(order["fields"]):
            order["order-id"] = int(bool(order["fields"]))
    if case.step.verb == "create" and case.step.kind == "view":
        for name in ("version-id", "schema-id"):
            if type(case.request["view-version"].get(name)) is not int or case.request["view-version"][name] >= 2**31:
                case.request["view-version"][name] = 1


@rule("partition-field-ids")
def number_first_partition_fields(case):
    specs = parts(case, "", "", "partition-spec") if case.step.verb == "create" else case.request["partition-specs"]
    for spec in specs:
        for position, field in enumerate(spec["fields"]):
            field.setdefault("field-id", 1000 + position)


@rule("partition-field-ids")
def number_added_partition_fields(case):
    updates = case.updates("add-spec", "remove-partition-specs", "upgrade-format-version")
    first_version = next((update["format-version"] for update in updates if "format-version" in update), 2)
    version = case.base.get("format-version", first_version)
    last_id = case.base.get("last-partition-id", 999)
    specs = list(case.base.get("partition-specs", ()))
    for update in updates:
        version = max(version, update.get("format-version", 0))
        specs = [spec for spec in specs if spec.get("spec-id") not in update.get("spec-ids", ())]
        if "spec" not in update:
            continue
        fields = update["spec"]["fields"]
        known = {source_and_transform(field): field["field-id"] for spec in specs for field in spec["fields"]}
        highest = max([last_id, *(field.get("field-id", 0) for field in fields)])
        for position, field in enumerate(fields):
            if version == 1:
                field.setdefault("field-id", 1000 + position)
            elif "field-id" not in field:
                highest += source_and_transform(field) not in known
                field["field-id"] = known.get(source_and_transform(field), highest)
        if spec_content(update["spec"]) not in map(spec_content, specs):
            specs.append(update["spec"] | {"spec-id": max((spec["spec-id"] for spec in specs), default=-1) + 1})
            last_id = max([last_id, *(field["field-id"] for field in fields)])


@rule("reserved-properties")
def drop_reserved_properties(case):
    for update in case.updates("set-properties") if case.step.verb == "stage" else ():
        for name in RESERVED_PROPERTIES:
            update.get("updates", update.get("updated")).pop(name, None)


@rule("resend")
def drop_repeated_snapshots(case):
    lists = {snapshot["snapshot-id"]: snapshot.get("manifest-list") for snapshot in case.base.get("snapshots", ())}
    kept = []
    for update in case.request["updates"]:
        for number in update.get("snapshot-ids", ()):
            lists.pop(number, None)
        snapshot = update.get("snapshot")
        if snapshot and "manifest-list" in snapshot:
            if lists.get(snapshot["snapshot-id"]) == snapshot["manifest-list"]:
                continue
            lists.setdefault(snapshot["snapshot-id"], snapshot["manifest-list"])
        kept.append(update)
    case.request["updates"] = kept


@rule("absent-snapshots")
def drop_absent_snapshots(case):
    present = {snapshot["snapshot-id"] for snapshot in case.base.get("snapshots", ())}
    for update in case.updates("add-snapshot", "remove-snapshots"):
        if "snapshot" in update:
            present.add(update["snapshot"]["snapshot-id"])
            continue
        if len(set(update["snapshot-ids"])) > len(present):
            update["snapshot-ids"] = [number for number in update["snapshot-ids"] if number in present]
        present -= set(update["snapshot-ids"])


@rule("writer-clock")
def correct_snapshot_times(case):
    log = case.result.get("snapshot-log", [])
    for snapshot in new_snapshots(case):
        entries = [entry for entry in log if entry["snapshot-id"] == snapshot["snapshot-id"]]
        skew = snapshot["timestamp-ms"] - case.step.started_ms
        follows_another = case.base.get("snapshot-log") or len(case.updates("set-snapshot-ref")) > 1
        logged_now = any(entry["timestamp-ms"] == case.result["last-updated-ms"] for entry in entries)
        if logged_now and (skew > MINUTE_MS or (skew < -MINUTE_MS and follows_another)):
            snapshot["timestamp-ms"] = case.step.started_ms


def source_and_transform(field):
    return field["source-id"], field["transform"].lower().replace("[0", "[")


def spec_content(spec):
    return [(*source_and_transform(field), field["name"]) for field in spec["fields"]]


def order_content(order):
    return [(*source_and_transform(f), f["direction"].lower(), f["null-order"].lower()) for f in order["fields"]]


def type_content(value, name=""):
    if type(value) is list:
        return [type_content(field) for field in value]
    if type(value) is dict:
        return {k: type_content(v, k) for k, v in value.items() if k != "x-note" and v is not None}
    if name in ("name", "doc"):
        return value
    return plain_type(value) if name in ("type", "element", "key", "value") else plain_spelling(value)


def schema_content(schema):
    return type_content(schema["fields"]), set(schema.get("identifier-field-ids", ()))


def version_content(version):
    queries = [query | {"type": query["type"].lower()} for query in version["representations"]]
    return version | {"version-id": 0, "timestamp-ms": 0, "representations": queries}


# The update's field, the metadata's list, the field of an item's id, and what makes two items equal.
ADDITIONS = {
    "add-schema": ("schema", "schemas", "schema-id", schema_content),
    "add-spec": ("spec", "partition-specs", "spec-id", spec_content),
    "add-sort-order": ("sort-order", "sort-orders", "order-id", order_content),
    "add-view-version": ("view-version", "versions", "version-id", version_content),
}
SELECTIONS = {
    "set-current-schema": ("schema-id", "add-schema"),
    "set-default-spec": ("spec-id", "add-spec"),
    "set-default-sort-order": ("sort-order-id", "add-sort-order"),
    "set-current-view-version": ("view-version-id", "add-view-version"),
}


@rule("last-added")
def name_repeated_items(case):
    """Replaces a -1 with the id of the item that was added last, if an equal one was there before."""
    seen = {action: list(map(row[3], case.base.get(row[1], ()))) for action, row in ADDITIONS.items()}
    ids, repeated = {}, {}
    for update in case.updates(*ADDITIONS, *SELECTIONS):
        action = update["action"].lower()
        if action in SELECTIONS:
            field, addition = SELECTIONS[action]
            if update[field] == -1 and repeated.get(addition):
                update[field] = ids[addition]
            continue
        field, name, key, content = ADDITIONS[action]
        item = update[field]
        if field == "view-version" and item["schema-id"] == -1:
            item = item | {"schema-id": ids["add-schema"]}
            if repeated["add-schema"] or content(item) in seen[action]:
                update[field] = item
        known = [*case.serac.result(case.step).get(name, ()), *case.base.get(name, ())]
        ids[action] = next((other[key] for other in known if content(other) == content(item)), -1)
        repeated[action] = content(item) in seen[action]
        seen[action].append(content(item))
