/* Going back to an earlier version of a table or view, by going forward to one that looks like it. */
#pragma once

#include "iceberg/metadata.h"

/* These live in the arena. */
struct restore_notes {
    json_t *changes;   /* an object, as the management API shows it */
    json_t *lost_refs; /* the names of branches and tags whose snapshots have gone */
    json_t *snapshots; /* those that a ref was moved to */
    bool revives;      /* the main branch's had been removed */
};

/*
 * The version after `base` that has the schema, partitioning, sort order, refs, properties and location of
 * `target`, or a view's query and properties. It lowers no sequence number, row id or column id, and keeps
 * later snapshots, unless a later partition spec does not fit that schema.
 * Returns a new reference: to `base` itself if nothing differs. Fails with ERR_CONFLICT.
 */
MUST_CHECK struct metadata *metadata_restore(struct arena *arena, struct metadata *base,
                                             const char *base_file, const struct metadata *target,
                                             int64_t now_ms, struct restore_notes *notes, struct error *err);
