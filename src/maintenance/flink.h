/* For how long jobs take a silent Flink job to be in an outage, and keep what it needs to come back. */
#pragma once

#include "maintenance/job.h"

/* clang-format off */
#define FLINK_IDLE_OPTION {"flink-idle-seconds", OPTION_NUMBER, 1, INT32_MAX}
/* clang-format on */

static inline int64_t flink_idle_ms(const struct job *job)
{
    return 1000 * job_number(job, "flink-idle-seconds", NULL, (int64_t)7 * 86400);
}
