#include "maintenance/runner.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/metrics.h"
#include "catalog/scan_counts.h"
#include "maintenance/health_refresh.h"
#include "maintenance/job_run.h"
#include "maintenance/purge.h"
#include "maintenance/schedule.h"
#include "store/events.h"
#include "store/plans.h"
#include "store/workers.h"

#define TIDY_EVERY_MS 60000
#define LAST_FLUSH_MS 5000

/* Requests get three quarters of a processor that they share with a job. */
#define JOB_NICENESS 5

struct runner {
    struct catalog *catalog;
    sem_t health_woken;
    atomic_bool stopping;
    int64_t last_flush_ms; /* set before `stopping` */
    struct deadline next_tidy;
    struct deadline next_follow;
    struct deadline next_policy_follow;
    bool has_policies;

    /* Each kind of work has its own, so that a long purge and a large table do not wait for each other. */
    size_t thread_count;
    pthread_t threads[];
};

/* Here and in each kind of turn, `*more` says whether there may be more to do at once. */
static bool tidy(struct runner *runner, struct db db, bool *more, struct error *err)
{
    bool more_events, more_plans;
    int64_t overdue, without_worker;

    if (!store_count_overdue_jobs(db, &overdue, err) ||
        !store_count_jobs_without_worker(db, &without_worker, err) || !store_tidy(db, more, err) ||
        !store_tidy_plans(db, &more_plans, err) ||
        !store_tidy_events(db, runner->catalog->settings->event_retention_days, &more_events, err))
        return false;
    metric_set(METRIC_JOBS_WITHOUT_WORKER, NO_LABELS, (double)without_worker);
    metric_set(METRIC_JOBS_OVERDUE, NO_LABELS, (double)overdue);
    *more = *more || more_events || more_plans;
    runner->next_tidy = deadline_in_ms(*more ? 0 : TIDY_EVERY_MS);
    return true;
}

static bool take_purge_turn(struct runner *runner, bool *more, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(runner->catalog, arena);
    struct job_rows leased;

    if ((deadline_passed(runner->next_tidy) && !tidy(runner, call_db(&call), more, err)) ||
        !store_lease_purge(call_db(&call), &leased, err))
        return false;
    if (leased.count) {
        purge_run(runner->catalog, leased.items[0], &runner->stopping);
        *more = true;
    }
    return true;
}

static bool flush_scans(struct catalog *catalog, int64_t within_ms, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    return scan_counts_flush(catalog->scan_counts,
                             (struct db){catalog->database, arena, deadline_in_ms(within_ms)}, err);
}

static bool take_health_turn(struct runner *runner, bool *more, struct error *err)
{
    struct catalog *catalog = runner->catalog;
    const struct settings *settings = catalog->settings;
    bool more_events = false;

    if (deadline_passed(runner->next_follow)) {
        struct deadline next_poll = deadline_in_ms(settings->job_poll_seconds * 1000);

        if (!flush_scans(catalog, settings->request_timeout_seconds * 1000, err) ||
            (settings->health_refresh_seconds && !health_follow_commits(catalog, &more_events, err)))
            return false;
        if (!more_events)
            runner->next_follow = next_poll;
    }
    if (settings->health_refresh_seconds && !health_refresh_one(catalog, &runner->stopping, more, err))
        return false;
    *more = *more || more_events;
    return true;
}

static bool take_job_turn(struct runner *runner, bool *more, struct error *err)
{
    return job_run_one(runner->catalog, &runner->stopping, more, err);
}

static bool take_policy_turn(struct runner *runner, bool *more, struct error *err)
{
    struct catalog *catalog = runner->catalog;
    bool more_events = false;

    if (deadline_passed(runner->next_policy_follow)) {
        if (!schedule_follow(catalog, &runner->has_policies, &more_events, err))
            return false;
        runner->next_policy_follow =
            deadline_in_ms(more_events ? 0 : catalog->settings->job_poll_seconds * 1000);
    }
    if (runner->has_policies && !schedule_review_one(catalog, &runner->stopping, more, err))
        return false;
    *more = *more || more_events;
    if (!*more)
        runner->next_policy_follow = deadline_in_ms(0);
    return true;
}

/* Not by the wall clock: setting that back would hold up every job. */
static void await_next_poll(const struct runner *runner, sem_t *woken)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += runner->catalog->settings->job_poll_seconds;
    sem_clockwait(woken, CLOCK_MONOTONIC, &until);
}

static void take_turns(struct runner *runner, bool (*take_turn)(struct runner *, bool *, struct error *),
                       sem_t *woken, const char *complaint)
{
    bool was_working = true;

    while (!runner->stopping) {
        struct error err = {0};
        bool more = false;
        bool works = take_turn(runner, &more, &err);

        if (was_working && !works)
            LOG(LEVEL_WARNING, complaint, LOG_TEXT("error", err.message), LOG_TEXT("detail", err.detail));
        was_working = works;
        if (!more || !works)
            await_next_poll(runner, woken);
    }
}

static void *run_purges(void *context)
{
    struct runner *runner = context;

    take_turns(runner, take_purge_turn, &runner->catalog->purge_queued, "jobs are held up");
    return NULL;
}

static void *run_jobs(void *context)
{
    struct runner *runner = context;

    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + JOB_NICENESS);
    await_next_poll(runner, &runner->catalog->job_queued);
    take_turns(runner, take_job_turn, &runner->catalog->job_queued, "maintenance jobs are held up");
    return NULL;
}

static void *run_policies(void *context)
{
    struct runner *runner = context;

    await_next_poll(runner, &runner->catalog->policy_changed);
    take_turns(runner, take_policy_turn, &runner->catalog->policy_changed, "policies are held up");
    return NULL;
}

static void *run_health(void *context)
{
    struct runner *runner = context;
    struct error err = {0};

    await_next_poll(runner, &runner->health_woken);
    take_turns(runner, take_health_turn, &runner->health_woken, "tables' health is held up");
    if (!flush_scans(runner->catalog, runner->last_flush_ms, &err))
        LOG(LEVEL_WARNING, "the last counts of scans are lost", LOG_TEXT("error", err.message));
    return NULL;
}

struct runner *runner_start(struct catalog *catalog)
{
    void *(*const singles[])(void *) = {run_purges, run_health, run_policies};
    size_t count = COUNT_OF(singles) + (size_t)catalog->settings->max_jobs;
    struct runner *runner = memory_zeroed(sizeof *runner + count * sizeof *runner->threads);

    runner->catalog = catalog;
    runner->thread_count = count;
    sem_init(&runner->health_woken, false, 0);
    metric_add(METRIC_JOBS, LABELS("purge", "failed"), 0);
    for (size_t i = 0; job_type_at(i); i++)
        metric_add(METRIC_JOBS, LABELS(job_type_at(i)->name, "failed"), 0);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&runner->threads[i], NULL, i < COUNT_OF(singles) ? singles[i] : run_jobs, runner))
            abort();
    return runner;
}

bool runner_stop(struct runner *runner, struct deadline deadline)
{
    struct timespec limit = clock_wall_time_in(deadline_left_ms(deadline));

    runner->last_flush_ms = MIN(deadline_left_ms(deadline) / 2, LAST_FLUSH_MS);
    runner->stopping = true;
    sem_post(&runner->catalog->purge_queued);
    sem_post(&runner->catalog->policy_changed);
    sem_post(&runner->health_woken);
    for (int64_t i = 0; i < runner->catalog->settings->max_jobs; i++)
        sem_post(&runner->catalog->job_queued);
    for (size_t i = 0; i < runner->thread_count; i++)
        if (pthread_timedjoin_np(runner->threads[i], NULL, &limit))
            return false;
    sem_destroy(&runner->health_woken);
    free(runner);
    return true;
}
