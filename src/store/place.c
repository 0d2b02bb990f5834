#include "store/place.h"

#include "store/batch.h"

/* Those of serac.find_places. */
#define COLUMNS                                                                                              \
    "SELECT s.access_epoch, t.warehouse_id, w.revision, n.id,"                                               \
    "       array_to_string(n.lineage, E'\\n'), array_to_string(n.owners, E'\\n'), n.location,"              \
    "       t.id, t.kind, t.state, t.version, t.owner, t.pointer, t.sha256,"                                 \
    "       array_to_string(t.locations, E'\\n'), t.gc_enabled, t.adopted, t.shared, t.expires_at < now()"

/*
 * OFFSET 0 keeps the plan to index lookups, whatever the statistics were when it was made. A row that only
 * holds locations may have outlasted its warehouse.
 */
#define NAMED(tables)                                                                                        \
    COLUMNS                                                                                                  \
    ", w.name, n.path, t.name"                                                                               \
    " FROM " tables " t CROSS JOIN (SELECT access_epoch FROM serac.server LIMIT 1) s"                        \
    " LEFT JOIN LATERAL (SELECT * FROM serac.warehouses WHERE id = t.warehouse_id OFFSET 0) w ON true"       \
    " LEFT JOIN LATERAL (SELECT * FROM serac.namespaces WHERE id = t.namespace_id OFFSET 0) n ON true"
#define NAMED_TABLES NAMED("serac.tables")

static const char *const state_names[] = {[TABLE_STAGED] = "staged",
                                          [TABLE_LIVE] = "live",
                                          [TABLE_DROPPED] = "dropped",
                                          [TABLE_PURGING] = "purging"};

static const char *const kind_names[] = {
    [METADATA_TABLE] = "table", [METADATA_VIEW] = "view", [METADATA_FUNCTION] = "function"};

const char *kind_name(enum metadata_kind kind)
{
    return kind_names[kind];
}

static enum metadata_kind kind_named(const char *name)
{
    enum metadata_kind kind = METADATA_FUNCTION;

    while (kind > METADATA_TABLE && !text_equal(name, kind_names[kind]))
        kind--;
    return kind;
}

const char *name_in_row(struct arena *arena, const struct name *name)
{
    return name->table && name->kind == METADATA_FUNCTION ? arena_printf(arena, "\x1D%s", name->table)
                                                          : name->table;
}

const char *table_state_name(enum table_state state)
{
    return state_names[state];
}

/* A state from a later release counts as the one that allows least. */
static enum table_state state_named(const char *name)
{
    enum table_state state = TABLE_STAGED;

    while (state < TABLE_PURGING && !text_equal(name, state_names[state]))
        state++;
    return state;
}

static void read_place(struct row *row, struct arena *arena, struct place *place)
{
    struct table_row *table = &place->table;

    place->access_epoch = row_text(row);
    place->warehouse_id = row_text(row);
    place->warehouse_revision = row_text(row);
    place->namespace_id = row_text(row);
    place->lineage = row_list(row, arena);
    place->lineage_owners = row_list(row, arena);
    place->namespace_location = row_text(row);
    table->id = row_text(row);
    table->kind = kind_named(row_text(row));
    table->state = state_named(row_text(row));
    table->version = row_number(row);
    table->owner = row_text(row);
    table->pointer = row_text(row);
    table->sha256 = row_text(row);
    table->locations = row_list(row, arena);
    table->gc_enabled = row_bool(row);
    table->adopted = row_bool(row);
    table->shared = row_bool(row);
    table->expired = row_bool(row);
}

bool place_find(struct db db, struct name name, struct place *place, struct error *err)
{
    static struct statement find = {
        .sql = "SELECT *, (SELECT serac.incarnation()) FROM serac.find_places($1, $2, $3)"};
    struct row row;

    if (!batcher_query(database_lookups(db.database), db, &find,
                       PARAMETERS(name.warehouse, name.namespace_path, name_in_row(db.arena, &name)), &row,
                       err))
        return false;
    read_place(&row, db.arena, place);
    place->incarnation = row_text(&row);
    place->name = name;
    return true;
}

static bool find_named(struct db db, struct statement *statement, struct strings parameters,
                       struct places *places, struct error *err)
{
    struct rows rows;

    if (!db_query(db, statement, parameters, &rows, err))
        return false;
    *places = (struct places){arena_array(db.arena, struct place, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        struct place *place = &places->items[i];
        struct row row = rows_at(rows, i);

        read_place(&row, db.arena, place);
        place->name.warehouse = row_text(&row);
        place->name.namespace_path = row_text(&row);
        place->name.table = row_text(&row);
        place->name.kind = place->table.kind;
    }
    return true;
}

bool place_find_by_id(struct db db, const char *table_id, struct places *places, struct error *err)
{
    static struct statement find = {.sql = NAMED_TABLES " WHERE t.id = $1 AND w.id IS NOT NULL"};

    return find_named(db, &find, PARAMETERS(table_id), places, err);
}

bool place_find_staged(struct db db, const char *namespace_id, const char *table, const char *owner,
                       struct places *places, struct error *err)
{
    static struct statement find = {
        .sql =
            NAMED_TABLES " WHERE t.namespace_id = $1 AND t.name = $2 AND t.owner = $3 AND t.state = 'staged'"
                         " ORDER BY t.expires_at DESC LIMIT 1"};

    return find_named(db, &find, PARAMETERS(namespace_id, table, owner), places, err);
}

bool place_find_holders(struct db db, struct strings locations, struct places *places, struct error *err)
{
    static struct statement find = {.sql = NAMED("serac.tables_holding($1, 101)")};

    _Static_assert(PLACE_MAX_HOLDERS + 1 == 101, "the statement has this number");
    return find_named(db, &find, PARAMETERS(db_array(db, locations)), places, err);
}

bool place_sample(struct db db, const char *warehouse_id, struct places *places, struct error *err)
{
    static struct statement find = {.sql = NAMED_TABLES
                                    " WHERE t.warehouse_id = $1 AND t.expires_at IS NULL LIMIT 5"};

    return find_named(db, &find, PARAMETERS(warehouse_id), places, err);
}
