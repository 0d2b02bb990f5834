/* The files that snapshots reach: manifest lists, manifests, and data and delete files. */
#pragma once

#include "iceberg/manifest.h"
#include "maintenance/job.h"

/* `path` is as its writer spelt it, and lasts for the call. */
typedef bool reach_visitor(void *context, const char *path, int64_t size, struct error *err);

struct reach {
    struct job *job;
    const char *phase;
    bool forgives_missing; /* an earlier attempt may have deleted some of these */
    struct map *seen;      /* lists and manifests, by their exact paths */
    struct buffer *found;  /* a `struct manifest_ref *` for each manifest, once, in the order found */
    size_t manifests_read;
    struct allowance *allowance;
};

struct reach reach_begin(struct job *job, const char *phase);

/* Reads the lists that it has not seen, but for the snapshots whose ids are `left_out`, and visits each. */
MUST_CHECK bool reach_lists(struct reach *reach, const struct metadata *table, const struct map *left_out,
                            reach_visitor *visit, void *context, struct error *err);

size_t reach_manifest_count(const struct reach *reach);
const struct manifest_ref *reach_manifest_at(const struct reach *reach, size_t index);

/* Forgets the unread manifests for which `is_unwanted` is true. */
void reach_drop_manifests(struct reach *reach, bool (*is_unwanted)(void *context, const char *path),
                          void *context);

/* Reads the manifests that it has found since it last did, and visits their live files. */
MUST_CHECK bool reach_files(struct reach *reach, reach_visitor *visit, void *context, struct error *err);
