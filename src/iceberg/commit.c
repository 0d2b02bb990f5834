#include "iceberg/commit.h"

#include "iceberg/requirement.h"
#include "iceberg/snapshot.h"
#include "iceberg/updates.h"

// clang-format off
#define NEEDS(name, shape) {name, SHAPE_##shape, REQUIRED}
// clang-format on

static const struct action {
    const char *name;
    unsigned kinds;
    update_function *apply;
    struct member members[3];
} actions[] = {
    {"add-snapshot", FOR_TABLES, update_add_snapshot, {NEEDS("snapshot", OBJECT)}},
    {"set-snapshot-ref",
     FOR_TABLES,
     update_set_ref,
     {NEEDS("ref-name", STRING), NEEDS("snapshot-id", INT64)}},
    {"remove-snapshots", FOR_TABLES, update_remove_snapshots, {NEEDS("snapshot-ids", INT64_ARRAY)}},
    {"remove-snapshot-ref", FOR_TABLES, update_remove_ref, {NEEDS("ref-name", STRING)}},
    {"assign-uuid", FOR_BOTH, update_assign_uuid, {NEEDS("uuid", STRING)}},
    {"upgrade-format-version", FOR_BOTH, update_upgrade_format_version, {NEEDS("format-version", INT32)}},
    {"set-location", FOR_BOTH, update_set_location, {NEEDS("location", STRING)}},
    {"set-properties", FOR_BOTH, update_set_properties, {{0}}},
    {"remove-properties", FOR_BOTH, update_remove_properties, {{0}}},
    {"add-schema",
     FOR_BOTH,
     update_add_schema,
     {NEEDS("schema", OBJECT), {"last-column-id", SHAPE_INT32, OPTIONAL}}},
    {"set-current-schema", FOR_TABLES, update_set_current_schema, {NEEDS("schema-id", INT32)}},
    {"remove-schemas", FOR_TABLES, update_remove_schemas, {NEEDS("schema-ids", INT32_ARRAY)}},
    {"add-spec", FOR_TABLES, update_add_spec, {NEEDS("spec", OBJECT)}},
    {"set-default-spec", FOR_TABLES, update_set_default_spec, {NEEDS("spec-id", INT32)}},
    {"remove-partition-specs", FOR_TABLES, update_remove_specs, {NEEDS("spec-ids", INT32_ARRAY)}},
    {"add-sort-order", FOR_TABLES, update_add_sort_order, {NEEDS("sort-order", OBJECT)}},
    {"set-default-sort-order", FOR_TABLES, update_set_default_sort_order, {NEEDS("sort-order-id", INT32)}},
    {"set-statistics", FOR_TABLES, update_set_statistics, {NEEDS("statistics", OBJECT)}},
    {"remove-statistics", FOR_TABLES, update_remove_statistics, {NEEDS("snapshot-id", INT64)}},
    {"set-partition-statistics",
     FOR_TABLES,
     update_set_partition_statistics,
     {NEEDS("partition-statistics", OBJECT)}},
    {"remove-partition-statistics",
     FOR_TABLES,
     update_remove_partition_statistics,
     {NEEDS("snapshot-id", INT64)}},
    {"add-encryption-key", FOR_TABLES, update_add_encryption_key, {NEEDS("encryption-key", OBJECT)}},
    {"remove-encryption-key", FOR_TABLES, update_remove_encryption_key, {NEEDS("key-id", STRING)}},
    {"add-view-version", FOR_VIEWS, update_add_view_version, {NEEDS("view-version", OBJECT)}},
    {"set-current-view-version",
     FOR_VIEWS,
     update_set_current_view_version,
     {NEEDS("view-version-id", INT32)}},
};

static const struct member request_members[] = {
    {"requirements", SHAPE_ARRAY, OPTIONAL},
    {"updates", SHAPE_ARRAY, REQUIRED},
    {0},
};

static const struct action *find_action(const json_t *update)
{
    const char *name = field_text(update, "action");

    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal_ignoring_case(actions[i].name, name))
            return &actions[i];
    return NULL;
}

static bool parse_update(struct commit *commit, size_t index, struct error *err)
{
    const json_t *update = json_array_get(commit->updates, index);
    const struct action *action = find_action(update);

    if (!record_check(update, (const struct member[]){NEEDS("action", STRING), {0}}, err))
        return fail_within(err, "updates[%zu]", index);
    if (!action)
        return fail(err, ERR_BAD_REQUEST, "updates[%zu]: Unknown action '%.100s'", index,
                    field_text(update, "action"));
    if (!(action->kinds & 1u << commit->kind))
        return fail(err, ERR_BAD_REQUEST, "updates[%zu]: Action '%s' does not apply to a %s", index,
                    action->name, commit->kind == METADATA_TABLE ? "table" : "view");
    commit->adds_snapshots |= action->apply == update_add_snapshot;
    return record_check(update, action->members, err) ||
           fail_within(err, "updates[%zu] (%s)", index, action->name);
}

static bool parse_requirements(struct commit *commit, struct error *err)
{
    bool needs_table = false;
    json_t *requirement;
    size_t index;

    json_array_foreach (commit->requirements, index, requirement) {
        if (!requirement_parse(commit->kind, requirement, err))
            return fail_within(err, "requirements[%zu]", index);
        commit->creates |= requirement_is_create(requirement);
        needs_table |= !requirement_is_create(requirement);
    }
    if (commit->creates && needs_table)
        return fail(err, ERR_BAD_REQUEST, "Invalid create requirements: assert-create allows no others");
    return true;
}

bool commit_parse(enum metadata_kind kind, const json_t *request, struct commit *commit, struct error *err)
{
    *commit = (struct commit){
        .kind = kind,
        .requirements = field_get(request, "requirements"),
        .updates = field_get(request, "updates"),
    };
    if (!record_check(request, request_members, err) || !parse_requirements(commit, err))
        return false;
    for (size_t i = 0; i < json_array_size(commit->updates); i++)
        if (!parse_update(commit, i, err))
            return false;
    return true;
}

/* The same items, with an index of their own. */
static struct items items_borrow(const struct items *shared)
{
    return (struct items){.at = shared->at, .count = shared->count};
}

static bool is_repeat(const json_t *update, struct items *snapshots)
{
    const json_t *sent = field_get(update, "snapshot");
    const struct item *found = find_action(update)->apply == update_add_snapshot
                                   ? items_find(snapshots, record_int(sent, "snapshot-id"))
                                   : NULL;

    return found && text_equal(found->value, field_text(sent, "manifest-list"));
}

bool commit_repeats_snapshot(const struct commit *commit, const struct metadata *current)
{
    if (!commit->adds_snapshots || !current)
        return false;

    struct items snapshots = items_borrow(&current->lists[LIST_SNAPSHOTS]);
    bool repeats = false;

    for (size_t i = 0; !repeats && i < json_array_size(commit->updates); i++)
        repeats = is_repeat(json_array_get(commit->updates, i), &snapshots);
    arena_free(snapshots.index_arena);
    return repeats;
}

static const json_t *snapshot_added_by(const struct commit *commit, size_t index)
{
    const json_t *update = json_array_get(commit->updates, index);

    return find_action(update)->apply == update_add_snapshot ? field_get(update, "snapshot") : NULL;
}

const char *commit_summary_value(const struct commit *commit, const char *name)
{
    for (size_t i = 0; commit->adds_snapshots && i < json_array_size(commit->updates); i++) {
        const char *value = field_text(field_get(snapshot_added_by(commit, i), "summary"), name);

        if (value)
            return value;
    }
    return NULL;
}

static int64_t missing_source_of(const json_t *snapshot, struct items *before, const struct map *added)
{
    const char *picked = field_text(field_get(snapshot, "summary"), "source-snapshot-id");
    int64_t sources[] = {snapshot_parent_id(snapshot), NO_SNAPSHOT};

    if (picked && !text_to_int64(picked, INT64_MIN, INT64_MAX, &sources[1]))
        sources[1] = NO_SNAPSHOT;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i] != NO_SNAPSHOT && !items_find(before, sources[i]) && !map_get_id(added, sources[i]) &&
            !items_find(before, record_int(snapshot, "snapshot-id")))
            return sources[i];
    return NO_SNAPSHOT;
}

int64_t commit_missing_source(const struct commit *commit, const struct metadata *base)
{
    if (!commit->adds_snapshots || !base)
        return NO_SNAPSHOT;

    ARENA_AUTO *scratch = arena_new();
    struct items before = items_borrow(&base->lists[LIST_SNAPSHOTS]);
    struct map *added = map_new(scratch);
    int64_t missing = NO_SNAPSHOT;
    const json_t *snapshot;

    for (size_t i = 0; i < json_array_size(commit->updates); i++)
        if ((snapshot = snapshot_added_by(commit, i)))
            map_mark_id(added, record_int(snapshot, "snapshot-id"));
    for (size_t i = 0; missing == NO_SNAPSHOT && i < json_array_size(commit->updates); i++)
        if ((snapshot = snapshot_added_by(commit, i)))
            missing = missing_source_of(snapshot, &before, added);
    arena_free(before.index_arena);
    return missing;
}

/* A new table starts at the first version that its commit names, which may be below the default. */
static bool choose_first_format_version(const struct commit *commit, struct draft *draft, struct error *err)
{
    json_t *update;
    size_t index;

    json_array_foreach (commit->updates, index, update)
        if (find_action(update)->apply == update_upgrade_format_version) {
            draft->next->format_version = (int32_t)record_int(update, "format-version");
            return metadata_check_format_version(commit->kind, draft->next->format_version, err);
        }
    return true;
}

static bool check_requirements(const struct commit *commit, struct draft *draft, struct error *err)
{
    json_t *requirement;
    size_t index;

    if (!draft->base)
        return commit->creates ||
               fail(err, ERR_BAD_REQUEST, "A commit that creates a table needs assert-create");
    json_array_foreach (commit->requirements, index, requirement)
        if (!requirement_check(requirement, draft->next, err))
            return false;
    return true;
}

static bool apply_updates(const struct commit *commit, struct draft *draft, struct error *err)
{
    json_t *update;
    size_t index;

    json_array_foreach (commit->updates, index, update) {
        const struct action *action = find_action(update);

        if (commit->skips_repeats && is_repeat(update, &draft->next->lists[LIST_SNAPSHOTS]))
            continue;
        /* Java clients show an illegal argument's message as their own, so it stays as it is. */
        if (!action->apply(draft, update, err))
            return err->kind != ERR_ILLEGAL_ARGUMENT &&
                   fail_within(err, "updates[%zu] (%s)", index, action->name);
    }
    return true;
}

struct metadata *commit_apply(const struct commit *commit, struct metadata *base, const char *base_file,
                              int64_t now_ms, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct draft *draft = draft_new(arena, commit->kind, base, base_file, now_ms);

    if (!base && !choose_first_format_version(commit, draft, err))
        return NULL;
    if (!check_requirements(commit, draft, err) || !apply_updates(commit, draft, err))
        return NULL;
    return base && !draft->changed ? metadata_retain(base) : draft_finish(draft, err);
}
