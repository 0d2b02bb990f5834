#include "catalog/proposal.h"

#include <string.h>

#include "base/location.h"
#include "base/log.h"
#include "base/random.h"
#include "catalog/find.h"
#include "catalog/metadata_cache.h"
#include "catalog/replay.h"
#include "iceberg/rewind.h"
#include "iceberg/snapshot.h"

#define CLEAN_UP_MS 2000

bool proposal_start(struct call *call, const struct place *place, struct proposal *proposal,
                    struct error *err)
{
    *proposal = (struct proposal){.before = place->table, .write.place = *place};
    if (!place->table.id)
        proposal->write.place.table = (struct table_row){.id = uuid_new(call->arena),
                                                         .kind = place->name.kind,
                                                         .state = TABLE_LIVE,
                                                         .owner = call->caller.id};
    proposal->warehouse = warehouse_open(call, place, err);
    return proposal->warehouse;
}

/* As Java reads it: any value but "true" is false. */
static bool is_enabled(const struct metadata *metadata, const char *property, bool fallback)
{
    const char *value = metadata_property(metadata, property);

    return value ? text_equal_ignoring_case(value, "true") : fallback;
}

static bool needs_file(const struct proposal *proposal)
{
    return proposal->next && !proposal->registers && proposal->write.place.table.state == TABLE_LIVE;
}

/* Whatever can be refused is refused here, before any file is written. */
static bool prepare_row(struct call *call, struct proposal *proposal, struct error *err)
{
    struct table_row *row = &proposal->write.place.table;

    if (!proposal->next)
        return true;
    if (proposal->write.kind == WRITE_NOTHING)
        proposal->write.kind = proposal->before.id && !proposal->registers ? WRITE_POINTER : WRITE_WHOLE;
    row->gc_enabled = is_enabled(proposal->next, "gc.enabled", true);

    bool was_live = proposal->before.id && proposal->before.state == TABLE_LIVE;
    proposal->write.rewinds = was_live && row->kind == METADATA_TABLE &&
                              (!proposal->base || metadata_rewinds(proposal->base, proposal->next));
    proposal->write.replaces = was_live && proposal->registers;
    if (proposal->registers)
        return true;

    const char *uuid = uuid_new(call->arena);
    if (proposal->file_mark)
        uuid = arena_printf(call->arena, "%.24s%s", uuid, proposal->file_mark);

    const char *pointer =
        metadata_file_name(call->arena, proposal->next, proposal->before.pointer, uuid, err);
    row->pointer = needs_file(proposal) ? pointer : NULL;
    return pointer;
}

static bool write_file(struct call *call, struct proposal *proposal, struct error *err)
{
    struct table_row *row = &proposal->write.place.table;

    if (!needs_file(proposal))
        return true;
    if (!metadata_file_write(call, proposal->warehouse, row->pointer, proposal->next, proposal->base,
                             &proposal->file, err))
        return false;
    proposal->wrote_file = true;
    row->sha256 = proposal->file.sha256;
    return true;
}

/* What is left behind is only an orphan. */
static void try_deleting(const struct warehouse *warehouse, struct strings files)
{
    struct error err = {0};

    if (files.count && !storage_delete(warehouse->storage, files, deadline_in_ms(CLEAN_UP_MS), &err))
        LOG(LEVEL_WARNING, "an unused metadata file was not deleted", LOG_TEXT("file", files.items[0]),
            LOG_TEXT("error", err.message));
}

static void discard_file(struct call *call, const struct proposal *proposal)
{
    const struct table_write *write = &proposal->write;
    struct error ignored = {0};

    if (!proposal->wrote_file)
        return;
    try_deleting(proposal->warehouse,
                 STRINGS(location_parse(call->arena, write->place.table.pointer, &ignored)));
    if (proposal->fresh_location)
        storage_remove_empty_directories(proposal->warehouse->storage, proposal->fresh_location);
}

/* A registered file's log is a client's word, and could name anything. */
static const char *deletable_log_file(struct arena *arena, const struct table_row *row, const char *text)
{
    const char *file = table_own_file(arena, row, text);

    return file && metadata_file_is_named(file) ? file : NULL;
}

static bool log_has(const struct metadata *metadata, const char *file)
{
    const char *name = strrchr(file, '/');

    for (size_t i = 0; i < metadata_log_length(metadata); i++)
        if (text_ends_with(metadata_log_file(metadata, i), name))
            return true;
    return false;
}

/* The log loses entries from its front only. */
static void delete_unlogged_files(struct call *call, const struct proposal *proposal)
{
    const struct table_row *row = &proposal->write.place.table;

    if (!proposal->base || !row->gc_enabled || row->adopted || row->shared ||
        !is_enabled(proposal->next, "write.metadata.delete-after-commit.enabled", false))
        return;

    size_t length = metadata_log_length(proposal->base);
    size_t kept = metadata_log_length(proposal->next);
    struct strings files = {arena_array(call->arena, const char *, STORAGE_PAGE_FILES), 0};

    for (size_t i = 0; i < length && i + kept <= length && i < STORAGE_PAGE_FILES; i++) {
        const char *file = deletable_log_file(call->arena, row, metadata_log_file(proposal->base, i));

        if (file && !log_has(proposal->next, file))
            files.items[files.count++] = file;
    }
    try_deleting(proposal->warehouse, files);
}

static json_t *current_snapshot(const struct metadata *metadata)
{
    int64_t id = metadata ? metadata_current_snapshot(metadata) : NO_SNAPSHOT;

    return id == NO_SNAPSHOT ? NULL : json_integer(id);
}

/* Restores and the restore floor depend on these. */
static json_t *describe_version(const struct proposal *proposal)
{
    const struct table_row *row = &proposal->write.place.table;

    if (!row->pointer)
        return NULL;
    return json_pack("{s:s*, s:s*, s:o*, s:s, s:s, s:o*, s:I}", "previous-metadata-location",
                     proposal->before.pointer, "previous-metadata-sha256", proposal->before.sha256,
                     "previous-snapshot-id", current_snapshot(proposal->base), "metadata-location",
                     row->pointer, "metadata-sha256", row->sha256, "snapshot-id",
                     current_snapshot(proposal->next), "version", (json_int_t)row->version + 1);
}

void proposal_add_events(struct change *change, const struct proposal *proposal, const json_t *more)
{
    const struct table_write *write = &proposal->write;
    const struct table_row *row = &write->place.table;
    const char *verb = proposal->before.id ? "committed" : "created";

    if (!proposal->next)
        return;
    if (proposal->registers || row->state == TABLE_STAGED)
        verb = proposal->registers ? "registered" : "staged";

    json_t *detail = describe_version(proposal);
    if (more)
        json_object_update(detail, (json_t *)more);
    catalog_add_table_event(change, verb, &write->place, detail);
    for (size_t i = 0; i < write->claim.yielding.count; i++)
        if (write->claim.yielding.items[i].table.state == TABLE_DROPPED)
            catalog_add_table_event(change, "forgotten", &write->claim.yielding.items[i], NULL);
}

static void set_result(struct call *call, struct proposal *proposal)
{
    proposal->result = (struct table){.place = proposal->write.place, .warehouse = proposal->warehouse};
    proposal->result.place.table.version += proposal->next != NULL;
    if (proposal->write.place.table.state == TABLE_STAGED) {
        struct buffer *text = buffer_in(call->arena);

        metadata_write(proposal->next, SNAPSHOTS_ALL, text);
        proposal->result.metadata = buffer_bytes(text);
    }
}

static bool swap_pointers(struct call *call, const struct proposal *proposals, size_t count,
                          const void *change_id, struct error *err)
{
    const struct table_write **writes = arena_array(call->arena, const struct table_write *, count);

    for (size_t i = 0; i < count; i++)
        writes[i] = &proposals[i].write;
    if (count == 1) {
        replay_remember(call, &proposals->result);
        /* One row was read at one moment, so there is nothing to check. */
        if (!proposals->next && !proposals->write.fence.job)
            return true;
    }

    struct change change = call_change(call);

    change.id = change_id;
    for (size_t i = 0; i < count; i++)
        proposal_add_events(&change, &proposals[i], NULL);
    return store_write_tables(&change, writes, count, err);
}

bool proposals_apply_by(struct call *call, struct proposal *proposals, size_t count, struct swapper swapper,
                        struct error *err)
{
    bool applied = true;

    for (size_t i = 0; applied && i < count; i++)
        applied = prepare_row(call, &proposals[i], err);
    for (size_t i = 0; applied && i < count; i++)
        applied = write_file(call, &proposals[i], err);
    for (size_t i = 0; applied && i < count; i++)
        set_result(call, &proposals[i]);
    applied = applied && swapper.swap(call, proposals, count, swapper.context, err);

    for (struct proposal *proposal = proposals; proposal < proposals + count; proposal++) {
        if (!applied && err->kind != ERR_STATE_UNKNOWN)
            discard_file(call, proposal);
        if (applied && proposal->file.text) {
            metadata_remember(call, &proposal->result, proposal->file, proposal->next, &proposal->before);
            delete_unlogged_files(call, proposal);
        }
    }
    return applied;
}

bool proposals_apply(struct call *call, struct proposal *proposals, size_t count, const char *change_id,
                     struct error *err)
{
    return proposals_apply_by(call, proposals, count, (struct swapper){swap_pointers, change_id}, err);
}
