/* A table's health as the management API shows it: figures, advice, and a score to rank tables by. */
#pragma once

#include "iceberg/census.h"

/* A new object, with nothing that is drawn from the table's rows. It does not depend on the time. */
json_t *health_figures(const struct census *census, size_t metadata_bytes);

/* A JSON array, with their values. */
const char *health_worst_partitions(struct arena *arena, const struct census *census);

/* A new object, from the snapshots that the table still has. */
json_t *health_commits(const struct metadata *table, int64_t now_ms);
