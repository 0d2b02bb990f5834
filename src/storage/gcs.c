/* The gcs driver's operations on objects. */
#include "storage/gcs.h"

#include <string.h>

#include "base/json.h"
#include "base/location.h"

#define MAX_NAME_BYTES 1024
#define RESERVED_PREFIX ".well-known/acme-challenge/"

static bool check_name(const char *name, struct error *err)
{
    if (!*name)
        return fail(err, ERR_BAD_REQUEST, "it is a bucket, not a file");
    if (strpbrk(name, "\r\n") || text_starts_with(name, RESERVED_PREFIX))
        return fail(err, ERR_BAD_REQUEST,
                    "a name in GCS cannot have a line break, or begin with " RESERVED_PREFIX);
    return strlen(name) <= MAX_NAME_BYTES ||
           fail(err, ERR_BAD_REQUEST, "its name is longer than GCS's limit of %d bytes", MAX_NAME_BYTES);
}

static bool gcs_can_confine(const struct storage *storage UNUSED, struct strings directories,
                            struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    /* The writable boundary is the longer one. */
    return gcs_access_boundary(arena, directories, true, err) != NULL;
}

static bool gcs_check_location(const struct storage *storage, const char *directory, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    if (!check_name(location_join(arena, location_split(arena, directory).path, "x"), err))
        return fail_within(err, "No file can lie in %.300s", directory);
    return !storage->vends || gcs_can_confine(storage, STRINGS(directory), err);
}

static bool gcs_configure(struct storage *storage, struct strings roots, const json_t *settings,
                          const struct storage_policy *policy, struct error *err)
{
    struct gcs_storage *gcs = (struct gcs_storage *)storage;

    if (!gcs_read_settings(gcs, settings, policy->settings, err))
        return false;
    for (size_t i = 0; i < roots.count; i++)
        if (!gcs_check_location(storage, roots.items[i], err))
            return false;
    gcs->client = client_in(storage->arena, STORAGE_MAX_CALLS);
    return true;
}

static bool gcs_read(const struct storage *storage, const char *file, struct buffer *out,
                     struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct gcs_call call = {
        .method = "GET",
        .target = arena_printf(arena, "%s?alt=media", gcs_object_path(arena, file)),
        .names_object = true,
        .download = out,
    };

    return check_name(location_split(arena, file).path, err) &&
           gcs_call(gcs_of(storage), arena, &call, deadline, err);
}

/* The call's reply, which must be a resource of this kind. */
static const json_t *fetch_resource(const struct storage *storage, struct arena *arena, struct gcs_call *call,
                                    const char *kind, struct deadline deadline, struct error *err)
{
    if (!gcs_call(gcs_of(storage), arena, call, deadline, err))
        return NULL;

    const json_t *resource = json_try_object(arena, call->reply);
    if (text_equal(field_text(resource, "kind"), kind))
        return resource;
    gcs_fail_malformed(err);
    return NULL;
}

/* No precondition: the name is unique, so a second attempt can only replace the first one's bytes. */
static bool gcs_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                      struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct location_parts parts = location_split(arena, file);
    BUFFER_AUTO target = {0};

    if (!check_name(parts.path, err))
        return false;
    buffer_printf(&target, "/upload/storage/v1/b/%s/o?uploadType=media&name=", parts.bucket);
    buffer_add_url_encoded(&target, parts.path, "");

    struct gcs_call call = {
        .method = "POST",
        .target = buffer_text(&target),
        .body = content.bytes,
        .content_type = "application/octet-stream",
    };
    const json_t *object = fetch_resource(storage, arena, &call, "storage#object", deadline, err);
    return object &&
           (text_equal(field_text(object, "size"), arena_printf(arena, "%zu", content.bytes.length)) ||
            fail(err, ERR_UNAVAILABLE, "GCS stored a file of another size; check that no proxy changes it"));
}

/* False if the reply cannot be trusted: its files are about to be deleted. */
static bool read_listing(const json_t *listing, struct arena *arena, const char *bucket, const char *prefix,
                         size_t limit, struct storage_page *page)
{
    const json_t *items = field_get(listing, "items");
    const char *token = field_text(listing, "nextPageToken");

    if ((items && !json_is_array(items)) || json_array_size(items) > limit)
        return false;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = field_text(item, "name");

        if (!name || !text_starts_with(name, prefix))
            return false;
        page_add(page, arena_printf(arena, "gs://%s/%s", bucket, name),
                 facts_parse(field_text(item, "size"), field_text(item, "updated")));
    }
    page->cursor = token && *token ? arena_strdup(arena, token) : NULL;
    return token || !field_get(listing, "nextPageToken");
}

static bool gcs_list(const struct storage *storage, struct arena *arena, const char *directory,
                     const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                     struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct location_parts parts = location_split(scratch, directory);
    const char *prefix = *parts.path ? arena_printf(scratch, "%s/", parts.path) : "";
    BUFFER_AUTO target = {0};

    buffer_printf(&target, "/storage/v1/b/%s/o?fields=kind,nextPageToken,items(name,size,updated)",
                  parts.bucket);
    buffer_printf(&target, "&maxResults=%zu&prefix=", limit);
    buffer_add_url_encoded(&target, prefix, "");
    if (cursor) {
        buffer_add(&target, "&pageToken=");
        buffer_add_url_encoded(&target, cursor, "");
    }

    struct gcs_call call = {.method = "GET", .target = buffer_text(&target)};
    const json_t *listing = fetch_resource(storage, scratch, &call, "storage#objects", deadline, err);
    return listing && ((read_listing(listing, arena, parts.bucket, prefix, limit, page) &&
                        !text_equal(page->cursor, cursor)) ||
                       gcs_fail_malformed(err));
}

static bool gcs_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                       struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    for (size_t i = 0; i < files.count; i++)
        if (!check_name(location_split(arena, files.items[i]).path, err))
            return false;
    return gcs_delete_in_batches(gcs_of(storage), files, deadline, err);
}

const struct storage_driver gcs_driver = {
    .scheme = "gs",
    .size = sizeof(struct gcs_storage),
    .secret_fields = (const char *const[]){"service-account-key", NULL},
    .configure = gcs_configure,
    .check_location = gcs_check_location,
    .read = gcs_read,
    .write = gcs_write,
    .list = gcs_list,
    .delete_files = gcs_delete,
    .client_config = gcs_client_config,
    .advice =
        {
            .vend = "Without Google's STS, " OR_DO_NOT_VEND,
            .use = "Check that the bucket has uniform bucket-level access",
            .confine =
                "Check that the bucket is not public. If the store ignores access boundaries, " OR_DO_NOT_VEND,
        },
    .can_confine = gcs_can_confine,
    .vend = gcs_vend,
    .as_holder = gcs_as_holder,
};
