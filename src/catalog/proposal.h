/* A table's next version, on its way to becoming the current one. */
#pragma once

#include "catalog/metadata_files.h"
#include "store/tables.h"

struct proposal {
    const struct warehouse *warehouse;
    struct table_row before; /* its id is NULL if the name is vacant */
    struct table_write write;
    struct metadata *base;      /* NULL unless `next` was built on it */
    struct metadata *next;      /* NULL if nothing changes */
    const char *fresh_location; /* a canonical default location, which cannot hold files yet */
    const char *file_mark;      /* the last 12 digits of the UUID in its file's name; NULL for random ones */
    bool registers;             /* the file exists, and the row already points at it */
    bool finishes_staging;      /* it is a commit that creates the table */
    struct metadata_file file;
    bool wrote_file;
    struct table result;
};

/* One that changes nothing yet. At a vacant place it has a new live row, owned by the caller. */
MUST_CHECK bool proposal_start(struct call *call, const struct place *place, struct proposal *proposal,
                               struct error *err);

/*
 * Writes the files, then swaps every pointer or none, and fills in the results. Each proposal that has a next
 * version must have passed the gate. `change_id` may be NULL.
 */
MUST_CHECK bool proposals_apply(struct call *call, struct proposal *proposals, size_t count,
                                const char *change_id, struct error *err);

/* Makes the one change to the database, once the files are written. */
struct swapper {
    bool (*swap)(struct call *call, const struct proposal *proposals, size_t count, const void *context,
                 struct error *err);
    const void *context;
};

MUST_CHECK bool proposals_apply_by(struct call *call, struct proposal *proposals, size_t count,
                                   struct swapper swapper, struct error *err);

/* For a swapper. `more` is NULL, or further fields for the new version's event. */
void proposal_add_events(struct change *change, const struct proposal *proposal, const json_t *more);
