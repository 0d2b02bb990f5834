#include "catalog/undo.h"

#include "catalog/commit.h"
#include "catalog/find.h"
#include "catalog/list.h"
#include "store/drops.h"

static json_t *finish(struct call *call, struct recovery *recovery, struct recovery_options options,
                      struct error *err)
{
    json_t *report = arena_json(call->arena, recovery_report(call->arena, recovery));

    json_object_set_new(report, "dry-run", json_boolean(options.dry_run));
    return options.dry_run || recoveries_apply(call, &recovery, 1, report, err) ? report : NULL;
}

static bool find_dropped(struct call *call, struct name name, const char *id, struct place *dropped,
                         struct error *err)
{
    struct place warehouse;

    if (!catalog_find(call, (struct name){.warehouse = name.warehouse}, &warehouse, err) ||
        !catalog_require(call, &warehouse, ON_WAREHOUSE, PRIVILEGE_SEE, err))
        return false;

    struct drop_filter filter = {warehouse.warehouse_id, name, id,
                                 catalog_viewer(call, &warehouse, PRIVILEGE_DESCRIBE)};
    if (!store_find_drop(call_db(call), filter, dropped, err))
        return false;
    if (!dropped->table.id)
        return fail(err, name.kind == METADATA_VIEW ? ERR_NO_SUCH_VIEW : ERR_NO_SUCH_TABLE,
                    "No dropped %s is kept under the name %s%s", kind_name(name.kind),
                    name_dotted(call->arena, &name, ON_TABLE), id ? " with that id" : "");
    return catalog_require(call, dropped, ON_TABLE, PRIVILEGE_MANAGE, err);
}

json_t *catalog_undrop(struct call *call, struct name name, const char *id, struct name destination,
                       struct recovery_options options, struct error *err)
{
    struct recovery recovery;
    struct place dropped;
    struct place place;

    if (!find_dropped(call, name, id, &dropped, err) || !catalog_find(call, destination, &place, err))
        return NULL;
    if (recovery_start(call, &dropped, &recovery, err) && recovery_move(call, &recovery, &place, err) &&
        catalog_require_vacant(call, &place, err) && recovery_check(call, &recovery, options, err))
        return finish(call, &recovery, options, err);
    error_prefix(err, "Cannot undrop %s", name_dotted(call->arena, &name, ON_TABLE));
    return NULL;
}

json_t *catalog_restore(struct call *call, struct name name, struct moment moment,
                        struct recovery_options options, struct error *err)
{
    ARENA_AUTO *turn = arena_new();
    struct recovery recovery;
    struct place place;
    struct past past;

    if ((!options.dry_run && !queues_enter(call->catalog->commit_queues, turn,
                                           STRINGS(commit_queue_name(turn, &name)), call->deadline, err)) ||
        !catalog_find(call, name, &place, err) ||
        !catalog_require(call, &place, ON_TABLE, PRIVILEGE_WRITE, err) ||
        !store_find_past(call_db(call), place.table.id, moment, &past, err))
        return NULL;
    if (recovery_start(call, &place, &recovery, err) &&
        recovery_rewind(call, &recovery, moment, &past, err) && recovery_check(call, &recovery, options, err))
        return finish(call, &recovery, options, err);
    error_prefix(err, "Cannot restore %s", name_dotted(call->arena, &name, ON_TABLE));
    return NULL;
}
