#include "store/tables.h"

#include "base/json.h"
#include "store/maintenance.h"

/* add_table takes a lock for each, and PostgreSQL has room for 64 a connection. */
#define MAX_LOCKED_DIRECTORIES 24

static json_t *row_version(const struct table_row *table)
{
    return json_pack("{s:s, s:I}", "id", table->id, "version", (json_int_t)table->version);
}

static json_t *with_pointer(const struct table_row *table)
{
    json_t *row = row_version(table);

    json_object_update_new(row, json_pack("{s:s?, s:s?, s:b}", "pointer", table->pointer, "sha256",
                                          table->sha256, "gc_enabled", table->gc_enabled));
    return row;
}

static json_t *whole_row(const struct place *place)
{
    const struct table_row *table = &place->table;
    json_t *row = with_pointer(table);

    json_object_update_new(row, json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:o, s:b, s:b}", "warehouse_id",
                                          place->warehouse_id, "namespace_id", place->namespace_id, "name",
                                          place->name.table, "kind", kind_name(table->kind), "state",
                                          table_state_name(table->state), "owner", table->owner, "locations",
                                          json_from_strings(table->locations), "adopted", table->adopted,
                                          "shared", table->shared));
    return row;
}

static json_t *placement(const struct table_write *write)
{
    const struct claim *claim = &write->claim;
    json_t *yielding = json_array();

    for (size_t i = 0; i < claim->yielding.count; i++)
        json_array_append_new(yielding, row_version(&claim->yielding.items[i].table));
    return json_pack("{s:s, s:o, s:o, s:o}", "revision", write->place.warehouse_revision, "claims",
                     json_from_strings(claim->locations), "yielding", yielding, "sharing",
                     json_from_strings(claim->sharing_ids));
}

static json_t *describe_write(const struct table_write *write)
{
    const struct worker_lease *lease = &write->lease;
    json_t *described = (write->kind == WRITE_POINTER ? with_pointer : row_version)(&write->place.table);

    if (write->rewinds)
        json_object_set_new(described, "rewinds", json_true());
    if (lease->job_id)
        json_object_update_new(described, json_pack("{s:s, s:I, s:b}", "job", lease->job_id, "attempt",
                                                    (json_int_t)lease->attempt, "strands_branch",
                                                    lease->strands_branch));
    if (write->kind == WRITE_WHOLE) {
        json_object_set_new(described, "whole", whole_row(&write->place));
        json_object_set_new(described, "placement", placement(write));
    }
    return described;
}

const char *store_describe_writes(struct arena *arena, const struct table_write *const *writes, size_t count)
{
    json_auto_t *described = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(described, describe_write(writes[i]));
    return json_text(arena, described);
}

static bool move_pointer(struct change *change, const struct table_row *table, struct error *err)
{
    static struct statement move = {.sql = CHANGE_SQL("move_pointer($2, $3, $4, $5, $6)")};

    return change_apply(change, &move,
                        PARAMETERS(table->id, db_number(change->db, table->version), table->pointer,
                                   table->sha256, db_bool(table->gc_enabled)),
                        err);
}

static bool is_plain_create(struct arena *arena, const struct table_write *write)
{
    const struct table_row *table = &write->place.table;
    const struct claim *claim = &write->claim;

    return write->kind == WRITE_WHOLE && !table->version && table->state == TABLE_LIVE && !table->shared &&
           !claim->yielding.count && claim->locations.count == 1 && table->locations.count == 1 &&
           text_split(arena, table->locations.items[0], '/').count <= MAX_LOCKED_DIRECTORIES;
}

static bool add_table(struct change *change, const struct place *place, struct error *err)
{
    static struct statement add = {
        .sql = CHANGE_SQL("add_table($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)")};
    const struct table_row *table = &place->table;

    return change_apply(change, &add,
                        PARAMETERS(table->id, place->warehouse_id, place->warehouse_revision,
                                   place->namespace_id, place->name.table, kind_name(table->kind),
                                   table->owner, table->pointer, table->sha256, table->locations.items[0],
                                   db_bool(table->gc_enabled), db_bool(table->adopted)),
                        err);
}

static bool write_for_job(struct change *change, const struct table_write *write, struct error *err)
{
    static struct statement fenced = {.sql = CHANGE_SQL("write_for_job($2, $3, $4, $5)")};
    struct arena *arena = change->db.arena;
    const json_t *kept = write->fence.kept_snapshots;
    json_auto_t *writes = json_pack("[o]", describe_write(write));

    return change_apply(change, &fenced,
                        PARAMETERS(json_text(arena, writes), job_saved_fields(arena, write->fence.job),
                                   db_number(change->db, JOB_LEASE_SECONDS),
                                   kept ? json_text(arena, kept) : NULL),
                        err);
}

static bool replace_table(struct change *change, const struct table_write *write, struct error *err)
{
    static struct statement replace = {
        .sql = CHANGE_SQL("write_tables($2), serac.guard_replaced($3), serac.fence_workers($2)")};

    return change_apply(change, &replace,
                        PARAMETERS(store_describe_writes(change->db.arena, &write, 1), write->place.table.id),
                        err);
}

bool store_write_tables(struct change *change, const struct table_write *const *writes, size_t count,
                        struct error *err)
{
    static struct statement write = {.sql = CHANGE_SQL("write_tables($2)")};
    static struct statement fenced = {.sql = CHANGE_SQL("write_tables($2), serac.fence_workers($2)")};

    if (writes[0]->fence.job)
        return write_for_job(change, writes[0], err);
    if (writes[0]->replaces)
        return replace_table(change, writes[0], err);
    for (size_t i = 0; i < count; i++)
        if (writes[i]->rewinds || writes[i]->lease.job_id)
            return change_apply(change, &fenced,
                                PARAMETERS(store_describe_writes(change->db.arena, writes, count)), err);
    if (count == 1 && writes[0]->kind == WRITE_POINTER)
        return move_pointer(change, &writes[0]->place.table, err);
    if (count == 1 && is_plain_create(change->db.arena, writes[0]))
        return add_table(change, &writes[0]->place, err);
    return change_apply(change, &write, PARAMETERS(store_describe_writes(change->db.arena, writes, count)),
                        err);
}

bool store_rename_table(struct change *change, const struct table_row *table, const struct place *destination,
                        struct error *err)
{
    static struct statement rename = {.sql = CHANGE_SQL("rename_table($2, $3, $4, $5)")};

    return change_apply(change, &rename,
                        PARAMETERS(table->id, db_number(change->db, table->version),
                                   destination->namespace_id, destination->name.table),
                        err);
}

bool store_drop_table(struct change *change, const struct place *place, struct table_drop drop,
                      struct error *err)
{
    static struct statement drop_it = {.sql = CHANGE_SQL("drop_table($2, $3, $4, $5, $6)")};

    return change_apply(change, &drop_it,
                        PARAMETERS(place->table.id, db_number(change->db, place->table.version),
                                   db_bool(drop.for_good), drop.purge ? place->name.namespace_path : NULL,
                                   drop.purge_refusal),
                        err);
}

bool store_allow_deletion(struct change *change, const struct table_row *table, struct error *err)
{
    static struct statement allow = {.sql = CHANGE_SQL("allow_deletion($2, $3)")};

    return change_apply(change, &allow, PARAMETERS(table->id, db_number(change->db, table->version)), err);
}

bool store_renew_reservation(struct db db, const struct table_row *table, struct error *err)
{
    /*
     * Once an hour is enough, though every signature asks. The version moves only for one that had expired,
     * which another table may be about to take.
     */
    static struct statement renew = {
        .sql =
            "WITH renewed AS ("
            "    UPDATE serac.tables"
            "    SET expires_at = now() + interval '1 day', version = version + (expires_at < now())::int"
            "    FROM serac.require_durability()"
            "    WHERE id = $1 AND state = 'staged' AND expires_at < now() + interval '23 hours' RETURNING 1)"
            " SELECT 1 FROM renewed UNION ALL SELECT 1 FROM serac.tables"
            " WHERE id = $1 AND state = 'staged' AND expires_at >= now() + interval '23 hours'"};
    struct rows rows;

    return db_query(db, &renew, PARAMETERS(table->id), &rows, err) &&
           (rows.count || fail(err, ERR_STALE, "The reservation has just ended"));
}
