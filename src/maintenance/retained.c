#include "maintenance/retained.h"

#include <string.h>

#include "base/digest.h"
#include "base/location.h"
#include "iceberg/inventory.h"
#include "maintenance/file_set.h"
#include "maintenance/reach.h"
#include "store/maintenance.h"

#define MAX_DECODINGS 3

struct retained {
    struct job *job;
    struct file_set *files;
    struct reach reach;
    size_t manifests_added;
    bool has_strays;
    struct digest_hex whole; /* of the metadata file that it last caught up with */
};

struct retained *retained_new(struct job *job)
{
    struct retained *retained = arena_alloc(job->call.arena, sizeof *retained);

    retained->job = job;
    retained->files = file_set_new(job->call.arena, job->call.catalog->job_memory);
    retained->reach = reach_begin(job, "reading manifests");
    return retained;
}

/* Writers disagree on whether a path is a URI, so "a b", "a%20b" and "a%2520b" count as one. */
static const char *decoded(struct arena *arena, const char *path)
{
    const char *plainer;

    for (int i = 0; i < MAX_DECODINGS && strchr(path, '%') && (plainer = text_url_decode(arena, path, false));
         i++)
        path = plainer;
    return path;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/*
 * A path that does not lie in the table as it is spelt may still lead there: through a mount, another name
 * for the store, or "..". Such a stray keeps every file that has its last name.
 */
static bool add_file(void *context, const char *path, int64_t size UNUSED, struct error *err)
{
    struct retained *retained = context;
    ARENA_AUTO *scratch = arena_new();
    const char *file = table_own_file(scratch, &retained->job->table.place.table, path);

    if (file)
        return file_set_add(retained->files, decoded(scratch, file), err);
    retained->has_strays = true;

    char *stray = arena_strdup(scratch, decoded(scratch, path));
    for (char *end = stray + strlen(stray); end > stray && end[-1] == '/';)
        *--end = '\0';
    return file_set_add(retained->files, base_name(stray), err);
}

bool retained_has(const struct retained *retained, const char *file)
{
    ARENA_AUTO *scratch = arena_new();
    const char *path = decoded(scratch, file);

    return file_set_has(retained->files, path) ||
           (retained->has_strays && (file_set_has(retained->files, base_name(path)) ||
                                     file_set_has(retained->files, decoded(scratch, base_name(file)))));
}

static bool add_named_files(struct retained *retained, struct error *err)
{
    const struct metadata *table = retained->job->metadata;
    ARENA_AUTO *scratch = arena_new();
    struct sized_files statistics = statistics_files(scratch, table);

    for (size_t i = 0; i < statistics.count; i++)
        if (!add_file(retained, statistics.items[i].path, 0, err))
            return false;
    for (size_t i = 0; i < metadata_log_length(table); i++)
        if (!add_file(retained, metadata_log_file(table, i), 0, err))
            return false;
    return add_file(retained, retained->job->table.place.table.pointer, 0, err);
}

bool retained_add_table(struct retained *retained, const struct map *left_out, struct error *err)
{
    struct reach *reach = &retained->reach;

    if (!reach_lists(reach, retained->job->metadata, left_out, add_file, retained, err))
        return false;
    for (; retained->manifests_added < reach_manifest_count(reach); retained->manifests_added++)
        if (!add_file(retained, reach_manifest_at(reach, retained->manifests_added)->path, 0, err))
            return false;
    if (!reach_files(reach, add_file, retained, err) || (!left_out && !add_named_files(retained, err)))
        return false;
    /* What comes later is a small part of another phase. */
    reach->phase = NULL;
    return true;
}

bool retained_add_versions(struct retained *retained, struct error *err)
{
    struct job *job = retained->job;

    for (int64_t after = 0;;) {
        ARENA_AUTO *scratch = arena_new();
        struct version_files page;

        if (!job_step(job, err) ||
            !store_version_files((struct db){job->call.catalog->database, scratch, job->call.deadline},
                                 job->row.table_id, false, after, &page, err))
            return false;
        if (!page.count)
            return true;
        for (const struct version_file *version = page.items; version < page.items + page.count; version++) {
            if ((version->previous && !add_file(retained, version->previous, 0, err)) ||
                (version->file && !add_file(retained, version->file, 0, err)))
                return false;
            after = version->event;
        }
    }
}

bool retained_catch_up(struct retained *retained, struct error *err)
{
    struct job *job = retained->job;

    if (!job_reload(job, err))
        return false;
    if (text_equal(retained->whole.text, job->table.place.table.sha256))
        return true;
    snprintf(retained->whole.text, sizeof retained->whole.text, "%s", job->table.place.table.sha256);
    return retained_add_table(retained, NULL, err);
}
