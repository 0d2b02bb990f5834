#include "store/versions.h"

#include "base/json.h"

static void read_past(struct row *row, struct past *past)
{
    past->version = row_number(row);
    past->pointer = row_text(row);
    past->sha256 = row_text(row);
    past->is_certain = row_bool(row);
    past->came_later = row_bool(row);
    past->floor = row_text(row);
}

bool store_find_past(struct db db, const char *table_id, struct moment moment, struct past *past,
                     struct error *err)
{
    static struct statement find = {.sql = "SELECT * FROM serac.past_of($1, $2, $3)"};
    struct rows rows;

    if (!db_query(db, &find,
                  PARAMETERS(table_id, moment.version ? db_number(db, moment.version) : NULL,
                             moment.version ? NULL : db_number(db, moment.time_ms)),
                  &rows, err))
        return false;

    struct row row = rows_at(rows, 0);
    read_past(&row, past);
    return true;
}

bool store_list_versions(struct db db, const char *table_id, struct page page, struct entries *entries,
                         struct error *err)
{
    static struct statement list = {.sql = "SELECT * FROM serac.versions_of($1, $2, $3)"};

    return page_query(db, &list, page, PARAMETERS(table_id), entries, err);
}

static void read_resident(struct row row, struct resident *resident)
{
    resident->id = row_text(&row);
    resident->name.kind = resident->name_then.kind =
        text_equal(row_text(&row), kind_name(METADATA_VIEW)) ? METADATA_VIEW : METADATA_TABLE;

    const char *state = row_text(&row);
    resident->has_row = state;
    resident->is_live = text_equal(state, table_state_name(TABLE_LIVE));
    resident->version = row_number(&row);
    resident->pointer = row_text(&row);
    resident->name.namespace_path = row_text(&row);
    resident->name.table = row_text(&row);
    resident->name_then.namespace_path = row_text(&row);
    resident->name_then.table = row_text(&row);
    resident->was_in_this_one = row_bool(&row);
    read_past(&row, &resident->past);
}

bool store_find_residents(struct db db, const char *namespace_id, bool nested, int64_t time_ms, size_t most,
                          struct residents *residents, struct error *err)
{
    static struct statement find = {
        .sql =
            "SELECT * FROM serac.namespace_at($1, $2, $3, $4)"
            " ORDER BY coalesce(path_then, path) COLLATE \"C\", coalesce(name_then, name) COLLATE \"C\", id"};
    struct rows rows;

    if (!db_query(
            db, &find,
            PARAMETERS(namespace_id, db_bool(nested), db_number(db, time_ms), db_number(db, (int64_t)most)),
            &rows, err))
        return false;
    *residents = (struct residents){arena_array(db.arena, struct resident, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++)
        read_resident(rows_at(rows, i), &residents->items[i]);
    return true;
}

bool store_restore_tables(struct change *change, const struct restoration *restoration, struct error *err)
{
    static struct statement restore = {.sql =
                                           CHANGE_SQL("restore_tables($2, $3, $4), serac.fence_workers($3)")};
    const struct places *moved = &restoration->moved;
    struct arena *arena = change->db.arena;
    json_auto_t *moves = json_array();

    for (const struct place *place = moved->items; place < moved->items + moved->count; place++)
        json_array_append_new(moves, json_pack("{s:s, s:s, s:s}", "id", place->table.id, "namespace_id",
                                               place->namespace_id, "name", place->name.table));
    return change_apply(change, &restore,
                        PARAMETERS(moved->count ? moved->items->warehouse_id : NULL,
                                   store_describe_writes(arena, restoration->writes, restoration->count),
                                   json_text(arena, moves)),
                        err);
}
