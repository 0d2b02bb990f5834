#include "iceberg/draft.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/random.h"
#include "iceberg/updates.h"

static void release_next(void *metadata)
{
    metadata_release(metadata);
}

struct draft *draft_new(struct arena *arena, enum metadata_kind kind, const struct metadata *base,
                        const char *base_file, int64_t now_ms)
{
    struct draft *draft = arena_alloc(arena, sizeof *draft);

    *draft = (struct draft){
        .arena = arena,
        .base = base,
        .base_file = base_file,
        .next = base ? metadata_copy(base) : metadata_new(kind),
        /* Replicas' clocks differ, and a table's time must not run backwards. */
        .now_ms = base ? MAX(now_ms, base->last_updated_ms) : now_ms,
        .changed = !base,
        .layout_changed = !base,
        .parsed_schemas = map_new(arena),
        .added = map_new(arena),
        .main_history = arena_json(arena, json_array()),
    };
    arena_defer(arena, release_next, draft->next);
    return draft;
}

static bool check_complete(const struct metadata *next, struct error *err)
{
    for (enum list list = 0; list < NUMBERED_LIST_COUNT; list++)
        if (list_formats[list].kinds & 1u << next->kind && next->lists[list].count == 0)
            return fail(err, ERR_BAD_REQUEST, "The updates add no %s", list_formats[list].noun);
    return next->location || fail(err, ERR_BAD_REQUEST, "The updates set no location");
}

struct metadata *draft_finish(struct draft *draft, struct error *err)
{
    struct metadata *next = draft->next;

    for (enum list list = 0; list < LIST_COUNT; list++)
        items_seal(&next->lists[list]);
    if (!check_complete(next, err))
        return NULL;
    if (!next->uuid)
        metadata_set_text(&next->uuid, uuid_random().text);
    if (next->kind == METADATA_VIEW) {
        if (!finish_view(draft, err))
            return NULL;
    } else if ((draft->layout_changed && !metadata_check_layout(next, err)) || !finish_history(draft, err)) {
        return NULL;
    }
    metadata_seal(next);
    if (metadata_most_bytes(next) > METADATA_MAX_BYTES) {
        error_set(err, ERR_BAD_REQUEST,
                  "The metadata file would be larger than %zu MB: expire snapshots, or remove unused schemas",
                  METADATA_MAX_BYTES >> 20);
        return NULL;
    }
    return metadata_retain(next);
}

struct items *draft_list(struct draft *draft, enum list list)
{
    return &draft->next->lists[list];
}

void draft_put(struct draft *draft, enum list list, struct item *item)
{
    draft->changed |= items_put(draft_list(draft, list), item);
}

bool draft_log(struct draft *draft, enum list list, json_t *entry, struct error *err)
{
    struct item *item;

    if (!list_formats[list].read(arena_json(draft->arena, entry), &item, err))
        return fail_within(err, "%s", list_formats[list].field);
    items_append(draft_list(draft, list), item);
    return true;
}

void draft_cut_log(struct draft *draft, enum list log, enum list logged)
{
    struct items *entries = draft_list(draft, log);
    size_t cut = entries->count;

    while (cut > 0 && items_find(draft_list(draft, logged), entries->at[cut - 1]->id))
        cut--;
    items_drop_oldest(entries, cut);
}

static void note_item(struct draft *draft, struct numbering *numbering, const struct item *item)
{
    int32_t *id = arena_alloc(draft->arena, sizeof *id);

    *id = (int32_t)item->id;
    map_put(numbering->by_fingerprint, bytes_of(item->value), id);
    numbering->next_id = MAX(numbering->next_id, item->id + 1);
}

bool draft_reuse(struct draft *draft, enum list list, const char *fingerprint)
{
    struct numbering *numbering = &draft->numberings[list];
    struct items *items = draft_list(draft, list);

    if (!numbering->by_fingerprint) {
        numbering->by_fingerprint = map_new(draft->arena);
        /* Backwards, so that of equal items the first is found, as the client's library finds it. */
        for (size_t i = items->count; i-- > 0;)
            if (items->at[i])
                note_item(draft, numbering, items->at[i]);
    }

    const int32_t *id = map_get(numbering->by_fingerprint, bytes_of(fingerprint));
    if (!id || !items_find(items, *id))
        return false;
    numbering->has_last_added = true;
    numbering->last_added = *id;
    return true;
}

int64_t draft_next_id(const struct draft *draft, enum list list, int64_t least)
{
    return MAX(draft->numberings[list].next_id, least);
}

const struct item *draft_add(struct draft *draft, enum list list, json_t *json, int64_t id, struct error *err)
{
    struct numbering *numbering = &draft->numberings[list];
    struct item *item;

    record_set_int(json, list_formats[list].id_field, id);
    if (!list_formats[list].read(json, &item, err))
        return NULL;
    items_append(draft_list(draft, list), item);
    note_item(draft, numbering, item);
    numbering->has_last_added = true;
    numbering->last_added = (int32_t)id;
    draft->changed = draft->layout_changed = true;
    return item;
}

bool draft_resolve(struct draft *draft, enum list list, int64_t given, int32_t *id, struct error *err)
{
    const struct numbering *numbering = &draft->numberings[list];
    const char *noun = list_formats[list].noun;

    if (given == LAST_ADDED && !numbering->has_last_added)
        return fail(err, ERR_BAD_REQUEST, "Cannot use the last added %s: this commit added none", noun);
    *id = given == LAST_ADDED ? numbering->last_added : (int32_t)given;
    return items_find(draft_list(draft, list), *id) ||
           fail(err, ERR_BAD_REQUEST, "Unknown %s: %d", noun, *id);
}

bool draft_select(struct draft *draft, enum list list, int64_t id, struct error *err)
{
    int32_t resolved;

    if (!draft_resolve(draft, list, id, &resolved, err))
        return false;
    if (draft->next->current[list] != resolved)
        draft->changed = draft->layout_changed = draft->numberings[list].reselected = true;
    draft->next->current[list] = resolved;
    return true;
}

const struct schema *draft_schema(struct draft *draft, struct error *err)
{
    const struct item *item = metadata_require_current(draft->next, LIST_SCHEMAS, err);

    if (!item)
        return NULL;

    struct schema *schema = map_get(draft->parsed_schemas, bytes_of(item->value));
    if (!schema && (schema = schema_of_item(draft->arena, item, err)))
        map_put(draft->parsed_schemas, bytes_of(item->value), schema);
    return schema;
}

int64_t draft_int_property(const struct draft *draft, const char *name, int64_t fallback)
{
    const char *text = metadata_property(draft->next, name);
    int64_t value;

    return text && text_to_int64(text, INT32_MIN, INT32_MAX, &value) ? value : fallback;
}
