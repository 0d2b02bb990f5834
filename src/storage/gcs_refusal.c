/* What Cloud Storage's refusals mean, and what to do about them. */
#include <string.h>

#include "base/json.h"
#include "storage/gcs.h"

#define THROTTLED "the store is throttling requests; try again later"
#define BILLING "check the billing account of the bucket's project"
#define KMS "check that the bucket's Cloud KMS key exists and is enabled"
#define HELD "the bucket's retention policy or a hold protects the file"

struct meaning {
    enum error_kind kind;
    enum outcome outcome;
    const char *advice;
};

/* A 400 or a 403 that is no lack of permission. The first match wins. */
static const struct {
    const char *reason;
    const char *words; /* a part of the message, where the reason alone does not tell */
    struct meaning meaning;
} reasons[] = {
    {"rateLimitExceeded", NULL, {ERR_OVERLOADED, MAY_PASS, THROTTLED}},
    {"userRateLimitExceeded", NULL, {ERR_OVERLOADED, MAY_PASS, THROTTLED}},
    {"quotaExceeded", NULL, {ERR_UNAVAILABLE, FAILED, "a quota of the project is used up; raise it"}},
    {"accountDisabled", NULL, {ERR_UNAVAILABLE, FAILED, BILLING}},
    {"userProjectAccountProblem", NULL, {ERR_UNAVAILABLE, FAILED, BILLING}},
    {"retentionPolicyNotMet", NULL, {ERR_UNAVAILABLE, FAILED, HELD}},
    {"objectUnderActiveHold", NULL, {ERR_UNAVAILABLE, FAILED, HELD}},
    {"forbidden", "' is under active ", {ERR_UNAVAILABLE, FAILED, HELD}},
    {"forbidden",
     "scope(s) are not authorized",
     {ERR_UNAVAILABLE, FAILED, "give the instance the cloud-platform access scope"}},
    {"sslRequired", NULL, {ERR_UNAVAILABLE, FAILED, "'endpoint' must begin with https://"}},
    {"cloudKmsBadKey", NULL, {ERR_UNAVAILABLE, FAILED, KMS}},
    {"cloudKmsDisabledKey", NULL, {ERR_UNAVAILABLE, FAILED, KMS}},
    {"cloudKmsDecryptionKeyNotFound", NULL, {ERR_UNAVAILABLE, FAILED, KMS}},
    {"cloudKmsEncryptionKeyNotFound", NULL, {ERR_UNAVAILABLE, FAILED, KMS}},
};

static struct meaning lasting(enum error_kind kind, const char *advice)
{
    return (struct meaning){kind, FAILED, advice};
}

/* A missing bucket and a missing object have the same status and reason. */
static struct meaning meaning_of_absence(const struct gcs_call *call, const char *words)
{
    if (words && text_starts_with(words, "The specified bucket does not exist"))
        return lasting(ERR_UNAVAILABLE, "the bucket does not exist; create it, or check the location");
    return call->names_object ? lasting(ERR_NOT_FOUND, "the file does not exist")
                              : lasting(ERR_UNAVAILABLE, "check that the bucket exists, and 'endpoint'");
}

static struct meaning meaning_of(const struct gcs_storage *gcs, const struct gcs_call *call, long status,
                                 const char *reason, const char *words)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (reason && text_equal_ignoring_case(reasons[i].reason, reason) &&
            (!reasons[i].words || (words && strstr(words, reasons[i].words))))
            return reasons[i].meaning;

    if (status == 404)
        return meaning_of_absence(call, words);
    if (status == 403 && gcs->holder_token)
        return lasting(ERR_FORBIDDEN, "the credential has no such permission");
    if (status == 403)
        return lasting(ERR_UNAVAILABLE,
                       "check that Serac's service account has roles/storage.objectUser on the bucket");
    if (status == 401)
        return (struct meaning){ERR_UNAVAILABLE, gcs->holder_token ? FAILED : MAY_PASS,
                                "the store refuses the token; check that the service account is enabled"};
    if (status == 408)
        return (struct meaning){ERR_UNAVAILABLE, MAY_PASS,
                                "the request arrived too slowly; check the network"};
    if (status == 429)
        return (struct meaning){ERR_OVERLOADED, MAY_PASS, THROTTLED};
    if (status / 100 == 5 && status != 501)
        return (struct meaning){ERR_UNAVAILABLE, MAY_PASS, "the store has a fault; try again later"};
    if (status / 100 == 3)
        return lasting(ERR_UNAVAILABLE, "Serac follows no redirect; check 'endpoint'");
    return lasting(ERR_UNAVAILABLE,
                   "check 'endpoint' and the bucket's name, and that requesters do not pay for it");
}

static const char *unless_it_has_token(const struct gcs_call *call, const char *text)
{
    return text && !strstr(text, call->token) ? text : NULL;
}

enum outcome gcs_explain_refusal(const struct gcs_storage *gcs, const struct gcs_call *call, long status,
                                 struct bytes body, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const json_t *refusal = field_get(json_try_object(arena, body), "error");
    const json_t *first = json_array_get(field_get(refusal, "errors"), 0);
    const char *reason = text_if_word(unless_it_has_token(call, field_text(first, "reason")));

    /* Downloads are refused in plain text. */
    const char *words = unless_it_has_token(call, refusal ? field_text(refusal, "message")
                                                          : arena_strndup(arena, body.data, body.length));
    struct meaning meaning = meaning_of(gcs, call, status, reason, words);

    if (status == 401 && !gcs->holder_token)
        renewing_distrust(gcs->own_token);
    error_set(err, meaning.kind, "GCS answered HTTP %ld%s%s: %s", status, reason ? " " : "",
              reason ? reason : "", meaning.advice);
    /* The store's own words can name accounts, so callers do not see them. */
    if (words && !text_has_control(words) && text_is_utf8(words))
        error_set_detail(err, "%s", words);
    return meaning.outcome;
}
