/* Named first-come queues, so that commits to one table take turns and waste no writes. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

struct queues;

struct queues *queues_new(void);
void queues_free(struct queues *queues);

bool queues_are_idle(struct queues *queues, const char *name);

/*
 * Waits for a turn in each of these distinct queues. The turns last until `holder` is freed, also after a
 * failure. Sorts `names`, so that two callers cannot deadlock.
 */
MUST_CHECK bool queues_enter(struct queues *queues, struct arena *holder, struct strings names,
                             struct deadline deadline, struct error *err);
