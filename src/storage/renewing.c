#include "storage/renewing.h"

#include <sys/param.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"

/* A call that is signed now must still be good when it arrives. */
#define MOST_MARGIN_MS 30000
#define MOST_RETRY_PAUSE_MS 10000

/* A caller that has a good credential should not lose its whole deadline to a hung source. */
#define EARLY_RENEWAL_MS 3000

struct renewing {
    renewing_fetch *fetch;
    const void *context;
    pthread_mutex_t mutex;
    pthread_cond_t fetch_ended;
    bool fetching;
    uint64_t fetches;
    struct error failure; /* of the last fetch */
    struct renewable kept;
    int64_t renew_at_ms;
    int64_t usable_until_ms;
};

static void release(void *value)
{
    struct renewing *renewing = value;

    json_decref(renewing->kept.value);
    pthread_cond_destroy(&renewing->fetch_ended);
    pthread_mutex_destroy(&renewing->mutex);
}

struct renewing *renewing_in(struct arena *arena, renewing_fetch *fetch, const void *context)
{
    struct renewing *renewing = arena_alloc(arena, sizeof *renewing);

    renewing->fetch = fetch;
    renewing->context = context;
    pthread_mutex_init(&renewing->mutex, NULL);
    pthread_cond_init(&renewing->fetch_ended, NULL);
    arena_defer(arena, release, renewing);
    return renewing;
}

static bool is_usable(const struct renewing *renewing)
{
    return renewing->kept.value && clock_now_ms() < renewing->usable_until_ms;
}

static void keep(struct renewing *renewing, struct renewable fresh, int64_t now_ms)
{
    int64_t life_ms = fresh.expires_at_ms - now_ms;

    json_decref(renewing->kept.value);
    renewing->kept = (struct renewable){memory_require(json_deep_copy(fresh.value)), fresh.expires_at_ms};
    renewing->renew_at_ms = now_ms + life_ms / 2;
    renewing->usable_until_ms = fresh.expires_at_ms - MIN(life_ms / 10, MOST_MARGIN_MS);
}

/* Lets go of the mutex while it fetches. */
static void renew(struct renewing *renewing, struct deadline deadline)
{
    ARENA_AUTO *arena = arena_new();
    struct renewable fresh = {0};
    struct error failure = {0};

    if (is_usable(renewing))
        deadline = deadline_in_ms(MIN(deadline_left_ms(deadline) / 2, EARLY_RENEWAL_MS));
    renewing->fetching = true;
    pthread_mutex_unlock(&renewing->mutex);
    bool fetched = renewing->fetch(renewing->context, arena, &fresh, deadline, &failure);
    pthread_mutex_lock(&renewing->mutex);

    int64_t now_ms = clock_now_ms();
    if (fetched && fresh.expires_at_ms > now_ms) {
        keep(renewing, fresh, now_ms);
    } else {
        error_set(&failure, ERR_UNAVAILABLE,
                  "Serac's own credential arrived expired; check the clock of Serac's host");
        renewing->renew_at_ms = now_ms + MIN((renewing->usable_until_ms - now_ms) / 2, MOST_RETRY_PAUSE_MS);
        if (is_usable(renewing))
            LOG(LEVEL_WARNING, "cannot renew a storage identity yet", LOG_TEXT("error", failure.message),
                LOG_TEXT("detail", failure.detail));
    }
    renewing->failure = failure;
    renewing->fetching = false;
    renewing->fetches++;
    pthread_cond_broadcast(&renewing->fetch_ended);
}

bool renewing_get(struct renewing *renewing, struct arena *arena, struct renewable *current,
                  struct deadline deadline, struct error *err)
{
    LOCKED(&renewing->mutex);
    uint64_t fetches_before = renewing->fetches;

    if (!renewing->fetching && (!is_usable(renewing) || clock_now_ms() >= renewing->renew_at_ms))
        renew(renewing, deadline);
    while (!is_usable(renewing) && renewing->fetches == fetches_before)
        if (!deadline_wait(deadline, &renewing->fetch_ended, &renewing->mutex))
            return fail(err, ERR_OVERLOADED, "Serac's own credential did not arrive in time");

    if (!is_usable(renewing) && renewing->failure.kind != ERR_NONE)
        return fail_as(err, &renewing->failure);
    current->value = arena_json(arena, memory_require(json_deep_copy(renewing->kept.value)));
    current->expires_at_ms = renewing->kept.expires_at_ms;
    return true;
}

void renewing_distrust(struct renewing *renewing)
{
    LOCKED(&renewing->mutex);

    renewing->renew_at_ms = 0;
}
