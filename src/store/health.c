#include "store/health.h"

bool store_find_health(struct db db, const struct table_row *table, struct health_row *health,
                       struct error *err)
{
    static struct statement find = {.sql = "SELECT * FROM serac.find_health($1, $2)"};
    struct rows rows;

    if (!db_query(db, &find, PARAMETERS(table->id, table->sha256), &rows, err))
        return false;
    if (rows.count) {
        struct row row = rows_at(rows, 0);

        health->measured_at = row_text(&row);
        health->figures = row_text(&row);
        health->partitions = row_text(&row);
    }
    return true;
}

bool store_keep_health(struct db db, const struct place *place, struct health_row *health, struct error *err)
{
    static struct statement keep = {.sql = "SELECT serac.keep_health($1, $2, $3, $4, $5, NULL, false)"};

    return db_query_text(db, &keep,
                         PARAMETERS(place->table.id, place->warehouse_id, place->table.sha256,
                                    health->figures, health->partitions),
                         &health->measured_at, err);
}

bool store_keep_health_failure(struct db db, const struct place *place, const char *message, bool is_damage,
                               struct error *err)
{
    static struct statement keep = {.sql = "SELECT serac.keep_health($1, $2, $3, NULL, NULL, $4, $5)"};

    return db_query(
        db, &keep,
        PARAMETERS(place->table.id, place->warehouse_id, place->table.sha256, message, db_bool(is_damage)),
        NULL, err);
}

bool store_list_health(struct db db, const char *warehouse_id, struct strings subjects, struct page page,
                       struct entries *entries, struct error *err)
{
    static struct statement list = {.sql = "SELECT * FROM serac.worst_tables($1, $2, $3, $4)"};

    return page_query(db, &list, page, PARAMETERS(warehouse_id, db_array_or_null(db, subjects)), entries,
                      err);
}

bool store_follow_health(struct db db, int64_t delay_seconds, bool *more, struct error *err)
{
    static struct statement follow = {.sql = "SELECT 1 WHERE serac.follow_health($1)"};

    return db_query_any(db, &follow, PARAMETERS(db_number(db, delay_seconds)), more, err);
}

bool store_lease_health(struct db db, const char **table_id, struct error *err)
{
    static struct statement lease = {.sql = "SELECT * FROM serac.lease_health($1)"};

    return db_query_text(db, &lease, PARAMETERS(db_number(db, HEALTH_LEASE_SECONDS)), table_id, err);
}

bool store_release_health(struct db db, const char *table_id, int64_t delay_seconds, bool retries,
                          struct error *err)
{
    static struct statement release = {.sql = "SELECT serac.release_health($1, $2, $3)"};

    return db_query(db, &release, PARAMETERS(table_id, db_number(db, delay_seconds), db_bool(retries)), NULL,
                    err);
}

bool store_add_scans(struct db db, const char *counts, struct error *err)
{
    static struct statement add = {.sql = "SELECT serac.add_scans($1)"};

    return db_query(db, &add, PARAMETERS(counts), NULL, err);
}

bool store_recent_scans(struct db db, const char *table_id, const char **scans, struct error *err)
{
    static struct statement recent = {.sql = "SELECT serac.recent_scans($1)"};

    return db_query_text(db, &recent, PARAMETERS(table_id), scans, err);
}
