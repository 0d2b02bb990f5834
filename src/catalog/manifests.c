#include "catalog/manifests.h"

#include <sys/param.h>

#include "base/json.h"
#include "base/kept.h"
#include "base/location.h"
#include "storage/fan_out.h"

#define MAX_STORED_BYTES ((size_t)256 << 20)

/* What is fetched at once. Decoded, it takes several times as much. */
#define WINDOW_FILES 8
#define WINDOW_STORED_BYTES ((size_t)16 << 20)
#define WINDOWS_IN_REQUEST_MEMORY 16

/* Half of a store's connections, so that plans leave room for loads and commits. */
#define FETCHES_OF_ALL_PLANS 32

#define MISSING "it does not exist"

/* One file. It has an arena of its own, since another thread may read it. */
struct fetch {
    const struct call *call;
    const struct table *table;
    const char *path;
    const char *key;
    struct arena *arena;
    const void *value;
};

struct window {
    struct fetch fetches[WINDOW_FILES];
    size_t count;
    struct fetch *missing[WINDOW_FILES];
    size_t missing_count;
};

static bool fail_in_file(const char *noun, const char *path, struct error *err)
{
    if (err->kind == ERR_NOT_FOUND) {
        error_clear(err);
        error_set(err, ERR_UNPROCESSABLE, MISSING);
    }
    if (err->kind == ERR_BAD_REQUEST)
        err->kind = ERR_UNPROCESSABLE;
    return fail_within(err, "Cannot use the %s %.700s", noun, path);
}

bool manifests_were_missing(const struct error *err)
{
    return err->kind == ERR_UNPROCESSABLE && text_ends_with(err->message, ": " MISSING);
}

static bool read_stored(const struct fetch *fetch, struct arena *arena, struct buffer *stored,
                        struct error *err)
{
    const char *file = table_own_file(arena, &fetch->table->place.table, fetch->path);

    if (file)
        return storage_read(fetch->table->warehouse->storage, file, stored, fetch->call->deadline, err);
    return location_parse(arena, fetch->path, err) &&
           fail(err, ERR_UNPROCESSABLE, "it is outside the table's locations");
}

static const void *load_list(void *context, struct arena *arena, struct cache_item *item, struct error *err)
{
    const struct fetch *fetch = context;
    ARENA_AUTO *scratch = arena_new();
    struct allowance *payer = allowance_new(fetch->call->catalog->request_memory, scratch);
    BUFFER_AUTO stored = {.limit = MAX_STORED_BYTES, .payer = payer};
    const struct manifest_list *list =
        read_stored(fetch, scratch, &stored, err)
            ? manifest_list_read(arena, payer, buffer_bytes(&stored), fetch->call->deadline, err)
            : NULL;

    if (list)
        item->bytes += list->footprint;
    else
        allowance_explain(payer, err);
    return list;
}

static void release_manifest(void *manifest)
{
    manifest_free(manifest);
}

static bool load_manifest(void *context, struct cache_item *item, struct error *err)
{
    const struct fetch *fetch = context;
    ARENA_AUTO *scratch = arena_new();
    struct allowance *payer = allowance_new(fetch->call->catalog->request_memory, scratch);
    BUFFER_AUTO stored = {.limit = MAX_STORED_BYTES, .payer = payer};
    struct manifest *manifest = read_stored(fetch, scratch, &stored, err)
                                    ? manifest_read(payer, buffer_bytes(&stored), fetch->call->deadline, err)
                                    : NULL;

    if (!manifest)
        return allowance_explain(payer, err);
    *item = (struct cache_item){manifest, release_manifest, manifest->footprint};
    return true;
}

/* By table too: another table's writer could name this path, and must not be given what it holds. */
static struct fetch fetch_of(const struct call *call, const struct table *table, struct arena *arena,
                             const char *kind, const char *path)
{
    return (struct fetch){call, table, path,
                          text_join(arena, STRINGS(table->place.table.id, kind, path), " "), arena};
}

static bool fail_encrypted(struct error *err)
{
    return fail(err, ERR_UNSUPPORTED, "Serac cannot read an encrypted table's manifests");
}

const struct manifest_list *manifests_of_snapshot(struct call *call, const struct table *table,
                                                  struct arena *arena, const json_t *snapshot,
                                                  struct error *err)
{
    const char *path = field_text(snapshot, "manifest-list");

    if (field_get(snapshot, "key-id")) {
        fail_encrypted(err);
        return NULL;
    }
    if (!path)
        return manifest_list_of_paths(arena, field_get(snapshot, "manifests"));

    struct fetch fetch = fetch_of(call, table, arena, "list", path);
    const struct manifest_list *list =
        call->skips_manifest_cache ? load_list(&fetch, arena, &(struct cache_item){0}, err)
                                   : kept_get(call->catalog->manifests, arena, fetch.key,
                                              (struct keeper){load_list, &fetch}, call->deadline, err);
    if (list && manifest_list_check(list, snapshot, err))
        return list;
    /* It may be restored. */
    if (list)
        cache_evict(call->catalog->manifests, fetch.key);
    fail_in_file("manifest list", path, err);
    return NULL;
}

static bool fetch_manifest(void *context, size_t index, struct error *err)
{
    struct fetch *fetch = ((struct window *)context)->missing[index];
    struct cache_item item;

    if (!fetch->call->skips_manifest_cache) {
        fetch->value = cache_get(fetch->call->catalog->manifests, fetch->arena, fetch->key,
                                 (struct cache_loader){load_manifest, fetch}, fetch->call->deadline, err);
    } else if (load_manifest(fetch, &item, err)) {
        arena_defer(fetch->arena, item.release, item.value);
        fetch->value = item.value;
    }
    return fetch->value || fail_in_file("manifest", fetch->path, err);
}

static void release_window(struct window *window)
{
    while (window->count)
        arena_free(window->fetches[--window->count].arena);
}

static bool fill_window(struct call *call, const struct table *table, const struct manifest_ref *const *refs,
                        size_t count, struct window *window, struct error *err)
{
    int64_t room = (int64_t)MIN(call->catalog->settings->request_memory_bytes / WINDOWS_IN_REQUEST_MEMORY,
                                WINDOW_STORED_BYTES);

    for (int64_t bytes = 0; window->count < count; window->count++) {
        const struct manifest_ref *ref = refs[window->count];
        struct fetch *fetch = &window->fetches[window->count];

        bytes += MIN(MAX(ref->length, 0), room);
        if (bytes > room)
            break;
        if (ref->is_encrypted)
            return fail_encrypted(err);
        *fetch = fetch_of(call, table, arena_new(), "manifest", ref->path);
        if (!call->skips_manifest_cache)
            fetch->value = cache_peek(call->catalog->manifests, fetch->arena, fetch->key);
        if (!fetch->value)
            window->missing[window->missing_count++] = fetch;
    }
    return fan_out_numbered(fetch_manifest, window, window->missing_count, window->missing_count, err);
}

/* One that is at fault leaves the cache, so that restoring the file mends the table. */
static bool visit_fetched(const struct fetch *fetch, const struct manifest_ref *ref,
                          struct manifest_visitor visitor, struct error *err)
{
    if (manifest_check(fetch->value, ref, err) && visitor.visit(visitor.context, ref, fetch->value, err))
        return true;
    if (err->kind == ERR_UNPROCESSABLE)
        cache_evict(fetch->call->catalog->manifests, fetch->key);
    return err->kind && fail_in_file("manifest", ref->path, err);
}

bool manifests_visit(struct call *call, const struct table *table, const struct manifest_ref *const *refs,
                     size_t count, struct manifest_visitor visitor, struct error *err)
{
    size_t share = (size_t)(FETCHES_OF_ALL_PLANS / call->catalog->settings->max_plans);
    size_t width = MIN(MAX(share, 1), WINDOW_FILES);

    for (size_t done = 0; done < count;) {
        CLEANUP(release_window) struct window window = {0};

        if (deadline_passed(call->deadline))
            return fail(err, ERR_OVERLOADED, "The time ran out while the table's manifests were read");
        if (!fill_window(call, table, refs + done, MIN(count - done, width), &window, err)) {
            if (err->kind != ERR_OVERLOADED || window.count <= 1)
                return false;
            /* They may have crowded each other out of memory, as they would on every retry. */
            error_clear(err);
            width = 1;
            continue;
        }
        for (size_t i = 0; i < window.count; i++, done++)
            if (!visit_fetched(&window.fetches[i], refs[done], visitor, err))
                return !err->kind;
    }
    return true;
}
