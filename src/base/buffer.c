#include "base/buffer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/budget.h"
#include "base/memory.h"

#define FIRST_CAPACITY ((size_t)256)

struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){.limit = buffer->limit};
}

static void release_deferred(void *buffer)
{
    buffer_release(buffer);
}

struct buffer *buffer_in(struct arena *arena)
{
    struct buffer *buffer = arena_alloc(arena, sizeof *buffer);

    arena_defer(arena, release_deferred, buffer);
    return buffer;
}

bool buffer_reserve(struct buffer *buffer, size_t extra)
{
    size_t limit = buffer->limit ? buffer->limit : BUFFER_DEFAULT_LIMIT;

    if (buffer->overflowed || extra > limit - buffer->length) {
        buffer->overflowed = true;
        return false;
    }
    if (!buffer->data || buffer->length + extra >= buffer->capacity) {
        size_t step = buffer->payer ? buffer->capacity / 8 : buffer->capacity;
        size_t capacity =
            MAX(MIN(MAX(buffer->capacity + step, FIRST_CAPACITY), limit + 1), buffer->length + extra + 1);

        if (buffer->payer && !allowance_pay(buffer->payer, capacity - buffer->capacity)) {
            buffer->overflowed = true;
            return false;
        }
        buffer->capacity = capacity;
        buffer->data = memory_resize(buffer->data, buffer->capacity);
        buffer->data[buffer->length] = '\0';
    }
    return true;
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    buffer->overflowed = false;
    if (buffer->data)
        buffer->data[0] = '\0';
}

void buffer_append(struct buffer *buffer, const void *data, size_t length)
{
    if (length == 0 || !buffer_reserve(buffer, length))
        return;
    memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_add_number(struct buffer *buffer, int64_t number)
{
    char text[sizeof "-9223372036854775808"];

    buffer_append(buffer, text, (size_t)snprintf(text, sizeof text, "%" PRId64, number));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_append(buffer, memory_require(length < 0 ? NULL : text), (size_t)length);
    free(text);
}

static bool is_plain(unsigned char c)
{
    return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
}

void buffer_add_json_bytes(struct buffer *buffer, struct bytes text)
{
    size_t plain = 0;

    /* Nearly every string needs no escape, and jansson takes ten times as long to find that out. */
    while (plain < text.length && is_plain((unsigned char)text.data[plain]))
        plain++;
    if (plain < text.length) {
        json_auto_t *string = json_stringn_nocheck(text.data, text.length);

        buffer_add_json(buffer, string);
        return;
    }
    buffer_add(buffer, "\"");
    buffer_append(buffer, text.data, text.length);
    buffer_add(buffer, "\"");
}

void buffer_add_json_string(struct buffer *buffer, const char *text)
{
    buffer_add_json_bytes(buffer, bytes_of(text));
}

static int append_dumped(const char *data, size_t length, void *buffer)
{
    buffer_append(buffer, data, length);
    return 0;
}

void buffer_add_json(struct buffer *buffer, const json_t *json)
{
    /* What could not be dumped must not pass for whole. */
    if (json_dump_callback(json, append_dumped, buffer, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        buffer->overflowed = true;
}

void buffer_add_url_encoded(struct buffer *buffer, const char *text, const char *keep)
{
    static const char digits[] = "0123456789ABCDEF";

    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (isalnum(*c) || strchr("-._~", *c) || strchr(keep, *c))
            buffer_append(buffer, c, 1);
        else
            buffer_append(buffer, (char[]){'%', digits[*c >> 4], digits[*c & 15]}, 3);
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer_text(buffer), buffer->length};
}
