#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct {
    unsigned status;
    const char *type;
} kinds[] = {
    [ERR_NONE] = {500, "InternalServerError"},
    [ERR_BAD_REQUEST] = {400, "BadRequestException"},
    [ERR_ILLEGAL_ARGUMENT] = {400, "IllegalArgumentException"},
    [ERR_INVALID_GRANT] = {400, "invalid_grant"},
    [ERR_UNAUTHORIZED_CLIENT] = {400, "unauthorized_client"},
    [ERR_UNSUPPORTED_GRANT] = {400, "unsupported_grant_type"},
    [ERR_UNAUTHENTICATED] = {401, "NotAuthorizedException"},
    [ERR_FORBIDDEN] = {403, "ForbiddenException"},
    [ERR_NOT_FOUND] = {404, "NotFoundException"},
    [ERR_NO_SUCH_WAREHOUSE] = {404, "NoSuchWarehouseException"},
    [ERR_NO_SUCH_NAMESPACE] = {404, "NoSuchNamespaceException"},
    [ERR_NO_SUCH_TABLE] = {404, "NoSuchTableException"},
    [ERR_NO_SUCH_VIEW] = {404, "NoSuchViewException"},
    [ERR_NO_SUCH_FUNCTION] = {404, "NoSuchFunctionException"},
    [ERR_NO_SUCH_PLAN] = {404, "NoSuchPlanIdException"},
    [ERR_NO_SUCH_PLAN_TASK] = {404, "NoSuchPlanTaskException"},
    [ERR_METHOD_NOT_ALLOWED] = {405, "MethodNotAllowedException"},
    [ERR_UNSUPPORTED] = {406, "UnsupportedOperationException"},
    [ERR_ALREADY_EXISTS] = {409, "AlreadyExistsException"},
    [ERR_NAMESPACE_NOT_EMPTY] = {409, "NamespaceNotEmptyException"},
    [ERR_CONFLICT] = {409, "ConflictException"},
    [ERR_COMMIT_FAILED] = {409, "CommitFailedException"},
    [ERR_CURSOR_EXPIRED] = {410, "CursorExpiredException"},
    [ERR_TOO_LARGE] = {413, "RequestTooLargeException"},
    [ERR_UNPROCESSABLE] = {422, "UnprocessableEntityException"},
    [ERR_OVERLOADED] = {429, "TooManyRequestsException"},
    [ERR_INTERNAL] = {500, "InternalServerError"},
    [ERR_STATE_UNKNOWN] = {500, "CommitStateUnknownException"},
    [ERR_UNAVAILABLE] = {503, "ServiceUnavailableException"},
    [ERR_STALE] = {429, "ConcurrentChangeException"},
    [ERR_KEY_USED] = {500, "IdempotencyKeyUsed"},
    [ERR_UNCHANGED] = {500, "Unchanged"},
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list arguments;

    if (err->kind != ERR_NONE)
        return;
    err->kind = kind;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    text_repair_utf8(err->message);
}

void error_prefix(struct error *err, const char *format, ...)
{
    char prefix[512];
    struct error inner = *err;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    err->kind = ERR_NONE;
    error_set(err, inner.kind, "%s: %s", prefix, inner.message);
}

void error_set_detail(struct error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(err->detail, sizeof err->detail, format, arguments);
    va_end(arguments);
}

void error_copy(struct error *err, const struct error *cause)
{
    error_set(err, cause->kind, "%s", cause->message);
    error_set_detail(err, "%s", cause->detail);
}

void error_clear(struct error *err)
{
    err->kind = ERR_NONE;
    err->message[0] = '\0';
    err->detail[0] = '\0';
}

unsigned error_status(enum error_kind kind)
{
    return kinds[kind].status;
}

const char *error_type(enum error_kind kind)
{
    return kinds[kind].type;
}

bool error_is_refusal(enum error_kind kind)
{
    return kinds[kind].status < 500 && kinds[kind].status != 429;
}

enum error_kind error_kind_of_type(const char *type)
{
    for (size_t kind = ERR_NONE + 1; kind < COUNT_OF(kinds); kind++)
        if (text_equal(kinds[kind].type, type))
            return (enum error_kind)kind;
    return ERR_INTERNAL;
}
