/* What a worker should rewrite, and how: the partitions of a census that call for it. */
#pragma once

#include "iceberg/census.h"

/* In the summary of each snapshot that a worker commits, as "JOB-ID/ATTEMPT". */
#define LEASE_PROPERTY "serac.lease"

struct compaction {
    const char *strategy; /* "binpack", "sort" or "zorder"; NULL sorts if there is an order to sort by */
    const char *sort_by;  /* "column [asc|desc], ...", or NULL */
    bool rewrite_all;
    int64_t group_bytes;
    int64_t concurrent_groups;
    int64_t pause_ms; /* between one burst of commits and the next */
};

/* ERR_BAD_REQUEST if the table cannot be sorted like that. */
MUST_CHECK bool compaction_check(const struct metadata *table, const struct compaction *how,
                                 struct error *err);

/* A new CompactionPlan, without the table's name. */
MUST_CHECK json_t *compaction_plan(const struct census *census, const struct compaction *how, int64_t now_ms,
                                   struct error *err);
