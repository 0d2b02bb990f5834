#pragma once

#include "store/query.h"

/* Part of a listing. */
struct page {
    const char *after; /* the last key of the page before, or "" */
    size_t size;
};

#define PAGE_OF_ALL ((struct page){"", INT32_MAX})

/* In place of a caller's subjects: nothing is hidden. */
#define SUBJECTS_ANY ((struct strings){0})

/* One item of a listing, as the management API shows it. */
struct entry {
    const char *key;
    const char *json;
};

struct entries {
    struct entry *items;
    size_t count;
};

/* Runs a statement that gives keys and JSON. Its first parameters are the page's key and size, then these. */
MUST_CHECK bool page_query(struct db db, struct statement *statement, struct page page,
                           struct strings parameters, struct entries *entries, struct error *err);
