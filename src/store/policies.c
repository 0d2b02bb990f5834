#include "store/policies.h"

#include "base/json.h"

json_t **store_policies_over(struct db db, struct strings scope, struct error *err)
{
    static struct statement find = {.sql = "SELECT * FROM serac.policies_over($1)"};
    json_t **policies = arena_array(db.arena, json_t *, scope.count);
    struct rows rows;

    if (!db_query(db, &find, PARAMETERS(db_array(db, scope)), &rows, err))
        return NULL;
    for (size_t i = 0; i < rows.count; i++) {
        struct row row = rows_at(rows, i);
        int64_t level = row_number(&row);

        policies[level - 1] = arena_json(db.arena, json_loads(row_text(&row), 0, NULL));
    }
    return policies;
}

bool store_set_policy(struct change *change, struct strings scope, bool is_table, const json_t *policy,
                      struct error *err)
{
    static struct statement set = {.sql = CHANGE_SQL("set_policy($2, $3, $4)")};

    return change_apply(change, &set,
                        PARAMETERS(db_array(change->db, scope), db_bool(is_table),
                                   policy ? json_text(change->db.arena, policy) : NULL),
                        err);
}

bool store_has_policies(struct db db, bool *has, struct error *err)
{
    static struct statement any = {.sql = "SELECT 1 FROM serac.policies ORDER BY object_id LIMIT 1"};

    return db_query_any(db, &any, NO_PARAMETERS, has, err);
}

bool store_follow_policies(struct db db, bool *more, struct error *err)
{
    static struct statement follow = {.sql = "SELECT 1 WHERE serac.follow_policies()"};

    return db_query_any(db, &follow, NO_PARAMETERS, more, err);
}

bool store_lease_review(struct db db, struct review *review, struct error *err)
{
    static struct statement lease = {
        .sql =
            "SELECT table_id, type, (extract(epoch FROM now()) * 1000)::bigint FROM serac.lease_review($1)"};
    struct rows rows;

    *review = (struct review){0};
    if (!db_query(db, &lease, PARAMETERS(db_number(db, REVIEW_LEASE_SECONDS)), &rows, err))
        return false;
    if (rows.count) {
        struct row row = rows_at(rows, 0);

        review->table_id = row_text(&row);
        review->job_type = row_text(&row);
        review->read_at_ms = row_number(&row);
    }
    return true;
}

bool store_release_review(struct db db, const struct review *review, struct error *err)
{
    static struct statement release = {
        .sql = "SELECT serac.release_review($1, $2, $3, to_timestamp(nullif($4::bigint, 0) / 1000.0))"};

    return db_query(db, &release,
                    PARAMETERS(review->table_id, review->job_type, db_number(db, review->rest_seconds),
                               db_number(db, review->wake_at_ms)),
                    NULL, err);
}

bool store_postpone_reviews(struct db db, const char *table_id, int64_t seconds, struct error *err)
{
    static struct statement postpone = {.sql = "SELECT serac.postpone_reviews($1, $2)"};

    return db_query(db, &postpone, PARAMETERS(table_id, db_number(db, seconds)), NULL, err);
}
