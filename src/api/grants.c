/* Grants, owners, and questions about them. */
#include "catalog/grants.h"

#include <string.h>

#include "api/object_name.h"
#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "catalog/principals.h"

static bool find_object(struct request *req, struct name name, enum privilege needed, struct place *place,
                        struct error *err)
{
    return catalog_find(&req->call, name, place, err) &&
           catalog_require(&req->call, place, name_level(&name), needed, err);
}

static bool check_holder(struct subject_name holder, struct error *err)
{
    if (holder.principal && holder.role)
        return fail(err, ERR_BAD_REQUEST, "Give principal or role, not both");
    return (!holder.principal || subject_check_name(holder.principal, "principal", err)) &&
           (!holder.role || subject_check_name(holder.role, "role", err));
}

static bool read_privilege(const struct request *req, enum privilege *privilege, struct error *err)
{
    const char *name;

    return field_string(req->body, "privilege", &name, err) && privilege_parse(name, privilege, err);
}

static json_t *set_grant(struct request *req, bool holds, struct error *err)
{
    static const char *const fields[] = {"principal", "role", "privilege", "warehouse", "namespace",
                                         "table",     "view", "function",  NULL};
    struct subject_name holder = {0};
    enum privilege privilege;
    struct place place;
    struct name name;

    if (!fields_only(req->body, fields, err) ||
        !field_optional(field_string, req->body, "principal", &holder.principal, err) ||
        !field_optional(field_string, req->body, "role", &holder.role, err) || !check_holder(holder, err) ||
        !(holder.principal || holder.role ||
          fail(err, ERR_BAD_REQUEST, "Give the principal or the role that holds it")) ||
        !read_privilege(req, &privilege, err) || !object_name_from_body(req, &name, err) ||
        !find_object(req, name, PRIVILEGE_MANAGE, &place, err))
        return NULL;
    return grant_set(&req->call, &place, holder, privilege, holds, err);
}

static bool add_grant(struct request *req, struct error *err)
{
    return reply_json(req, set_grant(req, true, err));
}

static bool revoke_grant(struct request *req, struct error *err)
{
    return set_grant(req, false, err) &&
           reply_new_json(req, json_pack("{s:b}", "revoked", req->call.changed));
}

/* Whether the name is the caller's own, or one of its roles'. */
static bool stands_for_caller(const struct request *req, struct subject_name holder)
{
    const struct rights *rights = req->call.caller.rights;

    return holder.role
               ? rights && strings_contain(rights->subjects, arena_printf(req->arena, "@%s", holder.role))
               : text_equal(holder.principal, req->caller.name);
}

/* With no object, a listing has the grants on all of them, so the server itself has to be asked for. */
static bool read_listed_object(const struct request *req, struct name *name, bool *is_named,
                               struct error *err)
{
    bool on_server;

    if (!object_name_from_query(req, name, err) || !request_query_flag(req, "server", &on_server, err))
        return false;
    *is_named = on_server || name->warehouse;
    return !(on_server && name->warehouse) ||
           fail(err, ERR_BAD_REQUEST, "Give server or warehouse, not both");
}

static bool list_grants(struct request *req, struct error *err)
{
    struct grant_filter filter = {0};
    struct subject_name holder;
    const char *subject = NULL;
    struct entries entries;
    struct place place;
    struct name name;
    struct page page;
    bool has_object;

    if (!request_query_only(req,
                            STRINGS("principal", "role", "server", "warehouse", "namespace", "table", "view",
                                    "function", "pageToken", "pageSize"),
                            err) ||
        !request_query(req, "principal", &holder.principal, err) ||
        !request_query(req, "role", &holder.role, err) || !check_holder(holder, err) ||
        !read_listed_object(req, &name, &has_object, err) || !paging_read_numbered(req, &page, err) ||
        !find_object(req, name, stands_for_caller(req, holder) ? PRIVILEGE_SEE : PRIVILEGE_MANAGE, &place,
                     err) ||
        ((holder.principal || holder.role) &&
         !store_find_subject(call_db(&req->call), holder, &subject, err)))
        return false;
    if (subject)
        strings_add(req->arena, &filter.subjects, subject);
    if (has_object)
        strings_add(req->arena, &filter.object_ids, grant_object_id(&place));
    return store_list_grants(call_db(&req->call), filter, page, &entries, err) &&
           listing_reply_entries(req, page, "grants", entries);
}

/* Only its own issuer's groups can be a user's. */
static bool read_groups(const struct request *req, const char *principal, struct strings *groups,
                        struct error *err)
{
    size_t prefix = strcspn(principal, ":") + 1;
    json_t *given = NULL;

    if (!field_optional(field_string_array, req->body, "groups", &given, err))
        return false;
    *groups = json_to_strings(req->arena, given);
    for (size_t i = 0; i < groups->count; i++)
        if (!subject_check_name(groups->items[i], "group", err) || !strchr(principal, ':') ||
            strncmp(groups->items[i], principal, prefix) != 0)
            return fail(err, ERR_BAD_REQUEST,
                        "Invalid group: it must be ISSUER:GROUP, with the principal's issuer");
    return true;
}

static bool check_access(struct request *req, struct error *err)
{
    static const char *const fields[] = {"principal", "groups", "privilege", "warehouse", "namespace",
                                         "table",     "view",   "function",  NULL};
    const char *principal = req->caller.name;
    enum privilege privilege;
    struct strings groups;
    struct place place;
    struct name name;

    if (!fields_only(req->body, fields, err) ||
        !field_optional(field_string, req->body, "principal", &principal, err) ||
        !subject_check_name(principal, "principal", err) || !read_groups(req, principal, &groups, err) ||
        !read_privilege(req, &privilege, err) || !object_name_from_body(req, &name, err))
        return false;

    bool is_self = text_equal(principal, req->caller.name) && !groups.count;
    return find_object(req, name, is_self ? PRIVILEGE_SEE : PRIVILEGE_MANAGE, &place, err) &&
           reply_json(req, grant_explain(&req->call, &place, principal, is_self ? req->caller.groups : groups,
                                         privilege, err));
}

static bool get_owner(struct request *req, struct error *err)
{
    const struct place *place = &req->place;
    const char *id =
        place->table.id ? place->table.owner : place->lineage_owners.items[place->lineage.count - 1];
    const char *owner;

    return store_principal_name(call_db(&req->call), id, &owner, err) &&
           reply_new_json(req, json_pack("{s:s?}", "owner", owner));
}

static bool put_owner(struct request *req, struct error *err)
{
    static const char *const fields[] = {"owner", NULL};
    struct change change = call_change(&req->call);
    const char *owner;

    if (!fields_only(req->body, fields, err) || !field_string(req->body, "owner", &owner, err) ||
        !subject_check_name(owner, "owner", err))
        return false;
    catalog_add_event(&change, "owner.changed", &req->place, json_pack("{s:s}", "owner", owner));
    return store_set_owner(&change, &req->place, owner, req->api->catalog->settings->issuer_names, err) &&
           reply_json(req, req->body);
}

/* clang-format off */
DEFINE_ROUTES(grant_routes,
    {"POST", MANAGEMENT_PATH "/grants", add_grant, CHECKS(MANAGE, NAMED_OBJECT), ROUTE_EDITS},
    {"POST", MANAGEMENT_PATH "/grants/revoke", revoke_grant, CHECKS(MANAGE, NAMED_OBJECT), ROUTE_EDITS},
    {"GET", MANAGEMENT_PATH "/grants", list_grants, SIGNED_IN},
    {"POST", MANAGEMENT_PATH "/access/check", check_access, SIGNED_IN, ROUTE_JSON},
    {"GET", MANAGED_NAMESPACE "/owner", get_owner, NEEDS(DESCRIBE, NAMESPACE)},
    {"PUT", MANAGED_NAMESPACE "/owner", put_owner, NEEDS(MANAGE, NAMESPACE), ROUTE_EDITS},
    {"GET", MANAGED_TABLE "/owner", get_owner, NEEDS(DESCRIBE, TABLE)},
    {"PUT", MANAGED_TABLE "/owner", put_owner, NEEDS(MANAGE, TABLE), ROUTE_EDITS},
    {"GET", MANAGED_VIEW "/owner", get_owner, NEEDS(DESCRIBE, TABLE), ROUTE_VIEW},
    {"PUT", MANAGED_VIEW "/owner", put_owner, NEEDS(MANAGE, TABLE), ROUTE_VIEW | ROUTE_EDITS},
    {"GET", MANAGED_FUNCTION "/owner", get_owner, NEEDS(DESCRIBE, TABLE), ROUTE_FUNCTION},
    {"PUT", MANAGED_FUNCTION "/owner", put_owner, NEEDS(MANAGE, TABLE), ROUTE_FUNCTION | ROUTE_EDITS},
);
