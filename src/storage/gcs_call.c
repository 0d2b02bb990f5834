/* One call to Cloud Storage: its address, its token and its retries. */
#include "base/location.h"
#include "storage/gcs.h"

/* A thousand names of 1,024 bytes fit, even with every byte escaped. */
#define MAX_REPLY_BYTES ((size_t)8 << 20)

struct exchange {
    const struct gcs_storage *gcs;
    struct arena *arena;
    struct gcs_call *call;
};

bool gcs_fail_malformed(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "the reply is not one of GCS's JSON API; check 'endpoint'");
}

enum outcome gcs_call_once(const struct gcs_storage *gcs, struct arena *arena, struct gcs_call *call,
                           struct deadline deadline, struct error *err)
{
    struct gcs_token token;

    if (!gcs_token(gcs, arena, &token, deadline, err))
        return FAILED;
    call->token = token.text;

    const struct client_header headers[] = {
        {"Authorization", arena_printf(arena, "Bearer %s", token.text)},
        {"Content-Type", call->content_type},
    };
    const struct client_request request = {
        .method = call->method,
        .url = arena_printf(arena, "%s%s", gcs->endpoint.url, call->target),
        .headers = headers,
        .header_count = COUNT_OF(headers) - !call->content_type,
        .body = call->body,
        .ca_pem = gcs->ca_pem,
    };
    struct buffer *body = buffer_in(arena);
    BUFFER_AUTO error_body = {.limit = STORAGE_MAX_REFUSAL_BYTES};
    struct client_reply reply = {call->download ? call->download : body, &error_body, .header_arena = arena};

    body->limit = MAX_REPLY_BYTES;
    if (!client_send(gcs->client, &request, &reply, deadline, err)) {
        error_prefix(err, "no answer from GCS");
        return retry_after_failed_send(call->download, gcs_fail_malformed,
                                       "check that Serac can reach its 'endpoint'", err);
    }
    if (reply.status / 100 != 2)
        return gcs_explain_refusal(gcs, call, reply.status, buffer_bytes(&error_body), err);
    call->reply = buffer_bytes(body);
    call->reply_type = client_reply_header(&reply, "Content-Type");
    return SUCCEEDED;
}

static enum outcome attempt(void *context, struct deadline deadline, struct error *err)
{
    const struct exchange *exchange = context;

    return gcs_call_once(exchange->gcs, exchange->arena, exchange->call, deadline, err);
}

bool gcs_call(const struct gcs_storage *gcs, struct arena *arena, struct gcs_call *call,
              struct deadline deadline, struct error *err)
{
    return retry(attempt, &(struct exchange){gcs, arena, call}, deadline, err);
}

const char *gcs_object_path(struct arena *arena, const char *file)
{
    struct location_parts parts = location_split(arena, file);
    struct buffer *path = buffer_in(arena);

    buffer_printf(path, "/storage/v1/b/%s/o/", parts.bucket);
    buffer_add_url_encoded(path, parts.path, "");
    return buffer_text(path);
}
