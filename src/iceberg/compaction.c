#include "iceberg/compaction.h"

#include <string.h>
#include <sys/param.h>

#include "iceberg/model.h"
#include "iceberg/partitioning.h"

#define RECENT_SNAPSHOTS 1000

struct planner {
    struct arena *arena;
    const struct metadata *table;
    const struct schema *schema;
    json_t *plan;
    struct map *identity_sources; /* ids of the columns that some spec partitions by as they are */
};

static struct map *find_identity_sources(struct arena *arena, const struct metadata *table)
{
    const struct items *specs = &table->lists[LIST_SPECS];
    struct map *sources = map_new(arena);

    for (size_t i = 0; i < specs->count; i++) {
        json_auto_t *spec = item_json(specs->at[i]);
        json_t *field;
        size_t index;

        json_array_foreach (field_get(spec, "fields"), index, field)
            if (transform_parse(field_text(field, "transform")).kind == TRANSFORM_IDENTITY)
                map_mark_id(sources, record_int(field, "source-id"));
    }
    return sources;
}

static bool planner_begin(struct planner *planner, struct arena *arena, const struct metadata *table,
                          struct error *err)
{
    const struct schema *schema = schema_of_item(arena, metadata_current(table, LIST_SCHEMAS), err);

    *planner = (struct planner){arena, table, schema, arena_json(arena, json_object()),
                                find_identity_sources(arena, table)};
    return planner->schema;
}

/* As names from the outermost struct inwards, because a name may hold a dot. */
static json_t *column_to_json(const struct column *column)
{
    json_t *path = json_array();

    for (; column; column = column->parent)
        json_array_insert_new(path, 0, json_string(column->name));
    return path;
}

static bool add_sort_key(const struct planner *planner, const char *key, bool is_zorder, json_t *keys,
                         struct error *err)
{
    const struct column *column = schema_column_named(planner->schema, key);
    char *name = arena_strdup(planner->arena, key);
    char *last_word = column ? NULL : strrchr(name, ' ');
    bool descending = text_equal_ignoring_case(last_word, " desc");

    if (last_word && (descending || text_equal_ignoring_case(last_word, " asc"))) {
        *last_word = '\0';
        column = schema_column_named(planner->schema, text_trim(name));
    }
    if (!column)
        return fail(err, ERR_BAD_REQUEST, "Invalid sort-by: the table has no column '%.200s'", name);
    if (!type_is_primitive(column->kind) || column->in_collection)
        return fail(err, ERR_BAD_REQUEST, "Invalid sort-by: '%.200s' is not a single value in each row",
                    name);
    if (is_zorder && (column->parent || column->kind == TYPE_DECIMAL))
        return fail(err, ERR_BAD_REQUEST,
                    "Invalid sort-by: Spark has no z-order by '%.200s', which is nested or a decimal", name);
    if (descending && is_zorder)
        return fail(err, ERR_BAD_REQUEST, "Invalid sort-by: a z-order has no direction");
    json_array_append_new(
        keys, json_pack("{s:o, s:b}", "column", column_to_json(column), "descending", descending));
    return true;
}

static bool has_sort_order(const struct planner *planner)
{
    const struct item *order = metadata_current(planner->table, LIST_SORT_ORDERS);

    return order && json_array_size(field_get(arena_json(planner->arena, item_json(order)), "fields"));
}

static bool plan_order(const struct planner *planner, const struct compaction *how, struct error *err)
{
    struct strings keys = text_split_list(planner->arena, how->sort_by ?: "");
    bool has_order = keys.count || has_sort_order(planner);
    const char *strategy = how->strategy ?: (has_order ? "sort" : "binpack");
    bool is_zorder = text_equal(strategy, "zorder");
    json_t *sort_by = json_array();

    json_object_set_new(planner->plan, "strategy", json_string(strategy));
    json_object_set_new(planner->plan, "sort-by", sort_by);
    /* An inherited sort-by must not stand in the way. */
    if (text_equal(strategy, "binpack"))
        return true;
    if (is_zorder && !keys.count)
        return fail(err, ERR_BAD_REQUEST, "The strategy zorder needs columns in sort-by");
    if (!has_order)
        return fail(err, ERR_BAD_REQUEST, "The strategy sort needs sort-by, as the table has no sort order");
    for (size_t i = 0; i < keys.count; i++)
        if (!add_sort_key(planner, keys.items[i], is_zorder, sort_by, err))
            return false;
    return true;
}

bool compaction_check(const struct metadata *table, const struct compaction *how, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct planner planner;

    return planner_begin(&planner, arena, table, err) && plan_order(&planner, how, err);
}

static const char *type_text(struct arena *arena, struct type type)
{
    return type.kind == TYPE_DECIMAL ? arena_printf(arena, "decimal(%d, %d)", type.size, type.scale)
                                     : type_name(type.kind);
}

/* Leaves out those that tell no rows apart, and those whose column or value is not known. */
static bool add_fields(const struct planner *planner, const struct worst_partition *partition, json_t *fields,
                       struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const struct metadata *table = planner->table;
    const struct partitioning *spec =
        partitioning_of(scratch, table, partition->spec_id, planner->schema, NULL, err);

    if (!spec)
        return false;

    json_auto_t *values = partition->values ? json_loads(partition->values, JSON_ALLOW_NUL, NULL) : NULL;
    json_auto_t *written = item_json(items_get(&table->lists[LIST_SPECS], partition->spec_id));
    for (size_t i = 0; i < spec->count; i++) {
        const struct partition_field *field = &spec->fields[i];
        const struct column *column = schema_column(planner->schema, field->source_id);
        const char *transform = field_text(json_array_get(field_get(written, "fields"), i), "transform");
        json_t *value = json_object_get(values, field->name);

        /* Java takes `bucket(4, x) = 1` for `x = 1` in a spec that has `x` itself. */
        if (field->transform.kind != TRANSFORM_IDENTITY &&
            map_get_id(planner->identity_sources, field->source_id))
            continue;
        if (column && value && field->transform.kind != TRANSFORM_VOID &&
            field->transform.kind != TRANSFORM_UNKNOWN)
            json_array_append_new(fields,
                                  json_pack("{s:s, s:o, s:o, s:s, s:O}", "name", field->name, "transform",
                                            record_lower_case(transform), "column", column_to_json(column),
                                            "type", type_text(scratch, field->type), "value", value));
    }
    return true;
}

static json_t *partition_json(const struct census *census, const char *rewrite, int64_t bytes,
                              bool has_deletes)
{
    return json_pack("{s:[], s:s, s:I, s:b}", "fields", "rewrite", rewrite, "bytes", (json_int_t)bytes,
                     "position-deletes", has_deletes && census->position_deletes.count);
}

/* The census has no partition's size, so that is estimated from its rows. */
static json_t *unhealthy_partition_json(const struct census *census, const struct worst_partition *partition)
{
    const struct partition_sums *sums = &partition->sums;
    __int128 bytes = (__int128)census->data.bytes * sums->records / MAX(census->data.records, 1);

    if (!partition->has_too_many_deletes)
        return partition_json(census, "small-files", sums->small_bytes, sums->delete_files);
    /* An equality delete goes only when no older data file is left in its partition. */
    return partition_json(census, census->equality_deletes.count ? "all-files" : "files-with-deletes",
                          (int64_t)MIN(bytes, census->data.bytes), true);
}

static bool plan_partitions(const struct planner *planner, const struct census *census, bool rewrite_all,
                            struct error *err)
{
    json_t *partitions = json_array();
    int64_t remaining = rewrite_all ? 0 : census->partitions_to_compact;

    json_object_set_new(planner->plan, "partitions", partitions);
    if (rewrite_all && census->data.count)
        json_array_append_new(partitions, partition_json(census, "all-files", census->data.bytes, true));
    for (size_t i = 0; remaining && i < census->worst_count; i++, remaining--) {
        json_t *partition = unhealthy_partition_json(census, &census->worst[i]);

        json_array_append_new(partitions, partition);
        if (!add_fields(planner, &census->worst[i], json_object_get(partition, "fields"), err))
            return false;
    }
    record_set_int(planner->plan, "remaining", remaining);
    return true;
}

/*
 * An equality delete that was written with an unpartitioned spec applies to every partition. Spark takes it
 * for dangling once that spec has no older data file, and removing it would bring rows back.
 */
static bool may_have_global_deletes(const struct planner *planner, const struct census *census)
{
    const struct items *specs = &planner->table->lists[LIST_SPECS];

    for (size_t i = 0; census->has_valueless_equality_deletes && specs->count > 1 && i < specs->count; i++) {
        ARENA_AUTO *scratch = arena_new();
        const struct partitioning *spec = partitioning_of(scratch, planner->table, (int32_t)specs->at[i]->id,
                                                          planner->schema, NULL, &(struct error){0});

        if (!spec || !spec->is_partitioned)
            return true;
    }
    return false;
}

/* What is left of the pause since the last rewrite, whoever made it. Its writer's clock may be ahead. */
static int64_t wait_ms(const struct metadata *table, int64_t pause_ms, int64_t now_ms)
{
    const struct items *snapshots = &table->lists[LIST_SNAPSHOTS];

    for (size_t age = 0; age < MIN(snapshots->count, RECENT_SNAPSHOTS); age++) {
        const struct item *snapshot = snapshots->at[snapshots->count - 1 - age];

        if (snapshot->timestamp_ms <= now_ms - pause_ms)
            continue;

        json_auto_t *json = item_json(snapshot);
        if (text_equal(field_text(field_get(json, "summary"), "operation"), "replace"))
            return pause_ms - (now_ms - MIN(snapshot->timestamp_ms, now_ms));
    }
    return 0;
}

json_t *compaction_plan(const struct census *census, const struct compaction *how, int64_t now_ms,
                        struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct planner planner;

    if (!planner_begin(&planner, arena, census->table, err) || !plan_order(&planner, how, err) ||
        !plan_partitions(&planner, census, how->rewrite_all, err))
        return NULL;
    record_set_int(planner.plan, "max-file-group-size-bytes", how->group_bytes);
    record_set_int(planner.plan, "max-concurrent-file-groups", how->concurrent_groups);
    record_set_int(planner.plan, "pause-ms", how->pause_ms);
    record_set_int(planner.plan, "wait-ms", wait_ms(census->table, how->pause_ms, now_ms));
    json_object_set_new(planner.plan, "remove-dangling-deletes",
                        json_boolean(!may_have_global_deletes(&planner, census)));
    return json_incref(planner.plan);
}
