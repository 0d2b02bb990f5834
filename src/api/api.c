#include "api/api.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "api/dispatch.h"
#include "api/local_only.h"
#include "api/monitoring.h"
#include "api/reply.h"
#include "auth/token.h"
#include "base/log.h"
#include "base/random.h"

#define REQUEST_ID_MAX_BYTES 64
#define UNREAD_BODY_BYTES ((size_t)64 << 10)

static const char *request_id(const struct http_request *http)
{
    const char *given = http_header(http, "X-Request-Id");
    size_t plain =
        given ? strspn(given, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") : 0;

    return plain && plain <= REQUEST_ID_MAX_BYTES && !given[plain] ? given : uuid_new(http->arena);
}

static bool find_route(struct request *req, unsigned flags, struct error *err)
{
    const struct http_request *http = req->http;

    req->route = route_find(http->method, http->path, flags);
    if (req->route)
        return true;

    const char *methods = route_methods(http->arena, http->path, flags);
    if (*methods)
        return fail(err, ERR_METHOD_NOT_ALLOWED, "This route takes %s", methods);
    if (flags)
        return fail(err, ERR_NOT_FOUND, "No such route: this is the health port");
    if (text_starts_with(http->path, "/v1/namespaces"))
        return fail(err, ERR_NOT_FOUND, "No such route: put the warehouse's name after /v1/");
    return fail(err, ERR_NOT_FOUND, "No such route: the APIs are under /v1/ and " MANAGEMENT_PATH "/");
}

static struct request *request_new(struct api *api, struct http_request *http)
{
    struct request *req = http->state = arena_alloc(http->arena, sizeof *req);

    req->api = api;
    req->http = http;
    req->id = request_id(http);
    return req;
}

/* In dev mode anybody is the administrator, but a principal's token counts, so grants can be tried. */
static bool identify(struct request *req, struct error *err)
{
    const char *token = sign_in_credentials(http_header(req->http, "Authorization"), "Bearer");

    if (req->api->is_dev && !(token && token_is_ours(token))) {
        req->caller = CALLER_ADMIN;
        return true;
    }
    if (!token)
        return fail(err, ERR_UNAUTHENTICATED, "Sign in: send the header 'Authorization: Bearer TOKEN'");
    return sign_in_verify(req->api->catalog->sign_in, req->http->arena, token, &req->caller, err);
}

static bool admit_ticket(struct request *req, struct error *err)
{
    req->http->body.limit = MIN(req->http->body.limit, RELAY_MAX_BODY_BYTES);
    if (!ticket_open(req->api->catalog->settings, req->http->arena, http_header(req->http, TICKET_HEADER),
                     &req->ticket, err))
        return false;
    req->caller = (struct caller){.id = req->ticket.caller_id, .name = req->ticket.caller_name};
    return true;
}

/* A proxy may have removed the prefix already. */
static void strip_base_path(const struct api *api, struct http_request *http)
{
    const char *base = api->catalog->settings->base_path;
    size_t length = base ? strlen(base) : 0;

    if (!length || !text_starts_with(http->path, base))
        return;

    const char *rest = http->path[length] ? http->path + length : "/";
    if (*rest == '/' && !route_find(http->method, http->path, 0))
        http->path = rest;
}

static bool admit(void *context, struct http_request *http, struct error *err)
{
    struct api *api = context;
    struct request *req = request_new(api, http);

    strip_base_path(api, http);
    if ((api->is_dev && !local_only(http, err)) || !find_route(req, 0, err))
        return false;
    if (req->route->flags & ROUTE_HEALTH_PORT_ONLY && !api->is_dev)
        return fail(err, ERR_NOT_FOUND, "This route is on the health port");
    if (req->route->rule.kind == RULE_TICKET)
        return admit_ticket(req, err);
    if (!(req->route->flags & ROUTE_JSON) || req->route->rule.kind == RULE_PUBLIC)
        http->body.limit = UNREAD_BODY_BYTES;
    return req->route->rule.kind == RULE_PUBLIC || identify(req, err);
}

static bool admit_probe(void *context, struct http_request *http, struct error *err)
{
    return find_route(request_new(context, http), ROUTE_PROBE, err);
}

static void dispatch_now(struct request *req, struct error *err)
{
    dispatch(req, deadline_in_ms(req->api->catalog->settings->request_timeout_seconds * 1000), err);
}

/* Management routes have no prefix, so an administrator can still mend a warehouse whose share is used up. */
static void dispatch_within_limits(struct request *req, struct error *err)
{
    const char *warehouse = req->ticket.warehouse;
    ARENA_AUTO *place = arena_new();

    if (req->api->phase == API_STARTING)
        error_set(err, ERR_UNAVAILABLE, "Serac is waiting for its database");
    else if (request_segment(req, "{prefix}", &warehouse, err) &&
             admission_enter(req->api->catalog->admission, place, warehouse, err))
        dispatch_now(req, err);
}

/* W3C Trace Context: the version, trace, parent span and flags. NULL if it is absent or malformed. */
static const char *trace_parent(const struct http_request *http)
{
    static const char shape[] = "00-00000000000000000000000000000000-0000000000000000-00";
    const char *given = http_header(http, "traceparent");

    for (size_t i = 0; given && shape[i]; i++)
        if (shape[i] == '-' ? given[i] != '-' : !isxdigit((unsigned char)given[i]))
            return NULL;
    return given ? arena_strndup(http->arena, given, strlen(shape)) : NULL;
}

/* The path does not say: a create has the name in its body, and a refresh may go by an id in its query. */
static const char *credential_table(const struct request *req)
{
    const struct name *name = &req->call.table;

    return req->credential && name->table ? name_dotted(req->http->arena, name, ON_TABLE) : NULL;
}

/* The query is left out: some clients put a secret there. */
static void log_request(const struct request *req, const struct error *err)
{
    const struct http_request *http = req->http;
    /* On the token route, it is the one who signed in. */
    const struct caller *caller = req->caller.id ? &req->caller : &req->call.caller;

    LOG(http->reply.status >= 500 ? LEVEL_ERROR : LEVEL_INFO, "request", LOG_TEXT("id", req->id),
        LOG_TEXT("traceparent", trace_parent(http)), LOG_TEXT("method", http->method),
        LOG_TEXT("path", http->path), LOG_NUMBER("status", http->reply.status),
        LOG_NUMBER("ms", (double)(clock_monotonic_us() - http->started_us) / 1000),
        LOG_NUMBER("bytes", http_reply_length(&http->reply)), LOG_TEXT("caller", caller->name),
        LOG_TEXT("engine", caller->engine ? caller->engine->name : NULL),
        LOG_TEXT("credential", req->credential), LOG_TEXT("table", credential_table(req)),
        LOG_TEXT("error", err->message), LOG_TEXT("detail", err->detail));
}

static void answer(void *context UNUSED, struct http_request *http, struct error *err)
{
    struct request *req = http->state;
    unsigned flags = req->route ? req->route->flags : 0;
    /* Read first, since the start may end between a probe's refusal and its log line. */
    bool is_starting = req->api->phase == API_STARTING;

    if (!err->kind)
        (flags & ROUTE_PROBE ? dispatch_now : dispatch_within_limits)(req, err);
    if (flags & ROUTE_CHANGES && err->kind && error_status(err->kind) >= 500)
        err->kind = ERR_STATE_UNKNOWN;
    if (err->kind == ERR_OVERLOADED && budget_ran_short(req->api->catalog->request_memory))
        http->ran_short = true;
    if (err->kind)
        reply_error(req, err);
    if (http->reply.part_count)
        http_reply_header(&http->reply, "Content-Type",
                          req->content_type ? req->content_type : "application/json");
    if (flags & ROUTE_SECRET || req->credential)
        http_reply_header(&http->reply, "Cache-Control",
                          req->cache_control ? req->cache_control : "no-store");
    http_reply_header(&http->reply, "X-Request-Id", req->id);
    monitoring_count(req, err);
    if (err->kind ? !(flags & ROUTE_PROBE && is_starting) : !(flags & ROUTE_PROBE))
        log_request(req, err);
}

struct http_application api_application(struct api *api)
{
    monitoring_start();
    return (struct http_application){api, admit, answer};
}

struct http_application api_health_application(struct api *api)
{
    return (struct http_application){api, admit_probe, answer};
}
