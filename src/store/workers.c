#include "store/workers.h"

bool store_lease_to_worker(struct db db, const char *principal_id, const char *name, struct strings subjects,
                           struct job_rows *leased, struct error *err)
{
    static struct statement lease = {.sql = LEASE_SQL("lease_to_worker($1, $2, $3, $4)")};

    return store_lease_with(
        db, &lease,
        PARAMETERS(db_number(db, JOB_LEASE_SECONDS), principal_id, name, db_array_or_null(db, subjects)),
        leased, err);
}

bool store_count_jobs_without_worker(struct db db, int64_t *count, struct error *err)
{
    static struct statement count_them = {.sql = "SELECT serac.count_jobs_without_worker()"};

    return db_query_number(db, &count_them, NO_PARAMETERS, count, err);
}

bool store_set_worker_base(struct db db, const struct job_row *job, int64_t snapshot_id, struct error *err)
{
    static struct statement set = {
        .sql = "UPDATE serac.jobs SET checkpoint = jsonb_build_object('snapshot-id', $3::bigint)"
               " WHERE id = $1 AND attempts = $2 AND state = 'running' RETURNING 1"};
    struct rows rows;

    return db_query(db, &set, PARAMETERS(job->id, db_number(db, job->attempts), db_number(db, snapshot_id)),
                    &rows, err) &&
           (rows.count ||
            fail(err, ERR_CONFLICT, "The job was cancelled, or its lease has passed to another"));
}

bool store_worker_base(struct db db, const char *table_id, const int64_t **snapshot_id, struct error *err)
{
    static struct statement find = {
        .sql =
            "SELECT checkpoint->>'snapshot-id' FROM ("
            "    SELECT * FROM serac.jobs WHERE table_id = $1 AND state = 'running' AND due_at IS NOT NULL OFFSET 0"
            ") own WHERE by_worker AND due_at > now() AND checkpoint IS NOT NULL"};
    struct rows rows;

    if (!db_query(db, &find, PARAMETERS(table_id), &rows, err))
        return false;
    *snapshot_id = NULL;
    if (!rows.count)
        return true;

    struct row row = rows_at(rows, 0);
    int64_t *found = arena_alloc(db.arena, sizeof *found);
    *found = row_number(&row);
    *snapshot_id = found;
    return true;
}
