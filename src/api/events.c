#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "api/object_name.h"
#include "api/reply.h"
#include "catalog/feed.h"

#define DEFAULT_LIMIT 1000
#define MAX_LIMIT 10000
#define MAX_WAIT_SECONDS 60
#define POLL_MS 100

static bool read_number(const struct request *req, const char *name, int64_t least, int64_t *value,
                        struct error *err)
{
    const char *text;

    return request_query(req, name, &text, err) &&
           (!text || text_to_int64(text, least, INT64_MAX, value) ||
            fail(err, ERR_BAD_REQUEST, "Invalid %s: it must be a whole number from %" PRId64, name, least));
}

static bool read_cursor(const struct request *req, struct feed_query *query, struct error *err)
{
    const char *after, *before;

    if (!request_query(req, "after", &after, err) || !request_query(req, "before", &before, err))
        return false;
    if (before && (after || http_query(req->http, "wait")))
        return fail(err, ERR_BAD_REQUEST,
                    "'before' reads backwards, so it goes with neither 'after' nor 'wait'");

    const char *text = before ?: after;
    query->newest_first = before;
    query->cursor = text ? FEED_FROM_NOW : FEED_FROM_OLDEST;
    return !text || text_equal_ignoring_case(text, "now") ||
           text_to_int64(text, 0, INT64_MAX, &query->cursor) ||
           fail(err, ERR_BAD_REQUEST, "Invalid %s: send a cursor as it came, or 'now'",
                before ? "before" : "after");
}

static bool read_time(const struct request *req, const char *name, int64_t *milliseconds, struct error *err)
{
    const char *text;

    if (!request_query(req, name, &text, err) || !text)
        return !err->kind;

    /* An offset's plus arrives as a space unless it was encoded. */
    char *mended = arena_strdup(req->arena, text);
    char *space = strlen(mended) > strlen("2000-01-01T") ? strchr(mended + strlen("2000-01-01T"), ' ') : NULL;

    if (space)
        *space = '+';
    if (!clock_parse(mended, milliseconds))
        return fail(err, ERR_BAD_REQUEST, "Invalid %s: write it as 2027-01-31T09:00:00Z, or as a date", name);
    *milliseconds = MAX(*milliseconds, 1);
    return true;
}

static const struct {
    const char *family;
    const char *changes;
} known_kinds[] = {
    {"warehouse", "created, updated, deleted"},
    {"namespace", "created, updated, dropped"},
    {"table", "staged, created, registered, committed, renamed, dropped, unregistered, purged, purge-failed, "
              "deletion-allowed, forgotten, undropped"},
    {"view", "created, registered, committed, renamed, dropped, forgotten, undropped"},
    {"function", "created, updated, dropped"},
    {"principal", "created, updated, secret-retired, deleted"},
    {"role", "created, deleted, member-added, member-removed"},
    {"grant", "added, revoked"},
    {"owner", "changed"},
    {"protection", "added, removed"},
    {"job", "queued, succeeded, failed, cancelled"},
    {"policy", "set, removed"},
};

/* A mistyped one would pass for a quiet catalog. */
static bool check_kind(struct arena *arena, const char *kind, struct error *err)
{
    const char *dot = strchrnul(kind, '.');
    const char *family = arena_strndup(arena, kind, (size_t)(dot - kind));
    struct strings families = {0};

    for (size_t i = 0; i < COUNT_OF(known_kinds); i++) {
        const char *changes = known_kinds[i].changes;

        if (text_equal(family, known_kinds[i].family))
            return !*dot || strings_contain(text_split_list(arena, changes), dot + 1) ||
                   fail(err, ERR_BAD_REQUEST, "Invalid kind '%s': it ends with one of %s", kind, changes);
        strings_add(arena, &families, known_kinds[i].family);
    }
    return fail(err, ERR_BAD_REQUEST, "Invalid kind '%s': it begins with one of %s", kind,
                text_join(arena, families, ", "));
}

static bool read_kinds(const struct request *req, struct strings *kinds, struct error *err)
{
    const char *text;

    if (!request_query(req, "kind", &text, err))
        return false;
    *kinds = text_split_list(req->arena, text ? text_lower(req->arena, text) : NULL);
    for (size_t i = 0; i < kinds->count; i++)
        if (!check_kind(req->arena, kinds->items[i], err))
            return false;
    return true;
}

static bool read_query(const struct request *req, struct feed_query *query, int64_t *wait_seconds,
                       struct error *err)
{
    struct event_filter *filter = &query->filter;
    int64_t limit = DEFAULT_LIMIT;

    if (!request_query_only(req,
                            STRINGS("after", "before", "pageSize", "wait", "warehouse", "namespace", "table",
                                    "view", "function", "principal", "kind", "since", "until"),
                            err) ||
        !read_cursor(req, query, err) || !read_number(req, "pageSize", 1, &limit, err) ||
        !read_number(req, "wait", 0, wait_seconds, err) ||
        !object_name_from_query(req, &query->object, err) ||
        !request_query(req, "principal", &filter->caller, err) || !read_kinds(req, &filter->kinds, err) ||
        !read_time(req, "since", &filter->since_ms, err) || !read_time(req, "until", &filter->until_ms, err))
        return false;
    query->limit = (size_t)MIN(limit, MAX_LIMIT);
    return true;
}

/* A follower that waits takes no request's place, and has a limit of its own. False if no news came. */
static bool await_news(struct api *api, int64_t cursor, struct deadline until, struct error *err)
{
    const struct settings *settings = api->catalog->settings;
    bool news = false;

    admission_step_aside(api->catalog->admission);
    if (++api->followers > MIN(settings->max_requests, (settings->max_connections + 1) / 2))
        error_set(err, ERR_OVERLOADED, "Too many followers are waiting");
    while (!err->kind && !news && api->phase == API_SERVING && !deadline_passed(until)) {
        deadline_back_off(until, POLL_MS);
        news = feed_may_have_news(api->catalog, cursor);
    }
    api->followers--;
    admission_step_back(api->catalog->admission);
    return news;
}

static bool reply_page(struct request *req, const struct feed_page *page)
{
    struct buffer *text = buffer_in(req->arena);

    buffer_add(text, "{\"events\":[");
    for (size_t i = 0; i < page->events.count; i++)
        buffer_printf(text, "%s%s", i ? "," : "", page->events.items[i].json);
    buffer_printf(text, "],\"cursor\":\"%" PRId64 "\",\"more\":%s}", page->cursor,
                  page->more ? "true" : "false");
    return reply_text(req, buffer_bytes(text));
}

/* Each look has its own arena and deadline, and checks the caller afresh. */
static bool look(struct request *req, struct feed_query *query, bool *done, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(req->api->catalog, arena);
    struct feed_page page;

    call.caller = req->caller;
    if (!feed_read(&call, query, &page, err))
        return false;
    req->http->reply = (struct http_reply){0};
    query->cursor = page.cursor;
    *done = page.events.count || page.more;
    return reply_page(req, &page);
}

static bool list_events(struct request *req, struct error *err)
{
    struct feed_query query = {0};
    int64_t wait_seconds = 0;
    bool done = false;

    if (!read_query(req, &query, &wait_seconds, err))
        return false;

    struct deadline until = {req->http->started_us + MIN(wait_seconds, MAX_WAIT_SECONDS) * 1000000};
    if (!look(req, &query, &done, err))
        return false;
    while (!done && wait_seconds && await_news(req->api, query.cursor, until, err))
        if (!look(req, &query, &done, err) && err->kind == ERR_STALE)
            error_clear(err);
    return !err->kind;
}

/* clang-format off */
DEFINE_ROUTES(event_routes,
    {"GET", MANAGEMENT_PATH "/events", list_events, SIGNED_IN},
);
