#include "iceberg/json_parts.h"

#include <string.h>

struct cursor {
    const char *file;
    const char *at;
    const char *end;
};

static bool fail_at(const char *file, const char *at, const char *problem, struct error *err)
{
    size_t line = 1;
    const char *line_start = file;

    for (const char *c = file; c < at; c++)
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    return fail(err, ERR_BAD_REQUEST, "Invalid JSON at line %zu, column %td: %s", line, at - line_start + 1,
                problem);
}

static const char *explanation(const json_error_t *problem)
{
    if (json_error_code(problem) == json_error_invalid_utf8)
        return "the text is not UTF-8";
    return json_error_code(problem) == json_error_null_character ? "\\u0000 is not allowed" : problem->text;
}

json_t *part_parse(const char *file, struct bytes part, struct error *err)
{
    json_error_t problem;
    json_t *json = json_loadb(part.data, part.length, JSON_DECODE_ANY, &problem);

    if (json)
        return json;

    /* jansson quotes the text near the fault, and the file may be one that the caller cannot read. */
    char *quotation = strstr(problem.text, " near '");
    if (quotation)
        *quotation = '\0';
    fail_at(file, part.data + problem.position, explanation(&problem), err);
    return NULL;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static void skip_space(struct cursor *cursor)
{
    while (cursor->at < cursor->end && is_space(*cursor->at))
        cursor->at++;
}

static bool take(struct cursor *cursor, char wanted)
{
    skip_space(cursor);
    if (cursor->at == cursor->end || *cursor->at != wanted)
        return false;
    cursor->at++;
    return true;
}

/* The closing quote of the string that opens at `quote`, or NULL. */
static const char *string_end(const char *quote, const char *end)
{
    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
        const char *escapes = quote;

        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            break;
    }
    return quote;
}

/* Moves to the punctuation that ends the next key or value. */
static bool take_part(struct cursor *cursor, struct bytes *part, struct error *err)
{
    int depth = 0;

    skip_space(cursor);
    for (const char *c = cursor->at; c < cursor->end; c++) {
        bool closes = *c == '}' || *c == ']';

        if (*c == '"') {
            if (!(c = string_end(c, cursor->end)))
                break;
        } else if (depth == 0 && (closes || *c == ',' || *c == ':')) {
            *part = (struct bytes){cursor->at, (size_t)(c - cursor->at)};
            while (part->length > 0 && is_space(part->data[part->length - 1]))
                part->length--;
            cursor->at = c;
            return part->length > 0 || fail_at(cursor->file, c, "a value is missing", err);
        } else if ((depth += (*c == '{' || *c == '[') - closes) >= JSON_MAX_DEPTH) {
            return fail(err, ERR_BAD_REQUEST, "JSON is nested more than %d levels deep", JSON_MAX_DEPTH);
        }
    }
    return fail_at(cursor->file, cursor->end, "premature end of input", err);
}

static bool visit_member(struct cursor *cursor, part_visitor *visit, void *context, struct error *err)
{
    struct bytes key = {0}, value = {0};

    if (!take_part(cursor, &key, err))
        return false;

    json_auto_t *name = part_parse(cursor->file, key, err);
    if (!name)
        return false;
    if (!json_is_string(name) || !take(cursor, ':'))
        return fail_at(cursor->file, key.data, "a quoted name and ':' expected", err);
    return take_part(cursor, &value, err) && visit(context, json_string_value(name), value, err);
}

static bool visit_element(struct cursor *cursor, part_visitor *visit, void *context, struct error *err)
{
    struct bytes value = {0};

    return take_part(cursor, &value, err) && visit(context, NULL, value, err);
}

static bool visit_parts(struct cursor *cursor, char closer, part_visitor *visit, void *context,
                        struct error *err)
{
    if (!take(cursor, closer)) {
        do {
            if (!(closer == '}' ? visit_member : visit_element)(cursor, visit, context, err))
                return false;
        } while (take(cursor, ','));
        if (!take(cursor, closer))
            return fail_at(cursor->file, cursor->at, closer == '}' ? "'}' expected" : "']' expected", err);
    }
    skip_space(cursor);
    return cursor->at == cursor->end || fail_at(cursor->file, cursor->at, "more text after the end", err);
}

bool parts_of_object(const char *file, struct bytes text, part_visitor *visit, void *context,
                     struct error *err)
{
    struct cursor cursor = {file, text.data, text.data + text.length};

    if (!take(&cursor, '{'))
        return fail(err, ERR_BAD_REQUEST, "Expected a JSON object");
    return visit_parts(&cursor, '}', visit, context, err);
}

bool parts_of_array(const char *file, struct bytes text, part_visitor *visit, void *context,
                    struct error *err)
{
    struct cursor cursor = {file, text.data, text.data + text.length};

    if (!take(&cursor, '['))
        return fail(err, ERR_BAD_REQUEST, "Expected a JSON array");
    return visit_parts(&cursor, ']', visit, context, err);
}
