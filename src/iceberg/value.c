#include "iceberg/value.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#define UUID_BYTES 16

enum value_form value_form_of(enum type_kind kind)
{
    switch (kind) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return VALUE_REAL;
    case TYPE_STRING:
    case TYPE_UUID:
    case TYPE_FIXED:
    case TYPE_BINARY:
        return VALUE_BYTES;
    case TYPE_BOOLEAN:
    case TYPE_INT:
    case TYPE_LONG:
    case TYPE_DECIMAL:
    case TYPE_DATE:
        return VALUE_INTEGER;
    default:
        return value_units_per_second(kind) ? VALUE_INTEGER : VALUE_NULL;
    }
}

int64_t value_units_per_second(enum type_kind kind)
{
    if (kind == TYPE_TIMESTAMP_NS || kind == TYPE_TIMESTAMPTZ_NS)
        return 1000000000;
    return kind == TYPE_TIME || kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ ? 1000000 : 0;
}

int64_t value_floor_divide(__int128 dividend, int64_t divisor)
{
    return (int64_t)(dividend / divisor - (dividend % divisor < 0));
}

static struct value decimal_from(struct bytes bound)
{
    if (bound.length == 0 || bound.length > sizeof(__int128))
        return (struct value){0};

    unsigned __int128 bits = -(unsigned __int128)((unsigned char)*bound.data >> 7);
    for (size_t i = 0; i < bound.length; i++)
        bits = bits << 8 | (unsigned char)bound.data[i];
    return INTEGER_VALUE((__int128)bits);
}

/* Four bytes in a timestamp's place were a date's. */
static struct value number_from(enum type_kind kind, struct bytes bound)
{
    union {
        uint32_t bits;
        int32_t integer;
        float real;
    } narrow;
    union {
        uint64_t bits;
        int64_t integer;
        double real;
    } wide;
    bool is_real = value_form_of(kind) == VALUE_REAL;

    if (bound.length == sizeof wide) {
        memcpy(&wide, bound.data, sizeof wide);
        wide.bits = le64toh(wide.bits);
        return is_real ? REAL_VALUE(wide.real) : INTEGER_VALUE(wide.integer);
    }
    if (bound.length != sizeof narrow || kind == TYPE_TIME)
        return (struct value){0};
    memcpy(&narrow, bound.data, sizeof narrow);
    narrow.bits = le32toh(narrow.bits);
    return is_real ? REAL_VALUE(narrow.real)
                   : INTEGER_VALUE((__int128)narrow.integer * MAX(value_units_per_second(kind) * 86400, 1));
}

struct value value_from_bound(enum type_kind kind, struct bytes bound)
{
    enum value_form form = value_form_of(kind);

    if (!bound.data || !form || (kind == TYPE_UUID && bound.length != UUID_BYTES))
        return (struct value){0};
    if (kind == TYPE_BOOLEAN)
        return bound.length == 1 ? INTEGER_VALUE(*bound.data != 0) : (struct value){0};
    if (kind == TYPE_DECIMAL)
        return decimal_from(bound);
    return form == VALUE_BYTES ? BYTES_VALUE(bound) : number_from(kind, bound);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int value_compare(struct value a, struct value b)
{
    if (a.form == VALUE_INTEGER)
        return ORDER(a.integer, b.integer);
    if (a.form == VALUE_BYTES)
        return memcmp(a.bytes.data, b.bytes.data, MIN(a.bytes.length, b.bytes.length))
                   ?: ORDER(a.bytes.length, b.bytes.length);
    if (isnan(a.real) || isnan(b.real))
        return ORDER(!!isnan(a.real), !!isnan(b.real));
    return ORDER(a.real, b.real) ?: ORDER(!signbit(a.real), !signbit(b.real));
}

bool value_at_most(struct value a, struct value b)
{
    return value_compare(a, b) <= 0 || (a.form == VALUE_REAL && a.real == b.real);
}

bool value_is_nan(struct value value)
{
    return value.form == VALUE_REAL && isnan(value.real);
}
