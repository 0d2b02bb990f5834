/* Maintenance policies: checking one, and what those above an object add up to. */
#pragma once

#include "catalog/catalog.h"
#include "maintenance/job_types.h"
#include "store/jobs.h"

struct policy {
    json_t *fields; /* each from the innermost policy that has it */
    struct job_limits limits;
    json_t **levels; /* for each id of the place's scope, that object's own policy or NULL */
    size_t level_count;
};

/* A checked copy in the arena, as it is to be kept. */
MUST_CHECK json_t *policy_read(struct arena *arena, const json_t *given, struct error *err);

/* In the call's arena. */
MUST_CHECK bool policy_find(struct call *call, const struct place *place, struct policy *policy,
                            struct error *err);

bool policy_enables(const struct policy *policy, const struct job_type *type);

/* Why no policy holds for a table whose locations another catalog or table may own, in a word; or NULL. */
const char *policy_passes_over(const struct table_row *table);

bool policy_asks_for(const struct policy *policy, const struct job_type *type, const struct table_row *table);

int64_t policy_every_seconds(const struct policy *policy, const struct job_type *type);

/* On the object that the place names. NULL removes it. */
MUST_CHECK bool policy_set(struct call *call, const struct place *place, const json_t *fields,
                           struct error *err);
