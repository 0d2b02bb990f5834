/*
 * Filters, on a table with a column of each type and a partition field for each transform that takes it. The
 * second part is the binary form of every column's value in one row.
 *
 * words: src/iceberg/{filter_parse,literal,transform,type}.c
 */
#include "fuzz.h"
#include "iceberg/filter.h"

static const char *const types[] = {"boolean",      "int",         "long",         "float",  "double",
                                    "decimal(9,2)", "date",        "time",         "string", "uuid",
                                    "timestamp",    "timestamptz", "timestamp_ns", "binary"};
static const char *const transforms[] = {"identity", "bucket[3]", "truncate[3]", "year",
                                         "month",    "day",       "hour"};

#define MAX_FIELDS (COUNT_OF(types) * COUNT_OF(transforms))

struct table {
    const struct schema *schema;
    struct partition_field fields[MAX_FIELDS];
    struct partitioning partitioning;
};

/* Each column is named after its type. */
static const struct table *the_table(void)
{
    static struct arena *lasting;
    static struct table table;

    if (lasting)
        return &table;
    lasting = arena_new();

    json_t *fields = arena_json(lasting, json_array());
    for (size_t i = 0; i < COUNT_OF(types); i++)
        json_array_append_new(fields, json_pack("{s:i, s:s%, s:s, s:b}", "id", (int)i + 1, "name", types[i],
                                                strcspn(types[i], "("), "type", types[i], "required", false));
    table.schema = schema_parse(
        lasting, arena_json(lasting, json_pack("{s:s, s:O}", "type", "struct", "fields", fields)),
        &(struct error){0});
    table.partitioning.fields = table.fields;
    for (const struct column *column = table.schema->columns; column; column = column->next)
        for (size_t i = 0; i < COUNT_OF(transforms); i++) {
            struct transform transform = transform_parse(transforms[i]);

            if (transform_takes(transform, column->kind))
                table.fields[table.partitioning.count++] = (struct partition_field){
                    0, column->id, "", transform, transform_result(transform, column_type(column))};
        }
    return &table;
}

/* Null if the bytes cannot be of the type. */
static struct value value_in(struct bytes row, enum type_kind kind)
{
    size_t length =
        kind == TYPE_INT || kind == TYPE_DATE || kind == TYPE_FLOAT || kind == TYPE_DECIMAL ? 4 : 8;

    if (kind == TYPE_BOOLEAN || kind == TYPE_UUID)
        length = kind == TYPE_UUID ? 16 : 1;
    if (value_form_of(kind) == VALUE_BYTES && kind != TYPE_UUID)
        return text_is_utf8(row.data) ? BYTES_VALUE(bytes_of(row.data)) : (struct value){0};
    return row.length < length ? (struct value){0} : value_from_bound(kind, (struct bytes){row.data, length});
}

enum truth {
    NO,
    MAYBE,
    YES
};

static enum truth truth_of(bool fact)
{
    return fact ? YES : NO;
}

/* Nulls, NaN and zeros, on which engines differ, are MAYBE. */
static enum truth compare(const struct filter *predicate, struct value value)
{
    bool is_among = false;

    if (!value.form || (value.form == VALUE_REAL && !(value.real < 0 || value.real > 0)))
        return MAYBE;
    for (size_t i = 0; i < predicate->literal_count; i++)
        is_among |= value_compare(value, predicate->literals[i]) == 0;

    enum filter_op test = predicate->op & ~1U;
    bool holds = is_among;
    if (test == OP_LT || test == OP_GT)
        holds = !is_among && (value_compare(value, *predicate->literals) < 0) == (test == OP_LT);
    if (test == OP_STARTS_WITH)
        holds = strncmp(value.bytes.data, predicate->literals->bytes.data,
                        predicate->literals->bytes.length) == 0 &&
                value.bytes.length >= predicate->literals->bytes.length;
    return truth_of(holds == (test == predicate->op));
}

static enum truth evaluate(const struct filter *filter, struct bytes row)
{
    if (filter->op == OP_AND || filter->op == OP_OR) {
        enum truth left = evaluate(filter->left, row), right = evaluate(filter->right, row);

        return (left < right) == (filter->op == OP_AND) ? left : right;
    }
    if (filter->op <= OP_FALSE || filter->op == OP_UNKNOWN)
        return filter->op == OP_UNKNOWN ? MAYBE : truth_of(filter->op == OP_TRUE);

    struct value value =
        transform_apply(filter->transform, filter->subject_kind, value_in(row, filter->subject_kind));
    if (filter->op <= OP_NOT_NULL)
        return truth_of(!value.form == (filter->op == OP_IS_NULL));
    if (filter->op <= OP_NOT_NAN)
        return value.form ? truth_of(value_is_nan(value) == (filter->op == OP_IS_NAN)) : MAYBE;
    return compare(filter, value);
}

FUZZ_TARGET(filter)
{
    const struct table *table = the_table();
    struct bytes row = input_part(input, 1);
    json_t *json =
        json_measure(input.parts[0]).depth <= JSON_MAX_DEPTH ? fuzz_json(arena, input.parts[0]) : NULL;
    struct scope scope = {.schema = table->schema, .arena = arena};
    struct error err = {0};

    if (!json)
        return false;

    const struct filter *filter = filter_parse(&scope, json, &err);
    if (!fuzz_parsed(filter, &err))
        return false;

    struct value partition[MAX_FIELDS];
    for (size_t i = 0; i < table->partitioning.count; i++) {
        enum type_kind kind = schema_column(table->schema, table->fields[i].source_id)->kind;

        partition[i] = transform_apply(table->fields[i].transform, kind, value_in(row, kind));
    }

    struct projection projection = filter_project(arena, filter, &table->partitioning, &(size_t){100000});
    enum truth matches = evaluate(filter, row);
    REQUIRE(matches != YES || filter_allows_partition(projection.some_match, partition),
            "the partition of a matching row is dropped");

    const struct filter *residual =
        filter_parse(&scope, arena_json(arena, filter_residual(filter, projection, partition)), &err);
    REQUIRE(residual, "the residual is not a filter: %s", err.message);
    REQUIRE(matches == MAYBE || evaluate(residual, row) == matches, "the residual selects other rows");
    return true;
}
