#include "auth/sign_in.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "auth/issuer.h"
#include "auth/token.h"
#include "base/digest.h"
#include "base/kept.h"
#include "base/memory.h"

/* After this long, an issuer's token meets its present keys again, and Kubernetes' review. */
#define REVERIFY_MS 10000

struct sign_in {
    const struct settings *settings;
    struct digest admin_token;
    struct cache *verified;
    struct issuer issuers[];
};

struct verifying {
    struct sign_in *sign_in;
    const char *token;
    struct deadline deadline;
};

struct sign_in *sign_in_new(const struct settings *settings)
{
    struct sign_in *sign_in =
        memory_zeroed(sizeof *sign_in + settings->issuer_names.count * sizeof(struct issuer));

    sign_in->settings = settings;
    if (settings->admin_token)
        sign_in->admin_token = digest_sha256(bytes_of(settings->admin_token));
    sign_in->verified = cache_new(settings->side_cache_bytes / 2);
    for (size_t i = 0; i < settings->issuer_names.count; i++)
        issuer_init(&sign_in->issuers[i], &settings->issuers[i]);
    return sign_in;
}

void sign_in_free(struct sign_in *sign_in)
{
    for (size_t i = 0; i < sign_in->settings->issuer_names.count; i++)
        issuer_release(&sign_in->issuers[i]);
    cache_free(sign_in->verified);
    free(sign_in);
}

void sign_in_measure(struct sign_in *sign_in)
{
    cache_measure(sign_in->verified, "tokens");
}

const struct provider *sign_in_provider(const struct sign_in *sign_in, const char *name)
{
    for (size_t i = 0; i < sign_in->settings->issuer_names.count; i++)
        if (text_equal(name, sign_in->settings->issuers[i].name))
            return &sign_in->issuers[i].provider;
    return NULL;
}

const char *sign_in_credentials(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);

    if (!authorization || strncasecmp(authorization, scheme, length) != 0 || authorization[length] != ' ')
        return NULL;
    return authorization + length + strspn(authorization + length, " ");
}

static bool verify_foreign(const struct verifying *verifying, struct arena *arena, const struct jwt *jwt,
                           struct caller *caller, struct error *err)
{
    const struct settings *settings = verifying->sign_in->settings;
    const char *claimed = field_text(jwt->claims, "iss");

    for (size_t i = 0; i < settings->issuer_names.count; i++)
        if (text_equal(claimed, settings->issuers[i].url))
            return issuer_verify(&verifying->sign_in->issuers[i], arena, jwt, verifying->deadline, caller,
                                 err);
    return fail(err, ERR_UNAUTHENTICATED, "The token's issuer is not in the server's settings: %.200s",
                claimed ? claimed : "it names none");
}

static const void *verify(void *context, struct arena *arena, struct cache_item *item, struct error *err)
{
    const struct verifying *verifying = context;
    struct caller *caller = arena_alloc(arena, sizeof *caller);
    bool is_ours = token_is_ours(verifying->token);
    struct jwt jwt;

    if (!jwt_parse(arena, verifying->token, &jwt, err) ||
        !(is_ours ? token_verify(arena, verifying->sign_in->settings, &jwt, caller, err)
                  : verify_foreign(verifying, arena, &jwt, caller, err)))
        return NULL;
    item->bytes += 8 * strlen(verifying->token);
    item->expires_at_ms = MIN(jwt_expiry(&jwt) * 1000, is_ours ? INT64_MAX : clock_now_ms() + REVERIFY_MS);
    return caller;
}

bool sign_in_verify(struct sign_in *sign_in, struct arena *arena, const char *token, struct caller *caller,
                    struct error *err)
{
    struct digest digest = digest_sha256(bytes_of(token));
    struct verifying verifying = {sign_in, token,
                                  deadline_in_ms(sign_in->settings->request_timeout_seconds * 1000)};
    const struct caller *verified = &CALLER_ADMIN;
    int64_t began = clock_now_ms() / 1000;

    if (!sign_in->settings->admin_token || !digest_equal(digest, sign_in->admin_token))
        verified = kept_get(sign_in->verified, arena, digest_to_hex(digest).text,
                            (struct keeper){verify, &verifying}, verifying.deadline, err);
    /* It may have joined a verification that began in time. */
    if (verified && verified->issuer && verified->session_ends <= began)
        return fail(err, ERR_UNAUTHENTICATED, "The token has expired");
    if (verified)
        *caller = *verified;
    return verified;
}
