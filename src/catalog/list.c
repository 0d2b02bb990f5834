#include "catalog/list.h"

#include "catalog/find.h"

/* A usual name's row, and its entry in the reply. */
#define LISTED_NAME_BYTES 160

struct strings catalog_viewer(const struct call *call, const struct place *place, enum privilege privilege)
{
    return catalog_allows(call, place, name_level(&place->name), privilege) ? SUBJECTS_ANY
                                                                            : call->caller.rights->subjects;
}

bool catalog_list(struct call *call, const struct place *parent, enum child_kind kind, struct page page,
                  struct strings *names, struct error *err)
{
    const char *parent_id = parent->namespace_id ? parent->namespace_id : parent->warehouse_id;

    return store_list_children(call_db(call), parent_id, kind,
                               catalog_viewer(call, parent, PRIVILEGE_DESCRIBE), page, names, err) &&
           allowance_spend_now(call->allowance, names->count * LISTED_NAME_BYTES, err);
}

bool catalog_list_warehouses(struct call *call, struct page page, struct warehouse_rows *warehouses,
                             struct error *err)
{
    return store_list_warehouses(call_db(call), catalog_viewer(call, &(struct place){0}, PRIVILEGE_DESCRIBE),
                                 page, warehouses, err);
}
