/* Maintenance policies, and the reviews in which a table is held against them. */
#pragma once

#include "store/change.h"

#define REVIEW_LEASE_SECONDS 300

/* For each id of the scope, its object's own policy or NULL. */
MUST_CHECK json_t **store_policies_over(struct db db, struct strings scope, struct error *err);

/* On the last object of the scope. NULL removes it. */
MUST_CHECK bool store_set_policy(struct change *change, struct strings scope, bool is_table,
                                 const json_t *policy, struct error *err);

MUST_CHECK bool store_has_policies(struct db db, bool *has, struct error *err);

/* Makes reviews due for changed tables and policies. `*more` says whether there may be others. */
MUST_CHECK bool store_follow_policies(struct db db, bool *more, struct error *err);

struct review {
    const char *table_id; /* NULL if none was due */
    const char *job_type;
    int64_t read_at_ms;   /* by the database's clock */
    int64_t rest_seconds; /* before the next, whatever happens */
    int64_t wake_at_ms;   /* when the next is due even without a change, or 0 */
};

MUST_CHECK bool store_lease_review(struct db db, struct review *review, struct error *err);
MUST_CHECK bool store_release_review(struct db db, const struct review *review, struct error *err);

/* Those that are due, in the table's warehouse. */
MUST_CHECK bool store_postpone_reviews(struct db db, const char *table_id, int64_t seconds,
                                       struct error *err);
