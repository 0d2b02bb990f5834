/* Writing a statement's parameters, and reading its rows. */
#pragma once

#include "store/database.h"

/* NULL is SQL's null. */
#define PARAMETERS(...) STRINGS(__VA_ARGS__)
#define NO_PARAMETERS ((struct strings){0})

const char *db_number(struct db db, int64_t number);
const char *db_bool(bool value);

/* An array literal. */
const char *db_array(struct db db, struct strings items);

/* The same, but SQL's null if there are none. */
const char *db_array_or_null(struct db db, struct strings items);

/* Reads one row's columns in order. */
struct row {
    struct rows rows;
    size_t index;
    int column;
};

struct row rows_at(struct rows rows, size_t index);

/* NULL, 0 and false for SQL's null. */
const char *row_text(struct row *row);
int64_t row_number(struct row *row);
bool row_bool(struct row *row);

/* A column written as array_to_string(x, E'\n'). */
struct strings row_list(struct row *row, struct arena *arena);

/* The first column of every row. */
struct strings rows_first_column(struct rows rows, struct arena *arena);

/* db_query, for whether there is a row. */
MUST_CHECK bool db_query_any(struct db db, struct statement *statement, struct strings parameters, bool *any,
                             struct error *err);

/* db_query, for one value. No row reads as SQL's null. */
MUST_CHECK bool db_query_text(struct db db, struct statement *statement, struct strings parameters,
                              const char **text, struct error *err);
MUST_CHECK bool db_query_number(struct db db, struct statement *statement, struct strings parameters,
                                int64_t *number, struct error *err);
