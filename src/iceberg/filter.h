/*
 * A scan's filter, bound to columns and with its negations pushed down to the predicates. It only ever says
 * whether rows may match, so whatever is in doubt may.
 */
#pragma once

#include "iceberg/content_file.h"
#include "iceberg/manifest_list.h"
#include "iceberg/partitioning.h"

#define FILTER_MAX_PREDICATES 10000

/* Each is next to its negation. */
enum filter_op {
    OP_TRUE,
    OP_FALSE,
    OP_AND,
    OP_OR,
    OP_IS_NULL,
    OP_NOT_NULL,
    OP_IS_NAN,
    OP_NOT_NAN,
    OP_LT,
    OP_GT_EQ,
    OP_GT,
    OP_LT_EQ,
    OP_EQ,
    OP_NOT_EQ,
    OP_STARTS_WITH,
    OP_NOT_STARTS_WITH,
    OP_IN,
    OP_NOT_IN,
    OP_UNKNOWN, /* only the engine can evaluate it */
};

static inline enum filter_op op_negated(enum filter_op op)
{
    return op == OP_UNKNOWN ? op : op ^ 1;
}

struct filter {
    enum filter_op op;
    const struct filter *left; /* of AND and OR */
    const struct filter *right;

    int32_t subject; /* a column's id; after projection, a partition field's position */
    enum type_kind subject_kind;
    struct transform transform;
    struct value *literals; /* sorted and distinct */
    size_t literal_count;
    bool takes_unordered; /* a null or a NaN matches: "not x < 1" is more than "x >= 1" */

    json_t *written; /* the predicate in the client's own words */
    bool is_negated; /* compared with those words */
};

/* What names mean in a scan. */
struct scope {
    const struct schema *schema;
    const struct schema *other; /* one that the client may have had in mind; may be NULL */
    bool is_case_sensitive;
    struct arena *arena;
    struct map *folded_names[2]; /* made when first needed */
};

/* NULL if neither schema has it. `*is_ambiguous` if they disagree about what it is. */
const struct column *scope_find(struct scope *scope, const char *name, bool *is_ambiguous);
const struct column *scope_find_other(struct scope *scope, const char *name);

/* It lives in the scope's arena, and borrows from the JSON. */
MUST_CHECK const struct filter *filter_parse(struct scope *scope, json_t *json, struct error *err);

/* Sorts a predicate's literals and drops repeats. A set of one becomes a comparison. */
void filter_settle_literals(struct filter *predicate);

/* Both have the filter's ANDs and ORs, and below them a filter on partitions for each of its predicates. */
struct projection {
    const struct filter *some_match; /* true where a row may match the predicate */
    const struct filter *some_fail;  /* true where a row may not */
};

/* `*room` limits the predicates and literals made, after which it prunes less. */
struct projection filter_project(struct arena *arena, const struct filter *filter,
                                 const struct partitioning *partitioning, size_t *room);

bool filter_allows_file(const struct filter *filter, const struct content_file *file);

/* These take a projected filter. */
bool filter_allows_partition(const struct filter *projected, const struct value *values);
bool filter_allows_summaries(const struct filter *projected, const struct field_summary *summaries);

/* As filter_allows_partition, but no comparison rules out a null or a NaN. */
bool filter_doubts_partition(const struct filter *projected, const struct value *values);

/* What is left of the filter for the rows of one partition, in the client's own words. A new reference. */
json_t *filter_residual(const struct filter *filter, struct projection projection,
                        const struct value *values);

/* What is known of a column's values. A bound that is not known is null. */
struct extent {
    struct value lower;
    struct value upper;
    bool has_no_null;
    bool has_no_nan;
    bool has_only_null;
    bool has_only_nan;
    bool has_no_number; /* each value is null or NaN */
    bool is_coarse;     /* only the first halves of the bounds, which are UUIDs, hold */
};

/* From bounds in their binary form. */
struct extent extent_between(enum type_kind kind, struct bytes lower, struct bytes upper);
struct extent extent_of_column(const struct content_file *file, int32_t column_id, enum type_kind kind);

/* Whether some value may lie within both pairs of bounds. */
bool extents_overlap(const struct extent *a, const struct extent *b);
