#include "auth/provider.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/location.h"

#define REPLY_MAX_BYTES ((size_t)1 << 20)

bool provider_is_kubernetes(const struct issuer_settings *settings)
{
    return text_equal(settings->type, "kubernetes");
}

bool provider_check_url(const char *url, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct client_endpoint endpoint;

    return client_endpoint_parse(arena, arena_strndup(arena, url, strcspn(url, "?")), &endpoint, err) &&
           (text_equal(endpoint.scheme, "https") ||
            strings_contain(STRINGS("localhost", "127.0.0.1", "[::1]"), endpoint.host) ||
            fail(err, ERR_BAD_REQUEST, "it must be an https address"));
}

static bool is_cluster_api(struct arena *arena, const struct issuer_settings *settings, const char *url)
{
    return provider_is_kubernetes(settings) &&
           text_starts_with(url, location_join(arena, settings->api_url, ""));
}

/* Serac's own token goes to Kubernetes' API alone. It is read each time, because the kubelet replaces it. */
static bool authorize(const struct provider *provider, struct arena *arena, const char *url,
                      struct client_header *header, struct error *err)
{
    const struct issuer_settings *settings = provider->settings;

    if (!is_cluster_api(arena, settings, url))
        return true;

    const char *token = file_read_text(arena, settings->token_file, err);
    if (!token || text_has_control(token))
        return fail(err, ERR_UNAVAILABLE, "%s does not hold one token", settings->token_file);
    *header = (struct client_header){"Authorization", arena_printf(arena, "Bearer %s", token)};
    return true;
}

static const char *authority_file(struct arena *arena, const struct issuer_settings *settings,
                                  const char *url)
{
    const char *slash = strrchr(settings->token_file, '/');

    if (settings->ca_file || !is_cluster_api(arena, settings, url) || !slash)
        return settings->ca_file;
    return arena_printf(arena, "%.*s/ca.crt", (int)(slash - settings->token_file), settings->token_file);
}

/* The body is a JSON object, a form, or NULL. OAuth's refusal of a form is ERR_UNAUTHENTICATED. */
static json_t *ask(const struct provider *provider, struct arena *arena, const char *url, const char *body,
                   struct deadline deadline, struct error *err)
{
    bool is_form = body && *body != '{';
    struct client_header headers[] = {
        {"Content-Type", is_form ? "application/x-www-form-urlencoded" : "application/json"}, {0}};
    BUFFER_AUTO text = {.limit = REPLY_MAX_BYTES};
    struct client_reply reply = {.body = &text, .error_body = &text};
    const char *ca_file =
        strncasecmp(url, "https:", strlen("https:")) ? NULL : authority_file(arena, provider->settings, url);
    const char *authority = ca_file ? file_read_text(arena, ca_file, err) : NULL;

    if ((ca_file && !authority) || !authorize(provider, arena, url, &headers[1], err))
        return NULL;

    struct client_request request = {.method = body ? "POST" : "GET",
                                     .url = url,
                                     .headers = headers,
                                     .header_count = headers[1].name ? 2 : 1,
                                     .body = body ? bytes_of(body) : (struct bytes){0},
                                     .ca_pem = authority};
    if (!client_send(provider->client, &request, &reply, deadline, err))
        return NULL;

    bool succeeded = reply.status / 100 == 2;
    json_t *object = json_try_object(arena, buffer_bytes(&text));
    bool may_refuse = is_form && reply.status / 100 == 4 && reply.status != 429;
    const char *refusal = may_refuse ? field_text(object, "error") : NULL;

    if (succeeded && object)
        return object;
    /* Its description might quote the form. */
    if (refusal && text_has_only(refusal, "_"))
        error_set(err, ERR_UNAUTHENTICATED, "The issuer refused the sign-in: %.40s", refusal);
    else
        error_set(err, ERR_UNAVAILABLE, "%s answered %ld%s", url, reply.status,
                  succeeded ? ", but not with a JSON object" : "");
    return NULL;
}

/* Whoever sent the token may be a stranger, so the cause goes to the log alone. */
static bool fail_unavailable(const struct provider *provider, const char *what, const struct error *cause,
                             struct error *err)
{
    error_set_detail(err, "%s%s%s", cause->message, *cause->detail ? ": " : "", cause->detail);
    return fail(err, ERR_UNAVAILABLE, "Cannot %s issuer %s", what, provider->settings->name);
}

static const char *discover(const struct provider *provider, struct arena *arena, const char *field,
                            struct deadline deadline, struct error *err)
{
    const struct issuer_settings *settings = provider->settings;
    const char *url = location_join(arena, settings->url, ".well-known/openid-configuration");
    const json_t *discovered = ask(provider, arena, url, NULL, deadline, err);
    const char *issuer = field_text(discovered, "issuer");
    const char *found = field_text(discovered, field);

    if (!text_equal(issuer, settings->url) || !found)
        error_set(err, ERR_UNAVAILABLE, "%s must have a %s and the issuer %s, not '%s'", url, field,
                  settings->url, issuer ? issuer : "");
    else if (provider_check_url(found, err) || fail_within(err, "Invalid %s %s", field, found))
        return found;
    return NULL;
}

const char *provider_endpoint(const struct provider *provider, struct arena *arena, const char *field,
                              struct deadline deadline, struct error *err)
{
    struct error cause = {0};
    const char *url = discover(provider, arena, field, deadline, &cause);

    if (!url)
        fail_unavailable(provider, "reach", &cause, err);
    return url;
}

json_t *provider_ask_tokens(const struct provider *provider, struct arena *arena, const char *form,
                            struct deadline deadline, struct error *err)
{
    struct error cause = {0};
    const char *url = discover(provider, arena, "token_endpoint", deadline, &cause);
    json_t *tokens = url ? ask(provider, arena, url, form, deadline, &cause) : NULL;

    if (cause.kind == ERR_UNAUTHENTICATED)
        *err = cause;
    else if (!tokens)
        fail_unavailable(provider, "get a token from", &cause, err);
    return tokens;
}

static const char *find_keys(const struct provider *provider, struct arena *arena, struct deadline deadline,
                             struct error *err)
{
    const struct issuer_settings *settings = provider->settings;

    if (settings->jwks_url)
        return settings->jwks_url;
    if (provider_is_kubernetes(settings))
        return location_join(arena, settings->api_url, "openid/v1/jwks");
    return discover(provider, arena, "jwks_uri", deadline, err);
}

json_t *provider_fetch_keys(const struct provider *provider, struct arena *arena, struct deadline deadline,
                            struct error *err)
{
    struct error cause = {0};
    const char *url = find_keys(provider, arena, deadline, &cause);
    json_t *set = url ? ask(provider, arena, url, NULL, deadline, &cause) : NULL;
    json_t *keys = field_get(set, "keys");

    if (json_array_size(keys))
        return keys;
    if (set)
        error_set(&cause, ERR_UNAVAILABLE, "%s lists no keys", url);
    fail_unavailable(provider, "fetch the keys of", &cause, err);
    return NULL;
}

bool provider_review_token(const struct provider *provider, const char *token, struct deadline deadline,
                           struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const char *url =
        location_join(arena, provider->settings->api_url, "apis/authentication.k8s.io/v1/tokenreviews");
    json_auto_t *review =
        json_pack("{s:s, s:s, s:{s:s, s:o}}", "apiVersion", "authentication.k8s.io/v1", "kind", "TokenReview",
                  "spec", "token", token, "audiences", json_from_strings(provider->settings->audience));
    struct error cause = {0};
    const json_t *verdict = ask(provider, arena, url, json_text(arena, review), deadline, &cause);

    if (!verdict) {
        if (text_ends_with(cause.message, " answered 403"))
            error_set_detail(&cause, "Serac's account needs the cluster role system:auth-delegator");
        return fail_unavailable(provider, "have a token reviewed by", &cause, err);
    }
    /* A refusal is a 201 too. */
    return json_is_true(field_get(field_get(verdict, "status"), "authenticated")) ||
           fail(err, ERR_UNAUTHENTICATED,
                "Kubernetes refuses the token: its service account or pod has gone");
}
