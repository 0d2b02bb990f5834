#include "store/functions.h"

bool store_get_function(struct db db, const struct place *place, struct function_row *found,
                        struct error *err)
{
    static struct statement get = {
        .sql = "SELECT function_uuid, metadata FROM serac.functions"
               " WHERE id = $1 AND $2 = (SELECT version FROM serac.tables WHERE id = $1)"};
    struct rows rows;

    if (!db_query(db, &get, PARAMETERS(place->table.id, db_number(db, place->table.version)), &rows, err))
        return false;
    if (!rows.count)
        return fail(err, ERR_STALE, "The function has just changed");

    struct row row = rows_at(rows, 0);
    found->uuid = row_text(&row);
    found->metadata = row_text(&row);
    return true;
}

bool store_put_function(struct change *change, const struct place *place, const struct function_row *function,
                        struct error *err)
{
    static struct statement put = {.sql = CHANGE_SQL("put_function($2, $3, $4, $5, $6, $7, $8, $9)")};

    return change_apply(change, &put,
                        PARAMETERS(place->table.id, db_number(change->db, place->table.version),
                                   place->warehouse_id, place->namespace_id,
                                   name_in_row(change->db.arena, &place->name), change->caller_id,
                                   function->uuid, function->metadata),
                        err);
}

bool store_drop_function(struct change *change, const struct place *place, struct error *err)
{
    static struct statement drop = {.sql = CHANGE_SQL("drop_function($2, $3)")};

    return change_apply(change, &drop,
                        PARAMETERS(place->table.id, db_number(change->db, place->table.version)), err);
}
