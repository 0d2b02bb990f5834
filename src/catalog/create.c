#include "catalog/create.h"

#include "base/json.h"
#include "base/location.h"
#include "base/random.h"
#include "catalog/find.h"
#include "catalog/gate.h"
#include "catalog/namespaces.h"

static bool propose_at(struct call *call, const json_t *request, const char *location,
                       struct proposal *proposal, struct error *err)
{
    enum metadata_kind kind = proposal->write.place.name.kind;

    proposal->next = metadata_in(call->arena, metadata_create(kind, request, location, clock_now_ms(), err));
    return proposal->next && gate_pass(call, proposal, err);
}

/* The UUID keeps a reused name from inheriting files. */
static bool propose_in(struct call *call, const json_t *request, const char *parent,
                       struct proposal *proposal, struct error *err)
{
    struct arena *arena = call->arena;
    const char *name = name_for_directory(arena, proposal->write.place.name.table);
    const char *location = location_join(arena, parent, arena_printf(arena, "%s-%s", name, uuid_new(arena)));

    proposal->fresh_location = location_parse(arena, location, err);
    return proposal->fresh_location && propose_at(call, request, location, proposal, err);
}

static bool propose_by_default(struct call *call, const json_t *request, struct proposal *proposal,
                               struct error *err)
{
    const struct proposal untried = *proposal;
    const char *parent = namespace_location(call->arena, &proposal->write.place, proposal->warehouse);

    if (propose_in(call, request, parent, proposal, err))
        return true;
    if (err->kind != ERR_BAD_REQUEST || !proposal->next)
        return false;

    /* A table may lie at the namespace's location, and must not stop every other from being created. */
    error_clear(err);
    *proposal = untried;
    return propose_in(call, request, proposal->warehouse->location, proposal, err);
}

static bool apply(struct call *call, struct proposal *proposal, struct table *table, struct error *err)
{
    if (!proposals_apply(call, proposal, 1, NULL, err))
        return false;
    *table = proposal->result;
    return true;
}

bool catalog_create(struct call *call, const struct place *place, const json_t *request, bool stage,
                    struct table *table, struct error *err)
{
    const char *location = NULL;
    struct proposal proposal;

    if (!field_optional(field_string, request, "location", &location, err) ||
        !catalog_require_vacant(call, place, err) || !proposal_start(call, place, &proposal, err))
        return false;
    if (stage)
        proposal.write.place.table.state = TABLE_STAGED;
    return (location ? propose_at(call, request, location, &proposal, err)
                     : propose_by_default(call, request, &proposal, err)) &&
           apply(call, &proposal, table, err);
}

static bool read_registered(struct call *call, const char *pointer, struct proposal *proposal,
                            struct error *err)
{
    struct table_row *row = &proposal->write.place.table;

    if (!metadata_file_read(call, proposal->warehouse, pointer, &proposal->file, err))
        return false;
    proposal->next = metadata_parse_paid(call, row->kind, buffer_bytes(proposal->file.text), NULL, err);
    proposal->registers = true;
    row->adopted = true;
    row->pointer = pointer;
    row->sha256 = proposal->file.sha256;
    if (proposal->next)
        return metadata_text_is_ours(buffer_bytes(proposal->file.text)) ||
               metadata_file_restate(call, proposal->next, &proposal->file, err);
    return err->kind == ERR_BAD_REQUEST
               ? fail_within(err, "%s is not %s metadata", pointer, kind_name(row->kind))
               : fail_within(err, "%s", pointer);
}

bool catalog_register(struct call *call, const struct place *place, const char *pointer, bool overwrite,
                      struct table *table, struct error *err)
{
    bool replaces = overwrite && place->table.id && place->table.kind == place->name.kind;
    struct proposal proposal;

    if (replaces ? !catalog_require(call, place, ON_TABLE, PRIVILEGE_MANAGE, err)
                 : !catalog_require_vacant(call, place, err))
        return false;

    const char *file = location_parse(call->arena, pointer, err);
    if (!file)
        return fail_within(err, "metadata-location");
    return proposal_start(call, place, &proposal, err) && gate_allow_reading(call, &proposal, file, err) &&
           read_registered(call, pointer, &proposal, err) && gate_pass(call, &proposal, err) &&
           gate_check_file(call, &proposal, file, err) && apply(call, &proposal, table, err);
}
