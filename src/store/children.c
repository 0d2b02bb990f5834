#include "store/children.h"

static const char *const table_kinds[] = {
    [CHILD_NAMESPACES] = NULL, [CHILD_TABLES] = "table", [CHILD_VIEWS] = "view"};

bool store_list_children(struct db db, const char *parent_id, enum child_kind kind, struct strings subjects,
                         struct page page, struct strings *names, struct error *err)
{
    static struct statement all = {.sql = "SELECT * FROM serac.children($1, $2, $3, $4)"};
    static struct statement held = {.sql = "SELECT * FROM serac.children_held($1, $2, $3, $4, $5)"};
    static struct statement functions = {.sql = "SELECT * FROM serac.functions_in($1, $2, $3, $4)"};
    struct strings parameters = PARAMETERS(parent_id, page.after, db_number(db, (int64_t)page.size));
    struct statement *list = subjects.count ? &held : &all;
    struct rows rows;

    if (kind == CHILD_FUNCTIONS)
        list = &functions;
    else
        strings_add(db.arena, &parameters, table_kinds[kind]);
    if (list != &all)
        strings_add(db.arena, &parameters, db_array_or_null(db, subjects));
    if (!db_query(db, list, parameters, &rows, err))
        return false;
    *names = rows_first_column(rows, db.arena);
    return true;
}
