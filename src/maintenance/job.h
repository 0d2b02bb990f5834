/* One attempt at a maintenance job, as its type's functions see it. */
#pragma once

#include "catalog/table_health.h"
#include "maintenance/job_types.h"
#include "maintenance/policy.h"
#include "store/jobs.h"

struct job {
    const struct job_type *type;
    struct call call; /* its arena lasts for the attempt, and job_step renews its deadline */
    struct job_row
        row; /* with `dry_run`, the request's `options`, the `result`, and the `checkpoint` or NULL */
    struct policy policy;
    int64_t now_ms;     /* at the start, by whichever of the replica's and the database's clocks is behind */
    int64_t wake_at_ms; /* when it may be needed although the table has not changed, or 0 */

    /* These last until the next job_reload or job_commit. */
    struct table table;
    struct metadata *metadata;

    struct arena *table_arena;
    const atomic_bool *stopping;
    bool is_leased; /* false while a policy only asks whether it is needed */
    struct deadline next_save;
};

/* Fills in the rest from its type and its row, and loads the table. What it holds ends with the arena. */
MUST_CHECK bool job_open(struct job *job, struct catalog *catalog, struct arena *arena,
                         const atomic_bool *stopping, struct error *err);

/* Call it often. It renews the deadline and now and then the lease, and fails once the job must stop. */
MUST_CHECK bool job_step(struct job *job, struct error *err);
struct pacer job_pacer(struct job *job);

/* job_step, which renews the lease now. */
MUST_CHECK bool job_confirm(struct job *job, struct error *err);

/* `total` is 0 where it is not known. */
void job_progress(struct job *job, const char *phase, int64_t done, int64_t total);

/* Adds to a figure of the result. Without a checkpoint, each attempt starts from none. */
void job_count(struct job *job, const char *name, int64_t amount);

/* From the request, or else the policy. NULL if neither has it. */
const json_t *job_option(const struct job *job, const char *name);

/* From the request, else the table's `property` (may be NULL) if a number, the policy, or the fallback. */
int64_t job_number(const struct job *job, const char *option, const char *property, int64_t fallback);

/* The table as it is now. Fails if the job may no longer do its work there. */
MUST_CHECK bool job_reload(struct job *job, struct error *err);

/* ERR_UNCHANGED if a policy queued the job, and job->policy does not ask for it. */
MUST_CHECK bool job_check_wanted(const struct job *job, struct error *err);

/*
 * Gives a new array of updates to job->metadata, or leaves it NULL. It may set the checkpoint and counts,
 * which are saved with the commit and taken back if that is lost. Other commits wait meanwhile.
 */
typedef bool job_edit(struct job *job, void *context, json_t **updates, struct error *err);

/* What the updates would make of job->metadata, in the call's arena. */
MUST_CHECK struct metadata *job_preview(struct job *job, const json_t *updates, struct error *err);

/*
 * Yields to queued commits, reloads the table and its policy, and commits the edit under the job's lease.
 * After a lost race it backs off and asks again. A job that deletes also raises the restore floor, even with
 * no updates or a NULL edit. After ERR_STATE_UNKNOWN it may have landed; after any other failure it has not.
 * Reload to see the result.
 */
MUST_CHECK bool job_commit(struct job *job, job_edit *edit, void *context, struct error *err);
