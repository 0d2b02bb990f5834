#include "catalog/adoption.h"

#include <string.h>

#include "base/digest.h"
#include "base/location.h"
#include "catalog/find.h"

#define LEFTOVER_MS ((int64_t)86400 * 1000)

bool holder_is_own_reservation(const struct call *call, const struct place *holder)
{
    return holder->table.state == TABLE_STAGED && text_equal(holder->table.owner, call->caller.id);
}

bool holder_is_managed(const struct call *call, const struct place *holder)
{
    return catalog_allows(call, holder, ON_TABLE, PRIVILEGE_MANAGE);
}

bool holder_hands_over(const struct call *call, const struct proposal *proposal, const struct place *holder)
{
    return text_equal(holder->warehouse_id, proposal->write.place.warehouse_id) &&
           ((holder_is_own_reservation(call, holder) && !holder->table.expired) ||
            (holder->table.state == TABLE_DROPPED && holder->table.pointer &&
             holder_is_managed(call, holder)));
}

bool adoption_require(struct call *call, const struct proposal *proposal, const char *location,
                      struct error *err)
{
    return catalog_require(call, &proposal->write.place, ON_WAREHOUSE, PRIVILEGE_MANAGE, err) ||
           fail_within(err, "Cannot adopt the files at %s", location);
}

/*
 * Copies of one request mark their files alike. Once one has landed, its table holds the location for a day
 * at least, or is among those that yield, and so changes the mark.
 */
static const char *mark_of(const struct call *call, const struct proposal *proposal)
{
    const struct place *place = &proposal->write.place;
    const struct places *yielding = &proposal->write.claim.yielding;
    const char *claimant = text_join(
        call->arena, STRINGS(call->caller.id, place->namespace_id, proposal->before.id ?: place->name.table),
        "\n");
    struct digest mark = digest_sha256(bytes_of(claimant));

    for (size_t i = 0; i < yielding->count; i++) {
        struct digest yielder = digest_sha256(bytes_of(yielding->items[i].table.id));

        for (size_t j = 0; j < sizeof mark.bytes; j++)
            mark.bytes[j] ^= yielder.bytes[j];
    }
    return arena_printf(call->arena, "%.12s", digest_to_hex(mark).text);
}

static bool is_leftover(const struct proposal *proposal, const char *file, struct storage_facts facts)
{
    return metadata_file_is_named(file) && strstr(strrchr(file, '/'), proposal->file_mark) &&
           facts.modified_ms > clock_now_ms() - LEFTOVER_MS;
}

/* Folder markers are no files, and a table's own are no stranger's. When in doubt there are some. */
static bool holds_strangers(const struct storage_page *page, const struct proposal *proposal)
{
    for (size_t i = 0; i < page->files.count; i++) {
        const char *file = page->files.items[i];

        if (!text_ends_with(file, "/") && !locations_cover(proposal->write.place.table.locations, file) &&
            !is_leftover(proposal, file, page->facts[i]))
            return true;
    }
    return page->cursor;
}

bool adoption_check(struct call *call, struct proposal *proposal, const char *location, struct error *err)
{
    const struct places *yielding = &proposal->write.claim.yielding;
    struct table_row *row = &proposal->write.place.table;
    struct storage_page page = {0};

    if (text_equal(location, proposal->fresh_location))
        return true;
    if (!storage_list(proposal->warehouse->storage, call->arena, location, NULL, STORAGE_PAGE_FILES, &page,
                      call->deadline, err))
        return false;
    proposal->file_mark = mark_of(call, proposal);
    if (!holds_strangers(&page, proposal))
        return true;
    row->adopted = true;
    for (size_t i = 0; i < yielding->count; i++)
        if (holder_hands_over(call, proposal, &yielding->items[i]) &&
            locations_cover(yielding->items[i].table.locations, location))
            return true;
    return adoption_require(call, proposal, location, err);
}
