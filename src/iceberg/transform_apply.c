/* What the transforms make of values. */
#include <endian.h>
#include <murmurhash.h>
#include <sys/param.h>
#include <time.h>

#include "iceberg/transform.h"

struct type transform_result(struct transform transform, struct type source)
{
    switch (transform.kind) {
    case TRANSFORM_IDENTITY:
    case TRANSFORM_TRUNCATE:
    case TRANSFORM_VOID:
        return source;
    case TRANSFORM_UNKNOWN:
        return (struct type){TYPE_STRING};
    default:
        return (struct type){transform.kind == TRANSFORM_DAY ? TYPE_DATE : TYPE_INT};
    }
}

bool transform_keeps_order(struct transform transform)
{
    return transform.kind != TRANSFORM_BUCKET && transform.kind < TRANSFORM_VOID;
}

/* A decimal is hashed in the fewest bytes that hold it, and every other number as a long. */
static uint32_t hash_of(enum type_kind source, struct value value)
{
    unsigned char encoded[sizeof(__int128)];
    size_t length = 0;
    uint32_t hash;

    if (value.form == VALUE_BYTES) {
        lmmh_x86_32(value.bytes.data, (unsigned)value.bytes.length, 0, &hash);
    } else if (source == TYPE_DECIMAL) {
        for (bool is_last = false; !is_last; value.integer >>= 8) {
            encoded[sizeof encoded - ++length] = (unsigned char)value.integer;
            is_last = value.integer >= INT8_MIN && value.integer <= INT8_MAX;
        }
        lmmh_x86_32(encoded + sizeof encoded - length, (unsigned)length, 0, &hash);
    } else {
        uint64_t bits = htole64(
            (uint64_t)value_floor_divide(value.integer, MAX(value_units_per_second(source) / 1000000, 1)));

        lmmh_x86_32(&bits, sizeof bits, 0, &hash);
    }
    return hash;
}

static struct value truncated(enum type_kind source, struct value value, int32_t width)
{
    size_t length = 0;

    if (value.form == VALUE_INTEGER)
        return __builtin_sub_overflow(value.integer, (value.integer % width + width) % width, &value.integer)
                   ? (struct value){0}
                   : value;
    for (; length < value.bytes.length; length++)
        if ((source != TYPE_STRING || (value.bytes.data[length] & 0xC0) != 0x80) && width-- == 0)
            break;
    value.bytes.length = length;
    return value;
}

static int64_t periods_since_1970(enum transform_kind period, enum type_kind source, __int128 count)
{
    time_t seconds = source == TYPE_DATE ? (time_t)(MAX(MIN(count, INT32_MAX), INT32_MIN) * 86400)
                                         : value_floor_divide(count, value_units_per_second(source));
    struct tm parts = {0};

    if (period == TRANSFORM_DAY || period == TRANSFORM_HOUR)
        return value_floor_divide(seconds, period == TRANSFORM_DAY ? 86400 : 3600);
    gmtime_r(&seconds, &parts);
    return period == TRANSFORM_YEAR ? parts.tm_year - 70 : (parts.tm_year - INT64_C(70)) * 12 + parts.tm_mon;
}

struct value transform_apply(struct transform transform, enum type_kind source, struct value value)
{
    if (!value.form || transform.kind == TRANSFORM_IDENTITY)
        return value;
    if (transform.kind >= TRANSFORM_VOID || !transform_takes(transform, source))
        return (struct value){0};
    if (transform.kind == TRANSFORM_BUCKET)
        return INTEGER_VALUE((hash_of(source, value) & INT32_MAX) % (uint32_t)transform.width);
    if (transform.kind == TRANSFORM_TRUNCATE)
        return truncated(source, value, transform.width);
    return INTEGER_VALUE(periods_since_1970(transform.kind, source, value.integer));
}
