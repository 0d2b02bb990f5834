#include "catalog/plans.h"

#include <string.h>

#include "base/json.h"
#include "base/random.h"
#include "catalog/metadata_cache.h"
#include "catalog/plan_page.h"
#include "catalog/plan_slots.h"
#include "store/plans.h"

#define MAX_REQUEST_BYTES ((size_t)4 << 20)

/* A plan that was whole in its reply is seldom asked for again, so little is spent on keeping it. */
#define WHOLE_PLAN_SECONDS 300
#define WHOLE_PLAN_BYTES ((size_t)8 << 10) /* serac.keep_plan rations larger ones */
#define PAGED_PLAN_SECONDS 3600

#define TASK_PARTS 5

/* Its manifests may be the other table's, whose paths and bounds its readers have no right to. */
static const struct metadata *open_unshared(struct call *call, const struct place *place, struct table *table,
                                            struct error *err)
{
    if (!place->table.shared)
        return metadata_open(call, place, table, err);
    error_set(err, ERR_FORBIDDEN, "Cannot plan the scan: the table shares its location with another");
    return NULL;
}

static bool plan(struct call *call, const struct metadata *metadata, const json_t *pinned,
                 struct plan_range range, struct plan_result *result, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct table_scan *scan = plan_slot_take(call, &result->table.place, arena, err)
                                  ? table_scan_new(arena, metadata, pinned, err)
                                  : NULL;
    struct plan_page page;

    if (!scan || !plan_page(call, &result->table, scan, range, &page, err))
        return false;
    result->members = page.members;
    for (const struct plan_range *rest = page.rest; rest < page.rest + page.rest_count; rest++)
        strings_add(call->arena, &result->plan_tasks,
                    arena_printf(call->arena, "%s.%zu.%zu.%zu.%zu", result->id, rest->snapshot,
                                 rest->manifest, rest->file, rest->end_manifest));
    return true;
}

bool catalog_plan(struct call *call, const struct place *place, json_t *request, struct plan_result *result,
                  struct error *err)
{
    *result = (struct plan_result){.id = uuid_new(call->arena)};

    const struct metadata *metadata = open_unshared(call, place, &result->table, err);
    const json_t *pinned = metadata ? table_scan_pin(call->arena, metadata, request, err) : NULL;
    if (!pinned)
        return false;

    struct bytes text = bytes_of(json_text(call->arena, pinned));
    if (text.length > MAX_REQUEST_BYTES)
        return fail(err, ERR_TOO_LARGE, "A request to plan a scan may have %zu MB", MAX_REQUEST_BYTES >> 20);
    if (!plan(call, metadata, pinned, WHOLE_PLAN, result, err))
        return false;

    bool is_whole = !result->plan_tasks.count;
    return (is_whole && text.length > WHOLE_PLAN_BYTES) ||
           store_keep_plan(call_db(call), (struct plan_key){result->id, place->table.id, call->caller.id},
                           text.data, is_whole ? WHOLE_PLAN_SECONDS : PAGED_PLAN_SECONDS, err);
}

static bool fail_missing(enum error_kind kind, struct error *err)
{
    return fail(err, kind, "The plan does not exist, or has expired or been cancelled; plan the scan again");
}

/* `missing` is the error for a plan that is not there. */
static bool resume(struct call *call, const struct place *place, const char *id, struct plan_range range,
                   enum error_kind missing, struct plan_result *result, struct error *err)
{
    const char *text = NULL;
    bool found = false;

    *result = (struct plan_result){.id = id};
    if (uuid_from_text(id, NULL) &&
        !store_find_plan(call_db(call), (struct plan_key){id, place->table.id, call->caller.id}, &found,
                         &text, err))
        return false;
    result->is_cancelled = found && !text;
    if (!text)
        return found || fail_missing(missing, err);

    const struct metadata *metadata = open_unshared(call, place, &result->table, err);
    if (!metadata ||
        !allowance_spend(call->allowance, json_tree_cost(strlen(text), json_measure(bytes_of(text))), err))
        return false;

    const json_t *pinned = arena_json(call->arena, json_loads(text, 0, NULL));
    if (plan(call, metadata, pinned, range, result, err))
        return true;
    if (err->kind != ERR_BAD_REQUEST)
        return false;
    err->kind = missing;
    return fail_within(err, "The table no longer has what the plan was made on");
}

bool catalog_fetch_plan(struct call *call, const struct place *place, const char *id,
                        struct plan_result *result, struct error *err)
{
    return resume(call, place, id, WHOLE_PLAN, ERR_NO_SUCH_PLAN, result, err);
}

bool catalog_fetch_tasks(struct call *call, const struct place *place, const char *plan_task,
                         struct plan_result *result, struct error *err)
{
    struct strings parts = text_split(call->arena, arena_printf(call->arena, "%.200s", plan_task), '.');
    int64_t numbers[TASK_PARTS];

    for (size_t i = 1; i < TASK_PARTS; i++)
        if (parts.count != TASK_PARTS || !text_to_int64(parts.items[i], 0, INT32_MAX, &numbers[i]))
            return fail_missing(ERR_NO_SUCH_PLAN_TASK, err);

    struct plan_range range = {(size_t)numbers[1], (size_t)numbers[2], (size_t)numbers[3],
                               (size_t)numbers[4]};
    return resume(call, place, parts.items[0], range, ERR_NO_SUCH_PLAN_TASK, result, err) &&
           (!result->is_cancelled || fail_missing(ERR_NO_SUCH_PLAN_TASK, err));
}

bool catalog_cancel_plan(struct call *call, const struct place *place, const char *id, struct error *err)
{
    bool found = false;

    if (uuid_from_text(id, NULL) &&
        !store_cancel_plan(call_db(call), (struct plan_key){id, place->table.id, call->caller.id}, &found,
                           err))
        return false;
    return found || fail_missing(ERR_NO_SUCH_PLAN, err);
}

bool catalog_planning_mode(struct call *call, const struct table *table, const char **mode, struct error *err)
{
    const char *own = metadata_planning_mode(call, table, err);

    *mode = own && *own ? own : table->warehouse->planning_mode;
    if (table->place.table.shared)
        *mode = "client";
    return own;
}
