#include "catalog/functions.h"

#include "base/random.h"
#include "catalog/find.h"
#include "iceberg/function.h"

static bool read_metadata(struct arena *arena, json_t *metadata, struct function_row *row, struct error *err)
{
    /* First, because the check takes memory in proportion. */
    if (json_dumpb(metadata, NULL, 0, JSON_COMPACT) > FUNCTION_MAX_BYTES)
        return fail(err, ERR_BAD_REQUEST, "A function's metadata can have at most %d bytes",
                    FUNCTION_MAX_BYTES);
    if (!function_check(arena, metadata, err))
        return false;
    *row = (struct function_row){text_lower(arena, field_text(metadata, "function-uuid")),
                                 json_text(arena, metadata)};
    return true;
}

static bool write_function(struct call *call, const struct place *place, const char *verb,
                           const struct function_row *row, struct error *err)
{
    struct change change = call_change(call);

    catalog_add_table_event(&change, verb, place, json_pack("{s:s}", "function-uuid", row->uuid));
    return store_put_function(&change, place, row, err);
}

static bool create(struct call *call, struct place place, json_t *metadata, struct function_row *row,
                   struct error *err)
{
    place.table = (struct table_row){.id = uuid_new(call->arena)};
    return catalog_require(call, &place, ON_NAMESPACE, PRIVILEGE_CREATE, err) &&
           read_metadata(call->arena, metadata, row, err) &&
           write_function(call, &place, "created", row, err);
}

static bool replace(struct call *call, const struct place *place, json_t *metadata, struct function_row *row,
                    struct error *err)
{
    struct function_row old;

    if (!catalog_require(call, place, ON_TABLE, PRIVILEGE_WRITE, err) ||
        !read_metadata(call->arena, metadata, row, err) ||
        !store_get_function(call_db(call), place, &old, err))
        return false;

    /* Another UUID is another function, as when a table is registered over one. */
    if (!text_equal(row->uuid, old.uuid) && !catalog_require(call, place, ON_TABLE, PRIVILEGE_MANAGE, err))
        return fail_within(err, "Cannot change the function-uuid from %s", old.uuid);
    return text_equal(row->metadata, old.metadata) || write_function(call, place, "updated", row, err);
}

/* Whoever may create in a namespace sees all its functions, so a hidden one is refused like a missing one. */
bool function_put(struct call *call, const struct place *place, json_t *metadata, struct function_row *stored,
                  struct error *err)
{
    return catalog_allows(call, place, ON_TABLE, PRIVILEGE_SEE) ? replace(call, place, metadata, stored, err)
                                                                : create(call, *place, metadata, stored, err);
}

bool function_drop(struct call *call, const struct place *place, struct error *err)
{
    struct change change = call_change(call);

    catalog_add_table_event(&change, "dropped", place, NULL);
    return store_drop_function(&change, place, err);
}
