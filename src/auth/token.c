#include "auth/token.h"

#include <string.h>

#include "base/base64.h"
#include "base/seal.h"

/* {"alg":"HS256","typ":"serac+jwt"}. It is compared as text, so a token never chooses its own algorithm. */
#define HEADER "eyJhbGciOiJIUzI1NiIsInR5cCI6InNlcmFjK2p3dCJ9."

bool token_is_ours(const char *text)
{
    return text_starts_with(text, HEADER);
}

static const char *sign(struct arena *arena, const char *secret_key, struct bytes signed_part)
{
    struct digest key = seal_derive_key(secret_key, "serac tokens");
    struct digest signature = digest_hmac(digest_bytes(&key), signed_part);

    return base64_encode(arena, digest_bytes(&signature));
}

static json_t *write_identity(const struct caller *caller)
{
    return json_pack("{s:s, s:s, s:s*, s:I, s:o*}", "sub", caller->id, "name", caller->name, "sid",
                     caller->secret_id, "gen", (json_int_t)caller->generation, "groups",
                     caller->groups.count ? json_from_strings(caller->groups) : NULL);
}

static struct caller read_identity(struct arena *arena, const json_t *claims)
{
    return (struct caller){.id = field_text(claims, "sub"),
                           .name = field_text(claims, "name"),
                           .secret_id = field_text(claims, "sid"),
                           .generation = json_integer_value(field_get(claims, "gen")),
                           .groups = json_to_strings(arena, field_get(claims, "groups"))};
}

const char *token_issue(struct arena *arena, const struct settings *settings, const struct caller *caller,
                        int64_t expires)
{
    json_auto_t *claims = write_identity(caller);

    json_object_update_new(claims, json_pack("{s:s, s:I, s:I, s:s*, s:o*}", "iss", "serac", "exp",
                                             (json_int_t)expires, "ends", (json_int_t)caller->session_ends,
                                             "via", caller->session_url, "act",
                                             caller->engine ? write_identity(caller->engine) : NULL));

    const char *signed_part =
        arena_printf(arena, HEADER "%s", base64_encode(arena, bytes_of(json_text(arena, claims))));
    return arena_printf(arena, "%s.%s", signed_part,
                        sign(arena, settings->secret_key.items[0], bytes_of(signed_part)));
}

static bool is_signed(struct arena *arena, struct strings keys, const struct jwt *jwt)
{
    for (size_t i = 0; i < keys.count; i++)
        if (digest_texts_equal(jwt->signature, sign(arena, keys.items[i], jwt->signed_part)))
            return true;
    return false;
}

/* A user's token that an engine got with the issuer's own ends with that, and is no session. */
static bool allows_session(const struct issuer_settings *issuer, const struct caller *caller)
{
    if (caller->session_url)
        return issuer->session_seconds && text_equal(caller->session_url, issuer->url);
    return caller->engine || issuer->session_seconds;
}

/* A session ends when the settings stop trusting the issuer that began it. */
static bool check_issuer(struct arena *arena, const struct settings *settings, const struct caller *caller,
                         struct error *err)
{
    const char *signed_in = caller->engine ? caller->engine->id : caller->id;
    const char *issuer = arena_strndup(arena, signed_in, strcspn(signed_in, ":"));

    if (!strchr(signed_in, ':'))
        return true;
    for (size_t i = 0; i < settings->issuer_names.count; i++)
        if (text_equal(settings->issuers[i].name, issuer) && allows_session(&settings->issuers[i], caller))
            return true;
    return fail(err, ERR_UNAUTHENTICATED, "The server's settings no longer allow sessions from issuer %s",
                issuer);
}

bool token_verify(struct arena *arena, const struct settings *settings, const struct jwt *jwt,
                  struct caller *caller, struct error *err)
{
    const json_t *actor = field_get(jwt->claims, "act");

    if (!is_signed(arena, settings->secret_key, jwt))
        return fail(err, ERR_UNAUTHENTICATED, "The token's signature is not valid");
    *caller = read_identity(arena, jwt->claims);
    caller->session_ends = json_integer_value(field_get(jwt->claims, "ends"));
    caller->session_url = field_text(jwt->claims, "via");
    if (actor) {
        struct caller *engine = arena_alloc(arena, sizeof *engine);

        *engine = read_identity(arena, actor);
        caller->engine = engine;
    }
    if (jwt_check_time(jwt, err) && check_issuer(arena, settings, caller, err))
        return true;
    error_set_detail(err, "the token is of %s", caller->name);
    return false;
}
