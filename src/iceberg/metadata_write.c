/* Writing metadata: a few numbers, then the texts of its items. */
#include <inttypes.h>
#include <string.h>

#include "iceberg/model.h"
#include "iceberg/snapshot.h"

/* Enough for the field names and numbers around the items. */
#define FRAME_BYTES 1024
#define LONGEST_ESCAPE 6

static void add_name(struct buffer *out, const char *name)
{
    buffer_add(out, ",\"");
    buffer_add(out, name);
    buffer_add(out, "\":");
}

static void add_number(struct buffer *out, const char *name, int64_t value)
{
    buffer_printf(out, ",\"%s\":%" PRId64, name, value);
}

static void add_string(struct buffer *out, const char *name, const char *value)
{
    add_name(out, name);
    buffer_add_json_string(out, value);
}

static void add_item(struct buffer *out, const struct item *item)
{
    buffer_append(out, item->text.data, item->text.length);
}

/* With `only`, just the items whose ids are in that set. */
static void add_list(struct buffer *out, const struct metadata *metadata, enum list list,
                     const struct map *only)
{
    const struct list_format *format = &list_formats[list];
    const struct items *items = &metadata->lists[list];
    bool first = true;

    if (!(format->kinds & 1u << metadata->kind) || (format->omitted_if_empty && items->count == 0))
        return;
    add_name(out, format->field);
    buffer_add(out, format->read ? "[" : "{");
    for (size_t i = 0; i < items->count; i++) {
        if (only && !map_get_id(only, items->at[i]->id))
            continue;
        buffer_append(out, ",", !first);
        add_item(out, items->at[i]);
        first = false;
    }
    buffer_add(out, format->read ? "]" : "}");
}

/* The first readers of version 1 know only one schema and one spec. */
static void add_version_1_fields(struct buffer *out, const struct metadata *table)
{
    json_auto_t *spec = item_json(metadata_current(table, LIST_SPECS));

    add_name(out, "schema");
    add_item(out, metadata_current(table, LIST_SCHEMAS));
    add_name(out, "partition-spec");
    buffer_add_json(out, json_object_get(spec, "fields"));
}

static void add_table_fields(struct buffer *out, const struct metadata *table)
{
    const struct item *main_branch = items_get_named(&table->lists[LIST_REFS], MAIN_BRANCH);

    if (table->format_version == 1)
        add_version_1_fields(out, table);
    else
        add_number(out, "last-sequence-number", table->last_sequence_number);
    add_number(out, "last-updated-ms", table->last_updated_ms);
    add_number(out, "last-column-id", table->last_column_id);
    add_number(out, "last-partition-id", table->last_partition_id);
    if (table->format_version >= 3)
        add_number(out, "next-row-id", table->next_row_id);
    for (enum list list = LIST_SCHEMAS; list <= LIST_SORT_ORDERS; list++)
        add_number(out, list_formats[list].current_field, table->current[list]);
    if (main_branch || table->format_version < 3)
        add_number(out, "current-snapshot-id", main_branch ? main_branch->id : NO_SNAPSHOT);
}

static struct map *referenced_snapshots(struct arena *arena, const struct items *refs)
{
    struct map *ids = map_new(arena);

    for (size_t i = 0; i < refs->count; i++)
        map_mark_id(ids, refs->at[i]->id);
    return ids;
}

size_t metadata_most_bytes(const struct metadata *metadata)
{
    size_t most = FRAME_BYTES + metadata->text_bytes +
                  LONGEST_ESCAPE * (strlen(metadata->uuid) + strlen(metadata->location));

    if (metadata->kind == METADATA_TABLE && metadata->format_version == 1)
        for (enum list list = LIST_SCHEMAS; list <= LIST_SPECS; list++)
            most += metadata_current(metadata, list)->text.length;
    return most;
}

void metadata_write(const struct metadata *metadata, enum snapshot_mode mode, struct buffer *out)
{
    ARENA_AUTO *arena = arena_new();
    const struct map *snapshots = NULL;
    bool table = metadata->kind == METADATA_TABLE;
    size_t most = metadata_most_bytes(metadata);

    /* The estimate is a little high, so it must not be what overflows the buffer. */
    if (mode == SNAPSHOTS_REFS)
        snapshots = referenced_snapshots(arena, &metadata->lists[LIST_REFS]);
    else if (out->length + most <= (out->limit ?: BUFFER_DEFAULT_LIMIT))
        buffer_reserve(out, most);

    buffer_printf(out, "{\"format-version\":%d", metadata->format_version);
    add_string(out, table ? "table-uuid" : "view-uuid", metadata->uuid);
    add_string(out, "location", metadata->location);
    if (table)
        add_table_fields(out, metadata);
    else
        add_number(out, list_formats[LIST_VERSIONS].current_field, metadata->current[LIST_VERSIONS]);
    for (enum list list = 0; list < LIST_COUNT; list++)
        add_list(out, metadata, list, list == LIST_SNAPSHOTS ? snapshots : NULL);
    for (size_t i = 0; i < metadata->unknown_fields.count; i++) {
        buffer_add(out, ",");
        add_item(out, metadata->unknown_fields.at[i]);
    }
    buffer_add(out, "}");
}

bool metadata_text_is_ours(struct bytes text)
{
    static const char start[] = "{\"format-version\":", ids[] = ",\"default-sort-order-id\":",
                      list[] = ",\"schemas\":[";
    const char *lists = memmem(text.data, text.length, list, sizeof list - 1);
    size_t head = lists ? (size_t)(lists - text.data) : 0;

    return memmem(text.data, head, ids, sizeof ids - 1) && memcmp(text.data, start, sizeof start - 1) == 0;
}
