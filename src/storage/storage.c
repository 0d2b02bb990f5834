#include "storage/storage.h"

#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/metrics.h"
#include "storage/driver.h"

static const struct storage_driver *const drivers[] = {
    &file_driver, &s3_driver, &webhdfs_driver, &adls_driver, &gcs_driver,
};

static bool has_scheme(const char *location, const struct storage_driver *driver)
{
    return text_starts_with(location, driver->scheme) &&
           text_starts_with(location + strlen(driver->scheme), "://");
}

static bool check_scheme(const struct storage *storage, const char *location, struct error *err)
{
    return has_scheme(location, storage->driver) ||
           fail(err, ERR_BAD_REQUEST, "Location %s is not in the warehouse's store, whose scheme is %s",
                location, storage->driver->scheme);
}

static bool check_schemes(const struct storage *storage, struct strings locations, struct error *err)
{
    for (size_t i = 0; i < locations.count; i++)
        if (!check_scheme(storage, locations.items[i], err))
            return false;
    return true;
}

static const struct storage_driver *driver_for(struct strings roots)
{
    for (size_t i = 0; roots.count > 0 && i < COUNT_OF(drivers); i++)
        if (has_scheme(roots.items[0], drivers[i]))
            return drivers[i];
    return NULL;
}

static bool read_delegation(struct storage *storage, const json_t *settings, struct error *err)
{
    const char *delegation = storage->driver->vend ? "vended-credentials" : "none";

    if (!field_optional(field_string, settings, "delegation", &delegation, err))
        return false;
    if (text_equal_ignoring_case(delegation, "none"))
        return true;
    storage->signs = text_equal_ignoring_case(delegation, "remote-signing");
    if (storage->signs)
        return storage->driver->sign ||
               fail(err, ERR_BAD_REQUEST, "Field 'delegation': remote-signing is only for S3; use %s",
                    storage->driver->vend ? "vended-credentials or none" : "none");
    if (!storage->driver->vend)
        return fail(err, ERR_BAD_REQUEST, "Field 'delegation' must be none: %s storage has no credentials",
                    storage->driver->scheme);
    storage->vends = text_equal_ignoring_case(delegation, "vended-credentials");
    return storage->vends ||
           fail(err, ERR_BAD_REQUEST, "Field 'delegation' must be vended-credentials%s or none",
                storage->driver->sign ? ", remote-signing" : "");
}

struct storage *storage_new(struct strings roots, const json_t *settings, const struct storage_policy *policy,
                            struct error *err)
{
    const struct storage_driver *driver = driver_for(roots);

    if (!driver) {
        error_set(err, ERR_BAD_REQUEST,
                  "A warehouse needs a location that begins with s3://, abfss://, gs://, hdfs:// or file:/");
        return NULL;
    }

    struct arena *arena = arena_new();
    struct storage *storage = arena_alloc(arena, driver->size);
    *storage = (struct storage){.driver = driver, .arena = arena};
    if (check_schemes(storage, roots, err) && read_delegation(storage, settings, err) &&
        driver->configure(storage, roots, settings, policy, err))
        return storage;
    arena_free(arena);
    return NULL;
}

void storage_free(struct storage *storage)
{
    if (storage)
        arena_free(storage->arena);
}

bool storage_field_is_secret(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        for (const char *const *field = drivers[i]->secret_fields; field && *field; field++)
            if (text_equal(*field, name))
                return true;
    return false;
}

bool storage_check_location(const struct storage *storage, const char *directory, struct error *err)
{
    return check_scheme(storage, directory, err) && storage->driver->check_location(storage, directory, err);
}

/* `started_us` was read before the call whose result is `worked`. */
static bool count_call(const struct storage *storage, const char *operation, int64_t started_us, bool worked,
                       const struct error *err)
{
    const char *failure = err->kind == ERR_NOT_FOUND ? "missing" : "error";

    metric_time(METRIC_STORAGE_CALLS, LABELS(storage->driver->scheme, operation, worked ? "ok" : failure),
                started_us);
    return worked;
}

bool storage_read(const struct storage *storage, const char *file, struct buffer *out,
                  struct deadline deadline, struct error *err)
{
    int64_t started_us = clock_monotonic_us();

    return check_scheme(storage, file, err) &&
           (count_call(storage, "read", started_us, storage->driver->read(storage, file, out, deadline, err),
                       err) ||
            fail_within(err, "Cannot read %.400s", file));
}

bool storage_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                   struct deadline deadline, struct error *err)
{
    int64_t started_us = clock_monotonic_us();

    return check_scheme(storage, file, err) &&
           (count_call(storage, "write", started_us,
                       storage->driver->write(storage, file, content, deadline, err), err) ||
            fail_within(err, "Cannot write %.400s", file));
}

bool storage_confirms(const struct storage *storage)
{
    return storage->driver->confirm;
}

bool storage_confirm(const struct storage *storage, const char *file, struct error *err)
{
    if (!storage->driver->confirm)
        return true;
    return check_scheme(storage, file, err) &&
           (storage->driver->confirm(storage, file, err) || fail_within(err, "Cannot read %.400s", file));
}

/* A store can answer with no files and a cursor, which must not pass for an empty directory. */
static bool fill_page(const struct storage *storage, struct arena *arena, const char *directory,
                      const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                      struct error *err)
{
    do {
        if (!storage->driver->list(storage, arena, directory, cursor, limit, page, deadline, err))
            return false;
        cursor = page->cursor;
    } while (page->files.count == 0 && cursor && !storage->driver->ends_pages_early);
    return true;
}

bool storage_list(const struct storage *storage, struct arena *arena, const char *directory,
                  const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                  struct error *err)
{
    int64_t started_us = clock_monotonic_us();

    limit = MIN(MAX(limit, 1), STORAGE_PAGE_FILES);
    *page = page_with_room(arena, limit);
    return check_scheme(storage, directory, err) &&
           (count_call(storage, "list", started_us,
                       fill_page(storage, arena, directory, cursor, limit, page, deadline, err), err) ||
            fail_within(err, "Cannot list %.400s", directory));
}

bool storage_walk(const struct storage *storage, const char *directory, int64_t page_ms,
                  storage_visitor *visit, void *context, struct error *err)
{
    ARENA_AUTO *holding_cursor = NULL;
    struct storage_page page = {0};

    if (storage->driver->walk)
        return check_scheme(storage, directory, err) &&
               storage->driver->walk(storage, directory, page_ms, visit, context, err);
    do {
        struct arena *arena = arena_new();
        bool listed = storage_list(storage, arena, directory, page.cursor, STORAGE_PAGE_FILES, &page,
                                   deadline_in_ms(page_ms), err);

        arena_free(holding_cursor);
        holding_cursor = arena;
        if (!listed || !visit(&page, context, err))
            return false;
    } while (page.cursor);
    return true;
}

bool storage_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                    struct error *err)
{
    int64_t started_us = clock_monotonic_us();

    if (files.count > STORAGE_PAGE_FILES)
        return fail(err, ERR_INTERNAL, "Cannot delete more than %d files at once", STORAGE_PAGE_FILES);
    if (files.count == 0)
        return true;
    return check_schemes(storage, files, err) &&
           (count_call(storage, "delete", started_us,
                       storage->driver->delete_files(storage, files, deadline, err), err) ||
            fail_within(err, "Cannot delete files"));
}

void storage_remove_empty_directories(const struct storage *storage, const char *directory)
{
    if (storage->driver->remove_empty_directories && has_scheme(directory, storage->driver))
        storage->driver->remove_empty_directories(storage, directory);
}

json_t *storage_client_config(const struct storage *storage)
{
    return storage->driver->client_config ? storage->driver->client_config(storage) : json_object();
}

bool storage_vends(const struct storage *storage)
{
    return storage->vends;
}

bool storage_can_confine(const struct storage *storage, struct strings directories, struct error *err)
{
    return !storage->vends || (check_schemes(storage, directories, err) &&
                               storage->driver->can_confine(storage, directories, err));
}

bool storage_vend(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
                  struct storage_credential *credential, struct deadline deadline, struct error *err)
{
    int64_t started_us = clock_monotonic_us();

    if (!storage->vends)
        return fail(err, ERR_BAD_REQUEST, "This warehouse vends no credentials: its delegation is none");
    if (scope->directories.count == 0)
        return fail(err, ERR_INTERNAL, "A credential needs a directory to be confined to");
    return check_schemes(storage, scope->directories, err) &&
           (count_call(storage, "vend", started_us,
                       storage->driver->vend(storage, arena, scope, credential, deadline, err), err) ||
            fail_within(err, "Cannot get a storage credential"));
}
