/* The constants in filters: the format's single-value form, and what clients send in its place. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uuid/uuid.h>

#include "base/text.h"
#include "iceberg/value.h"

#define MAX_DECIMAL_DIGITS 38
#define MAX_YEAR 999999

static enum literal_fit read_integer(enum type_kind kind, const json_t *json, struct value *value)
{
    double real = json_real_value(json);

    if (!json_is_number(json))
        return LITERAL_INVALID;
    if (json_is_real(json) && (real != trunc(real) || fabs(real) >= 0x1p53))
        return LITERAL_DOUBTFUL;
    *value = INTEGER_VALUE(json_is_real(json) ? (int64_t)real : json_integer_value(json));
    return kind == TYPE_INT && value->integer != (int32_t)value->integer ? LITERAL_OUT_OF_RANGE
                                                                         : LITERAL_EXACT;
}

static enum literal_fit read_real(enum type_kind kind, const json_t *json, struct value *value)
{
    const char *text = json_string_value(json);
    bool is_infinite = text_equal(text, "Infinity") || text_equal(text, "-Infinity");

    if (!is_infinite && !json_is_number(json))
        return LITERAL_INVALID;
    *value = REAL_VALUE(is_infinite ? strtod(text, NULL) : json_number_value(json));
    if (kind == TYPE_DOUBLE || is_infinite)
        return LITERAL_EXACT;
    if (isinf((float)value->real))
        return LITERAL_DOUBTFUL;
    value->real = json_is_integer(json) ? (float)json_integer_value(json) : (float)value->real;
    return LITERAL_EXACT;
}

static enum literal_fit read_decimal(const char *text, int32_t scale, struct value *value)
{
    const char *start = text + (*text == '-' || *text == '+');
    size_t length = strspn(start, "0123456789.");
    const char *point = memchr(start, '.', length);
    int64_t digits = (int64_t)length - !!point;
    int64_t exponent = 0;

    if (digits == 0 || point != memrchr(start, '.', length) ||
        (start[length] &&
         (tolower((unsigned char)start[length]) != 'e' ||
          !text_to_int64(start + length + 1 + (start[length + 1] == '+'), -999, 999, &exponent))))
        return LITERAL_INVALID;

    /* How many digits, zeros added at the end included, the unscaled value takes. */
    int64_t wanted = (point ? point - start : digits) + exponent + scale;
    int significant = 0;

    *value = INTEGER_VALUE(0);
    for (int64_t i = 0; i < digits || (i < wanted && value->integer); i++) {
        int digit = i < digits ? start[i + (point && start + i >= point)] - '0' : 0;

        significant += i < wanted && (significant || digit);
        if ((i >= wanted && digit) || significant > MAX_DECIMAL_DIGITS)
            return LITERAL_DOUBTFUL;
        if (i < wanted)
            value->integer = value->integer * 10 + digit;
    }
    value->integer *= *text == '-' ? -1 : 1;
    return LITERAL_EXACT;
}

/* A number that 15 digits do not give back may stand for several decimals. */
static enum literal_fit read_decimal_number(struct arena *arena, const json_t *json, int32_t scale,
                                            struct value *value)
{
    if (json_is_integer(json))
        return read_decimal(arena_printf(arena, "%lld", json_integer_value(json)), scale, value);

    const char *text = arena_printf(arena, "%.*g", DBL_DIG, json_real_value(json));
    return strtod(text, NULL) == json_real_value(json) ? read_decimal(text, scale, value) : LITERAL_DOUBTFUL;
}

/* strptime takes no year beyond four digits, and timegm moves a day that does not exist to another month. */
static const char *take_date(const char *text, struct tm *parts)
{
    char *rest;
    long year = strtol(text, &rest, 10);
    struct tm day = {0};

    if (rest - text < 4 || year > MAX_YEAR || year < -MAX_YEAR || !(rest = strptime(rest, "-%m-%d", &day)))
        return NULL;
    *parts = (struct tm){.tm_year = (int)year - 1900, .tm_mon = day.tm_mon, .tm_mday = day.tm_mday};
    timegm(parts);
    return parts->tm_mon == day.tm_mon ? rest : NULL;
}

static const char *take_time(const char *text, struct tm *parts, int64_t *nanos)
{
    const char *rest = strptime(text, "%H:%M", parts);

    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", parts);
    if (rest && *rest == '.')
        for (int64_t scale = 100000000; isdigit((unsigned char)*++rest) && scale; scale /= 10)
            *nanos += (*rest - '0') * scale;
    return rest;
}

/* PyIceberg leaves out the zone of a time in UTC. */
static enum literal_fit read_moment(enum type_kind kind, const char *text, struct value *value)
{
    int64_t units = value_units_per_second(kind);
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    int64_t nanos = 0;

    text = kind == TYPE_TIME ? take_time(text, &parts, &nanos) : take_date(text, &parts);

    bool has_time_of_day = text && kind != TYPE_TIME && *text && strchr("Tt ", *text);
    if (has_time_of_day)
        text = take_time(text + 1, &parts, &nanos);
    if (text && *text && (kind == TYPE_TIMESTAMPTZ || kind == TYPE_TIMESTAMPTZ_NS))
        text = strptime(text, "%z", &parts);
    if (!text || *text)
        return LITERAL_INVALID;
    if (kind == TYPE_DATE && has_time_of_day)
        return LITERAL_DOUBTFUL;

    long offset = parts.tm_gmtoff;
    __int128 seconds = timegm(&parts) - offset;
    *value = INTEGER_VALUE(units ? seconds * units + nanos * units / 1000000000 : seconds / 86400);
    return nanos * units % 1000000000 == 0 && value->integer == (int64_t)value->integer ? LITERAL_EXACT
                                                                                        : LITERAL_DOUBTFUL;
}

/* As in Java, a number is of days or of microseconds. One too large for that can only be of a finer unit. */
static enum literal_fit read_count(enum type_kind kind, int64_t count, struct value *value)
{
    bool scales =
        value_units_per_second(kind) > 1000000 && count > INT64_MIN / 1000 && count < INT64_MAX / 1000;

    *value = INTEGER_VALUE(scales ? count * 1000 : count);
    return kind == TYPE_DATE && count != (int32_t)count ? LITERAL_DOUBTFUL : LITERAL_EXACT;
}

static bool read_bytes(struct arena *arena, const struct type *type, const char *text, struct bytes *bytes)
{
    size_t room = strlen(text) / 2;
    unsigned char *decoded = arena_alloc(arena, room + sizeof(uuid_t));

    *bytes = (struct bytes){(const char *)decoded, type->kind == TYPE_UUID ? sizeof(uuid_t) : room};
    if (type->kind == TYPE_UUID)
        return uuid_parse(text, decoded) == 0;
    return strspn(text, "0123456789abcdefABCDEF") == 2 * room && !text[2 * room] &&
           OPENSSL_hexstr2buf_ex(decoded, room, NULL, text, '\0') &&
           (type->kind != TYPE_FIXED || room == (size_t)type->size);
}

/* PyIceberg sends a constant as the user wrote it, and any number with a point as text. */
static const json_t *unquoted(struct arena *arena, const json_t *json)
{
    const char *text = json_string_value(json);

    if (!text || !text_has_only(text, "+-."))
        return json;
    return arena_json(arena, json_loads(text_lower(arena, text), JSON_DECODE_ANY, NULL)) ?: json;
}

enum literal_fit value_from_literal(struct arena *arena, const struct type *type, const json_t *json,
                                    struct value *value)
{
    const char *text = json_string_value(json);

    switch (type->kind) {
    case TYPE_BOOLEAN:
        json = unquoted(arena, json);
        *value = INTEGER_VALUE(json_is_true(json));
        return json_is_boolean(json) ? LITERAL_EXACT : LITERAL_INVALID;
    case TYPE_INT:
    case TYPE_LONG:
        return read_integer(type->kind, unquoted(arena, json), value);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return read_real(type->kind, unquoted(arena, json), value);
    case TYPE_DECIMAL:
        if (json_is_number(json))
            return read_decimal_number(arena, json, type->scale, value);
        return text ? read_decimal(text, type->scale, value) : LITERAL_INVALID;
    case TYPE_STRING:
        *value = BYTES_VALUE(bytes_of(text ?: ""));
        return text ? LITERAL_EXACT : LITERAL_INVALID;
    case TYPE_UUID:
    case TYPE_FIXED:
    case TYPE_BINARY:
        value->form = VALUE_BYTES;
        return text && read_bytes(arena, type, text, &value->bytes) ? LITERAL_EXACT : LITERAL_INVALID;
    default:
        if (!value_form_of(type->kind))
            return LITERAL_DOUBTFUL;
        if (json_is_integer(json))
            return read_count(type->kind, json_integer_value(json), value);
        return text ? read_moment(type->kind, text, value) : LITERAL_INVALID;
    }
}
