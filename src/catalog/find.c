#include "catalog/find.h"

#include "auth/rights.h"

bool catalog_find(struct call *call, struct name name, struct place *place, struct error *err)
{
    if (!place_find(call_db(call), name, place, err))
        return false;
    if (!call->incarnation)
        call->incarnation = place->incarnation;
    return rights_attach(call->catalog->rights, call_db(call), place->access_epoch, &call->caller, err);
}

static bool exists(const struct place *place, enum level level)
{
    switch (level) {
    case ON_SERVER:
        return true;
    case ON_WAREHOUSE:
        return place->warehouse_id;
    case ON_NAMESPACE:
        return place->namespace_id;
    default:
        return place->table.id && place->table.kind == place->name.kind;
    }
}

bool catalog_allows(const struct call *call, const struct place *place, enum level level,
                    enum privilege privilege)
{
    return exists(place, level) && access_allows(&call->caller, place, level, privilege);
}

/* False with no error if it is missing or hidden. */
static bool is_visible(const struct call *call, const struct place *place, enum level level,
                       struct error *err)
{
    bool found = catalog_allows(call, place, level, PRIVILEGE_SEE);

    if (found || level == ON_TABLE || !exists(place, level))
        return found;
    return store_has_path(call_db(call), call->caller.rights->subjects,
                          level == ON_WAREHOUSE ? place->warehouse_id : place->namespace_id, &found, err) &&
           found;
}

static bool fail_missing(const struct call *call, const struct place *place, enum level level,
                         struct error *err)
{
    static const enum error_kind missing[] = {[METADATA_TABLE] = ERR_NO_SUCH_TABLE,
                                              [METADATA_VIEW] = ERR_NO_SUCH_VIEW,
                                              [METADATA_FUNCTION] = ERR_NO_SUCH_FUNCTION};
    const struct name *name = &place->name;

    if (err->kind || level == ON_WAREHOUSE || !is_visible(call, place, ON_WAREHOUSE, err))
        return fail(err, ERR_NO_SUCH_WAREHOUSE, "Warehouse does not exist: %s", name->warehouse);

    const char *dotted = name_dotted(call->arena, name, level);
    if (level == ON_NAMESPACE)
        return fail(err, ERR_NO_SUCH_NAMESPACE, "Namespace does not exist: %s", dotted);
    return fail(err, missing[name->kind], "%s does not exist: %s", kind_title(name->kind), dotted);
}

bool catalog_require(struct call *call, const struct place *place, enum level level, enum privilege privilege,
                     struct error *err)
{
    const char *const nouns[] = {
        [ON_WAREHOUSE] = "warehouse", [ON_NAMESPACE] = "namespace", [ON_TABLE] = kind_name(place->name.kind)};

    if (privilege == PRIVILEGE_SEE ? is_visible(call, place, level, err)
                                   : catalog_allows(call, place, level, privilege)) {
        call->authorized = true;
        if (place->name.table)
            call->table = place->name;
        return true;
    }
    if (level == ON_SERVER)
        return fail(err, ERR_FORBIDDEN, "%s lacks the privilege '%s' on the server", call->caller.name,
                    privilege_name(privilege));
    if (privilege == PRIVILEGE_SEE || !is_visible(call, place, level, err))
        return fail_missing(call, place, level, err);
    return fail(err, ERR_FORBIDDEN, "%s lacks the privilege '%s' on %s %s", call->caller.name,
                privilege_name(privilege), nouns[level], name_dotted(call->arena, &place->name, level));
}

bool catalog_require_vacant(const struct call *call, const struct place *place, struct error *err)
{
    return !place->table.id ||
           fail(err, ERR_ALREADY_EXISTS, "%s%s already exists: %s", kind_title(place->table.kind),
                place->table.kind == place->name.kind ? "" : " with same name",
                name_dotted(call->arena, &place->name, ON_TABLE));
}

struct strings place_scope(struct arena *arena, const struct place *place)
{
    struct strings ids = {arena_array(arena, const char *, place->lineage.count + 2), 0};

    if (place->warehouse_id)
        ids.items[ids.count++] = place->warehouse_id;
    for (size_t i = 0; i < place->lineage.count; i++)
        ids.items[ids.count++] = place->lineage.items[i];
    if (place->table.id)
        ids.items[ids.count++] = place->table.id;
    return ids;
}

void catalog_add_event(struct change *change, const char *kind, const struct place *place, json_t *detail)
{
    struct arena *arena = change->db.arena;
    json_t *named = name_to_json(arena, &place->name);

    if (detail)
        json_object_update_new(named, detail);
    change_add_event(change, kind, place_scope(arena, place), named);
}

void catalog_add_table_event(struct change *change, const char *verb, const struct place *place,
                             json_t *detail)
{
    catalog_add_event(change, arena_printf(change->db.arena, "%s.%s", kind_name(place->name.kind), verb),
                      place, detail);
}
