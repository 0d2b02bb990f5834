#include "auth/issuer.h"

#include <string.h>

#define MAX_REQUESTS 8
#define SERVICE_ACCOUNT "system:serviceaccount:"

static bool check_url(const struct issuer_settings *issuer, const char *field, const char *url,
                      struct error *err)
{
    return !url || provider_check_url(url, err) ||
           fail_within(err, "Invalid setting issuer_%s_%s", issuer->name, field);
}

static bool check_one(const struct issuer_settings *issuer, struct error *err)
{
    bool discovers = issuer->console_client_id || (!issuer->jwks_url && !provider_is_kubernetes(issuer));

    if (!issuer->url || !issuer->audience.count)
        return fail(err, ERR_BAD_REQUEST, "Set issuer_%s_%s", issuer->name, issuer->url ? "audience" : "url");
    return check_url(issuer, "url", discovers ? issuer->url : NULL, err) &&
           check_url(issuer, "jwks_url", issuer->jwks_url, err) &&
           check_url(issuer, "api_url", issuer->api_url, err);
}

bool issuers_check(const struct settings *settings, struct error *err)
{
    for (size_t i = 0; i < settings->issuer_names.count; i++) {
        const struct issuer_settings *issuer = &settings->issuers[i];

        if (!check_one(issuer, err))
            return false;
        for (size_t j = 0; j < i; j++)
            if (text_equal(issuer->url, settings->issuers[j].url))
                return fail(err, ERR_BAD_REQUEST, "Issuers %s and %s have the same url",
                            settings->issuers[j].name, issuer->name);
    }
    return true;
}

void issuer_init(struct issuer *issuer, const struct issuer_settings *settings)
{
    issuer->provider = (struct provider){settings, client_new(MAX_REQUESTS)};
    issuer->keys = key_set_new(&issuer->provider);
}

void issuer_release(struct issuer *issuer)
{
    key_set_free(issuer->keys);
    client_free(issuer->provider.client);
}

const char *issuer_qualify(struct arena *arena, const char *issuer, const char *name)
{
    if (!name || !*name || text_has_control(name) || strlen(issuer) + 1 + strlen(name) > PRINCIPAL_MAX_BYTES)
        return NULL;
    return arena_printf(arena, "%s:%s", issuer, name);
}

/* A claim that may be one string or a list. */
static struct strings claim_strings(struct arena *arena, const json_t *claim)
{
    size_t count = json_is_array(claim) ? json_array_size(claim) : 1;
    struct strings strings = {arena_array(arena, const char *, count), 0};

    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_is_array(claim) ? json_array_get(claim, i) : claim);

        if (text)
            strings.items[strings.count++] = text;
    }
    return strings;
}

static bool check_audience(const struct issuer_settings *settings, struct arena *arena, const struct jwt *jwt,
                           struct error *err)
{
    struct strings audience = claim_strings(arena, field_get(jwt->claims, "aud"));

    for (size_t i = 0; i < audience.count; i++)
        if (strings_contain(settings->audience, audience.items[i]))
            return true;
    return fail(err, ERR_UNAUTHENTICATED, "The token's audience is not among those of issuer_%s_audience",
                settings->name);
}

static bool read_user(const struct issuer_settings *settings, struct arena *arena, const struct jwt *jwt,
                      struct caller *caller, struct error *err)
{
    struct strings groups = claim_strings(arena, jwt_claim(arena, jwt, settings->groups_claim));
    const json_t *verified = field_get(jwt->claims, "email_verified");

    caller->name =
        issuer_qualify(arena, settings->name, json_string_value(jwt_claim(arena, jwt, settings->name_claim)));
    if (!caller->name)
        return fail(err, ERR_UNAUTHENTICATED, "The token has no usable claim '%s'", settings->name_claim);
    if (text_equal(settings->name_claim, "email") &&
        (json_is_false(verified) || text_equal(json_string_value(verified), "false")))
        return fail(err, ERR_UNAUTHENTICATED, "The token's email address is not verified");

    caller->groups.items = groups.items;
    for (size_t i = 0; i < groups.count; i++) {
        const char *role = issuer_qualify(arena, settings->name, groups.items[i]);

        if (role)
            caller->groups.items[caller->groups.count++] = role;
    }
    return true;
}

/* It is "issuer:namespace:account", and has the role "issuer:namespace". */
static bool read_service_account(const struct issuer_settings *settings, struct arena *arena,
                                 const struct jwt *jwt, struct caller *caller, struct error *err)
{
    const char *subject = field_text(jwt->claims, "sub");

    if (subject && text_starts_with(subject, SERVICE_ACCOUNT))
        caller->name = issuer_qualify(arena, settings->name, subject + strlen(SERVICE_ACCOUNT));
    if (!caller->name)
        return fail(err, ERR_UNAUTHENTICATED, "The token is not a service account's");
    strings_add(arena, &caller->groups,
                arena_strndup(arena, caller->name, (size_t)(strrchr(caller->name, ':') - caller->name)));
    return text_split(arena, caller->name, ':').count == 3 ||
           fail(err, ERR_UNAUTHENTICATED, "The token is not a service account's");
}

bool issuer_verify(const struct issuer *issuer, struct arena *arena, const struct jwt *jwt,
                   struct deadline deadline, struct caller *caller, struct error *err)
{
    const struct issuer_settings *settings = issuer->provider.settings;
    bool is_kubernetes = provider_is_kubernetes(settings);

    *caller =
        (struct caller){.generation = ANY_GENERATION, .session_ends = jwt_expiry(jwt), .issuer = settings};
    if (!check_audience(settings, arena, jwt, err) || !jwt_check_time(jwt, err) ||
        !key_set_verify(issuer->keys, jwt, deadline, err) ||
        !(is_kubernetes ? read_service_account : read_user)(settings, arena, jwt, caller, err))
        return false;
    caller->id = caller->name;
    return !is_kubernetes || !settings->token_review ||
           provider_review_token(&issuer->provider, jwt->text, deadline, err);
}
