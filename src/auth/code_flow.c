#include "auth/code_flow.h"

#include "auth/provider.h"
#include "base/json.h"

static const struct provider *find_provider(struct sign_in *sign_in, const char *name, struct error *err)
{
    const struct provider *provider = sign_in_provider(sign_in, name);

    if (provider && provider->settings->console_client_id)
        return provider;
    error_set(err, ERR_NOT_FOUND, "No issuer of that name has a console_client_id");
    return NULL;
}

json_t *code_flow_begin(struct sign_in *sign_in, struct arena *arena, const char *issuer_name,
                        struct deadline deadline, struct error *err)
{
    const struct provider *provider = find_provider(sign_in, issuer_name, err);
    const char *url =
        provider ? provider_endpoint(provider, arena, "authorization_endpoint", deadline, err) : NULL;

    return url ? json_pack("{s:s, s:s, s:s}", "authorization-endpoint", url, "client-id",
                           provider->settings->console_client_id, "scope", provider->settings->console_scope)
               : NULL;
}

static const char *form_of(struct arena *arena, const struct issuer_settings *settings,
                           struct code_grant grant)
{
    const char *fields[][2] = {
        {"grant_type", grant.code ? "authorization_code" : "refresh_token"},
        {"client_id", settings->console_client_id},
        {"client_secret", settings->console_client_secret},
        {"code", grant.code},
        {"code_verifier", grant.verifier},
        {"redirect_uri", grant.redirect_uri},
        {"refresh_token", grant.refresh_token},
    };
    struct buffer *form = buffer_in(arena);

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!fields[i][1])
            continue;
        buffer_printf(form, "%s%s=", i ? "&" : "", fields[i][0]);
        buffer_add_url_encoded(form, fields[i][1], "");
    }
    return buffer_text(form);
}

/* Some issuers' access tokens are opaque, or for another audience. The ID token may then do. */
static const char *accepted_token(struct sign_in *sign_in, struct arena *arena, const json_t *tokens,
                                  struct error *err)
{
    const char *access = field_text(tokens, "access_token") ?: "";
    const char *identity = field_text(tokens, "id_token");
    struct error of_access = {0}, of_identity = {0};
    struct caller caller;

    if (sign_in_verify(sign_in, arena, access, &caller, &of_access))
        return access;
    if (identity && sign_in_verify(sign_in, arena, identity, &caller, &of_identity))
        return identity;

    /* A token that could not be checked has not been refused. */
    if (of_access.kind != ERR_UNAUTHENTICATED)
        *err = of_access;
    else if (identity && of_identity.kind != ERR_UNAUTHENTICATED)
        *err = of_identity;
    else
        error_set(err, ERR_UNAUTHENTICATED, "Serac cannot accept the issuer's access token: %s%s%s",
                  of_access.message, identity ? ". Nor its ID token: " : "", of_identity.message);
    return NULL;
}

json_t *code_flow_redeem(struct sign_in *sign_in, struct arena *arena, const char *issuer_name,
                         struct code_grant grant, struct deadline deadline, struct error *err)
{
    const struct provider *provider = find_provider(sign_in, issuer_name, err);
    const json_t *tokens =
        provider
            ? provider_ask_tokens(provider, arena, form_of(arena, provider->settings, grant), deadline, err)
            : NULL;
    const char *token = tokens ? accepted_token(sign_in, arena, tokens, err) : NULL;

    return token ? json_pack("{s:s, s:s*}", "token", token, "refresh-token",
                             field_text(tokens, "refresh_token"))
                 : NULL;
}
