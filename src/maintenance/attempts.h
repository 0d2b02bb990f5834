/* The pace of attempts, which purges share with maintenance jobs. */
#pragma once

#include <sys/param.h>

#include "store/jobs.h"

/* Well inside a lease, so that no deletion outlives the lease that allowed it. */
#define JOB_STEP_MS (JOB_LEASE_SECONDS * 1000 / 3)

#define JOB_MAX_ATTEMPTS 10
#define JOB_LONGEST_RETRY_SECONDS 3600

/* The wait doubles with each attempt that has failed. */
static inline int64_t job_retry_seconds(int64_t first_seconds, int64_t attempts)
{
    return MIN(first_seconds << MIN(attempts - 1, JOB_MAX_ATTEMPTS), JOB_LONGEST_RETRY_SECONDS);
}
