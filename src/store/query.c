#include "store/query.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

const char *db_number(struct db db, int64_t number)
{
    return arena_printf(db.arena, "%" PRId64, number);
}

const char *db_bool(bool value)
{
    return value ? "t" : "f";
}

static void add_quoted(struct buffer *literal, const char *text)
{
    buffer_add(literal, "\"");
    for (;;) {
        size_t plain = strcspn(text, "\"\\");

        buffer_append(literal, text, plain);
        if (!text[plain])
            break;
        buffer_append(literal, (char[]){'\\', text[plain]}, 2);
        text += plain + 1;
    }
    buffer_add(literal, "\"");
}

const char *db_array(struct db db, struct strings items)
{
    struct buffer *literal = buffer_in(db.arena);

    buffer_add(literal, "{");
    for (size_t i = 0; i < items.count; i++) {
        buffer_add(literal, i ? "," : "");
        if (items.items[i])
            add_quoted(literal, items.items[i]);
        else
            buffer_add(literal, "NULL");
    }
    buffer_add(literal, "}");
    return buffer_text(literal);
}

const char *db_array_or_null(struct db db, struct strings items)
{
    return items.count ? db_array(db, items) : NULL;
}

struct row rows_at(struct rows rows, size_t index)
{
    return (struct row){rows, index, 0};
}

const char *row_text(struct row *row)
{
    int column = row->column++;

    if (PQgetisnull(row->rows.result, (int)row->index, column))
        return NULL;
    return PQgetvalue(row->rows.result, (int)row->index, column);
}

int64_t row_number(struct row *row)
{
    const char *text = row_text(row);

    return text ? strtoll(text, NULL, 10) : 0;
}

bool row_bool(struct row *row)
{
    return text_equal(row_text(row), "t");
}

struct strings row_list(struct row *row, struct arena *arena)
{
    return text_split(arena, row_text(row), '\n');
}

struct strings rows_first_column(struct rows rows, struct arena *arena)
{
    struct strings column = {arena_array(arena, const char *, rows.count), rows.count};

    for (size_t i = 0; i < rows.count; i++)
        column.items[i] = PQgetvalue(rows.result, (int)i, 0);
    return column;
}

bool db_query_any(struct db db, struct statement *statement, struct strings parameters, bool *any,
                  struct error *err)
{
    struct rows rows;

    if (!db_query(db, statement, parameters, &rows, err))
        return false;
    *any = rows.count > 0;
    return true;
}

bool db_query_text(struct db db, struct statement *statement, struct strings parameters, const char **text,
                   struct error *err)
{
    struct row row = {0};

    if (!db_query(db, statement, parameters, &row.rows, err))
        return false;
    *text = row.rows.count ? row_text(&row) : NULL;
    return true;
}

bool db_query_number(struct db db, struct statement *statement, struct strings parameters, int64_t *number,
                     struct error *err)
{
    struct row row = {0};

    if (!db_query(db, statement, parameters, &row.rows, err))
        return false;
    *number = row.rows.count ? row_number(&row) : 0;
    return true;
}
