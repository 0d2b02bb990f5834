/* What to do for a table, in plain words. */
#pragma once

#include "iceberg/census.h"

/* A new array, the weightiest first. `*score` is the sum of its items' excess. */
json_t *health_advice(const struct census *census, size_t metadata_bytes, int64_t *score);
