/* A function's metadata. The rest of it is a row among the tables, which place_find gives. */
#pragma once

#include "store/change.h"
#include "store/place.h"

struct function_row {
    const char *uuid;
    const char *metadata; /* JSON */
};

/* Each is ERR_STALE if the function has changed since the place was found. */
MUST_CHECK bool store_get_function(struct db db, const struct place *place, struct function_row *found,
                                   struct error *err);
MUST_CHECK bool store_put_function(struct change *change, const struct place *place,
                                   const struct function_row *function, struct error *err);
MUST_CHECK bool store_drop_function(struct change *change, const struct place *place, struct error *err);
