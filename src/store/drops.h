/* Dropped tables and views. */
#pragma once

#include "store/page.h"
#include "store/place.h"

struct drop_filter {
    const char *warehouse_id;
    struct name name; /* as far as it goes; a namespace alone takes in those below it */
    const char *id;   /* or NULL */
    struct strings viewer;
};

/* Those that can still come back, newest first. */
MUST_CHECK bool store_list_drops(struct db db, struct drop_filter filter, struct page page,
                                 struct entries *entries, struct error *err);

/* The newest, whether or not it can come back. Its table's id is NULL if there is none. It has the name that
 * it was dropped under, and the lineage of those namespaces that are left. Its row is adopted if it would
 * come back so. */
MUST_CHECK bool store_find_drop(struct db db, struct drop_filter filter, struct place *dropped,
                                struct error *err);

/* Whether a credential of the longest life would still end within the day for which it holds its locations.
 */
MUST_CHECK bool store_drop_is_recent(struct db db, const char *table_id, bool *is_recent, struct error *err);
