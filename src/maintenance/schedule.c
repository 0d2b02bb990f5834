#include "maintenance/schedule.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/random.h"
#include "maintenance/job_run.h"
#include "store/events.h"
#include "store/maintenance.h"
#include "store/policies.h"

#define RETRY_SECONDS 60
#define HUNG_STORE_SECONDS 300
#define AFTER_DAMAGE_SECONDS 86400

bool schedule_follow(struct catalog *catalog, bool *any, bool *more, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);

    return store_has_policies(call_db(&call), any, err) &&
           (!*any || (store_publish_events(call_db(&call), &(struct feed_bounds){0}, err) &&
                      store_follow_policies(call_db(&call), more, err)));
}

static bool queue_if_needed(struct job *job, struct review *review, struct error *err)
{
    bool needed = false;
    int64_t delay;

    if (!policy_asks_for(&job->policy, job->type, &job->table.place.table))
        return true;
    review->rest_seconds = policy_every_seconds(&job->policy, job->type);
    if (!store_queueing_delay(call_db(&job->call), &job->row, job->policy.limits, review->rest_seconds,
                              &delay, err))
        return false;
    if (delay) {
        /* The interval could carry it past the hours again. */
        if (delay > 1)
            review->rest_seconds = delay;
        review->wake_at_ms = review->read_at_ms;
        return true;
    }
    if (!job->type->is_needed(job, &needed, err) || !job_step(job, err))
        return false;
    review->wake_at_ms = job->wake_at_ms;
    job->row.result = NULL;
    return !needed || job_queue(&job->call, &job->table.place, &job->row, job->policy.limits, err);
}

/* A table that is dropped, or whose files must stay, waits for the change that ends that. */
static void note_failure(struct review *review, const struct error *failure)
{
    if (failure->kind == ERR_NO_SUCH_TABLE || failure->kind == ERR_FORBIDDEN)
        return;
    if (failure->kind == ERR_STALE) {
        review->rest_seconds = 1;
        review->wake_at_ms = review->read_at_ms;
        return;
    }

    bool is_damage = health_is_damage(failure) || failure->kind == ERR_UNSUPPORTED;
    review->rest_seconds = is_damage ? review->rest_seconds : MIN(review->rest_seconds, RETRY_SECONDS);
    review->wake_at_ms =
        review->read_at_ms + (int64_t)1000 * (is_damage ? AFTER_DAMAGE_SECONDS : RETRY_SECONDS);
    LOG(LEVEL_WARNING, "cannot tell whether a table needs a job", LOG_TEXT("table-id", review->table_id),
        LOG_TEXT("type", review->job_type), LOG_TEXT("error", failure->message),
        LOG_TEXT("detail", failure->detail));
}

bool schedule_review_one(struct catalog *catalog, const atomic_bool *stopping, bool *found, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct job *job = arena_alloc(arena, sizeof *job);
    struct error failure = {0};
    struct review review;

    if (!store_lease_review(call_db(&call), &review, err))
        return false;
    *found = review.table_id;
    /* The lease of a later release's type runs out, for a replica that knows it. */
    if (!review.table_id || !(job->type = job_type_named(review.job_type)))
        return true;
    job->row = (struct job_row){.id = uuid_new(arena),
                                .type = job->type->name,
                                .table_id = review.table_id,
                                .by_worker = job->type->by_worker,
                                .read_at_ms = review.read_at_ms};
    if (!job_open(job, catalog, arena, stopping, &failure) || !queue_if_needed(job, &review, &failure))
        note_failure(&review, &failure);
    call = call_internal(catalog, arena);

    /* On a store that hangs, the warehouse's tables would keep all others from their turn. */
    bool store_hangs = failure.kind == ERR_OVERLOADED && deadline_passed(job->call.deadline);
    return store_release_review(call_db(&call), &review, err) &&
           (!store_hangs || store_postpone_reviews(call_db(&call), review.table_id, HUNG_STORE_SECONDS, err));
}
