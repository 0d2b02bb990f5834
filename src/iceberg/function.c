#include "iceberg/function.h"

#include "base/random.h"
#include "iceberg/function_type.h"

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What the items of one list share. */
struct siblings {
    struct arena *arena;
    json_t *seen;             /* as keys, the values that must not repeat */
    struct buffer *signature; /* of parameters */
};

typedef bool item_check(struct siblings *siblings, json_t *item, struct error *err);

static struct siblings siblings_new(struct arena *arena)
{
    return (struct siblings){.arena = arena, .seen = arena_json(arena, json_object())};
}

static const char *seen_key(const struct siblings *siblings, const char *field, const char *value)
{
    return arena_printf(siblings->arena, "%s=%s", field, value);
}

static bool check_unique(struct siblings *siblings, const char *field, const char *value, struct error *err)
{
    const char *key = seen_key(siblings, field, value);

    if (json_object_get(siblings->seen, key))
        return fail(err, ERR_BAD_REQUEST, "An earlier one has the same %s, '%.200s'", field, value);
    json_object_set_new(siblings->seen, key, json_true());
    return true;
}

static bool check_list(struct siblings *siblings, const json_t *object, const char *field, item_check *check,
                       struct error *err)
{
    json_t *list;
    json_t *item;
    size_t index;

    if (!field_array(object, field, &list, err))
        return false;
    json_array_foreach (list, index, item) {
        if (!json_is_object(item))
            return fail(err, ERR_BAD_REQUEST, "%s[%zu] must be an object", field, index);
        if (!check(siblings, item, err))
            return fail_within(err, "%s[%zu]", field, index);
    }
    return true;
}

static bool check_not_empty(const json_t *object, const char *field, struct error *err)
{
    return json_array_size(field_get(object, field)) ||
           fail(err, ERR_BAD_REQUEST, "Field '%s' must have at least one item", field);
}

/* The protocol allows no null in a reply. */
static bool keep_fields(json_t *object, const char *const *known, struct error *err)
{
    for (const char *const *name = known; *name; name++)
        if (!field_get(object, *name))
            json_object_del(object, *name);
    return fields_only(object, known, err);
}

static bool read_word(const json_t *object, const char *field, const char **value, struct error *err)
{
    return field_string(object, field, value, err) &&
           (**value || fail(err, ERR_BAD_REQUEST, "Field '%s' is empty", field));
}

static bool check_either(const json_t *object, const char *field, const char *one, const char *other,
                         struct error *err)
{
    const char *value;

    return field_string(object, field, &value, err) &&
           (text_equal(value, one) || text_equal(value, other) ||
            fail(err, ERR_BAD_REQUEST, "Invalid %s '%.100s': it must be %s or %s", field, value, one, other));
}

static bool check_optional_text(const json_t *object, const char *field, struct error *err)
{
    return field_optional(field_string, object, field, &(const char *){NULL}, err);
}

static bool check_optional_flag(const json_t *object, const char *field, struct error *err)
{
    return field_optional(field_bool, object, field, &(bool){false}, err);
}

static bool check_representation(struct siblings *siblings, json_t *representation, struct error *err)
{
    const char *dialect;
    const char *type;

    if (!field_string(representation, "type", &type, err))
        return false;
    if (!text_equal(type, "sql"))
        return fail(err, ERR_BAD_REQUEST, "Invalid type '%.100s': it must be sql", type);
    return keep_fields(representation, FIELDS("type", "dialect", "sql"), err) &&
           read_word(representation, "sql", &(const char *){NULL}, err) &&
           read_word(representation, "dialect", &dialect, err) &&
           check_unique(siblings, "dialect", text_lower(siblings->arena, dialect), err);
}

static bool check_version(struct siblings *siblings, json_t *version, struct error *err)
{
    struct siblings representations = siblings_new(siblings->arena);
    int32_t id;

    return keep_fields(
               version,
               FIELDS("version-id", "representations", "deterministic", "on-null-input", "timestamp-ms"),
               err) &&
           field_int32(version, "version-id", &id, err) &&
           check_unique(siblings, "version-id", arena_printf(siblings->arena, "%d", id), err) &&
           field_int64(version, "timestamp-ms", &(int64_t){0}, err) &&
           check_optional_flag(version, "deterministic", err) &&
           (!field_get(version, "on-null-input") ||
            check_either(version, "on-null-input", "return-null", "call", err)) &&
           check_list(&representations, version, "representations", check_representation, err) &&
           check_not_empty(version, "representations", err);
}

static bool check_versions(struct arena *arena, const json_t *definition, struct error *err)
{
    struct siblings versions = siblings_new(arena);
    int32_t current;

    return check_list(&versions, definition, "versions", check_version, err) &&
           field_int32(definition, "current-version-id", &current, err) &&
           (json_object_get(versions.seen,
                            seen_key(&versions, "version-id", arena_printf(arena, "%d", current))) ||
            fail(err, ERR_BAD_REQUEST, "Invalid current-version-id: there is no version %d", current));
}

static bool check_parameter(struct siblings *siblings, json_t *parameter, struct error *err)
{
    const char *name;

    if (siblings->signature->length)
        buffer_add(siblings->signature, ",");
    return keep_fields(parameter, FIELDS("name", "type", "doc"), err) &&
           read_word(parameter, "name", &name, err) && check_unique(siblings, "name", name, err) &&
           function_type_read(parameter, "type", siblings->signature, err) &&
           check_optional_text(parameter, "doc", err);
}

static bool check_signature(struct siblings *siblings, const json_t *definition, struct error *err)
{
    struct siblings parameters = siblings_new(siblings->arena);

    parameters.signature = buffer_in(siblings->arena);
    if (!check_list(&parameters, definition, "parameters", check_parameter, err))
        return false;

    const char *signature = buffer_text(parameters.signature);
    if (!text_equal(field_text(definition, "definition-id"), signature))
        return fail(err, ERR_BAD_REQUEST, "Field 'definition-id' must be '%.1000s', for these parameters",
                    signature);
    return check_unique(siblings, "definition-id", signature, err);
}

static bool check_result(const json_t *definition, struct error *err)
{
    BUFFER_AUTO type = {0};

    if (!function_type_read(definition, "return-type", &type, err))
        return fail_within(err, "return-type");
    if (!check_either(definition, "function-type", "udf", "udtf", err))
        return false;
    if (text_equal(field_text(definition, "function-type"), "udtf") &&
        !text_starts_with(buffer_text(&type), "struct<"))
        return fail(err, ERR_BAD_REQUEST, "The return-type of a udtf must be a struct");
    return check_optional_flag(definition, "return-nullable", err);
}

static bool check_definition(struct siblings *siblings, json_t *definition, struct error *err)
{
    const char *specific_name = NULL;

    return keep_fields(definition,
                       FIELDS("definition-id", "specific-name", "parameters", "return-type",
                              "return-nullable", "versions", "current-version-id", "function-type", "doc"),
                       err) &&
           check_signature(siblings, definition, err) &&
           field_optional(read_word, definition, "specific-name", &specific_name, err) &&
           (!specific_name || check_unique(siblings, "specific-name", specific_name, err)) &&
           check_result(definition, err) && check_versions(siblings->arena, definition, err) &&
           check_optional_text(definition, "doc", err);
}

/* It may name a definition or a version that is no longer kept. */
static bool check_selection(struct siblings *siblings, json_t *selection, struct error *err)
{
    const char *id;

    return keep_fields(selection, FIELDS("definition-id", "version-id"), err) &&
           field_string(selection, "definition-id", &id, err) &&
           check_unique(siblings, "definition-id", id, err) &&
           field_int32(selection, "version-id", &(int32_t){0}, err);
}

static bool check_log_entry(struct siblings *siblings, json_t *entry, struct error *err)
{
    struct siblings selections = siblings_new(siblings->arena);

    return keep_fields(entry, FIELDS("timestamp-ms", "definition-versions"), err) &&
           field_int64(entry, "timestamp-ms", &(int64_t){0}, err) &&
           check_list(&selections, entry, "definition-versions", check_selection, err);
}

static bool check_identity(const json_t *metadata, struct error *err)
{
    const char *uuid;
    int32_t version;

    if (!field_int32(metadata, "format-version", &version, err))
        return false;
    if (version != 1)
        return fail(err, ERR_BAD_REQUEST, "Invalid format-version %d: it must be 1", version);
    return field_string(metadata, "function-uuid", &uuid, err) &&
           (uuid_from_text(uuid, NULL) ||
            fail(err, ERR_BAD_REQUEST, "Invalid function-uuid: it must be a UUID"));
}

bool function_check(struct arena *arena, json_t *metadata, struct error *err)
{
    struct siblings definitions = siblings_new(arena);
    struct siblings log = siblings_new(arena);

    return keep_fields(metadata,
                       FIELDS("function-uuid", "format-version", "definitions", "definition-log", "location",
                              "properties", "secure", "doc"),
                       err) &&
           check_identity(metadata, err) &&
           check_list(&definitions, metadata, "definitions", check_definition, err) &&
           check_not_empty(metadata, "definitions", err) &&
           check_list(&log, metadata, "definition-log", check_log_entry, err) &&
           check_optional_text(metadata, "location", err) &&
           field_optional(field_string_map, metadata, "properties", &(json_t *){NULL}, err) &&
           check_optional_flag(metadata, "secure", err) && check_optional_text(metadata, "doc", err);
}
