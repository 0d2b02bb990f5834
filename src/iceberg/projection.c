/* From a filter on rows to one on partitions, and to what is left of it within one partition. */
#include <unistr.h>

#include "iceberg/filter.h"

static const struct filter anything = {OP_TRUE};

/* Room is counted in literals. */
#define JOIN_COST 4

struct projector {
    struct arena *arena;
    const struct partitioning *partitioning;
    size_t *room;
};

static const struct filter *join(struct arena *arena, enum filter_op op, const struct filter *left,
                                 const struct filter *right)
{
    struct filter *joined = arena_alloc(arena, sizeof *joined);

    *joined = (struct filter){op, left, right};
    return joined;
}

/* Old Java releases put times before 1970 in the period after their own. */
static bool may_be_one_late(const struct filter *predicate, struct transform transform, struct value period)
{
    return transform.kind >= TRANSFORM_YEAR && period.integer < 0 &&
           !(transform.kind == TRANSFORM_DAY && predicate->subject_kind == TYPE_DATE);
}

static enum filter_op project_prefix(enum filter_op op, struct bytes prefix, int32_t width)
{
    size_t characters = u8_mbsnlen((const uint8_t *)prefix.data, prefix.length);

    if (characters < (size_t)width)
        return op;
    if (op == OP_STARTS_WITH)
        return OP_EQ;
    return characters == (size_t)width ? OP_NOT_EQ : OP_TRUE;
}

/* The test that a partition's value must pass, against the transformed literals. */
static enum filter_op project_op(const struct filter *predicate, struct transform transform)
{
    enum filter_op op = predicate->op;

    if (op == OP_EQ || op == OP_IN)
        return OP_IN;
    if (op == OP_NOT_EQ || op == OP_NOT_IN || !transform_keeps_order(transform))
        return OP_TRUE;
    if (op == OP_STARTS_WITH || op == OP_NOT_STARTS_WITH)
        return project_prefix(op, predicate->literals->bytes, transform.width);
    return op == OP_LT || op == OP_LT_EQ ? OP_LT_EQ : OP_GT_EQ;
}

static void project_literals(const struct filter *predicate, struct transform transform,
                             struct filter *projected)
{
    projected->op = project_op(predicate, transform);
    projected->literal_count = 0;
    for (size_t i = 0; projected->op != OP_TRUE && i < predicate->literal_count; i++) {
        struct value literal = predicate->literals[i];

        if (literal.form == VALUE_INTEGER)
            literal.integer += (predicate->op == OP_GT) - (predicate->op == OP_LT);
        literal = transform_apply(transform, predicate->subject_kind, literal);

        bool may_be_late = projected->op != OP_GT_EQ && may_be_one_late(predicate, transform, literal);
        if (!may_be_late || projected->op == OP_IN)
            projected->literals[projected->literal_count++] = literal;
        if (may_be_late)
            projected->literals[projected->literal_count++] = INTEGER_VALUE(literal.integer + 1);
    }
    filter_settle_literals(projected);
}

/* Java truncates the smallest integers into a partition near the largest. A long may once have been an int.
 */
static const struct filter *allow_wrapped(struct arena *arena, const struct filter *projected,
                                          const struct partition_field *field, enum type_kind kind)
{
    const struct filter *widened = projected;
    struct filter alone = *projected;

    alone.subject = 0;
    for (int bits = 32; bits <= (kind == TYPE_LONG ? 64 : 32); bits += 32) {
        __int128 least = -((__int128)1 << (bits - 1));
        struct value lowest = transform_apply(field->transform, kind, INTEGER_VALUE(least));

        if (lowest.integer == least || !filter_allows_partition(&alone, &lowest))
            continue;

        struct filter *wrapped = arena_alloc(arena, sizeof *wrapped);
        *wrapped = *projected;
        wrapped->op = OP_EQ;
        wrapped->literals = arena_alloc(arena, sizeof lowest);
        wrapped->literals[0] = INTEGER_VALUE(lowest.integer - 2 * least);
        wrapped->literal_count = 1;
        widened = join(arena, OP_OR, widened, wrapped);
    }
    return widened;
}

/* NULL if the field says nothing about the predicate. */
static const struct filter *project_onto(const struct projector *projector, const struct filter *predicate,
                                         const struct partition_field *field)
{
    struct transform transform = field->transform;
    enum type_kind kind = predicate->subject_kind;
    bool is_same =
        predicate->transform.kind == transform.kind && predicate->transform.width == transform.width;
    size_t cost = 2 * predicate->literal_count + 8;

    if (field->source_id != predicate->subject || transform.kind >= TRANSFORM_VOID ||
        (!is_same && predicate->transform.kind != TRANSFORM_IDENTITY) || !transform_takes(transform, kind) ||
        value_form_of(field->type.kind) !=
            value_form_of(transform_result(transform, (struct type){kind}).kind) ||
        *projector->room < cost)
        return NULL;
    *projector->room -= cost;

    struct filter *projected = arena_alloc(projector->arena, sizeof *projected);
    *projected = (struct filter){.op = predicate->op,
                                 .subject = (int32_t)(field - projector->partitioning->fields),
                                 .subject_kind = field->type.kind,
                                 .literals = predicate->literals,
                                 .literal_count = predicate->literal_count,
                                 .takes_unordered = predicate->takes_unordered};
    if (!predicate->literal_count)
        return projected;
    if (!is_same) {
        projected->literals = arena_array(projector->arena, struct value, 2 * predicate->literal_count);
        project_literals(predicate, transform, projected);
    }
    return transform.kind == TRANSFORM_TRUNCATE && (kind == TYPE_INT || kind == TYPE_LONG)
               ? allow_wrapped(projector->arena, projected, field, kind)
               : projected;
}

/* By halves, so that a spec with many fields makes no deep tree. */
static const struct filter *project_onto_all(const struct projector *projector,
                                             const struct filter *predicate,
                                             const struct partition_field *fields, size_t count)
{
    if (count <= 1)
        return count ? project_onto(projector, predicate, fields) : NULL;

    const struct filter *left = project_onto_all(projector, predicate, fields, count / 2);
    const struct filter *right =
        project_onto_all(projector, predicate, fields + count / 2, count - count / 2);
    return left && right ? join(projector->arena, OP_AND, left, right) : left ?: right;
}

static const struct filter *project(const struct projector *projector, const struct filter *filter,
                                    bool negates)
{
    static const struct filter nothing = {OP_FALSE};
    struct filter predicate = *filter;

    if (filter->op == OP_AND || filter->op == OP_OR) {
        if (*projector->room < JOIN_COST)
            return &anything;
        *projector->room -= JOIN_COST;

        const struct filter *left = project(projector, filter->left, negates);
        const struct filter *right = project(projector, filter->right, negates);

        return left == &anything && right == &anything ? left
                                                       : join(projector->arena, filter->op, left, right);
    }
    predicate.op = negates ? op_negated(filter->op) : filter->op;
    if (predicate.op <= OP_FALSE || predicate.op == OP_UNKNOWN)
        return predicate.op == OP_FALSE ? &nothing : &anything;
    return project_onto_all(projector, &predicate, projector->partitioning->fields,
                            projector->partitioning->count)
               ?: &anything;
}

struct projection filter_project(struct arena *arena, const struct filter *filter,
                                 const struct partitioning *partitioning, size_t *room)
{
    struct projector projector = {arena, partitioning, room};
    const struct filter *some_match = project(&projector, filter, false);

    return (struct projection){some_match, project(&projector, filter, true)};
}

static struct projection branch_of(struct projection projection, bool is_left)
{
    const struct filter *match = projection.some_match;
    const struct filter *fail = projection.some_fail;

    return is_left ? (struct projection){match->left ?: match, fail->left ?: fail}
                   : (struct projection){match->right ?: match, fail->right ?: fail};
}

json_t *filter_residual(const struct filter *filter, struct projection projection, const struct value *values)
{
    if (filter->op != OP_AND && filter->op != OP_OR) {
        if (!filter_allows_partition(projection.some_match, values))
            return json_false();
        if (!filter_doubts_partition(projection.some_fail, values))
            return json_true();
        return filter->is_negated ? json_pack("{s:s, s:O}", "type", "not", "child", filter->written)
                                  : json_incref(filter->written);
    }

    json_auto_t *left = filter_residual(filter->left, branch_of(projection, true), values);
    json_auto_t *right = filter_residual(filter->right, branch_of(projection, false), values);
    const json_t *decisive = json_boolean(filter->op == OP_OR);

    if (left == decisive || json_is_boolean(right))
        return json_incref(right == decisive ? right : left);
    if (json_is_boolean(left))
        return json_incref(right);
    return json_pack("{s:s, s:O, s:O}", "type", filter->op == OP_OR ? "or" : "and", "left", left, "right",
                     right);
}
