/* For how long jobs take a silent Flink job to be in an outage, and keep what it needs to come back. */
#pragma once

#include <sys/param.h>

#include "base/json.h"
#include "maintenance/job.h"

/* clang-format off */
#define FLINK_IDLE_OPTION {"flink-idle-seconds", OPTION_NUMBER, 1, INT32_MAX}
/* clang-format on */

/* An outage is as long for one job as for the other, so the policy's longest counts. */
static inline int64_t flink_idle_ms(const struct job *job)
{
    const char *option = "flink-idle-seconds";
    int64_t seconds = job_number(job, option, NULL, (int64_t)7 * 86400);
    const struct job_type *type;

    for (size_t i = 0; !field_get(job->row.options, option) && (type = job_type_at(i)); i++)
        seconds =
            MAX(seconds, json_integer_value(field_get(field_get(job->policy.fields, type->name), option)));
    return 1000 * seconds;
}
