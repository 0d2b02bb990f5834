/* The protocol's predicates, in their present form and in the older one with "term" and "value". */
#include <stdlib.h>
#include <string.h>

#include "iceberg/filter.h"

static const char *const op_names[] = {
    "true",  "false", "and",   "or", "is-null", "not-null",    "is-nan",          "not-nan", "lt",
    "gt-eq", "gt",    "lt-eq", "eq", "not-eq",  "starts-with", "not-starts-with", "in",      "not-in",
};

struct parser {
    struct scope *scope;
    size_t predicates;
    struct error *err;
};

/* One side of a predicate. With neither a column nor a literal, only the engine can evaluate it. */
struct operand {
    const struct column *column;
    struct transform transform;
    const json_t *literal;
};

static bool has_type(const json_t *json, const char *type)
{
    return text_equal_ignoring_case(field_text(json, "type"), type);
}

static bool read_reference(struct parser *parser, const json_t *json, struct operand *operand)
{
    const char *name = json_string_value(json) ?: field_text(json, "name") ?: field_text(json, "term");
    const struct column *column = NULL;
    bool is_ambiguous = false;
    int32_t id;

    if (name)
        column = scope_find(parser->scope, name, &is_ambiguous);
    else if (!field_int32(json, "id", &id, parser->err))
        return false;
    else if (!(column = schema_column(parser->scope->schema, id)))
        return fail(parser->err, ERR_BAD_REQUEST, "Cannot find field %d in the schema", id);
    if (!column)
        return fail(parser->err, ERR_BAD_REQUEST, "Cannot find field '%.200s' in the schema", name);
    *operand = (struct operand){is_ambiguous || column->in_collection ? NULL : column};
    return true;
}

static bool apply_transform(struct parser *parser, const char *name, struct operand *operand)
{
    struct transform transform = transform_parse(name);

    if (!operand->column || operand->transform.kind != TRANSFORM_IDENTITY ||
        transform.kind >= TRANSFORM_VOID) {
        *operand = (struct operand){0};
        return true;
    }
    operand->transform = transform;
    return transform_takes(transform, operand->column->kind) ||
           fail(parser->err, ERR_BAD_REQUEST, "Cannot apply %.100s to '%s', which is of type %s", name,
                column_path(operand->column).text, type_name(operand->column->kind));
}

static const json_t *bare_literal(const json_t *json)
{
    return has_type(json, "literal") ? field_get(json, "value") : json;
}

static bool read_operand(struct parser *parser, const json_t *json, bool is_term, struct operand *operand);

/* A function with no catalog is one of the warehouse's own, whatever its name. */
static bool read_application(struct parser *parser, const json_t *json, struct operand *operand)
{
    const json_t *function = field_get(json, "function");
    const json_t *identifier = field_get(function, "identifier");
    const char *name = json_string_value(json_array_get(identifier, 0));
    json_t *arguments;

    if (!function || !field_array(json, "arguments", &arguments, parser->err))
        return fail(parser->err, ERR_BAD_REQUEST, "Field 'function' is missing");

    size_t count = json_array_size(arguments);
    const json_t *width = bare_literal(json_array_get(arguments, 0));
    const json_t *argument = json_array_get(arguments, count - 1);

    if (!text_equal(field_text(function, "catalog"), "iceberg_functions") || !name ||
        json_array_size(identifier) != 1 || !has_type(argument, "reference") ||
        count != 1U + json_is_integer(width))
        return true;
    return read_operand(parser, argument, false, operand) &&
           apply_transform(
               parser,
               count == 1 ? name
                          : arena_printf(parser->scope->arena, "%s[%lld]", name, json_integer_value(width)),
               operand);
}

/* Bare text is a column's name in a term, and a literal anywhere else. */
static bool read_operand(struct parser *parser, const json_t *json, bool is_term, struct operand *operand)
{
    const char *transform;

    *operand = (struct operand){0};
    if (has_type(json, "reference") || (is_term && json_is_string(json)))
        return read_reference(parser, json, operand);
    if (has_type(json, "apply"))
        return read_application(parser, json, operand);
    if (has_type(json, "transform"))
        return field_string(json, "transform", &transform, parser->err) &&
               read_operand(parser, field_get(json, "term"), true, operand) &&
               apply_transform(parser, transform, operand);
    json = bare_literal(json);
    operand->literal = json;
    if (!is_term && (json_is_string(json) || json_is_number(json) || json_is_boolean(json)))
        return true;
    return fail(parser->err, ERR_BAD_REQUEST, "%s",
                json || is_term ? "A predicate has a term or value of an unknown form"
                                : "A predicate lacks a term or a value; for null, use is-null");
}

static int compare_literals(const void *left, const void *right)
{
    return value_compare(*(const struct value *)left, *(const struct value *)right);
}

void filter_settle_literals(struct filter *predicate)
{
    struct value *literals = predicate->literals;
    size_t kept = 0;

    qsort(literals, predicate->literal_count, sizeof *literals, compare_literals);
    for (size_t i = 0; i < predicate->literal_count; i++)
        if (!kept || value_compare(literals[kept - 1], literals[i]))
            literals[kept++] = literals[i];
    predicate->literal_count = kept;
    if (kept == 1 && (predicate->op == OP_IN || predicate->op == OP_NOT_IN))
        predicate->op = predicate->op == OP_IN ? OP_EQ : OP_NOT_EQ;
}

/* Every value of the type is on the same side of the literal; a null is the engine's to judge. */
static enum filter_op beyond_range(enum filter_op op, bool is_above)
{
    bool matches_none = op == OP_EQ || op == OP_IN ||
                        (is_above ? op == OP_GT || op == OP_GT_EQ : op == OP_LT || op == OP_LT_EQ);

    return matches_none ? OP_FALSE : OP_UNKNOWN;
}

static bool bind_literals(struct parser *parser, struct filter *predicate, const struct column *column,
                          const json_t *literals)
{
    struct type type = transform_result(predicate->transform, column_type(column));
    size_t count = json_is_array(literals) ? json_array_size(literals) : 1;
    bool is_doubtful = false;
    bool is_above = false;

    predicate->literals = arena_array(parser->scope->arena, struct value, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *json = bare_literal(json_is_array(literals) ? json_array_get(literals, i) : literals);
        struct value *value = &predicate->literals[predicate->literal_count];
        enum literal_fit fit = value_from_literal(parser->scope->arena, &type, json, value);

        if (fit == LITERAL_INVALID)
            return fail(parser->err, ERR_BAD_REQUEST, "Invalid value for '%s': %.100s is not a valid %s",
                        column_path(column).text, json ? json_text(parser->scope->arena, json) : "null",
                        type_name(type.kind));
        is_doubtful |= fit == LITERAL_DOUBTFUL;
        is_above = fit == LITERAL_OUT_OF_RANGE && value->integer > 0;
        predicate->literal_count +=
            fit == LITERAL_EXACT || (fit == LITERAL_OUT_OF_RANGE && predicate->takes_unordered);
    }
    if (is_doubtful)
        predicate->op = OP_UNKNOWN;
    else if (!predicate->literal_count)
        predicate->op = beyond_range(predicate->op, is_above);
    filter_settle_literals(predicate);
    return true;
}

static bool bind(struct parser *parser, struct filter *predicate, struct operand subject,
                 const json_t *literals)
{
    const struct column *column = subject.column;
    bool is_required = column->required && !column->in_optional;
    enum filter_op test = predicate->op & ~1U;
    enum type_kind kind = transform_result(subject.transform, column_type(column)).kind;

    if ((test == OP_IS_NAN && value_form_of(kind) != VALUE_REAL) ||
        (test == OP_STARTS_WITH && kind != TYPE_STRING))
        return fail(parser->err, ERR_BAD_REQUEST, "Cannot use %s on '%s', which is of type %s",
                    op_names[test], column_path(column).text, type_name(kind));
    predicate->subject = column->id;
    predicate->subject_kind = column->kind;
    predicate->transform = subject.transform;
    predicate->takes_unordered = predicate->is_negated && (test == OP_LT || test == OP_GT) &&
                                 (!is_required || value_form_of(kind) == VALUE_REAL);
    if (test == OP_IS_NULL &&
        (kind == TYPE_UNKNOWN || (is_required && transform_keeps_order(subject.transform))))
        predicate->op = (kind == TYPE_UNKNOWN) == (predicate->op == OP_IS_NULL) ? OP_TRUE : OP_FALSE;
    return !literals || bind_literals(parser, predicate, column, literals);
}

/* For a comparison whose literal comes first. */
static enum filter_op mirrored(enum filter_op op)
{
    if (op >= OP_LT && op <= OP_LT_EQ)
        return op ^ 2;
    return op == OP_EQ || op == OP_NOT_EQ ? op : OP_UNKNOWN;
}

static bool read_predicate(struct parser *parser, const json_t *json, struct filter *predicate)
{
    bool is_comparison = predicate->op >= OP_LT && predicate->op < OP_IN;
    const json_t *term = field_get(json, "term");
    const json_t *set = field_get(json, "values");
    struct operand subject;
    struct operand object = {0};

    if (!read_operand(parser, term ?: field_get(json, is_comparison ? "left" : "child"), term, &subject) ||
        (is_comparison &&
         !read_operand(parser, field_get(json, "value") ?: field_get(json, "right"), false, &object)))
        return false;
    if (predicate->op >= OP_IN) {
        object.literal = has_type(set, "literals") ? field_get(set, "values") : set;
        if (!json_is_array(object.literal))
            return fail(parser->err, ERR_BAD_REQUEST, "Field 'values' must be a list of literals");
    }
    if (subject.literal && object.column) {
        predicate->op = mirrored(predicate->op);
        return predicate->op == OP_UNKNOWN || bind(parser, predicate, object, subject.literal);
    }
    if (subject.column && (object.literal || !is_comparison))
        return bind(parser, predicate, subject, object.literal);
    predicate->op = OP_UNKNOWN;
    return true;
}

static bool read_op(struct parser *parser, const json_t *json, enum filter_op *op)
{
    const json_t *constant = bare_literal(json);
    const char *type = field_text(json, "type");

    *op = json_is_false(constant) ? OP_FALSE : OP_TRUE;
    if (json_is_boolean(constant))
        return true;
    if (!type)
        return fail(parser->err, ERR_BAD_REQUEST,
                    "A predicate must be true, false or an object with a 'type'");
    while (*op < OP_UNKNOWN && !text_equal_ignoring_case(type, op_names[*op]))
        ++*op;
    return *op < OP_UNKNOWN || fail(parser->err, ERR_BAD_REQUEST, "Unknown predicate '%.100s'", type);
}

static const struct filter *read_filter(struct parser *parser, json_t *json, bool is_negated)
{
    for (; has_type(json, "not"); json = field_get(json, "child"))
        is_negated = !is_negated;

    struct filter *filter = arena_alloc(parser->scope->arena, sizeof *filter);
    if (!read_op(parser, json, &filter->op))
        return NULL;
    filter->op = is_negated ? op_negated(filter->op) : filter->op;
    filter->written = json;
    filter->is_negated = is_negated;
    if (filter->op == OP_AND || filter->op == OP_OR) {
        filter->left = read_filter(parser, field_get(json, "left"), is_negated);
        filter->right = filter->left ? read_filter(parser, field_get(json, "right"), is_negated) : NULL;
        return filter->right ? filter : NULL;
    }
    if (++parser->predicates > FILTER_MAX_PREDICATES) {
        error_set(parser->err, ERR_BAD_REQUEST, "It has more than %d predicates", FILTER_MAX_PREDICATES);
        return NULL;
    }
    return filter->op <= OP_FALSE || read_predicate(parser, json, filter) ? filter : NULL;
}

const struct filter *filter_parse(struct scope *scope, json_t *json, struct error *err)
{
    return read_filter(&(struct parser){scope, 0, err}, json, false);
}
