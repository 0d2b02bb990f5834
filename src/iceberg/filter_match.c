/* Whether rows may match a filter, given a file's metrics, a partition's values or a manifest's summaries. */
#include <string.h>
#include <sys/param.h>

#include "iceberg/filter.h"

/* As in Java, bounds are not compared with a larger set. */
#define MOST_LITERALS_FOR_BOUNDS 200

#define UUID_HALF_BYTES 8

/*
 * Java orders UUIDs as two signed numbers, and the format as bytes. Bounds from either hold in the other's
 * order if their first halves have the same sign, but only those halves do.
 */
static void widen_uuid_bounds(struct extent *extent)
{
    if (!extent->lower.form || !extent->upper.form || value_compare(extent->lower, extent->upper) > 0)
        extent->lower = extent->upper = (struct value){0};
    else
        extent->is_coarse = value_compare(extent->lower, extent->upper) != 0;
}

struct extent extent_between(enum type_kind kind, struct bytes lower, struct bytes upper)
{
    struct extent extent = {value_from_bound(kind, lower), value_from_bound(kind, upper)};

    /* Old writers let a NaN into the bounds, and then neither is reliable. */
    if (value_is_nan(extent.lower))
        extent.lower = (struct value){0};
    if (kind == TYPE_UUID)
        widen_uuid_bounds(&extent);
    extent.has_no_nan = value_form_of(kind) != VALUE_REAL;
    return extent;
}

static struct extent bounds_of_column(const struct content_file *file, int32_t column_id, enum type_kind kind)
{
    return extent_between(kind, file_bound(file, FILE_LOWER_BOUNDS, column_id),
                          file_bound(file, FILE_UPPER_BOUNDS, column_id));
}

static void add_counts(struct extent *extent, const struct content_file *file, int32_t column_id)
{
    int64_t values = file_count(file, FILE_VALUE_COUNTS, column_id);
    int64_t nulls = file_count(file, FILE_NULL_COUNTS, column_id);
    int64_t nans = file_count(file, FILE_NAN_COUNTS, column_id);

    extent->has_no_null = nulls == 0;
    extent->has_no_nan |= nans == 0;
    extent->has_only_null = values >= 0 && nulls == values;
    extent->has_only_nan = values >= 0 && nans == values;
    extent->has_no_number = extent->has_only_null || extent->has_only_nan;
}

struct extent extent_of_column(const struct content_file *file, int32_t column_id, enum type_kind kind)
{
    struct extent extent = bounds_of_column(file, column_id, kind);

    add_counts(&extent, file, column_id);
    return extent;
}

/* Whether `a` may be below `b`, or else equal to it. One of them is a bound of the extent. */
static bool may_precede(const struct extent *extent, struct value a, struct value b, bool or_equal)
{
    if (!a.form || !b.form)
        return true;
    if (extent->is_coarse)
        return memcmp(a.bytes.data, b.bytes.data, UUID_HALF_BYTES) <= 0;
    return or_equal ? value_at_most(a, b) : value_compare(a, b) < 0;
}

bool extents_overlap(const struct extent *a, const struct extent *b)
{
    const struct extent *coarser = a->is_coarse ? a : b;

    return !a->lower.form || !a->upper.form || !b->lower.form || !b->upper.form ||
           (may_precede(coarser, a->lower, b->upper, true) && may_precede(coarser, b->lower, a->upper, true));
}

/* The first literal that the lower bound does not rule out; NULL if there is none. */
static const struct value *first_literal_from(const struct filter *predicate, const struct extent *extent)
{
    size_t low = 0;
    size_t high = predicate->literal_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (may_precede(extent, extent->lower, predicate->literals[middle], true))
            high = middle;
        else
            low = middle + 1;
    }
    return low < predicate->literal_count ? &predicate->literals[low] : NULL;
}

static bool may_have_a_literal(const struct filter *predicate, const struct extent *extent)
{
    const struct value *literal = first_literal_from(predicate, extent);

    return literal && may_precede(extent, *literal, extent->upper, true);
}

static bool has_only_a_literal(const struct filter *predicate, const struct extent *extent)
{
    const struct value *literal = first_literal_from(predicate, extent);
    const struct value *end = predicate->literals + predicate->literal_count;

    if (!extent->has_no_null || !extent->has_no_nan || !extent->lower.form || !extent->upper.form ||
        value_compare(extent->lower, extent->upper) != 0)
        return false;
    /* Past the other zero. */
    if (literal && literal + 1 < end && value_compare(*literal, extent->lower) < 0)
        literal++;
    return literal && value_compare(*literal, extent->lower) == 0;
}

/* How the start of a bound compares with a prefix. */
static int compare_start(struct value bound, struct value prefix)
{
    bound.bytes.length = MIN(bound.bytes.length, prefix.bytes.length);
    return value_compare(bound, prefix);
}

static bool may_start_with(const struct extent *extent, struct value prefix)
{
    return !extent->lower.form || (compare_start(extent->lower, prefix) <= 0 &&
                                   (!extent->upper.form || compare_start(extent->upper, prefix) >= 0));
}

static bool all_start_with(const struct extent *extent, struct value prefix)
{
    return extent->has_no_null && extent->lower.form && extent->upper.form &&
           compare_start(extent->lower, prefix) == 0 && compare_start(extent->upper, prefix) == 0;
}

static bool extent_allows(const struct filter *predicate, const struct extent *extent)
{
    const struct value *literal = predicate->literals;

    if (predicate->takes_unordered && !(extent->has_no_null && extent->has_no_nan))
        return true;
    switch (predicate->op) {
    case OP_IS_NULL:
        return !extent->has_no_null;
    case OP_NOT_NULL:
        return !extent->has_only_null;
    case OP_IS_NAN:
        return !extent->has_no_nan && !extent->has_only_null;
    case OP_NOT_NAN:
        return !extent->has_only_nan;
    case OP_LT:
    case OP_LT_EQ:
        return !extent->has_no_number &&
               may_precede(extent, extent->lower, *literal, predicate->op == OP_LT_EQ);
    case OP_GT:
    case OP_GT_EQ:
        return !extent->has_no_number &&
               may_precede(extent, *literal, extent->upper, predicate->op == OP_GT_EQ);
    case OP_EQ:
        return !extent->has_no_number && may_have_a_literal(predicate, extent);
    case OP_IN:
        return !extent->has_no_number && (predicate->literal_count > MOST_LITERALS_FOR_BOUNDS ||
                                          !extent->lower.form || may_have_a_literal(predicate, extent));
    case OP_NOT_EQ:
    case OP_NOT_IN:
        return !has_only_a_literal(predicate, extent);
    case OP_STARTS_WITH:
        return predicate->transform.kind != TRANSFORM_IDENTITY ||
               (!extent->has_no_number && may_start_with(extent, *literal));
    default:
        return !all_start_with(extent, *literal);
    }
}

typedef bool predicate_test(const struct filter *predicate, const void *facts);

static bool allows(const struct filter *filter, predicate_test *test, const void *facts)
{
    switch (filter->op) {
    case OP_AND:
        return allows(filter->left, test, facts) && allows(filter->right, test, facts);
    case OP_OR:
        return allows(filter->left, test, facts) || allows(filter->right, test, facts);
    case OP_TRUE:
    case OP_FALSE:
    case OP_UNKNOWN:
        return filter->op != OP_FALSE;
    default:
        return test(filter, facts);
    }
}

static bool wraps_in_java(enum type_kind kind, struct value truncated)
{
    return truncated.form && (kind == TYPE_INT || kind == TYPE_LONG) &&
           truncated.integer < (kind == TYPE_INT ? INT32_MIN : INT64_MIN);
}

/* Bounds alone rule out most files, and then the counts need not be looked up. */
static bool file_allows(const struct filter *predicate, const void *file)
{
    struct transform transform = predicate->transform;
    enum type_kind kind = predicate->subject_kind;
    struct extent extent = {0};

    if (transform_keeps_order(transform)) {
        extent = bounds_of_column(file, predicate->subject, kind);
        extent.lower = transform_apply(transform, kind, extent.lower);
        extent.upper = transform_apply(transform, kind, extent.upper);
        if (wraps_in_java(kind, extent.lower))
            extent.lower = extent.upper = (struct value){0};
        if (!extent_allows(predicate, &extent))
            return false;
    }
    add_counts(&extent, file, predicate->subject);
    extent.has_no_null &= transform_keeps_order(transform);
    return extent_allows(predicate, &extent);
}

bool filter_allows_file(const struct filter *filter, const struct content_file *file)
{
    if (file->numbers[FILE_RECORD_COUNT] <= 0)
        return file->numbers[FILE_RECORD_COUNT] < 0;
    return allows(filter, file_allows, file);
}

/* As in Java, a null is below every value and a NaN above. */
static bool partition_allows(const struct filter *predicate, const void *values)
{
    struct value value = ((const struct value *)values)[predicate->subject];
    bool is_null = !value.form;
    bool is_nan = value_is_nan(value);
    struct extent extent = {value, value, !is_null, !is_nan, is_null, is_nan, is_null};

    if (is_null && (predicate->op == OP_LT || predicate->op == OP_LT_EQ))
        return true;
    return predicate->op == OP_IN ? !is_null && may_have_a_literal(predicate, &extent)
                                  : extent_allows(predicate, &extent);
}

bool filter_allows_partition(const struct filter *projected, const struct value *values)
{
    return allows(projected, partition_allows, values);
}

static bool partition_doubts(const struct filter *predicate, const void *values)
{
    struct value value = ((const struct value *)values)[predicate->subject];

    return (predicate->op >= OP_IS_NAN && !value.form) || (predicate->op >= OP_LT && value_is_nan(value)) ||
           partition_allows(predicate, values);
}

bool filter_doubts_partition(const struct filter *projected, const struct value *values)
{
    return allows(projected, partition_doubts, values);
}

/* Bounds are optional, so their absence shows something only beside a null or a NaN. */
static bool summaries_allow(const struct filter *predicate, const void *summaries)
{
    const struct field_summary *summary = (const struct field_summary *)summaries + predicate->subject;
    struct extent extent = extent_between(predicate->subject_kind, summary->lower, summary->upper);

    extent.has_no_null = summary->contains_null == 0;
    extent.has_no_nan |= summary->contains_nan == 0;
    extent.has_no_number =
        !summary->lower.data && (summary->contains_null == 1 || summary->contains_nan == 1);
    extent.has_only_null = extent.has_no_number && extent.has_no_nan;
    extent.has_only_nan = extent.has_no_number && extent.has_no_null;
    return extent_allows(predicate, &extent);
}

bool filter_allows_summaries(const struct filter *projected, const struct field_summary *summaries)
{
    return allows(projected, summaries_allow, summaries);
}
