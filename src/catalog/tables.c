#include "catalog/tables.h"

#include "catalog/find.h"
#include "catalog/metadata_cache.h"
#include "catalog/replay.h"
#include "store/tables.h"

bool catalog_load(struct call *call, const struct place *place, enum snapshot_mode mode, struct table *table,
                  struct error *err)
{
    *table = (struct table){.place = *place};
    table->warehouse = warehouse_open(call, place, err);
    return table->warehouse && metadata_load_text(call, table, mode, err);
}

bool catalog_rename(struct call *call, const struct place *source, struct name destination, struct error *err)
{
    struct change change = call_change(call);
    struct place place;

    if (!catalog_find(call, destination, &place, err) ||
        !catalog_require(call, &place, ON_NAMESPACE, PRIVILEGE_CREATE, err))
        return false;
    if (!text_equal(place.warehouse_id, source->warehouse_id))
        return fail(err, ERR_STALE, "The warehouse has just changed");
    if (place.table.id)
        return fail(err, ERR_ALREADY_EXISTS, "Cannot rename %s to %s. %s already exists",
                    name_dotted(call->arena, &source->name, ON_TABLE),
                    name_dotted(call->arena, &destination, ON_TABLE), kind_title(place.table.kind));
    place.table = source->table;
    catalog_add_table_event(&change, "renamed", &place,
                            json_pack("{s:o}", "from", name_to_json(call->arena, &source->name)));
    change_add_former_scope(&change, place_scope(call->arena, source));
    return store_rename_table(&change, &source->table, &place, err);
}

const char *why_files_must_stay(const struct table_row *row)
{
    if (row->shared)
        return "No file is deleted: the table shares its location with another";
    if (row->adopted)
        return "No file is deleted: the table was adopted, and deletion was not allowed";
    return row->gc_enabled ? NULL : "No file is deleted: the table has gc.enabled=false";
}

static bool remove_table(struct call *call, const struct place *place, const char *verb,
                         struct table_drop drop, struct error *err)
{
    struct change change = call_change(call);

    catalog_add_table_event(&change, verb, place,
                            json_pack("{s:s, s:s, s:b}", "metadata-location", place->table.pointer,
                                      "metadata-sha256", place->table.sha256, "purge", drop.purge));
    if (!store_drop_table(&change, place, drop, err))
        return false;
    metadata_forget(call, &place->table);
    return true;
}

bool catalog_drop(struct call *call, const struct place *place, bool purge, struct error *err)
{
    struct table_drop drop = {.purge = purge, .purge_refusal = why_files_must_stay(&place->table)};

    if (!remove_table(call, place, "dropped", drop, err))
        return false;
    if (purge)
        sem_post(&call->catalog->purge_queued);
    return true;
}

bool catalog_unregister(struct call *call, const struct place *place, struct table *table, struct error *err)
{
    if (!catalog_load(call, place, SNAPSHOTS_ALL, table, err))
        return false;
    replay_remember(call, table);
    return remove_table(call, place, "unregistered", (struct table_drop){.for_good = true}, err);
}

bool catalog_allow_deletion(struct call *call, const struct place *place, struct error *err)
{
    struct change change = call_change(call);

    if (!catalog_require(call, place, ON_WAREHOUSE, PRIVILEGE_MANAGE, err))
        return false;
    if (place->table.shared)
        return fail(err, ERR_CONFLICT,
                    "Table %s shares its location with another; unregister one of them first",
                    name_dotted(call->arena, &place->name, ON_TABLE));
    if (!place->table.adopted)
        return true;
    catalog_add_table_event(&change, "deletion-allowed", place, NULL);
    return store_allow_deletion(&change, &place->table, err);
}
