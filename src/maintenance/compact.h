/* The `compact` job. A replica decides what to rewrite, and a worker does it. */
#pragma once

#include "catalog/catalog.h"
#include "store/jobs.h"

/*
 * The CompactionPlan of a leased job, for its table as it is now, in the call's arena. It may outlast the
 * call's deadline. ERR_CONFLICT if the lease is lost, or a policy's job should no longer run.
 */
MUST_CHECK json_t *compact_plan(struct call *call, struct job_row *row, struct error *err);

/* ERR_CONFLICT, having ended the attempt, if it has outlasted `max-attempt-seconds` or its policy. */
MUST_CHECK bool compact_check_renewal(struct call *call, struct job_row *row, struct error *err);
