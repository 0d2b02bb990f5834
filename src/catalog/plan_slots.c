#include "catalog/plan_slots.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/lock.h"
#include "base/memory.h"

struct plan_slots {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    int64_t free_slots;
    int64_t waiting;
    int64_t most_waiting;
};

struct plan_slots *plan_slots_new(const struct settings *settings)
{
    struct plan_slots *slots = memory_zeroed(sizeof *slots);
    /* A request that waits here holds its place among those in progress. */
    int64_t places = MAX(MIN(settings->max_requests, settings->max_connections) / 4, 1);

    pthread_mutex_init(&slots->mutex, NULL);
    pthread_cond_init(&slots->freed, NULL);
    slots->free_slots = MIN(settings->max_plans, places);
    slots->most_waiting = places - slots->free_slots;
    return slots;
}

void plan_slots_free(struct plan_slots *slots)
{
    pthread_cond_destroy(&slots->freed);
    pthread_mutex_destroy(&slots->mutex);
    free(slots);
}

static void give_back(void *held)
{
    struct plan_slots *slots = held;

    LOCKED(&slots->mutex);
    slots->free_slots++;
    pthread_cond_signal(&slots->freed);
}

bool plan_slot_take(struct call *call, struct arena *holder, struct error *err)
{
    struct plan_slots *slots = call->catalog->plan_slots;
    struct deadline patience = deadline_in_ms(deadline_left_ms(call->deadline) / 2);

    LOCKED(&slots->mutex);
    slots->waiting++;
    while (!slots->free_slots && slots->waiting <= slots->most_waiting &&
           deadline_wait(patience, &slots->freed, &slots->mutex))
        continue;
    slots->waiting--;
    if (!slots->free_slots)
        return fail(err, ERR_OVERLOADED, "Too many scans are being planned");
    slots->free_slots--;
    arena_defer(holder, give_back, slots);
    return true;
}
