#include "api/idempotency.h"

#include "api/reply.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/random.h"
#include "catalog/replay.h"

static const char *fingerprint(const struct request *req)
{
    const struct http_request *http = req->http;
    const char *purge = http_query(http, "purgeRequested"); /* the one query parameter of these routes */
    struct digest_hex body = digest_to_hex(digest_sha256(buffer_bytes(&http->body)));
    const char *whole = arena_printf(http->arena, "%s %s %d %s", http->method, http->path,
                                     text_equal_ignoring_case(purge, "true"), body.text);

    return arena_strdup(http->arena, digest_to_hex(digest_sha256(bytes_of(whole))).text);
}

bool idempotency_read(const struct request *req, struct idempotency_record *record, struct error *err)
{
    const char *key = req->route->flags & ROUTE_KEYED ? http_header(req->http, "Idempotency-Key") : NULL;

    *record = (struct idempotency_record){0};
    if (!key || !*key)
        return true;
    if (!uuid_from_text(key, NULL))
        return fail(err, ERR_BAD_REQUEST, "Invalid Idempotency-Key: it must be a UUID");
    *record = (struct idempotency_record){key, fingerprint(req), "{}"};
    return true;
}

static bool replay_body(struct request *req, const json_t *remembered, struct error *err UNUSED)
{
    return remembered ? reply_json(req, remembered) : reply_nothing(req);
}

bool replay_nothing(struct request *req, const json_t *remembered UNUSED, struct error *err UNUSED)
{
    return reply_nothing(req);
}

bool replay_creation(struct request *req, const json_t *remembered, struct error *err)
{
    struct table table;

    return replay_table(&req->call, req->name, remembered, &table, err) &&
           reply_table(req, &table, SNAPSHOTS_ALL, err);
}

bool replay_version(struct request *req, const json_t *remembered, struct error *err)
{
    struct table table;

    return replay_table(&req->call, req->name, remembered, &table, err) && reply_version(req, &table);
}

static bool is_final(enum error_kind kind)
{
    return kind == ERR_NONE || kind == ERR_KEY_USED ||
           (error_is_refusal(kind) && kind != ERR_UNAUTHENTICATED);
}

/* The first copy of the request may have landed, so no failure here can be a refusal. */
static void leave_unknown(struct error *err)
{
    err->kind = ERR_STATE_UNKNOWN;
    error_prefix(err, "Cannot find the Idempotency-Key's answer");
}

static void repeat_answer(struct request *req, const char *outcome_text, struct error *err)
{
    json_t *outcome = arena_json(req->arena, json_parse_object(bytes_of(outcome_text), err));
    const json_t *refusal = field_get(outcome, "error");
    const json_t *result = field_get(outcome, "result");

    req->http->reply = (struct http_reply){0};
    if (refusal)
        error_set(err, error_kind_of_type(field_text(refusal, "type")), "%s", field_text(refusal, "message"));
    else if (!outcome || !(req->route->replay ? req->route->replay : replay_body)(req, result, err))
        leave_unknown(err);
}

void idempotency_settle(struct request *req, struct error *err)
{
    struct change change = call_change(&req->call);
    struct idempotency_record earlier;
    struct error fault = {0};

    if (!is_final(err->kind))
        return;
    /* Stays only if the record that was in the way has just expired. */
    if (err->kind == ERR_KEY_USED)
        err->kind = ERR_STATE_UNKNOWN;
    if (err->kind) {
        json_auto_t *outcome =
            json_pack("{s:{s:s, s:s}}", "error", "type", error_type(err->kind), "message", err->message);

        change.idempotency.outcome = json_text(req->arena, outcome);
    }
    if (!change_settle(&change, &earlier, &fault)) {
        *err = fault;
        leave_unknown(err);
    } else if (earlier.key) {
        error_clear(err);
        if (text_equal(earlier.fingerprint, change.idempotency.fingerprint))
            repeat_answer(req, earlier.outcome, err);
        else
            error_set(err, ERR_BAD_REQUEST, "This Idempotency-Key was used for a different request");
    }
}
