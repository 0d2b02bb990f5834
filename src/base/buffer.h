/* Growing bytes with a cap. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/attributes.h"

/* Borrowed bytes. */
struct bytes {
    const char *data;
    size_t length;
};

struct bytes bytes_of(const char *text);
bool bytes_equal(struct bytes a, struct bytes b);

#define BUFFER_DEFAULT_LIMIT ((size_t)1 << 30)

/*
 * Start from `{0}` or `{.limit = N}`. An append that would pass the limit sets `overflowed`, and it and all
 * later ones are dropped, so check once, at the end. `data` is NULL or ends in a NUL beyond `length`.
 */
struct buffer {
    char *data;
    size_t length;
    size_t capacity;
    size_t limit; /* 0 means BUFFER_DEFAULT_LIMIT */
    bool overflowed;
    struct allowance *payer; /* may be NULL; if it cannot pay for growth, the buffer overflows */
};

/* Frees the bytes, and leaves the buffer empty with its limit. */
void buffer_release(struct buffer *buffer);
#define BUFFER_AUTO CLEANUP(buffer_release) struct buffer

/* An empty buffer that is released with the arena. */
struct buffer *buffer_in(struct arena *arena);

/* Makes room for `extra` more bytes; false, and overflowed, if they would pass the limit. */
bool buffer_reserve(struct buffer *buffer, size_t extra);

/* Empties the buffer and forgets an overflow. */
void buffer_clear(struct buffer *buffer);

void buffer_append(struct buffer *buffer, const void *data, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_number(struct buffer *buffer, int64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* A quoted, escaped JSON string. `text` must be UTF-8. */
void buffer_add_json_string(struct buffer *buffer, const char *text);
void buffer_add_json_bytes(struct buffer *buffer, struct bytes text);

/* Compact JSON of any type. */
void buffer_add_json(struct buffer *buffer, const json_t *json);

/* Percent-encodes all but RFC 3986's unreserved characters and those in `keep`. */
void buffer_add_url_encoded(struct buffer *buffer, const char *text, const char *keep);

/* The contents, borrowed; never NULL. */
const char *buffer_text(const struct buffer *buffer);
struct bytes buffer_bytes(const struct buffer *buffer);
