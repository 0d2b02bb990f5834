/* The transforms of partition and sort fields. A `field` has "transform" and "source-id". */
#pragma once

#include "iceberg/schema.h"
#include "iceberg/value.h"

enum transform_kind {
    TRANSFORM_IDENTITY,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_VOID,
    TRANSFORM_UNKNOWN,
};

struct transform {
    enum transform_kind kind;
    int32_t width; /* of a bucket or truncate */
};

/* One with a width out of range is unknown. */
struct transform transform_parse(const char *text);

bool transform_takes(struct transform transform, enum type_kind source);
bool transform_keeps_order(struct transform transform);
struct type transform_result(struct transform transform, struct type source);

/* Null for null, and where the transform is void, unknown or does not take the type. Integers do not wrap. */
struct value transform_apply(struct transform transform, enum type_kind source, struct value value);

/* Checks the width of the transform in a copy of a field, and writes a known one in the standard way. */
MUST_CHECK bool transform_tidy(json_t *field, struct error *err);

/* A file may hold transforms of a later specification, but no engine could write to a new table with one. */
MUST_CHECK bool transform_require_known(const json_t *field, struct error *err);

/* Requires a source column of a type that the transform takes. */
MUST_CHECK bool transform_check_source(const json_t *field, const struct schema *schema, struct error *err);

bool transform_is_void(const json_t *field);
