/* What the error codes of S3 and STS mean for the caller, and what an administrator should check. */
#include <string.h>

#include "storage/s3.h"

#define CHECK_KEY "the store does not know the key; check 'access-key-id'"
#define CHECK_REGION "check 'region' and 'endpoint'"
#define CHECK_CLOCK "the clocks of Serac's host and of the store differ too much; check both"
#define THROTTLED "the store is throttling requests; try again later"
#define BAD_NAME "the store cannot hold a file of that name"
#define FAULTY "the store has a fault; check its health"

struct meaning {
    const char *code;
    enum error_kind kind;
    bool may_pass;
    const char *advice;
};

static const struct meaning meanings[] = {
    {"NoSuchKey", ERR_NOT_FOUND, false, "the file does not exist"},
    {"NoSuchBucket", ERR_UNAVAILABLE, false, "the bucket does not exist; create it, or check the location"},
    {"InvalidBucketName", ERR_BAD_REQUEST, false, "the bucket's name is not valid; check the location"},
    {"KeyTooLongError", ERR_BAD_REQUEST, false, BAD_NAME},
    {"XMinioInvalidObjectName", ERR_BAD_REQUEST, false, BAD_NAME},
    {"InvalidAccessKeyId", ERR_UNAVAILABLE, false, CHECK_KEY},
    {"InvalidClientTokenId", ERR_UNAVAILABLE, false, CHECK_KEY},
    {"SignatureDoesNotMatch", ERR_UNAVAILABLE, false,
     "check 'secret-access-key', and that no proxy changes the request"},
    {"AuthorizationHeaderMalformed", ERR_UNAVAILABLE, false, CHECK_REGION},
    {"IllegalLocationConstraintException", ERR_UNAVAILABLE, false, CHECK_REGION},
    {"InvalidRegion", ERR_UNAVAILABLE, false, CHECK_REGION},
    {"RegionDisabledException", ERR_UNAVAILABLE, false,
     "STS is turned off in this region; check 'sts-endpoint'"},
    {"RequestTimeTooSkewed", ERR_UNAVAILABLE, false, CHECK_CLOCK},
    {"RequestExpired", ERR_UNAVAILABLE, false, CHECK_CLOCK},
    {"PackedPolicyTooLarge", ERR_BAD_REQUEST, false,
     "the table's locations are too many or too long for one credential"},
    {"ValidationError", ERR_UNAVAILABLE, false,
     "check 'role-arn', and that the role allows sessions of 'credential-lifetime-seconds'"},
    {"SlowDown", ERR_OVERLOADED, true, THROTTLED},
    {"SlowDownRead", ERR_OVERLOADED, true, THROTTLED},
    {"SlowDownWrite", ERR_OVERLOADED, true, THROTTLED},
    {"Throttling", ERR_OVERLOADED, true, THROTTLED},
    {"ThrottlingException", ERR_OVERLOADED, true, THROTTLED},
    {"KMS.ThrottlingException", ERR_OVERLOADED, true, THROTTLED},
    {"RequestLimitExceeded", ERR_OVERLOADED, true, THROTTLED},
    {"RequestTimeout", ERR_UNAVAILABLE, true, "the request arrived too slowly; check the network"},
    {"InternalError", ERR_UNAVAILABLE, true, FAULTY},
    {"ServiceUnavailable", ERR_UNAVAILABLE, true, FAULTY},
};

const struct xml *s3_find_refusal(const struct xml *document, long status)
{
    if (document && text_equal(document->name, "Error"))
        return document;

    /* STS wraps its error. A batch delete has one for each key it kept, and may list missing ones too. */
    const struct xml *refusal = xml_child(document, "Error");
    while (refusal && status / 100 == 2 && text_equal(xml_text(refusal, "Code"), "NoSuchKey"))
        refusal = xml_next(refusal, "Error");
    return refusal;
}

static struct meaning meaning_of(const struct s3_storage *s3, const struct s3_call *call, long status,
                                 const char *code)
{
    struct meaning meaning = {.kind = ERR_UNAVAILABLE};

    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (text_equal(meanings[i].code, code))
            return meanings[i];

    if ((code && text_starts_with(code, "KMS.")) ||
        (call->kms_key && (status == 400 || status == 404 || status == 501))) {
        meaning.advice = "check 'sse-kms-key': that the store has that key, that it is enabled, and that "
                         "'endpoint' uses HTTPS";
    } else if (status == 403 || text_equal(code, "AccessDenied")) {
        meaning.kind = s3->session_token ? ERR_FORBIDDEN : ERR_UNAVAILABLE;
        meaning.advice =
            !call->bucket
                ? "check that the keys may call sts:AssumeRole and that 'role-arn' trusts them, with any 'external-id'"
            : s3->session_token ? "the credential has no such permission"
            : s3->kms_key       ? "check the permissions of the warehouse's keys, also for 'sse-kms-key'"
                                : "check the permissions of the warehouse's keys";
    } else if (status == 429) {
        meaning = (struct meaning){.kind = ERR_OVERLOADED, .may_pass = true, .advice = THROTTLED};
    } else if (status / 100 == 3) {
        meaning.advice = "Serac follows no redirect; " CHECK_REGION;
    } else if (status / 100 == 5 && status != 501) {
        meaning.may_pass = true;
        meaning.advice = FAULTY;
    } else {
        meaning.advice = call->bucket
                             ? "check that 'endpoint' is the store's S3 API, with the right scheme and port"
                             : "check that 'sts-endpoint' offers STS";
    }
    return meaning;
}

/* Temporary keys can be withdrawn early, or run out by the store's clock first. */
static bool are_keys_stale(const struct s3_storage *s3, const char *code)
{
    return s3->temporary_keys && code &&
           strings_contain(STRINGS("ExpiredToken", "ExpiredTokenException", "InvalidToken",
                                   "TokenRefreshRequired", "InvalidTokenId", "InvalidAccessKeyId",
                                   "InvalidClientTokenId"),
                           code);
}

/* NULL if the store has put one of Serac's secrets there. */
static const char *repeatable(const struct xml *refusal, const char *name, const struct s3_keys *keys)
{
    const char *text = xml_text(refusal, name);

    if (!text || text_has_control(text) || strstr(text, keys->key.secret))
        return NULL;
    return keys->session_token && strstr(text, keys->session_token) ? NULL : text;
}

bool s3_explain_refusal(const struct s3_storage *s3, const struct s3_keys *keys, const struct s3_call *call,
                        long status, const struct xml *refusal, struct error *err)
{
    const char *code = text_if_word(xml_text(refusal, "Code"));
    const char *region = text_if_word(repeatable(refusal, "Region", keys));
    const char *message = repeatable(refusal, "Message", keys);
    const char *key = status / 100 == 2 ? repeatable(refusal, "Key", keys) : NULL;
    struct meaning meaning = meaning_of(s3, call, status, code);
    BUFFER_AUTO text = {0};

    if (are_keys_stale(s3, code)) {
        renewing_distrust(s3->temporary_keys);
        meaning = (struct meaning){
            code, ERR_UNAVAILABLE, true,
            "the store refuses the keys of Serac's 'identity'; check it, and the host's clock"};
    }
    buffer_printf(&text, "%s answered ", call->bucket ? "S3" : "STS");
    if (code && repeatable(refusal, "Code", keys))
        buffer_add(&text, code);
    else
        buffer_printf(&text, "HTTP %ld", status);
    if (key)
        buffer_printf(&text, " for %.400s", key);
    buffer_printf(&text, ": %s", meaning.advice);
    if (region && !text_equal(region, s3->region))
        buffer_printf(&text, " (the store's region is %s)", region);

    error_set(err, meaning.kind, "%s", buffer_text(&text));
    /* The store's own words can name accounts and roles, so callers do not see them. */
    if (message)
        error_set_detail(err, "%s", message);
    return meaning.may_pass;
}
