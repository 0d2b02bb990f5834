/* Every file that a table needs. When in doubt, it has the file. */
#pragma once

#include "iceberg/map.h"
#include "maintenance/job.h"

struct retained;

/* Empty. It lasts for the attempt. */
struct retained *retained_new(struct job *job);

/* Adds what the job's table reaches now, except through the snapshot ids in `left_out` (may be NULL). */
MUST_CHECK bool retained_add_table(struct retained *retained, const struct map *left_out, struct error *err);

/* Adds the metadata files of the versions that can be restored. The floor must not be about to rise. */
MUST_CHECK bool retained_add_versions(struct retained *retained, struct error *err);

/* Reloads the table, and adds what it has gained. */
MUST_CHECK bool retained_catch_up(struct retained *retained, struct error *err);

/* `file` is canonical. */
bool retained_has(const struct retained *retained, const char *file);
