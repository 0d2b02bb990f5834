#include "catalog/warehouse.h"

#include "base/json.h"
#include "base/kept.h"
#include "base/location.h"
#include "base/seal.h"

#define MAX_ROOTS 64

struct opening {
    struct call *call;
    const char *id;
};

static bool add_root(struct arena *arena, struct strings *roots, const char *field, const char *text,
                     struct error *err)
{
    const char *root = location_parse(arena, text, err);

    if (!root || !location_check_portable(root, err))
        return fail_within(err, "%s", field);
    if (!strings_contain(*roots, root))
        strings_add(arena, roots, root);
    return true;
}

bool warehouse_roots(struct arena *arena, const json_t *definition, struct strings *roots, struct error *err)
{
    const char *location;
    json_t *extras = NULL;

    *roots = (struct strings){0};
    if (!field_string(definition, "location", &location, err) ||
        !field_optional(field_string_array, definition, "extra-locations", &extras, err) ||
        !add_root(arena, roots, "location", location, err))
        return false;
    if (json_array_size(extras) > MAX_ROOTS)
        return fail(err, ERR_BAD_REQUEST, "extra-locations: a warehouse has at most %d", MAX_ROOTS);
    for (size_t i = 0; i < json_array_size(extras); i++)
        if (!add_root(arena, roots, "extra-locations", json_string_value(json_array_get(extras, i)), err))
            return false;
    return true;
}

const char *planning_mode_named(const char *text)
{
    if (text_equal_ignoring_case(text, "server"))
        return "server";
    return text_equal_ignoring_case(text, "client") ? "client" : NULL;
}

static bool read_planning_mode(const json_t *definition, struct warehouse *warehouse, struct error *err)
{
    warehouse->planning_mode = planning_mode_named(field_text(definition, PLANNING_MODE));
    return warehouse->planning_mode || !field_get(definition, PLANNING_MODE) ||
           fail(err, ERR_BAD_REQUEST, "Field '" PLANNING_MODE "' must be client or server");
}

static void release_storage(void *storage)
{
    storage_free(storage);
}

struct warehouse *warehouse_from_json(const struct catalog *catalog, struct arena *arena,
                                      const json_t *definition, struct error *err)
{
    struct warehouse *warehouse = arena_alloc(arena, sizeof *warehouse);
    json_t *settings = NULL;

    if (!warehouse_roots(arena, definition, &warehouse->roots, err) ||
        !read_planning_mode(definition, warehouse, err) ||
        !field_optional(field_object, definition, "storage", &settings, err))
        return NULL;

    struct storage *storage = storage_new(warehouse->roots, settings, &catalog->storage_policy, err);
    if (!storage)
        return NULL;
    arena_defer(arena, release_storage, storage);
    warehouse->storage = storage;
    warehouse->location = arena_strdup(arena, field_text(definition, "location"));
    return warehouse;
}

bool warehouse_holds(const struct warehouse *warehouse, const char *location)
{
    bool below = false;

    for (size_t i = 0; i < warehouse->roots.count; i++) {
        if (location_contains(location, warehouse->roots.items[i]))
            return false;
        below = below || location_contains(warehouse->roots.items[i], location);
    }
    return below;
}

json_t *warehouse_unseal(const struct catalog *catalog, struct arena *arena, const struct warehouse_row *row,
                         size_t *key, struct error *err)
{
    struct strings keys = catalog->settings->secret_key;

    *key = 0;
    if (!row->sealed_secrets)
        return arena_json(arena, json_object());
    for (; *key < keys.count; ++*key) {
        const char *plain = unseal(arena, keys.items[*key], row->id, row->sealed_secrets);

        if (plain)
            return arena_json(arena, json_parse_object(bytes_of(plain), err));
    }
    error_set(err, ERR_UNAVAILABLE,
              "no secret_key decrypts its storage secrets; restore the old key, or put the warehouse again");
    return NULL;
}

const char *warehouse_seal(const struct catalog *catalog, struct arena *arena, const char *warehouse_id,
                           const json_t *secrets)
{
    return seal(arena, catalog->settings->secret_key.items[0], warehouse_id, json_text(arena, secrets));
}

static struct warehouse *from_row(struct call *call, struct arena *arena, const struct warehouse_row *row,
                                  struct error *err)
{
    size_t key;
    json_auto_t *definition = json_parse_object(bytes_of(row->definition), err);
    json_t *secrets = definition ? warehouse_unseal(call->catalog, call->arena, row, &key, err) : NULL;

    if (!secrets)
        return NULL;
    json_object_update(field_get(definition, "storage"), secrets);
    return warehouse_from_json(call->catalog, arena, definition, err);
}

static const void *load(void *context, struct arena *arena, struct cache_item *item UNUSED, struct error *err)
{
    struct opening *opening = context;
    struct warehouse_row row;

    if (!store_get_warehouse(call_db(opening->call), opening->id, &row, err))
        return NULL;

    struct warehouse *warehouse = from_row(opening->call, arena, &row, err);
    if (!warehouse) {
        err->kind = ERR_UNAVAILABLE;
        error_prefix(err, "Warehouse %s cannot be used", row.name);
        return NULL;
    }
    warehouse->revision = arena_strdup(arena, row.revision);
    return warehouse;
}

const struct warehouse *warehouse_open(struct call *call, const struct place *place, struct error *err)
{
    struct cache *cache = call->catalog->warehouses;
    struct keeper keeper = {load, &(struct opening){call, place->warehouse_id}};
    const struct warehouse *warehouse =
        kept_get(cache, call->arena, place->warehouse_id, keeper, call->deadline, err);

    if (!warehouse || text_equal(warehouse->revision, place->warehouse_revision))
        return warehouse;
    cache_evict(cache, place->warehouse_id);
    warehouse = kept_get(cache, call->arena, place->warehouse_id, keeper, call->deadline, err);
    if (warehouse && text_equal(warehouse->revision, place->warehouse_revision))
        return warehouse;
    error_set(err, ERR_STALE, "The warehouse has just changed");
    return NULL;
}
