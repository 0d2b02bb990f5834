#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "iceberg/attachment.h"
#include "iceberg/model.h"
#include "iceberg/partition_spec.h"
#include "iceberg/snapshot.h"
#include "iceberg/sort_order.h"
#include "iceberg/view_version.h"

const struct list_format list_formats[LIST_COUNT] = {
    [LIST_SCHEMAS] = {"schemas", FOR_BOTH, schema_read, .noun = "schema", .id_field = "schema-id",
                      .current_field = "current-schema-id"},
    [LIST_SPECS] = {"partition-specs", FOR_TABLES, partition_spec_read, .noun = "partition spec",
                    .id_field = "spec-id", .current_field = "default-spec-id"},
    [LIST_SORT_ORDERS] = {"sort-orders", FOR_TABLES, sort_order_read, .noun = "sort order",
                          .id_field = "order-id", .current_field = "default-sort-order-id"},
    [LIST_VERSIONS] = {"versions", FOR_VIEWS, view_version_read, .noun = "view version",
                       .id_field = "version-id", .current_field = "current-version-id"},
    [LIST_PROPERTIES] = {"properties", FOR_BOTH, .read_member = property_read},
    [LIST_ENCRYPTION_KEYS] = {"encryption-keys", FOR_TABLES, encryption_key_read, .omitted_if_empty = true},
    [LIST_REFS] = {"refs", FOR_TABLES, .read_member = snapshot_ref_read},
    [LIST_SNAPSHOTS] = {"snapshots", FOR_TABLES, .read = snapshot_read},
    [LIST_STATISTICS] = {"statistics", FOR_TABLES, .read = statistics_read},
    [LIST_PARTITION_STATISTICS] = {"partition-statistics", FOR_TABLES, .read = partition_statistics_read},
    [LIST_SNAPSHOT_LOG] = {"snapshot-log", FOR_TABLES, snapshot_log_read, .is_log = true},
    [LIST_METADATA_LOG] = {"metadata-log", FOR_TABLES, metadata_log_read, .is_log = true},
    [LIST_VERSION_LOG] = {"version-log", FOR_VIEWS, version_log_read, .is_log = true},
};

struct metadata *metadata_new(enum metadata_kind kind)
{
    struct metadata *metadata = memory_zeroed(sizeof *metadata);

    atomic_init(&metadata->references, 1);
    metadata->kind = kind;
    metadata->format_version = kind == METADATA_TABLE ? TABLE_DEFAULT_FORMAT_VERSION : VIEW_FORMAT_VERSION;
    metadata->last_partition_id = FIRST_PARTITION_FIELD_ID - 1;
    return metadata;
}

struct metadata *metadata_copy(const struct metadata *base)
{
    struct metadata *copy = metadata_new(base->kind);

    copy->format_version = base->format_version;
    copy->uuid = memory_strdup(base->uuid);
    copy->location = memory_strdup(base->location);
    for (enum list list = 0; list < LIST_COUNT; list++)
        copy->lists[list] = items_copy(&base->lists[list]);
    memcpy(copy->current, base->current, sizeof copy->current);
    copy->unknown_fields = items_copy(&base->unknown_fields);
    copy->last_updated_ms = base->last_updated_ms;
    copy->last_sequence_number = base->last_sequence_number;
    copy->next_row_id = base->next_row_id;
    copy->last_column_id = base->last_column_id;
    copy->last_partition_id = base->last_partition_id;
    return copy;
}

static void seal_list(struct metadata *metadata, struct items *items)
{
    items_seal(items);
    metadata->footprint += items->capacity * sizeof(struct item *);
    for (size_t i = 0; i < items->count; i++) {
        metadata->text_bytes += items->at[i]->text.length + 1;
        metadata->footprint += items->at[i]->footprint;
    }
}

void metadata_seal(struct metadata *metadata)
{
    metadata->footprint = sizeof *metadata + strlen(metadata->uuid) + strlen(metadata->location);
    for (enum list list = 0; list < LIST_COUNT; list++)
        seal_list(metadata, &metadata->lists[list]);
    seal_list(metadata, &metadata->unknown_fields);
}

struct metadata *metadata_retain(struct metadata *metadata)
{
    atomic_fetch_add(&metadata->references, 1);
    return metadata;
}

void metadata_release(struct metadata *metadata)
{
    if (!metadata || atomic_fetch_sub(&metadata->references, 1) != 1)
        return;
    for (enum list list = 0; list < LIST_COUNT; list++)
        items_release(&metadata->lists[list]);
    items_release(&metadata->unknown_fields);
    free(metadata->uuid);
    free(metadata->location);
    free(metadata);
}

void metadata_set_text(char **field, const char *text)
{
    free(*field);
    *field = memory_strdup(text);
}

size_t metadata_footprint(const struct metadata *metadata)
{
    return metadata->footprint;
}

const char *metadata_location(const struct metadata *metadata)
{
    return metadata->location;
}

const char *metadata_property(const struct metadata *metadata, const char *name)
{
    const struct item *property = items_get_named(&metadata->lists[LIST_PROPERTIES], name);

    return property ? property->value : NULL;
}

size_t metadata_log_length(const struct metadata *metadata)
{
    return metadata->lists[LIST_METADATA_LOG].count;
}

const char *metadata_log_file(const struct metadata *metadata, size_t index)
{
    return metadata->lists[LIST_METADATA_LOG].at[index]->name;
}

bool metadata_check_format_version(enum metadata_kind kind, int64_t version, struct error *err)
{
    bool table = kind == METADATA_TABLE;

    if (version < 1 || version > (table ? TABLE_LAST_FORMAT_VERSION : VIEW_FORMAT_VERSION))
        return fail(err, ERR_BAD_REQUEST, "Unsupported format version %" PRId64 ": %s", version,
                    table ? "a table has version 1, 2 or 3" : "a view has version 1");
    return true;
}

const struct item *metadata_current(const struct metadata *metadata, enum list list)
{
    return items_get(&metadata->lists[list], metadata->current[list]);
}

const struct item *metadata_require_current(struct metadata *metadata, enum list list, struct error *err)
{
    const struct list_format *format = &list_formats[list];
    const struct item *item = items_find(&metadata->lists[list], metadata->current[list]);

    if (!item)
        error_set(err, ERR_BAD_REQUEST, "Cannot find the %s with %s %d in '%s'", format->noun,
                  format->current_field, metadata->current[list], format->field);
    return item;
}

/* Java binds every spec to the current schema when it reads a file, so an old one can make that unreadable.
 */
static bool check_specs(const struct metadata *table, const struct schema *schema, struct error *err)
{
    const struct items *specs = &table->lists[LIST_SPECS];

    for (size_t i = 0; i < specs->count; i++) {
        json_auto_t *spec = item_json(specs->at[i]);

        if (!partition_spec_check(spec, schema, specs->at[i]->id == table->current[LIST_SPECS], err))
            return fail_within(err, "Partition spec %" PRId64 " does not fit the current schema",
                               specs->at[i]->id);
    }
    return true;
}

bool metadata_check_layout(struct metadata *table, struct error *err)
{
    const struct item *current = metadata_require_current(table, LIST_SCHEMAS, err);
    const struct item *spec = metadata_require_current(table, LIST_SPECS, err);
    const struct item *order = metadata_require_current(table, LIST_SORT_ORDERS, err);

    if (!current || !spec || !order)
        return false;

    ARENA_AUTO *arena = arena_new();
    const struct schema *schema = schema_of_item(arena, current, err);

    if (!schema || !check_specs(table, schema, err))
        return false;
    return sort_order_check(arena_json(arena, item_json(order)), schema, err) ||
           fail_within(err, "Sort order %" PRId64 " does not fit the current schema", order->id);
}

bool property_read(const char *name, const json_t *json, struct item **item, struct error *err)
{
    if (!json_is_string(json))
        return fail(err, ERR_BAD_REQUEST, "Expected a string");
    return item_new_member(&(struct item){.name = name, .value = json_string_value(json)}, json, item, err);
}

int64_t metadata_current_snapshot(const struct metadata *metadata)
{
    const struct item *head = items_get_named(&metadata->lists[LIST_REFS], MAIN_BRANCH);

    return head ? head->id : NO_SNAPSHOT;
}

json_t *metadata_main_snapshot(const struct metadata *metadata)
{
    const struct item *snapshot =
        items_get(&metadata->lists[LIST_SNAPSHOTS], metadata_current_snapshot(metadata));

    return snapshot ? item_json(snapshot) : NULL;
}

int64_t metadata_written_ms(const struct metadata *metadata)
{
    const struct item *logged = items_last(&metadata->lists[LIST_VERSION_LOG]);

    return logged ? logged->timestamp_ms : metadata->last_updated_ms;
}
