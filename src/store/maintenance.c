#include "store/maintenance.h"

#include "base/json.h"

static const char *queued_fields(struct arena *arena, const struct job_row *job, struct job_limits limits)
{
    json_auto_t *fields = json_pack(
        "{s:s, s:s, s:s, s:O*, s:b, s:b, s:s*, s:O*, s:s*, s:o*}", "id", job->id, "type", job->type,
        "table_id", job->table_id, "options", job->options, "dry_run", job->dry_run, "by_worker",
        job->by_worker, "requested_by", job->requested_by, "hours", limits.hours, "limit_holder",
        limits.holder_id, "most_running", limits.most_running ? json_integer(limits.most_running) : NULL);

    return json_text(arena, fields);
}

bool store_queue_job(struct change *change, const struct job_row *job, struct job_limits limits,
                     struct error *err)
{
    static struct statement queue = {.sql = CHANGE_SQL("queue_job($2)")};

    return change_apply(change, &queue, PARAMETERS(queued_fields(change->db.arena, job, limits)), err);
}

bool store_queueing_delay(struct db db, const struct job_row *job, struct job_limits limits,
                          int64_t every_seconds, int64_t *seconds, struct error *err)
{
    static struct statement delay = {.sql = "SELECT serac.queueing_delay($1, $2)"};

    return db_query_number(db, &delay,
                           PARAMETERS(queued_fields(db.arena, job, limits), db_number(db, every_seconds)),
                           seconds, err);
}

bool store_lease_job(struct db db, struct job_rows *leased, struct error *err)
{
    static struct statement lease = {.sql = LEASE_SQL("lease_job($1)")};

    return store_lease_with(db, &lease, PARAMETERS(db_number(db, JOB_LEASE_SECONDS)), leased, err);
}

const char *job_saved_fields(struct arena *arena, const struct job_row *job)
{
    json_auto_t *fields =
        json_pack("{s:s, s:I, s:s, s:O*, s:O*, s:O*, s:s*}", "id", job->id, "attempts",
                  (json_int_t)job->attempts, "state", job->state, "progress", job->progress, "result",
                  job->result, "checkpoint", job->checkpoint, "message", job->message);

    return json_text(arena, fields);
}

bool store_save_job(struct db db, const struct job_row *job, int64_t due_in_seconds, struct error *err)
{
    static struct statement save = {.sql = "SELECT serac.save_job($1, $2) FROM serac.await_standbys($3)"};

    return db_query(
        db, &save,
        PARAMETERS(job_saved_fields(db.arena, job), db_number(db, due_in_seconds), job->incarnation), NULL,
        err);
}

bool store_finish_job(struct change *change, const struct job_row *job, struct error *err)
{
    static struct statement finish = {.sql = CHANGE_SQL("save_job($2, NULL)")};

    return change_apply(change, &finish, PARAMETERS(job_saved_fields(change->db.arena, job)), err);
}

bool store_cancel_job(struct change *change, const struct job_row *job, struct error *err)
{
    static struct statement cancel = {.sql = CHANGE_SQL("cancel_job($2, $3)")};

    return change_apply(change, &cancel, PARAMETERS(job->id, job->message), err);
}

bool store_is_cleaned(struct db db, const char *table_id, bool *is_cleaned, struct error *err)
{
    static struct statement find = {.sql = "SELECT 1 FROM serac.cleanups WHERE table_id = $1"};

    return db_query_any(db, &find, PARAMETERS(table_id), is_cleaned, err);
}

bool store_version_files(struct db db, const char *table_id, bool below_floor, int64_t after,
                         struct version_files *files, struct error *err)
{
    static struct statement list = {.sql = "SELECT * FROM serac.version_files($1, $2, $3, 1000)"};
    struct rows rows;

    if (!db_query(db, &list, PARAMETERS(table_id, db_bool(below_floor), db_number(db, after)), &rows, err))
        return false;
    *files = (struct version_files){arena_array(db.arena, struct version_file, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        struct row row = rows_at(rows, i);

        files->items[i].event = row_number(&row);
        files->items[i].previous = row_text(&row);
        files->items[i].file = row_text(&row);
    }
    return true;
}

bool store_clear_versions(struct db db, const char *table_id, int64_t through_event, struct error *err)
{
    static struct statement clear = {
        .sql = "UPDATE serac.cleanups SET cleared = greatest(cleared, $2) WHERE table_id = $1"};

    return db_query(db, &clear, PARAMETERS(table_id, db_number(db, through_event)), NULL, err);
}
