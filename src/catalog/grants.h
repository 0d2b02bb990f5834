/* Granting, and explaining what has been granted. The caller's privileges have been checked. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/name.h"
#include "store/grants.h"

/* Of the object that the place names, which exists. */
const char *grant_object_id(const struct place *place);

/* The grant as the management API shows it, in the call's arena. `call->changed` says if it was news. */
MUST_CHECK json_t *grant_set(struct call *call, const struct place *place, struct subject_name holder,
                             enum privilege privilege, bool holds, struct error *err);

/* Whether a principal with these groups has the privilege there, and through which grants and ownerships. */
MUST_CHECK json_t *grant_explain(struct call *call, const struct place *place, const char *principal,
                                 struct strings groups, enum privilege privilege, struct error *err);
