#include "catalog/grants.h"

#include "auth/rights.h"
#include "base/json.h"
#include "catalog/find.h"

const char *grant_object_id(const struct place *place)
{
    const char *const ids[] = {[ON_SERVER] = SERVER_ID,
                               [ON_WAREHOUSE] = place->warehouse_id,
                               [ON_NAMESPACE] = place->namespace_id,
                               [ON_TABLE] = place->table.id};

    return ids[name_level(&place->name)];
}

json_t *grant_set(struct call *call, const struct place *place, struct subject_name holder,
                  enum privilege privilege, bool holds, struct error *err)
{
    struct grant grant = {holder, grant_object_id(place), privilege_name(privilege), place};
    struct change change = call_change(call);
    json_t *shown = arena_json(call->arena, json_pack("{s:s*, s:s*, s:s}", "principal", holder.principal,
                                                      "role", holder.role, "privilege", grant.privilege));

    json_object_update_new(shown, name_to_json(call->arena, &place->name));
    catalog_add_event(&change, holds ? "grant.added" : "grant.revoked", place, json_incref(shown));
    return store_set_grant(&change, &grant, holds, call->catalog->settings->issuer_names, err) ? shown : NULL;
}

static void add_ownership(struct arena *arena, const struct name *owned, const char *principal,
                          json_t *reasons)
{
    json_t *reason = name_to_json(arena, owned);

    json_object_set_new(reason, "owner", json_string(principal));
    json_array_append_new(reasons, reason);
}

static void add_ownerships(struct arena *arena, const struct place *place, const struct caller *principal,
                           json_t *reasons)
{
    struct name name = place->name;

    if (text_equal(place->table.owner, principal->id))
        add_ownership(arena, &name, principal->name, reasons);
    name.table = NULL;
    for (size_t depth = place->lineage.count; depth-- > 0;) {
        if (text_equal(place->lineage_owners.items[depth], principal->id))
            add_ownership(arena, &name, principal->name, reasons);
        name.namespace_path = name_parent_path(arena, name.namespace_path);
    }
}

static bool add_grants(struct call *call, const struct place *place, const struct caller *principal,
                       enum privilege privilege, json_t *reasons, struct error *err)
{
    struct grant_filter filter = {principal->rights->subjects, place_scope(call->arena, place),
                                  privilege_sources(privilege)};
    struct entries grants;

    strings_add(call->arena, &filter.object_ids, SERVER_ID);
    if (!store_list_grants(call_db(call), filter, PAGE_OF_ALL, &grants, err))
        return false;
    for (size_t i = 0; i < grants.count; i++)
        json_array_append_new(reasons, json_loads(grants.items[i].json, 0, NULL));
    return true;
}

json_t *grant_explain(struct call *call, const struct place *place, const char *name, struct strings groups,
                      enum privilege privilege, struct error *err)
{
    struct caller principal = {.name = name, .groups = groups};
    json_auto_t *reasons = json_array();

    if (text_equal(name, CALLER_ADMIN.name))
        return arena_json(call->arena, json_pack("{s:b, s:[]}", "allowed", true, "through"));
    if (!store_find_subject(call_db(call), (struct subject_name){.principal = name}, &principal.id, err) ||
        !(principal.rights =
              rights_get(call->catalog->rights, call_db(call), place->access_epoch, &principal, err)) ||
        !add_grants(call, place, &principal, privilege, reasons, err))
        return NULL;
    add_ownerships(call->arena, place, &principal, reasons);

    bool disabled = principal.rights->disabled;
    bool allowed = !disabled && access_allows(&principal, place, name_level(&place->name), privilege);
    return arena_json(call->arena, json_pack("{s:b, s:O, s:o*}", "allowed", allowed, "through", reasons,
                                             "disabled", disabled ? json_true() : NULL));
}
