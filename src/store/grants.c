#include "store/grants.h"

bool store_set_grant(struct change *change, const struct grant *grant, bool holds, struct strings issuers,
                     struct error *err)
{
    static struct statement set = {.sql = CHANGE_SQL("set_grant_by_name($2, $3, $4, $5, $6, $7, $8, $9)")};

    return change_apply(change, &set,
                        PARAMETERS(grant->holder.principal, grant->holder.role, grant->object_id,
                                   grant->privilege, db_bool(holds), db_array(change->db, issuers),
                                   grant->place->namespace_id,
                                   name_in_row(change->db.arena, &grant->place->name)),
                        err);
}

bool store_list_grants(struct db db, struct grant_filter filter, struct page page, struct entries *entries,
                       struct error *err)
{
    static struct statement list = {
        .plan_each_time = true,
        .sql =
            "SELECT id, serac.grant_json(g) FROM serac.grants g"
            " WHERE id > ('0' || $1)::bigint AND (place IS NOT NULL OR object_id = serac.server_id())"
            "   AND ($3::text[] IS NULL OR subject = ANY ($3)) AND ($4::uuid[] IS NULL OR object_id = ANY ($4))"
            "   AND ($5::text[] IS NULL OR privilege = ANY ($5))"
            " ORDER BY id LIMIT $2"};

    return page_query(db, &list, page,
                      PARAMETERS(db_array_or_null(db, filter.subjects),
                                 db_array_or_null(db, filter.object_ids),
                                 db_array_or_null(db, filter.privileges)),
                      entries, err);
}

bool store_set_owner(struct change *change, const struct place *place, const char *principal,
                     struct strings issuers, struct error *err)
{
    static struct statement set = {.sql = CHANGE_SQL("set_owner($2, $3, $4, $5)")};
    const struct table_row *table = &place->table;

    return change_apply(change, &set,
                        PARAMETERS(table->id ? table->id : place->namespace_id,
                                   table->id ? db_number(change->db, table->version) : NULL, principal,
                                   db_array(change->db, issuers)),
                        err);
}

bool store_principal_name(struct db db, const char *principal_id, const char **name, struct error *err)
{
    static struct statement find = {.sql = "SELECT serac.principal_name($1)"};

    return db_query_text(db, &find, PARAMETERS(principal_id), name, err);
}

bool store_list_owned(struct db db, const char *principal_id, struct page page, struct entries *entries,
                      struct error *err)
{
    static struct statement list = {
        .sql = "SELECT place, serac.object_json(id) FROM serac.owned_page($3, $1, $2)"};

    return page_query(db, &list, page, PARAMETERS(principal_id), entries, err);
}
