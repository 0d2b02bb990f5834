/* A warehouse, ready for use. A replica keeps each one until its revision changes. */
#pragma once

#include "catalog/catalog.h"
#include "store/place.h"
#include "store/warehouses.h"

#define PLANNING_MODE "scan-planning-mode"

struct warehouse {
    const char *revision;
    const char *location; /* as the administrator spelt it */
    struct strings roots; /* canonical; the location first */
    const struct storage *storage;
    const char *planning_mode; /* NULL leaves it to clients */
};

/* "client" or "server", from any letter case; NULL for other text, and for NULL. */
const char *planning_mode_named(const char *text);

/* From the JSON that the management API takes, secrets included. It lives in the arena. */
MUST_CHECK struct warehouse *warehouse_from_json(const struct catalog *catalog, struct arena *arena,
                                                 const json_t *definition, struct error *err);

/* The one that holds a place. ERR_UNAVAILABLE if this replica's settings do not allow it to be used. */
MUST_CHECK const struct warehouse *warehouse_open(struct call *call, const struct place *place,
                                                  struct error *err);

/* Its definition's canonical roots. */
MUST_CHECK bool warehouse_roots(struct arena *arena, const json_t *definition, struct strings *roots,
                                struct error *err);

/* Whether a canonical location lies strictly below one of its roots. */
bool warehouse_holds(const struct warehouse *warehouse, const char *location);

/* The secret fields of its `storage`, in the arena. `*key` is the index of the `secret_key` that fits. */
MUST_CHECK json_t *warehouse_unseal(const struct catalog *catalog, struct arena *arena,
                                    const struct warehouse_row *row, size_t *key, struct error *err);

/* Needs a `secret_key`. */
const char *warehouse_seal(const struct catalog *catalog, struct arena *arena, const char *warehouse_id,
                           const json_t *secrets);
