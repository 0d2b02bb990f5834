/*
 * A manifest's live files, packed in runs of one partition. It is immutable and owes nothing to the list that
 * names it: what its files inherit from there is added as they are read.
 */
#pragma once

#include "iceberg/content_file.h"
#include "iceberg/manifest_list.h"
#include "iceberg/partitioning.h"

#define MANIFEST_MAX_BYTES ((size_t)512 << 20)

struct manifest_run_start {
    uint32_t offset;
    uint32_t first_file;
};

struct manifest {
    char *packed;
    size_t packed_length;
    struct manifest_run_start *runs;
    size_t run_count;
    size_t file_count;
    size_t entry_count; /* with the deleted ones */
    size_t stored_length;
    size_t expanded_length;
    int32_t spec_id; /* in its header */
    int32_t *partition_field_ids;
    size_t partition_field_count;
    char *first_path;
    unsigned contents; /* a bit for each content that its files have */
    bool lacks_sequence_numbers;
    bool has_unknown_fields; /* with values, which are not kept */
    size_t footprint;
};

/* Damage is ERR_UNPROCESSABLE. `payer` may be NULL. */
MUST_CHECK struct manifest *manifest_read(struct allowance *payer, struct bytes stored,
                                          struct deadline deadline, struct error *err);
void manifest_free(struct manifest *manifest);

/* Refuses a manifest that is not what its list says, such as one that was cut between two blocks. */
MUST_CHECK bool manifest_check(const struct manifest *manifest, const struct manifest_ref *ref,
                               struct error *err);

/* Refuses one that lacks a field of the spec. */
MUST_CHECK bool manifest_check_spec(const struct manifest *manifest, const struct partitioning *partitioning,
                                    struct error *err);

int32_t manifest_spec_id(const struct manifest *manifest, const struct manifest_ref *ref);

struct manifest_run {
    struct bytes partition;
    size_t next_file; /* counted from the manifest's first */
    size_t end_file;

    const struct manifest *manifest;
    const struct manifest_ref *ref;
    struct avro_input files;
};

/* Several runs may have the same partition. */
struct manifest_run manifest_run_at(const struct manifest *manifest, const struct manifest_ref *ref,
                                    size_t index);

/* False at the end of the run. */
bool manifest_next_file(struct manifest_run *run, struct content_file *file);
