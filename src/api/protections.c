/* Protection against drops, which is inherited downward. */
#include "store/protections.h"

#include "api/reply.h"
#include "base/json.h"

static bool get_protection(struct request *req, struct error *err)
{
    struct strings scope = place_scope(req->arena, &req->place);
    struct strings protected_ids;

    if (!store_find_protected(call_db(&req->call), scope, &protected_ids, err))
        return false;

    bool is_own = strings_contain(protected_ids, scope.items[scope.count - 1]);
    return reply_new_json(
        req, json_pack("{s:b, s:b}", "protected", is_own, "inherited", protected_ids.count > is_own));
}

static bool set_protection(struct request *req, bool protects, struct error *err)
{
    struct change change = call_change(&req->call);

    catalog_add_event(&change, protects ? "protection.added" : "protection.removed", &req->place, NULL);
    return store_set_protection(&change, &req->place, protects, err) && reply_nothing(req);
}

/* It takes no fields, and says so: {"protected": false} must not pass for a removal. */
static bool protect(struct request *req, struct error *err)
{
    return (!json_object_size(req->body) ||
            fail(err, ERR_BAD_REQUEST, "This route takes no fields: PUT protects, and DELETE ends that")) &&
           set_protection(req, true, err);
}

static bool unprotect(struct request *req, struct error *err)
{
    return set_protection(req, false, err);
}

/* clang-format off */
#define PROTECTION_ROUTES(path, reads, level, flags) \
    {"GET", path "/protection", get_protection, NEEDS(reads, level), flags}, \
    {"PUT", path "/protection", protect, NEEDS(MANAGE, level), (flags) | ROUTE_EDITS | ROUTE_MAY_BE_EMPTY}, \
    {"DELETE", path "/protection", unprotect, NEEDS(MANAGE, level), (flags) | ROUTE_CHANGES}

DEFINE_ROUTES(protection_routes,
    PROTECTION_ROUTES(WAREHOUSE_PATH, SEE, WAREHOUSE, 0),
    PROTECTION_ROUTES(MANAGED_NAMESPACE, SEE, NAMESPACE, 0),
    PROTECTION_ROUTES(MANAGED_TABLE, DESCRIBE, TABLE, 0),
    PROTECTION_ROUTES(MANAGED_VIEW, DESCRIBE, TABLE, ROUTE_VIEW),
);
