/* Background jobs, which a replica runs under a lease. */
#pragma once

#include "store/change.h"
#include "store/page.h"

#define JOB_LEASE_SECONDS 60

struct job_row {
    const char *id;
    const char *number; /* rises with each job */
    const char *type;
    const char *state;
    const char *warehouse_id;
    const char *warehouse;
    const char *table_id;
    const char *namespace_path;
    const char *table;
    const char *created_at; /* RFC 3339 */
    const char *run_after;
    const char *finished_at;
    int64_t attempts;
    int64_t deleted_files;
    const char *message;

    /* The rest are for maintenance jobs. */
    bool dry_run;
    bool by_worker;
    const char *worker_id; /* the principal of a worker's latest attempt */
    const char *worker;
    int64_t leased_at_ms;     /* when that attempt began */
    int64_t counted_attempts; /* without those that were handed back */
    const char *requested_by; /* NULL if a policy queued it */
    json_t *options;          /* any of these four may be NULL */
    json_t *progress;
    json_t *result;
    json_t *checkpoint;
    const char *incarnation; /* of the database that gave the row */
    int64_t read_at_ms;      /* by that database's clock */
};

/* What a policy allows its jobs. */
struct job_limits {
    const json_t *hours;   /* NULL for all day */
    const char *holder_id; /* the jobs with the same holder count together */
    int64_t most_running;  /* 0 for any number */
};

struct job_rows {
    struct job_row *items;
    size_t count;
};

/* NULL matches anything. */
struct job_filter {
    const char *id;
    const char *warehouse_id;
    const char *state;
    const char *table_id;
    const char *type;
};

/* Of serac.jobs j and serac.warehouses w. */
#define JOB_COLUMNS                                                                                          \
    " j.id, j.number, j.type, j.state, w.id, w.name, j.table_id, j.namespace_path, j.table_name,"            \
    " serac.rfc3339(j.created_at), serac.rfc3339(j.run_after), serac.rfc3339(j.finished_at),"                \
    " j.attempts, j.deleted_files, serac.job_message(j), j.dry_run, j.by_worker, j.worker_id,"               \
    " j.worker, coalesce(extract(epoch FROM j.leased_at) * 1000, 0)::bigint, j.attempts - j.released,"       \
    " j.requested_by, j.options,"                                                                            \
    " j.progress, j.result, j.checkpoint, serac.incarnation(), (extract(epoch FROM now()) * 1000)::bigint"

#define LEASE_SQL(call)                                                                                      \
    "SELECT" JOB_COLUMNS " FROM serac." call " j JOIN serac.warehouses w ON w.id = j.warehouse_id"

/* Runs a LEASE_SQL statement, at most once. */
MUST_CHECK bool store_lease_with(struct db db, struct statement *lease, struct strings parameters,
                                 struct job_rows *leased, struct error *err);

/* Newest first. The page's key is a job's number. */
MUST_CHECK bool store_list_jobs(struct db db, struct job_filter filter, struct page page,
                                struct job_rows *jobs, struct error *err);

/* None, or one. `id` may be any text. */
MUST_CHECK bool store_find_job(struct db db, const char *id, struct job_rows *found, struct error *err);

/* Leases one purge that is due, if there is one. From then on its table's locations yield to nobody. */
MUST_CHECK bool store_lease_purge(struct db db, struct job_rows *leased, struct error *err);

/* Saves the job's progress. ERR_CONFLICT if the lease has passed to another replica. */
MUST_CHECK bool store_renew_lease(struct db db, const struct job_row *job, struct error *err);

/* Gives the lease up, with the job's progress and message. */
MUST_CHECK bool store_requeue_job(struct db db, const struct job_row *job, int64_t delay_seconds,
                                  struct error *err);

/* Lets a warehouse's due jobs wait, so that other warehouses' jobs go first. */
MUST_CHECK bool store_postpone_jobs(struct db db, const char *warehouse_id, int64_t delay_seconds,
                                    struct error *err);

/* With the job's state, progress and message. The table cannot come back. */
MUST_CHECK bool store_finish_purge(struct change *change, const struct job_row *job, struct error *err);

/* Those that no replica has taken for ten minutes. */
MUST_CHECK bool store_count_overdue_jobs(struct db db, int64_t *count, struct error *err);

/* Deletes some expired idempotency records, reservations, dropped tables' rows and finished jobs. */
MUST_CHECK bool store_tidy(struct db db, bool *more, struct error *err);
