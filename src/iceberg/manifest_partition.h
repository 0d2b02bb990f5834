/* Partitions as a new manifest and its list hold them. `values` has one value for each field of the spec. */
#pragma once

#include "iceberg/manifest_list.h"
#include "iceberg/partitioning.h"

/* Refuses a spec whose values cannot be written so that every engine reads them as before. */
MUST_CHECK bool partition_check_writable(const struct partitioning *partitioning, struct error *err);

/* As partition_values, but it also fails for a value that would not be written exactly. */
MUST_CHECK bool partition_exact_values(const struct partitioning *partitioning, struct bytes packed,
                                       struct value *values, struct error *err);

/* The JSON of an Avro record. */
const char *partition_avro_type(struct arena *arena, const struct partitioning *partitioning);
void partition_add_avro(struct buffer *out, const struct partitioning *partitioning,
                        const struct value *values);

/* Bytes that sort as the partitions do, field by field, with nulls first. */
void partition_add_sort_key(struct buffer *out, const struct partitioning *partitioning,
                            const struct value *values);

/* The least and greatest value of each field. */
struct partition_ranges;

struct partition_ranges *partition_ranges_new(struct arena *arena, const struct partitioning *partitioning);
void partition_ranges_widen(struct partition_ranges *ranges, const struct value *values);

/* Gives the ref its summaries, which live in the arena. */
void partition_ranges_summarize(const struct partition_ranges *ranges, struct arena *arena,
                                struct manifest_ref *ref);
