/* Serac's own access token: from a key or the metadata server, then perhaps as another service account. */
#include "base/json.h"
#include "storage/gcs.h"
#include "storage/token_call.h"

struct source {
    const struct gcs_storage *gcs;
    struct client *client; /* its own, so that a slow store delays no renewal */
    const struct gcs_key *key;
    const char *metadata_url;
};

static bool fetch_with_key(const struct source *source, struct arena *arena, struct renewable *fresh,
                           struct deadline deadline, struct error *err)
{
    const char *assertion = gcs_key_assertion(source->key, arena, err);

    if (!assertion)
        return false;

    const struct client_header header = {"Content-Type", FORM_CONTENT_TYPE};
    const char *form = token_form(
        arena, STRINGS("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion", assertion));
    const struct token_call call = {
        source->client,
        {"POST", source->key->token_endpoint.url, &header, 1, bytes_of(form), .ca_pem = source->gcs->ca_pem},
        .peer = "Google's token service",
        .advice =
            "check that the key in 'service-account-key' and its account are enabled, and the host's clock",
        .secret = assertion,
    };
    return token_call_oauth(&call, arena, fresh, deadline, err);
}

static bool fetch_from_metadata(const struct source *source, struct arena *arena, struct renewable *fresh,
                                struct deadline deadline, struct error *err)
{
    const struct client_header header = {"Metadata-Flavor", "Google"};
    const char *url = arena_printf(arena, "%s/computeMetadata/v1/instance/service-accounts/default/token?%s",
                                   source->metadata_url, token_form(arena, STRINGS("scopes", GCS_SCOPE)));
    const struct token_call call = {
        source->client,
        {"GET", url, &header, 1},
        .peer = "Google's metadata server",
        .advice = "check that the pod or the instance has a service account",
    };

    return token_call_oauth(&call, arena, fresh, deadline, err);
}

/* Replaces the token with one of the warehouse's own service account. */
static bool impersonate(const struct source *source, struct arena *arena, struct renewable *token,
                        struct deadline deadline, struct error *err)
{
    const struct gcs_storage *gcs = source->gcs;
    const char *own = json_string_value(token->value);
    const struct client_header headers[] = {
        {"Authorization", arena_printf(arena, "Bearer %s", own)},
        {"Content-Type", "application/json"},
    };
    const char *url = arena_printf(arena, "%s/v1/projects/-/serviceAccounts/%s:generateAccessToken",
                                   gcs->iam_endpoint.url, gcs->impersonated);
    const char *body = arena_printf(arena, "{\"scope\":[\"" GCS_SCOPE "\"],\"lifetime\":\"%ds\"}",
                                    (int)gcs->lifetime_seconds);
    const struct token_call call = {
        source->client,
        {"POST", url, headers, COUNT_OF(headers), bytes_of(body), .ca_pem = gcs->ca_pem},
        .peer = "Google's IAM",
        .advice =
            "check that Serac has roles/iam.serviceAccountTokenCreator on the account in 'impersonate', "
            "and that its tokens may last 'credential-lifetime-seconds'",
        .secret = own,
    };
    const json_t *reply = token_call_json(&call, arena, deadline, err);
    const char *text = field_text(reply, "accessToken");
    const char *expiry = field_text(reply, "expireTime");

    token->value = field_get(reply, "accessToken");
    return reply && ((text && *text && !text_has_control(text) && expiry &&
                      clock_parse(expiry, &token->expires_at_ms)) ||
                     token_call_fail_malformed(&call, err));
}

static bool fetch(const void *context, struct arena *arena, struct renewable *fresh, struct deadline deadline,
                  struct error *err)
{
    const struct source *source = context;

    return (source->key ? fetch_with_key : fetch_from_metadata)(source, arena, fresh, deadline, err) &&
           (!source->gcs->impersonated || impersonate(source, arena, fresh, deadline, err));
}

void gcs_use_identity(struct gcs_storage *gcs, const struct gcs_key *key, const char *metadata_url)
{
    struct arena *arena = gcs->base.arena;
    struct source *source = arena_alloc(arena, sizeof *source);

    *source = (struct source){gcs, client_in(arena, 1), key, metadata_url};
    gcs->own_token = renewing_in(arena, fetch, source);
}

bool gcs_token(const struct gcs_storage *gcs, struct arena *arena, struct gcs_token *token,
               struct deadline deadline, struct error *err)
{
    struct renewable current;

    *token = (struct gcs_token){gcs->holder_token};
    if (gcs->holder_token)
        return true;
    if (!renewing_get(gcs->own_token, arena, &current, deadline, err))
        return fail_within(err, "Serac has no token for GCS");
    *token = (struct gcs_token){json_string_value(current.value), current.expires_at_ms};
    return true;
}
