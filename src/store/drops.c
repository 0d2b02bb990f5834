#include "store/drops.h"

static const char *kind_sought(const struct name *name)
{
    return name->table ? kind_name(name->kind) : NULL;
}

bool store_list_drops(struct db db, struct drop_filter filter, struct page page, struct entries *entries,
                      struct error *err)
{
    static struct statement list = {
        .sql = "SELECT (d).number, serac.drop_json(d, t)"
               " FROM serac.find_drops($3, NULL, $4, $5, $6, $7, true, nullif($1, '')::bigint, $2)"};

    return page_query(db, &list, page,
                      PARAMETERS(filter.warehouse_id, filter.name.namespace_path, filter.name.table,
                                 kind_sought(&filter.name), db_array_or_null(db, filter.viewer)),
                      entries, err);
}

bool store_find_drop(struct db db, struct drop_filter filter, struct place *dropped, struct error *err)
{
    static struct statement find = {
        .sql = "SELECT (t).id, (t).version, serac.namespace_path_of(t), array_to_string(n.lineage, E'\\n'),"
               "       array_to_string(n.owners, E'\\n'), serac.comes_back_adopted(t)"
               " FROM serac.find_drops($1, $2, $3, $4, $5, $6, false, NULL, 1),"
               "      serac.last_standing((d).lineage) n"};
    struct places found;
    struct rows rows;

    *dropped = (struct place){0};
    if (!db_query(db, &find,
                  PARAMETERS(filter.warehouse_id, filter.id, filter.name.namespace_path, filter.name.table,
                             kind_sought(&filter.name), db_array_or_null(db, filter.viewer)),
                  &rows, err))
        return false;
    if (!rows.count)
        return true;

    struct row row = rows_at(rows, 0);
    if (!place_find_by_id(db, row_text(&row), &found, err))
        return false;
    if (!found.count || found.items->table.version != row_number(&row))
        return fail(err, ERR_STALE, "The dropped table has just changed");
    *dropped = found.items[0];
    dropped->name.namespace_path = row_text(&row);
    dropped->lineage = row_list(&row, db.arena);
    dropped->lineage_owners = row_list(&row, db.arena);
    dropped->table.adopted = row_bool(&row);
    return true;
}

bool store_drop_is_recent(struct db db, const char *table_id, bool *is_recent, struct error *err)
{
    static struct statement find = {
        .sql = "SELECT 1 FROM serac.drops WHERE table_id = $1 AND at > now() - interval '11 hours'"};

    return db_query_any(db, &find, PARAMETERS(table_id), is_recent, err);
}
