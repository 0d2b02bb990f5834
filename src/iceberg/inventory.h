/* The snapshots and statistics files that a table's metadata names. */
#pragma once

#include "iceberg/metadata.h"

/* A new object with the id of every snapshot as a key. */
json_t *snapshot_id_set(const struct metadata *table);

struct snapshot_name {
    int64_t id;
    const char *manifest_list; /* NULL if it names its manifests itself */
};

size_t snapshot_count(const struct metadata *table);
struct snapshot_name snapshot_name_at(const struct metadata *table, size_t index);

/* A new object. */
json_t *snapshot_json_at(const struct metadata *table, size_t index);

struct sized_file {
    const char *path;
    int64_t size;
};

struct sized_files {
    struct sized_file *items;
    size_t count;
};

/* Of both kinds, in the arena. */
struct sized_files statistics_files(struct arena *arena, const struct metadata *table);
