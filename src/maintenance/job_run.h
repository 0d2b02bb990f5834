/* A maintenance job's life: queued, attempted until it ends, or cancelled. Each end is an event. */
#pragma once

#include "maintenance/job.h"

/* `row` needs its id, type, options, `dry_run`, `by_worker` and `requested_by`. */
MUST_CHECK bool job_queue(struct call *call, const struct place *place, struct job_row *row,
                          struct job_limits limits, struct error *err);

/* Makes one attempt at a due job, if one is `*found`. The job's failure is kept with it, and is none here. */
MUST_CHECK bool job_run_one(struct catalog *catalog, const atomic_bool *stopping, bool *found,
                            struct error *err);

/* Ends a leased job in the state that its row has. */
MUST_CHECK bool job_finish(struct call *call, const struct job_row *row, struct error *err);

/* After a failed attempt, whose message the row has: queues the job again, or fails it after the last. */
MUST_CHECK bool job_retry(struct call *call, struct job_row *row, struct error *err);

/* A running job stops at its next step. */
MUST_CHECK bool job_cancel(struct call *call, struct job_row *row, struct error *err);
