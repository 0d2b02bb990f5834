/* The job that merges the main branch's small manifests. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/location.h"
#include "base/log.h"
#include "base/random.h"
#include "catalog/manifests.h"
#include "catalog/tables.h"
#include "iceberg/manifest_rewrite.h"
#include "iceberg/partition_tally.h"
#include "maintenance/job.h"

#define DEFAULT_TARGET_BYTES ((int64_t)8 << 20)
#define LEAST_TARGET_BYTES 1024
#define MOST_TARGET_BYTES ((int64_t)64 << 20)
#define DEFAULT_EXCESS_MANIFESTS 50 /* as in a table's health */

#define EVERY_SECONDS 600
#define MOST_GROUP_BYTES ((size_t)32 << 20)
#define GROUPS_IN_REQUEST_MEMORY 8
#define MOST_ROUNDS 5
#define DISCARD_MS 15000

/* One go at merging, from one snapshot. It may be committed on a later one. */
struct round {
    struct job *job;
    struct arena *arena;
    const char *directory;
    const char *name; /* begins those of its manifests */
    int64_t target_bytes;
    bool takes_all;

    struct manifest_swap *swap;
    int64_t manifests_read;
    int64_t manifests_to_read;
    int64_t skipped;
    struct error first_skip;

    struct strings manifest_files; /* written, or perhaps written; canonical */
    struct strings list_files;
    bool is_outdated;
};

struct family_merge {
    struct round *round;
    const struct manifest_layout *layout;
    struct manifest_merge *merge;
    struct buffer *taken; /* of pointers to refs */
    struct error failure; /* which is no fault of the manifest in hand */
};

static int64_t target_bytes_of(struct job *job)
{
    int64_t wanted =
        job_number(job, "target-size-bytes", "commit.manifest.target-size-bytes", DEFAULT_TARGET_BYTES);

    return MIN(MAX(wanted, LEAST_TARGET_BYTES), MOST_TARGET_BYTES);
}

/* The list is NULL if main has no snapshot. */
static bool read_main(struct job *job, struct arena *arena, const json_t **parent,
                      const struct manifest_list **list, struct error *err)
{
    *parent = arena_json(arena, metadata_main_snapshot(job->metadata));
    *list = *parent ? manifests_of_snapshot(&job->call, &job->table, arena, *parent, err) : NULL;
    return !*parent || (*list && rewrite_check(job->metadata, *parent, *list, err));
}

static bool write_file(struct round *round, const char *path, struct bytes content, struct strings *written,
                       struct error *err)
{
    struct job *job = round->job;
    const char *file = table_own_file(round->arena, &job->table.place.table, path);

    if (!file)
        return fail(err, ERR_UNPROCESSABLE, "Cannot write %.700s, which is outside the table's locations",
                    path);
    strings_add(round->arena, written, file);
    return storage_write(job->table.warehouse->storage, file, digest_hashed(content), job->call.deadline,
                         err);
}

/* No snapshot may name them. What cannot be deleted is left as orphans. */
static void discard(struct round *round, struct strings *files)
{
    struct deadline deadline = deadline_in_ms(DISCARD_MS);
    struct error failure = {0};

    for (size_t done = 0; done < files->count && !failure.kind; done += STORAGE_PAGE_FILES) {
        struct strings page = {files->items + done, MIN(files->count - done, STORAGE_PAGE_FILES)};

        if (!storage_delete(round->job->table.warehouse->storage, page, deadline, &failure))
            LOG(LEVEL_WARNING, "cannot delete unused manifests", LOG_TEXT("job", round->job->row.id),
                LOG_TEXT("error", failure.message));
    }
    *files = (struct strings){0};
}

static bool store_manifest(void *context, struct bytes stored, struct new_manifest *made, struct error *err)
{
    struct round *round = context;
    const char *name = arena_printf(round->arena, "%s-m%zu.avro", round->name, round->swap->created_count);

    made->ref.path = location_join(round->arena, round->directory, name);
    manifest_swap_add(round->swap, made);
    return job_step(round->job, err) && (round->job->row.dry_run || write_file(round, made->ref.path, stored,
                                                                               &round->manifest_files, err));
}

static void skip(struct round *round, const struct manifest_ref *ref, const struct error *cause)
{
    round->skipped++;
    error_set(&round->first_skip, cause->kind, "Left %.700s as it is, because %.700s", ref->path,
              cause->message);
}

static bool take_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                          struct error *err UNUSED)
{
    struct family_merge *family = context;
    struct round *round = family->round;
    struct error cause = {0};

    job_progress(round->job, "merging", ++round->manifests_read, round->manifests_to_read);
    if (!manifest_layout_check(family->layout, ref, manifest, &cause)) {
        skip(round, ref, &cause);
    } else if (round->takes_all || !rewrite_finds_full(manifest)) {
        buffer_append(family->taken, &ref, sizeof(const struct manifest_ref *));
        if (!manifest_merge_add(family->merge, ref, manifest, &family->failure))
            return false;
    }
    return job_step(round->job, &family->failure);
}

static bool finish_family(const struct family_merge *family, bool has_stored, struct error *err)
{
    const struct manifest_ref *const *taken = (const struct manifest_ref *const *)family->taken->data;
    size_t count = family->taken->length / sizeof(const struct manifest_ref *);

    /* A lone one would only be copied, by every job. */
    if (count == 1 && !family->round->takes_all && !has_stored)
        return true;
    for (size_t i = 0; i < count; i++)
        manifest_swap_remove(family->round->swap, taken[i]);
    return manifest_merge_finish(family->merge, err);
}

/* The sorter's group and one new manifest, neither of them much larger than what is merged. */
static size_t memory_for(struct merge_sizes sizes, int64_t family_bytes)
{
    size_t ample = 4 * (size_t)MIN(family_bytes, MOST_TARGET_BYTES);

    return MIN(sizes.group_bytes + sizes.group_bytes / 4, ample) + MIN(sizes.target_bytes, ample);
}

static bool merge_family(struct round *round, const struct manifest_family *members, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct job *job = round->job;
    const struct catalog *catalog = job->call.catalog;
    const struct manifest_ref *const *refs = (const struct manifest_ref *const *)members->refs->data;
    size_t share = catalog->settings->request_memory_bytes / GROUPS_IN_REQUEST_MEMORY;
    struct merge_sizes sizes = {(size_t)round->target_bytes, MIN(share, MOST_GROUP_BYTES)};
    struct family_merge family = {round, .taken = buffer_in(arena)};
    size_t created_before = round->swap->created_count;

    family.layout =
        manifest_layout_new(arena, job->metadata, members->spec_id, members->content, &family.failure);
    if (!family.layout) {
        for (size_t i = 0; i < members->count; i++, round->manifests_read++)
            skip(round, refs[i], &family.failure);
        return true;
    }
    family.merge = manifest_merge_new(arena, family.layout, sizes,
                                      (struct manifest_sink){store_manifest, round, round->arena});
    if (!allowance_spend(allowance_new(catalog->request_memory, arena), memory_for(sizes, members->bytes),
                         err) ||
        !manifests_visit(&job->call, &job->table, refs, members->count,
                         (struct manifest_visitor){take_manifest, &family}, err))
        return false;
    if (family.failure.kind) {
        *err = family.failure;
        return false;
    }
    return finish_family(&family, round->swap->created_count > created_before, err);
}

static bool merge_all(struct round *round, struct error *err)
{
    const json_t *parent;
    const struct manifest_list *list;

    if (!read_main(round->job, round->arena, &parent, &list, err))
        return false;

    const struct manifest_family *first =
        list ? rewrite_families(round->arena, list, round->target_bytes, round->takes_all) : NULL;
    for (const struct manifest_family *family = first; family; family = family->next)
        round->manifests_to_read += (int64_t)family->count;
    for (const struct manifest_family *family = first; family; family = family->next)
        if (!merge_family(round, family, err))
            return false;
    return true;
}

static void report(const struct round *round)
{
    const struct manifest_swap *swap = round->swap;
    struct job *job = round->job;

    job_count(job, "rewritten-manifests", (int64_t)swap->replaced_count);
    job_count(job, "rewritten-bytes", swap->replaced_bytes);
    job_count(job, "added-manifests", (int64_t)swap->created_count);
    job_count(job, "added-bytes", swap->created_bytes);
    job_count(job, "entries", swap->file_count);
    job_count(job, "skipped-manifests", round->skipped);
    job->row.message = round->skipped ? arena_strdup(job->call.arena, round->first_skip.message) : NULL;
}

static int64_t new_snapshot_id(void)
{
    uint64_t bits;

    random_fill(&bits, sizeof bits);
    return (int64_t)(bits >> 1 | 1);
}

static bool add_snapshot(struct job *job, void *context, json_t **updates, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct round *round = context;
    struct replace_snapshot snapshot = {new_snapshot_id(), clock_now_ms()};
    const json_t *parent;
    const struct manifest_list *list;

    if (!job->row.requested_by && rewrite_strands_branch(job->metadata))
        return fail(err, ERR_UNCHANGED,
                    "A new snapshot would keep main from being fast-forwarded to a branch");
    if (!read_main(job, arena, &parent, &list, err))
        return false;
    round->is_outdated = !list || !manifest_swap_applies(round->swap, job->metadata, list);
    if (round->is_outdated)
        return true;
    snapshot.list_path = location_join(
        arena, round->directory, arena_printf(arena, "snap-%" PRId64 "-1-%s.avro", snapshot.id, round->name));
    if (!manifest_swap_snapshot(round->swap, arena, job->metadata, parent, list, &snapshot, err) ||
        !write_file(round, snapshot.list_path, snapshot.list, &round->list_files, err))
        return false;
    *updates = json_incref(snapshot.updates);
    job->row.checkpoint = arena_json(job->call.arena, json_pack("{sb}", "committed", true));
    report(round);
    return true;
}

static bool commit_round(struct round *round, struct error *err)
{
    if (round->job->row.dry_run || !round->swap->replaced_count) {
        report(round);
        return true;
    }
    job_progress(round->job, "committing", round->manifests_read, round->manifests_to_read);
    return job_commit(round->job, add_snapshot, round, err);
}

static bool run_round(struct job *job, bool *is_outdated, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct round round = {
        .job = job,
        .arena = arena,
        .directory = metadata_directory(arena, job->metadata),
        .name = uuid_new(arena),
        .target_bytes = target_bytes_of(job),
        .takes_all = json_is_true(job_option(job, "rewrite-all")),
        .swap = manifest_swap_new(arena, job->metadata),
    };
    bool ran = merge_all(&round, err) && commit_round(&round, err);

    *is_outdated = round.is_outdated;
    if (err->kind == ERR_STATE_UNKNOWN)
        return false;
    if (ran && !round.is_outdated) {
        /* Only the last list, if any, was committed. */
        round.list_files.count -= round.list_files.count > 0;
    } else {
        discard(&round, &round.manifest_files);
    }
    discard(&round, &round.list_files);
    return ran;
}

static bool run(struct job *job, struct error *err)
{
    /* An earlier attempt's commit landed, with its result. */
    if (job->row.checkpoint)
        return true;
    for (int rounds = 0; rounds < MOST_ROUNDS; rounds++) {
        bool is_outdated;

        if (!run_round(job, &is_outdated, err))
            return false;
        if (!is_outdated)
            return true;
    }
    return fail(err, ERR_OVERLOADED, "Other writers replaced the manifests %d times while they were merged",
                MOST_ROUNDS);
}

/* What a merge of one family would save. */
struct survey {
    struct job *job;
    const struct manifest_layout *layout;
    int64_t target_bytes;
    int64_t enough;
    size_t count;
    int64_t bytes;
    struct error failure;
};

static int64_t gain_of(const struct survey *survey)
{
    return rewrite_gain(survey->count, survey->bytes, survey->target_bytes);
}

static bool survey_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                            struct error *err UNUSED)
{
    struct survey *survey = context;

    if (manifest_layout_check(survey->layout, ref, manifest, &(struct error){0}) &&
        !rewrite_finds_full(manifest)) {
        survey->count++;
        add_amount(&survey->bytes, ref->length);
    }
    return gain_of(survey) < survey->enough && job_step(survey->job, &survey->failure);
}

/* Takes the family's gain off `wanted`, and reads no further than it must. */
static bool survey_family(struct job *job, const struct manifest_family *family, int64_t *wanted,
                          struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct survey survey = {job, .target_bytes = target_bytes_of(job), .enough = *wanted};

    survey.layout =
        manifest_layout_new(arena, job->metadata, family->spec_id, family->content, &(struct error){0});
    if (survey.layout &&
        !manifests_visit(&job->call, &job->table, (const struct manifest_ref *const *)family->refs->data,
                         family->count, (struct manifest_visitor){survey_manifest, &survey}, err))
        return false;
    *wanted -= gain_of(&survey);
    *err = survey.failure;
    return !err->kind;
}

/* The list shows when there are too few. Only the manifests show which of them the job would leave. */
static bool is_needed(struct job *job, bool *needed, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    int64_t target_bytes = target_bytes_of(job);
    int64_t wanted = job_number(job, "min-excess-manifests", NULL, DEFAULT_EXCESS_MANIFESTS);
    int64_t at_most = 0;
    const json_t *parent;
    const struct manifest_list *list = NULL;

    if (!rewrite_strands_branch(job->metadata) && !read_main(job, arena, &parent, &list, err))
        return false;

    const struct manifest_family *family = list ? rewrite_families(arena, list, target_bytes, false) : NULL;
    for (const struct manifest_family *each = family; each; each = each->next)
        at_most += rewrite_gain(each->count, each->bytes, target_bytes);
    while (family && wanted > 0 && wanted <= at_most && survey_family(job, family, &wanted, err))
        family = family->next;

    /* A failed job is how the table's owner learns of a damaged manifest. */
    *needed = wanted <= 0 || health_is_damage(err);
    if (*needed)
        error_clear(err);
    return !err->kind;
}

static const struct job_option options[] = {
    {"target-size-bytes", OPTION_NUMBER, LEAST_TARGET_BYTES, MOST_TARGET_BYTES},
    {"rewrite-all", OPTION_FLAG},
    {"min-excess-manifests", OPTION_NUMBER, 1, INT32_MAX},
    {0},
};

const struct job_type rewrite_manifests_job = {
    .name = "rewrite-manifests",
    .options = options,
    .every_seconds = EVERY_SECONDS,
    .is_needed = is_needed,
    .run = run,
};
