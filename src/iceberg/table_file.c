/* Reading a table's metadata file, and the rules between its parts. */
#include <inttypes.h>
#include <sys/param.h>
#include <uuid/uuid.h>

#include "iceberg/metadata_file.h"
#include "iceberg/snapshot.h"
#include "iceberg/sort_order.h"

static const struct member head_members[] = {
    {"format-version", SHAPE_INT32, REQUIRED},
    {"table-uuid", SHAPE_STRING, OPTIONAL},
    {"location", SHAPE_STRING, REQUIRED},
    {"last-sequence-number", SHAPE_NATURAL, OPTIONAL},
    {"last-updated-ms", SHAPE_NATURAL, REQUIRED},
    {"last-column-id", SHAPE_INT32, REQUIRED},
    {"last-partition-id", SHAPE_INT32, OPTIONAL},
    {"next-row-id", SHAPE_NATURAL, OPTIONAL},
    {"current-schema-id", SHAPE_INT32, OPTIONAL},
    {"default-spec-id", SHAPE_INT32, OPTIONAL},
    {"default-sort-order-id", SHAPE_INT32, OPTIONAL},
    {"current-snapshot-id", SHAPE_INT64, OPTIONAL},
    {"schema", SHAPE_OBJECT, OPTIONAL},
    {"partition-spec", SHAPE_ARRAY, OPTIONAL},
    {0},
};

/* Version 1 may lack the list. Then `only`, which came from `source`, is its one item. */
static bool read_layout_list(struct metadata_file *file, enum list list, const char *source,
                             const json_t *only, struct error *err)
{
    struct metadata *table = file->metadata;
    struct item *item;

    if (file->lists[list].data || table->format_version > 1)
        return metadata_file_read_numbered_list(file, list, err);
    if (!only)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' is missing", source);
    if (!list_formats[list].read(only, &item, err))
        return fail_within(err, "%s", source);
    items_append(&table->lists[list], item);
    table->current[list] = (int32_t)item->id;
    return true;
}

static bool read_last_partition_id(struct metadata_file *file, struct error *err)
{
    struct metadata *table = file->metadata;
    const struct items *specs = &table->lists[LIST_SPECS];

    if (table->format_version > 1 || field_get(file->head, "last-partition-id"))
        return field_int32(file->head, "last-partition-id", &table->last_partition_id, err);
    for (size_t i = 0; i < specs->count; i++)
        table->last_partition_id = MAX(table->last_partition_id, (int32_t)specs->at[i]->number);
    return true;
}

static bool read_layout(struct metadata_file *file, struct error *err)
{
    json_t *fields = field_get(file->head, "partition-spec");
    json_auto_t *spec = fields ? json_pack("{si sO}", "spec-id", 0, "fields", fields) : NULL;
    json_auto_t *unsorted = json_pack("{si s[]}", "order-id", UNSORTED_ORDER_ID, "fields");

    return read_layout_list(file, LIST_SCHEMAS, "schema", field_get(file->head, "schema"), err) &&
           read_layout_list(file, LIST_SPECS, "partition-spec", spec, err) &&
           read_last_partition_id(file, err) &&
           read_layout_list(file, LIST_SORT_ORDERS, "sort-orders", unsorted, err) &&
           metadata_check_layout(file->metadata, err);
}

/* The protocol needs a UUID that version 1 does not. Taken from the file's text, it is the same on every
 * replica. */
static bool read_uuid(struct metadata_file *file, struct error *err)
{
    struct metadata *table = file->metadata;
    char made_up[UUID_STR_LEN];
    const char *uuid = made_up;
    uuid_t bits;

    if (table->format_version == 1 && !field_get(file->head, "table-uuid")) {
        uuid_generate_sha1(bits, *uuid_get_template("oid"), file->text.data, file->text.length);
        uuid_unparse_lower(bits, made_up);
    } else if (!field_string(file->head, "table-uuid", &uuid, err)) {
        return false;
    }
    metadata_set_text(&table->uuid, uuid);
    return true;
}

static bool read_counters(struct metadata_file *file, struct error *err)
{
    struct metadata *table = file->metadata;

    table->last_updated_ms = record_int(file->head, "last-updated-ms");
    table->last_column_id = (int32_t)record_int(file->head, "last-column-id");
    return (table->format_version < 2 ||
            field_int64(file->head, "last-sequence-number", &table->last_sequence_number, err)) &&
           (table->format_version < 3 || field_int64(file->head, "next-row-id", &table->next_row_id, err));
}

/* Writers from before branches give only the current snapshot's id. */
static bool read_main_branch(struct metadata_file *file, struct error *err)
{
    struct items *refs = &file->metadata->lists[LIST_REFS];
    const struct item *main_branch = items_find_named(refs, MAIN_BRANCH);
    int64_t current = field_get(file->head, "current-snapshot-id")
                          ? record_int(file->head, "current-snapshot-id")
                          : NO_SNAPSHOT;
    struct item *item;

    if (main_branch && main_branch->id != current)
        return fail(err, ERR_BAD_REQUEST,
                    "The main branch is at snapshot %" PRId64 ", but current-snapshot-id is %" PRId64,
                    main_branch->id, current);
    if (main_branch || current == NO_SNAPSHOT)
        return true;

    json_auto_t *ref = json_pack("{sI ss}", "snapshot-id", (json_int_t)current, "type", "branch");
    if (!snapshot_ref_read(MAIN_BRANCH, ref, &item, err))
        return false;
    items_append(refs, item);
    return true;
}

static bool check_snapshots(struct metadata *table, struct error *err)
{
    struct items *snapshots = &table->lists[LIST_SNAPSHOTS];
    const struct items *refs = &table->lists[LIST_REFS];

    for (size_t i = 0; i < snapshots->count; i++)
        if (snapshots->at[i]->number > table->last_sequence_number)
            return fail(err, ERR_BAD_REQUEST,
                        "Snapshot %" PRId64 " has sequence number %" PRId64
                        ", above last-sequence-number %" PRId64,
                        snapshots->at[i]->id, snapshots->at[i]->number, table->last_sequence_number);
    for (size_t i = 0; i < refs->count; i++)
        if (!items_find(snapshots, refs->at[i]->id))
            return fail(err, ERR_BAD_REQUEST,
                        "Cannot find snapshot %" PRId64 " of %s '%.100s' in 'snapshots'", refs->at[i]->id,
                        refs->at[i]->value, refs->at[i]->name);
    return true;
}

static bool check_log(const struct metadata *table, enum list list, struct error *err)
{
    const struct items *log = &table->lists[list];

    for (size_t i = 0; i < log->count; i++) {
        bool last = i + 1 == log->count;
        int64_t next_ms = last ? table->last_updated_ms : log->at[i + 1]->timestamp_ms;

        if (log->at[i]->timestamp_ms - next_ms > CLOCK_TOLERANCE_MS)
            return fail(err, ERR_BAD_REQUEST, "%s: item %zu is more than a minute later than %s",
                        list_formats[list].field, i, last ? "last-updated-ms" : "the next one");
    }
    return true;
}

bool table_file_read(struct metadata_file *file, struct error *err)
{
    if (!metadata_file_read_head(file, head_members, err) || !read_uuid(file, err) ||
        !read_counters(file, err) || !read_layout(file, err))
        return false;
    for (enum list list = NUMBERED_LIST_COUNT; list < LIST_COUNT; list++)
        if (!metadata_file_read_list(file, list, OPTIONAL, err))
            return false;
    return read_main_branch(file, err) && check_snapshots(file->metadata, err) &&
           check_log(file->metadata, LIST_SNAPSHOT_LOG, err) &&
           check_log(file->metadata, LIST_METADATA_LOG, err);
}
