/* From a manifest's Avro to its packed form. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

#include "base/memory.h"
#include "base/text.h"
#include "iceberg/avro_file.h"
#include "iceberg/manifest.h"

#define ID_DATA_FILE 2
#define ID_PARTITION 102
#define ID_LIMIT 256

/* A page that starts within a run unpacks it from its first file. */
#define MOST_FILES_IN_RUN 1024

#define REQUIRED_FIELDS                                                                                      \
    (1U << FILE_STATUS | 1U << FILE_FORMAT | 1U << FILE_RECORD_COUNT | 1U << FILE_SIZE | 1U << FILE_PATH_END)

struct manifest_reader {
    struct arena *arena;
    struct manifest *manifest;
    struct avro_input *in;
    unsigned char fields_by_id[ID_LIMIT]; /* FILE_FIELD_COUNT for those that are skipped */

    struct content_file file;
    struct buffer lists; /* has room for all that is left of the block, so its bytes do not move */
    const struct avro_type *partition_type;
    struct partition_cell *cells;
    struct buffer partition;
    struct buffer run_partition;
    struct buffer packed;
    struct buffer runs;
    size_t first_path_length;
    uint64_t rows_before;
    bool fixed_has_length;
    bool *took_fixed_length;
};

static void release_reader(struct manifest_reader *reader)
{
    manifest_free(reader->manifest);
    buffer_release(&reader->lists);
    buffer_release(&reader->partition);
    buffer_release(&reader->run_partition);
    buffer_release(&reader->packed);
    buffer_release(&reader->runs);
}

/* Without the union around it, if it has one. */
static void copy_scalar(struct manifest_reader *reader, const struct avro_type *declared, bool is_bytes)
{
    struct avro_input *in = reader->in;
    const struct avro_type *type = avro_begin(in, declared);
    const unsigned char *start = in->at;

    if (is_bytes ? type->kind != AVRO_BYTES : type->kind != AVRO_INT && type->kind != AVRO_LONG)
        avro_fail(in);
    else if (is_bytes)
        avro_bytes(in);
    else
        avro_long(in);
    for (char *out = reader->lists.data; !in->failed && start < in->at; start++)
        out[reader->lists.length++] = (char)*start;
}

/* A key's id is the lower, where the writer gave them ids. */
static bool is_key_and_value(const struct avro_type *item)
{
    return item->kind == AVRO_RECORD && item->count == 2 && item->members[0].id <= item->members[1].id;
}

static struct bytes read_list(struct manifest_reader *reader, const struct avro_type *array,
                              enum field_shape shape)
{
    struct avro_input *in = reader->in;
    size_t start = reader->lists.length;

    if (array->kind != AVRO_ARRAY)
        avro_fail(in);
    for (int64_t left = 0; avro_next_item(in, &left);) {
        const struct avro_type *item = avro_begin(in, array->members->type);

        if (shape == FIELD_NUMBERS) {
            copy_scalar(reader, item, false);
        } else if (is_key_and_value(item)) {
            copy_scalar(reader, item->members[0].type, false);
            copy_scalar(reader, item->members[1].type, shape == FIELD_BOUNDS);
        } else {
            avro_fail(in);
        }
    }
    return (struct bytes){reader->lists.data + start, reader->lists.length - start};
}

static int64_t format_named(struct bytes name)
{
    int64_t format = 0;

    while (format < FORMAT_COUNT && !(name.length == strlen(file_format_names[format]) &&
                                      strncasecmp(name.data, file_format_names[format], name.length) == 0))
        format++;
    return format;
}

static void read_value(struct manifest_reader *reader, const struct avro_type *type, enum file_field field)
{
    enum field_shape shape = file_fields[field].shape;
    struct content_file *file = &reader->file;

    if (shape == FIELD_NUMBER)
        file_set_number(file, field, avro_take_integer(reader->in, type));
    else if (shape == FIELD_FORMAT)
        file_set_number(file, field, format_named(avro_take_bytes(reader->in, type)));
    else if (shape == FIELD_TEXT || shape == FIELD_BINARY)
        file_set_bytes(file, field, avro_take_bytes(reader->in, type));
    else
        file_set_bytes(file, field, read_list(reader, type, shape));
}

static void learn_partition_type(struct manifest_reader *reader, const struct avro_type *record)
{
    struct manifest *manifest = reader->manifest;

    reader->partition_type = record;
    reader->cells = arena_array(reader->arena, struct partition_cell, record->count);
    for (size_t i = 0; i < record->count; i++)
        reader->cells[i].field_id = record->members[i].id;
    partition_sort_cells(reader->cells, record->count);
    manifest->partition_field_count = record->count;
    manifest->partition_field_ids = memory_zeroed((record->count + 1) * sizeof(int32_t));
    for (size_t i = 0; i < record->count; i++)
        manifest->partition_field_ids[i] = reader->cells[i].field_id;
}

static struct value read_partition_value(struct manifest_reader *reader, const struct avro_type *declared)
{
    struct avro_input *in = reader->in;
    const struct avro_type *type = avro_begin(in, declared);

    if (type->kind == AVRO_FIXED && !type->has_logical_type && reader->fixed_has_length) {
        *reader->took_fixed_length = true;
        if ((uint64_t)avro_long(in) != type->size)
            avro_fail(in);
    }
    switch (type->kind) {
    case AVRO_NULL:
        return (struct value){0};
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return value_from_bound(TYPE_DOUBLE,
                                avro_fixed(in, type->kind == AVRO_FLOAT ? sizeof(float) : sizeof(double)));
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED: {
        struct bytes bytes = avro_take_bytes(in, type);
        struct value decimal = type->is_decimal ? value_from_bound(TYPE_DECIMAL, bytes) : (struct value){0};

        return decimal.form ? decimal : BYTES_VALUE(bytes);
    }
    default:
        return INTEGER_VALUE(avro_take_integer(in, type));
    }
}

static void read_partition(struct manifest_reader *reader, const struct avro_type *record)
{
    if (record->kind == AVRO_RECORD && !reader->partition_type)
        learn_partition_type(reader, record);
    if (record != reader->partition_type) {
        avro_fail(reader->in);
        return;
    }
    for (size_t i = 0; i < record->count; i++)
        reader->cells[i] = (struct partition_cell){record->members[i].id,
                                                   read_partition_value(reader, record->members[i].type)};
    buffer_clear(&reader->partition);
    partition_pack(reader->cells, record->count, &reader->partition);
}

/* Fields that the format has given up, and 141, a spec id, which only repeats the manifest's. */
static bool is_obsolete(int32_t id)
{
    return id == 105 || id == 106 || id == 107 || id == 111 || id == 141;
}

static void skip_field(struct manifest_reader *reader, const struct avro_type *type, int32_t id)
{
    reader->manifest->has_unknown_fields |= !is_obsolete(id);
    avro_skip(reader->in, type);
}

/* An entry, or the file in it: no id is in both. */
static void read_record(struct manifest_reader *reader, const struct avro_type *record)
{
    for (struct avro_field field = {0}; avro_next_field(reader->in, record, &field);) {
        const struct avro_type *type = field.type;
        int32_t id = field.id;

        if (id == ID_DATA_FILE)
            read_record(reader, type);
        else if (id == ID_PARTITION)
            read_partition(reader, type);
        else if (id >= 0 && id < ID_LIMIT && reader->fields_by_id[id] < FILE_FIELD_COUNT)
            read_value(reader, type, reader->fields_by_id[id]);
        else
            skip_field(reader, type, id);
    }
}

static bool is_utf8(struct bytes bytes)
{
    return !bytes.data || !u8_check((const uint8_t *)bytes.data, bytes.length);
}

static const char *fault_of(const struct content_file *file)
{
    const int64_t *numbers = file->numbers;

    if ((file->present & REQUIRED_FIELDS) != REQUIRED_FIELDS)
        return "lacks a required field, or the schema its field ids";
    if (numbers[FILE_STATUS] < 0 || numbers[FILE_STATUS] > STATUS_DELETED || numbers[FILE_CONTENT] < 0 ||
        numbers[FILE_CONTENT] > CONTENT_EQUALITY_DELETES || numbers[FILE_FORMAT] == FORMAT_COUNT)
        return "has an unknown status, content or file format";
    if (!is_utf8(file_bytes(file, FILE_PATH_END)) || !is_utf8(file_bytes(file, FILE_REFERENCED_FILE)))
        return "has a path that is not UTF-8";
    if (numbers[FILE_FORMAT] == FORMAT_PUFFIN && !file_has(file, FILE_REFERENCED_FILE))
        return "is a deletion vector that names no data file";
    return NULL;
}

static void share_path_start(struct manifest_reader *reader)
{
    struct manifest *manifest = reader->manifest;
    struct bytes path = file_bytes(&reader->file, FILE_PATH_END);
    size_t shared = 0;

    if (!manifest->first_path) {
        manifest->first_path = memcpy(memory_zeroed(path.length + 1), path.data, path.length);
        reader->first_path_length = path.length;
    }
    while (shared < path.length && shared < reader->first_path_length &&
           path.data[shared] == manifest->first_path[shared])
        shared++;
    file_set_number(&reader->file, FILE_PATH_START_LENGTH, (int64_t)shared);
    file_set_bytes(&reader->file, FILE_PATH_END, (struct bytes){path.data + shared, path.length - shared});
}

static void add_file(struct manifest_reader *reader)
{
    struct manifest *manifest = reader->manifest;
    struct content_file *file = &reader->file;
    struct bytes partition = buffer_bytes(&reader->partition);

    if (manifest->file_count % MOST_FILES_IN_RUN == 0 ||
        !bytes_equal(partition, buffer_bytes(&reader->run_partition))) {
        struct manifest_run_start start = {(uint32_t)reader->packed.length, (uint32_t)manifest->file_count};

        buffer_append(&reader->runs, &start, sizeof start);
        avro_add_bytes(&reader->packed, partition);
        buffer_clear(&reader->run_partition);
        buffer_append(&reader->run_partition, partition.data, partition.length);
    }
    if (file->numbers[FILE_CONTENT] == CONTENT_DATA && !file_has(file, FILE_FIRST_ROW_ID)) {
        file_set_number(file, FILE_ROWS_BEFORE, (int64_t)reader->rows_before);
        reader->rows_before += (uint64_t)file->numbers[FILE_RECORD_COUNT];
    }
    manifest->lacks_sequence_numbers |=
        file->numbers[FILE_STATUS] != STATUS_ADDED && !file_has(file, FILE_SEQUENCE_NUMBER);
    manifest->contents |= 1U << file->numbers[FILE_CONTENT];
    manifest->file_count++;
    share_path_start(reader);
    file_pack(file, &reader->packed);
}

static bool read_entry(struct manifest_reader *reader, const struct avro_type *schema, struct error *err)
{
    reader->file = (struct content_file){0};
    reader->manifest->entry_count++;
    buffer_clear(&reader->lists);
    buffer_clear(&reader->partition);
    if (buffer_reserve(&reader->lists, (size_t)(reader->in->end - reader->in->at) + 1)) {
        read_record(reader, schema);
        /* The file reports this when it is asked for the next record. */
        if (reader->in->failed)
            return true;
        if (fault_of(&reader->file))
            return fail(err, ERR_UNPROCESSABLE, "its entry %zu %s", reader->manifest->entry_count,
                        fault_of(&reader->file));
        if (reader->file.numbers[FILE_STATUS] != STATUS_DELETED)
            add_file(reader);
    }
    return !(reader->lists.overflowed || reader->partition.overflowed || reader->run_partition.overflowed ||
             reader->packed.overflowed || reader->runs.overflowed) ||
           fail(err, ERR_UNPROCESSABLE, "it takes more than %zu MB of memory", MANIFEST_MAX_BYTES >> 20);
}

static void *take_bytes(struct buffer *buffer)
{
    void *bytes = memory_resize(buffer->data, buffer->length + 1);

    *buffer = (struct buffer){0};
    return bytes;
}

static struct manifest *finish(struct manifest_reader *reader, const struct avro_file *file)
{
    struct manifest *manifest = reader->manifest;
    int64_t spec_id;

    if (file->spec_id.data &&
        text_to_int64(arena_strndup(reader->arena, file->spec_id.data, file->spec_id.length), 0, INT32_MAX,
                      &spec_id))
        manifest->spec_id = (int32_t)spec_id;
    if (!manifest->partition_field_ids)
        manifest->partition_field_ids = memory_zeroed(sizeof(int32_t));
    manifest->run_count = reader->runs.length / sizeof *manifest->runs;
    manifest->expanded_length = file->expanded_bytes;
    manifest->packed_length = reader->packed.length;
    manifest->footprint = sizeof *manifest + reader->packed.length + reader->runs.length +
                          reader->first_path_length + manifest->partition_field_count * sizeof(int32_t);
    manifest->packed = take_bytes(&reader->packed);
    manifest->runs = take_bytes(&reader->runs);
    reader->manifest = NULL;
    return manifest;
}

/* Unless `took_fixed_length` is NULL, a file from Java must have a length before each fixed value. */
static struct manifest *read_file(struct allowance *payer, struct bytes stored, struct deadline deadline,
                                  bool *took_fixed_length, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct avro_file file;
    CLEANUP(release_reader)
    struct manifest_reader reader = {arena, memory_zeroed(sizeof(struct manifest)), &file.records};

    reader.lists = reader.partition = reader.run_partition = reader.packed = reader.runs =
        (struct buffer){.limit = MANIFEST_MAX_BYTES, .payer = payer};
    reader.manifest->stored_length = stored.length;
    memset(reader.fields_by_id, FILE_FIELD_COUNT, sizeof reader.fields_by_id);
    for (enum file_field field = 0; field < FILE_FIELD_COUNT; field++)
        if (file_fields[field].id != NO_FIELD_ID)
            reader.fields_by_id[file_fields[field].id] = (unsigned char)field;

    if (!avro_file_open(arena, payer, stored, deadline, &file, err))
        return NULL;
    reader.fixed_has_length = took_fixed_length && file.is_from_java;
    reader.took_fixed_length = took_fixed_length;
    while (avro_file_next(&file, err) && read_entry(&reader, file.schema, err))
        continue;
    return err->kind ? NULL : finish(&reader, &file);
}

/* Java 1.12 writes a partition value of type fixed as if it were bytes, which is not what its schema says. */
struct manifest *manifest_read(struct allowance *payer, struct bytes stored, struct deadline deadline,
                               struct error *err)
{
    bool took_fixed_length = false;
    struct manifest *manifest = read_file(payer, stored, deadline, &took_fixed_length, err);

    if (manifest || !took_fixed_length || err->kind != ERR_UNPROCESSABLE)
        return manifest;
    error_clear(err);
    return read_file(payer, stored, deadline, NULL, err);
}
