#include "base/budget.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/metrics.h"

/* An ordinary request needs less, so it takes no lock and is never kept waiting by large ones. */
#define UNCOUNTED_BYTES ((size_t)64 << 10)

#define MOST_WAIT_MS 1000

struct budget {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    struct budget *whole; /* of which it is a part, or NULL */
    size_t limit_bytes;
    size_t held_bytes;
    size_t pinned_bytes;
    size_t promised_bytes; /* to the one large allowance that may wait for more */
    atomic_bool ran_short;
};

struct budget *budget_new(size_t limit_bytes)
{
    struct budget *budget = memory_zeroed(sizeof *budget);

    pthread_mutex_init(&budget->mutex, NULL);
    pthread_cond_init(&budget->freed, NULL);
    budget->limit_bytes = limit_bytes;
    return budget;
}

struct budget *budget_part(struct budget *whole, size_t limit_bytes)
{
    struct budget *part = budget_new(limit_bytes);

    part->whole = whole;
    return part;
}

void budget_free(struct budget *budget)
{
    pthread_cond_destroy(&budget->freed);
    pthread_mutex_destroy(&budget->mutex);
    free(budget);
}

void budget_pin(struct budget *budget, size_t bytes)
{
    LOCKED(&budget->mutex);
    budget->pinned_bytes += bytes;
}

void budget_unpin(struct budget *budget, size_t bytes)
{
    LOCKED(&budget->mutex);
    budget->pinned_bytes -= bytes;
    pthread_cond_broadcast(&budget->freed);
}

bool budget_ran_short(struct budget *budget)
{
    return atomic_exchange(&budget->ran_short, false);
}

void budget_measure(struct budget *budget)
{
    LOCKED(&budget->mutex);
    metric_set(METRIC_REQUEST_MEMORY, NO_LABELS, (double)(budget->held_bytes + budget->pinned_bytes));
    metric_set(METRIC_REQUEST_MEMORY_LIMIT, NO_LABELS, (double)budget->limit_bytes);
}

static bool is_large(const struct allowance *allowance)
{
    return allowance->held_bytes > allowance->budget->limit_bytes / 64;
}

static void give_back(void *ended)
{
    const struct allowance *allowance = ended;
    struct budget *budget = allowance->budget;

    if (!allowance->held_bytes)
        return;
    /* Each of malloc's arenas would keep its own peak. */
    if (allowance->held_bytes > budget->limit_bytes / 16)
        malloc_trim(0);
    if (budget->whole)
        budget_unpin(budget->whole, allowance->held_bytes);

    LOCKED(&budget->mutex);
    budget->held_bytes -= allowance->held_bytes;
    pthread_cond_broadcast(&budget->freed);
}

struct allowance *allowance_new(struct budget *budget, struct arena *arena)
{
    struct allowance *allowance = arena_alloc(arena, sizeof *allowance);

    *allowance = (struct allowance){.budget = budget, .arena = arena};
    arena_defer(arena, give_back, allowance);
    return allowance;
}

/* A request that is nearly alone may go past the limit. What is pinned is then mostly its own. */
static bool has_room(const struct allowance *allowance, size_t more, size_t promised)
{
    const struct budget *budget = allowance->budget;
    size_t own = allowance->held_bytes;
    size_t others = budget->held_bytes - own + MAX(budget->pinned_bytes, own) - own;

    return budget->held_bytes + budget->pinned_bytes + promised + more <= budget->limit_bytes ||
           (!promised && others <= budget->limit_bytes / 8);
}

/* Large allowances that waited for each other would all fail, so one waits and the rest give way. */
static bool hold_more(struct allowance *allowance, size_t more, struct deadline deadline)
{
    struct budget *budget = allowance->budget;
    bool is_promised = false;
    bool granted;

    LOCKED(&budget->mutex);
    while (!(granted = has_room(allowance, more, is_promised ? 0 : budget->promised_bytes))) {
        if (is_large(allowance) && !is_promised) {
            if (budget->promised_bytes)
                return false;
            budget->promised_bytes = more;
            is_promised = true;
        }
        if (!deadline_wait(deadline, &budget->freed, &budget->mutex))
            break;
    }
    if (is_promised) {
        budget->promised_bytes = 0;
        pthread_cond_broadcast(&budget->freed);
    }
    if (granted) {
        budget->held_bytes += more;
        allowance->held_bytes += more;
        if (budget->whole)
            budget_pin(budget->whole, more);
    }
    return granted;
}

static bool spend(struct allowance *allowance, size_t bytes, int wait_ms, struct error *err)
{
    size_t most = allowance->budget->limit_bytes / 3 * 4;
    size_t total = allowance->spent_bytes + bytes;

    if (total > most)
        return fail(err, ERR_TOO_LARGE, "It needs more than the %zu MB that memory_mb leaves for one %s",
                    most >> 20, allowance->budget->whole ? "job" : "request");
    if (total > MAX(allowance->held_bytes, UNCOUNTED_BYTES) &&
        !hold_more(allowance, total - allowance->held_bytes, deadline_in_ms(wait_ms))) {
        allowance->budget->ran_short = true;
        return fail(err, ERR_OVERLOADED, "Too many large requests are in progress for the memory");
    }
    allowance->spent_bytes = total;
    return true;
}

bool allowance_spend(struct allowance *allowance, size_t bytes, struct error *err)
{
    return spend(allowance, bytes, MOST_WAIT_MS, err);
}

bool allowance_spend_now(struct allowance *allowance, size_t bytes, struct error *err)
{
    return spend(allowance, bytes, 0, err);
}

bool allowance_pay(struct allowance *allowance, size_t bytes)
{
    struct error refusal = {0};

    if (allowance_spend(allowance, bytes, &refusal))
        return true;
    allowance->refusal = arena_alloc(allowance->arena, sizeof refusal);
    *allowance->refusal = refusal;
    return false;
}
