/* What a node's refusal means. WebHDFS answers 403 to nearly everything, so the exception's name decides. */
#include <string.h>

#include "base/json.h"
#include "storage/webhdfs.h"

#define BELOW_FILE "a part of the path is a file"
#define DENIED "HDFS denied access; check the permissions of Serac's user below the warehouse's locations"
#define STANDBY "no name node is active; check that 'name-nodes' lists them all"
#define STALE_TOKEN "HDFS no longer takes Serac's delegation token"
#define EXISTS "the file exists already"
#define THROTTLED "HDFS is throttling or still starting; try again later"
#define QUOTA "an HDFS quota is used up; raise it or free some space"
#define UNHEALTHY "check the health of the name nodes and data nodes"

/* The first match wins. Some exceptions arrive wrapped in others, and show only in the message. */
static const struct refusal {
    const char *exception;
    const char *words;
    enum webhdfs_verdict verdict;
    enum error_kind kind;
    const char *meaning;
} refusals[] = {
    {"StandbyException", NULL, WEBHDFS_STANDBY, ERR_OVERLOADED, STANDBY},
    {"ObserverRetryOnActiveException", NULL, WEBHDFS_STANDBY, ERR_OVERLOADED, STANDBY},
    {"SecurityException", "StandbyException", WEBHDFS_STANDBY, ERR_OVERLOADED, STANDBY},
    {"SecurityException", "RetriableException", WEBHDFS_TRY_AGAIN, ERR_OVERLOADED, THROTTLED},
    {"SecurityException", "InvalidToken", WEBHDFS_STALE_TOKEN, ERR_UNAVAILABLE, STALE_TOKEN},
    {"InvalidToken", NULL, WEBHDFS_STALE_TOKEN, ERR_UNAVAILABLE, STALE_TOKEN},
    {"SecurityException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE,
     "HDFS does not accept Serac's identity; check 'user' or 'principal'"},
    {"FileNotFoundException", NULL, WEBHDFS_REFUSED, ERR_NOT_FOUND, "the file does not exist"},
    {"ParentNotDirectoryException", NULL, WEBHDFS_REFUSED, ERR_BAD_REQUEST, BELOW_FILE},
    {"AccessControlException", "Permission denied", WEBHDFS_REFUSED, ERR_UNAVAILABLE, DENIED},
    {"AccessControlException", "is not a directory)", WEBHDFS_REFUSED, ERR_NOT_FOUND, BELOW_FILE},
    {"AccessControlException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE, DENIED},
    {"FileAlreadyExistsException", NULL, WEBHDFS_FILE_EXISTS, ERR_UNAVAILABLE, EXISTS},
    {"AlreadyBeingCreatedException", NULL, WEBHDFS_FILE_EXISTS, ERR_UNAVAILABLE, EXISTS},
    {"RecoveryInProgressException", NULL, WEBHDFS_FILE_EXISTS, ERR_UNAVAILABLE, EXISTS},
    {"PathIsNotEmptyDirectoryException", NULL, WEBHDFS_REFUSED, ERR_BAD_REQUEST,
     "it is a directory that holds files"},
    {"RetriableException", NULL, WEBHDFS_TRY_AGAIN, ERR_OVERLOADED, THROTTLED},
    {"SafeModeException", NULL, WEBHDFS_TRY_AGAIN, ERR_OVERLOADED,
     "the name node is in safe mode, and takes no changes until it leaves it"},
    {"NSQuotaExceededException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE, QUOTA},
    {"DSQuotaExceededException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE, QUOTA},
    {"QuotaByStorageTypeExceededException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE, QUOTA},
    {"MaxDirectoryItemsExceededException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE,
     "the directory is full; see dfs.namenode.fs-limits.max-directory-items"},
    {"PathComponentTooLongException", NULL, WEBHDFS_REFUSED, ERR_BAD_REQUEST,
     "a name is longer than dfs.namenode.fs-limits.max-component-length"},
    {"InvalidPathException", NULL, WEBHDFS_REFUSED, ERR_BAD_REQUEST, "HDFS does not allow that path"},
    {"IllegalArgumentException", "user.name", WEBHDFS_REFUSED, ERR_UNAVAILABLE,
     "HDFS does not allow the name in 'user'"},
    {"IllegalArgumentException", NULL, WEBHDFS_REFUSED, ERR_UNAVAILABLE,
     "HDFS did not understand the request; check that it is Hadoop 3"},
};

static const struct refusal *find_refusal(const char *exception, const char *message)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (text_equal(refusals[i].exception, exception) &&
            (!refusals[i].words || (message && strstr(message, refusals[i].words))))
            return &refusals[i];
    return NULL;
}

/* The sign-in filter and proxies answer in HTML. */
static enum webhdfs_verdict explain_status(long status, struct error *err)
{
    if (status == 429 || status == 503) {
        error_set(err, ERR_OVERLOADED, THROTTLED " (status %ld)", status);
        return WEBHDFS_TRY_AGAIN;
    }
    if (status >= 500) {
        error_set(err, ERR_UNAVAILABLE, "HDFS failed (status %ld); " UNHEALTHY, status);
        return WEBHDFS_SILENT;
    }
    if (status == 401 || status == 403)
        error_set(err, ERR_UNAVAILABLE,
                  "HDFS refused the sign-in (status %ld); a cluster with Kerberos needs 'principal' and "
                  "'keytab', and clocks that agree",
                  status);
    else
        webhdfs_fail_malformed(err);
    return WEBHDFS_REFUSED;
}

enum webhdfs_verdict webhdfs_explain_refusal(long status, struct bytes body, const char *secret,
                                             struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const json_t *remote = field_get(json_try_object(arena, body), "RemoteException");
    const char *exception = text_if_word(field_text(remote, "exception"));
    const char *message = field_text(remote, "message");
    const struct refusal *known = find_refusal(exception, message);

    if (!exception)
        return explain_status(status, err);
    /* A stack trace follows the first line. */
    if (message && !(secret && strstr(message, secret)))
        error_set_detail(err, "%s: %.*s", exception, (int)strcspn(message, "\n"), message);
    if (known) {
        error_set(err, known->kind, "%s", known->meaning);
        return known->verdict;
    }

    /* A lost block, a broken pipeline and a want of live data nodes are all plain IOExceptions. */
    error_set(err, ERR_UNAVAILABLE, "HDFS failed (%s); " UNHEALTHY, exception);
    return WEBHDFS_TRY_AGAIN;
}
