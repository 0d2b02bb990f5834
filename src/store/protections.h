/* Protection against drops. The database itself enforces it. */
#pragma once

#include "store/change.h"
#include "store/place.h"

/* Of the innermost object at the place. */
MUST_CHECK bool store_set_protection(struct change *change, const struct place *place, bool protects,
                                     struct error *err);

/* Those of the ids that have a protection of their own. */
MUST_CHECK bool store_find_protected(struct db db, struct strings ids, struct strings *protected_ids,
                                     struct error *err);
