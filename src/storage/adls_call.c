/* One call to the Blob service: its address, its authorization and its retries. */
#include <string.h>
#include <time.h>

#include "base/base64.h"
#include "base/digest.h"
#include "storage/adls.h"
#include "storage/retry.h"
#include "storage/token_call.h"

#define MAX_HEADERS 5

/* A thousand names of 1,024 characters, percent-encoded, fit with their properties. */
#define MAX_RESULT_BYTES ((size_t)16 << 20)

struct exchange {
    const struct adls_storage *adls;
    struct arena *arena;
    struct adls_call *call;
    const char *path; /* percent-encoded */
    const char *url;
};

static const char *path_of(const struct adls_storage *adls, struct arena *arena, struct adls_path path)
{
    struct buffer *encoded = buffer_in(arena);

    buffer_printf(encoded, "%s/%s", adls->endpoint.path, path.container ? path.container : "");
    if (path.name && *path.name) {
        buffer_add(encoded, "/");
        buffer_add_url_encoded(encoded, path.name, "/");
    }
    return buffer_text(encoded);
}

static const char *url_of(const struct exchange *exchange)
{
    const struct adls_storage *adls = exchange->adls;
    const struct adls_call *call = exchange->call;
    struct buffer *url = buffer_in(exchange->arena);

    buffer_printf(url, "%s://%s%s", adls->endpoint.scheme, adls->endpoint.authority, exchange->path);
    if (call->query.count)
        buffer_printf(url, "?%s", token_form(exchange->arena, call->query));
    if (adls->sas)
        buffer_printf(url, "%c%s", call->query.count ? '&' : '?', adls->sas);
    return buffer_text(url);
}

static const char *http_date(struct arena *arena)
{
    char text[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
    time_t seconds = (time_t)(clock_now_ms() / 1000);
    struct tm utc;

    strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &utc));
    return arena_strdup(arena, text);
}

const char *adls_signature(struct arena *arena, struct bytes key, const char *text)
{
    struct digest digest = digest_hmac(key, bytes_of(text));

    return base64_encode_standard(arena, digest_bytes(&digest));
}

/* `own` are the x-ms- headers, sorted. The empty lines stand for standard headers that Serac never sends. */
static const char *shared_key(const struct exchange *exchange, const char *content_type,
                              const struct client_header *own, size_t own_count)
{
    const struct adls_storage *adls = exchange->adls;
    const struct adls_call *call = exchange->call;
    struct arena *arena = exchange->arena;
    BUFFER_AUTO text = {0};

    buffer_printf(&text, "%s\n\n\n%s\n\n%s\n\n\n\n\n\n\n", call->method,
                  call->body.length ? arena_printf(arena, "%zu", call->body.length) : "",
                  content_type ? content_type : "");
    for (size_t i = 0; i < own_count; i++)
        buffer_printf(&text, "%s:%s\n", own[i].name, own[i].value);
    buffer_printf(&text, "/%s%s", adls->account, exchange->path);
    for (size_t i = 0; i < call->query.count; i += 2)
        buffer_printf(&text, "\n%s:%s", call->query.items[i], call->query.items[i + 1]);
    return arena_printf(arena, "SharedKey %s:%s", adls->account,
                        adls_signature(arena, adls->account_key, buffer_text(&text)));
}

static bool authorize(const struct exchange *exchange, struct client_request *request,
                      struct deadline deadline, struct error *err)
{
    const struct adls_storage *adls = exchange->adls;
    const struct adls_call *call = exchange->call;
    struct arena *arena = exchange->arena;
    struct client_header *headers = arena_array(arena, struct client_header, MAX_HEADERS);
    bool uploads = text_equal(call->method, "PUT");
    const char *content_type = uploads           ? "application/octet-stream"
                               : call->body.data ? "application/xml"
                                                 : NULL;
    const char *authorization = NULL;
    size_t count = 0;

    if (uploads)
        headers[count++] = (struct client_header){"x-ms-blob-type", "BlockBlob"};
    headers[count++] = (struct client_header){"x-ms-date", http_date(arena)};
    headers[count++] = (struct client_header){"x-ms-version", ADLS_VERSION};
    if (adls->token) {
        struct renewable token;

        if (!renewing_get(adls->token, arena, &token, deadline, err))
            return fail_within(err, "Serac has no token of its own");
        authorization = arena_printf(arena, "Bearer %s", json_string_value(token.value));
    } else if (!adls->sas) {
        authorization = shared_key(exchange, content_type, headers, count);
    }
    if (authorization)
        headers[count++] = (struct client_header){"Authorization", authorization};
    if (content_type)
        headers[count++] = (struct client_header){"Content-Type", content_type};
    *request = (struct client_request){call->method, exchange->url, headers,
                                       count,        call->body,    .ca_pem = adls->ca_pem};
    return true;
}

bool adls_fail_malformed(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "the reply is not one of Azure's Blob service; check 'endpoint'");
}

/* Azure's own words are left out: they can quote a signature. The request id finds them in Azure's log. */
static enum outcome explain_refusal(const struct exchange *exchange, const struct client_reply *reply,
                                    struct error *err)
{
    const char *code = client_reply_header(reply, "x-ms-error-code");
    const char *request_id = text_if_word(client_reply_header(reply, "x-ms-request-id"));

    if (!code)
        code = xml_text(xml_parse(exchange->arena, buffer_bytes(reply->error_body)), "Code");

    bool may_pass =
        adls_explain_refusal(exchange->adls, exchange->call, reply->status, text_if_word(code), err);
    if (request_id)
        error_set_detail(err, "Azure's request id is %s", request_id);
    return may_pass ? MAY_PASS : FAILED;
}

static enum outcome attempt(void *context, struct deadline deadline, struct error *err)
{
    const struct exchange *exchange = context;
    struct adls_call *call = exchange->call;
    BUFFER_AUTO body = {.limit = MAX_RESULT_BYTES};
    BUFFER_AUTO error_body = {.limit = STORAGE_MAX_REFUSAL_BYTES};
    struct client_reply reply = {.body = call->download ? call->download : &body,
                                 .error_body = &error_body,
                                 .header_arena = exchange->arena};
    struct client_request request;

    if (!authorize(exchange, &request, deadline, err))
        return FAILED;
    if (!client_send(exchange->adls->client, &request, &reply, deadline, err))
        return retry_after_failed_send(
            call->download, adls_fail_malformed,
            "check the account's name, any 'endpoint', and that Serac can reach Azure's Blob service", err);
    if (reply.status / 100 != 2)
        return explain_refusal(exchange, &reply, err);

    call->is_directory = text_equal(client_reply_header(&reply, "x-ms-resource-type"), "directory") ||
                         text_equal(client_reply_header(&reply, "x-ms-meta-hdi_isfolder"), "true");
    call->result = call->result_name ? xml_parse(exchange->arena, buffer_bytes(&body)) : NULL;
    if (reply.status == call->status &&
        (!call->result_name || (call->result && text_equal(call->result->name, call->result_name))))
        return SUCCEEDED;
    adls_fail_malformed(err);
    return FAILED;
}

bool adls_call(const struct adls_storage *adls, struct arena *arena, struct adls_call *call,
               struct deadline deadline, struct error *err)
{
    struct exchange exchange = {adls, arena, call, path_of(adls, arena, call->path)};

    exchange.url = url_of(&exchange);
    return retry(attempt, &exchange, deadline, err);
}
