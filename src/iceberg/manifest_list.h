/* The manifests of a snapshot. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

#define NOT_RECORDED (-1)

/* Of one partition field, in the order of the spec. A bound that is absent has NULL data. */
struct field_summary {
    int8_t contains_null; /* 0, 1 or NOT_RECORDED */
    int8_t contains_nan;
    struct bytes lower;
    struct bytes upper;
};

/* Any number but the last three may be NOT_RECORDED. */
struct manifest_ref {
    const char *path; /* as the writer spelt it */
    int64_t length;
    int64_t spec_id;
    int64_t added_snapshot_id;
    int64_t added_files;
    int64_t existing_files;
    int64_t deleted_files;
    int64_t added_rows;
    int64_t existing_rows;
    int64_t deleted_rows;
    int64_t first_row_id;
    int64_t content; /* 0 for data, 1 for deletes */
    int64_t sequence_number;
    int64_t min_sequence_number;
    bool is_encrypted;
    bool has_summaries; /* though perhaps of no fields */
    const struct field_summary *summaries;
    size_t summary_count;
};

struct manifest_list {
    const struct manifest_ref *refs;
    size_t count;
    size_t footprint;
    bool may_be_cut;
    size_t stored_length;
    bool has_unknown_fields; /* with values, which are not kept */
};

/* It lives in the arena. Damage is ERR_UNPROCESSABLE. `payer` may be NULL. */
MUST_CHECK const struct manifest_list *manifest_list_read(struct arena *arena, struct allowance *payer,
                                                          struct bytes stored, struct deadline deadline,
                                                          struct error *err);

/* Avro has no end mark, so only the snapshot's totals can show that its list was cut between two blocks. */
MUST_CHECK bool manifest_list_check(const struct manifest_list *list, const json_t *snapshot,
                                    struct error *err);

/* For a snapshot of format version 1 that has "manifests" in place of a list. Borrows the paths. */
const struct manifest_list *manifest_list_of_paths(struct arena *arena, const json_t *paths);

/* Its added and existing files, or NOT_RECORDED. */
int64_t manifest_ref_live_files(const struct manifest_ref *ref);
