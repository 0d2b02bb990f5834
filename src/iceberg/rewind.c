#include "iceberg/rewind.h"

#include "iceberg/model.h"
#include "iceberg/schema.h"
#include "iceberg/snapshot.h"

/* Snapshots are listed after their parents, so an append costs one step. */
static bool leaves_history(const struct metadata *base, const struct metadata *next)
{
    const struct items *snapshots = &next->lists[LIST_SNAPSHOTS];
    int64_t head = metadata_current_snapshot(base), ancestor = metadata_current_snapshot(next);

    if (head == NO_SNAPSHOT)
        return false;
    for (size_t i = snapshots->count; ancestor != head && i-- > 0 && snapshots->at[i]->id != head;) {
        if (snapshots->at[i]->id != ancestor)
            continue;

        json_auto_t *snapshot = item_json(snapshots->at[i]);
        ancestor = snapshot_parent_id(snapshot);
        if (ancestor == NO_SNAPSHOT)
            return true;
    }
    return ancestor != head;
}

static const struct schema *current_schema(struct arena *arena, const struct metadata *table)
{
    const struct item *schema = metadata_current(table, LIST_SCHEMAS);

    return schema ? schema_of_item(arena, schema, &(struct error){0}) : NULL;
}

/* A rewrite keeps only the columns of the schema that it read, and writes them in that schema's types. */
static bool revives_column(const struct metadata *base, const struct metadata *next)
{
    if (base->current[LIST_SCHEMAS] == next->current[LIST_SCHEMAS])
        return false;

    ARENA_AUTO *scratch = arena_new();
    const struct schema *before = current_schema(scratch, base), *after = current_schema(scratch, next);

    if (!before || !after)
        return true;
    for (const struct column *column = after->columns; column; column = column->next) {
        const struct column *was = schema_column(before, column->id);

        if (was ? was->kind != column->kind || was->size != column->size || was->scale != column->scale
                : column->id <= base->last_column_id)
            return true;
    }
    return false;
}

/* Its id could go to another spec. Specs keep their order, so one pass compares the lists. */
static bool loses_spec(const struct metadata *base, const struct metadata *next)
{
    const struct items *before = &base->lists[LIST_SPECS], *after = &next->lists[LIST_SPECS];

    for (size_t i = 0; i < before->count; i++)
        if (i == after->count || before->at[i]->id != after->at[i]->id ||
            !text_equal(before->at[i]->value, after->at[i]->value))
            return true;
    return false;
}

bool metadata_rewinds(const struct metadata *base, const struct metadata *next)
{
    return leaves_history(base, next) || revives_column(base, next) || loses_spec(base, next);
}
