#include "api/dispatch.h"

#include <sys/param.h>

#include "api/idempotency.h"
#include "base/metrics.h"

#define MAX_BACK_OFF_MS 100

static bool attempt(struct request *req, struct error *err)
{
    const struct route *route = req->route;
    struct rule rule = route->rule;

    if (rule.kind == RULE_IN_PATH &&
        !(catalog_find(&req->call, req->name, &req->place, err) &&
          catalog_require(&req->call, &req->place, rule.level, rule.privilege, err)))
        return false;
    if (!route->handle(req, err))
        return fail(err, ERR_INTERNAL, "The request failed without a reason");
    if (!req->call.authorized && rule.kind != RULE_PUBLIC)
        return fail(err, ERR_INTERNAL, "The route's access rule was not checked");
    if (!(route->flags & ROUTE_CHANGES) || req->call.changed)
        return true;

    /* This acknowledges the work of an earlier copy of the request, which may not have reached a standby. */
    struct change nothing = call_change(&req->call);
    return change_await_standbys(&nothing, err);
}

static void release_arena(void *arena)
{
    arena_free(arena);
}

static void attempt_until_settled(struct request *req, struct call start, struct error *err)
{
    size_t body_cost = start.allowance->spent_bytes;

    for (int tries = 1;; tries++) {
        start.allowance->spent_bytes = body_cost;
        req->call = start;
        req->call.arena = req->arena = arena_new();
        req->http->reply = (struct http_reply){0};
        if (attempt(req, err) || err->kind != ERR_STALE || req->call.changed ||
            deadline_passed(start.deadline))
            break;
        metric_add(METRIC_RETRIES, NO_LABELS, 1);
        arena_free(req->arena);
        error_clear(err);
        deadline_back_off(start.deadline, MIN(tries * tries, MAX_BACK_OFF_MS));
    }
    arena_defer(req->http->arena, release_arena, req->arena);
}

/* A listing's size is known only once it is made. It stays, with its rows, until the client has read it. */
static bool pay_for_reply(const struct request *req, struct error *err)
{
    struct allowance *allowance = req->call.allowance;
    size_t cost = 3 * http_reply_length(&req->http->reply);

    return cost <= allowance->spent_bytes || req->reply_is_paid_for || req->route->flags & ROUTE_PROBE ||
           !text_equal(req->http->method, "GET") ||
           allowance_spend_now(allowance, cost - allowance->spent_bytes, err);
}

void dispatch(struct request *req, struct deadline deadline, struct error *err)
{
    struct call start = call_internal(req->api->catalog, req->http->arena);

    start.caller = req->caller;
    start.deadline = deadline;
    if (!request_read(req, start.allowance, err) || !idempotency_read(req, &start.idempotency, err))
        return;
    attempt_until_settled(req, start, err);
    if (!err->kind && !pay_for_reply(req, err))
        return;
    if (req->call.changed && err->kind) {
        err->kind = ERR_STATE_UNKNOWN;
        error_prefix(err, "The change was made, but its reply could not be");
    } else if (start.idempotency.key && !req->call.changed) {
        idempotency_settle(req, err);
    }
}
