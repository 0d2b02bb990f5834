#include "iceberg/content_file.h"

#include <string.h>

#define DELETED_PATH_COLUMN 2147483546

/* Each predicate searches from the start, so this bounds the time that one file takes. */
#define MOST_METRICS_SEARCHED 10000

const char *const file_format_names[FORMAT_COUNT] = {"avro", "orc", "parquet", "puffin"};

const struct file_field_row file_fields[FILE_FIELD_COUNT] = {
    [FILE_STATUS] = {0, FIELD_NUMBER},
    [FILE_CONTENT] = {134, FIELD_NUMBER},
    [FILE_FORMAT] = {101, FIELD_FORMAT, "file-format"},
    [FILE_SNAPSHOT_ID] = {1, FIELD_NUMBER},
    [FILE_SEQUENCE_NUMBER] = {3, FIELD_NUMBER},
    [FILE_ADDED_SEQUENCE_NUMBER] = {4, FIELD_NUMBER},
    [FILE_RECORD_COUNT] = {103, FIELD_NUMBER, "record-count"},
    [FILE_SIZE] = {104, FIELD_NUMBER, "file-size-in-bytes"},
    [FILE_SORT_ORDER_ID] = {140, FIELD_NUMBER, "sort-order-id"},
    [FILE_FIRST_ROW_ID] = {142, FIELD_NUMBER, "first-row-id"},
    [FILE_CONTENT_OFFSET] = {144, FIELD_NUMBER, "content-offset"},
    [FILE_CONTENT_SIZE] = {145, FIELD_NUMBER, "content-size-in-bytes"},
    [FILE_ROWS_BEFORE] = {NO_FIELD_ID, FIELD_NUMBER},
    [FILE_PATH_START_LENGTH] = {NO_FIELD_ID, FIELD_NUMBER},
    [FILE_PATH_END] = {100, FIELD_TEXT, "file-path"},
    [FILE_REFERENCED_FILE] = {143, FIELD_TEXT, "referenced-data-file"},
    [FILE_KEY_METADATA] = {131, FIELD_BINARY, "key-metadata"},
    [FILE_SPLIT_OFFSETS] = {132, FIELD_NUMBERS, "split-offsets"},
    [FILE_EQUALITY_IDS] = {135, FIELD_NUMBERS, "equality-ids"},
    [FILE_COLUMN_SIZES] = {108, FIELD_COUNTS, "column-sizes"},
    [FILE_VALUE_COUNTS] = {109, FIELD_COUNTS, "value-counts"},
    [FILE_NULL_COUNTS] = {110, FIELD_COUNTS, "null-value-counts"},
    [FILE_NAN_COUNTS] = {137, FIELD_COUNTS, "nan-value-counts"},
    [FILE_LOWER_BOUNDS] = {125, FIELD_BOUNDS, "lower-bounds"},
    [FILE_UPPER_BOUNDS] = {128, FIELD_BOUNDS, "upper-bounds"},
};

void file_set_number(struct content_file *file, enum file_field field, int64_t number)
{
    file->present |= 1U << field;
    file->numbers[field] = number;
}

void file_set_bytes(struct content_file *file, enum file_field field, struct bytes bytes)
{
    file_set_number(file, field, (int64_t)bytes.length);
    file->data[field] = bytes.data;
}

static size_t borrowed_bytes(const struct content_file *file)
{
    size_t total = 0;

    for (enum file_field field = FILE_PATH_END; field < FILE_FIELD_COUNT; field++)
        total += (size_t)file->numbers[field];
    return total;
}

void file_pack(const struct content_file *file, struct buffer *out)
{
    if (!buffer_reserve(out, borrowed_bytes(file) + (size_t)(FILE_FIELD_COUNT + 1) * AVRO_LONG_BYTES))
        return;

    char *end = avro_put_long(out->data + out->length, file->present);
    for (enum file_field field = 0; field < FILE_FIELD_COUNT; field++) {
        if (file_has(file, field))
            end = avro_put_long(end, file->numbers[field]);
        if (file->data[field])
            end = mempcpy(end, file->data[field], (size_t)file->numbers[field]);
    }
    *end = '\0';
    out->length = (size_t)(end - out->data);
}

void file_unpack(struct avro_input *in, struct content_file *file)
{
    struct avro_input packed = *in;

    *file = (struct content_file){(uint32_t)avro_long(&packed)};
    for (uint32_t left = file->present; left; left &= left - 1) {
        int field = __builtin_ctz(left);

        file->numbers[field] = avro_long(&packed);
        if (field >= FILE_PATH_END)
            file->data[field] = avro_fixed(&packed, (uint64_t)file->numbers[field]).data;
    }
    *in = packed;
}

struct content_file *file_copy(struct arena *arena, const struct content_file *file, size_t *bytes)
{
    size_t start_length = (size_t)file->numbers[FILE_PATH_START_LENGTH];
    size_t size = sizeof *file + file->partition.length + start_length + borrowed_bytes(file);
    struct content_file *copy = arena_alloc(arena, size);
    char *partition = (char *)(copy + 1);
    char *path = mempcpy(partition, file->partition.data, file->partition.length);
    char *end = mempcpy(path, file->path_start, start_length);

    *copy = *file;
    for (enum file_field field = FILE_PATH_END; field < FILE_FIELD_COUNT; field++)
        if (file->data[field]) {
            copy->data[field] = end;
            end = mempcpy(end, file->data[field], (size_t)file->numbers[field]);
        }
    copy->partition.data = partition;
    copy->path_start = copy->data[FILE_PATH_END] = path;
    copy->numbers[FILE_PATH_END] += (int64_t)start_length;
    copy->numbers[FILE_PATH_START_LENGTH] = 0;
    *bytes += size;
    return copy;
}

int64_t file_count(const struct content_file *file, enum file_field field, int32_t column_id)
{
    struct avro_input in = avro_input_of(file_bytes(file, field));

    for (int searched = 0; in.at < in.end && searched < MOST_METRICS_SEARCHED; searched++) {
        int64_t id = avro_long(&in);
        int64_t count = avro_long(&in);

        if (id == column_id)
            return count < 0 ? -1 : count;
    }
    return -1;
}

struct bytes file_bound(const struct content_file *file, enum file_field field, int32_t column_id)
{
    struct avro_input in = avro_input_of(file_bytes(file, field));

    for (int searched = 0; in.at < in.end && searched < MOST_METRICS_SEARCHED; searched++) {
        int64_t id = avro_long(&in);
        struct bytes bound = avro_bytes(&in);

        if (id == column_id)
            return bound;
    }
    return (struct bytes){0};
}

struct bytes file_referenced_path(const struct content_file *file)
{
    if (file_has(file, FILE_REFERENCED_FILE))
        return file_bytes(file, FILE_REFERENCED_FILE);

    struct bytes lower = file_bound(file, FILE_LOWER_BOUNDS, DELETED_PATH_COLUMN);
    struct bytes upper = file_bound(file, FILE_UPPER_BOUNDS, DELETED_PATH_COLUMN);
    return lower.data && upper.data && bytes_equal(lower, upper) ? lower : (struct bytes){0};
}
