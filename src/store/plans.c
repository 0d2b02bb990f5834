#include "store/plans.h"

bool store_keep_plan(struct db db, struct plan_key key, const char *request, int64_t seconds,
                     struct error *err)
{
    static struct statement keep = {.sql = "SELECT serac.keep_plan($1, $2, $3, $4, $5)"};

    return db_query(db, &keep,
                    PARAMETERS(key.id, key.table_id, key.caller_id, request, db_number(db, seconds)), NULL,
                    err);
}

bool store_find_plan(struct db db, struct plan_key key, bool *found, const char **request, struct error *err)
{
    static struct statement find = {.sql = "SELECT * FROM serac.find_plan($1, $2, $3)"};
    struct rows rows;

    if (!db_query(db, &find, PARAMETERS(key.id, key.table_id, key.caller_id), &rows, err))
        return false;
    *found = rows.count > 0;
    *request = *found ? row_text(&(struct row){rows}) : NULL;
    return true;
}

bool store_cancel_plan(struct db db, struct plan_key key, bool *found, struct error *err)
{
    static struct statement cancel = {.sql = "SELECT 1 WHERE serac.cancel_plan($1, $2, $3)"};

    return db_query_any(db, &cancel, PARAMETERS(key.id, key.table_id, key.caller_id), found, err);
}

bool store_tidy_plans(struct db db, bool *more, struct error *err)
{
    static struct statement tidy = {.sql = "SELECT 1 WHERE serac.tidy_plans()"};

    return db_query_any(db, &tidy, NO_PARAMETERS, more, err);
}
