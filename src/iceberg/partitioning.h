/* A partition spec with the types of its fields, and the values of one partition. */
#pragma once

#include "iceberg/metadata.h"
#include "iceberg/transform.h"

struct partition_field {
    int32_t id;
    int32_t source_id;
    const char *name;
    struct transform transform;
    struct type type; /* of its values; unknown if that was lost with its source column */
};

struct partitioning {
    int32_t spec_id;
    struct partition_field *fields;
    size_t count;
    struct map *fields_by_id;
    bool is_partitioned; /* some field is not void */
    bool lacks_a_source; /* in either schema */
};

/* A source column is looked for in `schema`, then in `other`, which may be NULL. It lives in the arena. */
MUST_CHECK const struct partitioning *partitioning_of(struct arena *arena, const struct metadata *table,
                                                      int32_t spec_id, const struct schema *schema,
                                                      const struct schema *other, struct error *err);

struct partition_cell {
    int32_t field_id;
    struct value value;
};

void partition_sort_cells(struct partition_cell *cells, size_t count);

/* Bytes that are equal for equal partitions, however a writer ordered or widened the fields. Sorts the cells.
 */
void partition_pack(struct partition_cell *cells, size_t count, struct buffer *out);

/* One value for each field, borrowed from `packed`. Fails if one is not of its field's type. */
MUST_CHECK bool partition_values(const struct partitioning *partitioning, struct bytes packed,
                                 struct value *values, struct error *err);

/* As an array. */
void partition_add_json(struct buffer *out, const struct partitioning *partitioning,
                        const struct value *values);
