#include "iceberg/default_value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/json.h"
#include "base/random.h"

#define DIGITS "0123456789"

/* From here on a double rounds to a float's infinity. */
#define FLOAT_OVERFLOW 0x1.ffffffp127

static bool take(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static size_t take_digits(const char **text)
{
    size_t count = strspn(*text, DIGITS);

    *text += count;
    return count;
}

static bool take_two_digits(const char **text, int most, int *value)
{
    const char *start = *text;

    if (take_digits(text) != 2)
        return false;
    *value = (start[0] - '0') * 10 + start[1] - '0';
    return *value <= most;
}

/* A year has four digits, or a sign and five. */
static bool take_date(const char **text, struct tm *time)
{
    const char *start = *text;
    bool plus = take(text, '+');
    bool minus = !plus && take(text, '-');
    size_t digits = take_digits(text);
    int month, day;

    if (!(digits == 4 && !plus) && !(digits == 5 && (plus || minus)))
        return false;
    if (!take(text, '-') || !take_two_digits(text, 12, &month) || !take(text, '-') ||
        !take_two_digits(text, 31, &day))
        return false;

    int year = (int)strtol(start, NULL, 10);

    /* timegm moves a day that does not exist into another month. */
    *time = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    timegm(time);
    return time->tm_mon == month - 1 && !(minus && year == 0);
}

static bool take_time(const char **text, struct tm *time)
{
    if (!take_two_digits(text, 23, &time->tm_hour) || !take(text, ':') ||
        !take_two_digits(text, 59, &time->tm_min))
        return false;
    if (!take(text, ':'))
        return true;
    if (!take_two_digits(text, 59, &time->tm_sec))
        return false;

    size_t decimals = take(text, '.') ? take_digits(text) : 1;
    return decimals >= 1 && decimals <= 9;
}

static bool is_date(const char *text, const struct type *type)
{
    (void)type;
    return take_date(&text, &(struct tm){0}) && *text == '\0';
}

static bool is_time(const char *text, const struct type *type)
{
    (void)type;
    return take_time(&text, &(struct tm){0}) && *text == '\0';
}

static bool is_timestamp(const char *text, const struct type *type)
{
    bool zoned = type->kind == TYPE_TIMESTAMPTZ || type->kind == TYPE_TIMESTAMPTZ_NS;
    bool nanoseconds = type->kind == TYPE_TIMESTAMP_NS || type->kind == TYPE_TIMESTAMPTZ_NS;
    struct tm time;

    if (!take_date(&text, &time) || !take(&text, 'T') || !take_time(&text, &time))
        return false;
    if (nanoseconds && llabs(timegm(&time)) >= INT64_MAX / 1000000000)
        return false;
    return zoned ? text_equal(text, "+00:00") || text_equal(text, "-00:00") || text_equal(text, "Z")
                 : *text == '\0';
}

static bool is_decimal(const char *text, const struct type *type)
{
    int64_t exponent = 0;

    text += *text == '+' || *text == '-';

    size_t whole = take_digits(&text);
    size_t fraction = take(&text, '.') ? take_digits(&text) : 0;

    if (take(&text, 'e') || take(&text, 'E')) {
        const char *start = text;

        text += *text == '+' || *text == '-';

        size_t digits = take_digits(&text);
        if (digits == 0 || digits > 9)
            return false;
        exponent = strtol(start, NULL, 10);
    }
    return *text == '\0' && whole + fraction > 0 && (int64_t)fraction - exponent == type->scale;
}

static bool is_uuid(const char *text, const struct type *type)
{
    (void)type;
    return uuid_from_text(text, NULL);
}

static bool is_hexadecimal(const char *text, const struct type *type)
{
    size_t length = strspn(text, DIGITS "abcdefABCDEF");

    return text[length] == '\0' && length % 2 == 0 &&
           (type->kind == TYPE_BINARY || length / 2 == (size_t)type->size);
}

/* A type with no row takes no default. */
static const struct {
    const char *wanted;
    bool (*accepts_text)(const char *text, const struct type *type);
} forms[TYPE_MAP + 1] = {
    [TYPE_BOOLEAN] = {"true or false", NULL},
    [TYPE_INT] = {"a 32-bit integer", NULL},
    [TYPE_LONG] = {"an integer", NULL},
    [TYPE_FLOAT] = {"a number in a float's range", NULL},
    [TYPE_DOUBLE] = {"a number", NULL},
    [TYPE_STRING] = {"a string", NULL},
    [TYPE_DECIMAL] = {"a number in a string, with as many decimal places as the type's scale", is_decimal},
    [TYPE_DATE] = {"a date like \"2024-12-31\"", is_date},
    [TYPE_TIME] = {"a time like \"23:59:59.123456\"", is_time},
    [TYPE_TIMESTAMP] = {"a timestamp like \"2024-12-31T23:59:59.123456\"", is_timestamp},
    [TYPE_TIMESTAMPTZ] = {"a timestamp in UTC like \"2024-12-31T23:59:59.123456+00:00\"", is_timestamp},
    [TYPE_TIMESTAMP_NS] = {"a timestamp from 1677 to 2262 like \"2024-12-31T23:59:59.123456789\"",
                           is_timestamp},
    [TYPE_TIMESTAMPTZ_NS] =
        {"a timestamp in UTC from 1677 to 2262 like \"2024-12-31T23:59:59.123456789+00:00\"", is_timestamp},
    [TYPE_UUID] = {"a UUID", is_uuid},
    [TYPE_FIXED] = {"a string of two hexadecimal digits for each byte of the type's length", is_hexadecimal},
    [TYPE_BINARY] = {"a string of two hexadecimal digits for each byte", is_hexadecimal},
};

static bool accepts(const struct type *type, const json_t *value)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return json_is_boolean(value);
    case TYPE_INT:
        return json_is_integer(value) && json_integer_value(value) == (int32_t)json_integer_value(value);
    case TYPE_LONG:
        return json_is_integer(value);
    case TYPE_FLOAT:
        return json_is_number(value) && fabs(json_number_value(value)) < FLOAT_OVERFLOW;
    case TYPE_DOUBLE:
        return json_is_number(value);
    case TYPE_STRING:
        return json_is_string(value);
    default:
        return json_is_string(value) && forms[type->kind].accepts_text(json_string_value(value), type);
    }
}

bool default_value_check(json_t *field, const char *name, const struct type *type, struct error *err)
{
    const json_t *value = field_get(field, name);

    if (!value)
        return true;
    if (!forms[type->kind].wanted)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' must be null for type %s", name, type_name(type->kind));
    if (!accepts(type, value))
        return fail(err, ERR_BAD_REQUEST, "Field '%s' must be %s", name, forms[type->kind].wanted);
    if (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE)
        json_object_set_new(field, name, json_real(json_number_value(value)));
    return true;
}

/* The scale is the type's, so the digits alone give the value. */
static void add_unscaled(const char *text, struct buffer *out)
{
    const char *first = text + strspn(text, "+-0.");

    if (!isdigit((unsigned char)*first))
        return;
    buffer_append(out, "-", *text == '-');
    for (const char *c = first; *c == '.' || isdigit((unsigned char)*c); c++)
        buffer_append(out, c, *c != '.');
}

static void add_moment(const char *text, enum type_kind kind, struct buffer *out)
{
    const char *point = strchr(text, '.');
    size_t precision = kind == TYPE_TIMESTAMP_NS || kind == TYPE_TIMESTAMPTZ_NS ? 9 : 6;
    size_t decimals = point ? MIN(strspn(point + 1, DIGITS), precision) : 0;
    struct tm time = {0};

    if (kind == TYPE_TIME || (take_date(&text, &time) && take(&text, 'T')))
        take_time(&text, &time);
    while (decimals > 0 && point[decimals] == '0')
        decimals--;
    buffer_printf(out, "%lld.%.*s", (long long)timegm(&time), (int)decimals, point ? point + 1 : "");
}

void default_value_add_identity(const json_t *value, const struct type *type, struct buffer *out)
{
    const char *text = json_string_value(value);

    buffer_add(out, "=");
    if (type->kind == TYPE_FLOAT)
        buffer_printf(out, "%a", (double)(float)json_number_value(value));
    else if (!forms[type->kind].accepts_text)
        buffer_add_json(out, value);
    else if (type->kind == TYPE_DECIMAL)
        add_unscaled(text, out);
    else if (type->kind == TYPE_UUID || type->kind == TYPE_FIXED || type->kind == TYPE_BINARY)
        for (; *text; text++)
            buffer_append(out, &(char){(char)tolower((unsigned char)*text)}, 1);
    else
        add_moment(text, type->kind, out);
}
