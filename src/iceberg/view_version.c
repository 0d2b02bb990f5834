#include "iceberg/view_version.h"

static const struct member version_members[] = {
    {"version-id", SHAPE_INT32, REQUIRED},
    {"timestamp-ms", SHAPE_INT64, REQUIRED},
    {"schema-id", SHAPE_INT32, REQUIRED},
    {"summary", SHAPE_STRING_MAP, REQUIRED},
    {"representations", SHAPE_ARRAY, REQUIRED},
    {"default-catalog", SHAPE_STRING, OPTIONAL},
    {"default-namespace", SHAPE_STRING_ARRAY, REQUIRED},
    {0},
};
static const struct member representation_members[] = {{"type", SHAPE_STRING, REQUIRED}, {0}};
static const struct member sql_members[] = {
    {"sql", SHAPE_STRING, REQUIRED},
    {"dialect", SHAPE_STRING, REQUIRED},
    {0},
};
static const struct member log_members[] = {
    {"timestamp-ms", SHAPE_INT64, REQUIRED},
    {"version-id", SHAPE_INT32, REQUIRED},
    {0},
};

static bool is_sql(const json_t *representation)
{
    return text_equal_ignoring_case(field_text(representation, "type"), "sql");
}

static bool tidy_representation(json_t *representation, struct error *err)
{
    if (!is_sql(representation))
        return true;
    json_object_set_new(representation, "type", json_string("sql"));
    return record_check(representation, sql_members, err);
}

json_t *view_version_copy(const json_t *json, struct error *err)
{
    json_auto_t *version = record_copy(json, version_members, err);

    if (!version ||
        !record_copy_each(version, "representations", representation_members, tidy_representation, err))
        return NULL;
    return json_incref(version);
}

struct digest_hex view_version_fingerprint(const json_t *version)
{
    json_auto_t *content = json_copy((json_t *)version);

    json_object_del(content, "version-id");
    json_object_del(content, "timestamp-ms");
    return record_fingerprint(content);
}

/* False if the set has the representation's dialect already. */
static bool add_dialect(json_t *dialects, const json_t *representation)
{
    json_auto_t *dialect = record_lower_case(field_text(representation, "dialect"));
    size_t before = json_object_size(dialects);

    json_object_set_new(dialects, json_string_value(dialect), json_true());
    return json_object_size(dialects) > before;
}

bool view_version_check_new(const json_t *version, struct error *err)
{
    const json_t *representations = json_object_get(version, "representations");
    json_auto_t *dialects = json_object();
    json_t *representation;
    size_t index;

    if (json_array_size(representations) == 0)
        return fail(err, ERR_BAD_REQUEST, "Invalid view version: 'representations' holds no query");
    json_array_foreach (representations, index, representation) {
        if (!is_sql(representation))
            return fail(err, ERR_BAD_REQUEST,
                        "Invalid view version: representations[%zu] has type '%.100s', not sql", index,
                        field_text(representation, "type"));
        if (!add_dialect(dialects, representation)) {
            json_auto_t *dialect = record_lower_case(field_text(representation, "dialect"));

            return fail(err, ERR_ILLEGAL_ARGUMENT,
                        "Invalid view version: Cannot add multiple queries for dialect %.100s",
                        json_string_value(dialect));
        }
    }
    return true;
}

json_t *view_version_dialects(const json_t *version)
{
    const json_t *representations = json_object_get(version, "representations");
    json_t *dialects = json_object();
    json_t *representation;
    size_t index;

    json_array_foreach (representations, index, representation)
        if (is_sql(representation))
            add_dialect(dialects, representation);
    return dialects;
}

bool view_version_read(const json_t *json, struct item **item, struct error *err)
{
    json_auto_t *version = view_version_copy(json, err);

    if (!version)
        return false;

    struct digest_hex fingerprint = view_version_fingerprint(version);
    struct item facts = {
        .id = record_int(version, "version-id"),
        .value = fingerprint.text,
        .timestamp_ms = record_int(version, "timestamp-ms"),
        .number = record_int(version, "schema-id"),
    };
    return item_new(&facts, version, item, err);
}

bool version_log_read(const json_t *json, struct item **item, struct error *err)
{
    struct item facts = {.id = record_int(json, "version-id"),
                         .timestamp_ms = record_int(json, "timestamp-ms")};

    return record_check(json, log_members, err) && item_new(&facts, json, item, err);
}
