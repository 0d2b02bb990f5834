#include "iceberg/function_type.h"

#include <string.h>

#include "iceberg/type.h"

/* A definition's id is made of these, so each type has one spelling. */
static bool read_named(const char *text, struct buffer *out, struct error *err)
{
    size_t start = out->length;
    struct type type;

    if (!type_parse(text, &type, err))
        return false;
    if (strpbrk(text, " \"'") || text_has_control(text))
        return fail(err, ERR_BAD_REQUEST, "Invalid type '%.100s': write it without spaces or quotes", text);
    buffer_add(out, type_name(type.kind));
    if (type.kind == TYPE_DECIMAL)
        buffer_printf(out, "(%d,%d)", type.size, type.scale);
    else if (type.kind == TYPE_FIXED)
        buffer_printf(out, "[%d]", type.size);
    else
        buffer_add(out, text + strlen(type_name(type.kind)));
    return text_equal(text, buffer_text(out) + start) ||
           fail(err, ERR_BAD_REQUEST, "Invalid type '%.100s': write %.100s", text, buffer_text(out) + start);
}

static bool read_struct(const json_t *type, struct buffer *out, struct error *err)
{
    json_auto_t *names = json_object();
    json_t *fields;
    json_t *field;
    size_t index;

    if (!field_array(type, "fields", &fields, err))
        return false;
    json_array_foreach (fields, index, field) {
        const char *name;

        if (!field_string(field, "name", &name, err))
            return fail_within(err, "fields[%zu]", index);
        if (json_object_get(names, name))
            return fail(err, ERR_BAD_REQUEST, "A struct has two fields named '%.100s'", name);
        json_object_set_new(names, name, json_true());
        buffer_printf(out, "%s%s:", index ? "," : "", name);
        if (!function_type_read(field, "type", out, err))
            return false;
    }
    return true;
}

static bool read_members(const json_t *type, const char *kind, struct buffer *out, struct error *err)
{
    if (text_equal(kind, "struct"))
        return read_struct(type, out, err);
    if (text_equal(kind, "list"))
        return function_type_read(type, "element", out, err);
    if (!text_equal(kind, "map"))
        return fail(err, ERR_BAD_REQUEST, "Invalid nested type '%.100s': it must be struct, list or map",
                    kind);
    if (!function_type_read(type, "key", out, err))
        return false;
    buffer_add(out, ",");
    return function_type_read(type, "value", out, err);
}

bool function_type_read(const json_t *holder, const char *field, struct buffer *out, struct error *err)
{
    const json_t *type = field_get(holder, field);
    const char *kind;

    if (!type)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' is missing", field);
    if (json_is_string(type))
        return read_named(json_string_value(type), out, err);
    if (!json_is_object(type))
        return fail(err, ERR_BAD_REQUEST, "Field '%s' must be a type: a string or an object", field);
    if (!field_string(type, "type", &kind, err))
        return false;
    buffer_printf(out, "%s<", kind);
    if (!read_members(type, kind, out, err))
        return false;
    buffer_add(out, ">");
    return true;
}
