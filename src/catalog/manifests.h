/*
 * A table's manifest lists and manifests, from the cache or the store. A file that is missing, damaged or
 * outside the table's locations is ERR_UNPROCESSABLE, and the message names it.
 */
#pragma once

#include "catalog/metadata_files.h"
#include "iceberg/manifest.h"

/* `snapshot` is its JSON. The list lasts as long as the arena and that JSON. */
MUST_CHECK const struct manifest_list *manifests_of_snapshot(struct call *call, const struct table *table,
                                                             struct arena *arena, const json_t *snapshot,
                                                             struct error *err);

/* Whether a failure of one of these was for a file that does not exist. */
bool manifests_were_missing(const struct error *err);

struct manifest_visitor {
    /* False ends the visit: as a failure if it set an error. The manifest lasts only for the call. */
    bool (*visit)(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                  struct error *err);
    void *context;
};

/* Visits them in order, on this thread. A few at a time are fetched and decoded in parallel. */
MUST_CHECK bool manifests_visit(struct call *call, const struct table *table,
                                const struct manifest_ref *const *refs, size_t count,
                                struct manifest_visitor visitor, struct error *err);
