/* The protocol lists and loads functions. The management API puts and deletes them. */
#include "catalog/functions.h"

#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "catalog/list.h"

static bool list(struct request *req, struct error *err)
{
    struct strings names;
    struct page page;

    if (!paging_read(req, &page, err) ||
        !catalog_list(&req->call, &req->place, CHILD_FUNCTIONS, page, &names, err))
        return false;

    struct strings levels = name_levels(req->arena, req->name.namespace_path);
    struct listing listing = listing_begin(req, page, "identifiers");

    for (size_t i = 0; i < names.count; i++) {
        json_t *identifier = json_from_strings(levels);

        json_array_append_new(identifier, json_string(names.items[i]));
        listing_add(&listing, names.items[i], identifier);
    }
    return listing_reply(req, &listing);
}

static bool reply_function(struct request *req, const struct function_row *function)
{
    return reply_text(req, bytes_of(arena_printf(req->arena, "{\"metadata\":%s}", function->metadata)));
}

static bool load(struct request *req, struct error *err)
{
    struct function_row function;

    return store_get_function(call_db(&req->call), &req->place, &function, err) &&
           reply_function(req, &function);
}

static bool put(struct request *req, struct error *err)
{
    struct function_row function;
    struct place place;

    return catalog_find(&req->call, req->name, &place, err) &&
           function_put(&req->call, &place, req->body, &function, err) && reply_function(req, &function);
}

static bool drop(struct request *req, struct error *err)
{
    return function_drop(&req->call, &req->place, err) && reply_nothing(req);
}

/* clang-format off */
DEFINE_ROUTES(function_routes,
    {"GET", NAMESPACE_PATH "/functions", list, NEEDS(SEE, NAMESPACE), ROUTE_FUNCTION},
    {"GET", NAMESPACE_PATH "/functions/{function}", load, NEEDS(DESCRIBE, TABLE), ROUTE_FUNCTION},
    {"PUT", MANAGED_FUNCTION, put, CHECKS(WRITE, TABLE), ROUTE_FUNCTION | ROUTE_EDITS},
    {"DELETE", MANAGED_FUNCTION, drop, NEEDS(MANAGE, TABLE), ROUTE_FUNCTION | ROUTE_CHANGES},
);
