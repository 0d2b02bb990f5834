/* Writes Avro's container file in memory, with deflate, which every engine reads. */
#pragma once

#include "base/text.h"
#include "iceberg/avro_file.h"

struct avro_writer {
    struct buffer *record; /* append a record here, then call avro_writer_end_record */
    size_t body_bytes;     /* of the finished blocks, as stored */
    size_t expanded_bytes;

    struct buffer *stored;
    int64_t records_in_block;
    char sync[AVRO_SYNC_BYTES];
    struct libdeflate_compressor *deflater;
};

/* `header` has keys and values in turn. It lives in the arena. */
struct avro_writer *avro_writer_new(struct arena *arena, const char *schema, struct strings header);

void avro_writer_end_record(struct avro_writer *writer);

/* The file, which lasts as long as the arena. */
MUST_CHECK bool avro_writer_finish(struct avro_writer *writer, struct bytes *stored, struct error *err);

/* Appends a field to a record's schema, after a comma unless it is the first. `type` is JSON. */
void avro_schema_add_field(struct buffer *schema, const char *name, int32_t id, const char *type,
                           bool is_optional);

/* Begins the value of an optional field, and returns `is_present`. */
static inline bool avro_add_presence(struct buffer *out, bool is_present)
{
    avro_add_long(out, is_present);
    return is_present;
}
