#include "storage/fan_out.h"

#include <stdatomic.h>
#include <sys/param.h>
#include <sys/resource.h>

/* A quarter of STORAGE_MAX_CALLS, so that a purge leaves room for commits. */
#define MAX_THREADS 16

/* With fewer, a thread and its new connection cost more than they save. */
#define ITEMS_PER_THREAD 4

#define HELPER_NICENESS 5

struct work {
    fan_out_step *step;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    struct error failure; /* written by the thread that set `failed` */
};

struct calls {
    fan_out_call *call;
    const void *context;
    struct strings items;
    struct deadline deadline;
};

static void take_steps(struct work *work)
{
    for (size_t i; !work->failed && (i = work->next++) < work->count;) {
        struct error cause = {0};

        if (!work->step(work->context, i, &cause) && !atomic_exchange(&work->failed, true))
            work->failure = cause;
    }
}

/* On Linux this lowers one thread, which then yields the cores to loads and commits. */
static void *help(void *work)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + HELPER_NICENESS);
    take_steps(work);
    return NULL;
}

bool fan_out_numbered(fan_out_step *step, void *context, size_t count, size_t threads, struct error *err)
{
    struct work work = {step, context, count};
    pthread_t helpers[MAX_THREADS - 1];
    size_t started = 0;

    /* The caller works too, so a thread that cannot start only slows it. */
    while (started + 1 < MIN(threads, MAX_THREADS) &&
           pthread_create(&helpers[started], NULL, help, &work) == 0)
        started++;
    take_steps(&work);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return !work.failed || fail_as(err, &work.failure);
}

static bool call_for_item(void *context, size_t index, struct error *err)
{
    const struct calls *calls = context;

    return calls->call(calls->context, calls->items.items[index], calls->deadline, err);
}

bool fan_out(fan_out_call *call, const void *context, struct strings items, struct deadline deadline,
             struct error *err)
{
    return fan_out_numbered(call_for_item, &(struct calls){call, context, items, deadline}, items.count,
                            items.count / ITEMS_PER_THREAD, err);
}
