#include "auth/key_set.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"

#define LEAST_FETCH_GAP_MS 5000
#define FETCH_MS 5000
#define REFRESH_MS ((int64_t)5 * 60 * 1000)
#define RETRY_REFRESH_MS ((int64_t)60 * 1000) /* each try holds up a request, though there are keys */
#define USABLE_MS ((int64_t)24 * 60 * 60 * 1000)
#define LEAST_RSA_BITS 2048
#define MAX_KEYS_TRIED 8

struct key_set {
    const struct provider *provider;
    pthread_mutex_t mutex;
    pthread_cond_t fetched;
    bool fetching;
    json_t *keys; /* never changed, only replaced */
    struct deadline next_fetch;
    struct deadline refresh;
    struct deadline fresh_until; /* after an idle spell, nobody goes ahead of the refresh */
    struct deadline usable_until;
    struct error failure; /* of the last fetch */
};

/* No HS256, whose key would be the public one, and no "none". */
static const struct algorithm {
    const char *name;
    const char *key_type;
    const char *curve;
} algorithms[] = {
    {"RS256", "RSA"},         {"RS384", "RSA"},         {"RS512", "RSA"},
    {"PS256", "RSA"},         {"PS384", "RSA"},         {"PS512", "RSA"},
    {"ES256", "EC", "P-256"}, {"ES384", "EC", "P-384"}, {"ES512", "EC", "P-521"},
};

struct key_set *key_set_new(const struct provider *provider)
{
    struct key_set *set = memory_zeroed(sizeof *set);

    set->provider = provider;
    pthread_mutex_init(&set->mutex, NULL);
    pthread_cond_init(&set->fetched, NULL);
    return set;
}

void key_set_free(struct key_set *set)
{
    json_decref(set->keys);
    pthread_cond_destroy(&set->fetched);
    pthread_mutex_destroy(&set->mutex);
    free(set);
}

/* Called with the mutex, which it lets go of meanwhile. */
static void fetch(struct key_set *set)
{
    ARENA_AUTO *arena = arena_new();
    struct error failure = {0};

    set->fetching = true;
    pthread_mutex_unlock(&set->mutex);

    json_t *keys = provider_fetch_keys(set->provider, arena, deadline_in_ms(FETCH_MS), &failure);
    if (!keys)
        LOG(LEVEL_WARNING, "an issuer failed", LOG_TEXT("error", failure.message),
            LOG_TEXT("detail", failure.detail));

    pthread_mutex_lock(&set->mutex);
    set->fetching = false;
    set->failure = failure;
    set->next_fetch = deadline_in_ms(LEAST_FETCH_GAP_MS);
    set->refresh = deadline_in_ms(keys ? REFRESH_MS : RETRY_REFRESH_MS);
    if (keys) {
        json_decref(set->keys);
        set->keys = json_incref(keys);
        set->fresh_until = deadline_in_ms(REFRESH_MS + 2 * (int64_t)FETCH_MS);
        set->usable_until = deadline_in_ms(USABLE_MS);
    }
    pthread_cond_broadcast(&set->fetched);
}

struct loan {
    struct key_set *set;
    json_t *keys;
};

/* Under the mutex: jansson's count does not order one thread's reads before another's free. */
static void give_back(struct loan *loan)
{
    LOCKED(&loan->set->mutex);
    json_decref(loan->keys);
}

/* A new reference, for a loan. With `want_newer`, the present ones did not serve. */
static json_t *current_keys(struct key_set *set, bool want_newer, struct deadline deadline, struct error *err)
{
    LOCKED(&set->mutex);
    want_newer = want_newer || deadline_passed(set->failure.kind ? set->usable_until : set->fresh_until);

    if (!set->fetching && (want_newer || deadline_passed(set->refresh)) && deadline_passed(set->next_fetch))
        fetch(set);
    while (want_newer && set->fetching && deadline_wait(deadline, &set->fetched, &set->mutex))
        continue;
    if (!deadline_passed(set->usable_until))
        return json_incref(set->keys);
    if (set->failure.kind)
        *err = set->failure;
    error_set(err, ERR_OVERLOADED, "Timed out waiting for an issuer's keys");
    return NULL;
}

static bool absent_or(const json_t *key, const char *field, const char *value)
{
    return !field_get(key, field) || text_equal(field_text(key, field), value);
}

static bool suits(const json_t *key, const struct algorithm *algorithm, const char *key_id)
{
    return (!key_id || text_equal(field_text(key, "kid"), key_id)) &&
           text_equal(field_text(key, "kty"), algorithm->key_type) && absent_or(key, "use", "sig") &&
           absent_or(key, "alg", algorithm->name) &&
           (!algorithm->curve || text_equal(field_text(key, "crv"), algorithm->curve));
}

static bool is_signed_by(json_t *key, const struct jwt *jwt)
{
    cjose_jwk_t *imported = cjose_jwk_import_json((cjose_header_t *)key, NULL);
    cjose_jws_t *signature = cjose_jws_import(jwt->text, strlen(jwt->text), NULL);
    bool valid = imported && signature &&
                 (cjose_jwk_get_kty(imported, NULL) != CJOSE_JWK_KTY_RSA ||
                  cjose_jwk_get_keysize(imported, NULL) >= LEAST_RSA_BITS) &&
                 cjose_jws_verify(signature, imported, NULL);

    cjose_jws_release(signature);
    if (imported)
        cjose_jwk_release(imported);
    /* libpq and curl would take a leftover for an error of their own. */
    ERR_clear_error();
    return valid;
}

static bool is_signed(const json_t *keys, const struct algorithm *algorithm, const struct jwt *jwt)
{
    size_t tried = 0;
    size_t index;
    json_t *key;

    json_array_foreach (keys, index, key)
        if (suits(key, algorithm, field_text(jwt->header, "kid")) && ++tried <= MAX_KEYS_TRIED &&
            is_signed_by(key, jwt))
            return true;
    return false;
}

bool key_set_verify(struct key_set *set, const struct jwt *jwt, struct deadline deadline, struct error *err)
{
    const struct algorithm *algorithm = NULL;

    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (text_equal(field_text(jwt->header, "alg"), algorithms[i].name))
            algorithm = &algorithms[i];
    if (!algorithm || field_get(jwt->header, "crit"))
        return fail(err, ERR_UNAUTHENTICATED, "The token's algorithm is not accepted: use RSA or ECDSA");

    CLEANUP(give_back) struct loan present = {set, current_keys(set, false, deadline, err)};
    if (!present.keys || is_signed(present.keys, algorithm, jwt))
        return present.keys;

    CLEANUP(give_back) struct loan newer = {set, current_keys(set, true, deadline, err)};
    return (newer.keys && newer.keys != present.keys && is_signed(newer.keys, algorithm, jwt)) ||
           fail(err, ERR_UNAUTHENTICATED, "The token's signature is not valid");
}
