#include "maintenance/runner.h"

#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/metrics.h"
#include "maintenance/purge.h"
#include "store/events.h"
#include "store/plans.h"

#define TIDY_EVERY_MS 60000

struct runner {
    struct catalog *catalog;
    pthread_t thread;
    atomic_bool stopping;
    struct deadline next_tidy;
};

/* `*more` says whether there may be more to do at once. */
static bool take_turn(struct runner *runner, bool *more, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(runner->catalog, arena);
    struct job_rows leased;

    if (deadline_passed(runner->next_tidy)) {
        bool more_events, more_plans;
        int64_t overdue;

        if (!store_count_overdue_jobs(call_db(&call), &overdue, err) ||
            !store_tidy(call_db(&call), more, err) || !store_tidy_plans(call_db(&call), &more_plans, err) ||
            !store_tidy_events(call_db(&call), runner->catalog->settings->event_retention_days, &more_events,
                               err))
            return false;
        metric_set(METRIC_JOBS_OVERDUE, NO_LABELS, (double)overdue);
        *more = *more || more_events || more_plans;
        runner->next_tidy = deadline_in_ms(*more ? 0 : TIDY_EVERY_MS);
    }
    if (!store_lease_purge(call_db(&call), &leased, err))
        return false;
    if (leased.count) {
        purge_run(runner->catalog, leased.items[0], &runner->stopping);
        *more = true;
    }
    return true;
}

/* Not by the wall clock: setting that back would hold up every job. */
static void await_next_poll(struct catalog *catalog)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += catalog->settings->job_poll_seconds;
    sem_clockwait(&catalog->job_queued, CLOCK_MONOTONIC, &until);
}

static void *run(void *context)
{
    struct runner *runner = context;
    bool was_working = true;

    while (!runner->stopping) {
        struct error err = {0};
        bool more = false;
        bool works = take_turn(runner, &more, &err);

        if (was_working && !works)
            LOG(LEVEL_WARNING, "jobs are held up", LOG_TEXT("error", err.message),
                LOG_TEXT("detail", err.detail));
        was_working = works;
        if (!more || !works)
            await_next_poll(runner->catalog);
    }
    return NULL;
}

struct runner *runner_start(struct catalog *catalog)
{
    struct runner *runner = memory_zeroed(sizeof *runner);

    runner->catalog = catalog;
    metric_add(METRIC_JOBS, LABELS("purge", "failed"), 0);
    if (pthread_create(&runner->thread, NULL, run, runner))
        abort();
    return runner;
}

bool runner_stop(struct runner *runner, struct deadline deadline)
{
    struct timespec limit = clock_wall_time_in(deadline_left_ms(deadline));

    runner->stopping = true;
    sem_post(&runner->catalog->job_queued);
    if (pthread_timedjoin_np(runner->thread, NULL, &limit))
        return false;
    free(runner);
    return true;
}
