/* What tables and views were, as their events tell it, and putting them back. */
#pragma once

#include "store/page.h"
#include "store/tables.h"

/* A version if that is above 0, and otherwise a time. */
struct moment {
    int64_t version;
    int64_t time_ms;
};

/* A table's file at a moment. */
struct past {
    int64_t version;
    const char *pointer;
    const char *sha256;
    bool is_certain; /* otherwise that file may have come after the time */
    bool came_later;
    const char *floor; /* in words, if the moment lies below it; else NULL */
};

/* Read the table's row first: the floor then holds for as long as its version does. */
MUST_CHECK bool store_find_past(struct db db, const char *table_id, struct moment moment, struct past *past,
                                struct error *err);

/* Newest first. */
MUST_CHECK bool store_list_versions(struct db db, const char *table_id, struct page page,
                                    struct entries *entries, struct error *err);

/* A table or view that is in a namespace, or was at some time. Its names have no warehouse. */
struct resident {
    const char *id;
    bool has_row;
    bool is_live;
    int64_t version;
    const char *pointer;
    struct name name;
    struct name name_then; /* its path is NULL if it was elsewhere, or dropped */
    bool was_in_this_one;  /* and not in an earlier namespace of the same name */
    struct past past;
};

struct residents {
    struct resident *items;
    size_t count;
};

MUST_CHECK bool store_find_residents(struct db db, const char *namespace_id, bool nested, int64_t time_ms,
                                     size_t most, struct residents *residents, struct error *err);

struct restoration {
    const struct table_write *const *writes;
    size_t count;
    struct places moved; /* each is among the writes */
};

/* As store_write_tables. The moved take their places' names too; a dropped one comes back, and its purge is
 * cancelled. */
MUST_CHECK bool store_restore_tables(struct change *change, const struct restoration *restoration,
                                     struct error *err);
