/*
 * Limits the requests in progress, in all and for each warehouse, so that one whose store hangs leaves room
 * for the others. A request beyond a limit waits briefly for its turn.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/error.h"

struct admission;

struct admission *admission_new(int64_t places);
void admission_free(struct admission *admission);

/* Takes a place until `holder` is freed, or fails with ERR_OVERLOADED. `warehouse` may be NULL. */
MUST_CHECK bool admission_enter(struct admission *admission, struct arena *holder, const char *warehouse,
                                struct error *err);

/* The same, but it waits until the deadline. */
MUST_CHECK bool admission_enter_by(struct admission *admission, struct arena *holder, const char *warehouse,
                                   struct deadline deadline, struct error *err);

/* For an idle request of no warehouse: gives its place to others, and takes it back without waiting. */
void admission_step_aside(struct admission *admission);
void admission_step_back(struct admission *admission);

int64_t admission_in_progress(struct admission *admission);
