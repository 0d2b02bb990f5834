#include "store/rights.h"

bool store_get_rights(struct db db, const char *epoch, const char *principal_id, struct strings groups,
                      struct rights *rights, struct error *err)
{
    static struct statement get = {
        .sql =
            "WITH caller AS MATERIALIZED ("
            "    SELECT serac.subjects_of($2, $3) AS subjects FROM serac.server WHERE access_epoch = $1 LIMIT 1)"
            " SELECT p.id IS NOT NULL, p.disabled,"
            "        (SELECT generation FROM serac.generations WHERE principal_id = $2),"
            "        p.trusted_engine, p.user_issuer,"
            "        (SELECT string_agg(concat_ws(' ', id, (extract(epoch FROM expires_at) * 1000)::bigint), E'\\n')"
            "         FROM serac.valid_secrets WHERE principal_id = p.id),"
            "        array_to_string(subjects, E'\\n'),"
            "        serac.packed_grants(subjects)"
            " FROM caller LEFT JOIN serac.principals p ON p.id = $2"};
    struct rows rows;

    if (!db_query(db, &get, PARAMETERS(epoch, principal_id, db_array(db, groups)), &rows, err))
        return false;
    if (!rows.count)
        return fail(err, ERR_STALE, "Access rights are changing");

    struct row row = rows_at(rows, 0);
    rights->has_row = row_bool(&row);
    rights->disabled = row_bool(&row);
    rights->generation = row_number(&row);
    rights->trusted_engine = row_bool(&row);
    rights->user_issuer = row_text(&row);
    rights->secrets = row_list(&row, db.arena);
    rights->subjects = row_list(&row, db.arena);

    const char *grants = row_text(&row);
    rights->grants = bytes_of(grants ? grants : "");
    return true;
}

bool store_has_path(struct db db, struct strings subjects, const char *object_id, bool *found,
                    struct error *err)
{
    static struct statement find = {.sql = "SELECT 1 WHERE serac.has_path($1, $2)"};

    return db_query_any(db, &find, PARAMETERS(db_array(db, subjects), object_id), found, err);
}
