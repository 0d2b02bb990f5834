/* Which of a snapshot's manifests are worth merging, and the snapshot that puts new ones in their place. */
#pragma once

#include "iceberg/manifest_merge.h"

/* Manifests that may be merged with one another. */
struct manifest_family {
    int32_t spec_id;
    int64_t content;
    struct buffer *refs; /* of pointers */
    size_t count;
    int64_t bytes;
    struct manifest_family *next;
};

/* Whether main could be fast-forwarded to another branch or a staged write, which a new snapshot on main
 * would prevent. */
bool rewrite_strands_branch(const struct metadata *table);

/* Refuses a snapshot that no other could follow without a loss. */
MUST_CHECK bool rewrite_check(const struct metadata *table, const json_t *parent,
                              const struct manifest_list *list, struct error *err);

/* Those with at least two small manifests, or with `takes_all` every manifest. They borrow the list. */
struct manifest_family *rewrite_families(struct arena *arena, const struct manifest_list *list,
                                         int64_t target_bytes, bool takes_all);

/* Whether it is as large as a new one can be, though its stored size does not show that. */
bool rewrite_finds_full(const struct manifest *manifest);

/* About how many fewer there would be after a merge. */
int64_t rewrite_gain(size_t count, int64_t bytes, int64_t target_bytes);

/* Manifests that are written, and those that they replace. It lives in an arena, and borrows the latter. */
struct manifest_swap {
    int32_t format_version;
    struct map *replaced; /* refs by path */
    size_t replaced_count;
    struct buffer *created; /* of struct new_manifest */
    size_t created_count;
    int64_t replaced_bytes;
    int64_t created_bytes;
    int64_t file_count;
};

struct manifest_swap *manifest_swap_new(struct arena *arena, const struct metadata *table);
void manifest_swap_remove(struct manifest_swap *swap, const struct manifest_ref *ref);
void manifest_swap_add(struct manifest_swap *swap, const struct new_manifest *made);

/* Whether the list, perhaps a later one, has each replaced manifest once, with what its files inherited. */
bool manifest_swap_applies(const struct manifest_swap *swap, const struct metadata *table,
                           const struct manifest_list *list);

struct replace_snapshot {
    int64_t id;
    int64_t now_ms;
    const char *list_path;

    /* Results, which live in the arena. */
    struct bytes list;
    json_t *updates;
};

/* For a parent that has passed rewrite_check, and to whose list the swap applies. */
MUST_CHECK bool manifest_swap_snapshot(const struct manifest_swap *swap, struct arena *arena,
                                       const struct metadata *table, const json_t *parent,
                                       const struct manifest_list *list, struct replace_snapshot *snapshot,
                                       struct error *err);
