/* Finding objects by a part of their name. */
#pragma once

#include "store/page.h"

/*
 * Those that the subjects may see, with the last word in their own name and the others anywhere in their full
 * name. Whole names come first, then names that begin so. `warehouse` may be NULL.
 */
MUST_CHECK bool store_search(struct db db, struct strings words, const char *warehouse,
                             struct strings subjects, struct page page, struct entries *found,
                             struct error *err);
