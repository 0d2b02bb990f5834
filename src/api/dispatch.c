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
    for (int tries = 1;; tries++) {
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

void dispatch(struct request *req, struct deadline deadline, struct error *err)
{
    struct call start = call_internal(req->api->catalog, NULL);

    start.caller = req->caller;
    start.deadline = deadline;
    if (!request_read(req, err) || !idempotency_read(req, &start.idempotency, err))
        return;
    attempt_until_settled(req, start, err);
    if (req->call.changed && err->kind) {
        err->kind = ERR_STATE_UNKNOWN;
        error_prefix(err, "The change was made, but its reply could not be");
    } else if (start.idempotency.key && !req->call.changed) {
        idempotency_settle(req, err);
    }
}
