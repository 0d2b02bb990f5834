/* Changing the rows of tables and views. Each fails with ERR_STALE unless the row is still at its version. */
#pragma once

#include "store/jobs.h"
#include "store/place.h"

/* What must happen to other tables for one to take new locations. */
struct claim {
    struct strings locations;
    struct places yielding;
    struct strings sharing_ids;
};

enum write_kind {
    WRITE_NOTHING, /* its version is only checked */
    WRITE_POINTER,
    WRITE_WHOLE, /* its state, flags or locations change too */
};

/* Makes a write depend on a job's lease, and saves the job with it. */
struct fence {
    const struct job_row *job;
    const json_t *kept_snapshots; /* their ids as keys, if the restore floor is to rise past all others */
};

/* The lease under which a worker commits. */
struct worker_lease {
    const char *job_id; /* NULL for anyone else's commit */
    int64_t attempt;
    bool strands_branch; /* which a policy's job may not */
};

struct table_write {
    enum write_kind kind;
    struct place place; /* the row as it is to be, but with the version that was read */
    struct claim claim;
    struct fence fence; /* only in a write of one table */
    struct worker_lease lease;
    bool rewinds;  /* it takes the lease from the table's worker */
    bool replaces; /* a file is registered over it, so it must not be protected; only in a write of one table
                    */
};

/* As serac.write_tables and serac.fence_workers take them. */
const char *store_describe_writes(struct arena *arena, const struct table_write *const *writes, size_t count);

MUST_CHECK bool store_write_tables(struct change *change, const struct table_write *const *writes,
                                   size_t count, struct error *err);

MUST_CHECK bool store_rename_table(struct change *change, const struct table_row *table,
                                   const struct place *destination, struct error *err);

struct table_drop {
    bool for_good; /* it cannot come back, and only holds its locations for a while */
    bool purge;
    const char *purge_refusal; /* why the purge's job is cancelled from the start, or NULL */
};

MUST_CHECK bool store_drop_table(struct change *change, const struct place *place, struct table_drop drop,
                                 struct error *err);

MUST_CHECK bool store_allow_deletion(struct change *change, const struct table_row *table, struct error *err);

MUST_CHECK bool store_renew_reservation(struct db db, const struct table_row *table, struct error *err);
