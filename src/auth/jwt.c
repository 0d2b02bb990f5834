#include "auth/jwt.h"

#include <math.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"

#define CLOCK_SKEW_SECONDS 60
#define FAR_FUTURE_SECONDS 1e12

static json_t *decode_object(struct arena *arena, const char *encoded)
{
    struct bytes text;

    return base64_decode(arena, encoded, &text) ? json_try_object(arena, text) : NULL;
}

bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt, struct error *err)
{
    struct strings parts = text_split(arena, text, '.');

    *jwt = (struct jwt){.text = text};
    if (parts.count != 3 || !(jwt->header = decode_object(arena, parts.items[0])) ||
        !(jwt->claims = decode_object(arena, parts.items[1])))
        return fail(err, ERR_UNAUTHENTICATED, "The token is not valid");
    jwt->signature = parts.items[2];
    jwt->signed_part = (struct bytes){text, strlen(text) - strlen(jwt->signature) - 1};
    return true;
}

int64_t jwt_expiry(const struct jwt *jwt)
{
    return (int64_t)fmax(0, fmin(json_number_value(field_get(jwt->claims, "exp")), FAR_FUTURE_SECONDS));
}

bool jwt_check_time(const struct jwt *jwt, struct error *err)
{
    const json_t *start = field_get(jwt->claims, "nbf");
    int64_t now = clock_now_ms() / 1000;

    if (!jwt_expiry(jwt))
        return fail(err, ERR_UNAUTHENTICATED, "The token has no expiry");
    if (jwt_expiry(jwt) <= now)
        return fail(err, ERR_UNAUTHENTICATED, "The token has expired");
    return !start ||
           (json_is_number(start) && json_number_value(start) <= (double)(now + CLOCK_SKEW_SECONDS)) ||
           fail(err, ERR_UNAUTHENTICATED, "The token is not valid yet");
}

json_t *jwt_claim(struct arena *arena, const struct jwt *jwt, const char *name)
{
    struct strings path = field_get(jwt->claims, name) ? STRINGS(name) : text_split(arena, name, '.');
    json_t *claim = jwt->claims;

    for (size_t i = 0; i < path.count; i++)
        claim = field_get(claim, path.items[i]);
    return claim;
}
