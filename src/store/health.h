/* Tables' kept health, the queue of those to measure again, and counts of scans. */
#pragma once

#include "store/page.h"
#include "store/place.h"

#define HEALTH_LEASE_SECONDS 600

struct health_row {
    const char *measured_at; /* RFC 3339 */
    const char *figures;     /* JSON, as are the partitions */
    const char *partitions;
};

/* Of the table's current version. Left alone if none is kept. */
MUST_CHECK bool store_find_health(struct db db, const struct table_row *table, struct health_row *health,
                                  struct error *err);

/* The first sets `measured_at`. Neither lets an older version replace the current one. */
MUST_CHECK bool store_keep_health(struct db db, const struct place *place, struct health_row *health,
                                  struct error *err);
MUST_CHECK bool store_keep_health_failure(struct db db, const struct place *place, const char *message,
                                          bool is_damage, struct error *err);

/* Worst first. With `subjects`, only the tables that they may see. */
MUST_CHECK bool store_list_health(struct db db, const char *warehouse_id, struct strings subjects,
                                  struct page page, struct entries *entries, struct error *err);

/* Makes the tables of some published events due after the delay. */
MUST_CHECK bool store_follow_health(struct db db, int64_t delay_seconds, bool *more, struct error *err);

/* NULL if none is due. */
MUST_CHECK bool store_lease_health(struct db db, const char **table_id, struct error *err);

/* The table is due again if it has changed meanwhile; or with `retries`, a few times and ever later. */
MUST_CHECK bool store_release_health(struct db db, const char *table_id, int64_t delay_seconds, bool retries,
                                     struct error *err);

/* `counts` is a JSON array of objects with id, reported, planned, data_files and delete_files. */
MUST_CHECK bool store_add_scans(struct db db, const char *counts, struct error *err);

/* JSON, as the management API shows it. */
MUST_CHECK bool store_recent_scans(struct db db, const char *table_id, const char **scans, struct error *err);
