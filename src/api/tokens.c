/* OAuth's token route. */
#include <string.h>

#include "api/reply.h"
#include "base/base64.h"
#include "base/json.h"
#include "catalog/oauth.h"

#define TOKEN_EXCHANGE "urn:ietf:params:oauth:grant-type:token-exchange"

/* An object of the fields that have a value. */
static json_t *read_form(struct request *req, struct error *err)
{
    char *body = text_trim(arena_strdup(req->arena, bytes_without_bom(buffer_bytes(&req->http->body)).data));
    struct strings pairs = text_split(req->arena, body, '&');
    json_t *form = arena_json(req->arena, json_object());

    if (body[0] == '{')
        return json_try_object(req->arena, bytes_of(body)) ?: form;
    for (size_t i = 0; i < pairs.count; i++) {
        const char *pair = pairs.items[i];
        const char *equals = strchrnul(pair, '=');
        const char *value = text_url_decode(req->arena, *equals ? equals + 1 : "", true);

        if (!value || !text_is_utf8(value)) {
            error_set(err, ERR_BAD_REQUEST,
                      "The form is not percent-encoded UTF-8; curl has --data-urlencode");
            return NULL;
        }
        if (*value)
            json_object_setn_new(form, pair, (size_t)(equals - pair), json_string(value));
    }
    return form;
}

/* Its secret stays NULL if the request has no client credentials. */
static bool read_login(struct request *req, const json_t *form, struct client_login *login, struct error *err)
{
    const char *basic = sign_in_credentials(http_header(req->http, "Authorization"), "Basic");
    struct bytes pair;

    *login = (struct client_login){field_text(form, "client_id"), field_text(form, "client_secret"), false,
                                   http_peer(req->http)};
    if (!login->secret && basic) {
        if (!base64_decode(req->arena, basic, &pair) || !strchr(pair.data, ':'))
            return fail(err, ERR_UNAUTHENTICATED, "Basic credentials must be the base64 of CLIENT-ID:SECRET");
        login->secret = strchr(pair.data, ':') + 1;
        login->id = arena_strndup(req->arena, pair.data, strcspn(pair.data, ":"));
        login->is_basic = true;
    }
    return !login->secret || login->id ||
           fail(err, ERR_UNAUTHENTICATED, "client_id is missing: an engine's credential is CLIENT-ID:SECRET");
}

static bool grant(struct request *req, const json_t *form, struct issued_token *token, struct error *err)
{
    const char *type = field_text(form, "grant_type");
    struct client_login login;

    if (!type)
        return fail(err, ERR_BAD_REQUEST,
                    "grant_type is missing: send grant_type=client_credentials in a form");
    if (!read_login(req, form, &login, err))
        return false;
    if (text_equal(type, "client_credentials"))
        return login.secret ? oauth_sign_in(&req->call, &login, token, err)
                            : fail(err, ERR_UNAUTHENTICATED,
                                   "Send client_id and client_secret, in the form or as Basic");
    if (!text_equal(type, TOKEN_EXCHANGE))
        return fail(err, ERR_UNSUPPORTED_GRANT, "grant_type must be client_credentials or " TOKEN_EXCHANGE);

    struct token_exchange exchange = {field_text(form, "subject_token"), field_text(form, "actor_token"),
                                      login.secret ? &login : NULL};
    return exchange.subject_token ? oauth_exchange(&req->call, &exchange, token, err)
                                  : fail(err, ERR_BAD_REQUEST, "subject_token is missing");
}

static bool get_token(struct request *req, struct error *err)
{
    struct issued_token token;

    if (http_query(req->http, "client_secret") || http_query(req->http, "subject_token") ||
        http_query(req->http, "actor_token"))
        return fail(err, ERR_BAD_REQUEST,
                    "A secret must not be in the URL, which proxies log: send it in the body");

    const json_t *form = read_form(req, err);
    if (!form || !grant(req, form, &token, err))
        return false;
    return reply_new_json(req,
                          json_pack("{s:s, s:s, s:I, s:s}", "access_token", token.text, "token_type",
                                    "bearer", "expires_in", (json_int_t)token.lifetime_seconds,
                                    "issued_token_type", "urn:ietf:params:oauth:token-type:access_token"));
}

/* clang-format off */
DEFINE_ROUTES(token_routes,
    {"POST", "/v1/oauth/tokens", get_token, PUBLIC, ROUTE_OAUTH | ROUTE_SECRET},
);
