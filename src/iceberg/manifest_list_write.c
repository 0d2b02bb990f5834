#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "iceberg/manifest_write.h"

#define NUMBER(member) offsetof(struct manifest_ref, member)

/* In Java's order, between the path and the summaries. */
static const struct number_field {
    const char *name;
    int32_t id;
    const char *type;
    size_t offset;
    int32_t first_version;
    int32_t required_from;
} number_fields[] = {
    {"manifest_length", 501, "\"long\"", NUMBER(length), 1, 1},
    {"partition_spec_id", 502, "\"int\"", NUMBER(spec_id), 1, 1},
    {"content", 517, "\"int\"", NUMBER(content), 2, 2},
    {"sequence_number", 515, "\"long\"", NUMBER(sequence_number), 2, 2},
    {"min_sequence_number", 516, "\"long\"", NUMBER(min_sequence_number), 2, 2},
    {"added_snapshot_id", 503, "\"long\"", NUMBER(added_snapshot_id), 1, 1},
    {"added_files_count", 504, "\"int\"", NUMBER(added_files), 1, 2},
    {"existing_files_count", 505, "\"int\"", NUMBER(existing_files), 1, 2},
    {"deleted_files_count", 506, "\"int\"", NUMBER(deleted_files), 1, 2},
    {"added_rows_count", 512, "\"long\"", NUMBER(added_rows), 1, 2},
    {"existing_rows_count", 513, "\"long\"", NUMBER(existing_rows), 1, 2},
    {"deleted_rows_count", 514, "\"long\"", NUMBER(deleted_rows), 1, 2},
};

static const char summaries_type[] =
    "{\"type\":\"array\",\"element-id\":508,\"items\":{\"type\":\"record\",\"name\":\"r508\",\"fields\":["
    "{\"name\":\"contains_null\",\"field-id\":509,\"type\":\"boolean\"},"
    "{\"name\":\"contains_nan\",\"field-id\":518,\"type\":[\"null\",\"boolean\"],\"default\":null},"
    "{\"name\":\"lower_bound\",\"field-id\":510,\"type\":[\"null\",\"bytes\"],\"default\":null},"
    "{\"name\":\"upper_bound\",\"field-id\":511,\"type\":[\"null\",\"bytes\"],\"default\":null}]}}";

static int64_t number_of(const struct manifest_ref *ref, const struct number_field *field)
{
    int64_t number;

    memcpy(&number, (const char *)ref + field->offset, sizeof number);
    return number;
}

static bool check_ref(const struct manifest_ref *ref, int32_t version, struct error *err)
{
    if (ref->is_encrypted)
        return fail(err, ERR_UNSUPPORTED, "Serac cannot rewrite an encrypted table's manifests");
    for (const struct number_field *field = number_fields; field < number_fields + COUNT_OF(number_fields);
         field++) {
        if (version < field->first_version && number_of(ref, field) > 0)
            return fail(err, ERR_UNPROCESSABLE,
                        "The manifest list gives %.700s a %s, which format version %d lacks", ref->path,
                        field->name, version);
        if (version >= field->required_from && number_of(ref, field) == NOT_RECORDED)
            return fail(err, ERR_UNPROCESSABLE,
                        "The manifest list gives %.700s no %s, which format version %d requires", ref->path,
                        field->name, version);
    }
    return true;
}

bool manifest_list_check_writable(const struct manifest_list *list, int32_t format_version, struct error *err)
{
    if (list->has_unknown_fields)
        return fail(err, ERR_UNPROCESSABLE,
                    "The manifest list has fields that Serac does not know, which a new list would lose");
    for (size_t i = 0; i < list->count; i++)
        if (!check_ref(&list->refs[i], format_version, err))
            return false;
    return true;
}

static const char *list_schema(struct arena *arena, int32_t version)
{
    struct buffer *schema = buffer_in(arena);

    buffer_add(schema, "{\"type\":\"record\",\"name\":\"manifest_file\",\"fields\":[");
    avro_schema_add_field(schema, "manifest_path", 500, "\"string\"", false);
    for (size_t i = 0; i < COUNT_OF(number_fields); i++)
        if (version >= number_fields[i].first_version)
            avro_schema_add_field(schema, number_fields[i].name, number_fields[i].id, number_fields[i].type,
                                  version < number_fields[i].required_from);
    avro_schema_add_field(schema, "partitions", 507, summaries_type, true);
    avro_schema_add_field(schema, "key_metadata", 519, "\"bytes\"", true);
    if (version >= 3)
        avro_schema_add_field(schema, "first_row_id", 520, "\"long\"", true);
    buffer_add(schema, "]}");
    return buffer_text(schema);
}

struct avro_writer *manifest_list_begin(struct arena *arena, int32_t format_version, const json_t *snapshot)
{
    static const char *const copied[] = {"snapshot-id", "parent-snapshot-id", "sequence-number",
                                         "first-row-id"};
    struct strings header = STRINGS("format-version", arena_printf(arena, "%d", format_version));

    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        const json_t *number = field_get(snapshot, copied[i]);

        if (!number)
            continue;
        strings_add(arena, &header, copied[i]);
        strings_add(arena, &header, arena_printf(arena, "%" PRId64, (int64_t)json_integer_value(number)));
    }
    return avro_writer_new(arena, list_schema(arena, format_version), header);
}

static void add_summaries(struct buffer *out, const struct manifest_ref *ref)
{
    if (ref->summary_count)
        avro_add_long(out, (int64_t)ref->summary_count);
    for (size_t i = 0; i < ref->summary_count; i++) {
        const struct field_summary *summary = &ref->summaries[i];

        /* Where the writer did not say, there may be nulls. */
        buffer_append(out, &(bool){summary->contains_null != 0}, 1);
        if (avro_add_presence(out, summary->contains_nan != NOT_RECORDED))
            buffer_append(out, &summary->contains_nan, 1);
        if (avro_add_presence(out, summary->lower.data))
            avro_add_bytes(out, summary->lower);
        if (avro_add_presence(out, summary->upper.data))
            avro_add_bytes(out, summary->upper);
    }
    avro_add_long(out, 0);
}

void manifest_list_add(struct avro_writer *list, int32_t format_version, const struct manifest_ref *ref)
{
    struct buffer *out = list->record;

    avro_add_bytes(out, bytes_of(ref->path));
    for (size_t i = 0; i < COUNT_OF(number_fields); i++) {
        const struct number_field *field = &number_fields[i];
        int64_t number = number_of(ref, field);

        if (format_version >= field->first_version &&
            (format_version >= field->required_from || avro_add_presence(out, number != NOT_RECORDED)))
            avro_add_long(out, number);
    }
    if (avro_add_presence(out, ref->has_summaries))
        add_summaries(out, ref);
    avro_add_presence(out, false); /* the key */
    if (format_version >= 3 && avro_add_presence(out, ref->first_row_id != NOT_RECORDED))
        avro_add_long(out, ref->first_row_id);
    avro_writer_end_record(list);
}
