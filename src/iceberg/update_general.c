/* Updates of identity, format version, location, properties and encryption keys. */
#include "base/location.h"
#include "base/random.h"
#include "iceberg/attachment.h"
#include "iceberg/updates.h"

/* Properties that a create or a commit reads as numbers, here or in the Java library. */
static const struct {
    const char *name;
    unsigned kinds;
    int32_t least;
} integer_properties[] = {
    {"write.metadata.metrics.max-inferred-column-defaults", FOR_TABLES, INT32_MIN},
    {PROPERTY_PREVIOUS_VERSIONS, FOR_TABLES, INT32_MIN},
    {"commit.retry.num-retries", FOR_TABLES, 0},
    {"commit.retry.min-wait-ms", FOR_TABLES, 0},
    {"commit.retry.max-wait-ms", FOR_TABLES, 0},
    {"commit.retry.total-timeout-ms", FOR_TABLES, 0},
    {PROPERTY_VIEW_HISTORY, FOR_VIEWS, 1},
};

/* Engines show these among a table's properties, and send them back when they copy one. */
static const char *reserved_properties[] = {
    "format-version",           "uuid",
    "snapshot-count",           "current-snapshot-id",
    "current-snapshot-summary", "current-snapshot-timestamp-ms",
    "current-schema",           "default-partition-spec",
    "default-sort-order",
};

bool update_assign_uuid(struct draft *draft, const json_t *update, struct error *err)
{
    const char *text = field_text(update, "uuid");
    struct uuid uuid;

    if (text_equal_ignoring_case(text, draft->next->uuid))
        return true;
    if (!uuid_from_text(text, &uuid))
        return fail(err, ERR_BAD_REQUEST, "Field 'uuid' must be a UUID");
    if (draft->next->uuid)
        return fail(err, ERR_BAD_REQUEST, "Cannot reassign uuid: it is %s", draft->next->uuid);
    metadata_set_text(&draft->next->uuid, uuid.text);
    draft->changed = true;
    return true;
}

bool update_upgrade_format_version(struct draft *draft, const json_t *update, struct error *err)
{
    struct metadata *next = draft->next;
    int32_t version = (int32_t)record_int(update, "format-version");

    if (!metadata_check_format_version(next->kind, version, err))
        return false;
    if (version < next->format_version)
        return fail(err, ERR_BAD_REQUEST, "Cannot downgrade v%d table to v%d", next->format_version, version);
    draft->changed |= version != next->format_version;
    next->format_version = version;
    return true;
}

bool update_set_location(struct draft *draft, const json_t *update, struct error *err)
{
    const char *location = field_text(update, "location");

    if (*location == '\0' || bytes_of(location).length > LOCATION_MAX_BYTES)
        return fail(err, ERR_BAD_REQUEST, "Field 'location' must have 1 to %d bytes", LOCATION_MAX_BYTES);
    draft->changed |= !text_equal(location, draft->next->location);
    metadata_set_text(&draft->next->location, location);
    return true;
}

static bool check_property(enum metadata_kind kind, const char *name, const char *value, struct error *err)
{
    int64_t number;

    if (text_equal(name, "write.metadata.compression-codec") && !text_equal_ignoring_case(value, "none") &&
        !text_equal_ignoring_case(value, "gzip"))
        return fail(err, ERR_BAD_REQUEST, "Property %s must be none or gzip, not '%.100s'", name, value);
    for (size_t i = 0; i < COUNT_OF(integer_properties); i++)
        if (integer_properties[i].kinds & 1u << kind && text_equal(integer_properties[i].name, name) &&
            !text_to_int64(value, integer_properties[i].least, INT32_MAX, &number))
            return fail(err, ERR_BAD_REQUEST, "Property %s must be an integer from %d to %d, not '%.100s'",
                        name, integer_properties[i].least, INT32_MAX, value);
    return true;
}

bool set_properties(struct draft *draft, const json_t *properties, struct error *err)
{
    struct strings reserved = {reserved_properties, COUNT_OF(reserved_properties)};
    bool creates_table = !draft->base && draft->next->kind == METADATA_TABLE;
    const char *name;
    json_t *value;
    struct item *item;

    json_object_foreach ((json_t *)properties, name, value) {
        if (creates_table && strings_contain(reserved, name))
            continue;
        if (!check_property(draft->next->kind, name, json_string_value(value), err) ||
            !property_read(name, value, &item, err))
            return false;
        draft_put(draft, LIST_PROPERTIES, item);
    }
    return true;
}

/* Early releases of the Java library have other names for two fields. */
static const char *spelling(const json_t *update, const char *name, const char *old_name)
{
    return !field_get(update, name) && field_get(update, old_name) ? old_name : name;
}

bool update_set_properties(struct draft *draft, const json_t *update, struct error *err)
{
    json_t *properties;

    return field_string_map(update, spelling(update, "updates", "updated"), &properties, err) &&
           set_properties(draft, properties, err);
}

bool update_remove_properties(struct draft *draft, const json_t *update, struct error *err)
{
    json_t *names, *name;
    size_t index;

    if (!field_string_array(update, spelling(update, "removals", "removed"), &names, err))
        return false;
    json_array_foreach (names, index, name)
        draft->changed |= items_remove_named(draft_list(draft, LIST_PROPERTIES), json_string_value(name));
    return true;
}

/* A key that exists stays as it is: snapshots are encrypted with it. */
bool update_add_encryption_key(struct draft *draft, const json_t *update, struct error *err)
{
    struct item *key;

    if (!encryption_key_read(field_get(update, "encryption-key"), &key, err))
        return false;
    if (items_find_named(draft_list(draft, LIST_ENCRYPTION_KEYS), key->name))
        item_release(key);
    else
        draft_put(draft, LIST_ENCRYPTION_KEYS, key);
    return true;
}

bool update_remove_encryption_key(struct draft *draft, const json_t *update, struct error *err)
{
    (void)err;
    draft->changed |=
        items_remove_named(draft_list(draft, LIST_ENCRYPTION_KEYS), field_text(update, "key-id"));
    return true;
}
