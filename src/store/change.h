/* A change to the catalog: one transaction, with its events and its idempotency record. */
#pragma once

#include <jansson.h>

#include "store/query.h"

struct idempotency_record {
    const char *key; /* NULL if the request has none */
    const char *fingerprint;
    const char *outcome;
};

struct change {
    struct db db;
    const char *id;          /* a UUID; NULL means a random one */
    const char *incarnation; /* of the database when the change was decided, or NULL; any other refuses it */
    const char *caller_id;
    const char *caller_name;
    const char *engine_name; /* that acts for the caller, or NULL */
    struct idempotency_record idempotency;
    json_t *events; /* NULL, or in the arena */
    bool *landed;   /* set when it has; may be NULL */
};

/* `scope` is the ids from the warehouse down to the object. Takes `detail` over. */
void change_add_event(struct change *change, const char *kind, struct strings scope, json_t *detail);

/* Of the last event's object, which has moved. */
void change_add_former_scope(struct change *change, struct strings scope);

#define CHANGE_SQL(call) "SELECT serac." call ", serac.log_change($1) FROM serac.begin_change($1)"

/*
 * Runs a CHANGE_SQL statement, whose own parameters begin at $2. After ERR_STATE_UNKNOWN it may have landed;
 * after any other failure it has not. One that would change nothing succeeds without landing.
 */
MUST_CHECK bool change_apply(struct change *change, struct statement *statement, struct strings parameters,
                             struct error *err);

/*
 * Records the outcome of a request that changed nothing, unless its key has one: then `*earlier` is that
 * record, and otherwise its key is NULL.
 */
MUST_CHECK bool change_settle(const struct change *change, struct idempotency_record *earlier,
                              struct error *err);

/*
 * For a request that found its work done already: waits until what it read can outlive a failover. ERR_STALE
 * if there may have been one since, and otherwise ERR_STATE_UNKNOWN.
 */
MUST_CHECK bool change_await_standbys(const struct change *change, struct error *err);

/* Whether a change with this id has landed, as far back as events are kept. */
MUST_CHECK bool change_find(struct db db, const char *id, bool *found, struct error *err);
