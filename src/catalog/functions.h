/* Changing SQL functions. Their metadata is in the database, so they have no files. */
#pragma once

#include "catalog/catalog.h"
#include "store/functions.h"

#define FUNCTION_MAX_BYTES (1 << 20)

/* Creates or replaces the function at the place, and checks the caller's right to. */
MUST_CHECK bool function_put(struct call *call, const struct place *place, json_t *metadata,
                             struct function_row *stored, struct error *err);

MUST_CHECK bool function_drop(struct call *call, const struct place *place, struct error *err);
