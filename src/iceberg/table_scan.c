#include "iceberg/table_scan.h"

#include <inttypes.h>

#include "iceberg/model.h"
#include "iceberg/snapshot.h"

/* About 32 MB. */
#define PROJECTION_ROOM 1000000

static const struct member request_members[] = {
    {"snapshot-id", SHAPE_INT64, OPTIONAL},
    {"start-snapshot-id", SHAPE_INT64, OPTIONAL},
    {"end-snapshot-id", SHAPE_INT64, OPTIONAL},
    {"select", SHAPE_STRING_ARRAY, OPTIONAL},
    {"stats-fields", SHAPE_STRING_ARRAY, OPTIONAL},
    {"case-sensitive", SHAPE_BOOL, OPTIONAL},
    {"use-snapshot-schema", SHAPE_BOOL, OPTIONAL},
    {"min-rows-requested", SHAPE_NATURAL, OPTIONAL},
    {0},
};

static const struct item *find_snapshot(const struct metadata *table, int64_t id, struct error *err)
{
    const struct item *snapshot = items_get(&table->lists[LIST_SNAPSHOTS], id);

    if (!snapshot)
        error_set(err, ERR_BAD_REQUEST, "Cannot find snapshot with ID %" PRId64, id);
    return snapshot;
}

static int64_t schema_id_of(const struct metadata *table, const struct item *snapshot)
{
    json_auto_t *json = item_json(snapshot);
    int64_t id = record_int(json, "schema-id");

    return field_get(json, "schema-id") && items_get(&table->lists[LIST_SCHEMAS], id)
               ? id
               : table->current[LIST_SCHEMAS];
}

/* Java sends today's names for what it takes to be the newest snapshot, even when it asks for its schema. */
json_t *table_scan_pin(struct arena *arena, const struct metadata *table, json_t *request, struct error *err)
{
    const struct item *main = items_get_named(&table->lists[LIST_REFS], MAIN_BRANCH);
    const json_t *point = field_get(request, "snapshot-id");
    const json_t *end = field_get(request, "end-snapshot-id");
    int64_t current_schema_id = table->current[LIST_SCHEMAS];
    int64_t schema_id = current_schema_id;
    int64_t id = main ? main->id : NO_SNAPSHOT;

    if (!record_check(request, request_members, err))
        return NULL;
    if ((point && end) || !end != !field_get(request, "start-snapshot-id")) {
        error_set(err, ERR_BAD_REQUEST, "Give snapshot-id, or both start-snapshot-id and end-snapshot-id");
        return NULL;
    }
    id = point || end ? json_integer_value(point ?: end) : id;
    /* An id of -1 stands only for the snapshot of an empty table. */
    if (id != NO_SNAPSHOT || end || main) {
        const struct item *snapshot = find_snapshot(table, id, err);

        if (!snapshot)
            return NULL;
        if (json_is_true(field_get(request, "use-snapshot-schema")))
            schema_id = schema_id_of(table, snapshot);
    }
    return arena_json(arena, json_pack("{s:O, s:I, s:I, s:I}", "request", request, "snapshot-id",
                                       (json_int_t)id, "schema-id", (json_int_t)schema_id, "other-schema-id",
                                       (json_int_t)current_schema_id));
}

static const struct schema *find_schema(struct table_scan *scan, int64_t id, struct error *err)
{
    struct schema *schema = map_get_id(scan->schemas, id);
    const struct item *item = schema ? NULL : items_get(&scan->table->lists[LIST_SCHEMAS], id);

    if (item && (schema = schema_of_item(scan->arena, item, err)))
        map_put_id(scan->schemas, id, schema);
    if (!schema)
        error_set(err, ERR_BAD_REQUEST, "Schema %" PRId64 " does not exist", id);
    return schema;
}

/* The start need not exist any more, as long as its child does. */
static bool find_appends(struct table_scan *scan, int64_t start_id, int64_t end_id, struct error *err)
{
    const struct items *all = &scan->table->lists[LIST_SNAPSHOTS];
    ARENA_AUTO *scratch = arena_new();
    struct map *unvisited = map_new(scratch);

    for (size_t i = 0; i < all->count; i++)
        map_put_id(unvisited, all->at[i]->id, all->at[i]);
    scan->snapshots = arena_array(scan->arena, const struct item *, all->count) + all->count;
    for (int64_t id = end_id; id != start_id || id == NO_SNAPSHOT;) {
        const struct item *snapshot = map_put_id(unvisited, id, NULL);

        if (!snapshot)
            return fail(err, ERR_BAD_REQUEST, "Snapshot %" PRId64 " is not an ancestor of snapshot %" PRId64,
                        start_id, end_id);

        json_auto_t *json = item_json(snapshot);
        const char *operation = field_text(field_get(json, "summary"), "operation");
        if (!operation || text_equal_ignoring_case(operation, "append")) {
            *--scan->snapshots = snapshot;
            scan->snapshot_count++;
        }
        id = snapshot_parent_id(json);
    }
    return true;
}

static bool find_snapshots(struct table_scan *scan, const json_t *request, int64_t id, struct error *err)
{
    scan->is_incremental = field_get(request, "start-snapshot-id");
    if (scan->is_incremental)
        return find_appends(scan, record_int(request, "start-snapshot-id"), id, err);
    if (id == NO_SNAPSHOT)
        return true;
    scan->snapshots = arena_array(scan->arena, const struct item *, 1);
    scan->snapshot_count = 1;
    return (scan->snapshots[0] = find_snapshot(scan->table, id, err));
}

/* Engines also name their metadata columns, such as _file. */
static bool read_columns(struct scope *scope, const json_t *request, const char *field, struct map *ids,
                         struct error *err)
{
    const json_t *names = field_get(request, field);

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        bool is_ambiguous;
        const struct column *column = scope_find(scope, name, &is_ambiguous);

        /* Java would read it as null. */
        if (!column && text_equal_ignoring_case(name, "_last_updated_sequence_number"))
            return fail(err, ERR_UNSUPPORTED,
                        "A plan has no sequence numbers: to read %s, set scan-planning-mode to client", name);
        if (!column && *name != '_' && !text_equal(name, "*"))
            return fail(err, ERR_BAD_REQUEST, "%s: Cannot find field '%.200s' in the schema", field, name);
        if (column && ids)
            map_mark_id(ids, column->id);
        /* The client may mean either. */
        if (is_ambiguous && ids)
            map_mark_id(ids, scope_find_other(scope, name)->id);
    }
    return true;
}

/* It changes no plan. PyIceberg selects by an old snapshot's names, and does not say so. */
static bool check_selection(struct table_scan *scan, const json_t *request, struct error *err)
{
    struct scope lenient = {scan->scope.schema, scan->current_schema, scan->scope.is_case_sensitive,
                            scan->arena};

    if (field_get(request, "select") && scan->snapshot_count && lenient.schema == lenient.other)
        lenient.other = find_schema(scan, schema_id_of(scan->table, scan->snapshots[0]), err);
    return lenient.other && read_columns(&lenient, request, "select", NULL, err);
}

static bool read_request(struct table_scan *scan, const json_t *pinned, struct error *err)
{
    const json_t *request = field_get(pinned, "request");
    json_t *filter = field_get(request, "filter") ?: json_true();
    struct scope *scope = &scan->scope;

    if (!find_snapshots(scan, request, record_int(pinned, "snapshot-id"), err) ||
        !(scan->current_schema = find_schema(scan, scan->table->current[LIST_SCHEMAS], err)) ||
        !(scope->schema = find_schema(scan, record_int(pinned, "schema-id"), err)) ||
        !(scope->other = find_schema(scan, record_int(pinned, "other-schema-id"), err)))
        return false;
    scope->other = scope->other == scope->schema ? NULL : scope->other;
    scope->is_case_sensitive = !json_is_false(field_get(request, "case-sensitive"));
    scan->min_rows = record_int(request, "min-rows-requested");
    scan->stats_columns = json_array_size(field_get(request, "stats-fields")) ? map_new(scan->arena) : NULL;
    scan->is_filtered = !json_is_true(filter);
    if (!(scan->filter = filter_parse(scope, filter, err)))
        return fail_within(err, "filter");
    return check_selection(scan, request, err) &&
           read_columns(scope, request, "stats-fields", scan->stats_columns, err);
}

struct table_scan *table_scan_new(struct arena *arena, const struct metadata *table, const json_t *pinned,
                                  struct error *err)
{
    struct table_scan *scan = arena_alloc(arena, sizeof *scan);

    *scan = (struct table_scan){.arena = arena,
                                .table = table,
                                .scope.arena = arena,
                                .schemas = map_new(arena),
                                .columns = map_new(arena),
                                .specs = map_new(arena),
                                .projection_room = PROJECTION_ROOM};
    return read_request(scan, pinned, err) ? scan : NULL;
}

const struct scan_spec *table_scan_spec(struct table_scan *scan, int32_t spec_id, struct error *err)
{
    struct scan_spec *spec = map_get_id(scan->specs, spec_id);

    if (spec)
        return spec;

    const struct partitioning *partitioning =
        partitioning_of(scan->arena, scan->table, spec_id, scan->current_schema, scan->scope.schema, err);
    if (!partitioning)
        return NULL;
    spec = arena_alloc(scan->arena, sizeof *spec);
    *spec = (struct scan_spec){
        partitioning, filter_project(scan->arena, scan->filter, partitioning, &scan->projection_room),
        arena_array(scan->arena, struct value, partitioning->count)};
    map_put_id(scan->specs, spec_id, spec);
    return spec;
}

/* Only the column's facts are kept: a table may have thousands of old schemas. */
const struct column *table_scan_column(struct table_scan *scan, int64_t id)
{
    const struct items *schemas = &scan->table->lists[LIST_SCHEMAS];
    const struct column *current = schema_column(scan->current_schema, id);

    if (current)
        return current;
    for (; !map_get_id(scan->columns, id) && scan->schemas_searched < schemas->count;
         scan->schemas_searched++) {
        ARENA_AUTO *scratch = arena_new();
        struct error ignored = {0};
        const struct schema *old =
            schema_of_item(scratch, schemas->at[schemas->count - 1 - scan->schemas_searched], &ignored);

        for (const struct column *column = old ? old->columns : NULL; column; column = column->next)
            if (!map_get_id(scan->columns, column->id)) {
                struct column *kept = arena_alloc(scan->arena, sizeof *kept);

                *kept = (struct column){.id = column->id,
                                        .kind = column->kind,
                                        .required = column->required,
                                        .in_optional = column->in_optional};
                map_put_id(scan->columns, column->id, kept);
            }
    }
    return map_get_id(scan->columns, id);
}

bool table_scan_needs(struct table_scan *scan, const struct manifest_ref *ref, bool *is_needed,
                      struct error *err)
{
    *is_needed = manifest_ref_live_files(ref) != 0;
    if (!*is_needed || ref->spec_id == NOT_RECORDED)
        return true;

    const struct scan_spec *spec = table_scan_spec(scan, (int32_t)ref->spec_id, err);
    if (!spec)
        return fail_within(err, "Cannot use %.700s", ref->path);
    *is_needed = ref->summary_count != spec->partitioning->count ||
                 filter_allows_summaries(spec->projection.some_match, ref->summaries);
    return true;
}
