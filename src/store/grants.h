/* Grants and owners. `issuers` are the names of those in the settings. */
#pragma once

#include "store/place.h"
#include "store/roles.h"

struct grant {
    struct subject_name holder;
    const char *object_id;
    const char *privilege;
    const struct place *place; /* where the object was found; a table that has left it is ERR_STALE */
};

MUST_CHECK bool store_set_grant(struct change *change, const struct grant *grant, bool holds,
                                struct strings issuers, struct error *err);

/* An empty list matches anything. */
struct grant_filter {
    struct strings subjects;
    struct strings object_ids;
    struct strings privileges;
};

/* Oldest first. The page's key is a number. */
MUST_CHECK bool store_list_grants(struct db db, struct grant_filter filter, struct page page,
                                  struct entries *entries, struct error *err);

/* Of the table at the place, or else of its namespace. */
MUST_CHECK bool store_set_owner(struct change *change, const struct place *place, const char *principal,
                                struct strings issuers, struct error *err);

/* NULL if the principal has been deleted. */
MUST_CHECK bool store_principal_name(struct db db, const char *principal_id, const char **name,
                                     struct error *err);

/* Namespaces, tables, views and functions. */
MUST_CHECK bool store_list_owned(struct db db, const char *principal_id, struct page page,
                                 struct entries *entries, struct error *err);
