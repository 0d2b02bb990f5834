/* Keeping tables' health up to date after their commits. */
#pragma once

#include "catalog/catalog.h"

/* Makes the tables that have changed due. `*more` says whether there may be others. */
MUST_CHECK bool health_follow_commits(struct catalog *catalog, bool *more, struct error *err);

/* Measures a due table, if one is `*found`. A table's failure is kept with it, and is no failure here. */
MUST_CHECK bool health_refresh_one(struct catalog *catalog, const atomic_bool *stopping, bool *found,
                                   struct error *err);
