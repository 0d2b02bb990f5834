/*
 * Requests that need the same one-row query at the same moment share one statement. None joins a statement
 * that has been sent, so each sees all that was committed before it came.
 */
#pragma once

#include "store/query.h"

/* For one statement. */
struct batcher;

struct batcher *batcher_new(void);
void batcher_free(struct batcher *batcher);

/* As db_query, but the statement takes an array for each parameter, and gives the rows in their order. */
MUST_CHECK bool batcher_query(struct batcher *batcher, struct db db, struct statement *statement,
                              struct strings parameters, struct row *row, struct error *err);
