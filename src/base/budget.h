/* The memory that requests in progress may use between them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct budget;

/* One request's part, for one thread at a time. It only grows, and is given back with its arena. */
struct allowance {
    struct budget *budget;
    size_t spent_bytes; /* its owner may lower this, to spend again what has been freed */
    size_t held_bytes;
    struct error *refusal; /* why a buffer that it pays for has overflowed, or NULL */
    struct arena *arena;
};

struct budget *budget_new(size_t limit_bytes);

/* For jobs, which hold their memory for long. What it gives out is pinned in the whole. */
struct budget *budget_part(struct budget *whole, size_t limit_bytes);

void budget_free(struct budget *budget);

/* For what is in use and no request's own: it is never refused, but leaves less for allowances. */
void budget_pin(struct budget *budget, size_t bytes);
void budget_unpin(struct budget *budget, size_t bytes);

/* Whether it has refused anything since this was last asked. */
bool budget_ran_short(struct budget *budget);

/* Sets its metrics. */
void budget_measure(struct budget *budget);

struct allowance *allowance_new(struct budget *budget, struct arena *arena);

/*
 * Before allocating. Waits briefly for others to finish, then fails with ERR_OVERLOADED. ERR_TOO_LARGE if no
 * wait could help.
 */
MUST_CHECK bool allowance_spend(struct allowance *allowance, size_t bytes, struct error *err);

/* The same for memory that is in use already, which a wait would only keep. */
MUST_CHECK bool allowance_spend_now(struct allowance *allowance, size_t bytes, struct error *err);

/* For a buffer, which has nowhere to report to: a failure is kept in `refusal`. */
bool allowance_pay(struct allowance *allowance, size_t bytes);

/* After a failure: puts that refusal, if there was one, in its place. Always false. */
static inline bool allowance_explain(struct allowance *allowance, struct error *err)
{
    if (allowance->refusal)
        *err = *allowance->refusal;
    allowance->refusal = NULL;
    return false;
}
