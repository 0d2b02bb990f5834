/* A data or delete file, as a manifest's entry describes it. */
#pragma once

#include "iceberg/avro.h"
#include "iceberg/map.h"

enum file_field {
    FILE_STATUS,
    FILE_CONTENT,
    FILE_FORMAT,
    FILE_SNAPSHOT_ID,
    FILE_SEQUENCE_NUMBER,
    FILE_ADDED_SEQUENCE_NUMBER, /* the format's file sequence number, which old writers did not keep */
    FILE_RECORD_COUNT,
    FILE_SIZE,
    FILE_SORT_ORDER_ID,
    FILE_FIRST_ROW_ID,
    FILE_CONTENT_OFFSET,
    FILE_CONTENT_SIZE,
    FILE_ROWS_BEFORE,       /* in its manifest's files that inherit their first row id */
    FILE_PATH_START_LENGTH, /* how much its path shares with its manifest's first */

    /* From here on they are bytes. Lists and maps are in Avro's encoding, without the counts. */
    FILE_PATH_END,
    FILE_REFERENCED_FILE,
    FILE_KEY_METADATA,
    FILE_SPLIT_OFFSETS,
    FILE_EQUALITY_IDS,
    FILE_COLUMN_SIZES,
    FILE_VALUE_COUNTS,
    FILE_NULL_COUNTS,
    FILE_NAN_COUNTS,
    FILE_LOWER_BOUNDS,
    FILE_UPPER_BOUNDS,
    FILE_FIELD_COUNT,
};

enum {
    STATUS_EXISTING,
    STATUS_ADDED,
    STATUS_DELETED
};
enum {
    CONTENT_DATA,
    CONTENT_POSITION_DELETES,
    CONTENT_EQUALITY_DELETES
};
enum {
    FORMAT_AVRO,
    FORMAT_ORC,
    FORMAT_PARQUET,
    FORMAT_PUFFIN,
    FORMAT_COUNT
};

extern const char *const file_format_names[FORMAT_COUNT];

enum field_shape {
    FIELD_NUMBER,
    FIELD_FORMAT,
    FIELD_TEXT,
    FIELD_BINARY,
    FIELD_NUMBERS,
    FIELD_COUNTS,
    FIELD_BOUNDS,
};

struct file_field_row {
    int32_t id; /* in a manifest */
    enum field_shape shape;
    const char *name; /* in the protocol, for those that it carries as they are */
};

extern const struct file_field_row file_fields[FILE_FIELD_COUNT];

/* Its bytes are borrowed. A field that it lacks is 0, or has NULL data. */
struct content_file {
    uint32_t present;
    int64_t numbers[FILE_FIELD_COUNT]; /* the length, for bytes */
    const char *data[FILE_FIELD_COUNT];
    const char *path_start;
    int32_t spec_id;
    struct bytes partition; /* equal for equal values; see partition_values */
};

static inline bool file_has(const struct content_file *file, enum file_field field)
{
    return file->present >> field & 1;
}

static inline struct bytes file_bytes(const struct content_file *file, enum file_field field)
{
    return (struct bytes){file->data[field], (size_t)file->numbers[field]};
}

void file_set_number(struct content_file *file, enum file_field field, int64_t number);
void file_set_bytes(struct content_file *file, enum file_field field, struct bytes bytes);

/* The fields alone, in few bytes. */
void file_pack(const struct content_file *file, struct buffer *out);
void file_unpack(struct avro_input *in, struct content_file *file);

/* A copy that borrows nothing, and whose FILE_PATH_END is the whole path. Adds its size to `*bytes`. */
struct content_file *file_copy(struct arena *arena, const struct content_file *file, size_t *bytes);

/* A column's entry in one of the maps of counts; -1 if it has none, or 10,000 others come first. */
int64_t file_count(const struct content_file *file, enum file_field field, int32_t column_id);

/* The same for a bound; NULL data if it has none. */
struct bytes file_bound(const struct content_file *file, enum file_field field, int32_t column_id);

/* The one data file that a position delete file applies to; NULL data if it may be several. */
struct bytes file_referenced_path(const struct content_file *file);

/* A copy as the protocol's ContentFile, with the metrics of the columns in `wanted`, which may be NULL. */
void file_add_json(struct buffer *out, const struct content_file *file, struct bytes partition_json,
                   const struct map *wanted);
