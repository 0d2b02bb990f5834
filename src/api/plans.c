/* Scan planning. A plan is always completed at once, since PyIceberg cannot poll and Java sleeps a second. */
#include "catalog/plans.h"

#include "api/reply.h"
#include "base/json.h"
#include "catalog/scan_counts.h"

/* Leaves the object open. */
static void begin_page(struct request *req, const char *head, const struct plan_result *result)
{
    json_auto_t *plan_tasks = json_from_strings(result->plan_tasks);

    reply_text(req, bytes_of(arena_printf(req->arena, "{%s\"plan-tasks\":%s,", head,
                                          json_text(req->arena, plan_tasks))));
    http_reply_add(&req->http->reply, result->members);
}

/* It asks for the delegation as a load does, planning mode included, so that the two share one credential. */
static bool reply_completed(struct request *req, const char *id_member, const struct plan_result *result,
                            struct error *err)
{
    const struct delegation *delegation = reply_delegation(req, &result->table, err);

    if (!delegation)
        return false;
    req->credential = delegation->access;
    begin_page(req, arena_printf(req->arena, "\"status\":\"completed\",%s", id_member), result);
    http_reply_add(&req->http->reply, bytes_of(","));
    http_reply_add(&req->http->reply, delegation->credentials);
    return true;
}

static bool submit(struct request *req, struct error *err)
{
    struct plan_result result;

    if (request_must_plan_itself(req, &req->place))
        return fail(err, ERR_UNSUPPORTED,
                    "A Java client that may write the table must plan its own scans: load the table again");
    if (!catalog_plan(&req->call, &req->place, req->body, &result, err))
        return false;
    scan_counts_add_plan(req->call.catalog->scan_counts, req->place.table.id);
    return reply_completed(req, arena_printf(req->arena, "\"plan-id\":\"%s\",", result.id), &result, err);
}

static bool fetch_result(struct request *req, struct error *err)
{
    struct plan_result result;
    const char *id;

    if (!request_segment(req, "{plan-id}", &id, err) ||
        !catalog_fetch_plan(&req->call, &req->place, id, &result, err))
        return false;
    return result.is_cancelled ? reply_text(req, bytes_of("{\"status\":\"cancelled\"}"))
                               : reply_completed(req, "", &result, err);
}

static bool cancel(struct request *req, struct error *err)
{
    const char *id;

    return request_segment(req, "{plan-id}", &id, err) &&
           catalog_cancel_plan(&req->call, &req->place, id, err) && reply_nothing(req);
}

static bool fetch_tasks(struct request *req, struct error *err)
{
    struct plan_result result;
    const char *plan_task;

    if (!field_string(req->body, "plan-task", &plan_task, err) ||
        !catalog_fetch_tasks(&req->call, &req->place, plan_task, &result, err))
        return false;
    begin_page(req, "", &result);
    http_reply_add(&req->http->reply, bytes_of("}"));
    return true;
}

/* clang-format off */
DEFINE_ROUTES(plan_routes,
    {"POST", TABLE_PATH "/plan", submit, NEEDS(READ, TABLE), ROUTE_JSON | ROUTE_MAY_BE_EMPTY},
    {"GET", TABLE_PATH "/plan/{plan-id}", fetch_result, NEEDS(READ, TABLE)},
    {"DELETE", TABLE_PATH "/plan/{plan-id}", cancel, NEEDS(READ, TABLE)},
    {"POST", TABLE_PATH "/tasks", fetch_tasks, NEEDS(READ, TABLE), ROUTE_JSON},
);
