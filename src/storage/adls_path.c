/* Which locations an Azure account can hold. */
#include <string.h>

#include "storage/adls.h"

#define MAX_NAME_CHARACTERS 1024
#define MIN_CONTAINER_BYTES 3
#define MAX_CONTAINER_BYTES 63

/* A hierarchical namespace allows 63 segments, with account and container. A table's files need two. */
#define MAX_TABLE_DEPTH 59

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static bool is_container_name(const char *name)
{
    size_t length = strlen(name);

    return length >= MIN_CONTAINER_BYTES && length <= MAX_CONTAINER_BYTES && text_has_only(name, "-") &&
           name[0] != '-' && name[length - 1] != '-' && !strstr(name, "--");
}

bool adls_check_new_name(const char *name, struct error *err)
{
    if (count_characters(name) > MAX_NAME_CHARACTERS)
        return fail(err, ERR_BAD_REQUEST, "its name is longer than Azure's limit of %d characters",
                    MAX_NAME_CHARACTERS);
    return !text_has_control(name) ||
           fail(err, ERR_BAD_REQUEST, "a name on Azure cannot have a control character");
}

static bool check_is_no_alias(struct arena *arena, const char *name, struct error *err)
{
    struct strings segments = text_split(arena, name, '/');

    return !(strchr(name, '\\') || strings_contain(segments, ".") || strings_contain(segments, "..")) ||
           fail(err, ERR_BAD_REQUEST, "a name on Azure cannot have a backslash, or a '.' or '..' segment");
}

bool adls_split(const struct adls_storage *adls, struct arena *arena, const char *location,
                struct adls_path *path, struct error *err)
{
    struct location_parts parts = location_split(arena, location);
    const char *at = strchr(parts.bucket, '@');

    if (!at || !text_equal(at + 1, adls->dfs_host))
        return fail(err, ERR_BAD_REQUEST, "it is not in the warehouse's storage account, %s", adls->dfs_host);
    *path = (struct adls_path){arena_strndup(arena, parts.bucket, (size_t)(at - parts.bucket)), parts.path};
    if (!is_container_name(path->container))
        return fail(
            err, ERR_BAD_REQUEST,
            "a container's name has from %d to %d letters and digits, with single hyphens between them",
            MIN_CONTAINER_BYTES, MAX_CONTAINER_BYTES);
    return check_is_no_alias(arena, path->name, err);
}

static bool check_directory(const struct adls_storage *adls, const char *directory, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct adls_path path;

    if (strlen(location_split(arena, directory).path) + strlen("/") >= MAX_NAME_CHARACTERS)
        return fail(err, ERR_BAD_REQUEST, "its path must be shorter than %d bytes, to leave room for files",
                    MAX_NAME_CHARACTERS - 1);
    if (!adls_split(adls, arena, directory, &path, err) || !adls_check_new_name(path.name, err))
        return false;
    if (text_split(arena, path.name, '/').count > MAX_TABLE_DEPTH)
        return fail(err, ERR_BAD_REQUEST, "it is more than %d directories deep", MAX_TABLE_DEPTH);
    /* Else `t.` could be another table's `t`. */
    return (!strstr(path.name, "./") && !text_ends_with(path.name, ".")) ||
           fail(err, ERR_BAD_REQUEST, "a segment ends with a dot, which Azure may drop");
}

bool adls_check_location(const struct storage *storage, const char *directory, struct error *err)
{
    return check_directory(adls_of(storage), directory, err) ||
           fail_within(err, "Invalid location '%.300s'", directory);
}
