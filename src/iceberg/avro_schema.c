/* A writer's schema, as far as the encoding depends on it. Names do not matter: fields go by their ids. */
#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "iceberg/avro.h"
#include "iceberg/map.h"

/* A manifest's schema is about 8 deep, and has some 500 values. */
#define MAX_DEPTH 32
#define MAX_SCHEMA_VALUES 20000

static const char *const kind_names[] = {
    [AVRO_NULL] = "null",     [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",     [AVRO_LONG] = "long",
    [AVRO_FLOAT] = "float",   [AVRO_DOUBLE] = "double",   [AVRO_BYTES] = "bytes", [AVRO_STRING] = "string",
    [AVRO_FIXED] = "fixed",   [AVRO_ENUM] = "enum",       [AVRO_ARRAY] = "array", [AVRO_MAP] = "map",
    [AVRO_RECORD] = "record",
};

struct schema_reader {
    struct arena *arena;
    struct map *named;
};

static struct bytes without_namespace(const char *name)
{
    const char *dot = strrchr(name, '.');

    return bytes_of(dot ? dot + 1 : name);
}

static const struct avro_type *read_type(struct schema_reader *reader, const json_t *json);

static bool add_member(struct schema_reader *reader, struct avro_type *type, const json_t *json,
                       const json_t *id)
{
    const struct avro_type *member = read_type(reader, json);
    bool has_id = json_is_integer(id) && json_integer_value(id) >= 0 && json_integer_value(id) <= INT32_MAX;

    if (!member || (type->kind == AVRO_UNION && member->kind == AVRO_UNION))
        return false;
    type->members[type->count++] =
        (struct avro_member){has_id ? (int32_t)json_integer_value(id) : NO_FIELD_ID, member};
    type->depth = MAX(type->depth, member->depth + 1);
    return type->depth <= MAX_DEPTH;
}

static bool read_members(struct schema_reader *reader, struct avro_type *type, const json_t *json)
{
    const json_t *list = type->kind == AVRO_RECORD ? field_get(json, "fields") : json;
    const json_t *item;
    size_t index;

    type->members = arena_array(reader->arena, struct avro_member, json_array_size(list) + 1);
    if (type->kind == AVRO_ARRAY || type->kind == AVRO_MAP)
        return add_member(reader, type, field_get(json, type->kind == AVRO_MAP ? "values" : "items"), NULL);
    json_array_foreach (list, index, item)
        if (!(type->kind == AVRO_UNION
                  ? add_member(reader, type, item, NULL)
                  : add_member(reader, type, field_get(item, "type"), field_get(item, "field-id"))))
            return false;
    return json_is_array(list);
}

/* A name counts only after its definition has ended, so no type contains itself. */
static const struct avro_type *read_type(struct schema_reader *reader, const json_t *json)
{
    const json_t *named = json_is_object(json) ? field_get(json, "type") : json;
    const char *name = json_string_value(named);
    const json_t *size = field_get(json, "size");
    enum avro_kind kind = AVRO_NULL;

    if (!name && named != json)
        return read_type(reader, named);
    while (kind < AVRO_UNION && !text_equal(name, kind_names[kind]))
        kind++;
    if (kind == AVRO_UNION && name)
        return map_get(reader->named, without_namespace(name));

    struct avro_type *type = arena_alloc(reader->arena, sizeof *type);
    type->kind = kind;
    type->size = (size_t)json_integer_value(size);
    type->is_decimal = text_equal(field_text(json, "logicalType"), "decimal");
    type->has_logical_type = field_get(json, "logicalType");
    if ((kind == AVRO_FIXED && !json_is_integer(size)) ||
        (kind >= AVRO_ARRAY && !read_members(reader, type, json)))
        return NULL;
    if (field_text(json, "name"))
        map_put(reader->named, without_namespace(field_text(json, "name")), type);
    return type;
}

const struct avro_type *avro_schema_parse(struct arena *arena, struct bytes text, struct error *err)
{
    struct error ignored = {0};
    json_auto_t *json =
        json_measure(text).values <= MAX_SCHEMA_VALUES ? json_parse_object(text, &ignored) : NULL;
    const struct avro_type *type =
        json ? read_type(&(struct schema_reader){arena, map_new(arena)}, json) : NULL;

    if (type && type->kind == AVRO_RECORD)
        return type;
    error_set(err, ERR_UNPROCESSABLE, "its Avro schema is damaged, too large or too deep");
    return NULL;
}
