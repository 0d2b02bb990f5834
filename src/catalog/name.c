#include "catalog/name.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"

#define WAREHOUSE_MAX_BYTES 64
#define DIRECTORY_MAX_BYTES 48

bool name_check(const char *text, const char *what, struct error *err)
{
    if (!*text)
        return fail(err, ERR_BAD_REQUEST, "Invalid %s: it is empty", what);
    if (strlen(text) > NAME_MAX_BYTES)
        return fail(err, ERR_BAD_REQUEST, "Invalid %s: it is longer than %d bytes", what, NAME_MAX_BYTES);
    if (text_equal(text, ".") || text_equal(text, ".."))
        return fail(err, ERR_BAD_REQUEST, "Invalid %s: it cannot be '%s'", what, text);
    if (!text_is_utf8(text))
        return fail(err, ERR_BAD_REQUEST, "Invalid %s: it is not UTF-8", what);
    return !text_has_control(text) ||
           fail(err, ERR_BAD_REQUEST, "Invalid %s: it has a control character", what);
}

bool name_check_warehouse(const char *text, struct error *err)
{
    bool valid = isalnum((unsigned char)*text) && strlen(text) <= WAREHOUSE_MAX_BYTES;

    for (const char *c = text; valid && *c; c++)
        valid = isalnum((unsigned char)*c) || strchr("._-", *c);
    if (!valid)
        return fail(
            err, ERR_BAD_REQUEST,
            "Invalid warehouse name: use up to %d letters, digits, '.', '_' and '-', and begin with a "
            "letter or digit",
            WAREHOUSE_MAX_BYTES);
    if (strings_contain(STRINGS("config", "oauth", "aws"), text))
        return fail(err, ERR_BAD_REQUEST, "Invalid warehouse name: the protocol has a route at /v1/%s", text);
    return true;
}

const char *name_namespace_path(struct arena *arena, struct strings levels, struct error *err)
{
    if (levels.count == 0 || levels.count > NAMESPACE_MAX_LEVELS) {
        error_set(err, ERR_BAD_REQUEST, "Invalid namespace: it must have from 1 to %d levels",
                  NAMESPACE_MAX_LEVELS);
        return NULL;
    }
    for (size_t i = 0; i < levels.count; i++)
        if (!name_check(levels.items[i], "namespace level", err))
            return NULL;

    const char *path = text_join(arena, levels, (char[]){NAMESPACE_SEPARATOR, '\0'});
    if (strlen(path) <= NAMESPACE_MAX_BYTES)
        return path;
    error_set(err, ERR_BAD_REQUEST, "Invalid namespace: it is longer than %d bytes", NAMESPACE_MAX_BYTES);
    return NULL;
}

struct strings name_levels(struct arena *arena, const char *namespace_path)
{
    return text_split(arena, namespace_path, NAMESPACE_SEPARATOR);
}

const char *name_parent_path(struct arena *arena, const char *namespace_path)
{
    const char *last = strrchr(namespace_path, NAMESPACE_SEPARATOR);

    return last ? arena_strndup(arena, namespace_path, (size_t)(last - namespace_path)) : NULL;
}

enum level name_level(const struct name *name)
{
    if (name->table)
        return ON_TABLE;
    if (name->namespace_path)
        return ON_NAMESPACE;
    return name->warehouse ? ON_WAREHOUSE : ON_SERVER;
}

const char *name_dotted(struct arena *arena, const struct name *name, enum level level)
{
    if (level <= ON_WAREHOUSE)
        return name->warehouse;

    struct strings parts = name_levels(arena, name->namespace_path);
    if (level == ON_TABLE)
        strings_add(arena, &parts, name->table);
    return text_join(arena, parts, ".");
}

const char *kind_title(enum metadata_kind kind)
{
    static const char *const titles[] = {
        [METADATA_TABLE] = "Table", [METADATA_VIEW] = "View", [METADATA_FUNCTION] = "Function"};

    return titles[kind];
}

json_t *name_to_json(struct arena *arena, const struct name *name)
{
    json_t *levels =
        name->namespace_path ? json_from_strings(name_levels(arena, name->namespace_path)) : NULL;

    return json_pack("{s:s*, s:o*, s:s*}", "warehouse", name->warehouse, "namespace", levels,
                     kind_name(name->kind), name->table);
}

const char *name_for_directory(struct arena *arena, const char *text)
{
    char *safe = arena_strndup(arena, text, strnlen(text, DIRECTORY_MAX_BYTES));

    for (char *c = safe; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-')
            *c = '_';
    return safe;
}
