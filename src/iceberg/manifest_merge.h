/* Merges manifests of one spec and content into new ones, in the order of their partitions. */
#pragma once

#include "iceberg/manifest_write.h"

/* A new manifest ends here whatever its stored size, so that it stays easy to read. */
#define MERGE_MOST_EXPANDED_BYTES ((size_t)64 << 20)

struct merge_sizes {
    size_t target_bytes; /* of a new manifest */
    size_t group_bytes;  /* of the files, compressed, that are sorted together */
};

struct manifest_sink {
    /* Gives `made` its path, and keeps it. `stored` lasts only for the call. */
    bool (*store)(void *context, struct bytes stored, struct new_manifest *made, struct error *err);
    void *context;
    struct arena *arena; /* for what `made` points at */
};

struct manifest_merge;

/* It lives in the arena. */
struct manifest_merge *manifest_merge_new(struct arena *arena, const struct manifest_layout *layout,
                                          struct merge_sizes sizes, struct manifest_sink sink);

/* Takes the live files of a manifest that has passed manifest_layout_check. */
MUST_CHECK bool manifest_merge_add(struct manifest_merge *merge, const struct manifest_ref *ref,
                                   const struct manifest *manifest, struct error *err);

/* Stores what is left. Only the last manifest is small. */
MUST_CHECK bool manifest_merge_finish(struct manifest_merge *merge, struct error *err);
