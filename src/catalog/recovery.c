#include "catalog/recovery.h"

#include <inttypes.h>

#include "base/json.h"
#include "catalog/find.h"
#include "catalog/gate.h"
#include "catalog/metadata_cache.h"
#include "store/protections.h"

static bool is_dropped(const struct recovery *recovery)
{
    return recovery->from.table.state != TABLE_LIVE;
}

bool recovery_start(struct call *call, const struct place *from, struct recovery *recovery, struct error *err)
{
    const struct table_row *row = &from->table;

    *recovery = (struct recovery){.from = *from};
    if (!row->pointer)
        return fail(err, ERR_CONFLICT, "It was purged or unregistered");
    if (row->state == TABLE_PURGING)
        return fail(err, ERR_CONFLICT, "Its purge has begun");
    if (row->expired)
        return fail(err, ERR_CONFLICT, "Its grace period is over; register %s instead", row->pointer);
    return proposal_start(call, from, &recovery->proposal, err);
}

/* The database would refuse it too, but not in a dry run, and for all the other tables as well. */
static bool check_may_leave(struct call *call, const struct place *from, const struct place *destination,
                            struct error *err)
{
    struct strings scope = place_scope(call->arena, from), new_scope = place_scope(call->arena, destination);
    struct strings left = {0}, guards = {0};

    for (size_t i = 0; i + 1 < scope.count; i++)
        if (!strings_contain(new_scope, scope.items[i]))
            strings_add(call->arena, &left, scope.items[i]);
    if (left.count && !store_find_protected(call_db(call), left, &guards, err))
        return false;
    return !guards.count || fail(err, ERR_FORBIDDEN, "It would have to leave a namespace that is protected");
}

bool recovery_move(struct call *call, struct recovery *recovery, const struct place *destination,
                   struct error *err)
{
    struct place *place = &recovery->proposal.write.place;

    if (!catalog_require(call, destination, ON_NAMESPACE, PRIVILEGE_CREATE, err))
        return false;
    if (!text_equal(destination->warehouse_id, recovery->from.warehouse_id))
        return fail(err, ERR_STALE, "The warehouse has just changed");
    if (!is_dropped(recovery) && !check_may_leave(call, &recovery->from, destination, err))
        return false;
    *place = *destination;
    place->table = recovery->from.table;
    place->table.state = TABLE_LIVE;
    recovery->moves = true;
    return true;
}

/* Past the cache, which would not know that the file has gone. */
static struct metadata *read_version(struct call *call, const struct proposal *proposal, const char *pointer,
                                     const char *sha256, struct error *err)
{
    struct metadata_file file = {0};
    bool read = metadata_file_read(call, proposal->warehouse, pointer, &file, err);

    if (err->kind == ERR_NOT_FOUND || (file.sha256 && !text_equal(file.sha256, sha256))) {
        error_clear(err);
        error_set(err, ERR_UNPROCESSABLE, "The metadata file %s %s", pointer,
                  file.sha256 ? "was changed after it was committed" : "does not exist");
        return NULL;
    }
    return read ? metadata_parse_paid(call, proposal->before.kind, buffer_bytes(file.text), proposal->base,
                                      err)
                : NULL;
}

static struct table table_of(const struct recovery *recovery)
{
    return (struct table){.place = recovery->from, .warehouse = recovery->proposal.warehouse};
}

static bool load_base(struct call *call, struct recovery *recovery, struct error *err)
{
    struct proposal *proposal = &recovery->proposal;
    struct table table = table_of(recovery);

    if (!proposal->base)
        proposal->base = is_dropped(recovery) ? read_version(call, proposal, proposal->before.pointer,
                                                             proposal->before.sha256, err)
                                              : metadata_load(call, &table, err);
    if (err->kind == ERR_NOT_FOUND) {
        error_clear(err);
        return fail(err, ERR_UNPROCESSABLE,
                    "Its current metadata file %s does not exist; register an earlier one with overwrite",
                    proposal->before.pointer);
    }
    return proposal->base;
}

static bool check_reach(const struct table_row *row, struct moment moment, const struct past *past,
                        struct error *err)
{
    if (moment.version > row->version)
        return fail(err, ERR_CONFLICT, "It has no version %" PRId64 " yet", moment.version);
    if (past->came_later)
        return fail(err, ERR_CONFLICT, "It did not exist then");
    if (past->floor)
        return fail(err, ERR_CONFLICT, "That is before its restore floor: the oldest left is %s",
                    past->floor);
    return past->is_certain || !moment.version || moment.version == past->version ||
           fail(err, ERR_CONFLICT, "No event of version %" PRId64 " is kept", moment.version);
}

/* A purge may have begun since the row was read. Starting over then names that, and not a file. Always false.
 */
static bool suspect_purge(struct call *call, const struct recovery *recovery, struct error *err)
{
    struct places now;

    if (err->kind != ERR_UNPROCESSABLE || !is_dropped(recovery) ||
        !place_find_by_id(call_db(call), recovery->from.table.id, &now, &(struct error){0}) ||
        (now.count && now.items->table.version == recovery->from.table.version))
        return false;
    error_clear(err);
    return fail(err, ERR_STALE, "It has just changed");
}

bool recovery_rewind(struct call *call, struct recovery *recovery, struct moment moment,
                     const struct past *past, struct error *err)
{
    struct proposal *proposal = &recovery->proposal;
    bool is_current = text_equal(past->pointer, proposal->before.pointer);

    if (!check_reach(&proposal->before, moment, past, err))
        return false;
    if (is_current && past->is_certain)
        return true;
    if (!load_base(call, recovery, err))
        return suspect_purge(call, recovery, err);

    const struct metadata *target =
        is_current ? proposal->base : read_version(call, proposal, past->pointer, past->sha256, err);
    if (!target)
        return suspect_purge(call, recovery, err);
    if (!past->is_certain && !moment.version && metadata_written_ms(target) > moment.time_ms)
        return fail(err, ERR_CONFLICT, "No event says which version it had then");

    struct metadata *next =
        metadata_in(call->arena, metadata_restore(call->arena, proposal->base, proposal->before.pointer,
                                                  target, clock_now_ms(), &recovery->notes, err));
    if (!next || next == proposal->base)
        return next;
    proposal->next = next;
    recovery->restored_version = past->version;

    /* A table keeps all its earlier locations and a view stays where it is, so neither needs a new one. */
    return gate_pass(call, proposal, err) &&
           (proposal->write.kind != WRITE_WHOLE ||
            fail(err, ERR_CONFLICT, "That version has a location which is no longer its own"));
}

bool recovery_check(struct call *call, struct recovery *recovery, struct recovery_options options,
                    struct error *err)
{
    const struct proposal *proposal = &recovery->proposal;
    struct table table = table_of(recovery);
    json_auto_t *snapshots = json_array();

    /* Whoever removed a snapshot has probably deleted its files too. */
    if (!options.checks_files && !recovery->notes.revives)
        return true;
    json_array_extend(snapshots, recovery->notes.snapshots);
    if (is_dropped(recovery)) {
        if (!load_base(call, recovery, err))
            return suspect_purge(call, recovery, err);
        json_array_append_new(snapshots, metadata_main_snapshot(proposal->next ?: proposal->base));
    }
    return !json_array_size(snapshots) || file_check(call, &table, snapshots, &recovery->files, err) ||
           suspect_purge(call, recovery, err);
}

json_t *recovery_subject(struct arena *arena, const char *id, struct name name)
{
    return json_pack("{s:s, s:o, s:s}", "id", id, "namespace",
                     json_from_strings(name_levels(arena, name.namespace_path)), kind_name(name.kind),
                     name.table);
}

json_t *recovery_report(struct arena *arena, const struct recovery *recovery)
{
    const struct place *place = &recovery->proposal.write.place;
    json_t *report = recovery_subject(arena, place->table.id, place->name);
    bool changes = recovery->moves || recovery->restored_version;

    json_object_set_new(report, "outcome", json_string(changes ? "restored" : "unchanged"));
    if (is_dropped(recovery))
        json_object_update_new(report,
                               json_pack("{s:b, s:b}", "undropped", true, "adopted", place->table.adopted));
    else if (recovery->moves)
        json_object_set_new(report, "renamed-from", name_to_json(arena, &recovery->from.name));
    if (recovery->restored_version)
        json_object_update_new(report, json_pack("{s:I, s:O}", "restored-version",
                                                 (json_int_t)recovery->restored_version, "changes",
                                                 recovery->notes.changes));
    if (json_array_size(recovery->notes.lost_refs))
        json_object_set(report, "lost-refs", recovery->notes.lost_refs);
    if (changes)
        json_object_update_new(report,
                               json_pack("{s:I, s:I}", "checked-files", (json_int_t)recovery->files.checked,
                                         "unchecked-files", (json_int_t)recovery->files.unchecked));
    return report;
}

static void add_move_event(struct change *change, const struct recovery *recovery)
{
    struct arena *arena = change->db.arena;

    catalog_add_table_event(change, is_dropped(recovery) ? "undropped" : "renamed",
                            &recovery->proposal.write.place,
                            json_pack("{s:o}", "from", name_to_json(arena, &recovery->from.name)));
    change_add_former_scope(change, place_scope(arena, &recovery->from));
}

static bool swap(struct call *call, const struct proposal *proposals, size_t count, const void *context,
                 struct error *err)
{
    struct recovery *const *recoveries = context;
    const struct table_write **writes = arena_array(call->arena, const struct table_write *, count);
    struct restoration restoration = {writes, count, {arena_array(call->arena, struct place, count), 0}};
    struct change change = call_change(call);

    for (size_t i = 0; i < count; i++) {
        writes[i] = &proposals[i].write;
        if (recoveries[i]->moves) {
            restoration.moved.items[restoration.moved.count++] = writes[i]->place;
            add_move_event(&change, recoveries[i]);
        }
        if (proposals[i].next)
            proposal_add_events(
                &change, &proposals[i],
                arena_json(call->arena, json_pack("{s:I}", "restored-version",
                                                  (json_int_t)recoveries[i]->restored_version)));
    }
    return store_restore_tables(&change, &restoration, err);
}

bool recoveries_apply(struct call *call, struct recovery *const *recoveries, size_t count, json_t *report,
                      struct error *err)
{
    struct proposal *proposals = arena_array(call->arena, struct proposal, count);
    bool changes = false;

    for (size_t i = 0; i < count; i++) {
        proposals[i] = recoveries[i]->proposal;
        changes = changes || recoveries[i]->moves || proposals[i].next;
    }
    call_remember(call, json_incref(report));
    return !changes || proposals_apply_by(call, proposals, count, (struct swapper){swap, recoveries}, err);
}
