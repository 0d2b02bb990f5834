#include "iceberg/avro.h"

/* Many times what a real file has. */
#define VALUES_PER_BYTE 8
#define SPARE_VALUES 64

struct avro_input avro_input_of(struct bytes data)
{
    const unsigned char *start = (const unsigned char *)(data.data ?: "");

    return (struct avro_input){start, start + data.length,
                               (int64_t)data.length * VALUES_PER_BYTE + SPARE_VALUES};
}

const struct avro_type *avro_begin(struct avro_input *in, const struct avro_type *type)
{
    static const struct avro_type nothing = {AVRO_NULL};

    if (--in->values_left < 0)
        avro_fail(in);
    if (type->kind == AVRO_UNION) {
        uint64_t branch = (uint64_t)avro_long(in);

        if (branch < type->count)
            type = type->members[branch].type;
        else
            avro_fail(in);
    }
    return in->failed ? &nothing : type;
}

int64_t avro_take_integer(struct avro_input *in, const struct avro_type *type)
{
    if (type->kind == AVRO_BOOLEAN) {
        struct bytes byte = avro_fixed(in, 1);

        return byte.length && *byte.data;
    }
    if (type->kind != AVRO_INT && type->kind != AVRO_LONG)
        avro_fail(in);
    return avro_long(in);
}

struct bytes avro_take_bytes(struct avro_input *in, const struct avro_type *type)
{
    if (type->kind == AVRO_FIXED)
        return avro_fixed(in, type->size);
    if (type->kind != AVRO_BYTES && type->kind != AVRO_STRING)
        avro_fail(in);
    return avro_bytes(in);
}

bool avro_next_item(struct avro_input *in, int64_t *left)
{
    if (*left == 0)
        *left = avro_long(in);
    /* A negative count is followed by the block's size. */
    if (*left < 0 && (avro_long(in) < 0 || __builtin_sub_overflow(0, *left, left)))
        avro_fail(in);
    return !in->failed && (*left)-- > 0;
}

void avro_skip(struct avro_input *in, const struct avro_type *type)
{
    switch (type->kind) {
    case AVRO_BOOLEAN:
    case AVRO_INT:
    case AVRO_LONG:
        avro_take_integer(in, type);
        break;
    case AVRO_ENUM:
        avro_long(in);
        break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        avro_fixed(in, type->kind == AVRO_FLOAT ? sizeof(float) : sizeof(double));
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED:
        avro_take_bytes(in, type);
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        for (int64_t left = 0; avro_next_item(in, &left);) {
            if (type->kind == AVRO_MAP)
                avro_bytes(in);
            avro_skip(in, avro_begin(in, type->members->type));
        }
        break;
    case AVRO_RECORD:
        for (size_t i = 0; i < type->count && !in->failed; i++)
            avro_skip(in, avro_begin(in, type->members[i].type));
        break;
    default:
        break;
    }
}

void avro_add_long(struct buffer *out, int64_t number)
{
    char encoded[AVRO_LONG_BYTES];

    buffer_append(out, encoded, (size_t)(avro_put_long(encoded, number) - encoded));
}

void avro_add_bytes(struct buffer *out, struct bytes bytes)
{
    avro_add_long(out, (int64_t)bytes.length);
    buffer_append(out, bytes.data, bytes.length);
}
