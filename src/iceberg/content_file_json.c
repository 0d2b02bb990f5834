/* A file as the protocol carries it. */
#include "iceberg/content_file.h"
#include "iceberg/value.h"

static const char *const content_names[] = {"data", "position-deletes", "equality-deletes"};

static void add_numbers(struct buffer *out, struct bytes list)
{
    struct avro_input in = avro_input_of(list);

    buffer_add(out, "[");
    while (in.at < in.end) {
        buffer_add_number(out, avro_long(&in));
        buffer_add(out, in.at < in.end ? "," : "");
    }
    buffer_add(out, "]");
}

/* Bounds stay in their binary form, which is how Java reads them. */
static void add_metrics(struct buffer *out, struct bytes pairs, enum field_shape shape,
                        const struct map *wanted, bool as_keys)
{
    const char *separator = "";

    for (struct avro_input in = avro_input_of(pairs); in.at < in.end;) {
        int64_t id = avro_long(&in);
        int64_t number = avro_long(&in);
        struct bytes bound = avro_fixed(&in, shape == FIELD_BOUNDS ? (uint64_t)number : 0);

        if (!map_get_id(wanted, id))
            continue;
        buffer_add(out, separator);
        separator = ",";
        if (as_keys || shape == FIELD_COUNTS)
            buffer_add_number(out, as_keys ? id : number);
        else
            value_add_hex(out, bound);
    }
}

static void add_value(struct buffer *out, const struct content_file *file, enum file_field field,
                      const struct map *wanted)
{
    enum field_shape shape = file_fields[field].shape;

    switch (shape) {
    case FIELD_NUMBER:
        buffer_add_number(out, file->numbers[field]);
        break;
    case FIELD_FORMAT:
        buffer_add_json_string(out, file_format_names[file->numbers[field]]);
        break;
    case FIELD_TEXT:
        buffer_add_json_bytes(out, file_bytes(file, field));
        break;
    case FIELD_BINARY:
        value_add_hex(out, file_bytes(file, field));
        break;
    case FIELD_NUMBERS:
        add_numbers(out, file_bytes(file, field));
        break;
    default:
        buffer_add(out, "{\"keys\":[");
        add_metrics(out, file_bytes(file, field), shape, wanted, true);
        buffer_add(out, "],\"values\":[");
        add_metrics(out, file_bytes(file, field), shape, wanted, false);
        buffer_add(out, "]}");
    }
}

void file_add_json(struct buffer *out, const struct content_file *file, struct bytes partition_json,
                   const struct map *wanted)
{
    buffer_add(out, "{\"content\":\"");
    buffer_add(out, content_names[file->numbers[FILE_CONTENT]]);
    buffer_add(out, "\",\"spec-id\":");
    buffer_add_number(out, file->spec_id);
    buffer_add(out, ",\"partition\":");
    buffer_append(out, partition_json.data, partition_json.length);
    for (enum file_field field = 0; field < (wanted ? FILE_FIELD_COUNT : FILE_COLUMN_SIZES); field++)
        if (file_has(file, field) && file_fields[field].name) {
            buffer_add(out, ",\"");
            buffer_add(out, file_fields[field].name);
            buffer_add(out, "\":");
            add_value(out, file, field, wanted);
        }
    buffer_add(out, "}");
}
