/* A commit to one table or view: requirements to check, and updates to apply. */
#pragma once

#include "iceberg/metadata.h"

/* Borrows from the request. */
struct commit {
    enum metadata_kind kind;
    const json_t *requirements; /* an array, or NULL */
    const json_t *updates;      /* an array */
    bool creates;               /* it carries assert-create */
    bool adds_snapshots;
    bool skips_repeats; /* a snapshot that is there, with the same manifest list, is not added again */
};

/* Reads a CommitTableRequest or CommitViewRequest, but for its identifier. Refuses unknown actions and
 * requirements. */
MUST_CHECK bool commit_parse(enum metadata_kind kind, const json_t *request, struct commit *commit,
                             struct error *err);

/* Whether it adds a snapshot that `current`, which may be NULL, has with the same id and manifest list. */
bool commit_repeats_snapshot(const struct commit *commit, const struct metadata *current);

/* Its value in the summary of the first added snapshot that has it, or NULL. */
const char *commit_summary_value(const struct commit *commit, const char *name);

/*
 * A parent or cherry-picked source of a snapshot that the commit adds, which neither it nor `base` has; else
 * -1. `base` may be NULL.
 */
int64_t commit_missing_source(const struct commit *commit, const struct metadata *base);

/*
 * Checks the requirements, applies the updates and validates the result. Returns a new reference: to `base`
 * itself if nothing changed. `base` and `base_file`, its file's location, are NULL for a table that does not
 * exist yet. A failed requirement or another lost race is ERR_COMMIT_FAILED; any other failure is a 400.
 * The request is left unchanged, so it can be applied again to a newer base.
 */
MUST_CHECK struct metadata *commit_apply(const struct commit *commit, struct metadata *base,
                                         const char *base_file, int64_t now_ms, struct error *err);
