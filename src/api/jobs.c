#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "base/random.h"
#include "maintenance/job_run.h"

static json_t *job_to_json(struct arena *arena, const struct job_row *job)
{
    json_t *json = json_pack("{s:s, s:s, s:s, s:s, s:o, s:s, s:s, s:s, s:s*, s:I, s:I, s:s*}", "id", job->id,
                             "type", job->type, "state", job->state, "warehouse", job->warehouse, "namespace",
                             json_from_strings(name_levels(arena, job->namespace_path)), "table", job->table,
                             "created-at", job->created_at, "run-after", job->run_after, "finished-at",
                             job->finished_at, "attempts", (json_int_t)job->attempts, "deleted-files",
                             (json_int_t)job->deleted_files, "message", job->message);

    if (!text_equal(job->type, "purge"))
        json_object_update_new(json,
                               json_pack("{s:b, s:s*, s:s*, s:O*, s:O*, s:O*}", "dry-run", job->dry_run,
                                         "worker", job->worker, "requested-by", job->requested_by, "options",
                                         job->options, "progress", job->progress, "result", job->result));
    return json;
}

static bool reply_jobs(struct request *req, struct job_filter filter, struct error *err)
{
    const struct strings states = STRINGS("queued", "running", "succeeded", "failed", "cancelled");
    struct job_rows jobs;
    struct page page;

    if (!request_query(req, "state", &filter.state, err) || !request_query(req, "type", &filter.type, err))
        return false;
    if (filter.state && !strings_contain(states, filter.state))
        return fail(err, ERR_BAD_REQUEST, "Invalid state: it must be one of %s",
                    text_join(req->arena, states, ", "));
    if (filter.type && !job_type_named(filter.type) && !text_equal_ignoring_case(filter.type, "purge"))
        return fail(err, ERR_BAD_REQUEST, "Invalid type: it must be one of purge, %s",
                    job_type_names(req->arena));
    if (filter.type)
        filter.type = text_lower(req->arena, filter.type);
    if (!paging_read_numbered(req, &page, err) ||
        !store_list_jobs(call_db(&req->call), filter, page, &jobs, err))
        return false;

    struct listing listing = listing_begin(req, page, "jobs");
    for (size_t i = 0; i < jobs.count; i++)
        listing_add(&listing, jobs.items[i].number, job_to_json(req->arena, &jobs.items[i]));
    return listing_reply(req, &listing);
}

static bool list_jobs(struct request *req, struct error *err)
{
    struct name name = {0};
    struct place place;

    return request_query(req, "warehouse", &name.warehouse, err) &&
           catalog_find(&req->call, name, &place, err) &&
           catalog_require(&req->call, &place, name_level(&name), PRIVILEGE_MANAGE, err) &&
           reply_jobs(req, (struct job_filter){.warehouse_id = place.warehouse_id}, err);
}

static bool list_table_jobs(struct request *req, struct error *err)
{
    return reply_jobs(req, (struct job_filter){.table_id = req->place.table.id}, err);
}

/* Whoever manages its warehouse, or its table while that is live. */
static bool may_manage(struct request *req, const struct job_row *job, struct error *err)
{
    struct places found;

    if (catalog_allows(&req->call, &(struct place){.warehouse_id = job->warehouse_id}, ON_WAREHOUSE,
                       PRIVILEGE_MANAGE))
        return true;
    return place_find_by_id(call_db(&req->call), job->table_id, &found, err) && found.count &&
           found.items->table.state == TABLE_LIVE &&
           catalog_allows(&req->call, found.items, ON_TABLE, PRIVILEGE_MANAGE);
}

static struct job_row *find_job(struct request *req, const char *id, struct error *err)
{
    struct job_rows jobs;

    if (!store_find_job(call_db(&req->call), id, &jobs, err))
        return NULL;
    if (jobs.count && may_manage(req, jobs.items, err))
        return jobs.items;
    error_set(err, ERR_NOT_FOUND, "Job does not exist: %s", id);
    return NULL;
}

static bool reply_job(struct request *req, const char *id, struct error *err)
{
    const struct job_row *job = find_job(req, id, err);

    return job && reply_new_json(req, job_to_json(req->arena, job));
}

static bool get_job(struct request *req, struct error *err)
{
    const char *id;

    return request_segment(req, "{id}", &id, err) && reply_job(req, id, err);
}

static bool cancel_job(struct request *req, struct error *err)
{
    struct job_row *job;
    const char *id;

    if (!request_segment(req, "{id}", &id, err) || !(job = find_job(req, id, err)))
        return false;
    if (text_equal(job->state, "cancelled"))
        return reply_new_json(req, job_to_json(req->arena, job));
    if (job->finished_at)
        return fail(err, ERR_CONFLICT, "The job has %s already", job->state);
    if (text_equal(job->type, "purge"))
        return fail(err, ERR_CONFLICT, "A purge is cancelled by undropping its table");
    return job_cancel(&req->call, job, err) && reply_job(req, id, err);
}

static bool read_job(struct request *req, struct job_row *job, struct error *err)
{
    static const struct job_option common[] = {
        {"type", OPTION_TEXT, .most = 100}, {"dry-run", OPTION_FLAG}, {0}};
    const struct job_type *type = job_type_named(field_text(req->body, "type"));

    if (!type)
        return fail(err, ERR_BAD_REQUEST, "Field 'type' must be one of %s", job_type_names(req->arena));
    job->options = job_options_read(req->arena, type, common, req->body, err);
    if (!job->options)
        return false;
    job->type = type->name;
    job->dry_run = json_is_true(field_get(job->options, "dry-run"));
    job->by_worker = type->by_worker && !job->dry_run;
    json_object_del(job->options, "type");
    json_object_del(job->options, "dry-run");

    const char *refusal = job_type_refusal(type, &req->place.table);
    return !refusal || fail(err, ERR_CONFLICT, "%s", refusal);
}

static bool create_job(struct request *req, struct error *err)
{
    struct job_row job = {.id = uuid_new(req->arena), .requested_by = req->caller.name};

    if (!read_job(req, &job, err) || !job_queue(&req->call, &req->place, &job, (struct job_limits){0}, err) ||
        !reply_job(req, job.id, err))
        return false;
    req->http->reply.status = 202;
    return true;
}

/* clang-format off */
DEFINE_ROUTES(job_routes,
    {"GET", MANAGEMENT_PATH "/jobs", list_jobs, CHECKS(MANAGE, WAREHOUSE)},
    {"GET", JOB_PATH, get_job, SIGNED_IN},
    {"POST", JOB_PATH "/cancel", cancel_job, SIGNED_IN, ROUTE_CHANGES},
    {"GET", MANAGED_TABLE "/jobs", list_table_jobs, NEEDS(MANAGE, TABLE)},
    {"POST", MANAGED_TABLE "/jobs", create_job, NEEDS(MANAGE, TABLE), ROUTE_EDITS},
);
