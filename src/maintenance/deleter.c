#include "maintenance/deleter.h"

#include <string.h>

#include "base/location.h"
#include "base/metrics.h"

#define SAMPLE_FILES 20

struct doomed {
    const char *file;
    int64_t size;
    const char *figure;
};

struct deleter {
    struct job *job;
    struct retained *retained;
    struct arena *arena; /* of the batch */
    const char *bucket;
    size_t count;
    struct doomed batch[STORAGE_PAGE_FILES];
};

static void release(void *deleter)
{
    arena_free(((struct deleter *)deleter)->arena);
}

struct deleter *deleter_new(struct job *job, struct retained *retained)
{
    struct deleter *deleter = arena_alloc(job->call.arena, sizeof *deleter);

    deleter->job = job;
    deleter->retained = retained;
    deleter->arena = arena_new();
    arena_defer(job->call.arena, release, deleter);
    job_count(job, "deleted-files", 0);
    job_count(job, "deleted-bytes", 0);
    return deleter;
}

static void count(struct job *job, const struct doomed *doomed)
{
    job_count(job, "deleted-files", 1);
    job_count(job, "deleted-bytes", doomed->size);
    if (doomed->figure)
        job_count(job, doomed->figure, 1);
    if (!job->row.dry_run)
        return;
    if (!json_object_get(job->row.result, "sample"))
        json_object_set_new(job->row.result, "sample", json_array());

    json_t *sample = json_object_get(job->row.result, "sample");
    if (json_array_size(sample) < SAMPLE_FILES)
        json_array_append_new(sample, json_string(doomed->file));
}

bool deleter_flush(struct deleter *deleter, struct error *err)
{
    struct job *job = deleter->job;
    struct strings files = {arena_array(deleter->arena, const char *, deleter->count), 0};

    if (!deleter->count)
        return true;
    if (!job->row.dry_run && !retained_catch_up(deleter->retained, err))
        return false;
    for (size_t i = 0; i < deleter->count; i++) {
        struct doomed doomed = deleter->batch[i];

        if (retained_has(deleter->retained, doomed.file) ||
            !table_own_file(deleter->arena, &job->table.place.table, doomed.file))
            continue;
        deleter->batch[files.count] = doomed;
        files.items[files.count++] = doomed.file;
    }
    if (!job->row.dry_run && files.count) {
        if (!job_confirm(job, err) ||
            !storage_delete(job->table.warehouse->storage, files, job->call.deadline, err))
            return false;
        metric_add(METRIC_DELETED_FILES, LABELS(job->type->name), (double)files.count);
    }
    for (size_t i = 0; i < files.count; i++)
        count(job, &deleter->batch[i]);
    arena_free(deleter->arena);
    deleter->arena = arena_new();
    deleter->count = 0;
    return job_step(job, err);
}

bool deleter_add(struct deleter *deleter, const char *path, int64_t size, const char *figure,
                 struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const char *file = table_own_file(scratch, &deleter->job->table.place.table, path);

    if (!file) {
        job_count(deleter->job, "skipped-files", 1);
        return true;
    }
    if (retained_has(deleter->retained, file))
        return true;

    const char *bucket = location_split(scratch, file).bucket;
    if ((deleter->count == COUNT_OF(deleter->batch) ||
         (deleter->count && !text_equal(bucket, deleter->bucket))) &&
        !deleter_flush(deleter, err))
        return false;
    if (!deleter->count)
        deleter->bucket = arena_strdup(deleter->arena, bucket);
    deleter->batch[deleter->count++] = (struct doomed){arena_strdup(deleter->arena, file), size, figure};
    return true;
}
