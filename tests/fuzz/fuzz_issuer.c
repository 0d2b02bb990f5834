/*
 * Tokens of an OIDC provider and of Kubernetes, and those issuers' replies. The parts are a token's header,
 * its claims, and a script of replies. The target signs the token with a key that a reply lists as OWN_KEY.
 *
 * words: src/auth/{issuer,jwt,key_set,provider}.c
 */
#include <cjose/cjose.h>
#include <openssl/err.h>

#include "auth/sign_in.h"
#include "base/base64.h"
#include "stand_ins.h"

#define OWN_KEY "\"x\":\"OWN_KEY\""
#define CLUSTER "cluster.test"

static const char *own_token_path;

static const char *own_token_file(const char *path UNUSED)
{
    return own_token_path;
}

static const cjose_jwk_t *own_key(void)
{
    static cjose_jwk_t *key;

    if (!key)
        key = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
    return key;
}

static const char *own_coordinates(void)
{
    static char text[128];

    if (!*text) {
        char *exported = cjose_jwk_to_json(own_key(), false, NULL);
        json_auto_t *key = json_loads(exported, 0, NULL);

        snprintf(text, sizeof text, "\"x\":\"%s\",\"y\":\"%s\"", field_text(key, "x"), field_text(key, "y"));
        free(exported);
    }
    return text;
}

/* True if a reply has it. */
static bool insert_own_key(struct arena *arena, struct input script)
{
    bool found = false;

    for (struct bytes *part = script.parts; part && part < script.parts + script.count; part++) {
        const char *mark = strstr(part->data, OWN_KEY);

        if (mark)
            *part = bytes_of(arena_printf(arena, "%.*s%s%s", (int)(mark - part->data), part->data,
                                          own_coordinates(), mark + strlen(OWN_KEY)));
        found |= mark != NULL;
    }
    return found;
}

/* NULL if the header asks for what the key cannot do. */
static const char *signed_token(struct arena *arena, json_t *header, struct bytes claims)
{
    if (!text_equal(field_text(header, "alg"), "ES256"))
        return NULL;

    cjose_jws_t *signature =
        cjose_jws_sign(own_key(), header, (const uint8_t *)claims.data, claims.length, NULL);
    const char *text = NULL;

    text = signature && cjose_jws_export(signature, &text, NULL) ? arena_strdup(arena, text) : NULL;
    cjose_jws_release(signature);
    ERR_clear_error();
    return text;
}

static struct peer_reply check_request(struct arena *arena UNUSED, const struct peer_request *request)
{
    REQUIRE(text_equal(request->scheme, "https") ||
                strings_contain(STRINGS("localhost", "127.0.0.1", "[::1]"), request->host),
            "keys travel in the clear from %s", request->sent->url);
    for (size_t i = 0; i < request->sent->header_count; i++)
        REQUIRE(!text_equal(request->sent->headers[i].name, "Authorization") ||
                    text_equal(request->host, CLUSTER),
                "Serac's own token goes to %s", request->sent->url);
    return (struct peer_reply){0};
}

static void check_caller(struct arena *arena, const struct caller *caller, const json_t *claims)
{
    const char *prefix = arena_printf(arena, "%s:", caller->issuer->name);
    struct strings names = caller->groups;

    REQUIRE(text_equal(field_text(claims, "iss"), caller->issuer->url), "another issuer's token is accepted");
    REQUIRE(json_number_value(field_get(claims, "exp")) * 1000 > START_MS, "an expired token is accepted");
    REQUIRE(strstr(json_text(arena, field_get(claims, "aud")), "\"serac\""), "another audience is accepted");
    REQUIRE(!caller->is_admin && !caller->engine && text_equal(caller->id, caller->name), "more than a user");
    strings_add(arena, &names, caller->name);
    for (size_t i = 0; i < names.count; i++)
        REQUIRE(text_starts_with(names.items[i], prefix) && !text_has_control(names.items[i]) &&
                    strlen(names.items[i]) <= PRINCIPAL_MAX_BYTES,
                "'%s' is no name of issuer %s", names.items[i], caller->issuer->name);
}

static bool signs_in(struct sign_in *sign_in, const char *token, const json_t *claims)
{
    ARENA_AUTO *arena = arena_new();
    struct error err = {0};
    struct caller caller;

    if (fuzz_outcome(sign_in_verify(sign_in, arena, token, &caller, &err), &err))
        check_caller(arena, &caller, claims);
    REQUIRE(!err.kind || err.kind == ERR_UNAUTHENTICATED || err.kind == ERR_UNAVAILABLE, "a %u: %s",
            error_status(err.kind), err.message);
    return !err.kind;
}

FUZZ_TARGET(issuer)
{
    struct issuer_settings issuers[] = {
        {"corp", "https://corp.test", STRINGS("serac"), "oidc", "email", "realm.groups",
         .token_file = "/token"},
        {"k8s", "https://" CLUSTER, STRINGS("serac"), "kubernetes", .api_url = "https://" CLUSTER,
         .token_file = "/token", .token_review = true},
    };
    const struct settings settings = {.issuer_names = STRINGS("corp", "k8s"),
                                      .issuers = issuers,
                                      .side_cache_bytes = 1 << 20,
                                      .request_timeout_seconds = 30};
    struct bytes header = input_part(input, 0), claims = input_part(input, 1);
    const char *token = signed_token(arena, fuzz_json(arena, header), claims);
    const char *signature = token ? strrchr(token, '.') + 1 : base64_encode(arena, header);
    const json_t *claimed = fuzz_json(arena, bytes_without_bom(claims));

    own_token_path = stand_in_file(arena, bytes_of("token"));
    stand_ins = (struct stand_ins){check_request, input_from(input, 2), .file = own_token_file};

    bool lists_key = insert_own_key(arena, stand_ins.script);
    struct sign_in *sign_in = sign_in_new(&settings);
    bool accepted = token && signs_in(sign_in, token, claimed);
    REQUIRE(!accepted || lists_key, "a token is accepted without its key");

    /* The same meaning in other bytes, which were never signed. */
    const char *forged =
        arena_printf(arena, "%s.%s.%s", base64_encode(arena, header),
                     base64_encode(arena, bytes_of(arena_printf(arena, " %s", claims.data))), signature);
    REQUIRE(!signs_in(sign_in, forged, claimed), "a forged token is accepted: %s", forged);
    sign_in_free(sign_in);
    return accepted;
}
