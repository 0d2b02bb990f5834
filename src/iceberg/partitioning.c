#include "iceberg/partitioning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "iceberg/avro.h"
#include "iceberg/model.h"

const struct partitioning *partitioning_of(struct arena *arena, const struct metadata *table, int32_t spec_id,
                                           const struct schema *schema, const struct schema *other,
                                           struct error *err)
{
    const struct item *spec = items_get(&table->lists[LIST_SPECS], spec_id);

    if (!spec) {
        error_set(err, ERR_UNPROCESSABLE, "the table has no partition spec %d", spec_id);
        return NULL;
    }

    const json_t *fields = field_get(arena_json(arena, item_json(spec)), "fields");
    struct partitioning *partitioning = arena_alloc(arena, sizeof *partitioning);

    *partitioning =
        (struct partitioning){spec_id, arena_array(arena, struct partition_field, json_array_size(fields)),
                              json_array_size(fields), map_new(arena)};
    for (size_t i = 0; i < partitioning->count; i++) {
        const json_t *json = json_array_get(fields, i);
        struct partition_field *field = &partitioning->fields[i];

        *field = (struct partition_field){(int32_t)record_int(json, "field-id"),
                                          (int32_t)record_int(json, "source-id"), field_text(json, "name"),
                                          transform_parse(field_text(json, "transform"))};

        const struct column *source = schema_column(schema, field->source_id)
                                          ?: (other ? schema_column(other, field->source_id) : NULL);
        field->type =
            transform_result(field->transform, source ? column_type(source) : (struct type){TYPE_UNKNOWN});
        partitioning->is_partitioned |= field->transform.kind != TRANSFORM_VOID;
        partitioning->lacks_a_source |=
            !schema_column(schema, field->source_id) || (other && !schema_column(other, field->source_id));
        map_put_id(partitioning->fields_by_id, field->id, field);
    }
    return partitioning;
}

static int compare_cells(const void *left, const void *right)
{
    const struct partition_cell *a = left, *b = right;

    return (a->field_id > b->field_id) - (a->field_id < b->field_id);
}

void partition_sort_cells(struct partition_cell *cells, size_t count)
{
    qsort(cells, count, sizeof *cells, compare_cells);
}

/* Each that is not null, as its field's id, its form and its value. An integer is in two halves. */
void partition_pack(struct partition_cell *cells, size_t count, struct buffer *out)
{
    partition_sort_cells(cells, count);
    for (size_t i = 0; i < count; i++) {
        struct value value = cells[i].value;

        if (!value.form)
            continue;
        avro_add_long(out, cells[i].field_id);
        avro_add_long(out, value.form);
        if (value.form == VALUE_INTEGER) {
            avro_add_long(out, (int64_t)(value.integer >> 64));
            avro_add_long(out, (int64_t)value.integer);
        } else if (value.form == VALUE_REAL) {
            buffer_append(out, &(double){isnan(value.real) ? NAN : value.real}, sizeof(double));
        } else {
            avro_add_bytes(out, value.bytes);
        }
    }
}

static struct value unpack_value(struct avro_input *in)
{
    struct value value = {(enum value_form)avro_long(in)};

    if (value.form == VALUE_INTEGER) {
        unsigned __int128 high = (unsigned __int128)avro_long(in) << 64;

        value.integer = (__int128)(high | (uint64_t)avro_long(in));
    } else if (value.form == VALUE_REAL) {
        memcpy(&value.real, avro_fixed(in, sizeof value.real).data, sizeof value.real);
    } else {
        value.bytes = avro_bytes(in);
    }
    return value;
}

/* A decimal whose writer did not mark it as one is still bytes. Nothing is known of an unknown transform. */
static bool conform(const struct partition_field *field, struct value *value)
{
    enum type_kind kind = field->type.kind;

    if (!value_form_of(kind))
        *value = (struct value){0};
    if (value->form != VALUE_BYTES)
        return field->transform.kind == TRANSFORM_UNKNOWN ||
               (value->form == value_form_of(kind) && (kind == TYPE_DECIMAL || value->form != VALUE_INTEGER ||
                                                       value->integer == (int64_t)value->integer));
    if (kind == TYPE_STRING)
        return !u8_check((const uint8_t *)value->bytes.data, value->bytes.length);
    *value = value_from_bound(kind, value->bytes);
    return value->form && (kind == TYPE_DECIMAL || value->form == VALUE_BYTES);
}

bool partition_values(const struct partitioning *partitioning, struct bytes packed, struct value *values,
                      struct error *err)
{
    memset(values, 0, partitioning->count * sizeof *values);
    for (struct avro_input in = avro_input_of(packed); in.at < in.end;) {
        const struct partition_field *field = map_get_id(partitioning->fields_by_id, avro_long(&in));
        struct value value = unpack_value(&in);

        if (!field)
            continue;
        if (!conform(field, &value))
            return fail(err, ERR_UNPROCESSABLE, "a value of the partition field '%.100s' is not a valid %s",
                        field->name, type_name(field->type.kind));
        values[field - partitioning->fields] = value;
    }
    return true;
}

void partition_add_json(struct buffer *out, const struct partitioning *partitioning,
                        const struct value *values)
{
    buffer_add(out, "[");
    for (size_t i = 0; i < partitioning->count; i++) {
        buffer_add(out, i ? "," : "");
        value_add_json(out, &partitioning->fields[i].type, values[i]);
    }
    buffer_add(out, "]");
}
