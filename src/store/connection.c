#include "store/connection.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/memory.h"

#define MAX_STATEMENTS 256
#define CONNECT_SECONDS 5
#define OUR_REFUSAL "SR001"
#define READ_ONLY "25006"
#define NO_SUCH_STATEMENT "26000"
#define DUPLICATE_STATEMENT "42P05"

static atomic_bool pooler_loses_statements;

struct connection {
    PGconn *pg;
    bool prepares;
    bool warned;
    bool lost_statement; /* so the last one did not run */
    bool prepared[MAX_STATEMENTS];
};

/* A password's unescaped '/' or '@' leaves part of it in another field, which libpq's errors would quote. */
static bool is_misread(const PQconninfoOption *option)
{
    if (!option->val || !*option->val)
        return false;
    if (text_equal(option->keyword, "port"))
        return option->val[strspn(option->val, "0123456789,")];
    return strings_contain(STRINGS("host", "dbname"), option->keyword) && strchr(option->val, '@');
}

bool connection_check_url(const char *url, struct error *err)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool valid = options;

    for (size_t i = 0; valid && text_starts_with(url, "postgres") && options[i].keyword; i++)
        valid = !is_misread(&options[i]);
    PQconninfoFree(options);
    return valid || fail(err, ERR_BAD_REQUEST,
                         "Invalid setting database_url: expected postgresql://USER:PASSWORD@HOST/DATABASE, "
                         "with special characters percent-encoded, or libpq's 'name=value' form");
}

/* A cancelled wait for a standby warns and then succeeds, though a failover could lose the change. */
static void note_warning(void *context, const PGresult *notice)
{
    struct connection *connection = context;

    if (text_equal(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING"))
        connection->warned = true;
}

static void fail_unreachable(const PGconn *pg, struct error *err)
{
    error_set(err, ERR_UNAVAILABLE, "Cannot connect to the database");
    error_set_detail(err, "%.*s", (int)strcspn(PQerrorMessage(pg), "\n"), PQerrorMessage(pg));
}

struct connection *connection_open(const char *url, bool prepares, struct deadline deadline,
                                   struct error *err)
{
    char seconds[16];

    snprintf(seconds, sizeof seconds, "%d", MIN(CONNECT_SECONDS, deadline_left_ms(deadline) / 1000 + 1));

    /* The URL overrides what comes before it. */
    const char *names[] = {"connect_timeout",
                           "fallback_application_name",
                           "keepalives_idle",
                           "target_session_attrs",
                           "dbname",
                           "client_encoding",
                           NULL};
    const char *values[] = {seconds, "serac", "30", "read-write", url, "UTF8", NULL};
    struct connection *connection = memory_zeroed(sizeof *connection);

    connection->pg = memory_require(PQconnectdbParams(names, values, true));
    connection->prepares = prepares;
    if (PQstatus(connection->pg) != CONNECTION_OK || PQsetnonblocking(connection->pg, true) != 0) {
        fail_unreachable(connection->pg, err);
        connection_close(connection);
        return NULL;
    }
    PQsetNoticeReceiver(connection->pg, note_warning, connection);
    return connection;
}

void connection_close(struct connection *connection)
{
    if (connection)
        PQfinish(connection->pg);
    free(connection);
}

bool connection_is_dead(const struct connection *connection)
{
    return poll(&(struct pollfd){.fd = PQsocket(connection->pg), .events = POLLIN}, 1, 0) != 0;
}

static bool await_result(PGconn *pg, struct deadline deadline)
{
    for (;;) {
        int unsent = PQflush(pg);

        if (unsent < 0)
            return false;
        if (!unsent && !PQisBusy(pg))
            return true;

        struct pollfd server = {.fd = PQsocket(pg), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        int ready = poll(&server, 1, deadline_left_ms(deadline));

        if (ready == 0 || (ready < 0 && errno != EINTR) || !PQconsumeInput(pg))
            return false;
    }
}

static void fail_refused(const PGresult *result, struct error *err)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (text_equal(state, OUR_REFUSAL)) {
        error_set(err, error_kind_of_type(PQresultErrorField(result, PG_DIAG_MESSAGE_HINT)), "%s", message);
    } else if (text_equal(state, "23505") || text_equal(state, "40001") || text_equal(state, "40P01")) {
        /* A taken name, a serialisation failure or a deadlock: a fresh look gives the right answer. */
        error_set(err, ERR_STALE, "Another request changed the same object");
    } else {
        /* Class 42 is a missing right or object, which waiting does not cure. */
        error_set(err, state && text_starts_with(state, "42") ? ERR_INTERNAL : ERR_UNAVAILABLE,
                  "The database refused a statement");
        error_set_detail(err, "%s: %s", state, message);
    }
}

static void clear_result(void *result)
{
    PQclear(result);
}

/* Reads to the end: a statement's rows come before its transaction commits, which can still fail. */
static enum outcome collect(struct connection *connection, struct db db, struct rows *rows, struct error *err)
{
    PGresult *last = NULL;

    while (await_result(connection->pg, db.deadline)) {
        PGresult *result = PQgetResult(connection->pg);

        if (result) {
            arena_defer(db.arena, clear_result, result);
            last = result;
            continue;
        }
        if (!last || PQstatus(connection->pg) != CONNECTION_OK)
            break;
        if (PQresultStatus(last) != PGRES_FATAL_ERROR) {
            *rows = (struct rows){last, (size_t)PQntuples(last)};
            return OUTCOME_DONE;
        }
        if (!text_equal(PQresultErrorField(last, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR"))
            break;

        const char *state = PQresultErrorField(last, PG_DIAG_SQLSTATE);

        fail_refused(last, err);
        connection->lost_statement =
            text_equal(state, NO_SUCH_STATEMENT) || text_equal(state, DUPLICATE_STATEMENT);
        /* The server has turned read-only, and new connections may find the one that has not. */
        return text_equal(state, READ_ONLY) ? OUTCOME_UNSENT : OUTCOME_REFUSED;
    }
    if (deadline_passed(db.deadline))
        error_set(err, ERR_UNAVAILABLE, "The database did not answer in time");
    else
        fail_unreachable(connection->pg, err);
    return OUTCOME_LOST;
}

/* Named after its text: behind a pooler, other replicas prepare theirs on the same connection. */
static int number_of(struct statement *statement)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int last_number;

    if (!statement->number) {
        LOCKED(&mutex);
        if (!statement->number) {
            snprintf(statement->name, sizeof statement->name, "serac_%.16s",
                     digest_to_hex(digest_sha256(bytes_of(statement->sql))).text);
            statement->number = ++last_number;
        }
    }
    assert(statement->number < MAX_STATEMENTS);
    return statement->number;
}

static enum outcome run(struct connection *connection, struct db db, struct statement *statement,
                        struct strings parameters, struct rows *rows, struct error *err)
{
    PGconn *pg = connection->pg;
    int count = (int)parameters.count;
    int number = connection->prepares && !pooler_loses_statements && !statement->plan_each_time
                     ? number_of(statement)
                     : 0;
    const char *name = statement->name;

    connection->lost_statement = false;
    if (number && !connection->prepared[number]) {
        /* A failure to send shows when the result is collected. */
        PQsendPrepare(pg, name, statement->sql, count, NULL);

        enum outcome outcome = collect(connection, db, rows, err);
        if (outcome != OUTCOME_DONE)
            return outcome == OUTCOME_LOST ? OUTCOME_UNSENT : outcome;
        connection->prepared[number] = true;
    }

    connection->warned = false;
    if (number)
        PQsendQueryPrepared(pg, name, count, parameters.items, NULL, NULL, 0);
    else
        PQsendQueryParams(pg, statement->sql, count, NULL, parameters.items, NULL, NULL, 0);

    enum outcome outcome = collect(connection, db, rows, err);
    if (outcome != OUTCOME_DONE || !connection->warned)
        return outcome;
    error_set(err, ERR_UNAVAILABLE, "The database warned about a statement; its log says why");
    return OUTCOME_LOST;
}

enum outcome connection_run(struct connection *connection, struct db db, struct statement *statement,
                            struct strings parameters, struct rows *rows, struct error *err)
{
    enum outcome outcome = run(connection, db, statement, parameters, rows, err);

    if (!connection->lost_statement)
        return outcome;
    if (!atomic_exchange(&pooler_loses_statements, true))
        LOG(LEVEL_WARNING,
            "a pooler loses prepared statements, so they are now off; set database_prepared_statements = false");
    error_clear(err);
    return run(connection, db, statement, parameters, rows, err);
}

bool connection_run_script(struct connection *connection, struct db db, const char *sql, struct rows *rows,
                           struct error *err)
{
    PQsendQuery(connection->pg, sql);
    return collect(connection, db, rows, err) == OUTCOME_DONE;
}
