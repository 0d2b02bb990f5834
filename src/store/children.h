/* Listing what a warehouse or a namespace holds, in byte order. */
#pragma once

#include "store/database.h"
#include "store/page.h"

enum child_kind {
    CHILD_NAMESPACES, /* listed by their whole paths */
    CHILD_TABLES,
    CHILD_VIEWS,
    CHILD_FUNCTIONS,
};

/* With `subjects`, only those that they hold or own, or that lead to something that they do. */
MUST_CHECK bool store_list_children(struct db db, const char *parent_id, enum child_kind kind,
                                    struct strings subjects, struct page page, struct strings *names,
                                    struct error *err);
