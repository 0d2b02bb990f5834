#include "storage/token_call.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "storage/retry.h"
#include "storage/xml.h"

#define MAX_REPLY_BYTES ((size_t)256 << 10)
#define MAX_LIFETIME_SECONDS ((int64_t)366 * 24 * 60 * 60)

struct exchange {
    const struct token_call *call;
    struct arena *arena;
    char *body;
};

struct refusal {
    const char *code;
    const char *words;
};

/* In the shape of OAuth, of Google's APIs or of AWS. */
static struct refusal read_refusal(struct arena *arena, struct bytes body)
{
    const json_t *json = json_try_object(arena, body);
    const json_t *nested = field_get(json, "error");

    if (json_is_object(nested))
        return (struct refusal){field_text(nested, "status"), field_text(nested, "message")};
    if (json)
        return (struct refusal){field_text(json, "error"), field_text(json, "error_description")};

    const struct xml *error = xml_child(xml_parse(arena, body), "Error");
    return (struct refusal){xml_text(error, "Code"), xml_text(error, "Message")};
}

static bool is_safe_to_repeat(const struct token_call *call, const char *text)
{
    return text && !(call->secret && strstr(text, call->secret));
}

static enum outcome explain_refusal(const struct token_call *call, long status, struct bytes body,
                                    struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct refusal refusal = read_refusal(arena, body);
    const char *code = is_safe_to_repeat(call, refusal.code) ? text_if_word(refusal.code) : NULL;
    bool throttled = status == 429 || text_equal(code, "Throttling");

    error_set(err, throttled ? ERR_OVERLOADED : ERR_UNAVAILABLE, "%s answered %s: %s", call->peer,
              code ? code : arena_printf(arena, "HTTP %ld", status),
              throttled ? "it is throttling requests; try again later" : call->advice);
    if (is_safe_to_repeat(call, refusal.words))
        error_set_detail(err, "%.*s", (int)strcspn(refusal.words, "\r\n"), refusal.words);

    bool may_pass = throttled || status == 408 || (status / 100 == 5 && status != 501) ||
                    text_equal(code, "IDPCommunicationError");
    return may_pass ? MAY_PASS : FAILED;
}

static enum outcome attempt(void *context, struct deadline deadline, struct error *err)
{
    struct exchange *exchange = context;
    const struct token_call *call = exchange->call;
    BUFFER_AUTO body = {.limit = MAX_REPLY_BYTES};
    BUFFER_AUTO error_body = {.limit = MAX_REPLY_BYTES};
    struct client_reply reply = {.body = &body, .error_body = &error_body};

    if (!client_send(call->client, &call->request, &reply, deadline, err)) {
        if (err->kind == ERR_TOO_LARGE) {
            error_clear(err);
            token_call_fail_malformed(call, err);
            return FAILED;
        }
        error_prefix(err, "no answer from %s", call->peer);
        return retry_after_silence("check its address, and that Serac can reach it", err);
    }
    if (reply.status / 100 != 2)
        return explain_refusal(call, reply.status, buffer_bytes(&error_body), err);
    exchange->body = arena_strdup(exchange->arena, buffer_text(&body));
    return SUCCEEDED;
}

char *token_call_text(const struct token_call *call, struct arena *arena, struct deadline deadline,
                      struct error *err)
{
    struct exchange exchange = {call, arena, NULL};

    return retry(attempt, &exchange, deadline, err) ? exchange.body : NULL;
}

json_t *token_call_json(const struct token_call *call, struct arena *arena, struct deadline deadline,
                        struct error *err)
{
    const char *text = token_call_text(call, arena, deadline, err);
    json_t *reply = text ? json_try_object(arena, bytes_of(text)) : NULL;

    if (text && !reply)
        token_call_fail_malformed(call, err);
    return reply;
}

bool token_call_oauth(const struct token_call *call, struct arena *arena, struct renewable *token,
                      struct deadline deadline, struct error *err)
{
    int64_t asked_at_ms = clock_now_ms();
    const json_t *reply = token_call_json(call, arena, deadline, err);

    if (!reply)
        return false;

    const char *text = field_text(reply, "access_token");
    const json_t *lifetime = field_get(reply, "expires_in");
    if (lifetime) {
        /* Some services send the number as a string. */
        const char *digits = json_is_string(lifetime)
                                 ? json_string_value(lifetime)
                                 : arena_printf(arena, "%.0f", json_number_value(lifetime));
        int64_t seconds;

        if (!text_to_int64(digits, 1, MAX_LIFETIME_SECONDS, &seconds))
            return token_call_fail_malformed(call, err);
        token->expires_at_ms = asked_at_ms + seconds * 1000;
    }
    token->value = field_get(reply, "access_token");
    return (text && *text && !text_has_control(text) && token->expires_at_ms) ||
           token_call_fail_malformed(call, err);
}

bool token_call_fail_malformed(const struct token_call *call, struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "the reply of %s holds no credential; check its address", call->peer);
}

const char *token_form(struct arena *arena, struct strings pairs)
{
    struct buffer *form = buffer_in(arena);

    for (size_t i = 0; i + 1 < pairs.count; i += 2) {
        buffer_printf(form, "%s%s=", i ? "&" : "", pairs.items[i]);
        buffer_add_url_encoded(form, pairs.items[i + 1], "");
    }
    return buffer_text(form);
}

const char *token_file_read(struct arena *arena, const char *path, struct error *err)
{
    struct error cause = {0};
    const char *token = file_read_text(arena, path, &cause);

    if (token && *token && !text_has_control(token))
        return token;
    error_set(err, ERR_UNAVAILABLE, "Serac cannot read its token file; check that the platform mounts it");
    error_set_detail(err, "%s",
                     token ? arena_printf(arena, "%s does not hold one line", path) : cause.message);
    return NULL;
}
