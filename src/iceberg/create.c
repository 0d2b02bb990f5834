/* The first version of a table or view, built with the same steps that a commit takes. */
#include <string.h>

#include "iceberg/partition_spec.h"
#include "iceberg/sort_order.h"
#include "iceberg/updates.h"

#define METRICS_PREFIX "write.metadata.metrics.column."

static const struct member table_members[] = {
    {"schema", SHAPE_OBJECT, REQUIRED},
    {"partition-spec", SHAPE_OBJECT, OPTIONAL},
    {"write-order", SHAPE_OBJECT, OPTIONAL},
    {"properties", SHAPE_STRING_MAP, OPTIONAL},
    {0},
};
static const struct member view_members[] = {
    {"schema", SHAPE_OBJECT, REQUIRED},
    {"view-version", SHAPE_OBJECT, REQUIRED},
    {"properties", SHAPE_STRING_MAP, OPTIONAL},
    {0},
};

static bool choose_format_version(struct draft *draft, const json_t *properties, struct error *err)
{
    const char *text = field_text(properties, "format-version");
    int64_t version = TABLE_DEFAULT_FORMAT_VERSION;

    if (text && !text_to_int64(text, INT32_MIN, INT32_MAX, &version))
        return fail(err, ERR_BAD_REQUEST, "Property format-version must be 1, 2 or 3, not '%.100s'", text);
    draft->next->format_version = (int32_t)version;
    return metadata_check_format_version(METADATA_TABLE, version, err);
}

static bool set_table_properties(struct draft *draft, const json_t *properties, const struct schema *schema,
                                 struct error *err)
{
    json_auto_t *defaults = json_pack("{ss}", "write.parquet.compression-codec", "zstd");
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)properties, name, value) {
        if (text_starts_with(name, METRICS_PREFIX) &&
            !schema_column_named(schema, name + strlen(METRICS_PREFIX)))
            return fail(err, ERR_BAD_REQUEST, "Property %.200s names a column that is not in the schema",
                        name);
        if (draft->next->format_version < 3 &&
            (text_equal(name, ENCRYPTION_KEY_PROPERTY) || text_equal(name, "encryption.data-key-length")))
            return fail(err, ERR_BAD_REQUEST, "Property %s is not supported until v3", name);
    }
    return set_properties(draft, defaults, err) && set_properties(draft, properties, err);
}

/* Points the fields of a copied spec or sort order at the columns' new ids. */
static bool remap_sources(json_t *spec_or_order, const struct schema *schema, struct error *err)
{
    const json_t *fields = json_object_get(spec_or_order, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field) {
        int32_t id = (int32_t)record_int(field, "source-id");
        const struct column *source = schema_column(schema, id);

        if (!source)
            return fail(err, ERR_BAD_REQUEST, "fields[%zu]: Cannot find source column %d in the schema",
                        index, id);
        record_set_int(field, "source-id", source->fresh_id);
    }
    return true;
}

static bool create_spec(struct draft *draft, const json_t *given, const struct schema *schema,
                        struct error *err)
{
    json_auto_t *spec = given ? partition_spec_copy(given, err) : json_pack("{s[]}", "fields");
    const json_t *fields = json_object_get(spec, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        record_set_int(field, "field-id", FIRST_PARTITION_FIELD_ID + (int64_t)index);
    return (spec && remap_sources(spec, schema, err) && add_spec(draft, spec, err)) ||
           fail_within(err, "partition-spec");
}

static bool create_sort_order(struct draft *draft, const json_t *given, const struct schema *schema,
                              struct error *err)
{
    json_auto_t *order = given ? sort_order_copy(given, err) : json_pack("{s[]}", "fields");

    return (order && remap_sources(order, schema, err) && add_sort_order(draft, order, err) &&
            draft_select(draft, LIST_SORT_ORDERS, LAST_ADDED, err)) ||
           fail_within(err, "write-order");
}

static bool create_table(struct draft *draft, const json_t *request, struct error *err)
{
    const json_t *properties = field_get(request, "properties");

    if (!record_check(request, table_members, err) || !choose_format_version(draft, properties, err))
        return false;

    struct schema *schema = schema_parse(draft->arena, field_get(request, "schema"), err);
    if (schema)
        schema_renumber(schema);
    if (!schema || !add_schema(draft, schema->json, err))
        return fail_within(err, "schema");
    return create_spec(draft, field_get(request, "partition-spec"), schema, err) &&
           create_sort_order(draft, field_get(request, "write-order"), schema, err) &&
           set_table_properties(draft, properties, schema, err);
}

/* A view's columns keep their ids: no file refers to them. */
static bool create_view(struct draft *draft, const json_t *request, struct error *err)
{
    if (!record_check(request, view_members, err))
        return false;
    if (!add_schema(draft, field_get(request, "schema"), err))
        return fail_within(err, "schema");

    json_auto_t *version = json_copy(field_get(request, "view-version"));
    record_set_int(version, "version-id", 1);
    record_set_int(version, "schema-id", LAST_ADDED);
    if (!add_view_version(draft, version, err))
        return err->kind != ERR_ILLEGAL_ARGUMENT && fail_within(err, "view-version");
    return draft_select(draft, LIST_VERSIONS, LAST_ADDED, err) &&
           set_properties(draft, field_get(request, "properties"), err);
}

struct metadata *metadata_create(enum metadata_kind kind, const json_t *request, const char *location,
                                 int64_t now_ms, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct draft *draft = draft_new(arena, kind, NULL, NULL, now_ms);

    metadata_set_text(&draft->next->location, location);
    return (kind == METADATA_TABLE ? create_table : create_view)(draft, request, err)
               ? draft_finish(draft, err)
               : NULL;
}
