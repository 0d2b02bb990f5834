/* Updates of a view's versions, and what a commit does to their history. */
#include <stdlib.h>
#include <sys/param.h>

#include "iceberg/updates.h"
#include "iceberg/view_version.h"

#define DEFAULT_VIEW_HISTORY 10
#define PROPERTY_DROP_DIALECT "replace.drop-dialect.allowed"

bool add_view_version(struct draft *draft, const json_t *json, struct error *err)
{
    json_auto_t *version = view_version_copy(json, err);
    int32_t schema_id;

    if (!version || !view_version_check_new(version, err) ||
        !draft_resolve(draft, LIST_SCHEMAS, record_int(version, "schema-id"), &schema_id, err))
        return false;
    record_set_int(version, "schema-id", schema_id);
    if (draft_reuse(draft, LIST_VERSIONS, view_version_fingerprint(version).text))
        return true;

    int64_t id = draft_next_id(draft, LIST_VERSIONS, record_int(version, "version-id"));
    map_mark_id(draft->added, id);
    draft->added_versions++;
    return draft_add(draft, LIST_VERSIONS, version, id, err);
}

bool update_add_view_version(struct draft *draft, const json_t *update, struct error *err)
{
    return add_view_version(draft, field_get(update, "view-version"), err);
}

bool update_set_current_view_version(struct draft *draft, const json_t *update, struct error *err)
{
    return draft_select(draft, LIST_VERSIONS, record_int(update, "view-version-id"), err);
}

/* An engine that replaces a view with its own SQL alone would break it for the others. */
static bool check_dialects_kept(const struct draft *draft, const struct item *current, struct error *err)
{
    const struct metadata *base = draft->base;

    if (!base || draft->may_drop_dialects ||
        text_equal_ignoring_case(metadata_property(draft->next, PROPERTY_DROP_DIALECT), "true"))
        return true;

    json_auto_t *old_version = item_json(metadata_current(base, LIST_VERSIONS));
    json_auto_t *new_version = item_json(current);
    json_auto_t *old_dialects = view_version_dialects(old_version);
    json_auto_t *new_dialects = view_version_dialects(new_version);
    const char *dialect;
    json_t *present;

    json_object_foreach (old_dialects, dialect, present)
        if (!json_object_get(new_dialects, dialect))
            return fail(err, ERR_BAD_REQUEST,
                        "Cannot replace view due to loss of view dialects (" PROPERTY_DROP_DIALECT
                        "=false): the new version has no query for %.100s",
                        dialect);
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

/* Keeps the current version, this commit's own, and the newest of the others. */
static void expire_versions(struct draft *draft, int64_t current_id)
{
    struct items *versions = draft_list(draft, LIST_VERSIONS);
    int64_t wanted = draft_int_property(draft, PROPERTY_VIEW_HISTORY, DEFAULT_VIEW_HISTORY);
    size_t needed = draft->added_versions + !map_get_id(draft->added, current_id);
    size_t keep = MAX(needed, (size_t)(wanted > 0 ? wanted : DEFAULT_VIEW_HISTORY));
    size_t count = versions->count;

    if (count <= keep)
        return;

    int64_t *ids = arena_array(draft->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = versions->at[i]->id;
    qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 0, left = count; left > keep; i++)
        left -= ids[i] != current_id && items_remove(versions, ids[i]);

    draft_cut_log(draft, LIST_VERSION_LOG, LIST_VERSIONS);
}

static bool log_current_version(struct draft *draft, const struct item *current, struct error *err)
{
    json_int_t time = map_get_id(draft->added, current->id) ? current->timestamp_ms : draft->now_ms;

    if (draft->base && !draft->numberings[LIST_VERSIONS].reselected)
        return true;
    return draft_log(draft, LIST_VERSION_LOG,
                     json_pack("{sI sI}", "timestamp-ms", time, "version-id", (json_int_t)current->id), err);
}

bool finish_view(struct draft *draft, struct error *err)
{
    const struct item *current = metadata_require_current(draft->next, LIST_VERSIONS, err);
    int32_t schema_id;

    if (!current || !draft_resolve(draft, LIST_SCHEMAS, current->number, &schema_id, err) ||
        !check_dialects_kept(draft, current, err) || !log_current_version(draft, current, err))
        return false;
    expire_versions(draft, current->id);
    return true;
}
