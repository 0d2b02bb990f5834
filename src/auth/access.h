/* What a caller may do. */
#pragma once

#include "auth/caller.h"
#include "store/place.h"

enum privilege {
    PRIVILEGE_SEE, /* cannot be granted: any privilege on the object or below it implies it */
    PRIVILEGE_DESCRIBE,
    PRIVILEGE_READ,
    PRIVILEGE_WRITE,
    PRIVILEGE_CREATE,
    PRIVILEGE_MANAGE,
};

/* Which of the objects on the way to a place. */
enum level {
    ON_SERVER,
    ON_WAREHOUSE,
    ON_NAMESPACE,
    ON_TABLE, /* or view, or function */
};

const char *privilege_name(enum privilege privilege);

/* One that can be granted, in any letter case. */
MUST_CHECK bool privilege_parse(const char *name, enum privilege *privilege, struct error *err);

/* The names of those that allow it. */
struct strings privilege_sources(enum privilege privilege);

/* By a grant or ownership at that level or above. What lies below is in the database: see store_has_path. */
bool access_allows(const struct caller *caller, const struct place *place, enum level level,
                   enum privilege privilege);
