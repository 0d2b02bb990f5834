/* Finding objects on a caller's behalf. One that the caller may not see is missing. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/name.h"

/* Also refreshes the caller's rights. Succeeds even if the object is missing, and checks no privilege. */
MUST_CHECK bool catalog_find(struct call *call, struct name name, struct place *place, struct error *err);

/* Whether the object at that level of the place exists, and the caller has the privilege on it. */
bool catalog_allows(const struct call *call, const struct place *place, enum level level,
                    enum privilege privilege);

/* The same, as a 404 or a 403. A warehouse or namespace that leads to the caller's objects is seen. */
MUST_CHECK bool catalog_require(struct call *call, const struct place *place, enum level level,
                                enum privilege privilege, struct error *err);

/* Fails if a table or a view has the place's name. */
MUST_CHECK bool catalog_require_vacant(const struct call *call, const struct place *place, struct error *err);

/* The ids from the warehouse down to the object. */
struct strings place_scope(struct arena *arena, const struct place *place);

/* Adds an event about the object at the place, with its name. Takes `detail` over; it may be NULL. */
void catalog_add_event(struct change *change, const char *kind, const struct place *place, json_t *detail);

/* The same, of kind "table.VERB", "view.VERB" or "function.VERB". */
void catalog_add_table_event(struct change *change, const char *verb, const struct place *place,
                             json_t *detail);
