/* One call to S3 or STS: its address, its signature and its retries. */
#include <string.h>

#include "base/digest.h"
#include "storage/retry.h"
#include "storage/s3.h"

#define MAX_HEADERS 9
#define CHECK_REACH "check that the store is up and that Serac can reach its "

/* A thousand keys of 1,024 bytes, each percent-encoded, fit twice. */
#define MAX_RESULT_BYTES ((size_t)8 << 20)

/* What stays the same between attempts. */
struct target {
    const char *host;
    const char *path;
    const char *url;
    const char *payload_hash;
};

struct exchange {
    const struct s3_storage *s3;
    struct arena *arena;
    struct s3_call *call;
    struct target target;
};

static struct target target_of(const struct s3_storage *s3, struct arena *arena, const struct s3_call *call)
{
    const struct client_endpoint *endpoint = call->bucket ? &s3->endpoint : &s3->sts_endpoint;
    struct target target = {.host = endpoint->authority};
    struct buffer *path = buffer_in(arena);

    /* No wildcard certificate covers a bucket with a dot in its name, and no host name has an underscore. */
    bool bucket_in_path = call->bucket && (s3->path_style || strpbrk(call->bucket, "._"));
    buffer_add(path, endpoint->path);
    if (bucket_in_path)
        buffer_printf(path, "/%s", call->bucket);
    else if (call->bucket)
        target.host = arena_printf(arena, "%s.%s", call->bucket, endpoint->authority);
    if (call->key || path->length == 0)
        buffer_add(path, "/");
    if (call->key)
        buffer_add_url_encoded(path, call->key, "/");

    target.path = buffer_text(path);
    target.url = arena_printf(arena, "%s://%s%s%s%s", endpoint->scheme, target.host, target.path,
                              call->query ? "?" : "", call->query ? call->query : "");
    target.payload_hash = call->body_sha256;
    if (!target.payload_hash)
        target.payload_hash = arena_strdup(arena, digest_hashed(call->body).sha256.text);
    return target;
}

const char *s3_call_url(const struct s3_storage *s3, struct arena *arena, const struct s3_call *call)
{
    return target_of(s3, arena, call).url;
}

static struct client_request signed_request(const struct exchange *exchange, const struct s3_keys *keys)
{
    const struct s3_storage *s3 = exchange->s3;
    const struct s3_call *call = exchange->call;
    const struct target *target = &exchange->target;
    struct arena *arena = exchange->arena;
    struct client_header *headers = arena_array(arena, struct client_header, MAX_HEADERS);
    struct sigv4_request request = {
        .method = call->method,
        .path = target->path,
        .query = call->query ? call->query : "",
        .headers = headers,
        .payload_hash = target->payload_hash,
        .time = sigv4_time_at(clock_now_ms()),
        .region = call->bucket ? s3->region : s3->sts_region,
        .service = call->bucket ? "s3" : "sts",
    };
    const struct client_header wanted[MAX_HEADERS - 1] = {
        {"Host", target->host},
        {"Content-MD5", call->content_md5},
        {"Content-Type", call->content_type},
        {"x-amz-content-sha256", target->payload_hash},
        {"x-amz-date", arena_strdup(arena, request.time.text)},
        {"x-amz-security-token", keys->session_token},
        {"x-amz-server-side-encryption", call->kms_key ? "aws:kms" : NULL},
        {"x-amz-server-side-encryption-aws-kms-key-id", call->kms_key},
    };

    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (wanted[i].value)
            headers[request.header_count++] = wanted[i];
    headers[request.header_count] =
        (struct client_header){"Authorization", sigv4_authorization(arena, keys->key, &request)};
    return (struct client_request){.method = call->method,
                                   .url = target->url,
                                   .headers = headers,
                                   .header_count = request.header_count + 1,
                                   .body = call->body,
                                   .ca_pem = s3->ca_pem};
}

static bool fail_not_sts(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "the reply is not one of STS; check 'sts-endpoint'");
}

static bool fail_not_s3(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "the reply is not one of S3; check 'endpoint' and 'path-style-access'");
}

bool s3_fail_malformed(const struct s3_call *call, struct error *err)
{
    return call->bucket ? fail_not_s3(err) : fail_not_sts(err);
}

static enum outcome explain_silence(const struct s3_storage *s3, const struct s3_call *call,
                                    struct error *err)
{
    if (!call->bucket)
        return retry_after_failed_send(call->download, fail_not_sts, CHECK_REACH "'sts-endpoint'", err);
    if (s3->path_style || s3->on_aws)
        return retry_after_failed_send(call->download, fail_not_s3, CHECK_REACH "'endpoint'", err);
    return retry_after_failed_send(call->download, fail_not_s3,
                                   CHECK_REACH "'endpoint', or set 'path-style-access' to true", err);
}

static enum outcome attempt(void *context, struct deadline deadline, struct error *err)
{
    const struct exchange *exchange = context;
    const struct s3_storage *s3 = exchange->s3;
    struct s3_call *call = exchange->call;
    struct arena *arena = exchange->arena;
    struct s3_keys keys;

    if (!s3_own_keys(s3, arena, &keys, deadline, err))
        return FAILED;

    BUFFER_AUTO body = {.limit = MAX_RESULT_BYTES};
    BUFFER_AUTO error_body = {.limit = STORAGE_MAX_REFUSAL_BYTES};
    struct client_request request = signed_request(exchange, &keys);
    struct client_reply reply = {.body = call->download ? call->download : &body, .error_body = &error_body};

    if (!client_send(s3->client, &request, &reply, deadline, err))
        return explain_silence(s3, call, err);

    bool accepted = reply.status / 100 == 2;
    if (accepted && !call->result_name && body.length == 0)
        return SUCCEEDED;

    const struct xml *document = xml_parse(arena, buffer_bytes(accepted ? &body : &error_body));
    const struct xml *refusal = s3_find_refusal(document, reply.status);
    if (refusal || !accepted)
        return s3_explain_refusal(s3, &keys, call, reply.status, refusal, err) ? MAY_PASS : FAILED;

    /* Where no document is due, a page of text means that some other web server took the request. */
    if (!document || !text_equal(document->name, call->result_name)) {
        s3_fail_malformed(call, err);
        return FAILED;
    }
    call->result = document;
    return SUCCEEDED;
}

bool s3_call(const struct s3_storage *s3, struct arena *arena, struct s3_call *call, struct deadline deadline,
             struct error *err)
{
    struct exchange exchange = {s3, arena, call, target_of(s3, arena, call)};

    return retry(attempt, &exchange, deadline, err);
}
