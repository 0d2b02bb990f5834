/* expire-snapshots: one commit removes them, and then what only they reached is deleted. */
#include <sys/param.h>

#include "base/json.h"
#include "iceberg/inventory.h"
#include "iceberg/retention.h"
#include "maintenance/deleter.h"
#include "maintenance/file_set.h"
#include "maintenance/flink.h"
#include "maintenance/old_versions.h"
#include "maintenance/reach.h"
#include "store/workers.h"

#define DEFAULT_MAX_SNAPSHOT_AGE_MS ((int64_t)5 * 86400 * 1000)

struct expiry {
    struct job *job;
    struct retention *retention;
    struct map *chosen;      /* ids of the snapshots that are to go */
    struct metadata *before; /* has those snapshots; NULL if there are none */
    const json_t *updates;
    struct retained *retained;
    struct deleter *deleter;
    struct reach reach; /* of those snapshots */
    struct file_set *counted;
    struct buffer *lists; /* a struct sized_file for each of their manifest lists */
};

static bool read_rule(const struct job *job, const char *option, int64_t least, int64_t *value,
                      struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const char *property = arena_printf(scratch, "history.expire.%s", option);
    const char *text = metadata_property(job->metadata, property);
    int64_t ignored;

    /* The default in its place could delete what its writer meant to keep. */
    if (text && !field_get(job->row.options, option) && !text_to_int64(text, least, INT64_MAX, &ignored))
        return fail(err, ERR_UNPROCESSABLE,
                    "The table's property %s must be a whole number from %lld, and is '%.100s'", property,
                    (long long)least, text);
    *value = job_number(job, option, property, *value);
    return true;
}

static bool choose(struct job *job, struct retention *retention, struct arena *arena, struct expired *expired,
                   struct error *err)
{
    struct retention_rules rules = {.max_snapshot_age_ms = DEFAULT_MAX_SNAPSHOT_AGE_MS,
                                    .min_snapshots_to_keep = 1,
                                    .max_ref_age_ms = INT64_MAX,
                                    .flink_idle_ms = flink_idle_ms(job),
                                    .now_ms = job->now_ms,
                                    .ages_from_replacement = !job->row.requested_by};

    if (!read_rule(job, "max-snapshot-age-ms", 0, &rules.max_snapshot_age_ms, err) ||
        !read_rule(job, "min-snapshots-to-keep", 1, &rules.min_snapshots_to_keep, err) ||
        !read_rule(job, "max-ref-age-ms", 0, &rules.max_ref_age_ms, err))
        return false;
    if (!store_worker_base(call_db(&job->call), job->row.table_id, &rules.rewrite_base, err))
        return false;
    *expired = retention_apply(retention, arena, job->metadata, rules);
    /* A compaction may end without a commit. */
    if (rules.rewrite_base)
        expired->next_ms = MIN(expired->next_ms ?: INT64_MAX, job->now_ms + 1);
    return true;
}

static bool is_needed(struct job *job, bool *needed, struct error *err)
{
    struct expired expired;

    if (!choose(job, retention_new(job->call.arena), job->call.arena, &expired, err))
        return false;
    *needed = expired.snapshot_count || expired.refs.count;
    job->wake_at_ms = expired.next_ms;
    return true;
}

static void count_expired(struct job *job, struct expired expired, size_t snapshots)
{
    job_count(job, "expired-snapshots", (int64_t)snapshots);
    job_count(job, "expired-refs", (int64_t)expired.refs.count);
    if (expired.kept_for_flink)
        job_count(job, "snapshots-kept-for-flink", (int64_t)expired.kept_for_flink);
}

/* Chooses again on the newest version, but only among the snapshots left out of what is retained. */
static bool edit(struct job *job, void *context, json_t **updates, struct error *err)
{
    struct expiry *expiry = context;
    const struct table_row *row = &job->table.place.table;
    ARENA_AUTO *scratch = arena_new();
    json_auto_t *ids = json_array();
    struct expired expired;

    if (!choose(job, expiry->retention, scratch, &expired, err))
        return false;
    for (size_t i = 0; i < expired.snapshot_count; i++)
        if (map_get_id(expiry->chosen, expired.snapshots[i]))
            json_array_append_new(ids, json_integer(expired.snapshots[i]));
    *updates = json_pack("[{s:s, s:O}]", "action", "remove-snapshots", "snapshot-ids", ids);
    for (size_t i = 0; i < expired.refs.count; i++)
        json_array_append_new(*updates, json_pack("{s:s, s:s}", "action", "remove-snapshot-ref", "ref-name",
                                                  expired.refs.items[i]));
    count_expired(job, expired, json_array_size(ids));
    expiry->updates = arena_json(job->call.arena, json_incref(*updates));
    expiry->before = metadata_in(job->call.arena, metadata_retain(job->metadata));
    job->row.checkpoint =
        arena_json(job->call.arena, json_pack("{s:s, s:s}", "before", row->pointer, "sha256", row->sha256));
    return true;
}

/* What stays is read first: if that is damaged, the older snapshots are the way back. */
static bool expire(struct expiry *expiry, struct error *err)
{
    struct job *job = expiry->job;
    json_auto_t *updates = NULL;
    struct expired expired;

    if (!choose(job, expiry->retention, job->call.arena, &expired, err))
        return false;
    for (size_t i = 0; i < expired.snapshot_count; i++)
        map_mark_id(expiry->chosen, expired.snapshots[i]);
    if (expired.snapshot_count && !retained_add_table(expiry->retained, expiry->chosen, err))
        return false;
    if (job->row.dry_run ? !edit(job, expiry, &updates, err) : !job_commit(job, edit, expiry, err))
        return false;
    if (job->row.dry_run)
        job->row.checkpoint = NULL;

    /* Not a later version: the floor answers for the snapshots that this one lacks, and no others. */
    job->metadata = job_preview(job, expiry->updates, err);
    return job->metadata;
}

/* An earlier attempt has committed. Others may have removed snapshots since, so the floor rises again. */
static bool resume(struct expiry *expiry, struct error *err)
{
    struct job *job = expiry->job;
    struct metadata_file file;

    expiry->reach.forgives_missing = true;
    if (!job_commit(job, NULL, NULL, err))
        return false;
    if (!metadata_file_read(&job->call, job->table.warehouse, field_text(job->row.checkpoint, "before"),
                            &file, err)) {
        if (err->kind != ERR_NOT_FOUND)
            return false;
        error_clear(err);
        return true;
    }
    if (!text_equal(file.sha256, field_text(job->row.checkpoint, "sha256")))
        return fail(err, ERR_UNPROCESSABLE, "The metadata file %s was changed after it was committed",
                    field_text(job->row.checkpoint, "before"));
    expiry->before = metadata_parse_paid(&job->call, METADATA_TABLE, buffer_bytes(file.text), NULL, err);
    return expiry->before;
}

/* Several manifests may name one file. */
static bool delete_once(struct expiry *expiry, const char *path, int64_t size, const char *figure,
                        struct error *err)
{
    return file_set_has(expiry->counted, path) || (file_set_add(expiry->counted, path, err) &&
                                                   deleter_add(expiry->deleter, path, size, figure, err));
}

static bool delete_content(void *expiry, const char *path, int64_t size, struct error *err)
{
    return delete_once(expiry, path, size, "deleted-data-files", err);
}

static bool note_list(void *context, const char *path, int64_t size, struct error *err UNUSED)
{
    struct expiry *expiry = context;
    struct sized_file list = {arena_strdup(expiry->job->call.arena, path), size};

    buffer_append(expiry->lists, &list, sizeof list);
    return true;
}

static bool is_retained(void *context, const char *path)
{
    const struct expiry *expiry = context;
    ARENA_AUTO *scratch = arena_new();
    const char *file = table_own_file(scratch, &expiry->job->table.place.table, path);

    return file && retained_has(expiry->retained, file);
}

static bool delete_all(struct expiry *expiry, struct sized_files files, const char *figure, struct error *err)
{
    for (size_t i = 0; i < files.count; i++)
        if (!delete_once(expiry, files.items[i].path, MAX(files.items[i].size, 0), figure, err))
            return false;
    return deleter_flush(expiry->deleter, err);
}

static bool delete_manifests(struct expiry *expiry, struct error *err)
{
    size_t count = reach_manifest_count(&expiry->reach);

    for (size_t i = 0; i < count; i++) {
        const struct manifest_ref *ref = reach_manifest_at(&expiry->reach, i);

        job_progress(expiry->job, "deleting manifests", (int64_t)i, (int64_t)count);
        if (!delete_once(expiry, ref->path, MAX(ref->length, 0), "deleted-manifests", err))
            return false;
    }
    return deleter_flush(expiry->deleter, err);
}

/* From the leaves up, so that the next attempt can still find what this one has left. */
static bool delete_unreached(struct expiry *expiry, struct error *err)
{
    struct job *job = expiry->job;
    struct map *staying = map_new(job->call.arena);
    bool has_lost_any = false;

    for (size_t i = 0; i < snapshot_count(job->metadata); i++)
        map_mark_id(staying, snapshot_name_at(job->metadata, i).id);
    for (size_t i = 0; i < snapshot_count(expiry->before); i++)
        has_lost_any |= !map_get_id(staying, snapshot_name_at(expiry->before, i).id);
    if (!has_lost_any)
        return true;
    if (!retained_add_table(expiry->retained, NULL, err) ||
        (!job->row.dry_run && !retained_add_versions(expiry->retained, err)) ||
        !reach_lists(&expiry->reach, expiry->before, staying, note_list, expiry, err))
        return false;
    reach_drop_manifests(&expiry->reach, is_retained, expiry);

    struct sized_files lists = {(struct sized_file *)expiry->lists->data,
                                expiry->lists->length / sizeof *lists.items};
    return reach_files(&expiry->reach, delete_content, expiry, err) && deleter_flush(expiry->deleter, err) &&
           delete_manifests(expiry, err) && delete_all(expiry, lists, "deleted-manifest-lists", err) &&
           delete_all(expiry, statistics_files(job->call.arena, expiry->before), "deleted-statistics-files",
                      err) &&
           (job->row.dry_run || old_versions_delete(job, expiry->retained, expiry->deleter, err));
}

static bool run(struct job *job, struct error *err)
{
    struct arena *arena = job->call.arena;
    struct expiry expiry = {
        .job = job,
        .retention = retention_new(arena),
        .chosen = map_new(arena),
        .retained = retained_new(job),
        .reach = reach_begin(job, "deleting data files"),
        .counted = file_set_new(arena, job->call.catalog->job_memory),
        .lists = buffer_in(arena),
    };

    expiry.deleter = deleter_new(job, expiry.retained);
    return (job->row.checkpoint ? resume : expire)(&expiry, err) &&
           (!expiry.before || delete_unreached(&expiry, err));
}

static const struct job_option options[] = {
    {"max-snapshot-age-ms", OPTION_NUMBER, 0, INT64_MAX},
    {"min-snapshots-to-keep", OPTION_NUMBER, 1, INT32_MAX},
    {"max-ref-age-ms", OPTION_NUMBER, 0, INT64_MAX},
    FLINK_IDLE_OPTION,
    {0},
};

const struct job_type expire_snapshots_job = {
    .name = "expire-snapshots",
    .options = options,
    .every_seconds = 3600,
    .deletes = true,
    .is_needed = is_needed,
    .run = run,
};
