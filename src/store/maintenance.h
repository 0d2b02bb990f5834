/* Jobs on live tables, and the versions that they must respect. A lost lease is ERR_CONFLICT. */
#pragma once

#include "store/jobs.h"

/* ERR_STALE unless its table is live. */
MUST_CHECK bool store_queue_job(struct change *change, const struct job_row *job, struct job_limits limits,
                                struct error *err);

/* For how long a policy should not queue such a job; 0 if it may now. */
MUST_CHECK bool store_queueing_delay(struct db db, const struct job_row *job, struct job_limits limits,
                                     int64_t every_seconds, int64_t *seconds, struct error *err);

/* Leases one that is due and that a replica runs, if there is one. */
MUST_CHECK bool store_lease_job(struct db db, struct job_rows *leased, struct error *err);

/*
 * Saves its state, progress, result, checkpoint and message, and makes it due again. It also waits until all
 * that was read since the job's row can outlive a failover, and is ERR_STALE if there may have been one.
 */
MUST_CHECK bool store_save_job(struct db db, const struct job_row *job, int64_t due_in_seconds,
                               struct error *err);

/* Saves the same, and ends it. */
MUST_CHECK bool store_finish_job(struct change *change, const struct job_row *job, struct error *err);

/* ERR_STALE if it has ended. */
MUST_CHECK bool store_cancel_job(struct change *change, const struct job_row *job, struct error *err);

/* What serac.save_job takes. */
const char *job_saved_fields(struct arena *arena, const struct job_row *job);

/* Whether a job may ever have deleted files of the table. */
MUST_CHECK bool store_is_cleaned(struct db db, const char *table_id, bool *is_cleaned, struct error *err);

struct version_file {
    int64_t event;
    const char *previous; /* NULL if there was none, or it is on the other side of the floor */
    const char *file;
};

struct version_files {
    struct version_file *items;
    size_t count;
};

/*
 * The next few of a table's versions after an event. Either those that can be restored, or those whose
 * previous file lies below the restore floor and is not yet cleared.
 */
MUST_CHECK bool store_version_files(struct db db, const char *table_id, bool below_floor, int64_t after,
                                    struct version_files *files, struct error *err);

MUST_CHECK bool store_clear_versions(struct db db, const char *table_id, int64_t through_event,
                                     struct error *err);
