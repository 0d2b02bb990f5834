#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define TEXT_MAX_BYTES ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool read_all(const char *path, struct buffer *text, struct error *err)
{
    FILE *file = fopen(path, "re");
    char chunk[4096];

    if (!file)
        return fail(err, ERR_BAD_REQUEST, "Cannot open %s: %m", path);
    while (!feof(file) && !ferror(file) && !text->overflowed)
        buffer_append(text, chunk, fread(chunk, 1, sizeof chunk, file));

    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (problem)
        return fail(err, ERR_BAD_REQUEST, "Cannot read %s: %s", path, strerror(problem));
    if (text->overflowed)
        return fail(err, ERR_BAD_REQUEST, "%s is larger than %zu bytes", path, TEXT_MAX_BYTES);
    if (text_starts_with(buffer_text(text), "\xFF\xFE") || text_starts_with(buffer_text(text), "\xFE\xFF"))
        return fail(err, ERR_BAD_REQUEST, "%s is UTF-16; save it as UTF-8", path);
    return strlen(buffer_text(text)) == text->length ||
           fail(err, ERR_BAD_REQUEST, "%s is not UTF-8 text: it is binary, as DER and PFX are, or UTF-16",
                path);
}

char *file_read_lines(struct arena *arena, const char *path, struct error *err)
{
    BUFFER_AUTO text = {.limit = TEXT_MAX_BYTES};

    if (!read_all(path, &text, err))
        return NULL;

    char *lines = arena_alloc(arena, text.length + 1);
    char *end = lines;

    /* Files that were joined have a mark at the start of each. */
    for (const char *c = buffer_text(&text); *c; c++) {
        if ((end == lines || end[-1] == '\n') && text_starts_with(c, BYTE_ORDER_MARK))
            c += strlen(BYTE_ORDER_MARK) - 1;
        else if (*c != '\r')
            *end++ = *c;
        else if (c[1] != '\n')
            *end++ = '\n';
    }
    return lines;
}

char *file_read_text(struct arena *arena, const char *path, struct error *err)
{
    char *lines = file_read_lines(arena, path, err);

    return lines ? text_trim(lines) : NULL;
}

const char *file_typing_fault(const char *text)
{
    static const char *const quotes[] = {"\u2018", "\u2019", "\u201C", "\u201D", "\u201E"};
    static const char *const blanks[] = {"\u00A0", "\u200B", "\u200E", "\u202A", "\u202F", BYTE_ORDER_MARK};

    if (!text_is_utf8(text))
        return "has bytes that are not UTF-8; save it as UTF-8";
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strstr(text, blanks[i]))
            return "has a no-break space or an invisible character; type it again";
    /* Within a word, it is an apostrophe. */
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        for (const char *found = text; (found = strstr(found, quotes[i])); found++)
            if (found == text || strchr(" \t,=:[{", found[-1]))
                return "has curly quotes; use straight ones";
    return NULL;
}
