#include "store/jobs.h"

#include "base/random.h"

static json_t *row_json(struct row *row, struct arena *arena)
{
    const char *text = row_text(row);

    return text ? arena_json(arena, json_loads(text, 0, NULL)) : NULL;
}

static void read_job(struct row row, struct arena *arena, struct job_row *job)
{
    job->id = row_text(&row);
    job->number = row_text(&row);
    job->type = row_text(&row);
    job->state = row_text(&row);
    job->warehouse_id = row_text(&row);
    job->warehouse = row_text(&row);
    job->table_id = row_text(&row);
    job->namespace_path = row_text(&row);
    job->table = row_text(&row);
    job->created_at = row_text(&row);
    job->run_after = row_text(&row);
    job->finished_at = row_text(&row);
    job->attempts = row_number(&row);
    job->deleted_files = row_number(&row);
    job->message = row_text(&row);
    job->dry_run = row_bool(&row);
    job->by_worker = row_bool(&row);
    job->worker_id = row_text(&row);
    job->worker = row_text(&row);
    job->leased_at_ms = row_number(&row);
    job->counted_attempts = row_number(&row);
    job->requested_by = row_text(&row);
    job->options = row_json(&row, arena);
    job->progress = row_json(&row, arena);
    job->result = row_json(&row, arena);
    job->checkpoint = row_json(&row, arena);
    job->incarnation = row_text(&row);
    job->read_at_ms = row_number(&row);
}

static struct job_rows read_jobs(struct db db, struct rows rows)
{
    struct job_rows jobs = {arena_array(db.arena, struct job_row, rows.count), rows.count};

    for (size_t i = 0; i < rows.count; i++)
        read_job(rows_at(rows, i), db.arena, &jobs.items[i]);
    return jobs;
}

bool store_list_jobs(struct db db, struct job_filter filter, struct page page, struct job_rows *jobs,
                     struct error *err)
{
    static struct statement list = {
        .plan_each_time = true,
        .sql = "SELECT" JOB_COLUMNS " FROM serac.jobs j JOIN serac.warehouses w ON w.id = j.warehouse_id"
               " WHERE ($1::uuid IS NULL OR j.id = $1) AND ($2::uuid IS NULL OR j.warehouse_id = $2)"
               "   AND ($3::text IS NULL OR j.state = $3) AND ($4::bigint IS NULL OR j.number < $4)"
               "   AND ($6::uuid IS NULL OR j.table_id = $6) AND ($7::text IS NULL OR j.type = $7)"
               " ORDER BY j.number DESC LIMIT $5"};
    struct rows rows;

    if (!db_query(db, &list,
                  PARAMETERS(filter.id, filter.warehouse_id, filter.state, *page.after ? page.after : NULL,
                             db_number(db, (int64_t)page.size), filter.table_id, filter.type),
                  &rows, err))
        return false;
    *jobs = read_jobs(db, rows);
    return true;
}

bool store_find_job(struct db db, const char *id, struct job_rows *found, struct error *err)
{
    *found = (struct job_rows){0};
    return !uuid_from_text(id, NULL) ||
           store_list_jobs(db, (struct job_filter){.id = id}, PAGE_OF_ALL, found, err);
}

bool store_lease_with(struct db db, struct statement *lease, struct strings parameters,
                      struct job_rows *leased, struct error *err)
{
    struct rows rows;

    if (!db_write(db, lease, parameters, &rows, err))
        return false;
    *leased = read_jobs(db, rows);
    return true;
}

bool store_lease_purge(struct db db, struct job_rows *leased, struct error *err)
{
    static struct statement lease = {.sql = LEASE_SQL("lease_purge($1)")};

    return store_lease_with(db, &lease, PARAMETERS(db_number(db, JOB_LEASE_SECONDS)), leased, err);
}

static bool update_leased(struct db db, const struct job_row *job, const char *state, int64_t due_in_seconds,
                          struct error *err)
{
    static struct statement update = {
        .sql = "UPDATE serac.jobs"
               " SET state = $3, due_at = now() + make_interval(secs => $4), deleted_files = $5, message = $6"
               " WHERE id = $1 AND attempts = $2 AND due_at IS NOT NULL RETURNING 1"};
    struct rows rows;

    return db_query(db, &update,
                    PARAMETERS(job->id, db_number(db, job->attempts), state, db_number(db, due_in_seconds),
                               db_number(db, job->deleted_files), job->message),
                    &rows, err) &&
           (rows.count || fail(err, ERR_CONFLICT, "The job's lease has passed to another replica"));
}

bool store_renew_lease(struct db db, const struct job_row *job, struct error *err)
{
    return update_leased(db, job, "running", JOB_LEASE_SECONDS, err);
}

bool store_requeue_job(struct db db, const struct job_row *job, int64_t delay_seconds, struct error *err)
{
    return update_leased(db, job, "queued", delay_seconds, err);
}

bool store_postpone_jobs(struct db db, const char *warehouse_id, int64_t delay_seconds, struct error *err)
{
    static struct statement postpone = {
        .sql =
            "UPDATE serac.jobs SET due_at = now() + make_interval(secs => $2) WHERE id IN ("
            "    SELECT id FROM serac.jobs WHERE warehouse_id = $1 AND state = 'queued' AND due_at <= now()"
            "    AND NOT by_worker FOR UPDATE SKIP LOCKED"
            ")"};

    return db_query(db, &postpone, PARAMETERS(warehouse_id, db_number(db, delay_seconds)), NULL, err);
}

bool store_finish_purge(struct change *change, const struct job_row *job, struct error *err)
{
    static struct statement finish = {.sql = CHANGE_SQL("finish_purge($2, $3, $4, $5, $6)")};
    struct db db = change->db;

    return change_apply(change, &finish,
                        PARAMETERS(job->id, db_number(db, job->attempts), job->state,
                                   db_number(db, job->deleted_files), job->message),
                        err);
}

bool store_count_overdue_jobs(struct db db, int64_t *count, struct error *err)
{
    static struct statement count_them = {.sql = "SELECT serac.count_overdue_jobs()"};

    return db_query_number(db, &count_them, NO_PARAMETERS, count, err);
}

bool store_tidy(struct db db, bool *more, struct error *err)
{
    static struct statement tidy = {.sql = "SELECT 1 WHERE serac.tidy()"};

    return db_query_any(db, &tidy, NO_PARAMETERS, more, err);
}
