/* What a commit does to a table's snapshot log, metadata log and time. */
#include <sys/param.h>

#include "iceberg/snapshot.h"
#include "iceberg/updates.h"

#define DEFAULT_PREVIOUS_VERSIONS 100

static void remove_dangling_refs(struct draft *draft)
{
    struct items *refs = draft_list(draft, LIST_REFS);

    for (size_t i = 0; i < refs->count; i++)
        if (map_get_id(draft->removed_snapshots, refs->at[i]->id))
            items_remove_named(refs, refs->at[i]->name);
    items_seal(refs);
}

/*
 * A new snapshot is logged at its own time, and a return to an old one at the commit's. A writer's clock may
 * be far off, so a time that Java would refuse to read gives way to the catalog's.
 */
static int64_t time_of_change(struct draft *draft, int64_t snapshot_id)
{
    const struct item *snapshot = items_find(draft_list(draft, LIST_SNAPSHOTS), snapshot_id);
    const struct item *previous = items_last(draft_list(draft, LIST_SNAPSHOT_LOG));

    if (!snapshot || !map_get_id(draft->added, snapshot_id) ||
        snapshot->timestamp_ms - draft->now_ms > CLOCK_TOLERANCE_MS ||
        (previous && previous->timestamp_ms - snapshot->timestamp_ms > CLOCK_TOLERANCE_MS))
        return draft->now_ms;
    return snapshot->timestamp_ms;
}

static bool log_main_branch(struct draft *draft, struct error *err)
{
    const struct item *current = items_find_named(draft_list(draft, LIST_REFS), MAIN_BRANCH);

    for (size_t i = 0; i < json_array_size(draft->main_history); i++) {
        json_int_t id = json_integer_value(json_array_get(draft->main_history, i));

        /* No reader saw a snapshot that was added and replaced in one commit. A removed one cuts the log. */
        if (map_get_id(draft->added, id) && !(current && current->id == id) &&
            !map_get_id(draft->removed_snapshots, id))
            continue;

        json_int_t time = time_of_change(draft, id);
        if (!draft_log(draft, LIST_SNAPSHOT_LOG,
                       json_pack("{sI sI}", "timestamp-ms", time, "snapshot-id", id), err))
            return false;
    }
    return true;
}

static bool log_base_file(struct draft *draft, struct error *err)
{
    struct items *log = draft_list(draft, LIST_METADATA_LOG);
    int64_t wanted = draft_int_property(draft, PROPERTY_PREVIOUS_VERSIONS, DEFAULT_PREVIOUS_VERSIONS);
    size_t most = (size_t)MAX(wanted, 1);

    if (!draft->base || !draft->base_file)
        return true;
    if (log->count >= most)
        items_drop_oldest(log, log->count - most + 1);
    return draft_log(draft, LIST_METADATA_LOG,
                     json_pack("{sI ss}", "timestamp-ms", (json_int_t)draft->base->last_updated_ms,
                               "metadata-file", draft->base_file),
                     err);
}

bool finish_history(struct draft *draft, struct error *err)
{
    if (draft->removed_snapshots)
        remove_dangling_refs(draft);
    if (!log_main_branch(draft, err))
        return false;
    if (draft->removed_snapshots)
        draft_cut_log(draft, LIST_SNAPSHOT_LOG, LIST_SNAPSHOTS);
    draft->next->last_updated_ms = draft->now_ms;
    return log_base_file(draft, err);
}
