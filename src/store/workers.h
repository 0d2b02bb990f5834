/* Jobs that a worker runs. Their leases are renewed and ended as any other job's. */
#pragma once

#include "store/jobs.h"

/* Leases one that is due, if there is one, on a table that `subjects` may write. */
MUST_CHECK bool store_lease_to_worker(struct db db, const char *principal_id, const char *name,
                                      struct strings subjects, struct job_rows *leased, struct error *err);

/* Those that could have begun ten minutes ago; none while any worker holds a lease. */
MUST_CHECK bool store_count_jobs_without_worker(struct db db, int64_t *count, struct error *err);

/* Notes the snapshot that a leased job works from. ERR_CONFLICT if its lease is lost. */
MUST_CHECK bool store_set_worker_base(struct db db, const struct job_row *job, int64_t snapshot_id,
                                      struct error *err);

/* The snapshot that a worker is working from in this table, or NULL. */
MUST_CHECK bool store_worker_base(struct db db, const char *table_id, const int64_t **snapshot_id,
                                  struct error *err);
