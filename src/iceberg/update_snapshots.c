/* Updates of snapshots, refs and statistics. */
#include <inttypes.h>

#include "iceberg/attachment.h"
#include "iceberg/snapshot.h"
#include "iceberg/updates.h"

static bool advance_sequence_number(struct metadata *table, const json_t *snapshot, struct error *err)
{
    int64_t number = record_int(snapshot, "sequence-number");
    bool has_parent = snapshot_parent_id(snapshot) != NO_SNAPSHOT;

    if (table->format_version == 1)
        return number == 0 || fail(err, ERR_BAD_REQUEST, "Field 'sequence-number' must be 0 in a v1 table");

    /* Two writers that replace a table at once choose the same number, and neither builds on the other. */
    if (number < table->last_sequence_number || (number == table->last_sequence_number && has_parent))
        return fail(err, ERR_COMMIT_FAILED,
                    "Cannot add snapshot with sequence number %" PRId64
                    " older than last sequence number %" PRId64,
                    number, table->last_sequence_number);
    table->last_sequence_number = number;
    return true;
}

static bool advance_row_id(struct metadata *table, const json_t *snapshot, struct error *err)
{
    int64_t first;

    if (table->format_version < 3)
        return true;
    if (!field_int64(snapshot, "first-row-id", &first, err))
        return false;
    if (first < table->next_row_id)
        return fail(err, ERR_COMMIT_FAILED,
                    "Cannot add a snapshot whose first-row-id %" PRId64
                    " is behind the table's next-row-id %" PRId64,
                    first, table->next_row_id);
    if (__builtin_add_overflow(first, record_int(snapshot, "added-rows"), &table->next_row_id))
        return fail(err, ERR_BAD_REQUEST, "Field 'added-rows' takes row ids beyond 64 bits");
    return true;
}

static bool check_snapshot_id(struct draft *draft, int64_t id, struct error *err)
{
    if (items_find(draft_list(draft, LIST_SNAPSHOTS), id))
        return fail(err, ERR_BAD_REQUEST, "Snapshot already exists for id: %" PRId64, id);
    if (map_get_id(draft->removed_snapshots, id))
        return fail(err, ERR_BAD_REQUEST, "Cannot add snapshot %" PRId64 ", which this commit removed", id);
    return true;
}

static bool require_layout(struct draft *draft, struct error *err)
{
    for (enum list list = LIST_SCHEMAS; list <= LIST_SORT_ORDERS; list++)
        if (draft_list(draft, list)->count == 0)
            return fail(err, ERR_BAD_REQUEST, "Cannot add a snapshot before a %s is added",
                        list_formats[list].noun);
    return true;
}

bool update_add_snapshot(struct draft *draft, const json_t *update, struct error *err)
{
    const json_t *json = field_get(update, "snapshot");
    struct item *snapshot;

    if (!require_layout(draft, err) || !snapshot_read_new(json, &snapshot, err))
        return false;
    if (!check_snapshot_id(draft, snapshot->id, err) || !advance_sequence_number(draft->next, json, err) ||
        !advance_row_id(draft->next, json, err)) {
        item_release(snapshot);
        return false;
    }
    items_append(draft_list(draft, LIST_SNAPSHOTS), snapshot);
    map_mark_id(draft->added, snapshot->id);
    draft->changed = true;
    return true;
}

/* Java sends one update for each snapshot, so their refs and log entries are removed once, at the end. */
bool update_remove_snapshots(struct draft *draft, const json_t *update, struct error *err)
{
    const json_t *ids = field_get(update, "snapshot-ids");

    (void)err;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        int64_t id = json_integer_value(json_array_get(ids, i));

        if (!items_remove(draft_list(draft, LIST_SNAPSHOTS), id))
            continue;
        items_remove(draft_list(draft, LIST_STATISTICS), id);
        items_remove(draft_list(draft, LIST_PARTITION_STATISTICS), id);
        if (!draft->removed_snapshots)
            draft->removed_snapshots = map_new(draft->arena);
        map_mark_id(draft->removed_snapshots, id);
        draft->changed = true;
    }
    return true;
}

bool update_set_ref(struct draft *draft, const json_t *update, struct error *err)
{
    const char *name = field_text(update, "ref-name");
    int64_t id = record_int(update, "snapshot-id");
    struct item *ref;

    if (*name == '\0')
        return fail(err, ERR_BAD_REQUEST, "Field 'ref-name' must not be empty");
    if (!items_find(draft_list(draft, LIST_SNAPSHOTS), id))
        return fail(err, ERR_BAD_REQUEST, "Cannot set %.100s to unknown snapshot: %" PRId64, name, id);
    if (!snapshot_ref_read_new(name, update, &ref, err))
        return false;
    if (!items_put(draft_list(draft, LIST_REFS), ref))
        return true;
    if (text_equal(name, MAIN_BRANCH))
        json_array_append_new(draft->main_history, json_integer(id));
    draft->changed = true;
    return true;
}

bool update_remove_ref(struct draft *draft, const json_t *update, struct error *err)
{
    (void)err;
    draft->changed |= items_remove_named(draft_list(draft, LIST_REFS), field_text(update, "ref-name"));
    return true;
}

bool update_set_statistics(struct draft *draft, const json_t *update, struct error *err)
{
    struct item *file;

    if (!statistics_read(field_get(update, "statistics"), &file, err))
        return false;
    draft_put(draft, LIST_STATISTICS, file);
    return true;
}

bool update_remove_statistics(struct draft *draft, const json_t *update, struct error *err)
{
    (void)err;
    draft->changed |= items_remove(draft_list(draft, LIST_STATISTICS), record_int(update, "snapshot-id"));
    return true;
}

bool update_set_partition_statistics(struct draft *draft, const json_t *update, struct error *err)
{
    struct item *file;

    if (!partition_statistics_read(field_get(update, "partition-statistics"), &file, err))
        return false;
    draft_put(draft, LIST_PARTITION_STATISTICS, file);
    return true;
}

bool update_remove_partition_statistics(struct draft *draft, const json_t *update, struct error *err)
{
    (void)err;
    draft->changed |=
        items_remove(draft_list(draft, LIST_PARTITION_STATISTICS), record_int(update, "snapshot-id"));
    return true;
}
