/* The HDFS driver: which locations it takes, and its operations. */
#include "storage/webhdfs.h"

#include <string.h>

#include "base/json.h"
#include "base/location.h"
#include "storage/fan_out.h"

/* The default of dfs.namenode.fs-limits.max-component-length. */
#define MAX_NAME_BYTES 255

/* HDFS honours a token for a day by default. One that it refuses sooner is replaced then. */
#define TOKEN_USE_MS ((int64_t)4 * 60 * 60 * 1000)

/* NULL if the location is in another cluster, or leads to another directory's files. */
static const char *path_of(const struct storage *storage, struct arena *arena, const char *location,
                           struct error *err)
{
    struct location_parts parts = location_split(arena, location);
    const char *cluster = webhdfs_of(storage)->cluster;

    if (!text_equal(parts.bucket, cluster))
        error_set(err, ERR_BAD_REQUEST, "it is not in the warehouse's cluster, hdfs://%s", cluster);
    else if (location_contains(".reserved", parts.path) ||
             strings_contain(text_split(arena, parts.path, '/'), ".snapshot"))
        error_set(err, ERR_BAD_REQUEST, "HDFS keeps /.reserved and the name .snapshot for itself");
    else
        return parts.path;
    return NULL;
}

/* Only for what Serac would create: a file that an engine did create must be deleted, whatever its name. */
static bool check_names(struct arena *arena, const char *path, struct error *err)
{
    struct strings names = text_split(arena, path, '/');

    for (size_t i = 0; i < names.count; i++)
        if (strlen(names.items[i]) > MAX_NAME_BYTES)
            return fail(err, ERR_BAD_REQUEST, "a name in HDFS cannot be longer than %d bytes",
                        MAX_NAME_BYTES);
    return !strchr(path, ':') || fail(err, ERR_BAD_REQUEST, "a name in HDFS cannot have a colon");
}

static bool check_location(const struct storage *storage, const char *directory, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const char *path = path_of(storage, arena, directory, err);

    return (path && check_names(arena, path, err)) ||
           fail_within(err, "Cannot use location %.400s", directory);
}

/* Without a token of Serac's own, a name node would make and store a new one for every read and write. */
static bool fetch_token(const void *context, struct arena *arena, struct renewable *fresh,
                        struct deadline deadline, struct error *err)
{
    struct webhdfs_call call = {"GET", "GETDELEGATIONTOKEN", "", .with_ticket = true};

    if (!webhdfs_call(context, arena, &call, deadline, err))
        return false;
    fresh->value = field_get(field_get(call.result, "Token"), "urlString");
    fresh->expires_at_ms = clock_now_ms() + TOKEN_USE_MS;
    return json_string_length(fresh->value) > 0 ||
           fail(err, ERR_UNAVAILABLE,
                "HDFS gave no delegation token; if it does not use Kerberos, set 'user' and no 'principal'");
}

static bool configure(struct storage *storage, struct strings roots, const json_t *settings,
                      const struct storage_policy *policy UNUSED, struct error *err)
{
    struct webhdfs_storage *hdfs = (struct webhdfs_storage *)storage;
    struct arena *arena = storage->arena;

    hdfs->cluster = arena_strdup(arena, location_split(arena, roots.items[0]).bucket);
    for (size_t i = 0; i < roots.count; i++)
        if (!check_location(storage, roots.items[i], err))
            return false;
    if (!webhdfs_read_settings(hdfs, settings, err))
        return false;
    hdfs->first_to_ask = arena_alloc(arena, sizeof *hdfs->first_to_ask);
    hdfs->client = client_in(arena, STORAGE_MAX_CALLS);
    hdfs->token = hdfs->principal ? renewing_in(arena, fetch_token, hdfs) : NULL;
    return true;
}

static bool read_file(const struct storage *storage, const char *file, struct buffer *out,
                      struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct webhdfs_call call = {"GET", "OPEN", path_of(storage, arena, file, err), .download = out};

    return call.path && webhdfs_call(webhdfs_of(storage), arena, &call, deadline, err);
}

/* Without sync_block, data nodes answer before the bytes are on their disks. */
static bool write_file(const struct storage *storage, const char *file, struct hashed_bytes content,
                       struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct webhdfs_call call = {"PUT", "CREATE", path_of(storage, arena, file, err),
                                .query = "&createflag=create,sync_block", .upload = content.bytes};

    return call.path && check_names(arena, call.path, err) &&
           webhdfs_call(webhdfs_of(storage), arena, &call, deadline, err);
}

static bool list_files(const struct storage *storage, struct arena *arena, const char *directory,
                       const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                       struct error *err)
{
    return path_of(storage, arena, directory, err) &&
           webhdfs_list(webhdfs_of(storage), arena, directory, cursor, limit, page,
                        deadline_in_ms(deadline_left_ms(deadline) / 2), deadline, err);
}

static bool delete_file(const void *storage, const char *file, struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const char *path = path_of(storage, arena, file, err);

    return (path && webhdfs_delete(webhdfs_of(storage), path, deadline, err)) ||
           fail_within(err, "%.400s", file);
}

/* WebHDFS has no batch, but a name node syncs its log once for all the deletes that wait together. */
static bool delete_files(const struct storage *storage, struct strings files, struct deadline deadline,
                         struct error *err)
{
    return fan_out(delete_file, storage, files, deadline, err);
}

static void remove_empty_directories(const struct storage *storage, const char *directory)
{
    struct error ignored = {0};

    if (check_location(storage, directory, &ignored))
        webhdfs_remove_empty_directories(webhdfs_of(storage), directory);
}

static const char *const secret_fields[] = {"keytab", NULL};

const struct storage_driver webhdfs_driver = {
    .scheme = "hdfs",
    .size = sizeof(struct webhdfs_storage),
    .secret_fields = secret_fields,
    .ends_pages_early = true,
    .configure = configure,
    .check_location = check_location,
    .read = read_file,
    .write = write_file,
    .list = list_files,
    .delete_files = delete_files,
    .remove_empty_directories = remove_empty_directories,
};
