/* What a snapshot's manifests hold, and which of its partitions would gain from compaction. */
#pragma once

#include "iceberg/manifest.h"
#include "iceberg/partition_tally.h"

#define CENSUS_WORST_PARTITIONS 100
#define CENSUS_SIZE_CLASSES 10

/* The least size in each class. */
extern const int64_t census_size_classes[CENSUS_SIZE_CLASSES];

struct file_totals {
    int64_t count;
    int64_t bytes;
    int64_t records;
};

struct worst_partition {
    struct partition_sums sums;
    bool needs_compaction;
    bool has_too_many_deletes;
    int32_t spec_id;
    const char *values; /* a JSON object; NULL if it would be too long */
};

struct census {
    int64_t target_file_bytes;
    struct file_totals data, small, by_size[CENSUS_SIZE_CLASSES];
    struct file_totals position_deletes, equality_deletes, deletion_vectors;
    struct file_totals data_manifests, delete_manifests;
    bool has_valueless_equality_deletes; /* in a partition with no values, or only nulls */

    int64_t partitions;
    int64_t partitions_to_compact;
    struct partition_excess {
        int64_t partitions;
        int64_t files;
        int64_t files_after;
    } too_small, too_deleted;
    struct worst_partition worst[CENSUS_WORST_PARTITIONS]; /* worst first */
    size_t worst_count;

    struct arena *arena;
    const struct metadata *table;
    struct partition_tally tally;
    bool is_first_pass;
};

/* `room` is as for partition_tally_in. */
struct census *census_new(struct arena *arena, const struct metadata *table, struct buffer *room);

/* Give it every manifest, with its number in the list, and again for as long as census_end_pass is true. */
void census_count(struct census *census, size_t number, const struct manifest_ref *ref,
                  const struct manifest *manifest);
bool census_end_pass(struct census *census);

/* Last, the worst partitions' values are read from the few manifests that it still wants. */
bool census_wants(const struct census *census, size_t number);
MUST_CHECK bool census_read_values(struct census *census, size_t number, const struct manifest_ref *ref,
                                   const struct manifest *manifest, struct error *err);

/* A positive number from the table's properties. */
int64_t census_property(const struct metadata *table, const char *name, int64_t fallback);

/* How many files of the target size hold that many bytes. */
int64_t census_files_for(int64_t bytes, int64_t target_bytes);
