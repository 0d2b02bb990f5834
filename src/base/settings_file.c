#include "base/settings_file.h"

#include <ini.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/setting.h"

struct reading {
    struct settings_file file;
    struct error *err;
};

static size_t edit_distance(struct arena *arena, const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t *row = arena_array(arena, size_t, length + 1);

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);

            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest(struct arena *arena, const char *name, struct strings names)
{
    const char *best = names.items[0];

    for (size_t i = 1; i < names.count; i++)
        if (edit_distance(arena, name, names.items[i]) < edit_distance(arena, name, best))
            best = names.items[i];
    return best;
}

static int take_line(void *context, const char *section, const char *written, const char *value)
{
    struct reading *reading = context;
    struct settings_file file = reading->file;
    const char *name = text_lower(file.arena, written);

    if (*section && !text_equal_ignoring_case(section, "serac"))
        return fail(reading->err, ERR_BAD_REQUEST, "Unknown section [%s]; use [serac] or none", section);

    struct strings names = file.names_like(file.arena, name);
    if (json_object_get(file.values, name))
        return fail(reading->err, ERR_BAD_REQUEST, "Setting '%s' is given twice", written);
    if (!file.check_name(file.arena, name, reading->err))
        return false;
    if (strings_contain(names, name))
        return json_object_set_new(file.values, name,
                                   json_string_nocheck(setting_unquote(file.arena, value))) == 0;
    if (file_typing_fault(name))
        return fail(reading->err, ERR_BAD_REQUEST, "The name %s", file_typing_fault(name));

    /* A line that is like no name may be a stray secret, so it is not quoted. */
    const char *meant = strlen(name) <= 80 ? nearest(file.arena, name, names) : NULL;
    if (!meant || (edit_distance(file.arena, name, meant) > 3 &&
                   (strlen(name) > 40 || name[strspn(name, "abcdefghijklmnopqrstuvwxyz_-.")])))
        return false;
    return fail(reading->err, ERR_BAD_REQUEST, "Unknown setting '%s'; did you mean '%s'?", written, meant);
}

bool settings_file_read(struct settings_file file, const char *path, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const char *text = file_read_lines(scratch, path, err);

    if (!text)
        return false;

    /* A secret may hold ';', and an indented line is a setting like any other. */
    ini_allow_inline_comments = false;
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_max_line = 1 << 16;

    int line = ini_parse_string(text, take_line, &(struct reading){file, err});
    if (line == 0)
        return true;

    struct strings lines = text_split(scratch, text, '\n');
    const char *fault =
        line > 0 && (size_t)line <= lines.count ? file_typing_fault(lines.items[line - 1]) : NULL;

    error_set(err, ERR_BAD_REQUEST, "Expected 'name = value'%s%s", fault ? ", but the line " : "",
              fault ?: "");
    return fail_within(err, "%s, line %d", path, line);
}
