#include "catalog/gate.h"

#include <string.h>

#include "base/location.h"
#include "catalog/adoption.h"
#include "catalog/find.h"

/* A view heeds only the first. */
static const char *const path_properties[] = {"write.metadata.path", "write.data.path",
                                              "write.folder-storage.path", "write.object-storage.path"};

static const char *first_overlap(struct strings these, struct strings those)
{
    for (size_t i = 0; i < these.count; i++)
        for (size_t j = 0; j < those.count; j++)
            if (location_overlaps(these.items[i], those.items[j]))
                return these.items[i];
    return NULL;
}

/* Keeps the set minimal: none of its locations lies in another. */
static void add_location(struct arena *arena, struct strings *locations, const char *added)
{
    struct strings result = {0};

    if (locations_cover(*locations, added))
        return;
    for (size_t i = 0; i < locations->count; i++)
        if (!location_contains(added, locations->items[i]))
            strings_add(arena, &result, locations->items[i]);
    strings_add(arena, &result, added);
    *locations = result;
}

static struct strings not_covered(struct arena *arena, struct strings wanted, struct strings owned)
{
    struct strings rest = {0};

    for (size_t i = 0; i < wanted.count; i++)
        if (!locations_cover(owned, wanted.items[i]))
            strings_add(arena, &rest, wanted.items[i]);
    return rest;
}

static bool check_roots(struct arena *arena, const struct warehouse *warehouse, const char *location,
                        struct error *err)
{
    return warehouse_holds(warehouse, location) ||
           fail(err, ERR_BAD_REQUEST,
                "Invalid location '%s': it must lie below one of the warehouse's roots (%s)", location,
                text_join(arena, warehouse->roots, ", "));
}

static bool want(struct call *call, const struct proposal *proposal, const char *text, struct strings *wanted,
                 struct error *err)
{
    const char *location = location_parse(call->arena, text, err);

    if (!location)
        return false;
    add_location(call->arena, wanted, location);
    if (locations_cover(proposal->before.locations, location))
        return true;
    if (strlen(location) > TABLE_LOCATION_MAX_BYTES)
        return fail(err, ERR_BAD_REQUEST, "Invalid location: it is longer than %d bytes",
                    TABLE_LOCATION_MAX_BYTES);
    return location_check_portable(location, err) &&
           check_roots(call->arena, proposal->warehouse, location, err) &&
           storage_check_location(proposal->warehouse->storage, location, err);
}

static bool find_wanted(struct call *call, const struct proposal *proposal, struct strings *wanted,
                        struct error *err)
{
    size_t heeded = proposal->write.place.table.kind == METADATA_VIEW ? 1 : COUNT_OF(path_properties);

    if (!want(call, proposal, metadata_location(proposal->next), wanted, err))
        return false;
    for (size_t i = 0; i < heeded; i++) {
        const char *path = metadata_property(proposal->next, path_properties[i]);

        if (path && !want(call, proposal, path, wanted, err))
            return fail_within(err, "%s", path_properties[i]);
    }
    return true;
}

static bool fail_overlap(const char *location, struct error *err)
{
    return fail(err, ERR_BAD_REQUEST,
                "Invalid location '%s': it overlaps the location of another table or view", location);
}

static bool has_same_name(const struct place *one, const struct place *other)
{
    return text_equal(one->namespace_id, other->namespace_id) &&
           text_equal(one->name.table, other->name.table);
}

/* A staged table keeps its id when it is committed, so that its credentials can still be refreshed. */
static void continue_reservation(const struct call *call, struct proposal *proposal,
                                 const struct place *holder)
{
    struct place *place = &proposal->write.place;

    if (place->table.version || !proposal->finishes_staging || !holder_is_own_reservation(call, holder) ||
        place->table.kind != holder->table.kind || !has_same_name(holder, place))
        return;
    place->table.id = holder->table.id;
    place->table.version = holder->table.version;
    place->table.locations = holder->table.locations;
    place->table.adopted = holder->table.adopted;
}

static bool settle_with(struct call *call, struct proposal *proposal, const struct place *holder,
                        struct error *err)
{
    struct table_write *write = &proposal->write;
    const char *contested = first_overlap(write->claim.locations, holder->table.locations);
    enum table_state state = holder->table.state;

    if (!contested || text_equal(holder->table.id, write->place.table.id))
        return true;
    /* An earlier copy of this request may just have made it, and a refusal would disown that. */
    if (state == TABLE_LIVE && has_same_name(holder, &write->place))
        return fail(err, ERR_STALE, "The name has just been taken");
    /* The caller did not choose a default location, so it displaces nothing. */
    if (text_equal(contested, proposal->fresh_location))
        return fail_overlap(contested, err);
    if (holder_is_own_reservation(call, holder) || (state == TABLE_STAGED && holder->table.expired) ||
        (state == TABLE_DROPPED && holder_is_managed(call, holder))) {
        write->claim.yielding.items[write->claim.yielding.count++] = *holder;
        return true;
    }
    if (!proposal->registers || state != TABLE_LIVE || !holder_is_managed(call, holder) ||
        !catalog_allows(call, &write->place, ON_WAREHOUSE, PRIVILEGE_MANAGE))
        return fail_overlap(contested, err);
    strings_add(call->arena, &write->claim.sharing_ids, holder->table.id);
    write->place.table.shared = true;
    return true;
}

static bool yields(const struct claim *claim, const struct place *holder)
{
    for (size_t i = 0; i < claim->yielding.count; i++)
        if (text_equal(claim->yielding.items[i].table.id, holder->table.id))
            return true;
    return false;
}

/* What is left of a table that has yielded may overlap others. */
static bool inherit_if_free(struct call *call, struct claim *claim, const char *location, struct error *err)
{
    struct places holders;

    if (first_overlap(STRINGS(location), claim->locations))
        return true;
    if (!place_find_holders(call_db(call), STRINGS(location), &holders, err))
        return false;
    for (size_t i = 0; i < holders.count; i++)
        if (!yields(claim, &holders.items[i]))
            return true;
    strings_add(call->arena, &claim->locations, location);
    return true;
}

/* A dropped table that is registered again has its older files in its earlier locations. */
static bool inherit_locations(struct call *call, struct proposal *proposal, struct error *err)
{
    struct claim *claim = &proposal->write.claim;
    const struct place *place = &proposal->write.place;

    for (const struct place *former = claim->yielding.items;
         former < claim->yielding.items + claim->yielding.count; former++) {
        struct strings earlier = not_covered(call->arena, former->table.locations, place->table.locations);

        if (former->table.state != TABLE_DROPPED || !text_equal(former->warehouse_id, place->warehouse_id))
            continue;
        for (size_t i = 0; i < earlier.count; i++)
            if (warehouse_holds(proposal->warehouse, earlier.items[i]) &&
                !inherit_if_free(call, claim, earlier.items[i], err))
                return false;
    }
    return true;
}

static bool claim_locations(struct call *call, struct proposal *proposal, struct strings wanted,
                            struct error *err)
{
    struct claim *claim = &proposal->write.claim;
    struct places holders;

    if (!place_find_holders(call_db(call), claim->locations, &holders, err))
        return false;
    if (holders.count > PLACE_MAX_HOLDERS)
        return fail_overlap(claim->locations.items[0], err);
    for (size_t i = 0; i < holders.count && !proposal->fresh_location; i++)
        continue_reservation(call, proposal, &holders.items[i]);
    claim->locations = not_covered(call->arena, wanted, proposal->write.place.table.locations);
    claim->yielding.items = arena_array(call->arena, struct place, holders.count);
    for (size_t i = 0; i < holders.count; i++)
        if (!settle_with(call, proposal, &holders.items[i], err))
            return false;
    if (proposal->registers && proposal->write.place.table.kind == METADATA_TABLE &&
        !inherit_locations(call, proposal, err))
        return false;
    for (size_t i = 0; i < claim->locations.count; i++)
        if (!adoption_check(call, proposal, claim->locations.items[i], err))
            return false;
    return true;
}

/* A table's older files stay where they are. A view has only its current file. */
static struct strings locations_kept(struct arena *arena, const struct table_row *row, struct strings wanted)
{
    struct strings kept = {0};

    if (row->kind == METADATA_TABLE)
        return row->locations;
    for (size_t i = 0; i < row->locations.count; i++)
        if (first_overlap(STRINGS(row->locations.items[i]), wanted))
            strings_add(arena, &kept, row->locations.items[i]);
    return kept;
}

bool gate_pass(struct call *call, struct proposal *proposal, struct error *err)
{
    struct table_write *write = &proposal->write;
    struct table_row *row = &write->place.table;
    struct strings wanted = {0};

    if (!find_wanted(call, proposal, &wanted, err))
        return false;
    write->claim.locations = not_covered(call->arena, wanted, row->locations);
    if (write->claim.locations.count && !claim_locations(call, proposal, wanted, err))
        return false;

    row->locations = locations_kept(call->arena, row, wanted);
    if (!write->claim.locations.count && row->locations.count == proposal->before.locations.count)
        return true;
    write->kind = WRITE_WHOLE;
    for (size_t i = 0; i < write->claim.locations.count; i++)
        add_location(call->arena, &row->locations, write->claim.locations.items[i]);
    if (row->locations.count > TABLE_MAX_LOCATIONS)
        return fail(err, ERR_BAD_REQUEST, "A table keeps its earlier locations, and may have at most %d",
                    TABLE_MAX_LOCATIONS);
    return row->kind == METADATA_VIEW ||
           storage_can_confine(proposal->warehouse->storage, row->locations, err);
}

/* Not only claims: a table that leaves staging has its locations already, and another could make it yield. */
bool gate_check_apart(const struct proposal *proposals, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            const char *contested = i == j ? NULL
                                           : first_overlap(proposals[i].write.claim.locations,
                                                           proposals[j].write.place.table.locations);

            if (contested)
                return fail_overlap(contested, err);
        }
    return true;
}

bool gate_allow_reading(struct call *call, const struct proposal *proposal, const char *file,
                        struct error *err)
{
    struct places holders;
    bool is_callers = false;

    if (locations_cover(proposal->before.locations, file))
        return true;
    if (!check_roots(call->arena, proposal->warehouse, file, err) ||
        !storage_check_location(proposal->warehouse->storage, file, err) ||
        !place_find_holders(call_db(call), STRINGS(file), &holders, err))
        return false;
    for (size_t i = 0; i < holders.count; i++) {
        const struct place *holder = &holders.items[i];

        if (!holder_is_managed(call, holder))
            return adoption_require(call, proposal, file, err) && fail_overlap(file, err);
        is_callers = is_callers || (holder_hands_over(call, proposal, holder) &&
                                    locations_cover(holder->table.locations, file));
    }
    return is_callers || adoption_require(call, proposal, file, err);
}

bool gate_check_file(struct call *call, const struct proposal *proposal, const char *file, struct error *err)
{
    struct places holders;

    return locations_cover(proposal->write.place.table.locations, file) ||
           (place_find_holders(call_db(call), STRINGS(file), &holders, err) &&
            (holders.count ? fail_overlap(file, err) : adoption_require(call, proposal, file, err)));
}
