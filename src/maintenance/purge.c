#include "maintenance/purge.h"

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/find.h"
#include "catalog/warehouse.h"
#include "maintenance/attempts.h"

#define FIRST_RETRY_SECONDS 30

struct purge {
    struct call call;
    struct job_row job;
    struct place place;
    const struct storage *storage;
    const atomic_bool *stopping;
};

static struct db fresh_db(struct purge *purge, struct arena *arena)
{
    return (struct db){purge->call.catalog->database, arena, deadline_in_ms(JOB_STEP_MS)};
}

static bool delete_page(struct purge *purge, struct arena *arena, const char *location, const char **cursor,
                        struct error *err)
{
    struct storage_page page;

    if (!storage_list(purge->storage, arena, location, *cursor, STORAGE_PAGE_FILES, &page,
                      deadline_in_ms(JOB_STEP_MS), err))
        return false;

    struct deadline leased = deadline_in_ms(2 * (int64_t)JOB_STEP_MS);
    if (!store_renew_lease(fresh_db(purge, arena), &purge->job, err) ||
        (page.files.count && !storage_delete(purge->storage, page.files, leased, err)))
        return false;
    purge->job.deleted_files += (int64_t)page.files.count;
    metric_add(METRIC_DELETED_FILES, LABELS("purge"), (double)page.files.count);
    *cursor = page.cursor;
    return true;
}

static bool empty_location(struct purge *purge, const char *location, struct error *err)
{
    ARENA_AUTO *holding_cursor = NULL;
    const char *cursor = NULL;

    do {
        struct arena *arena = arena_new();
        bool deleted = *purge->stopping ? fail(err, ERR_OVERLOADED, "The replica was stopped")
                                        : delete_page(purge, arena, location, &cursor, err);

        arena_free(holding_cursor);
        holding_cursor = arena;
        if (!deleted)
            return false;
    } while (cursor);
    storage_remove_empty_directories(purge->storage, location);
    return true;
}

static bool delete_files(struct purge *purge, struct error *err)
{
    struct places found;

    if (!place_find_by_id(call_db(&purge->call), purge->job.table_id, &found, err))
        return false;
    if (!found.count)
        return fail(err, ERR_CONFLICT, "The job's table has gone");
    purge->place = found.items[0];

    const struct warehouse *warehouse = warehouse_open(&purge->call, &purge->place, err);
    if (!warehouse)
        return false;
    purge->storage = warehouse->storage;
    for (size_t i = 0; i < purge->place.table.locations.count; i++)
        if (!empty_location(purge, purge->place.table.locations.items[i], err))
            return false;
    return true;
}

static bool finish(struct purge *purge, const char *state, const char *verb, struct error *err)
{
    struct change change = call_change(&purge->call);
    struct job_row *job = &purge->job;

    job->state = state;
    change.db = fresh_db(purge, purge->call.arena);
    purge->place.name = (struct name){job->warehouse, job->namespace_path, job->table, METADATA_TABLE};
    catalog_add_table_event(
        &change, verb, &purge->place,
        json_pack("{s:s, s:I}", "job", job->id, "deleted-files", (json_int_t)job->deleted_files));
    return store_finish_purge(&change, job, err);
}

static bool record_failure(struct purge *purge, enum error_kind kind, struct error *err)
{
    struct job_row *job = &purge->job;
    int64_t delay = job_retry_seconds(FIRST_RETRY_SECONDS, job->attempts);

    /* On a store that hangs, each of the warehouse's jobs would hold the one runner for a whole step. */
    if (kind == ERR_OVERLOADED && !*purge->stopping &&
        !store_postpone_jobs(fresh_db(purge, purge->call.arena), job->warehouse_id, FIRST_RETRY_SECONDS, err))
        return false;
    if (job->attempts >= JOB_MAX_ATTEMPTS && !*purge->stopping)
        return finish(purge, "failed", "purge-failed", err);
    job->state = "queued";
    return store_requeue_job(fresh_db(purge, purge->call.arena), job, *purge->stopping ? 0 : delay, err);
}

void purge_run(struct catalog *catalog, struct job_row job, const atomic_bool *stopping)
{
    ARENA_AUTO *arena = arena_new();
    struct purge purge = {.call = call_internal(catalog, arena), .job = job, .stopping = stopping};
    struct error failure = {0};
    struct error unrecorded = {0};
    bool deleted = delete_files(&purge, &failure);

    purge.job.message = deleted ? NULL : failure.message;

    bool recorded = deleted ? finish(&purge, "succeeded", "purged", &unrecorded)
                            : record_failure(&purge, failure.kind, &unrecorded);
    metric_add(METRIC_JOBS, LABELS("purge", recorded ? purge.job.state : "running"), 1);
    LOG(deleted && recorded ? LEVEL_INFO : LEVEL_WARNING, "job", LOG_TEXT("id", job.id),
        LOG_TEXT("type", job.type), LOG_TEXT("state", recorded ? purge.job.state : "running"),
        LOG_NUMBER("deleted-files", purge.job.deleted_files), LOG_TEXT("error", failure.message),
        LOG_TEXT("detail", recorded ? failure.detail : unrecorded.message));
}
