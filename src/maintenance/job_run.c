#include "maintenance/job_run.h"

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/find.h"
#include "maintenance/attempts.h"
#include "store/maintenance.h"

#define FIRST_RETRY_SECONDS 5
#define HUNG_STORE_SECONDS 30

/* An engine's own expiry can delete a manifest that an attempt was about to read. */
#define ATTEMPTS_ON_A_MOVING_TABLE 3

static void add_event(struct change *change, const char *verb, const struct place *place,
                      const struct job_row *row)
{
    catalog_add_event(change, arena_printf(change->db.arena, "job.%s", verb), place,
                      json_pack("{s:s, s:s, s:b, s:O*, s:s*}", "job", row->id, "type", row->type, "dry-run",
                                row->dry_run, "result", row->result, "message", row->message));
}

bool job_queue(struct call *call, const struct place *place, struct job_row *row, struct job_limits limits,
               struct error *err)
{
    struct change change = call_change(call);

    row->table_id = place->table.id;
    add_event(&change, "queued", place, row);
    if (!store_queue_job(&change, row, limits, err))
        return false;
    if (!row->by_worker)
        sem_post(&call->catalog->job_queued);
    return true;
}

static bool add_last_event(struct change *change, const struct job_row *row, struct error *err)
{
    struct places found;

    if (!place_find_by_id(change->db, row->table_id, &found, err))
        return false;
    if (found.count)
        add_event(change, row->state, found.items, row);
    return true;
}

bool job_finish(struct call *call, const struct job_row *row, struct error *err)
{
    struct change change = call_change(call);

    return add_last_event(&change, row, err) && store_finish_job(&change, row, err);
}

bool job_cancel(struct call *call, struct job_row *row, struct error *err)
{
    struct change change = call_change(call);

    row->state = "cancelled";
    row->message = arena_printf(call->arena, "Cancelled by %s", call->caller.name);
    return add_last_event(&change, row, err) && store_cancel_job(&change, row, err);
}

bool job_retry(struct call *call, struct job_row *row, struct error *err)
{
    int64_t delay = job_retry_seconds(FIRST_RETRY_SECONDS, row->counted_attempts);

    row->state = row->counted_attempts < JOB_MAX_ATTEMPTS ? "queued" : "failed";
    return row->counted_attempts < JOB_MAX_ATTEMPTS ? store_save_job(call_db(call), row, delay, err)
                                                    : job_finish(call, row, err);
}

static bool attempt(struct job *job, struct catalog *catalog, struct arena *arena,
                    const atomic_bool *stopping, struct error *err)
{
    if (!job->type)
        return fail(err, ERR_UNAVAILABLE, "This replica's release has no such type of job");
    /* It may be what ended them. */
    if (job->row.counted_attempts > 2 * (int64_t)JOB_MAX_ATTEMPTS)
        return fail(err, ERR_TOO_LARGE, "Replicas kept stopping while they ran the job");
    return job_open(job, catalog, arena, stopping, err) && job_check_wanted(job, err) &&
           job->type->run(job, err);
}

static bool has_moved(const struct job *job, struct call *call)
{
    struct error ignored = {0};
    struct places found;

    return job->metadata && place_find_by_id(call_db(call), job->row.table_id, &found, &ignored) &&
           found.count && !text_equal(found.items->table.sha256, job->table.place.table.sha256);
}

static bool may_pass(const struct job *job, struct call *call, enum error_kind kind)
{
    switch (kind) {
    case ERR_UNPROCESSABLE:
    case ERR_NOT_FOUND:
        return job->row.counted_attempts < ATTEMPTS_ON_A_MOVING_TABLE && has_moved(job, call);
    case ERR_BAD_REQUEST:
    case ERR_ILLEGAL_ARGUMENT:
    case ERR_FORBIDDEN:
    case ERR_UNSUPPORTED:
    case ERR_TOO_LARGE:
    case ERR_UNCHANGED:
        return false;
    default:
        return true;
    }
}

static bool record(struct job *job, struct call *call, const struct error *failure, struct error *err)
{
    struct job_row *row = &job->row;

    /* Saying how an attempt ended depends on nothing that a failover could lose. */
    row->incarnation = NULL;
    if (failure->kind)
        row->message = failure->message;
    if (failure->kind && *job->stopping) {
        row->state = "queued";
        return store_save_job(call_db(call), row, 0, err);
    }
    /* On a store that hangs, the warehouse's jobs would hold every thread. */
    if (failure->kind == ERR_OVERLOADED && deadline_passed(job->call.deadline) &&
        !store_postpone_jobs(call_db(call), row->warehouse_id, HUNG_STORE_SECONDS, err))
        return false;
    if (failure->kind && may_pass(job, call, failure->kind))
        return job_retry(call, row, err);
    row->state = !failure->kind ? "succeeded" : failure->kind == ERR_UNCHANGED ? "cancelled" : "failed";
    if (!failure->kind)
        row->progress = NULL;
    return job_finish(call, row, err);
}

bool job_run_one(struct catalog *catalog, const atomic_bool *stopping, bool *found, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct error failure = {0}, unrecorded = {0};
    struct job_rows leased;

    if (!store_lease_job(call_db(&call), &leased, err))
        return false;
    *found = leased.count;
    if (!leased.count)
        return true;

    struct job *job = arena_alloc(arena, sizeof *job);
    *job = (struct job){.type = job_type_named(leased.items->type),
                        .row = leased.items[0],
                        .stopping = stopping,
                        .is_leased = true};
    /* Others may be due as well. */
    sem_post(&catalog->job_queued);

    bool succeeded = attempt(job, catalog, arena, stopping, &failure);
    call = call_internal(catalog, arena);

    bool recorded = record(job, &call, &failure, &unrecorded);
    const char *state = recorded ? job->row.state : unrecorded.kind == ERR_CONFLICT ? "cancelled" : "running";
    if (job->type)
        metric_add(METRIC_JOBS, LABELS(job->type->name, state), 1);
    LOG(succeeded && recorded ? LEVEL_INFO : LEVEL_WARNING, "job", LOG_TEXT("id", job->row.id),
        LOG_TEXT("type", job->row.type), LOG_TEXT("state", state), LOG_TEXT("error", failure.message),
        LOG_TEXT("detail", recorded ? failure.detail : unrecorded.message));
    return true;
}
