#include "iceberg/partition_spec.h"

#include <sys/param.h>

#include "iceberg/transform.h"

static const struct member spec_members[] = {
    {"spec-id", SHAPE_INT32, OPTIONAL},
    {"fields", SHAPE_ARRAY, REQUIRED},
    {0},
};
static const struct member field_members[] = {
    {"name", SHAPE_STRING, REQUIRED},
    {"transform", SHAPE_STRING, REQUIRED},
    {"source-id", SHAPE_INT32, REQUIRED},
    {"field-id", SHAPE_INT32, OPTIONAL},
    {0},
};

static bool check_names(const json_t *spec, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct map *names = map_new(arena);
    const json_t *fields = json_object_get(spec, "fields");

    for (size_t i = 0; i < json_array_size(fields); i++) {
        const char *name = field_text(json_array_get(fields, i), "name");

        if (*name == '\0')
            return fail(err, ERR_BAD_REQUEST, "fields[%zu]: A partition name cannot be empty", i);
        if (!map_mark(names, bytes_of(name)))
            return fail(err, ERR_BAD_REQUEST, "Partition name '%.100s' is used more than once", name);
    }
    return true;
}

json_t *partition_spec_copy(const json_t *json, struct error *err)
{
    json_auto_t *spec = record_copy(json, spec_members, err);

    if (!spec || !record_copy_each(spec, "fields", field_members, transform_tidy, err) ||
        !check_names(spec, err))
        return NULL;
    return json_incref(spec);
}

void partition_spec_number_by_position(json_t *spec)
{
    const json_t *fields = json_object_get(spec, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        if (!field_get(field, "field-id"))
            record_set_int(field, "field-id", FIRST_PARTITION_FIELD_ID + (int64_t)index);
}

bool partition_spec_is_numbered_by_position(const json_t *spec)
{
    const json_t *fields = json_object_get(spec, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        if (record_int(field, "field-id") != FIRST_PARTITION_FIELD_ID + (int64_t)index)
            return false;
    return true;
}

struct digest_hex partition_spec_fingerprint(const json_t *spec)
{
    return record_fingerprint_each(json_object_get(spec, "fields"),
                                   (const char *[]){"source-id", "transform", "name", NULL});
}

/* Of a spec that is no longer in use, Java does not ask that its sources be primitive. */
static bool suits_an_old_spec(const json_t *field, const struct column *source)
{
    struct transform transform = transform_parse(field_text(field, "transform"));

    return transform.kind == TRANSFORM_UNKNOWN ||
           (transform_takes(transform, source->kind) && source->kind != TYPE_VARIANT);
}

static bool check_field(const json_t *field, const struct schema *schema, bool in_use, struct error *err)
{
    const struct column *source = schema_column(schema, record_int(field, "source-id"));
    const struct column *namesake = schema_column_named(schema, field_text(field, "name"));

    if (source && namesake && namesake != source)
        return fail(err, ERR_BAD_REQUEST, "It has the name of column %d, which is not its source",
                    namesake->id);
    if (transform_is_void(field) || (!in_use && (!source || suits_an_old_spec(field, source))))
        return true;
    if (!transform_check_source(field, schema, err))
        return false;
    if (source && source->in_collection)
        return fail(err, ERR_BAD_REQUEST, "Its source '%s' is inside a list or map",
                    column_path(source).text);
    return true;
}

bool partition_spec_check(const json_t *spec, const struct schema *schema, bool in_use, struct error *err)
{
    const json_t *fields = json_object_get(spec, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        if (!check_field(field, schema, in_use, err))
            return fail_within(err, "Partition field '%.100s'", field_text(field, "name"));
    return true;
}

static bool check_field_ids(const json_t *spec, int64_t *highest, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct map *ids = map_new(arena);
    const json_t *fields = json_object_get(spec, "fields");

    *highest = FIRST_PARTITION_FIELD_ID - 1;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        int32_t id = (int32_t)record_int(json_array_get(fields, i), "field-id");

        if (!map_mark_id(ids, id))
            return fail(err, ERR_BAD_REQUEST, "Partition field id %d is used more than once", id);
        *highest = MAX(*highest, id);
    }
    return true;
}

bool partition_spec_read(const json_t *json, struct item **item, struct error *err)
{
    json_auto_t *spec = partition_spec_copy(json, err);
    int64_t highest;
    int32_t id;

    if (!spec || !field_int32(spec, "spec-id", &id, err))
        return false;
    partition_spec_number_by_position(spec);

    struct digest_hex fingerprint = partition_spec_fingerprint(spec);
    return check_field_ids(spec, &highest, err) &&
           item_new(&(struct item){.id = id, .value = fingerprint.text, .number = highest}, spec, item, err);
}
