/* Undropping and restoring. These check the caller's privileges themselves. A report lives in the arena. */
#pragma once

#include "catalog/recovery.h"

#define RESTORE_MAX_RESIDENTS 10000
#define RESTORE_MAX_CHANGES 1000

/* The last that was dropped under the name, unless `id` picks another. */
MUST_CHECK json_t *catalog_undrop(struct call *call, struct name name, const char *id,
                                  struct name destination, struct recovery_options options,
                                  struct error *err);

MUST_CHECK json_t *catalog_restore(struct call *call, struct name name, struct moment moment,
                                   struct recovery_options options, struct error *err);

struct namespace_restore {
    int64_t time_ms;
    bool nested;
    bool skips_impossible;
    struct recovery_options options;
};

/* In namespace_restore.c. The caller must be known to manage the namespace. */
MUST_CHECK json_t *catalog_restore_namespace(struct call *call, const struct place *place,
                                             struct namespace_restore request, struct error *err);
