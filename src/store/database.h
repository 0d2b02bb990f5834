/* A bounded pool of connections to PostgreSQL. Each statement borrows one and is its own transaction. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/text.h"

struct database;

/* Opens nothing. The settings must outlive it. */
MUST_CHECK struct database *database_new(const struct settings *settings, struct error *err);
void database_free(struct database *database);

/* Whether PostgreSQL answered the last statement that was tried. No round trip. */
bool database_answers(const struct database *database);

/* For place_find, with which nearly every request begins. */
struct batcher *database_lookups(const struct database *database);

/* Sets the pool's metrics. */
void database_measure(struct database *database);

/* What each call into the store needs. Its results live in the arena. */
struct db {
    struct database *database;
    struct arena *arena;
    struct deadline deadline;
};

/* Always static. */
struct statement {
    const char *sql;
    bool plan_each_time; /* its best plan depends on its parameters */
    atomic_int number;
    char name[24];
};

struct rows {
    struct pg_result *result;
    size_t count;
};

/* For a statement that is harmless to repeat, which happens if its connection breaks. `rows` may be NULL. */
MUST_CHECK bool db_query(struct db db, struct statement *statement, struct strings parameters,
                         struct rows *rows, struct error *err);

/*
 * Sends a statement at most once, and gives it time of its own. ERR_STATE_UNKNOWN if it was sent and no
 * answer came; after any other failure it had no effect.
 */
MUST_CHECK bool db_write(struct db db, struct statement *statement, struct strings parameters,
                         struct rows *rows, struct error *err);
