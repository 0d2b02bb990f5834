/* A job's commits, which give way to everyone else's. */
#include <sys/param.h>

#include "catalog/commit.h"
#include "catalog/gate.h"
#include "iceberg/inventory.h"
#include "maintenance/job.h"

/* A table whose queue is never empty needs its maintenance most. */
#define MOST_YIELD_MS 5000
#define YIELD_STEP_MS 20

#define MAX_TRIES 20
#define FIRST_BACK_OFF_MS 20
#define LONGEST_BACK_OFF_MS 2000

static bool take_turn(struct job *job, struct arena *turn, struct error *err)
{
    struct queues *queues = job->call.catalog->commit_queues;
    const char *name = commit_queue_name(turn, &job->table.place.name);
    struct deadline patience = deadline_in_ms(MOST_YIELD_MS);

    while (!queues_are_idle(queues, name) && !deadline_passed(patience) && !*job->stopping)
        deadline_back_off(patience, YIELD_STEP_MS);
    return job_step(job, err) && queues_enter(queues, turn, STRINGS(name), job->call.deadline, err);
}

static struct metadata *apply(const struct job *job, struct arena *arena, const json_t *updates,
                              struct error *err)
{
    json_auto_t *request = json_pack("{s:O}", "updates", updates);
    struct commit commit;

    if (!commit_parse(METADATA_TABLE, request, &commit, err))
        return NULL;
    return metadata_in(
        arena, commit_apply(&commit, job->metadata, job->table.place.table.pointer, clock_now_ms(), err));
}

struct metadata *job_preview(struct job *job, const json_t *updates, struct error *err)
{
    return apply(job, job->call.arena, updates, err);
}

static bool propose(const struct job *job, struct call *call, const json_t *updates,
                    struct proposal *proposal, struct error *err)
{
    struct metadata *next = apply(job, call->arena, updates, err);

    if (!next || next == proposal->base)
        return next;
    proposal->next = next;
    return gate_pass(call, proposal, err);
}

static bool try_commit(struct job *job, job_edit *edit, void *context, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(job->call.catalog, arena);
    json_auto_t *updates = NULL;
    struct proposal proposal;

    if (!take_turn(job, arena, err) || !job_reload(job, err) ||
        !policy_find(&job->call, &job->table.place, &job->policy, err) || !job_check_wanted(job, err))
        return false;

    /* Or a step of the edit would save what has not happened yet. */
    job->is_leased = false;

    bool edited = !edit || edit(job, context, &updates, err);
    job->is_leased = true;
    if (!edited || (!json_array_size(updates) && !job->type->deletes))
        return edited;

    call.incarnation = job->call.incarnation;
    call.deadline = job->call.deadline;
    if (!proposal_start(&call, &job->table.place, &proposal, err))
        return false;
    proposal.base = job->metadata;
    if (json_array_size(updates) && !propose(job, &call, updates, &proposal, err))
        return false;
    proposal.write.fence.job = &job->row;
    if (job->type->deletes)
        proposal.write.fence.kept_snapshots =
            arena_json(arena, snapshot_id_set(proposal.next ?: proposal.base));
    return proposals_apply(&call, &proposal, 1, NULL, err);
}

bool job_commit(struct job *job, job_edit *edit, void *context, struct error *err)
{
    json_t *checkpoint = job->row.checkpoint;
    json_auto_t *result = json_copy(job->row.result);

    for (int tries = 1; !try_commit(job, edit, context, err); tries++) {
        /* If it did land, the row has its own, which saving none leaves alone. */
        job->row.checkpoint = err->kind == ERR_STATE_UNKNOWN ? NULL : checkpoint;
        if (err->kind == ERR_STATE_UNKNOWN)
            return false;
        json_object_clear(job->row.result);
        json_object_update(job->row.result, result);
        if (err->kind != ERR_STALE || tries == MAX_TRIES || *job->stopping)
            return false;
        error_clear(err);
        deadline_back_off(job->call.deadline, MIN(FIRST_BACK_OFF_MS << tries, LONGEST_BACK_OFF_MS));
        if (!job_confirm(job, err))
            return false;
    }
    return true;
}
