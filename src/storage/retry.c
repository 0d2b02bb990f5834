#include "storage/retry.h"

#include <string.h>

#define MAX_ATTEMPTS 4
#define FIRST_BACK_OFF_MS 100

bool retry(retry_attempt *attempt, void *context, struct deadline deadline, struct error *err)
{
    for (int attempts = 1;; attempts++) {
        struct error cause = {0};
        enum outcome outcome = attempt(context, deadline, &cause);

        if (outcome == SUCCEEDED)
            return true;
        if (outcome == MAY_PASS && attempts < MAX_ATTEMPTS) {
            deadline_back_off(deadline, FIRST_BACK_OFF_MS << (attempts - 1));
            if (!deadline_passed(deadline))
                continue;
        }
        return fail_as(err, &cause);
    }
}

enum outcome retry_after_silence(const char *advice, struct error *err)
{
    const struct error cause = *err;

    if (strstr(cause.message, "certificate"))
        advice =
            "check that its certificate is for that host name, and that Serac knows its authority ('ca-certificate')";
    else if (strstr(cause.message, "SSL"))
        advice =
            "check that it speaks HTTPS on that port, and that Serac knows its authority ('ca-certificate')";
    error_clear(err);
    error_set(err, cause.kind, "%s; %s", cause.message, advice);
    error_set_detail(err, "%s", cause.detail);
    return cause.kind == ERR_UNAVAILABLE ? MAY_PASS : FAILED;
}

enum outcome retry_after_failed_send(bool downloads, bool (*fail_malformed)(struct error *err),
                                     const char *advice, struct error *err)
{
    if (err->kind != ERR_TOO_LARGE)
        return retry_after_silence(advice, err);
    error_clear(err);
    if (downloads)
        error_set(err, ERR_TOO_LARGE, "the file is larger than allowed");
    else
        fail_malformed(err);
    return FAILED;
}
