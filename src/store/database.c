#include "store/database.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/metrics.h"
#include "store/batch.h"
#include "store/connection.h"

#define LEAST_WRITE_MS 5000

/* A statement that had less time than this, and ran out of it, says nothing about the database. */
#define FAIR_CHANCE_MS 1000

struct database {
    const struct settings *settings;
    struct batcher *lookups;
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    atomic_bool is_silent;
    size_t borrowed;
    size_t idle_count;
    struct connection *idle[]; /* a stack, so that few server processes stay warm */
};

struct database *database_new(const struct settings *settings, struct error *err)
{
    if (!settings->database_url) {
        error_set(err, ERR_BAD_REQUEST, "Set database_url, such as postgresql://serac@localhost/serac");
        return NULL;
    }
    if (!connection_check_url(settings->database_url, err))
        return NULL;

    struct database *database =
        memory_zeroed(sizeof *database + (size_t)settings->database_pool_size * sizeof(struct connection *));

    database->settings = settings;
    database->lookups = batcher_new();
    pthread_mutex_init(&database->mutex, NULL);
    pthread_cond_init(&database->returned, NULL);
    return database;
}

static void close_idle(struct database *database)
{
    LOCKED(&database->mutex);
    while (database->idle_count)
        connection_close(database->idle[--database->idle_count]);
}

void database_free(struct database *database)
{
    close_idle(database);
    batcher_free(database->lookups);
    pthread_cond_destroy(&database->returned);
    pthread_mutex_destroy(&database->mutex);
    free(database);
}

struct batcher *database_lookups(const struct database *database)
{
    return database->lookups;
}

bool database_answers(const struct database *database)
{
    return !database->is_silent;
}

void database_measure(struct database *database)
{
    LOCKED(&database->mutex);
    metric_set(METRIC_DATABASE_CONNECTIONS, LABELS("in_use"), (double)database->borrowed);
    metric_set(METRIC_DATABASE_CONNECTIONS, LABELS("idle"), (double)database->idle_count);
    metric_set(METRIC_DATABASE_CONNECTIONS_LIMIT, NO_LABELS, (double)database->settings->database_pool_size);
}

/* The right to one connection. `*connection` is NULL if none is open. */
static bool borrow(struct db db, struct connection **connection, struct error *err)
{
    struct database *database = db.database;
    size_t size = (size_t)database->settings->database_pool_size;

    LOCKED(&database->mutex);
    if (database->borrowed == size) {
        int64_t started_us = clock_monotonic_us();

        while (database->borrowed == size &&
               deadline_wait(db.deadline, &database->returned, &database->mutex))
            continue;
        metric_time(METRIC_DATABASE_WAITS, NO_LABELS, started_us);
    }
    if (database->borrowed == size)
        return fail(err, ERR_OVERLOADED, "Timed out waiting for a database connection");
    database->borrowed++;
    *connection = database->idle_count ? database->idle[--database->idle_count] : NULL;
    return true;
}

static void give_back(struct database *database, struct connection *connection)
{
    LOCKED(&database->mutex);
    if (connection)
        database->idle[database->idle_count++] = connection;
    database->borrowed--;
    pthread_cond_signal(&database->returned);
}

static enum outcome attempt(struct db db, struct connection **connection, bool writes,
                            struct statement *statement, struct strings parameters, struct rows *rows,
                            struct error *err)
{
    const struct settings *settings = db.database->settings;

    if (!*connection)
        *connection =
            connection_open(settings->database_url, settings->database_prepared_statements, db.deadline, err);
    if (!*connection)
        return OUTCOME_UNSENT;
    if (writes)
        db.deadline = deadline_in_ms(MAX(deadline_left_ms(db.deadline), LEAST_WRITE_MS));

    enum outcome outcome = connection_run(*connection, db, statement, parameters, rows, err);
    if (outcome == OUTCOME_UNSENT || outcome == OUTCOME_LOST) {
        /* Whatever broke this one has probably broken the rest. */
        close_idle(db.database);
        connection_close(*connection);
        *connection = NULL;
    }
    return outcome;
}

static enum outcome run(struct db db, bool writes, struct statement *statement, struct strings parameters,
                        struct rows *rows, struct error *err)
{
    struct connection *connection;
    struct rows unwanted;

    rows = rows ? rows : &unwanted;
    if (deadline_passed(db.deadline))
        error_set(err, ERR_OVERLOADED, "The request ran out of time");
    if (err->kind || !borrow(db, &connection, err))
        return OUTCOME_UNSENT;
    if (writes && connection && connection_is_dead(connection)) {
        connection_close(connection);
        connection = NULL;
    }

    int64_t started_us = clock_monotonic_us();
    bool has_fair_chance = deadline_left_ms(db.deadline) >= FAIR_CHANCE_MS;
    bool was_pooled = connection;
    enum outcome outcome = attempt(db, &connection, writes, statement, parameters, rows, err);
    bool may_repeat = outcome == OUTCOME_UNSENT || (outcome == OUTCOME_LOST && !writes);

    if (may_repeat && was_pooled && !deadline_passed(db.deadline)) {
        error_clear(err);
        outcome = attempt(db, &connection, writes, statement, parameters, rows, err);
    }
    if (connection || has_fair_chance)
        db.database->is_silent = !connection;
    give_back(db.database, connection);

    bool failed = err->kind && error_status(err->kind) >= 500 && err->kind != ERR_KEY_USED &&
                  err->kind != ERR_UNCHANGED;
    metric_time(METRIC_DATABASE_STATEMENTS, LABELS(writes ? "change" : "query", failed ? "error" : "ok"),
                started_us);
    return outcome;
}

bool db_query(struct db db, struct statement *statement, struct strings parameters, struct rows *rows,
              struct error *err)
{
    return run(db, false, statement, parameters, rows, err) == OUTCOME_DONE;
}

bool db_write(struct db db, struct statement *statement, struct strings parameters, struct rows *rows,
              struct error *err)
{
    enum outcome outcome = run(db, true, statement, parameters, rows, err);

    if (outcome == OUTCOME_LOST)
        err->kind = ERR_STATE_UNKNOWN;
    return outcome == OUTCOME_DONE;
}
