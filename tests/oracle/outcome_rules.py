"""Differences in outcome that no rewritten request removes.

A verdict rule excuses one refusal, for which it checks the cause in the request. The others excuse one value: a field
rule between the two sides' results, and a spelling rule between Serac's file and Java's copy of it.
"""

import re
from base64 import b64decode

from oracle.differences import ABSENT, CLOCK_FIELDS
from oracle.request_rules import ADDITIONS, SELECTIONS, new_snapshots, objects, parts, version_content
from oracle.rule_set import Rules

VERDICTS, FIELDS, SPELLINGS = Rules(), Rules(), Rules()

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
KNOWN_TRANSFORM = re.compile(r"identity|year|month|day|hour|void|(bucket|truncate)\[\d+\]", re.IGNORECASE)
LEAST_VALUES = {
    "write.metadata.previous-versions-max": -(2**31),
    "write.metadata.metrics.max-inferred-column-defaults": -(2**31),
    "commit.retry.num-retries": 0,
    "version.history.num-entries": 1,
}
# The field of the ids, and the actions that add to and select in the same list.
REMOVALS = {
    "remove-schemas": ("schema-ids", "add-schema", "set-current-schema"),
    "remove-partition-specs": ("spec-ids", "add-spec", "set-default-spec"),
}
LAYOUT = (
    "schema",
    "schemas",
    "current-schema-id",
    "partition-spec",
    "partition-specs",
    "default-spec-id",
    "last-partition-id",
)
NOT_A_RESULT = ("last-updated-ms", "metadata-log")


def refusal(name, message):
    """A rule for refusals by Serac that have this message. The function gets the case and the match's groups."""

    def add(function):
        def applies(case):
            found = not case.serac.accepted and re.search(message, case.serac.text)
            return found and function(case, *found.groups())

        VERDICTS.append((name, applies))
        return function

    return add


def blamed(case):
    """The update that Serac's message names, and those before it."""
    index = int(re.match(r"updates\[(\d+)\]", case.serac.text)[1])
    updates = case.step.request["updates"]
    return updates[index], updates[:index]


def property_maps(case):
    if case.step.verb == "create":
        return [case.request["properties"]]
    return [update.get("updates") or update.get("updated") or {} for update in case.updates("set-properties")]


@VERDICTS.rule("unreadable")
def java_cannot_read_its_result(case):
    return case.java.verdict == "unreadable" and not case.serac.accepted


@VERDICTS.rule("two-faults")
def a_malformed_request_also_lost_a_race(case):
    if case.serac.verdict == "conflict":
        return case.java.verdict == "malformed"
    return case.java.verdict == "conflict" and re.search("does not apply to a|Invalid create req", case.serac.text)


@refusal("format-version", r"Unsupported format version (-?\d+)")
def version_is_not_adopted(case, version):
    return int(version) == 4 or int(version) < 1


@refusal("no-updates", "^Field 'updates' is missing")
def updates_are_missing(case):
    return case.request.get("updates") is None


@refusal("uuid", "Cannot reassign uuid|must be a UUID")
def uuid_is_another_or_none(case):
    update, earlier = blamed(case)
    own = [case.base.get("table-uuid"), *(each.get("uuid") for each in earlier)]
    return not UUID.fullmatch(update["uuid"]) or any(uuid and uuid.lower() != update["uuid"].lower() for uuid in own)


@refusal("property-values", r"Property (\S+) must be")
def property_is_unusable(case, name):
    values = [properties[name] for properties in property_maps(case) if name in properties]
    if name == "write.metadata.compression-codec":
        return any(value.lower() not in ("none", "gzip") for value in values)
    return any(not re.fullmatch(r"[+-]?\d+", value) or int(value) < LEAST_VALUES[name] for value in values)


@refusal("property-values", "^Field 'properties' must")
def property_is_no_string(case):
    return any(type(value) is not str for value in case.request["properties"].values())


@refusal("default-form", r"-default' must be a time")
def time_has_a_rare_spelling(case):
    return re.search(r'-default":"[^"]*(\dt\d|\.|\+00)"|\dt\d\d:', case.step.text)


@refusal("unknown-transform", "Unknown transform '([^']*)'")
def transform_is_unknown(case, transform):
    return not KNOWN_TRANSFORM.fullmatch(transform)


@refusal("repeated-id", r"Partition field id (-?\d+) is used more than once")
def partition_field_id_repeats(case, number):
    fields = blamed(case)[0]["spec"]["fields"]
    ids = [field.get("field-id") for field in fields]
    return ids.count(int(number)) > 1 or None in ids


@refusal("repeated-id", r"statistics: Id (\d+) is used more than once")
def statistics_repeat(case, number):
    return [entry["snapshot-id"] for entry in case.request["statistics"]].count(int(number)) > 1


@refusal("repeated-id", r"Cannot add snapshot (-?\d+), which this commit removed")
def snapshot_comes_back(case, number):
    return any(int(number) in update.get("snapshot-ids", ()) for update in blamed(case)[1])


@refusal("snapshot-form", r"\(add-snapshot\): Field '([a-z-]+)'")
def snapshot_breaks_the_protocol(case, field):
    snapshot = blamed(case)[0]["snapshot"]
    if field == "operation":
        return snapshot["summary"][field].lower() not in ("append", "replace", "overwrite", "delete")
    if field == "manifest-list":
        return not snapshot.get(field)
    if field == "sequence-number" and "in a v1 table" in case.serac.text:
        return snapshot[field] != 0 and case.base.get("format-version", 1) == 1
    if field == "snapshot-id":
        return snapshot[field] == -1
    return field in ("timestamp-ms", "sequence-number") and snapshot[field] < 0


@refusal("sequence-number", r"sequence number (\d+) older than last sequence number (\d+)")
def root_snapshot_is_behind(case, number, last):
    return int(number) < int(last) and blamed(case)[0]["snapshot"].get("parent-snapshot-id") in (None, -1)


@refusal("row-ids", r"first-row-id (\d+) is behind")
def row_ids_overlap_after_a_gap(case, first):
    earlier = [update["snapshot"] for update in blamed(case)[1] if "snapshot" in update]
    return any(int(first) < each.get("first-row-id", 0) + each.get("added-rows", 0) for each in earlier)


@FIELDS.rule("row-ids")
def next_row_id_follows_the_gap(case, difference):
    ends = [each.get("first-row-id", 0) + each.get("added-rows", 0) for each in new_snapshots(case)]
    return difference.place == "next-row-id" and difference.java < difference.serac == ends[-1]


@refusal("empty", "'ref-name' must not be empty")
def ref_has_no_name(case):
    return blamed(case)[0]["ref-name"] == ""


@refusal("empty", "'location' must have 1 to")
def location_is_empty(case):
    return blamed(case)[0]["location"] == ""


@refusal("empty", "'representations' holds no query|has type '[^']*', not sql")
def version_has_no_query(case):
    queries = blamed(case)[0]["view-version"]["representations"]
    return not queries or any(query["type"].lower() != "sql" for query in queries)


@refusal("midway", r"\(set-[a-z-]+\): Unknown (?:schema|partition spec|sort order|view version): (-?\d+)")
def selection_is_unknown_at_first(case, number):
    update, earlier = blamed(case)
    _, name, key, _ = ADDITIONS[SELECTIONS[update["action"].lower()][1]]
    later = case.step.request["updates"][len(earlier) + 1 :]
    is_unknown = int(number) not in (item[key] for item in case.base.get(name, ()))
    return is_unknown and (later or case.java.verdict == "conflict")


@VERDICTS.rule("midway")
def schema_clashes_at_first(case):
    actions = [update["action"].lower() for update in case.updates()]
    later = actions[actions.index("set-current-schema") + 1 :]
    return (
        "Cannot create identity partition sourced from different field" in case.java.text
        and case.serac.verdict != "invalid"
        and ("set-current-schema" in later or "remove-partition-specs" in later or case.serac.verdict == "conflict")
    )


def meets_a_removed_id(case):
    """Whether a commit selects what it removed, or removes what may be the highest id and then adds."""
    updates = case.updates()
    actions = [update["action"].lower() for update in updates]
    for index in (index for index, action in enumerate(actions) if action in REMOVALS):
        field, addition, selection = REMOVALS[actions[index]]
        _, name, key, _ = ADDITIONS[addition]
        removed, later = updates[index][field], list(zip(actions, updates, strict=True))[index:]
        highest = max((item[key] for item in case.base.get(name, ())), default=0)
        if addition in actions[index:] and (highest in removed or (removed and addition in actions[:index])):
            return True
        if any(action == selection and update[key] in removed for action, update in later):
            return True
    return False


def keeps_what_was_added(case):
    for removal, (_, addition, _) in REMOVALS.items():
        field, name, _, content = ADDITIONS[addition]
        last = case.updates(removal, addition)[-1:]
        if (
            last
            and field in last[0]
            and content(last[0][field]) not in map(content, case.serac.result(case.step)[name])
        ):
            return False
    return True


@VERDICTS.rule("after-removal")
def java_trips_over_what_it_removed(case):
    return meets_a_removed_id(case) and (not case.serac.accepted or keeps_what_was_added(case))


@FIELDS.rule("after-removal")
def java_loses_what_follows_a_removal(case, difference):
    return difference.path[0] in LAYOUT and meets_a_removed_id(case) and keeps_what_was_added(case)


@VERDICTS.rule("retyped-source")
def java_binds_a_transform_to_the_old_type(case):
    """Java has read Serac's file by now, so the transform takes the new type too."""
    bound = re.search(r"Invalid source type \S+.* for transform: (year|month|day|hour|truncate)", case.java.text)
    return bound and case.serac.accepted and case.updates("set-current-schema")


@VERDICTS.rule("odd-log")
def java_wants_the_current_snapshot_logged(case):
    return "NoSuchElementException" in case.java.text and case.serac.accepted and not case.result["snapshot-log"]


@FIELDS.rule("odd-log")
def java_drops_entries_of_expired_snapshots(case, difference):
    present = {snapshot["snapshot-id"] for snapshot in case.result["snapshots"]}
    kept = [entry["snapshot-id"] for entry in difference.serac if entry["snapshot-id"] in present]
    expires = len(case.result["snapshots"]) < len(case.base["snapshots"])
    return difference.place == "snapshot-log" and not expires and kept == [e["snapshot-id"] for e in difference.java]


@refusal("broken-file", r"^(?:Field ')?([a-z-]+)(?:: Expected a JSON|' must be an) (array|object)")
def field_has_another_type(case, field, wanted):
    return case.step.verb == "register" and type(case.request[field]) is not (list if wanted == "array" else dict)


@refusal("broken-file", "Field '(timestamp-ms|sequence-number|next-row-id|snapshot-id)' must not be")
def number_is_negative(case, field):
    return case.step.verb == "register" and f'"{field}":-1' in case.step.text


@refusal("broken-file", r"^Cannot find \D+? (-?\d+) .*in '([a-z-]+)'")
def current_id_names_nothing(case, number, name):
    key = next(row[2] for row in ADDITIONS.values() if row[1] == name)
    return case.step.verb == "register" and int(number) not in (item[key] for item in case.request[name])


@refusal("last-column-id", "Field 'last-column-id' must be")
def last_column_id_is_no_id(case):
    given = blamed(case)[0]["last-column-id"]
    return type(given) is not int or given >= 2**31


@FIELDS.rule("no-change")
def java_writes_an_equal_file(case, difference):
    return case.serac.verdict == "unchanged" and difference.path[0] in NOT_A_RESULT


@FIELDS.rule("no-change")
def java_expires_versions_in_that_file(case, difference):
    limit = int(case.base["properties"].get("version.history.num-entries", 10))
    is_over = len(case.base["versions"]) > limit
    return case.serac.verdict == "unchanged" and difference.path[0] in ("versions", "version-log") and is_over


@FIELDS.rule("last-column-id")
def last_column_id_is_the_clients(case, difference):
    given = max(update.get("last-column-id") or 0 for update in case.updates("add-schema"))
    if difference.path[0] in NOT_A_RESULT:
        return case.java.verdict == "unchanged" and given > case.base["last-column-id"]
    return difference.place == "last-column-id" and difference.java < difference.serac == given


@FIELDS.rule("writer-clock")
def snapshot_keeps_its_time(case, difference):
    if difference.place == "snapshots/*/timestamp-ms" and "writer-clock" in case.rewritten_by:
        sent = [update["snapshot"]["timestamp-ms"] for update in case.step.request["updates"] if "snapshot" in update]
        return difference.java == case.step.started_ms and difference.serac in sent
    return False


@FIELDS.rule("catalog-clock")
def time_stands_still(case, difference):
    return (
        difference.place in CLOCK_FIELDS
        and case.step.is_now(difference.java)
        and difference.java < difference.serac == case.base["last-updated-ms"]
    )


@FIELDS.rule("view-origin")
def first_version_is_the_clients(case, difference):
    (version,) = parts(case, "", "", "view-version")
    if difference.place in ("versions/*/timestamp-ms", "version-log/*/timestamp-ms"):
        return difference.serac == version["timestamp-ms"]
    return (
        difference.place.startswith("versions/*/summary/")
        and case.result["versions"][0]["summary"] == version["summary"]
    )


@FIELDS.rule("missing-uuid")
def uuid_is_made_up(case, difference):
    return difference.place == "table-uuid" and difference.java is None and UUID.fullmatch(difference.serac)


@FIELDS.rule("missing-main")
def main_is_the_current_snapshot(case, difference):
    branch = {"snapshot-id": case.request["current-snapshot-id"], "type": "branch"}
    return difference == (("refs", "main"), ABSENT, branch)


@SPELLINGS.rule("unknown-fields")
def unknown_field_is_kept(case, difference):
    return difference.path[-1] == "x-note" and difference.java == ABSENT


def adds_a_twin_version(case):
    """Whether a new view version differs from another in unknown fields alone."""

    def known(version):
        content = version_content(version) | {"x-note": None, "schema-id": 0}
        return content | {"representations": [query | {"x-note": None} for query in content["representations"]]}

    def notes(version):
        return [part.get("x-note") for part in objects(version)]

    added = parts(case, "add-view-version", "view-version")
    others = [*added, *case.base["versions"]]
    return any(known(new) == known(old) and notes(new) != notes(old) for new in added for old in others)


@FIELDS.rule("unknown-fields")
def twin_version_is_new(case, difference):
    return difference.path[0] in ("versions", "version-log", "current-version-id") and adds_a_twin_version(case)


@VERDICTS.rule("unknown-fields")
def twin_version_can_be_selected(case):
    is_not_found = re.search("Cannot set last version id|to unknown version", case.java.text)
    return case.serac.accepted and is_not_found and adds_a_twin_version(case)


@SPELLINGS.rule("spelling")
def value_is_spelt_as_it_came(case, difference):
    """Java's reading of these is compared with its own result, so they mean the same."""
    java, serac, name = difference.java, difference.serac, difference.path[-1]
    if name in ("type", "element", "key", "value", "initial-default", "write-default"):
        return difference.path[0] in ("schema", "schemas") and ABSENT not in (java, serac)
    if name == "location":
        return java == serac.rstrip("/")
    if name == "encrypted-key-metadata":
        return b64decode(java) == b64decode(f"{serac}==")
    if name == "added-rows":
        return java == ABSENT and "first-row-id" not in case.serac.metadata["snapshots"][difference.path[1]]
    return (name, java, serac) in (
        ("sequence-number", ABSENT, 0),
        ("identifier-field-ids", ABSENT, []),
        ("properties", ABSENT, {}),
        ("current-snapshot-id", None, ABSENT),
    )


@FIELDS.rule("spelling")
def only_the_spelling_changes(case, difference):
    return (
        difference.path[0] in NOT_A_RESULT
        and case.java.verdict == "unchanged"
        and case.base["location"] != case.serac.metadata["location"]
    )
