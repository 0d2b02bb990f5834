#include "iceberg/manifest_write.h"

#include <inttypes.h>
#include <sys/param.h>

#include "iceberg/manifest_partition.h"
#include "iceberg/model.h"

#define INT "\"int\""
#define LONG "\"long\""
#define STRING "\"string\""
#define BYTES "\"bytes\""
#define LIST(id, type) "{\"type\":\"array\",\"items\":" type ",\"element-id\":" #id "}"
#define MAP(key_id, value_id, type)                                                                          \
    "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":{\"type\":\"record\",\"name\":\"k" #key_id        \
    "_v" #value_id "\",\"fields\":[{\"name\":\"key\",\"type\":\"int\",\"field-id\":" #key_id "},"            \
    "{\"name\":\"value\",\"type\":" type ",\"field-id\":" #value_id "}]}}"

/* Version 1 requires it, and nothing reads it. */
#define BLOCK_SIZE_BYTES (64 << 20)

#define NEVER (TABLE_LAST_FORMAT_VERSION + 1)

/* A table of these ends with `{0}`. */
struct entry_field {
    const char *name;
    enum file_field field;
    const char *type;
    int32_t first_version;
    int32_t optional_from;
};

/* In Java's order: those of the entry, then those of its file before the partition, and so on. */
static const struct entry_field tracking_fields[] = {
    {"status", FILE_STATUS, INT, 1, NEVER},
    {"snapshot_id", FILE_SNAPSHOT_ID, LONG, 1, 2},
    {"sequence_number", FILE_SEQUENCE_NUMBER, LONG, 2},
    {"file_sequence_number", FILE_ADDED_SEQUENCE_NUMBER, LONG, 2},
    {0},
};
static const struct entry_field naming_fields[] = {
    {"content", FILE_CONTENT, INT, 2, NEVER},
    {"file_path", FILE_PATH_END, STRING, 1, NEVER},
    {"file_format", FILE_FORMAT, STRING, 1, NEVER},
    {0},
};
static const struct entry_field size_fields[] = {
    {"record_count", FILE_RECORD_COUNT, LONG, 1, NEVER},
    {"file_size_in_bytes", FILE_SIZE, LONG, 1, NEVER},
    {0},
};
static const struct entry_field detail_fields[] = {
    {"column_sizes", FILE_COLUMN_SIZES, MAP(117, 118, LONG), 1},
    {"value_counts", FILE_VALUE_COUNTS, MAP(119, 120, LONG), 1},
    {"null_value_counts", FILE_NULL_COUNTS, MAP(121, 122, LONG), 1},
    {"nan_value_counts", FILE_NAN_COUNTS, MAP(138, 139, LONG), 1},
    {"lower_bounds", FILE_LOWER_BOUNDS, MAP(126, 127, BYTES), 1},
    {"upper_bounds", FILE_UPPER_BOUNDS, MAP(129, 130, BYTES), 1},
    {"key_metadata", FILE_KEY_METADATA, BYTES, 1},
    {"split_offsets", FILE_SPLIT_OFFSETS, LIST(133, LONG), 1},
    {"equality_ids", FILE_EQUALITY_IDS, LIST(136, INT), 2},
    {"sort_order_id", FILE_SORT_ORDER_ID, INT, 1},
    {"first_row_id", FILE_FIRST_ROW_ID, LONG, 3},
    {"referenced_data_file", FILE_REFERENCED_FILE, STRING, 2},
    {"content_offset", FILE_CONTENT_OFFSET, LONG, 3},
    {"content_size_in_bytes", FILE_CONTENT_SIZE, LONG, 3},
    {0},
};

static void describe_fields(struct buffer *schema, const struct entry_field *rows, int32_t version)
{
    for (const struct entry_field *row = rows; row->name; row++)
        if (version >= row->first_version)
            avro_schema_add_field(schema, row->name, file_fields[row->field].id, row->type,
                                  version >= row->optional_from);
}

static const char *entry_schema(struct arena *arena, const struct partitioning *partitioning, int32_t version)
{
    struct buffer *entry = buffer_in(arena);
    BUFFER_AUTO file = {0};

    buffer_add(&file, "{\"type\":\"record\",\"name\":\"r2\",\"fields\":[");
    describe_fields(&file, naming_fields, version);
    avro_schema_add_field(&file, "partition", 102, partition_avro_type(arena, partitioning), false);
    describe_fields(&file, size_fields, version);
    if (version == 1)
        avro_schema_add_field(&file, "block_size_in_bytes", 105, LONG, false);
    describe_fields(&file, detail_fields, version);
    buffer_add(&file, "]}");

    buffer_add(entry, "{\"type\":\"record\",\"name\":\"manifest_entry\",\"fields\":[");
    describe_fields(entry, tracking_fields, version);
    avro_schema_add_field(entry, "data_file", 2, buffer_text(&file), false);
    buffer_add(entry, "]}");
    return buffer_text(entry);
}

static bool has_sources(const struct item *item, const json_t *fields)
{
    ARENA_AUTO *scratch = arena_new();
    struct error ignored = {0};
    const struct schema *schema = schema_of_item(scratch, item, &ignored);

    for (size_t i = 0; schema && i < json_array_size(fields); i++)
        if (!schema_column(schema, record_int(json_array_get(fields, i), "source-id")))
            return false;
    return schema;
}

/* An old spec's source columns may have been dropped, and then only an old schema has their types. */
static const struct item *schema_for(const struct items *schemas, const struct item *current,
                                     const json_t *fields)
{
    if (has_sources(current, fields))
        return current;
    for (size_t i = schemas->count; i-- > 0;)
        if (has_sources(schemas->at[i], fields))
            return schemas->at[i];
    return current;
}

const struct manifest_layout *manifest_layout_new(struct arena *arena, const struct metadata *table,
                                                  int32_t spec_id, int64_t content, struct error *err)
{
    const struct item *spec = items_get(&table->lists[LIST_SPECS], spec_id);
    const json_t *fields = spec ? field_get(arena_json(arena, item_json(spec)), "fields") : NULL;
    const struct item *current = metadata_current(table, LIST_SCHEMAS);
    const struct item *chosen = schema_for(&table->lists[LIST_SCHEMAS], current, fields);
    const struct schema *schema = schema_of_item(arena, current, err);
    const struct schema *other = schema && chosen != current ? schema_of_item(arena, chosen, err) : schema;
    const struct partitioning *partitioning =
        other ? partitioning_of(arena, table, spec_id, schema, other, err) : NULL;

    if (!partitioning || !partition_check_writable(partitioning, err))
        return NULL;

    struct manifest_layout *layout = arena_alloc(arena, sizeof *layout);
    const char *header[][2] = {
        {"schema", arena_strndup(arena, chosen->text.data, chosen->text.length)},
        {"schema-id", arena_printf(arena, "%" PRId64, chosen->id)},
        {"partition-spec", json_text(arena, fields)},
        {"partition-spec-id", arena_printf(arena, "%d", spec_id)},
        {"format-version", arena_printf(arena, "%d", table->format_version)},
        {"content", content ? "deletes" : "data"},
    };

    *layout = (struct manifest_layout){table->format_version, content, partitioning,
                                       entry_schema(arena, partitioning, table->format_version),
                                       .values = arena_array(arena, struct value, partitioning->count)};
    for (size_t i = 0; i < COUNT_OF(header) - (table->format_version == 1); i++) {
        strings_add(arena, &layout->header, header[i][0]);
        strings_add(arena, &layout->header, header[i][1]);
    }
    return layout;
}

static bool check_partitions(const struct manifest_layout *layout, const struct manifest_ref *ref,
                             const struct manifest *manifest, struct error *err)
{
    for (size_t i = 0; i < manifest->partition_field_count; i++)
        if (!map_get_id(layout->partitioning->fields_by_id, manifest->partition_field_ids[i]))
            return fail(err, ERR_UNPROCESSABLE, "it has a partition field that its spec lacks");
    for (size_t i = 0; i < manifest->run_count; i++)
        if (!partition_exact_values(layout->partitioning, manifest_run_at(manifest, ref, i).partition,
                                    layout->values, err))
            return false;
    return manifest_check_spec(manifest, layout->partitioning, err);
}

/* Some writers put every version's fields in every manifest, with values that say nothing. */
static bool check_later_fields(const struct entry_field *rows, const struct content_file *file,
                               int32_t version, struct error *err)
{
    for (const struct entry_field *row = rows; row->name; row++)
        if (version < row->first_version && file_has(file, row->field) && file->numbers[row->field])
            return fail(err, ERR_UNPROCESSABLE, "it has the field %s, which format version %d lacks",
                        row->name, version);
    return true;
}

static bool check_files(const struct manifest_layout *layout, const struct manifest_ref *ref,
                        const struct manifest *manifest, struct error *err)
{
    int32_t version = layout->format_version;

    for (size_t i = 0; i < manifest->run_count; i++) {
        struct manifest_run run = manifest_run_at(manifest, ref, i);

        for (struct content_file file; manifest_next_file(&run, &file);) {
            if (file.numbers[FILE_RECORD_COUNT] < 0 || file.numbers[FILE_SEQUENCE_NUMBER] < 0)
                return fail(err, ERR_UNPROCESSABLE, "a record count or sequence number in it is negative");
            if (!check_later_fields(tracking_fields, &file, version, err) ||
                !check_later_fields(naming_fields, &file, version, err) ||
                !check_later_fields(detail_fields, &file, version, err))
                return false;
        }
    }
    return true;
}

bool manifest_layout_check(const struct manifest_layout *layout, const struct manifest_ref *ref,
                           const struct manifest *manifest, struct error *err)
{
    int64_t live = manifest_ref_live_files(ref);

    if (manifest->has_unknown_fields)
        return fail(err, ERR_UNPROCESSABLE, "it has fields that Serac does not know");
    /* Engines skip a manifest by its counts, and stop at its length, so they may not see what Serac sees. */
    if (live == NOT_RECORDED ? ref->length != (int64_t)manifest->stored_length
                             : live != (int64_t)manifest->file_count)
        return fail(err, ERR_UNPROCESSABLE, "it does not hold as many files as its manifest list says");
    return check_partitions(layout, ref, manifest, err) && check_files(layout, ref, manifest, err);
}

struct manifest_writer *manifest_writer_new(struct arena *arena, const struct manifest_layout *layout)
{
    struct manifest_writer *writer = arena_alloc(arena, sizeof *writer);

    *writer = (struct manifest_writer){
        avro_writer_new(arena, layout->avro_schema, layout->header),
        layout,
        {{.spec_id = layout->partitioning->spec_id,
          .content = layout->content,
          .first_row_id = NOT_RECORDED,
          .min_sequence_number = INT64_MAX}},
        partition_ranges_new(arena, layout->partitioning),
        buffer_in(arena),
        buffer_in(arena),
    };
    return writer;
}

static int64_t count_items(struct bytes items, enum field_shape shape)
{
    int64_t count = 0;

    if (shape != FIELD_BOUNDS) {
        /* The last byte of each number has no top bit. */
        for (size_t i = 0; i < items.length; i++)
            count += (unsigned char)items.data[i] < 0x80;
        return shape == FIELD_COUNTS ? count / 2 : count;
    }
    for (struct avro_input in = avro_input_of(items); in.at < in.end; count++) {
        avro_long(&in);
        avro_bytes(&in);
    }
    return count;
}

static void add_value(struct buffer *out, const struct content_file *file, enum file_field field)
{
    static const char *const formats[FORMAT_COUNT] = {"AVRO", "ORC", "PARQUET", "PUFFIN"};
    enum field_shape shape = file_fields[field].shape;
    struct bytes bytes = file_bytes(file, field);

    if (field == FILE_STATUS) {
        avro_add_long(out, STATUS_EXISTING);
    } else if (field == FILE_PATH_END) {
        avro_add_long(out, file->numbers[FILE_PATH_START_LENGTH] + file->numbers[field]);
        buffer_append(out, file->path_start, (size_t)file->numbers[FILE_PATH_START_LENGTH]);
        buffer_append(out, bytes.data, bytes.length);
    } else if (shape == FIELD_NUMBER) {
        avro_add_long(out, file->numbers[field]);
    } else if (shape == FIELD_FORMAT) {
        avro_add_bytes(out, bytes_of(formats[file->numbers[field]]));
    } else if (shape == FIELD_TEXT || shape == FIELD_BINARY) {
        avro_add_bytes(out, bytes);
    } else {
        if (bytes.length)
            avro_add_long(out, count_items(bytes, shape));
        buffer_append(out, bytes.data, bytes.length);
        avro_add_long(out, 0);
    }
}

static void add_fields(struct buffer *out, const struct entry_field *rows, const struct content_file *file,
                       int32_t version)
{
    for (const struct entry_field *row = rows; row->name; row++)
        if (version >= row->first_version &&
            (version < row->optional_from || avro_add_presence(out, file_has(file, row->field))))
            add_value(out, file, row->field);
}

bool manifest_writer_changes_partition(const struct manifest_writer *writer, const struct content_file *file)
{
    return !writer->made.ref.existing_files || !bytes_equal(file->partition, buffer_bytes(writer->partition));
}

static bool enter_partition(struct manifest_writer *writer, struct bytes packed, struct error *err)
{
    const struct manifest_layout *layout = writer->layout;

    if (!partition_exact_values(layout->partitioning, packed, layout->values, err))
        return false;
    buffer_clear(writer->partition);
    buffer_append(writer->partition, packed.data, packed.length);
    buffer_clear(writer->partition_avro);
    partition_add_avro(writer->partition_avro, layout->partitioning, layout->values);
    partition_ranges_widen(writer->ranges, layout->values);
    return true;
}

bool manifest_writer_add(struct manifest_writer *writer, const struct content_file *file, struct error *err)
{
    struct manifest_ref *ref = &writer->made.ref;
    struct buffer *out = writer->avro->record;
    int32_t version = writer->layout->format_version;

    if (manifest_writer_changes_partition(writer, file) && !enter_partition(writer, file->partition, err))
        return false;
    if (__builtin_add_overflow(ref->existing_rows, file->numbers[FILE_RECORD_COUNT], &ref->existing_rows))
        return fail(err, ERR_UNPROCESSABLE, "The files' record counts add up to more than 64 bits hold");
    if (!file_has(file, FILE_FIRST_ROW_ID))
        writer->made.rows_without_ids += file->numbers[FILE_RECORD_COUNT];
    ref->existing_files++;
    ref->min_sequence_number = MIN(ref->min_sequence_number, file->numbers[FILE_SEQUENCE_NUMBER]);

    add_fields(out, tracking_fields, file, version);
    add_fields(out, naming_fields, file, version);
    buffer_append(out, buffer_text(writer->partition_avro), writer->partition_avro->length);
    add_fields(out, size_fields, file, version);
    if (version == 1)
        avro_add_long(out, BLOCK_SIZE_BYTES);
    add_fields(out, detail_fields, file, version);
    avro_writer_end_record(writer->avro);
    return true;
}

bool manifest_writer_finish(struct manifest_writer *writer, struct arena *arena, struct bytes *stored,
                            struct new_manifest *made, struct error *err)
{
    if (!avro_writer_finish(writer->avro, stored, err))
        return false;
    *made = writer->made;
    made->ref.length = (int64_t)stored->length;
    partition_ranges_summarize(writer->ranges, arena, &made->ref);
    return true;
}
