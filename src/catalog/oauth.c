#include "catalog/oauth.h"

#include <string.h>
#include <sys/param.h>

#include "auth/issuer.h"
#include "auth/token.h"
#include "catalog/find.h"
#include "store/principals.h"

/* Checks that the call's caller is in good standing, and binds it to that standing. */
static bool admit(struct call *call, struct error *err)
{
    struct place server;

    if (call->caller.is_admin)
        return fail(err, ERR_INVALID_GRANT, "admin_token does not expire, and cannot be exchanged");
    if (!catalog_find(call, (struct name){0}, &server, err))
        return false;
    call->caller.generation = call->caller.rights->generation;
    return true;
}

static bool admit_client(struct call *call, const struct client_login *login, struct error *err)
{
    return clients_verify(call->catalog->clients, call_db(call), login, &call->caller, err) &&
           admit(call, err);
}

static bool admit_bearer(struct call *call, const char *token, struct error *err)
{
    return sign_in_verify(call->catalog->sign_in, call->arena, token, &call->caller, err) && admit(call, err);
}

static bool issue(struct call *call, struct issued_token *token, struct error *err)
{
    const struct settings *settings = call->catalog->settings;
    int64_t now = (clock_now_ms() + 999) / 1000;
    int64_t expires = MIN(now + settings->token_lifetime_seconds,
                          call->caller.session_ends ? call->caller.session_ends : INT64_MAX);

    if (!settings->secret_key.count)
        return fail(err, ERR_BAD_REQUEST, "The server has no secret_key, so it issues no tokens");
    if (expires <= now)
        return fail(err, ERR_UNAUTHENTICATED, "The session has ended: sign in with its issuer again");
    *token = (struct issued_token){token_issue(call->arena, settings, &call->caller, expires), expires - now};
    return true;
}

bool oauth_sign_in(struct call *call, const struct client_login *login, struct issued_token *token,
                   struct error *err)
{
    return admit_client(call, login, err) && issue(call, token, err);
}

/* An issuer's token ends when the issuer says, unless the settings allow a longer session. */
static bool extend_session(struct caller *caller, struct error *err)
{
    const struct issuer_settings *issuer = caller->issuer;

    if (!issuer)
        return true;
    caller->session_ends = MAX(caller->session_ends, clock_now_ms() / 1000 + issuer->session_seconds);
    caller->session_url = issuer->url;
    return issuer->session_seconds ||
           fail(err, ERR_INVALID_GRANT, "Renew this token with its issuer, or set issuer_%s_session_seconds",
                issuer->name);
}

/* Serac's own token has a user's whole name. An engine's assertion has only the engine's name for it. */
static bool find_user(struct call *call, const struct jwt *subject, struct caller *user, struct error *err)
{
    const char *issuer = call->caller.rights->user_issuer;
    bool is_ours = token_is_ours(subject->text);
    const char *name = field_text(subject->claims, is_ours ? "name" : "sub");
    struct principal_row row = {0};

    if (name && issuer && is_ours)
        name =
            text_starts_with(name, arena_printf(call->arena, "%s:", issuer)) ? strchr(name, ':') + 1 : NULL;
    if (name && !issuer && !strchr(name, ':') && !store_find_principal(call_db(call), name, &row, err))
        return false;
    user->id = issuer ? issuer_qualify(call->arena, issuer, name) : row.id;
    user->name = issuer ? user->id : name;
    if (user->id)
        return true;
    if (!name || issuer)
        return fail(err, ERR_INVALID_GRANT, "The subject_token names no usable user in 'sub'");
    return fail(err, ERR_INVALID_GRANT, "No built-in principal is named %s, and %s has no user-issuer", name,
                call->caller.name);
}

/* The subject is the engine's word, and needs no signature. Nothing but a name is taken from it. */
static bool act_for(struct call *call, const struct jwt *subject, struct error *err)
{
    struct caller *engine = arena_alloc(call->arena, sizeof *engine);
    struct caller user = {.generation = ANY_GENERATION,
                          .session_ends = call->caller.session_ends,
                          .session_url = call->caller.session_url,
                          .engine = engine};

    if (call->caller.engine || !call->caller.rights->trusted_engine)
        return fail(err, ERR_UNAUTHORIZED_CLIENT, "%s is not a trusted engine, so it cannot act for a user",
                    call->caller.name);
    if (!find_user(call, subject, &user, err))
        return false;
    *engine = call->caller;
    engine->groups = (struct strings){0};
    call->caller = user;
    return admit(call, err);
}

static bool is_callers_own(const struct call *call, const struct jwt *subject)
{
    return token_is_ours(subject->text) && !field_get(subject->claims, "act") &&
           text_equal(field_text(subject->claims, "name"), call->caller.name);
}

bool oauth_exchange(struct call *call, const struct token_exchange *exchange, struct issued_token *token,
                    struct error *err)
{
    struct jwt subject;

    if (!exchange->login && !exchange->actor_token)
        return admit_bearer(call, exchange->subject_token, err) && extend_session(&call->caller, err) &&
               issue(call, token, err);

    /* Java renews an expired token so, with its client's secret. An end user's must stay that user's. */
    return (exchange->login ? admit_client(call, exchange->login, err)
                            : admit_bearer(call, exchange->actor_token, err)) &&
           jwt_parse(call->arena, exchange->subject_token, &subject, err) &&
           ((exchange->login && is_callers_own(call, &subject)) || act_for(call, &subject, err)) &&
           issue(call, token, err);
}
