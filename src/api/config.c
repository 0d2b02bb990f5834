#include <string.h>

#include "api/reply.h"
#include "base/location.h"
#include "catalog/list.h"

static json_t *endpoints(struct arena *arena)
{
    json_t *served = json_array();
    const struct route *route;

    for (size_t i = 0; (route = route_at(i)); i++)
        if (text_starts_with(route->path, "/v1/{prefix}/"))
            json_array_append_new(served,
                                  json_string(arena_printf(arena, "%s %s", route->method, route->path)));
    return served;
}

static bool find_by_name(struct request *req, const char *name, struct place *place, struct error *err)
{
    return catalog_find(&req->call, (struct name){.warehouse = name}, place, err) &&
           catalog_require(&req->call, place, ON_WAREHOUSE, PRIVILEGE_SEE, err);
}

/* `wanted` is a location, or NULL. */
static bool find_unnamed(struct request *req, const char *wanted, struct place *place, struct error *err)
{
    const char *location = wanted ? location_parse(req->arena, wanted, err) : NULL;
    struct warehouse_rows all;
    struct strings names = {0};

    if ((wanted && !location) || !catalog_list_warehouses(&req->call, PAGE_OF_ALL, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!wanted || text_equal(all.items[i].location, location))
            strings_add(req->arena, &names, all.items[i].name);
    if (strings_contain(names, "default"))
        return find_by_name(req, "default", place, err);
    if (names.count == 1)
        return find_by_name(req, names.items[0], place, err);
    if (names.count)
        return fail(err, ERR_BAD_REQUEST, "Set the client's 'warehouse' to one of: %s",
                    text_join(req->arena, names, ", "));
    if (wanted)
        return fail(err, ERR_NO_SUCH_WAREHOUSE, "Warehouse does not exist: %s", location);
    return fail(err, ERR_NO_SUCH_WAREHOUSE,
                "No warehouse exists for %s; PUT " MANAGEMENT_PATH "/warehouses/NAME makes one",
                req->caller.name);
}

static bool get_config(struct request *req, struct error *err)
{
    const char *wanted;
    struct place place;

    if (!request_query(req, "warehouse", &wanted, err) ||
        !(wanted && !strchr(wanted, '/') ? find_by_name : find_unnamed)(req, wanted, &place, err))
        return false;

    /* PyIceberg looks only here. A warehouse that cannot be used says so on its other routes. */
    const struct warehouse *warehouse = warehouse_open(&req->call, &place, &(struct error){0});
    return reply_new_json(req, json_pack("{s:{s:s*}, s:{s:s}, s:o, s:s}", "defaults", PLANNING_MODE,
                                         warehouse ? warehouse->planning_mode : NULL, "overrides", "prefix",
                                         place.name.warehouse, "endpoints", endpoints(req->arena),
                                         "idempotency-key-lifetime", "PT1H"));
}

/* clang-format off */
DEFINE_ROUTES(config_routes,
    {"GET", "/v1/config", get_config, SIGNED_IN},
);
