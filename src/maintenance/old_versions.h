/* Deleting the metadata files of versions below a table's restore floor. */
#pragma once

#include "maintenance/deleter.h"

/* Oldest first, up to one that the table retains. `retained` must have the restorable versions. */
MUST_CHECK bool old_versions_delete(struct job *job, const struct retained *retained, struct deleter *deleter,
                                    struct error *err);
