#include "maintenance/job.h"

#include <sys/param.h>

#include "base/json.h"
#include "catalog/metadata_cache.h"
#include "maintenance/attempts.h"
#include "store/maintenance.h"

#define SAVE_EVERY_MS 1000

static void release_table(void *job)
{
    arena_free(((struct job *)job)->table_arena);
}

bool job_open(struct job *job, struct catalog *catalog, struct arena *arena, const atomic_bool *stopping,
              struct error *err)
{
    struct job_row *row = &job->row;

    job->call = call_internal(catalog, arena);
    job->call.incarnation = row->incarnation;
    job->call.skips_manifest_cache = job->is_leased;
    job->stopping = stopping;
    job->now_ms = MIN(clock_now_ms(), row->read_at_ms);
    job->next_save = deadline_in_ms(SAVE_EVERY_MS);
    row->message = NULL;
    row->options = row->options ?: arena_json(arena, json_object());
    row->progress = arena_json(arena, json_object());
    if (!row->checkpoint || !row->result)
        row->result = arena_json(arena, json_object());
    job_progress(job, "starting", 0, 0);
    arena_defer(arena, release_table, job);
    return job_reload(job, err) && policy_find(&job->call, &job->table.place, &job->policy, err);
}

bool job_confirm(struct job *job, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct db db = {job->call.catalog->database, scratch, deadline_in_ms(JOB_STEP_MS)};

    job->call.deadline = deadline_in_ms(2 * (int64_t)JOB_STEP_MS);
    job->next_save = deadline_in_ms(SAVE_EVERY_MS);
    return !job->is_leased || store_save_job(db, &job->row, JOB_LEASE_SECONDS, err);
}

bool job_step(struct job *job, struct error *err)
{
    if (*job->stopping)
        return fail(err, ERR_STALE, "The replica was stopped");
    if (deadline_passed(job->next_save) && !job_confirm(job, err))
        return false;
    job->call.deadline = deadline_in_ms(JOB_STEP_MS);
    return true;
}

static bool step_for_pacer(void *job, struct error *err)
{
    return job_step(job, err);
}

struct pacer job_pacer(struct job *job)
{
    return (struct pacer){step_for_pacer, job};
}

void job_progress(struct job *job, const char *phase, int64_t done, int64_t total)
{
    json_object_clear(job->row.progress);
    json_object_update_new(job->row.progress,
                           json_pack("{s:s, s:I, s:o*}", "phase", phase, "done", (json_int_t)done, "total",
                                     total ? json_integer(total) : NULL));
}

void job_count(struct job *job, const char *name, int64_t amount)
{
    int64_t sum;

    /* Sizes are a writer's word. */
    if (__builtin_add_overflow(json_integer_value(json_object_get(job->row.result, name)), amount, &sum))
        sum = INT64_MAX;
    json_object_set_new(job->row.result, name, json_integer(sum));
}

const json_t *job_option(const struct job *job, const char *name)
{
    return field_get(job->row.options, name)
               ?: field_get(field_get(job->policy.fields, job->type->name), name);
}

int64_t job_number(const struct job *job, const char *option, const char *property, int64_t fallback)
{
    const char *text = property ? metadata_property(job->metadata, property) : NULL;
    const json_t *given = job_option(job, option);
    int64_t number;

    if (!field_get(job->row.options, option) && text && text_to_int64(text, 0, INT64_MAX, &number))
        return number;
    return given ? json_integer_value(given) : fallback;
}

static struct metadata *load_table(const struct job *job, struct call *call, struct table *table,
                                   struct error *err)
{
    struct places found;

    if (!place_find_by_id(call_db(call), job->row.table_id, &found, err))
        return NULL;
    if (!found.count || found.items->table.state != TABLE_LIVE || found.items->table.kind != METADATA_TABLE) {
        error_set(err, ERR_NO_SUCH_TABLE, "The table was dropped");
        return NULL;
    }

    const char *refusal = job_type_refusal(job->type, &found.items->table);
    if (refusal) {
        error_set(err, ERR_FORBIDDEN, "%s", refusal);
        return NULL;
    }
    return metadata_open(call, found.items, table, err);
}

bool job_reload(struct job *job, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(job->call.catalog, arena);
    struct table table;

    if (!job_step(job, err))
        return false;
    call.deadline = job->call.deadline;

    struct metadata *metadata = load_table(job, &call, &table, err);
    if (!metadata)
        return false;
    job->table = table;
    job->metadata = metadata;
    arena = job->table_arena;
    job->table_arena = call.arena;
    return true;
}

bool job_check_wanted(const struct job *job, struct error *err)
{
    return job->row.requested_by || policy_asks_for(&job->policy, job->type, &job->table.place.table) ||
           fail(err, ERR_UNCHANGED, "No policy asks for the job any more");
}
