/* The routes by which a worker leases jobs. It acts under its own principal, on tables that it may write. */
#include "store/workers.h"

#include <string.h>

#include "api/reply.h"
#include "base/metrics.h"
#include "catalog/list.h"
#include "iceberg/record.h"
#include "maintenance/compact.h"
#include "maintenance/job_run.h"
#include "store/maintenance.h"

#define MAX_LEASES 20
#define MAX_LABEL_BYTES 200
#define MAX_MESSAGE_BYTES 4096

static bool field_bounded_text(const json_t *object, const char *name, size_t most, const char **text,
                               struct error *err)
{
    return field_optional(field_string, object, name, text, err) &&
           (!*text || strlen(*text) <= most ||
            fail(err, ERR_BAD_REQUEST, "Field '%s' is longer than %zu bytes", name, most));
}

/* It may be what stopped them. */
static bool give_up(const struct request *req, struct job_row *job, struct error *err)
{
    struct call own = call_internal(req->call.catalog, req->arena);

    job->state = "failed";
    job->message = "Workers kept stopping while they ran the job";
    if (!job_finish(&own, job, err))
        return false;
    metric_add(METRIC_JOBS, LABELS(compact_job.name, job->state), 1);
    return true;
}

static bool lease_job(struct request *req, struct error *err)
{
    struct strings subjects = catalog_viewer(&req->call, &req->place, PRIVILEGE_WRITE);
    const char *name = NULL;
    struct job_rows leased;

    if (!fields_only(req->body, (const char *[]){"worker", NULL}, err) ||
        !field_bounded_text(req->body, "worker", MAX_LABEL_BYTES, &name, err))
        return false;
    for (;;) {
        if (!store_lease_to_worker(call_db(&req->call), req->caller.id, name ?: req->caller.name, subjects,
                                   &leased, err))
            return false;
        if (!leased.count)
            return reply_new_json(req, json_pack("{s:n}", "lease"));

        struct job_row *job = leased.items;
        if (job->counted_attempts <= MAX_LEASES)
            return reply_new_json(req,
                                  json_pack("{s:{s:s, s:I, s:i, s:o}}", "lease", "id", job->id, "attempt",
                                            (json_int_t)job->attempts, "seconds", JOB_LEASE_SECONDS, "result",
                                            json_incref(job->result) ?: json_object()));
        if (!give_up(req, job, err))
            return false;
    }
}

/* As in serac.may_work_on. But its last worker may learn that a job has ended, as after a drop. */
static bool may_work_on(struct request *req, const struct job_row *job, struct error *err)
{
    struct places found;

    if (job->finished_at && text_equal(job->worker_id, req->caller.id))
        return true;
    return job->by_worker && place_find_by_id(call_db(&req->call), job->table_id, &found, err) &&
           found.count && found.items->table.state == TABLE_LIVE &&
           catalog_allows(&req->call, found.items, found.items->table.shared ? ON_SERVER : ON_TABLE,
                          PRIVILEGE_WRITE);
}

static bool check_lease(const struct request *req, const struct job_row *job, int64_t attempt,
                        struct error *err)
{
    if (job->finished_at)
        return fail(err, ERR_CONFLICT, "The job has ended as %s%s%s", job->state, job->message ? ": " : "",
                    job->message ?: "");
    return (text_equal(job->state, "running") && job->attempts == attempt &&
            text_equal(job->worker_id, req->caller.id)) ||
           fail(err, ERR_CONFLICT, "The caller does not hold the job's lease with that attempt");
}

/* `fields` are those that the body may have. */
static struct job_row *held_job(struct request *req, const char *const *fields, struct error *err)
{
    struct job_rows jobs;
    int64_t attempt;
    const char *id;

    if (!request_segment(req, "{id}", &id, err) || !fields_only(req->body, fields, err) ||
        !field_int64(req->body, "attempt", &attempt, err) ||
        !store_find_job(call_db(&req->call), id, &jobs, err))
        return NULL;
    if (!jobs.count || !may_work_on(req, jobs.items, err)) {
        error_set(err, ERR_NOT_FOUND, "Job does not exist: %s", id);
        return NULL;
    }
    if (!check_lease(req, jobs.items, attempt, err))
        return NULL;
    /* Only a plan writes the checkpoint, and one may be under way. */
    jobs.items->checkpoint = NULL;
    jobs.items->message = NULL;
    return jobs.items;
}

static bool check_counts(const json_t *object, const char *const *names, struct error *err)
{
    int64_t count;

    for (; *names; names++)
        if (!field_optional_range(object, *names, 0, INT64_MAX, &count, err))
            return false;
    return true;
}

static bool read_progress(struct request *req, struct job_row *job, struct error *err)
{
    static const struct member members[] = {
        {"phase", SHAPE_STRING}, {"done", SHAPE_NATURAL}, {"total", SHAPE_NATURAL, OPTIONAL}, {0}};
    json_t *progress = NULL;
    const char *phase = NULL;

    if (!field_optional(field_object, req->body, "progress", &progress, err))
        return false;
    return !progress || (fields_only(progress, (const char *[]){"phase", "done", "total", NULL}, err) &&
                         field_bounded_text(progress, "phase", MAX_LABEL_BYTES, &phase, err) &&
                         (job->progress = arena_json(req->arena, record_copy(progress, members, err))));
}

static bool read_result(struct request *req, struct job_row *job, struct error *err)
{
    static const char *const counts[] = {"partitions",
                                         "rewritten-data-files",
                                         "added-data-files",
                                         "removed-delete-files",
                                         "added-delete-files",
                                         "rewritten-bytes",
                                         NULL};
    json_t *result = NULL;

    if (!field_optional(field_object, req->body, "result", &result, err))
        return false;
    if (!result)
        return true;
    if (!fields_only(result, counts, err) || !check_counts(result, counts, err))
        return false;
    job->result = arena_json(req->arena, json_object());
    for (const char *const *name = counts; *name; name++)
        record_set_int(job->result, *name, record_int(result, *name));
    return true;
}

static bool plan_job(struct request *req, struct error *err)
{
    struct job_row *job = held_job(req, (const char *[]){"attempt", NULL}, err);

    return job && reply_json(req, compact_plan(&req->call, job, err));
}

static bool renew_job(struct request *req, struct error *err)
{
    struct job_row *job = held_job(req, (const char *[]){"attempt", "progress", "result", NULL}, err);

    return job && read_progress(req, job, err) && read_result(req, job, err) &&
           compact_check_renewal(&req->call, job, err) &&
           store_save_job(call_db(&req->call), job, JOB_LEASE_SECONDS, err) && reply_nothing(req);
}

static bool end_attempt(struct call *call, struct job_row *job, const char *outcome, struct error *err)
{
    if (text_equal_ignoring_case(outcome, "retry"))
        return job_retry(call, job, err);
    if (text_equal_ignoring_case(outcome, "released")) {
        job->state = "queued";
        return store_save_job(call_db(call), job, 0, err);
    }
    if (text_equal_ignoring_case(outcome, "failed")) {
        job->state = "failed";
        return job_finish(call, job, err);
    }
    if (!text_equal_ignoring_case(outcome, "succeeded"))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'outcome' must be one of succeeded, failed, retry, released");
    job->state = "succeeded";
    job->progress = NULL;
    return job_finish(call, job, err);
}

static bool finish_job(struct request *req, struct error *err)
{
    struct job_row *job =
        held_job(req, (const char *[]){"attempt", "outcome", "progress", "result", "message", NULL}, err);
    const char *outcome;

    if (!job || !field_string(req->body, "outcome", &outcome, err) || !read_progress(req, job, err) ||
        !read_result(req, job, err) ||
        !field_bounded_text(req->body, "message", MAX_MESSAGE_BYTES, &job->message, err) ||
        !end_attempt(&req->call, job, outcome, err))
        return false;
    metric_add(METRIC_JOBS, LABELS(compact_job.name, job->state), 1);
    return reply_nothing(req);
}

/* clang-format off */
DEFINE_ROUTES(worker_routes,
    {"POST", MANAGEMENT_PATH "/jobs/lease", lease_job, SIGNED_IN, ROUTE_JSON | ROUTE_MAY_BE_EMPTY},
    {"POST", JOB_PATH "/plan", plan_job, SIGNED_IN, ROUTE_JSON},
    {"POST", JOB_PATH "/renew", renew_job, SIGNED_IN, ROUTE_JSON},
    {"POST", JOB_PATH "/finish", finish_job, SIGNED_IN, ROUTE_EDITS},
);
