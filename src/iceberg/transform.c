#include "iceberg/transform.h"

#include <stdlib.h>
#include <string.h>

#define OF(kind) (1u << TYPE_##kind)
#define TIMESTAMPS (OF(TIMESTAMP) | OF(TIMESTAMPTZ) | OF(TIMESTAMP_NS) | OF(TIMESTAMPTZ_NS))
#define TRUNCATABLE (OF(INT) | OF(LONG) | OF(DECIMAL) | OF(STRING) | OF(BINARY))
#define HASHABLE (TRUNCATABLE | TIMESTAMPS | OF(DATE) | OF(TIME) | OF(UUID) | OF(FIXED))

/* In the order of their kinds. */
static const struct transform_row {
    const char *name;
    bool has_width;
    unsigned source_kinds;
} transforms[] = {
    {"identity", false, ~(OF(GEOMETRY) | OF(GEOGRAPHY))},
    {"bucket", true, HASHABLE},
    {"truncate", true, TRUNCATABLE},
    {"year", false, TIMESTAMPS | OF(DATE)},
    {"month", false, TIMESTAMPS | OF(DATE)},
    {"day", false, TIMESTAMPS | OF(DATE)},
    {"hour", false, TIMESTAMPS},
    {"void", false, ~0u},
};

static bool is_width(const char *text)
{
    size_t digits = *text == '[' ? strspn(text + 1, "0123456789") : 0;

    return digits > 0 && text_equal(text + 1 + digits, "]");
}

static const struct transform_row *find_named(const char *text)
{
    for (const struct transform_row *row = transforms; row < transforms + COUNT_OF(transforms); row++) {
        size_t length = strlen(row->name);

        if (strncasecmp(text, row->name, length) == 0 &&
            (row->has_width ? is_width(text + length) : text[length] == '\0'))
            return row;
    }
    return NULL;
}

static const struct transform_row *find_transform(const json_t *field)
{
    return find_named(field_text(field, "transform"));
}

struct transform transform_parse(const char *text)
{
    const struct transform_row *row = find_named(text);
    long long width = row && row->has_width ? strtoll(strchr(text, '[') + 1, NULL, 10) : 0;

    if (!row || (row->has_width && (width < 1 || width > INT32_MAX)))
        return (struct transform){TRANSFORM_UNKNOWN};
    return (struct transform){(enum transform_kind)(row - transforms), (int32_t)width};
}

bool transform_takes(struct transform transform, enum type_kind source)
{
    return transform.kind != TRANSFORM_UNKNOWN && transforms[transform.kind].source_kinds & 1u << source;
}

bool transform_tidy(json_t *field, struct error *err)
{
    const struct transform_row *transform = find_transform(field);
    const char *text = field_text(field, "transform");
    const char *bracket = strchrnul(text, '[');
    long long width = is_width(bracket) ? strtoll(bracket + 1, NULL, 10) : 1;

    /* Java reads the number even of a transform that it does not know. */
    if (width > INT32_MAX || (transform && width < 1))
        return fail(err, ERR_BAD_REQUEST, "Invalid transform '%.100s': its number must be from 1 to %d", text,
                    INT32_MAX);
    if (transform)
        json_object_set_new(field, "transform",
                            transform->has_width ? json_sprintf("%s[%lld]", transform->name, width)
                                                 : json_string(transform->name));
    return true;
}

bool transform_require_known(const json_t *field, struct error *err)
{
    return find_transform(field) ||
           fail(
               err, ERR_BAD_REQUEST,
               "Unknown transform '%.100s'; the transforms are: identity, bucket[N], truncate[W], year, month, "
               "day, hour, void",
               field_text(field, "transform"));
}

bool transform_check_source(const json_t *field, const struct schema *schema, struct error *err)
{
    const struct transform_row *transform = find_transform(field);
    int32_t id = (int32_t)record_int(field, "source-id");
    const struct column *source = schema_column(schema, id);

    if (!source)
        return fail(err, ERR_BAD_REQUEST, "Cannot find source column %d in the schema", id);
    if (!type_is_primitive(source->kind) || (transform && !(transform->source_kinds & 1u << source->kind)))
        return fail(err, ERR_BAD_REQUEST, "Invalid source type %s of column '%s' for transform %.100s",
                    type_name(source->kind), column_path(source).text, field_text(field, "transform"));
    return true;
}

bool transform_is_void(const json_t *field)
{
    return text_equal(field_text(field, "transform"), "void");
}
