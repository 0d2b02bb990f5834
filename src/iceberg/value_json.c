/* Writing values as JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <uuid/uuid.h>

#include "iceberg/value.h"

#define DECIMAL_DIGITS 40

void value_add_hex(struct buffer *out, struct bytes bytes)
{
    static const char digits[] = "0123456789ABCDEF";

    buffer_add(out, "\"");
    for (const unsigned char *c = (const unsigned char *)bytes.data; bytes.length--; c++)
        buffer_append(out, (char[]){digits[*c >> 4], digits[*c & 15]}, 2);
    buffer_add(out, "\"");
}

static void add_decimal(struct buffer *out, __int128 unscaled, int32_t scale)
{
    unsigned __int128 rest = unscaled < 0 ? -(unsigned __int128)unscaled : (unsigned __int128)unscaled;
    char digits[DECIMAL_DIGITS];
    int32_t count = 0;

    for (; rest; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    buffer_add(out, unscaled < 0 ? "-" : "");
    for (int32_t place = count > scale ? count - 1 : scale; place >= 0; place--) {
        buffer_append(out, place < count ? &digits[place] : "0", 1);
        buffer_add(out, place == scale && place ? "." : "");
    }
}

static void add_moment(struct buffer *out, enum type_kind kind, __int128 count)
{
    int64_t units = value_units_per_second(kind);
    time_t seconds = units ? value_floor_divide(count, units) : (time_t)(int32_t)count * 86400;
    struct tm parts = {0};

    gmtime_r(&seconds, &parts);

    int year = parts.tm_year + 1900;
    const char *sign = year < 0 ? "-" : "+";
    if (kind != TYPE_TIME)
        buffer_printf(out, "%s%04d-%02d-%02d%s", year < 0 || year > 9999 ? sign : "", abs(year),
                      parts.tm_mon + 1, parts.tm_mday, units ? "T" : "");
    if (units)
        buffer_printf(out, "%02d:%02d:%02d.%0*" PRId64 "%s", parts.tm_hour, parts.tm_min, parts.tm_sec,
                      units == 1000000 ? 6 : 9, (int64_t)(count - (__int128)seconds * units),
                      kind == TYPE_TIMESTAMPTZ || kind == TYPE_TIMESTAMPTZ_NS ? "+00:00" : "");
}

static void add_integer(struct buffer *out, const struct type *type, __int128 integer)
{
    bool is_moment = type->kind == TYPE_DATE || value_units_per_second(type->kind);

    if (type->kind == TYPE_BOOLEAN) {
        buffer_add(out, integer ? "true" : "false");
    } else if (is_moment || type->kind == TYPE_DECIMAL) {
        buffer_add(out, "\"");
        if (is_moment)
            add_moment(out, type->kind, integer);
        else
            add_decimal(out, integer, type->scale);
        buffer_add(out, "\"");
    } else {
        buffer_add_number(out, (int64_t)integer);
    }
}

/* JSON has no number for three of them, so they are spelt as Java spells them. */
static void add_real(struct buffer *out, double real)
{
    const char *infinity = real < 0 ? "-Infinity" : "Infinity";
    json_auto_t *json = isfinite(real) ? json_real(real) : json_string(isnan(real) ? "NaN" : infinity);

    buffer_add_json(out, json);
}

void value_add_json(struct buffer *out, const struct type *type, struct value value)
{
    char uuid[UUID_STR_LEN];

    if (value.form == VALUE_NULL) {
        buffer_add(out, "null");
    } else if (value.form == VALUE_INTEGER) {
        add_integer(out, type, value.integer);
    } else if (value.form == VALUE_REAL) {
        add_real(out, value.real);
    } else if (type->kind == TYPE_STRING) {
        buffer_add_json_bytes(out, value.bytes);
    } else if (type->kind == TYPE_UUID) {
        uuid_unparse_lower((const unsigned char *)value.bytes.data, uuid);
        buffer_add_json_string(out, uuid);
    } else {
        value_add_hex(out, value.bytes);
    }
}
