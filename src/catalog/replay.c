#include "catalog/replay.h"

#include "base/json.h"
#include "catalog/find.h"
#include "catalog/metadata_cache.h"

void replay_remember(struct call *call, const struct table *table)
{
    const struct table_row *row = &table->place.table;

    if (!call->idempotency.key)
        return;
    call_remember(call, json_pack("{s:s, s:s*, s:s*, s:s*}", "id", row->id, "pointer", row->pointer, "sha256",
                                  row->sha256, "staged", row->pointer ? NULL : table->metadata.data));
}

/* Owning a reservation is not enough, or a resend would renew its credential after a revocation. */
static bool is_still_callers(const struct call *call, const struct place *place, bool staged)
{
    return place->table.state == (staged ? TABLE_STAGED : TABLE_LIVE) &&
           catalog_allows(call, place, ON_TABLE, PRIVILEGE_DESCRIBE) &&
           (!staged || catalog_allows(call, place, ON_NAMESPACE, PRIVILEGE_CREATE));
}

bool replay_table(struct call *call, struct name name, const json_t *remembered, struct table *table,
                  struct error *err)
{
    const char *staged = field_text(remembered, "staged");
    struct places now;

    *table = (struct table){0};
    if (!catalog_find(call, (struct name){.warehouse = name.warehouse, .kind = name.kind}, &table->place,
                      err) ||
        !catalog_require(call, &table->place, ON_WAREHOUSE, PRIVILEGE_SEE, err) ||
        !place_find_by_id(call_db(call), field_text(remembered, "id"), &now, err))
        return false;

    if (now.count && is_still_callers(call, now.items, staged))
        table->place = now.items[0];
    else
        table->place.table = (struct table_row){.id = field_text(remembered, "id"),
                                                .kind = name.kind,
                                                .state = TABLE_PURGING,
                                                .pointer = field_text(remembered, "pointer"),
                                                .sha256 = field_text(remembered, "sha256")};
    table->warehouse = warehouse_open(call, &table->place, err);
    if (staged)
        table->metadata = bytes_of(staged);
    return table->warehouse && (staged || metadata_load_text(call, table, SNAPSHOTS_ALL, err));
}
