/* Committing to tables and views. These check the caller's privileges themselves. */
#pragma once

#include "catalog/metadata_files.h"
#include "iceberg/commit.h"

#define TRANSACTION_MAX_TABLES 100

struct named_commit {
    struct name name;
    struct commit commit;
};

MUST_CHECK bool catalog_commit(struct call *call, const struct named_commit *commit, struct table *table,
                               struct error *err);

/* All or none. There is at least one. */
MUST_CHECK bool catalog_transact(struct call *call, const struct named_commit *commits, size_t count,
                                 struct error *err);

/* Of the table's queue in `commit_queues`. */
const char *commit_queue_name(struct arena *arena, const struct name *name);
