/* Queueing the jobs that policies ask for. A table is reviewed after a change, or at a time that its last
 * review set. */
#pragma once

#include "catalog/catalog.h"

/* Makes reviews due. `*any` says whether there is a policy at all, `*more` whether to call again now. */
MUST_CHECK bool schedule_follow(struct catalog *catalog, bool *any, bool *more, struct error *err);

/* Reviews one table for one type of job, if one is `*found`. A table's own failure is only logged. */
MUST_CHECK bool schedule_review_one(struct catalog *catalog, const atomic_bool *stopping, bool *found,
                                    struct error *err);
