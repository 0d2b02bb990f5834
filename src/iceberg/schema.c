#include "iceberg/schema.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "iceberg/default_value.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

struct reader {
    struct arena *arena;
    struct schema *schema;
    struct column **tail;
    struct buffer *identity; /* what the fingerprint is taken of */
};

/* Where the JSON of a struct's field, a list or a map keeps the facts of one column. */
struct slot {
    const char *id;
    const char *type;
    const char *required; /* NULL if it always is */
    const char *name;     /* NULL if the JSON has one */
    bool skipped_in_short_names;
};

static const struct slot field_slot = {"id", "type", "required", NULL, false};
static const struct slot element_slot = {"element-id", "element", "element-required", "element", true};
static const struct slot key_slot = {"key-id", "key", NULL, "key", false};
static const struct slot value_slot = {"value-id", "value", "value-required", "value", true};

static const struct member schema_members[] = {
    {"type", SHAPE_STRING, REQUIRED},
    {"fields", SHAPE_ARRAY, REQUIRED},
    {"schema-id", SHAPE_INT32, OPTIONAL},
    {"identifier-field-ids", SHAPE_INT32_ARRAY, OPTIONAL},
    {0},
};
static const struct member field_members[] = {
    {"id", SHAPE_INT32, REQUIRED},
    {"name", SHAPE_STRING, REQUIRED},
    {"required", SHAPE_BOOL, REQUIRED},
    {"doc", SHAPE_STRING, OPTIONAL},
    {0},
};
static const struct member struct_members[] = {{"fields", SHAPE_ARRAY, REQUIRED}, {0}};
static const struct member list_members[] = {
    {"element-id", SHAPE_INT32, REQUIRED},
    {"element-required", SHAPE_BOOL, REQUIRED},
    {0},
};
static const struct member map_members[] = {
    {"key-id", SHAPE_INT32, REQUIRED},
    {"value-id", SHAPE_INT32, REQUIRED},
    {"value-required", SHAPE_BOOL, REQUIRED},
    {0},
};
static const struct member *const nested_members[] = {
    [TYPE_STRUCT] = struct_members,
    [TYPE_LIST] = list_members,
    [TYPE_MAP] = map_members,
};

static void add_path(const struct column *column, struct column_path *path)
{
    if (column->parent)
        add_path(column->parent, path);

    size_t used = strlen(path->text);
    snprintf(path->text + used, sizeof path->text - used, "%s%.200s", column->parent ? "." : "",
             column->name);
}

struct type column_type(const struct column *column)
{
    return (struct type){column->kind, column->size, column->scale};
}

struct column_path column_path(const struct column *column)
{
    struct column_path path = {""};

    add_path(column, &path);
    return path;
}

/* Not inlined: the path would enlarge every frame of the recursion. */
__attribute__((noinline)) static bool fail_in_column(const struct column *column, struct error *err)
{
    return column && fail_within(err, "Column '%s'", column_path(column).text);
}

/*
 * Dotted names are indexed by a hash that continues the parent's. Spelt out, they would take the length of a
 * struct's name times the number of its fields.
 */
static uint64_t hash_more(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * FNV_PRIME;
    return hash;
}

/* Gives the column the hashes that its children continue. */
static bool index_column(struct reader *reader, struct column *column, const struct slot *slot,
                         struct error *err)
{
    struct schema *schema = reader->schema;
    uint64_t short_prefix = column->parent ? column->parent->short_name_hash : FNV_BASIS;
    uint64_t name = hash_more(column->parent ? column->parent->name_hash : FNV_BASIS, column->name);
    uint64_t short_name = hash_more(short_prefix, column->name);
    const struct column *other;

    if ((other = map_put_id(schema->by_id, column->id, column)))
        return fail(err, ERR_BAD_REQUEST, "Field id %d is also that of '%.100s'", column->id, other->name);
    if ((other = map_put_id(schema->by_name, (int64_t)name, column)))
        return fail(err, ERR_BAD_REQUEST, "Fields %d and %d have the same name", other->id, column->id);
    if (short_name != name && !map_get_id(schema->by_short_name, (int64_t)short_name))
        map_put_id(schema->by_short_name, (int64_t)short_name, column);

    column->name_hash = hash_more(name, ".");
    column->short_name_hash = slot->skipped_in_short_names && column->kind == TYPE_STRUCT
                                  ? short_prefix
                                  : hash_more(short_name, ".");
    schema->highest_id = MAX(schema->highest_id, column->id);
    *reader->tail = column;
    reader->tail = &column->next;
    return true;
}

/* Replaces the type in `holder` with a tidied copy. */
static bool read_type(json_t *holder, const char *name, struct type *type, struct error *err)
{
    const json_t *json = field_get(holder, name);

    if (!json)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' is missing", name);
    if (json_is_string(json)) {
        if (!type_parse(json_string_value(json), type, err))
            return false;
        if (!type->crs.data && !text_equal(json_string_value(json), type_name(type->kind)))
            json_object_set_new(holder, name, record_lower_case(json_string_value(json)));
        return true;
    }
    for (enum type_kind kind = TYPE_STRUCT; kind <= TYPE_MAP; kind++)
        if (text_equal(field_text(json, "type"), type_name(kind))) {
            json_t *copy = record_copy(json, nested_members[kind], err);

            *type = (struct type){.kind = kind};
            return copy && json_object_set_new(holder, name, copy) == 0;
        }
    return fail(err, ERR_BAD_REQUEST, "Field '%s' must be the name of a type, or a struct, list or map",
                name);
}

static void add_identity(struct buffer *out, const struct column *column, const struct type *type,
                         const json_t *field)
{
    static const char *const defaults[] = {"initial-default", "write-default"};
    const int32_t numbers[] = {column->id, column->required, !!column->parent,
                               column->parent ? column->parent->id : 0};

    buffer_append(out, numbers, sizeof numbers);
    buffer_append(out, column->name, strlen(column->name) + 1);
    type_add_identity(type, out);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        buffer_append(out, "", 1);
        if (field_get(field, defaults[i]))
            default_value_add_identity(field_get(field, defaults[i]), type, out);
    }
    buffer_append(out, "", 1);
    if (field_get(field, "doc"))
        buffer_add_json(out, field_get(field, "doc"));
    buffer_append(out, "", 1);
}

static bool describe_column(struct reader *reader, struct column *column, json_t *holder,
                            const struct slot *slot, struct error *err)
{
    json_t *field = slot == &field_slot ? holder : NULL;
    struct type type;

    if (!read_type(holder, slot->type, &type, err) ||
        !default_value_check(field, "initial-default", &type, err) ||
        !default_value_check(field, "write-default", &type, err))
        return false;
    if (type.kind == TYPE_UNKNOWN && column->required)
        return fail(err, ERR_BAD_REQUEST, "A column of type unknown cannot be required");
    column->kind = type.kind;
    column->size = type.size;
    column->scale = type.scale;
    column->has_initial_default = field_get(field, "initial-default");
    add_identity(reader->identity, column, &type, field);
    return index_column(reader, column, slot, err);
}

static bool read_fields(struct reader *reader, const struct column *parent, json_t *type, struct error *err);

static bool read_column(struct reader *reader, const struct column *parent, json_t *holder,
                        const struct slot *slot, struct error *err)
{
    struct column *column = arena_alloc(reader->arena, sizeof *column);

    column->id = (int32_t)record_int(holder, slot->id);
    column->name = slot->name ?: field_text(holder, "name");
    column->required = !slot->required || json_is_true(json_object_get(holder, slot->required));
    column->parent = parent;
    column->in_collection = parent && (parent->in_collection || parent->kind != TYPE_STRUCT);
    column->in_optional = parent && (parent->in_optional || !parent->required);
    if (!describe_column(reader, column, holder, slot, err))
        return fail_in_column(column, err);

    json_t *type = json_object_get(holder, slot->type);
    switch (column->kind) {
    case TYPE_STRUCT:
        return read_fields(reader, column, type, err);
    case TYPE_LIST:
        return read_column(reader, column, type, &element_slot, err);
    case TYPE_MAP:
        return read_column(reader, column, type, &key_slot, err) &&
               read_column(reader, column, type, &value_slot, err);
    default:
        return true;
    }
}

static bool read_fields(struct reader *reader, const struct column *parent, json_t *type, struct error *err)
{
    if (!record_copy_each(type, "fields", field_members, NULL, err))
        return fail_in_column(parent, err);

    const json_t *fields = json_object_get(type, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++)
        if (!read_column(reader, parent, json_array_get(fields, i), &field_slot, err))
            return false;
    return true;
}

/* Why the column cannot identify a row, or NULL. */
static const char *identifier_problem(const struct column *column)
{
    if (!type_is_primitive(column->kind))
        return "is not of a primitive type";
    if (column->kind == TYPE_FLOAT || column->kind == TYPE_DOUBLE)
        return "is a float or double";
    if (column->in_collection)
        return "is inside a list or map";
    if (!column->required)
        return "is not required";
    return column->in_optional ? "is inside an optional struct" : NULL;
}

static bool read_identifiers(struct reader *reader, struct error *err)
{
    const json_t *ids = json_object_get(reader->schema->json, "identifier-field-ids");
    struct map *chosen = map_new(reader->arena);

    for (size_t i = 0; i < json_array_size(ids); i++) {
        int32_t id = (int32_t)json_integer_value(json_array_get(ids, i));
        const struct column *column = schema_column(reader->schema, id);

        if (!column)
            return fail(err, ERR_BAD_REQUEST, "Identifier field %d does not exist", id);
        if (identifier_problem(column))
            return fail(err, ERR_BAD_REQUEST, "Column '%s' cannot be an identifier field: it %s",
                        column_path(column).text, identifier_problem(column));
        map_mark_id(chosen, id);
    }
    /* In the columns' order, because the list is a set. */
    for (const struct column *column = reader->schema->columns; column; column = column->next)
        buffer_add(reader->identity, map_get_id(chosen, column->id) ? "1" : "0");
    return true;
}

static bool read_schema(struct arena *arena, const json_t *json, struct schema *schema, struct error *err)
{
    BUFFER_AUTO identity = {0};
    struct reader reader = {arena, schema, &schema->columns, &identity};

    schema->json = arena_json(arena, record_copy(json, schema_members, err));
    if (!schema->json || !record_choose(schema->json, "type", (const char *[]){"struct", NULL}, err) ||
        !read_fields(&reader, NULL, schema->json, err) || !read_identifiers(&reader, err))
        return false;
    schema->fingerprint = digest_to_hex(digest_sha256(buffer_bytes(&identity)));
    return true;
}

struct schema *schema_parse(struct arena *arena, const json_t *json, struct error *err)
{
    struct schema *schema = arena_alloc(arena, sizeof *schema);

    schema->by_id = map_new(arena);
    schema->by_name = map_new(arena);
    schema->by_short_name = map_new(arena);
    return read_schema(arena, json, schema, err) ? schema : NULL;
}

struct schema *schema_of_item(struct arena *arena, const struct item *item, struct error *err)
{
    json_auto_t *json = item_json(item);

    return schema_parse(arena, json, err);
}

bool schema_read(const json_t *json, struct item **item, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct schema *schema = schema_parse(arena, json, err);

    if (!schema)
        return false;

    struct item facts = {.id = record_int(schema->json, "schema-id"), .value = schema->fingerprint.text};
    record_set_int(schema->json, "schema-id", facts.id);
    return item_new(&facts, schema->json, item, err);
}

bool schema_check_version(const struct schema *schema, int format_version, struct error *err)
{
    for (const struct column *column = schema->columns; column; column = column->next) {
        if (format_version < type_first_version(column->kind))
            return fail(err, ERR_BAD_REQUEST,
                        "Invalid type for %s in a v%d table: %s is not supported until v%d",
                        column_path(column).text, format_version, type_name(column->kind),
                        type_first_version(column->kind));
        if (format_version < 3 && column->has_initial_default)
            return fail(err, ERR_BAD_REQUEST,
                        "Invalid initial default for %s in a v%d table: a default is not supported until v3",
                        column_path(column).text, format_version);
    }
    return true;
}

static void renumber_column(struct schema *schema, json_t *holder, const struct slot *slot, int32_t *last_id)
{
    struct column *column = map_get_id(schema->by_id, record_int(holder, slot->id));

    column->fresh_id = ++*last_id;
    record_set_int(holder, slot->id, column->fresh_id);
}

static void renumber_type(struct schema *schema, json_t *type, int32_t *last_id)
{
    const char *kind = field_text(type, "type");
    const json_t *fields = json_object_get(type, "fields");
    json_t *field;
    size_t index;

    if (text_equal(kind, "struct")) {
        json_array_foreach (fields, index, field)
            renumber_column(schema, field, &field_slot, last_id);
        json_array_foreach (fields, index, field)
            renumber_type(schema, json_object_get(field, "type"), last_id);
    } else if (text_equal(kind, "list")) {
        renumber_column(schema, type, &element_slot, last_id);
        renumber_type(schema, json_object_get(type, "element"), last_id);
    } else if (text_equal(kind, "map")) {
        renumber_column(schema, type, &key_slot, last_id);
        renumber_column(schema, type, &value_slot, last_id);
        renumber_type(schema, json_object_get(type, "key"), last_id);
        renumber_type(schema, json_object_get(type, "value"), last_id);
    }
}

void schema_renumber(struct schema *schema)
{
    const json_t *old_ids = json_object_get(schema->json, "identifier-field-ids");
    json_auto_t *ids = json_array();
    int32_t last_id = 0;
    json_t *id;
    size_t index;

    renumber_type(schema, schema->json, &last_id);
    json_array_foreach (old_ids, index, id)
        json_array_append_new(ids, json_integer(schema_column(schema, json_integer_value(id))->fresh_id));
    if (old_ids)
        json_object_set(schema->json, "identifier-field-ids", ids);
}

const struct column *schema_column(const struct schema *schema, int64_t id)
{
    return map_get_id(schema->by_id, id);
}

const struct column *schema_column_named(const struct schema *schema, const char *name)
{
    int64_t hash = (int64_t)hash_more(FNV_BASIS, name);

    return map_get_id(schema->by_name, hash) ?: map_get_id(schema->by_short_name, hash);
}
