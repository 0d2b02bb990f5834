/* What a request to plan a scan asks for: which snapshots, which rows and which statistics. */
#pragma once

#include "iceberg/filter.h"

/* One of the table's specs, and the filter's meaning for it. */
struct scan_spec {
    const struct partitioning *partitioning;
    struct projection projection;
    struct value *values; /* room for one partition's */
};

struct table_scan {
    struct arena *arena;
    const struct metadata *table;
    const struct item **snapshots; /* one at most, unless it is incremental: then the appends, oldest first */
    size_t snapshot_count;
    bool is_incremental;
    const struct filter *filter;
    bool is_filtered;
    struct map *stats_columns; /* NULL if it wants none */
    int64_t min_rows;          /* 0 if it gave no hint */

    struct scope scope;
    const struct schema *current_schema;
    struct map *schemas;
    struct map *columns; /* of old schemas, newest first, as far as they have been searched */
    size_t schemas_searched;
    struct map *specs;
    size_t projection_room;
};

/*
 * The request with the snapshot and schemas that it means now, so that it means the same after later commits.
 * It lives in the arena.
 */
MUST_CHECK json_t *table_scan_pin(struct arena *arena, const struct metadata *table, json_t *request,
                                  struct error *err);

/* From a pinned request. It lives in the arena, and borrows the table and the request. */
MUST_CHECK struct table_scan *table_scan_new(struct arena *arena, const struct metadata *table,
                                             const json_t *pinned, struct error *err);

MUST_CHECK const struct scan_spec *table_scan_spec(struct table_scan *scan, int32_t spec_id,
                                                   struct error *err);

/* The column as the newest schema that has it describes it; NULL if none does. */
const struct column *table_scan_column(struct table_scan *scan, int64_t id);

/* `*is_needed` says whether the manifest may have files for the scan. */
MUST_CHECK bool table_scan_needs(struct table_scan *scan, const struct manifest_ref *ref, bool *is_needed,
                                 struct error *err);
