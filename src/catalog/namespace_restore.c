/* Putting back all that a namespace held at one instant. What came later is never dropped. */
#include "catalog/commit.h"
#include "catalog/find.h"
#include "catalog/undo.h"
#include "iceberg/map.h"
#include "store/drops.h"

enum verdict {
    VERDICT_RECOVERS, /* perhaps with nothing to do */
    VERDICT_LEFT,
    VERDICT_IMPOSSIBLE,
    VERDICT_HIDDEN,
};

struct step {
    const struct resident *resident;
    enum verdict verdict;
    const char *reason;
    const char *displaced_id; /* of what has the name that it wants, or NULL */
    bool is_followed;
    struct recovery recovery;
};

struct plan {
    struct call *call;
    const struct place *place;
    struct namespace_restore request;
    struct step *steps;
    size_t count;
};

static bool was_here(const struct resident *resident)
{
    return resident->name_then.namespace_path && !resident->past.came_later;
}

static bool keeps_its_name(const struct resident *resident)
{
    return resident->is_live &&
           text_equal(resident->name.namespace_path, resident->name_then.namespace_path) &&
           text_equal(resident->name.table, resident->name_then.table);
}

static bool is_untouched(const struct resident *resident)
{
    return keeps_its_name(resident) && resident->past.is_certain &&
           text_equal(resident->past.pointer, resident->pointer);
}

static bool find_residents(const struct plan *plan, struct residents *residents, struct error *err)
{
    size_t touched = 0;

    if (!store_find_residents(call_db(plan->call), plan->place->namespace_id, plan->request.nested,
                              plan->request.time_ms, RESTORE_MAX_RESIDENTS + 1, residents, err))
        return false;
    for (size_t i = 0; i < residents->count; i++)
        touched += was_here(&residents->items[i]) && !is_untouched(&residents->items[i]);
    return (residents->count <= RESTORE_MAX_RESIDENTS && touched <= RESTORE_MAX_CHANGES) ||
           fail(err, ERR_BAD_REQUEST,
                "One restore can look at %d tables and views, and change %d; restore them one by one, or by "
                "inner namespace",
                RESTORE_MAX_RESIDENTS, RESTORE_MAX_CHANGES);
}

/* Or a busy table would move on while the others are checked, every time. */
static bool wait_for_turns(const struct plan *plan, struct arena *turns, struct error *err)
{
    struct residents residents;

    if (!find_residents(plan, &residents, err))
        return false;

    struct strings queues = {arena_array(turns, const char *, residents.count), 0};
    for (struct resident *each = residents.items; each < residents.items + residents.count; each++) {
        each->name.warehouse = plan->place->name.warehouse;
        if (each->is_live && was_here(each) && !is_untouched(each))
            queues.items[queues.count++] = commit_queue_name(turns, &each->name);
    }
    return queues_enter(plan->call->catalog->commit_queues, turns, queues, plan->call->deadline, err);
}

/* Its table's id is NULL if the row has gone, or only holds locations and is no drop any more. */
static bool find_now(const struct plan *plan, const struct resident *resident, struct place *place,
                     struct error *err)
{
    struct drop_filter filter = {.warehouse_id = plan->place->warehouse_id, .id = resident->id};
    struct db db = call_db(plan->call);
    struct places found = {0};

    *place = (struct place){0};
    if (!resident->has_row)
        return true;
    if (resident->is_live ? !place_find_by_id(db, resident->id, &found, err)
                          : !store_find_drop(db, filter, place, err))
        return false;
    if (found.count)
        *place = found.items[0];
    return place->table.version == resident->version || (!place->table.id && !resident->pointer) ||
           fail(err, ERR_STALE, "A table has just changed");
}

static bool plan_move(const struct plan *plan, struct step *step, struct error *err)
{
    struct name name = step->resident->name_then;
    struct place destination;

    name.warehouse = plan->place->name.warehouse;
    if (!catalog_find(plan->call, name, &destination, err))
        return false;
    step->displaced_id = destination.table.id;
    return recovery_move(plan->call, &step->recovery, &destination, err);
}

static bool plan_recovery(const struct plan *plan, struct step *step, struct error *err)
{
    const struct resident *resident = step->resident;
    struct recovery *recovery = &step->recovery;
    struct call *call = plan->call;
    struct place place;

    if (!find_now(plan, resident, &place, err))
        return false;

    /* A namespace inherits nothing from an earlier one of its name. */
    if (!resident->was_in_this_one && !catalog_allows(call, plan->place, ON_WAREHOUSE, PRIVILEGE_DESCRIBE) &&
        !catalog_allows(call, &place, ON_TABLE, PRIVILEGE_DESCRIBE)) {
        step->verdict = VERDICT_HIDDEN;
        return true;
    }
    if (!place.table.id)
        return fail(err, ERR_CONFLICT, "It was dropped, and is no longer kept");
    if (!catalog_allows(call, &place, ON_TABLE, PRIVILEGE_MANAGE))
        return fail(err, ERR_FORBIDDEN, "%s lacks the privilege 'manage' on it", call->caller.name);
    return recovery_start(call, &place, recovery, err) &&
           (keeps_its_name(resident) || plan_move(plan, step, err)) &&
           recovery_rewind(call, recovery, (struct moment){.time_ms = plan->request.time_ms}, &resident->past,
                           err) &&
           recovery_check(call, recovery, plan->request.options, err);
}

/* False only for a failure of the request, such as a lack of time or memory. */
static bool plan_step(const struct plan *plan, struct step *step, struct error *err)
{
    const struct resident *resident = step->resident;

    if (!was_here(resident)) {
        step->verdict = VERDICT_LEFT;
        step->reason =
            resident->past.came_later ? "It did not exist then" : "It was dropped or elsewhere then";
    } else if (is_untouched(resident)) {
        step->recovery.proposal.write.place.table =
            (struct table_row){.id = resident->id, .state = TABLE_LIVE, .version = resident->version};
    } else if (!plan_recovery(plan, step, err)) {
        if (err->kind == ERR_STALE || err->kind == ERR_OVERLOADED || err->kind == ERR_TOO_LARGE ||
            error_status(err->kind) >= 500)
            return fail_within(err, "%s", name_dotted(plan->call->arena, &resident->name_then, ON_TABLE));
        step->verdict = VERDICT_IMPOSSIBLE;
        step->reason = arena_strdup(plan->call->arena, err->message);
        error_clear(err);
    }
    return true;
}

static bool moves(const struct step *step)
{
    return step->verdict == VERDICT_RECOVERS && step->recovery.moves;
}

/* NULL if its name is held by something that is not in the plan. */
static struct step *displaced_by(const struct map *by_id, const struct step *step)
{
    return map_get(by_id, bytes_of(step->displaced_id));
}

/* One that cannot move keeps its name from the next, and so on. Each chain is followed once. */
static void settle_names(const struct plan *plan)
{
    ARENA_AUTO *scratch = arena_new();
    struct map *by_id = map_new(scratch);

    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        map_put(by_id, bytes_of(step->resident->id), step);
    for (struct step *first = plan->steps; first < plan->steps + plan->count; first++) {
        struct step *end = first;

        for (; end && moves(end) && end->displaced_id && !end->is_followed; end = displaced_by(by_id, end))
            end->is_followed = true;
        /* It ends at a free name, in a ring, or in an earlier chain that can move. */
        if (end && moves(end))
            continue;
        for (struct step *step = first; step != end; step = displaced_by(by_id, step)) {
            step->verdict = VERDICT_IMPOSSIBLE;
            step->reason = "Another table or view has its name now; rename that one first";
        }
    }
}

static json_t *report_step(struct arena *arena, const struct step *step)
{
    const struct resident *resident = step->resident;
    bool is_left = step->verdict == VERDICT_LEFT;

    if (step->verdict == VERDICT_RECOVERS)
        return recovery_report(arena, &step->recovery);

    json_t *report = recovery_subject(arena, resident->id, is_left ? resident->name : resident->name_then);
    json_object_update_new(
        report, json_pack("{s:s, s:s}", "outcome", is_left ? "left" : "impossible", "reason", step->reason));
    return report;
}

static json_t *report_plan(const struct plan *plan)
{
    struct arena *arena = plan->call->arena;
    json_t *objects = json_array();
    json_int_t unchanged = 0;

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step->verdict == VERDICT_RECOVERS && !step->recovery.moves && !step->recovery.restored_version &&
            !json_array_size(step->recovery.notes.lost_refs))
            unchanged++;
        else if (step->verdict != VERDICT_HIDDEN)
            json_array_append_new(objects, report_step(arena, step));
    return arena_json(arena, json_pack("{s:b, s:o, s:I}", "dry-run", plan->request.options.dry_run, "objects",
                                       objects, "unchanged", unchanged));
}

/* The unchanged ones too, whose versions are checked. */
static bool apply(const struct plan *plan, json_t *report, struct error *err)
{
    struct recovery **recoveries = arena_array(plan->call->arena, struct recovery *, plan->count);
    size_t count = 0;

    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (step->verdict == VERDICT_IMPOSSIBLE && !plan->request.skips_impossible)
            return fail(err, ERR_CONFLICT,
                        "Nothing was restored, because %s cannot be: %s. A dry run lists all such, and "
                        "skip-impossible restores the rest",
                        name_dotted(plan->call->arena, &step->resident->name_then, ON_TABLE), step->reason);
        if (step->verdict == VERDICT_RECOVERS)
            recoveries[count++] = &step->recovery;
    }
    return recoveries_apply(plan->call, recoveries, count, report, err);
}

json_t *catalog_restore_namespace(struct call *call, const struct place *place,
                                  struct namespace_restore request, struct error *err)
{
    ARENA_AUTO *turns = arena_new();
    struct plan plan = {call, place, request};
    struct residents residents;

    if ((!request.options.dry_run && !wait_for_turns(&plan, turns, err)) ||
        !find_residents(&plan, &residents, err) ||
        !allowance_spend(call->allowance, residents.count * 2 * sizeof(struct step), err))
        return NULL;
    plan.steps = arena_array(call->arena, struct step, residents.count);
    for (; plan.count < residents.count; plan.count++) {
        plan.steps[plan.count].resident = &residents.items[plan.count];
        if (!plan_step(&plan, &plan.steps[plan.count], err))
            return NULL;
    }
    settle_names(&plan);

    json_t *report = report_plan(&plan);
    return request.options.dry_run || apply(&plan, report, err) ? report : NULL;
}
