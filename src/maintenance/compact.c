#include "maintenance/compact.h"

#include <inttypes.h>

#include "base/metrics.h"
#include "catalog/name.h"
#include "iceberg/compaction.h"
#include "iceberg/manifest_rewrite.h"
#include "maintenance/job_run.h"
#include "store/workers.h"

/* These two are the defaults of Iceberg's rewrite_data_files. */
#define GROUP_BYTES ((int64_t)100 << 30)
#define CONCURRENT_GROUPS 5

#define PAUSE_SECONDS 10
#define ATTEMPT_SECONDS ((int64_t)6 * 3600)
#define LONGEST_ATTEMPT_SECONDS ((int64_t)7 * 86400)

static struct compaction read_options(const struct job *job)
{
    return (struct compaction){
        .strategy = json_string_value(job_option(job, "strategy")),
        .sort_by = json_string_value(job_option(job, "sort-by")),
        .rewrite_all = json_is_true(job_option(job, "rewrite-all")),
        .group_bytes = job_number(job, "max-file-group-size-bytes", NULL, GROUP_BYTES),
        .concurrent_groups = job_number(job, "max-concurrent-file-groups", NULL, CONCURRENT_GROUPS),
        .pause_ms = 1000 * job_number(job, "pause-seconds", NULL, PAUSE_SECONDS),
    };
}

/* A worker may be able to read other tables, and would copy their rows into this one. */
static const struct census *take_census(struct job *job, struct arena *arena, struct error *err)
{
    return catalog_take_census(&job->call, &job->table, job->metadata, arena, job_pacer(job), OWN_FILES_ONLY,
                               err);
}

/* A file outside the table is left for the job to find, where its message can be seen. */
static bool is_needed(struct job *job, bool *needed, struct error *err)
{
    *needed = false;
    if (rewrite_strands_branch(job->metadata))
        return true;

    ARENA_AUTO *arena = arena_new();
    const struct census *census =
        catalog_take_census(&job->call, &job->table, job->metadata, arena, job_pacer(job), ANY_FILES, err);

    *needed = census && census->partitions_to_compact;
    return census;
}

static bool dry_run(struct job *job, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct compaction how = read_options(job);
    const struct census *census;

    if (!compaction_check(job->metadata, &how, err) || !(census = take_census(job, arena, err)))
        return false;

    int64_t delete_files =
        census->position_deletes.count + census->equality_deletes.count + census->deletion_vectors.count;
    job_count(job, "partitions", how.rewrite_all ? census->partitions : census->partitions_to_compact);
    job_count(job, "small-files", how.rewrite_all ? census->small.count : census->too_small.files);
    job_count(job, "delete-files", how.rewrite_all ? delete_files : census->too_deleted.files);
    return true;
}

/* Spark validates its commit against every snapshot since it began, so expiry must know to keep them. */
static bool keep_base(struct job *job, struct error *err)
{
    json_auto_t *snapshot = metadata_main_snapshot(job->metadata);

    return !snapshot ||
           store_set_worker_base(call_db(&job->call), &job->row, record_int(snapshot, "snapshot-id"), err);
}

/* Always false. */
static bool cancel(struct call *call, struct job_row *row, const char *why, struct error *err)
{
    struct call own = call_internal(call->catalog, call->arena);

    row->state = "cancelled";
    row->message = arena_strdup(call->arena, why);
    return job_finish(&own, row, err) && fail(err, ERR_CONFLICT, "%s", row->message);
}

static bool check_still_wanted(struct call *call, const struct job *job, struct job_row *row,
                               struct error *err)
{
    struct error unwanted = {0};

    return job_check_wanted(job, &unwanted) || cancel(call, row, unwanted.message, err);
}

static bool check_branches(struct call *call, const struct job *job, struct job_row *row, struct error *err)
{
    return row->requested_by || !rewrite_strands_branch(job->metadata) ||
           cancel(call, row, "A new snapshot would keep main from being fast-forwarded to a branch", err);
}

json_t *compact_plan(struct call *call, struct job_row *row, struct error *err)
{
    static const atomic_bool never = false;
    ARENA_AUTO *arena = arena_new();
    struct job *job = arena_alloc(arena, sizeof *job);

    /* It is the worker that renews the lease. */
    *job = (struct job){.type = &compact_job, .row = *row};
    if (!job_open(job, call->catalog, arena, &never, err) || !check_still_wanted(call, job, row, err) ||
        !check_branches(call, job, row, err) || !keep_base(job, err))
        return NULL;

    struct compaction how = read_options(job);
    const struct census *census = take_census(job, arena, err);
    json_t *plan =
        census ? arena_json(call->arena, compaction_plan(census, &how, clock_now_ms(), err)) : NULL;

    if (!plan)
        return NULL;
    json_object_update_new(plan, name_to_json(arena, &job->table.place.name));
    json_object_set_new(
        plan, "snapshot-properties",
        json_pack("{s:o}", LEASE_PROPERTY, json_sprintf("%s/%" PRId64, row->id, row->attempts)));
    return plan;
}

/* A worker whose Spark hangs goes on renewing, and would hold its table and its policy's slot for ever. */
static bool check_time(struct call *call, const struct job *job, struct job_row *row, struct error *err)
{
    struct call own = call_internal(call->catalog, call->arena);
    int64_t seconds = job_number(job, "max-attempt-seconds", NULL, ATTEMPT_SECONDS);

    if (row->read_at_ms - row->leased_at_ms < seconds * 1000)
        return true;
    row->message =
        arena_printf(call->arena, "The attempt took longer than max-attempt-seconds, %" PRId64, seconds);
    if (!job_retry(&own, row, err))
        return false;
    metric_add(METRIC_JOBS, LABELS(compact_job.name, row->state), 1);
    return fail(err, ERR_CONFLICT, "%s", row->message);
}

bool compact_check_renewal(struct call *call, struct job_row *row, struct error *err)
{
    struct job job = {.type = &compact_job, .row = *row};
    struct places found;

    if (!place_find_by_id(call_db(call), row->table_id, &found, err))
        return false;
    if (!found.count)
        return fail(err, ERR_CONFLICT, "The table was dropped");
    job.table.place = found.items[0];
    return policy_find(call, found.items, &job.policy, err) && check_still_wanted(call, &job, row, err) &&
           check_time(call, &job, row, err);
}

const struct job_type compact_job = {
    .name = "compact",
    .options =
        (const struct job_option[]){
            {"strategy", OPTION_CHOICE, .choices = "binpack, sort, zorder"},
            {"sort-by", OPTION_TEXT, .most = 4096},
            {"rewrite-all", OPTION_FLAG},
            {"max-file-group-size-bytes", OPTION_NUMBER, 1, (int64_t)1 << 50},
            {"max-concurrent-file-groups", OPTION_NUMBER, 1, 1000},
            {"pause-seconds", OPTION_NUMBER, 0, 3600},
            {"max-attempt-seconds", OPTION_NUMBER, JOB_LEASE_SECONDS, LONGEST_ATTEMPT_SECONDS},
            {0},
        },
    .every_seconds = 3600,
    .by_worker = true,
    .is_needed = is_needed,
    .run = dry_run,
};
