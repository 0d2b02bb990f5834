#include "iceberg/snapshot.h"

#include "iceberg/record.h"

static const struct member snapshot_members[] = {
    {"snapshot-id", SHAPE_INT64, REQUIRED},       {"parent-snapshot-id", SHAPE_INT64, OPTIONAL},
    {"sequence-number", SHAPE_NATURAL, OPTIONAL}, {"timestamp-ms", SHAPE_NATURAL, REQUIRED},
    {"manifest-list", SHAPE_STRING, OPTIONAL},    {"manifests", SHAPE_STRING_ARRAY, OPTIONAL},
    {"summary", SHAPE_STRING_MAP, OPTIONAL},      {"schema-id", SHAPE_INT32, OPTIONAL},
    {"first-row-id", SHAPE_NATURAL, OPTIONAL},    {"added-rows", SHAPE_NATURAL, OPTIONAL},
    {"key-id", SHAPE_STRING, OPTIONAL},           {0},
};
static const struct member ref_members[] = {
    {"snapshot-id", SHAPE_INT64, REQUIRED},           {"type", SHAPE_STRING, REQUIRED},
    {"min-snapshots-to-keep", SHAPE_INT32, OPTIONAL}, {"max-snapshot-age-ms", SHAPE_INT64, OPTIONAL},
    {"max-ref-age-ms", SHAPE_INT64, OPTIONAL},        {0},
};
static const struct member snapshot_log_members[] = {
    {"timestamp-ms", SHAPE_NATURAL, REQUIRED},
    {"snapshot-id", SHAPE_INT64, REQUIRED},
    {0},
};
static const struct member metadata_log_members[] = {
    {"timestamp-ms", SHAPE_NATURAL, REQUIRED},
    {"metadata-file", SHAPE_STRING, REQUIRED},
    {0},
};

/* Java takes a missing operation for an overwrite, which promises nothing about what changed. */
static json_t *complete_summary(json_t *snapshot)
{
    json_t *summary = json_copy(json_object_get(snapshot, "summary")) ?: json_object();

    if (!field_get(summary, "operation"))
        json_object_set_new(summary, "operation", json_string("overwrite"));
    json_object_set_new(snapshot, "summary", summary);
    return summary;
}

static bool make_snapshot(json_t *snapshot, struct item **item, struct error *err)
{
    struct item facts = {
        .id = record_int(snapshot, "snapshot-id"),
        .value = field_text(snapshot, "manifest-list"),
        .timestamp_ms = record_int(snapshot, "timestamp-ms"),
        .number = record_int(snapshot, "sequence-number"),
    };

    if (facts.id == NO_SNAPSHOT)
        return fail(err, ERR_BAD_REQUEST, "Field 'snapshot-id' must not be -1, which means no snapshot");
    if (!facts.value && !field_get(snapshot, "manifests"))
        return fail(err, ERR_BAD_REQUEST, "Field 'manifest-list' is missing");
    if (field_get(snapshot, "first-row-id") && !field_get(snapshot, "added-rows"))
        return fail(err, ERR_BAD_REQUEST, "Field 'added-rows' is missing, and 'first-row-id' needs it");
    if (record_int(snapshot, "parent-snapshot-id") == NO_SNAPSHOT)
        json_object_del(snapshot, "parent-snapshot-id");
    return item_new(&facts, snapshot, item, err);
}

bool snapshot_read(const json_t *json, struct item **item, struct error *err)
{
    json_auto_t *snapshot = record_copy(json, snapshot_members, err);
    const json_t *summary = field_get(snapshot, "summary");

    if (summary && !field_get(summary, "operation"))
        complete_summary(snapshot);
    return snapshot && make_snapshot(snapshot, item, err);
}

bool snapshot_read_new(const json_t *json, struct item **item, struct error *err)
{
    static const char *const operations[] = {"append", "replace", "overwrite", "delete", NULL};
    json_auto_t *snapshot = record_copy(json, snapshot_members, err);
    const char *manifest_list;

    if (!snapshot || !field_string(snapshot, "manifest-list", &manifest_list, err))
        return false;
    if (*manifest_list == '\0')
        return fail(err, ERR_BAD_REQUEST, "Field 'manifest-list' must not be empty");
    return record_choose(complete_summary(snapshot), "operation", operations, err) &&
           make_snapshot(snapshot, item, err);
}

int64_t snapshot_parent_id(const json_t *snapshot)
{
    const json_t *id = field_get(snapshot, "parent-snapshot-id");

    return id ? json_integer_value(id) : NO_SNAPSHOT;
}

static bool check_retention(const json_t *ref, const char *name, bool branches_only, struct error *err)
{
    if (!field_get(ref, name))
        return true;
    if (branches_only && text_equal(field_text(ref, "type"), "tag"))
        return fail(err, ERR_BAD_REQUEST, "Field '%s' is for branches, and this is a tag", name);
    return record_int(ref, name) > 0 || fail(err, ERR_BAD_REQUEST, "Field '%s' must be greater than 0", name);
}

/* In one order, so that equal refs have equal texts. */
static json_t *known_ref_fields(const json_t *json)
{
    json_t *ref = json_object();

    for (const struct member *member = ref_members; member->name; member++)
        if (field_get(json, member->name))
            json_object_set(ref, member->name, field_get(json, member->name));
    return ref;
}

bool snapshot_ref_read(const char *name, const json_t *json, struct item **item, struct error *err)
{
    json_auto_t *given = record_copy(json, ref_members, err);
    json_auto_t *ref = known_ref_fields(given);

    if (!given || !record_choose(ref, "type", (const char *[]){"branch", "tag", NULL}, err) ||
        !check_retention(ref, "min-snapshots-to-keep", true, err) ||
        !check_retention(ref, "max-snapshot-age-ms", true, err) ||
        !check_retention(ref, "max-ref-age-ms", false, err))
        return false;
    json_object_update_missing(ref, given);

    struct item facts = {
        .id = record_int(ref, "snapshot-id"), .name = name, .value = field_text(ref, "type")};
    if (text_equal(name, MAIN_BRANCH) && text_equal(facts.value, "tag"))
        return fail(err, ERR_BAD_REQUEST, "Cannot set main to a tag: it must be a branch");
    return item_new_member(&facts, ref, item, err);
}

bool snapshot_ref_read_new(const char *name, const json_t *update, struct item **item, struct error *err)
{
    json_auto_t *ref = known_ref_fields(update);

    return snapshot_ref_read(name, ref, item, err);
}

bool snapshot_log_read(const json_t *json, struct item **item, struct error *err)
{
    struct item facts = {.id = record_int(json, "snapshot-id"),
                         .timestamp_ms = record_int(json, "timestamp-ms")};

    return record_check(json, snapshot_log_members, err) && item_new(&facts, json, item, err);
}

bool metadata_log_read(const json_t *json, struct item **item, struct error *err)
{
    struct item facts = {.name = field_text(json, "metadata-file"),
                         .timestamp_ms = record_int(json, "timestamp-ms")};

    return record_check(json, metadata_log_members, err) && item_new(&facts, json, item, err);
}
