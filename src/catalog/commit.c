#include "catalog/commit.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/memory.h"
#include "base/random.h"
#include "catalog/find.h"
#include "catalog/gate.h"
#include "catalog/metadata_cache.h"
#include "iceberg/compaction.h"
#include "iceberg/manifest_rewrite.h"
#include "iceberg/snapshot.h"
#include "store/maintenance.h"

const char *commit_queue_name(struct arena *arena, const struct name *name)
{
    return arena_printf(arena, "%s\n%s\n%s", name->warehouse, name->namespace_path, name->table);
}

static bool wait_for_turns(struct call *call, struct arena *turns, const struct named_commit *commits,
                           size_t count, struct error *err)
{
    struct strings queues = {arena_array(turns, const char *, count), 0};

    for (size_t i = 0; i < count; i++) {
        const struct name *name = &commits[i].name;
        const char *queue = commit_queue_name(turns, name);

        if (strings_contain(queues, queue))
            return fail(err, ERR_BAD_REQUEST, "table-changes names %s twice; merge its updates",
                        name_dotted(turns, name, ON_TABLE));
        queues.items[queues.count++] = queue;
    }
    return queues_enter(call->catalog->commit_queues, turns, queues, call->deadline, err);
}

static bool authorize(struct call *call, const struct commit *commit, const struct place *place,
                      struct error *err)
{
    if (!commit->creates)
        return catalog_require(call, place, ON_TABLE, PRIVILEGE_WRITE, err);
    return catalog_require(call, place, ON_NAMESPACE, PRIVILEGE_CREATE, err) &&
           (place->table.kind == place->name.kind || catalog_require_vacant(call, place, err));
}

static bool read_base(struct call *call, const struct named_commit *named, struct proposal *proposal,
                      struct error *err)
{
    struct place place;

    if (!catalog_find(call, named->name, &place, err) || !authorize(call, &named->commit, &place, err) ||
        !proposal_start(call, &place, proposal, err))
        return false;
    if (!place.table.id)
        return true;
    proposal->base =
        metadata_load(call, &(struct table){.place = place, .warehouse = proposal->warehouse}, err);
    return proposal->base;
}

/*
 * Snapshots have unique ids, so the same updates to the same tables can only be a resend. The change's id is
 * made from them, and its event then proves that it landed. NULL for a commit that adds no snapshot.
 */
static const char *change_id_of(struct arena *arena, const struct named_commit *commits,
                                const struct proposal *proposals, size_t count)
{
    json_auto_t *updates = json_object();
    bool adds_snapshots = false;

    for (size_t i = 0; i < count; i++) {
        json_object_set(updates, proposals[i].write.place.table.id, (json_t *)commits[i].commit.updates);
        adds_snapshots = adds_snapshots || commits[i].commit.adds_snapshots;
    }
    if (!adds_snapshots)
        return NULL;

    char *text = memory_require(json_dumps(updates, JSON_COMPACT | JSON_SORT_KEYS));
    struct digest_hex digest = digest_to_hex(digest_sha256(bytes_of(text)));
    const char *hex = digest.text;

    free(text);
    return arena_printf(arena, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

/* Its manifests could name files that a job has deleted, or is about to. */
static bool check_sources(struct call *call, const struct commit *commit, const struct proposal *proposal,
                          struct error *err)
{
    int64_t missing = commit_missing_source(commit, proposal->base);
    bool is_cleaned = false;

    if (missing != NO_SNAPSHOT && !store_is_cleaned(call_db(call), proposal->before.id, &is_cleaned, err))
        return false;
    return !is_cleaned ||
           fail(err, ERR_COMMIT_FAILED, "A new snapshot builds on snapshot %lld, which has expired",
                (long long)missing);
}

/* Only the swap checks it, under the table's lock: till then an earlier copy of the commit may land. */
static bool read_lease(struct call *call, const struct commit *commit, struct proposal *proposal,
                       struct error *err)
{
    const char *text = proposal->base ? commit_summary_value(commit, LEASE_PROPERTY) : NULL;
    struct worker_lease *lease = &proposal->write.lease;

    if (!text)
        return true;

    struct strings parts = text_split(call->arena, text, '/');
    if (parts.count != 2 || !uuid_from_text(parts.items[0], NULL) ||
        !text_to_int64(parts.items[1], 1, INT32_MAX, &lease->attempt))
        return fail(err, ERR_BAD_REQUEST,
                    "A snapshot's " LEASE_PROPERTY " must be as a compaction's plan gives it");
    lease->job_id = parts.items[0];
    lease->strands_branch = rewrite_strands_branch(proposal->base);
    return true;
}

static bool propose(struct call *call, const struct commit *commit, struct proposal *proposal,
                    struct error *err)
{
    struct metadata *next = metadata_in(
        call->arena, commit_apply(commit, proposal->base, proposal->before.pointer, clock_now_ms(), err));

    if (!next || next == proposal->base)
        return next;
    proposal->next = next;
    return check_sources(call, commit, proposal, err) && read_lease(call, commit, proposal, err) &&
           gate_pass(call, proposal, err);
}

static bool propose_all(struct call *call, const struct named_commit *commits, struct proposal *proposals,
                        size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct commit commit = commits[i].commit;

        commit.skips_repeats = true;
        proposals[i].finishes_staging = commit.creates;
        if (!propose(call, &commit, &proposals[i], err))
            return count > 1 && fail_within(err, "%s", name_dotted(call->arena, &commits[i].name, ON_TABLE));
    }
    return gate_check_apart(proposals, count, err);
}

static bool was_sent_before(struct call *call, const struct named_commit *commits,
                            const struct proposal *proposals, size_t count, bool *resent, struct error *err)
{
    const char *id = change_id_of(call->arena, commits, proposals, count);

    return !id || change_find(call_db(call), id, resent, err);
}

/* It goes on after a refusal, which another table's snapshot may turn into something else. */
static bool read_bases(struct call *call, const struct named_commit *commits, struct proposal *proposals,
                       size_t count, struct error *err)
{
    for (size_t i = 0; i < count && (!err->kind || error_is_refusal(err->kind)); i++) {
        struct error failure = {0};

        if (!read_base(call, &commits[i], &proposals[i], &failure) &&
            (!err->kind || !error_is_refusal(failure.kind)))
            *err = failure;
    }
    return !err->kind;
}

static bool repeat_snapshots(const struct named_commit *commits, const struct proposal *proposals,
                             size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (commit_repeats_snapshot(&commits[i].commit, proposals[i].base))
            return true;
    return false;
}

static bool propose_unless_resent(struct call *call, const struct named_commit *commits,
                                  struct proposal *proposals, size_t count, struct error *err)
{
    struct proposal *untouched = arena_array(call->arena, struct proposal, count);
    struct error refusal = {0};
    bool resent = false;

    memcpy(untouched, proposals, count * sizeof *proposals);

    bool proposed = propose_all(call, commits, proposals, count, &refusal);
    if (proposed && !repeat_snapshots(commits, proposals, count))
        return true;
    if (!was_sent_before(call, commits, untouched, count, &resent, err))
        return false;
    if (resent)
        memcpy(proposals, untouched, count * sizeof *proposals);
    if (!resent && !proposed)
        *err = refusal;
    return resent || proposed;
}

/* A refusal makes an engine delete its files. So a resend, or whatever repeats a snapshot, gets none. */
static bool commit_all(struct call *call, const struct named_commit *commits, struct proposal *proposals,
                       size_t count, struct error *err)
{
    ARENA_AUTO *turns = arena_new();

    if (!wait_for_turns(call, turns, commits, count, err))
        return false;
    if (read_bases(call, commits, proposals, count, err) &&
        propose_unless_resent(call, commits, proposals, count, err) &&
        proposals_apply(call, proposals, count, change_id_of(call->arena, commits, proposals, count), err))
        return true;
    if (!(error_is_refusal(err->kind) || err->kind == ERR_OVERLOADED) ||
        !repeat_snapshots(commits, proposals, count))
        return false;
    err->kind = ERR_STATE_UNKNOWN;
    return fail_within(err, "Its snapshot is in the table already, but the rest of this commit was refused");
}

bool catalog_commit(struct call *call, const struct named_commit *commit, struct table *table,
                    struct error *err)
{
    struct proposal proposal = {0};

    if (!commit_all(call, commit, &proposal, 1, err))
        return false;
    *table = proposal.result;
    if (!proposal.next) {
        struct buffer *text = buffer_in(call->arena);

        /* Not from the store: a failure now would refuse a commit that has landed. */
        metadata_write(proposal.base, SNAPSHOTS_ALL, text);
        table->metadata = buffer_bytes(text);
    }
    return true;
}

bool catalog_transact(struct call *call, const struct named_commit *commits, size_t count, struct error *err)
{
    return commit_all(call, commits, arena_array(call->arena, struct proposal, count), count, err);
}
