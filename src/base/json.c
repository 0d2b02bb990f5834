#include "base/json.h"

#include <inttypes.h>
#include <string.h>

struct bytes bytes_without_bom(struct bytes text)
{
    if (text.length >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        return (struct bytes){text.data + 3, text.length - 3};
    return text;
}

struct json_size json_measure(struct bytes text)
{
    struct json_size size = {0};
    bool in_string = false;
    long depth = 0;

    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];

        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += c == '\\';
        } else {
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
            size.depth = depth > size.depth ? depth : size.depth;
            size.values += c == ',' || c == '{' || c == '[';
        }
    }
    return size;
}

/* A string is in the lexer's growing buffer as well as in the tree. */
size_t json_tree_cost(size_t length, struct json_size size)
{
    return 3 * length + 240 * (size_t)size.values;
}

json_t *json_parse_object(struct bytes text, struct error *err)
{
    json_error_t problem;

    text = bytes_without_bom(text);
    if (json_measure(text).depth > JSON_MAX_DEPTH) {
        error_set(err, ERR_BAD_REQUEST, "JSON is nested more than %d levels deep", JSON_MAX_DEPTH);
        return NULL;
    }

    json_t *json = json_loadb(text.data, text.length, JSON_DECODE_ANY, &problem);
    if (json_is_object(json))
        return json;
    if (json) {
        json_decref(json);
        error_set(err, ERR_BAD_REQUEST, "Expected a JSON object");
        return NULL;
    }

    /* jansson quotes the text near the fault, which may be a secret. */
    char *quotation = strstr(problem.text, " near '");
    if (quotation)
        *quotation = '\0';
    error_set(err, ERR_BAD_REQUEST, "Invalid JSON at line %d, column %d: %s", problem.line, problem.column,
              json_error_code(&problem) == json_error_null_character ? "\\u0000 is not allowed"
                                                                     : problem.text);
    return NULL;
}

json_t *json_try_object(struct arena *arena, struct bytes text)
{
    return arena_json(arena, json_parse_object(text, &(struct error){0}));
}

const char *json_text(struct arena *arena, const json_t *json)
{
    struct buffer *text = buffer_in(arena);

    buffer_add_json(text, json);
    return buffer_text(text);
}

json_t *json_from_strings(struct strings strings)
{
    json_t *array = json_array();

    for (size_t i = 0; i < strings.count; i++)
        json_array_append_new(array, json_string(strings.items[i]));
    return array;
}

struct strings json_to_strings(struct arena *arena, const json_t *array)
{
    size_t count = json_array_size(array);
    struct strings strings = {arena_array(arena, const char *, count), count};

    for (size_t i = 0; i < count; i++)
        strings.items[i] = json_string_value(json_array_get(array, i));
    return strings;
}

json_t *field_get(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);

    return json_is_null(value) ? NULL : value;
}

const char *field_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool expect(const json_t *value, bool matches, const char *name, const char *wanted, struct error *err)
{
    if (!value)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' is missing", name);
    return matches || fail(err, ERR_BAD_REQUEST, "Field '%s' must be %s", name, wanted);
}

bool field_string(const json_t *object, const char *name, const char **value, struct error *err)
{
    const json_t *json = field_get(object, name);

    *value = json_string_value(json);
    return expect(json, json_is_string(json), name, "a string", err);
}

bool field_int64(const json_t *object, const char *name, int64_t *value, struct error *err)
{
    const json_t *json = field_get(object, name);

    *value = json_integer_value(json);
    return expect(json, json_is_integer(json), name, "an integer", err);
}

bool field_int32(const json_t *object, const char *name, int32_t *value, struct error *err)
{
    const json_t *json = field_get(object, name);
    json_int_t wide = json_integer_value(json);

    *value = (int32_t)wide;
    return expect(json, json_is_integer(json) && wide == *value, name, "a 32-bit integer", err);
}

bool field_bool(const json_t *object, const char *name, bool *value, struct error *err)
{
    const json_t *json = field_get(object, name);

    *value = json_is_true(json);
    return expect(json, json_is_boolean(json), name, "true or false", err);
}

bool field_object(const json_t *object, const char *name, json_t **value, struct error *err)
{
    *value = field_get(object, name);
    return expect(*value, json_is_object(*value), name, "an object", err);
}

bool field_array(const json_t *object, const char *name, json_t **value, struct error *err)
{
    *value = field_get(object, name);
    return expect(*value, json_is_array(*value), name, "an array", err);
}

bool field_string_array(const json_t *object, const char *name, json_t **value, struct error *err)
{
    size_t index;
    json_t *item;

    if (!field_array(object, name, value, err))
        return false;
    json_array_foreach (*value, index, item)
        if (!json_is_string(item))
            return fail(err, ERR_BAD_REQUEST, "Field '%s' must hold strings, and item %zu is none", name,
                        index);
    return true;
}

bool field_string_map(const json_t *object, const char *name, json_t **value, struct error *err)
{
    const char *key;
    json_t *item;

    if (!field_object(object, name, value, err))
        return false;
    json_object_foreach (*value, key, item)
        if (!json_is_string(item))
            return fail(err, ERR_BAD_REQUEST, "Field '%s' must hold strings, and the value of '%s' is none",
                        name, key);
    return true;
}

bool field_optional_range(const json_t *object, const char *name, int64_t min, int64_t max, int64_t *value,
                          struct error *err)
{
    if (!field_get(object, name))
        return true;
    if (!field_int64(object, name, value, err))
        return false;
    if (*value < min || *value > max)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' must be from %" PRId64 " to %" PRId64, name, min, max);
    return true;
}

bool fields_only(const json_t *object, const char *const *known, struct error *err)
{
    struct strings names = {(const char **)known, 0};
    const char *name;
    json_t *value;

    while (known[names.count])
        names.count++;
    json_object_foreach ((json_t *)object, name, value) {
        if (strings_contain(names, name))
            continue;

        ARENA_AUTO *arena = arena_new();
        return fail(err, ERR_BAD_REQUEST, "Unknown field '%.100s'; the fields here are: %s", name,
                    names.count ? text_join(arena, names, ", ") : "none");
    }
    return true;
}
