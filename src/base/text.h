/* Small questions about NUL-terminated strings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/attributes.h"

struct strings {
    const char **items;
    size_t count;
};

#define STRINGS(...)                                                                                         \
    ((struct strings){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* False if either is NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_ignoring_case(const char *a, const char *b);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_has_control(const char *text);
bool text_is_utf8(const char *text);

/* Whether it has nothing but ASCII letters, digits and the given punctuation. */
bool text_has_only(const char *text, const char *punctuation);

/* The text if it is one short word, such as a peer's error code, and so safe to repeat; else NULL. */
const char *text_if_word(const char *text);

/* Replaces each byte that is not part of a UTF-8 character with '?'. */
void text_repair_utf8(char *text);

/* The whole of `text` as a decimal integer from `min` to `max`. */
MUST_CHECK bool text_to_int64(const char *text, int64_t min, int64_t max, int64_t *value);

/* Only ASCII letters change. */
char *text_lower(struct arena *arena, const char *text);

/* Strips white space from both ends, in place. */
char *text_trim(char *text);

/* Every part, empty ones too. NULL and "" have no parts. */
struct strings text_split(struct arena *arena, const char *text, char separator);

/* The parts of a comma-separated list, trimmed, without empty ones. */
struct strings text_split_list(struct arena *arena, const char *text);

char *text_join(struct arena *arena, struct strings parts, const char *separator);

/* Percent-decodes once. NULL for a malformed escape or %00. */
char *text_url_decode(struct arena *arena, const char *text, bool plus_is_space);

bool strings_contain(struct strings strings, const char *text);

/* Appends by copying the list: for short ones. */
void strings_add(struct arena *arena, struct strings *strings, const char *text);

/* In place, bytewise. */
void strings_sort(struct strings strings);
