#include "maintenance/reach.h"

#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/location.h"
#include "catalog/manifests.h"
#include "iceberg/inventory.h"
#include "storage/fan_out.h"

#define LISTS_AT_ONCE 8
#define MANIFESTS_AT_ONCE 8

/* Of a path in the map, beside its text. */
#define ENTRY_BYTES 96

struct list_fetch {
    struct arena *arena;
    const json_t *snapshot;
    const struct manifest_list *list;
};

struct list_window {
    struct reach *reach;
    struct list_fetch fetches[LISTS_AT_ONCE];
    size_t count;
};

struct reach reach_begin(struct job *job, const char *phase)
{
    struct arena *arena = job->call.arena;

    return (struct reach){.job = job,
                          .phase = phase,
                          .seen = map_new(arena),
                          .found = buffer_in(arena),
                          .allowance = allowance_new(job->call.catalog->job_memory, arena)};
}

static const struct manifest_ref **found_refs(const struct reach *reach)
{
    return (const struct manifest_ref **)reach->found->data;
}

size_t reach_manifest_count(const struct reach *reach)
{
    return reach->found->length / sizeof(struct manifest_ref *);
}

const struct manifest_ref *reach_manifest_at(const struct reach *reach, size_t index)
{
    return found_refs(reach)[index];
}

static bool is_forgiven(const struct reach *reach, struct error *err)
{
    if (!reach->forgives_missing || !manifests_were_missing(err))
        return false;
    error_clear(err);
    return true;
}

static bool fetch_list(void *context, size_t index, struct error *err)
{
    struct list_window *window = context;
    struct list_fetch *fetch = &window->fetches[index];
    struct job *job = window->reach->job;

    fetch->list = manifests_of_snapshot(&job->call, &job->table, fetch->arena, fetch->snapshot, err);
    return fetch->list || is_forgiven(window->reach, err);
}

static void release_window(struct list_window *window)
{
    while (window->count)
        arena_free(window->fetches[--window->count].arena);
}

static bool note_manifests(struct reach *reach, const struct manifest_list *list, struct error *err)
{
    struct arena *arena = reach->job->call.arena;

    for (const struct manifest_ref *ref = list->refs; ref < list->refs + list->count; ref++) {
        struct bytes path = bytes_of(ref->path);

        if (map_get(reach->seen, path))
            continue;
        if (!allowance_spend(reach->allowance, sizeof *ref + 2 * path.length + ENTRY_BYTES, err))
            return fail_within(err, "Cannot keep track of more than %zu manifests",
                               reach_manifest_count(reach));

        struct manifest_ref *copy = arena_alloc(arena, sizeof *copy);
        *copy = *ref;
        copy->path = arena_strdup(arena, ref->path);
        copy->summaries = NULL;
        copy->summary_count = 0;
        map_mark(reach->seen, path);
        buffer_append(reach->found, (const void *)&copy, sizeof(struct manifest_ref *));
    }
    return true;
}

static bool read_window(struct list_window *window, reach_visitor *visit, void *context, struct error *err)
{
    if (!job_step(window->reach->job, err) ||
        !fan_out_numbered(fetch_list, window, window->count, window->count, err))
        return false;
    for (const struct list_fetch *fetch = window->fetches; fetch < window->fetches + window->count; fetch++) {
        const char *path = field_text(fetch->snapshot, "manifest-list");

        if (fetch->list && (!note_manifests(window->reach, fetch->list, err) ||
                            (path && !visit(context, path, (int64_t)fetch->list->stored_length, err))))
            return false;
    }
    return true;
}

/* By id too: a list is checked against each snapshot that names it. */
static bool is_new_snapshot(struct reach *reach, struct snapshot_name name)
{
    BUFFER_AUTO key = {0};

    buffer_append(&key, "", 1);
    buffer_printf(&key, "%lld %s", (long long)name.id, name.manifest_list ?: "");
    return !map_get(reach->seen, buffer_bytes(&key)) && map_mark(reach->seen, buffer_bytes(&key));
}

bool reach_lists(struct reach *reach, const struct metadata *table, const struct map *left_out,
                 reach_visitor *visit, void *context, struct error *err)
{
    size_t count = snapshot_count(table);

    for (size_t next = 0; next < count;) {
        CLEANUP(release_window) struct list_window window = {reach};

        for (; next < count && window.count < LISTS_AT_ONCE; next++) {
            struct snapshot_name name = snapshot_name_at(table, next);

            if (map_get_id(left_out, name.id) || !is_new_snapshot(reach, name))
                continue;

            struct arena *arena = arena_new();
            window.fetches[window.count++] =
                (struct list_fetch){arena, arena_json(arena, snapshot_json_at(table, next))};
        }
        if (window.count && reach->phase)
            job_progress(reach->job, "reading manifest lists", (int64_t)next, (int64_t)count);
        if (window.count && !read_window(&window, visit, context, err))
            return false;
    }
    return true;
}

void reach_drop_manifests(struct reach *reach, bool (*is_unwanted)(void *context, const char *path),
                          void *context)
{
    const struct manifest_ref **refs = found_refs(reach);
    size_t kept = reach->manifests_read;

    for (size_t i = kept; i < reach_manifest_count(reach); i++)
        if (!is_unwanted(context, refs[i]->path))
            refs[kept++] = refs[i];
    reach->found->length = kept * sizeof(struct manifest_ref *);
}

struct file_visit {
    struct reach *reach;
    reach_visitor *visit;
    void *context;
    struct error *failure; /* the visitor's own, which is no fault of the manifest */
};

static bool visit_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                           struct error *err UNUSED)
{
    const struct file_visit *visit = context;
    BUFFER_AUTO path = {0};
    struct content_file file;

    for (size_t i = 0; i < manifest->run_count; i++)
        for (struct manifest_run run = manifest_run_at(manifest, ref, i); manifest_next_file(&run, &file);) {
            buffer_clear(&path);
            buffer_append(&path, file.path_start, (size_t)file.numbers[FILE_PATH_START_LENGTH]);
            buffer_append(&path, file.data[FILE_PATH_END], (size_t)file.numbers[FILE_PATH_END]);
            if (!visit->visit(visit->context, buffer_text(&path), MAX(file.numbers[FILE_SIZE], 0),
                              visit->failure))
                return false;
        }
    visit->reach->manifests_read++;
    return true;
}

bool reach_files(struct reach *reach, reach_visitor *visit, void *context, struct error *err)
{
    struct error failure = {0};
    struct file_visit files = {reach, visit, context, &failure};
    size_t count = reach_manifest_count(reach);

    while (reach->manifests_read < count) {
        size_t width = MIN(count - reach->manifests_read, reach->forgives_missing ? 1 : MANIFESTS_AT_ONCE);

        if (reach->phase)
            job_progress(reach->job, reach->phase, (int64_t)reach->manifests_read, (int64_t)count);
        if (!job_step(reach->job, err))
            return false;
        /* The visitor may reload the job's table, so it is passed by its address. */
        if (!manifests_visit(&reach->job->call, &reach->job->table, found_refs(reach) + reach->manifests_read,
                             width, (struct manifest_visitor){visit_manifest, &files}, err)) {
            if (!is_forgiven(reach, err))
                return false;
            reach->manifests_read++;
        }
        if (failure.kind) {
            *err = failure;
            return false;
        }
    }
    return true;
}
