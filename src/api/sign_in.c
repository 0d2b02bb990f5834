/* How a browser signs in. Engines use the token route. */
#include "api/reply.h"
#include "auth/code_flow.h"
#include "base/json.h"

/* Anybody can make Serac wait for an issuer. That must leave room for requests and for key fetches. */
#define MOST_AT_ONCE 4

static bool list_ways(struct request *req, struct error *err UNUSED)
{
    const struct settings *settings = req->api->catalog->settings;
    json_t *issuers = json_array();

    for (size_t i = 0; i < settings->issuer_names.count; i++)
        if (settings->issuers[i].console_client_id)
            json_array_append_new(issuers, json_string(settings->issuers[i].name));
    return reply_new_json(req,
                          json_pack("{s:b, s:b, s:o}", "required", !req->api->is_dev, "client-credentials",
                                    settings->secret_key.count > 0, "issuers", issuers));
}

static void leave(void *api)
{
    ((struct api *)api)->issuer_calls--;
}

/* The place is held until the arena is freed. */
static bool enter(struct request *req, struct arena *place, const char **issuer, struct error *err)
{
    arena_defer(place, leave, req->api);
    if (++req->api->issuer_calls > MOST_AT_ONCE)
        return fail(err, ERR_OVERLOADED, "Too many sign-ins are waiting for their issuers");
    return request_segment(req, "{issuer}", issuer, err);
}

static bool begin(struct request *req, struct error *err)
{
    ARENA_AUTO *place = arena_new();
    const char *issuer;

    return enter(req, place, &issuer, err) &&
           reply_new_json(
               req, code_flow_begin(req->api->catalog->sign_in, place, issuer, req->call.deadline, err));
}

static bool read_grant(const json_t *body, struct code_grant *grant, struct error *err)
{
    *grant = (struct code_grant){0};
    if (field_get(body, "refresh-token"))
        return fields_only(body, (const char *[]){"refresh-token", NULL}, err) &&
               field_string(body, "refresh-token", &grant->refresh_token, err);
    return fields_only(body, (const char *[]){"code", "code-verifier", "redirect-uri", NULL}, err) &&
           field_string(body, "code", &grant->code, err) &&
           field_string(body, "code-verifier", &grant->verifier, err) &&
           field_string(body, "redirect-uri", &grant->redirect_uri, err);
}

static bool redeem(struct request *req, struct error *err)
{
    ARENA_AUTO *place = arena_new();
    struct code_grant grant;
    const char *issuer;

    return read_grant(req->body, &grant, err) && enter(req, place, &issuer, err) &&
           reply_new_json(req, code_flow_redeem(req->api->catalog->sign_in, place, issuer, grant,
                                                req->call.deadline, err));
}

/* clang-format off */
DEFINE_ROUTES(sign_in_routes,
    {"GET", MANAGEMENT_PATH "/sign-in", list_ways, PUBLIC},
    {"GET", MANAGEMENT_PATH "/sign-in/{issuer}", begin, PUBLIC},
    {"POST", MANAGEMENT_PATH "/sign-in/{issuer}", redeem, PUBLIC, ROUTE_JSON | ROUTE_SECRET},
);
