/* Temporary credentials, from STS's AssumeRole with a session policy. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/json.h"
#include "storage/s3.h"

#define MIN_SESSION_NAME 2
#define MAX_SESSION_NAME 64
#define NAME_DIGEST_DIGITS 8

/* A name that STS would refuse is mended. Its digest keeps two such callers apart in CloudTrail. */
static const char *safe_session_name(struct arena *arena, const char *wanted)
{
    if (!wanted)
        return "serac";
    if (strlen(wanted) >= MIN_SESSION_NAME && strlen(wanted) <= MAX_SESSION_NAME &&
        text_has_only(wanted, S3_NAME_PUNCTUATION))
        return wanted;

    struct digest_hex digest = digest_to_hex(digest_sha256(bytes_of(wanted)));
    char *name = arena_printf(arena, "%.*s-%.*s", MAX_SESSION_NAME - 1 - NAME_DIGEST_DIGITS, wanted,
                              NAME_DIGEST_DIGITS, digest.text);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(S3_NAME_PUNCTUATION, *c))
            *c = '_';
    return name;
}

static const char *assume_role_form(const struct s3_storage *s3, struct arena *arena, const char *policy,
                                    const char *session_name)
{
    const struct sigv4_parameter parameters[] = {
        {"Action", "AssumeRole"},
        {"Version", "2011-06-15"},
        {"DurationSeconds", arena_printf(arena, "%" PRId64, s3->lifetime_seconds)},
        {"Policy", policy},
        {"RoleSessionName", safe_session_name(arena, session_name)},
        {"RoleArn", s3->role_arn},
        {"ExternalId", s3->external_id},
    };

    /* There is no external id without a role. */
    return sigv4_query(arena, parameters, COUNT_OF(parameters) - !s3->role_arn - !s3->external_id);
}

static bool is_key_text(const char *text)
{
    return text && *text && !text_has_control(text);
}

bool s3_complete_keys(struct s3_keys *keys, const char *expiration)
{
    if (!is_key_text(keys->key.id) || !is_key_text(keys->key.secret) || !is_key_text(keys->session_token) ||
        !expiration || !clock_parse(expiration, &keys->expires_at_ms))
        return false;
    keys->expires_at_ms -= keys->expires_at_ms % 1000;
    return true;
}

bool s3_read_issued_keys(const struct xml *result, struct s3_keys *keys)
{
    const struct xml *issued = xml_child(result, "Credentials");

    *keys = (struct s3_keys){{xml_text(issued, "AccessKeyId"), xml_text(issued, "SecretAccessKey")},
                             xml_text(issued, "SessionToken")};
    return s3_complete_keys(keys, xml_text(issued, "Expiration"));
}

static bool read_credential(const struct s3_storage *s3, struct arena *arena, const struct s3_call *call,
                            int64_t asked_at_ms, json_t **config, int64_t *expires_at_ms, struct error *err)
{
    struct s3_keys keys;

    if (!s3_read_issued_keys(xml_child(call->result, "AssumeRoleResult"), &keys))
        return s3_fail_malformed(call, err);
    if (keys.expires_at_ms <= asked_at_ms)
        return fail(err, ERR_UNAVAILABLE,
                    "it has expired already; check the clocks of Serac's host and of the store");

    *expires_at_ms = MIN(keys.expires_at_ms, asked_at_ms + s3->advertised_seconds * 1000);
    *config = json_pack("{s:s, s:s, s:s, s:s}", "s3.access-key-id", keys.key.id, "s3.secret-access-key",
                        keys.key.secret, "s3.session-token", keys.session_token,
                        "s3.session-token-expires-at-ms", arena_printf(arena, "%" PRId64, *expires_at_ms));
    return true;
}

bool s3_vend(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
             struct storage_credential *credential, struct deadline deadline, struct error *err)
{
    const struct s3_storage *s3 = s3_of(storage);
    ARENA_AUTO *scratch = arena_new();
    const char *policy = s3_session_policy(s3, scratch, scope->directories, scope->writable, err);
    int64_t asked_at_ms = clock_now_ms();
    json_t *config = NULL;

    if (!policy)
        return false;

    struct s3_call call = {
        .method = "POST",
        .body = bytes_of(assume_role_form(s3, scratch, policy, scope->session_name)),
        .content_type = "application/x-www-form-urlencoded",
        .result_name = "AssumeRoleResponse",
    };
    if (!s3_call(s3, scratch, &call, deadline, err) ||
        !read_credential(s3, scratch, &call, asked_at_ms, &config, &credential->expires_at_ms, err))
        return false;
    credential->config = arena_json(arena, config);
    credential->refresh_key = "client.refresh-credentials-endpoint";
    return true;
}

const struct storage *s3_as_holder(const struct storage *storage, struct arena *arena,
                                   const struct storage_credential *credential)
{
    struct s3_storage *holder = arena_alloc(arena, sizeof *holder);

    *holder = *s3_of(storage);
    holder->base.vends = false;
    holder->temporary_keys = NULL;
    holder->key.id = field_text(credential->config, "s3.access-key-id");
    holder->key.secret = field_text(credential->config, "s3.secret-access-key");
    holder->session_token = field_text(credential->config, "s3.session-token");
    return &holder->base;
}
