#pragma once

#include "api/request.h"
#include "store/jobs.h"

/* As the management API shows it. */
json_t *job_to_json(struct arena *arena, const struct job_row *job);
