/* The requests of scan plans, kept so that any replica can answer a follow-up. */
#pragma once

#include "store/query.h"

struct plan_key {
    const char *id;
    const char *table_id;
    const char *caller_id;
};

MUST_CHECK bool store_keep_plan(struct db db, struct plan_key key, const char *request, int64_t seconds,
                                struct error *err);

/* A cancelled plan is found, with a NULL request. */
MUST_CHECK bool store_find_plan(struct db db, struct plan_key key, bool *found, const char **request,
                                struct error *err);

MUST_CHECK bool store_cancel_plan(struct db db, struct plan_key key, bool *found, struct error *err);

/* Deletes a batch of those that have expired. */
MUST_CHECK bool store_tidy_plans(struct db db, bool *more, struct error *err);
