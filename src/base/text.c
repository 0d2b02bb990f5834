#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_WORD_BYTES 64

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_equal_ignoring_case(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_has_only(const char *text, const char *punctuation)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(punctuation, *c))
            return false;
    return true;
}

const char *text_if_word(const char *text)
{
    return text && *text && strlen(text) <= MAX_WORD_BYTES && text_has_only(text, ".-_") ? text : NULL;
}

bool text_has_control(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return true;
    return false;
}

static bool bytes_are_utf8(const char *data, size_t length)
{
    json_auto_t *string = json_stringn(data, length);

    return string != NULL;
}

bool text_is_utf8(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text || bytes_are_utf8(text, strlen(text));
}

void text_repair_utf8(char *text)
{
    if (text_is_utf8(text))
        return;
    while (*text) {
        unsigned char lead = (unsigned char)*text;
        size_t length = strnlen(text, 1U + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0));

        if (bytes_are_utf8(text, length))
            text += length;
        else
            *text++ = '?';
    }
}

bool text_to_int64(const char *text, int64_t min, int64_t max, int64_t *value)
{
    char *end;

    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || end == text || *end || isspace((unsigned char)*text) || number < min || number > max)
        return false;
    *value = number;
    return true;
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);

    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

struct strings text_split(struct arena *arena, const char *text, char separator)
{
    struct strings parts = {0};
    size_t count = 1;

    if (!text || !*text)
        return parts;
    for (const char *c = text; (c = strchr(c, separator)); c++)
        count++;
    parts.items = arena_array(arena, const char *, count);
    for (char *rest = arena_strdup(arena, text); rest;)
        parts.items[parts.count++] = strsep(&rest, (char[]){separator, '\0'});
    return parts;
}

struct strings text_split_list(struct arena *arena, const char *text)
{
    struct strings parts = text_split(arena, text, ',');
    size_t kept = 0;

    for (size_t i = 0; i < parts.count; i++) {
        const char *part = text_trim((char *)parts.items[i]);

        if (*part)
            parts.items[kept++] = part;
    }
    parts.count = kept;
    return parts;
}

char *text_join(struct arena *arena, struct strings parts, const char *separator)
{
    size_t size = 1;

    for (size_t i = 0; i < parts.count; i++)
        size += strlen(parts.items[i]) + strlen(separator);

    char *joined = arena_alloc(arena, size), *end = joined;
    for (size_t i = 0; i < parts.count; i++) {
        end = mempcpy(end, separator, i ? strlen(separator) : 0);
        end = mempcpy(end, parts.items[i], strlen(parts.items[i]));
    }
    return joined;
}

char *text_url_decode(struct arena *arena, const char *text, bool plus_is_space)
{
    char *decoded = arena_alloc(arena, strlen(text) + 1);

    for (char *out = decoded; *text; text++, out++) {
        *out = *text;
        if (*text == '+' && plus_is_space)
            *out = ' ';
        if (*text != '%')
            continue;
        if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
            return NULL;
        *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        if (!*out)
            return NULL;
        text += 2;
    }
    return decoded;
}

bool strings_contain(struct strings strings, const char *text)
{
    for (size_t i = 0; i < strings.count; i++)
        if (text_equal(strings.items[i], text))
            return true;
    return false;
}

void strings_add(struct arena *arena, struct strings *strings, const char *text)
{
    const char **items = arena_array(arena, const char *, strings->count + 1);

    for (size_t i = 0; i < strings->count; i++)
        items[i] = strings->items[i];
    items[strings->count++] = text;
    strings->items = items;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings strings)
{
    if (strings.count)
        qsort((void *)strings.items, strings.count, sizeof *strings.items, compare_texts);
}
