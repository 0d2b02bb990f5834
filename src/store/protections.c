#include "store/protections.h"

bool store_set_protection(struct change *change, const struct place *place, bool protects, struct error *err)
{
    static struct statement set = {.sql = CHANGE_SQL("set_protection($2, $3, $4, $5, $6)")};
    const char *object_id = place->table.id ?: place->namespace_id ?: place->warehouse_id;

    return change_apply(
        change, &set,
        PARAMETERS(place->warehouse_id, object_id, place->namespace_id, place->name.table, db_bool(protects)),
        err);
}

bool store_find_protected(struct db db, struct strings ids, struct strings *protected_ids, struct error *err)
{
    static struct statement find = {.sql = "SELECT serac.protected_among($1)"};
    struct rows rows;

    if (!db_query(db, &find, PARAMETERS(db_array(db, ids)), &rows, err))
        return false;
    *protected_ids = rows_first_column(rows, db.arena);
    return true;
}
