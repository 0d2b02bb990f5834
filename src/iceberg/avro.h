/*
 * Reading Avro as it was written, with no tree of values in between: a caller walks the writer's types, and
 * takes or skips each value. Nothing here allocates on the word of the data.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_RECORD,
    AVRO_UNION,
};

#define NO_FIELD_ID (-1)

struct avro_member {
    int32_t id; /* Iceberg's "field-id" */
    const struct avro_type *type;
};

struct avro_type {
    enum avro_kind kind;
    size_t size; /* of a fixed */
    bool is_decimal;
    bool has_logical_type;
    int depth;
    size_t count;
    struct avro_member *members; /* a record's fields, a union's branches, or the items of an array or map */
};

/* It lives in the arena. */
MUST_CHECK const struct avro_type *avro_schema_parse(struct arena *arena, struct bytes text,
                                                     struct error *err);

/* After a failure every read gives nothing, so check `failed` once, at the end. */
struct avro_input {
    const unsigned char *at;
    const unsigned char *end;
    int64_t values_left; /* some values take no bytes, so the length alone would not bound the time */
    bool failed;
};

struct avro_input avro_input_of(struct bytes data);

static inline void avro_fail(struct avro_input *in)
{
    in->at = in->end;
    in->failed = true;
}

static inline int64_t avro_long(struct avro_input *in)
{
    uint64_t bits = 0;

    for (int shift = 0; in->at < in->end && shift < 64; shift += 7) {
        unsigned char byte = *in->at++;

        bits |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    avro_fail(in);
    return 0;
}

static inline struct bytes avro_fixed(struct avro_input *in, uint64_t length)
{
    if (length > (uint64_t)(in->end - in->at)) {
        avro_fail(in);
        length = 0;
    }
    in->at += length;
    return (struct bytes){(const char *)in->at - length, length};
}

static inline struct bytes avro_bytes(struct avro_input *in)
{
    return avro_fixed(in, (uint64_t)avro_long(in));
}

/* Begins each value: the branch that it takes, if `type` is a union, and otherwise `type`. */
const struct avro_type *avro_begin(struct avro_input *in, const struct avro_type *type);

/* These take a value that has begun, and fail if it is of another type. */
int64_t avro_take_integer(struct avro_input *in, const struct avro_type *type);
struct bytes avro_take_bytes(struct avro_input *in, const struct avro_type *type);
void avro_skip(struct avro_input *in, const struct avro_type *type);

/* Whether an array or map has another item. Start `*left` from 0. */
bool avro_next_item(struct avro_input *in, int64_t *left);

struct avro_field {
    int32_t id;
    const struct avro_type *type;
    size_t next; /* its successor's position in the record */
};

/* Begins a record's next field that is not null, for the caller to take or skip. Start from `{0}`. */
static inline bool avro_next_field(struct avro_input *in, const struct avro_type *record,
                                   struct avro_field *field)
{
    if (record->kind != AVRO_RECORD)
        avro_fail(in);
    while (field->next < record->count && !in->failed) {
        const struct avro_member *member = &record->members[field->next++];

        field->id = member->id;
        field->type = avro_begin(in, member->type);
        if (field->type->kind != AVRO_NULL)
            return true;
    }
    return false;
}

#define AVRO_LONG_BYTES 10

/* Returns the end of what it wrote. */
static inline char *avro_put_long(char *out, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ -(uint64_t)(number < 0);

    for (; bits >= 0x80; bits >>= 7)
        *out++ = (char)(bits | 0x80);
    *out++ = (char)bits;
    return out;
}

void avro_add_long(struct buffer *out, int64_t number);
void avro_add_bytes(struct buffer *out, struct bytes bytes);
