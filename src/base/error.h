/* Failures: a kind, which decides the HTTP status and the Iceberg type, and a message for the caller. */
#pragma once

#include <stdbool.h>

#include "base/attributes.h"

enum error_kind {
    ERR_NONE,
    ERR_BAD_REQUEST,
    ERR_ILLEGAL_ARGUMENT, /* a 400 that Java clients rethrow as IllegalArgumentException */
    ERR_INVALID_GRANT,    /* these three are OAuth's 400s */
    ERR_UNAUTHORIZED_CLIENT,
    ERR_UNSUPPORTED_GRANT,
    ERR_UNAUTHENTICATED,
    ERR_FORBIDDEN,
    ERR_NOT_FOUND, /* a file, a route, a job: whatever has no kind of its own below */
    ERR_NO_SUCH_WAREHOUSE,
    ERR_NO_SUCH_NAMESPACE,
    ERR_NO_SUCH_TABLE,
    ERR_NO_SUCH_VIEW,
    ERR_NO_SUCH_FUNCTION,
    ERR_NO_SUCH_PLAN,
    ERR_NO_SUCH_PLAN_TASK,
    ERR_METHOD_NOT_ALLOWED,
    ERR_UNSUPPORTED,
    ERR_ALREADY_EXISTS,
    ERR_NAMESPACE_NOT_EMPTY,
    ERR_CONFLICT,
    ERR_COMMIT_FAILED,
    ERR_CURSOR_EXPIRED,
    ERR_TOO_LARGE,
    ERR_UNPROCESSABLE,
    ERR_OVERLOADED, /* no capacity or no time left, and nothing was changed */
    ERR_INTERNAL,
    ERR_STATE_UNKNOWN,
    ERR_UNAVAILABLE, /* the database or a store is down or refuses Serac */
    ERR_STALE,       /* a change was built on a row that has moved since: read it again */
    ERR_KEY_USED,    /* the idempotency key already has an answer */
    ERR_UNCHANGED,   /* a change was rolled back because it had nothing to do */
};

/* Start from `struct error err = {0}`. */
struct error {
    enum error_kind kind;
    char message[1536]; /* valid UTF-8, shown to the caller */
    char detail[512];   /* for the log only */
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_set_detail(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_copy(struct error *err, const struct error *cause);
void error_clear(struct error *err);

static inline bool error_false(void)
{
    return false;
}

/* Records the first failure. Always false, which a macro lets analysers see: write `return fail(...)`. */
#define fail(err, kind, ...) (error_set(err, kind, __VA_ARGS__), error_false())

/* Says where a recorded failure happened: "PREFIX: message". Always false. */
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), error_false())

/* Passes on a failure that was recorded apart, with its detail. Always false. */
#define fail_as(err, cause) (error_copy(err, cause), error_false())

unsigned error_status(enum error_kind kind);
const char *error_type(enum error_kind kind);

/* A 4xx that is the request's own fault, so that sending it again would not help. */
bool error_is_refusal(enum error_kind kind);

/* The kind whose type is `type`, or ERR_INTERNAL. */
enum error_kind error_kind_of_type(const char *type);
