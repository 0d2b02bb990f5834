#include "iceberg/restore.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "iceberg/partition_spec.h"
#include "iceberg/snapshot.h"
#include "iceberg/transform.h"
#include "iceberg/updates.h"

/* A view owns only the place of its current file, so it stays where it is. */
static bool stays(const struct draft *draft, const struct item *property)
{
    return draft->next->kind == METADATA_VIEW && text_equal(property->name, "write.metadata.path");
}

static void note_name(struct restore_notes *notes, enum list list, const char *name)
{
    const char *field = list_formats[list].field;

    if (!json_object_get(notes->changes, field))
        json_object_set_new(notes->changes, field, json_array());
    json_array_append_new(json_object_get(notes->changes, field), json_string(name));
}

static void note_number(struct restore_notes *notes, const char *field, int64_t from, int64_t to)
{
    if (from != to)
        json_object_set_new(notes->changes, field,
                            json_pack("{sI sI}", "from", (json_int_t)from, "to", (json_int_t)to));
}

/* The properties, or the refs. A ref whose snapshot has gone is left as it is now. */
static void restore_named(struct draft *draft, const struct metadata *target, enum list list,
                          struct restore_notes *notes)
{
    const struct items *wanted = &target->lists[list], *present = &draft->base->lists[list];
    struct map *names = map_new(draft->arena);

    for (size_t i = 0; i < wanted->count; i++) {
        struct item *item = wanted->at[i];

        map_mark(names, bytes_of(item->name));
        if (list == LIST_REFS && !items_find(draft_list(draft, LIST_SNAPSHOTS), item->id))
            json_array_append_new(notes->lost_refs, json_string(item->name));
        else if (!stays(draft, item) && items_put(draft_list(draft, list), item_retain(item)))
            note_name(notes, list, item->name);
    }
    for (size_t i = 0; i < present->count; i++) {
        const struct item *item = present->at[i];

        if (!map_get(names, bytes_of(item->name)) && !stays(draft, item) &&
            items_remove_named(draft_list(draft, list), item->name))
            note_name(notes, list, item->name);
    }
}

/* A spec's fingerprint leaves out its fields' ids, which manifests depend on. */
static bool mean_the_same(const struct item *one, const struct item *other)
{
    return one && other && text_equal(one->value, other->value) && one->number == other->number;
}

/* Adds an item that has been removed, under its old id. False if that id now means something else. */
static bool bring_back(struct draft *draft, enum list list, const struct item *item)
{
    const struct item *present = items_find(draft_list(draft, list), item->id);

    if (!present)
        items_append(draft_list(draft, list), item_retain((struct item *)item));
    return !present || mean_the_same(present, item);
}

static bool require_back(struct draft *draft, enum list list, const struct item *item, struct error *err)
{
    return bring_back(draft, list, item) ||
           fail(err, ERR_CONFLICT, "Its snapshot needs %s %" PRId64 ", and that id has since gone to another",
                list_formats[list].noun, item->id);
}

/* Readers show snapshots in the order of the list, which is that of their commits. */
static void insert_snapshot(struct items *snapshots, const struct item *snapshot)
{
    size_t place = snapshots->count;

    items_append(snapshots, item_retain((struct item *)snapshot));
    items_seal(snapshots);
    for (; place > 0 && snapshots->at[place - 1]->number >= snapshot->number &&
           snapshots->at[place - 1]->timestamp_ms > snapshot->timestamp_ms;
         place--)
        snapshots->at[place] = snapshots->at[place - 1];
    snapshots->at[place] = (struct item *)snapshot;
}

/* With all that its manifests may name. Not its statistics, whose files went with it. */
static bool revive_snapshot(struct draft *draft, const struct metadata *target, int64_t id, struct error *err)
{
    const struct item *snapshot = items_get(&target->lists[LIST_SNAPSHOTS], id);
    const struct items *specs = &target->lists[LIST_SPECS], *keys = &target->lists[LIST_ENCRYPTION_KEYS];
    const json_t *schema_id = field_get(arena_json(draft->arena, item_json(snapshot)), "schema-id");
    const struct item *schema =
        schema_id ? items_get(&target->lists[LIST_SCHEMAS], json_integer_value(schema_id)) : NULL;

    insert_snapshot(draft_list(draft, LIST_SNAPSHOTS), snapshot);
    for (size_t i = 0; i < keys->count; i++)
        if (!items_find_named(draft_list(draft, LIST_ENCRYPTION_KEYS), keys->at[i]->name))
            items_append(draft_list(draft, LIST_ENCRYPTION_KEYS), item_retain(keys->at[i]));
    for (size_t i = 0; i < specs->count; i++)
        if (!require_back(draft, LIST_SPECS, specs->at[i], err))
            return false;
    return !schema || require_back(draft, LIST_SCHEMAS, schema, err);
}

static bool restore_current(struct draft *draft, const struct metadata *target, enum list list,
                            bool (*add)(struct draft *, const json_t *, struct error *), struct error *err)
{
    const struct item *wanted = metadata_current(target, list);
    const struct item *present = items_find(draft_list(draft, list), draft->next->current[list]);

    if (mean_the_same(wanted, present))
        return true;
    if (bring_back(draft, list, wanted))
        return draft_select(draft, list, wanted->id, err);
    return add(draft, arena_json(draft->arena, item_json(wanted)), err) &&
           draft_select(draft, list, LAST_ADDED, err);
}

/*
 * In version 1 a partition field's id is its position, so a spec could never grow again unless the fields
 * that came later stay in it, as void. No engine can write a void field that has no source.
 */
static bool pad_version_1_spec(struct draft *draft, struct error *err)
{
    const struct item *restored = items_find(draft_list(draft, LIST_SPECS), draft->next->current[LIST_SPECS]);
    const struct schema *schema = draft_schema(draft, err);
    json_auto_t *spec = item_json(restored);
    json_auto_t *latest = item_json(metadata_current(draft->base, LIST_SPECS));
    json_t *fields = json_object_get(spec, "fields");
    size_t own = json_array_size(fields);

    if (!schema)
        return false;
    for (json_t *field;
         (field = json_array_get(json_object_get(latest, "fields"), json_array_size(fields)));) {
        if (!schema_column(schema, record_int(field, "source-id")))
            return true;
        if (!transform_is_void(field))
            json_object_update_new(field, json_pack("{ss so}", "transform", "void", "name",
                                                    json_sprintf("%s_%" PRId64, field_text(field, "name"),
                                                                 record_int(field, "field-id"))));
        json_array_append(fields, field);
    }
    return json_array_size(fields) == own ||
           (add_spec(draft, spec, err) && draft_select(draft, LIST_SPECS, LAST_ADDED, err));
}

static bool is_later_spec(const struct metadata *target, const struct item *spec)
{
    return !mean_the_same(spec, items_get(&target->lists[LIST_SPECS], spec->id));
}

static bool later_specs_fit(struct draft *draft, const struct metadata *target, const struct schema *schema)
{
    const struct items *specs = &draft->base->lists[LIST_SPECS];

    for (size_t i = 0; i < specs->count; i++) {
        json_auto_t *spec = item_json(specs->at[i]);
        struct error ignored = {0};

        if (is_later_spec(target, specs->at[i]) && !partition_spec_check(spec, schema, true, &ignored))
            return false;
    }
    return true;
}

/*
 * Spark cannot delete rows while any spec has a column that the current schema lacks. So the later specs go,
 * and with them every snapshot that could use one.
 */
static bool remove_later_history(struct draft *draft, const struct metadata *target,
                                 struct restore_notes *notes, struct error *err)
{
    const struct items *snapshots = &draft->base->lists[LIST_SNAPSHOTS],
                       *specs = &draft->base->lists[LIST_SPECS];
    json_t *removal = arena_json(draft->arena, json_pack("{s[]}", "snapshot-ids"));
    json_t *ids = field_get(removal, "snapshot-ids");
    struct map *earlier = map_new(draft->arena);

    for (size_t i = 0; i < target->lists[LIST_SNAPSHOTS].count; i++)
        map_mark_id(earlier, target->lists[LIST_SNAPSHOTS].at[i]->id);
    for (size_t i = 0; i < snapshots->count; i++)
        if (!map_get_id(earlier, snapshots->at[i]->id))
            json_array_append_new(ids, json_integer(snapshots->at[i]->id));
    for (size_t i = 0; i < specs->count; i++)
        if (is_later_spec(target, specs->at[i]))
            items_remove(draft_list(draft, LIST_SPECS), specs->at[i]->id);

    /* There an id is a position, and the next field must get the next one. */
    if (draft->next->format_version == 1)
        draft->next->last_partition_id = target->last_partition_id;
    record_set_int(notes->changes, "removed-snapshots", (int64_t)json_array_size(ids));
    return update_remove_snapshots(draft, removal, err);
}

static bool differ_in_meaning(const json_t *field, const json_t *other)
{
    return record_int(field, "source-id") != record_int(other, "source-id") ||
           (!transform_is_void(field) && !transform_is_void(other) &&
            !text_equal(field_text(field, "transform"), field_text(other, "transform")));
}

/* In version 1 the ids of a spec that was removed are given out again. Java cannot read specs that disagree.
 */
static bool check_field_ids(struct draft *draft, struct error *err)
{
    const struct items *specs = &draft->base->lists[LIST_SPECS];
    const struct item *restored = items_find(draft_list(draft, LIST_SPECS), draft->next->current[LIST_SPECS]);
    struct map *by_id = map_new(draft->arena);
    json_t *field;
    size_t index;

    if (mean_the_same(restored, items_get(specs, restored->id)))
        return true;

    const json_t *fields = field_get(arena_json(draft->arena, item_json(restored)), "fields");
    json_array_foreach (fields, index, field)
        map_put_id(by_id, record_int(field, "field-id"), field);
    for (size_t i = 0; i < specs->count; i++) {
        json_auto_t *spec = items_find(draft_list(draft, LIST_SPECS), specs->at[i]->id) == specs->at[i]
                                ? item_json(specs->at[i])
                                : NULL;

        json_array_foreach (field_get(spec, "fields"), index, field) {
            const json_t *namesake = map_get_id(by_id, record_int(field, "field-id"));

            if (namesake && differ_in_meaning(field, namesake))
                return fail(err, ERR_CONFLICT,
                            "The id of its partition field '%.100s' has since gone to another",
                            field_text(namesake, "name"));
        }
    }
    return true;
}

/* An older file can have been registered over the table since. */
static void raise_counters(struct metadata *next, const struct metadata *target)
{
    next->format_version = MAX(next->format_version, target->format_version);
    next->last_sequence_number = MAX(next->last_sequence_number, target->last_sequence_number);
    next->next_row_id = MAX(next->next_row_id, target->next_row_id);
    next->last_column_id = MAX(next->last_column_id, target->last_column_id);
    next->last_partition_id = MAX(next->last_partition_id, target->last_partition_id);
}

static bool restore_refs(struct draft *draft, const struct metadata *target, struct restore_notes *notes,
                         struct error *err)
{
    int64_t wanted = metadata_current_snapshot(target), present = metadata_current_snapshot(draft->base);
    struct items *snapshots = draft_list(draft, LIST_SNAPSHOTS);
    struct map *noted = map_new(draft->arena);
    json_t *name;
    size_t index;

    notes->revives = wanted != NO_SNAPSHOT && !items_find(snapshots, wanted);
    if (notes->revives && !revive_snapshot(draft, target, wanted, err))
        return false;
    restore_named(draft, target, LIST_REFS, notes);
    note_number(notes, "snapshot-id", present, wanted);
    if (wanted != present && wanted != NO_SNAPSHOT)
        json_array_append_new(draft->main_history, json_integer(wanted));
    json_array_foreach (json_object_get(notes->changes, "refs"), index, name) {
        const struct item *ref = items_find_named(draft_list(draft, LIST_REFS), json_string_value(name));

        if (ref && map_mark_id(noted, ref->id))
            json_array_append_new(notes->snapshots, item_json(items_find(snapshots, ref->id)));
    }
    return true;
}

static bool restore_table(struct draft *draft, const struct metadata *target, struct restore_notes *notes,
                          struct error *err)
{
    const struct metadata *base = draft->base;
    const struct schema *schema = schema_of_item(draft->arena, metadata_current(target, LIST_SCHEMAS), err);
    struct metadata *next = draft->next;

    if (!schema)
        return false;
    raise_counters(next, target);

    bool keeps_history = later_specs_fit(draft, target, schema);
    if (!keeps_history && !remove_later_history(draft, target, notes, err))
        return false;
    if (!text_equal(base->location, target->location)) {
        json_object_set_new(notes->changes, "location",
                            json_pack("{ss ss}", "from", base->location, "to", target->location));
        metadata_set_text(&next->location, target->location);
    }
    if (!restore_refs(draft, target, notes, err) ||
        !restore_current(draft, target, LIST_SCHEMAS, add_schema, err) ||
        !restore_current(draft, target, LIST_SPECS, add_spec, err) || !check_field_ids(draft, err) ||
        !restore_current(draft, target, LIST_SORT_ORDERS, add_sort_order, err) ||
        (next->format_version == 1 && keeps_history && !pad_version_1_spec(draft, err)))
        return false;
    for (enum list list = LIST_SCHEMAS; list <= LIST_SORT_ORDERS; list++)
        note_number(notes, list_formats[list].id_field, base->current[list], next->current[list]);
    draft->layout_changed = true;
    return true;
}

static bool restore_view(struct draft *draft, const struct metadata *target, struct restore_notes *notes,
                         struct error *err)
{
    const struct item *wanted = metadata_current(target, LIST_VERSIONS);
    json_auto_t *schema = item_json(items_get(&target->lists[LIST_SCHEMAS], wanted->number));
    json_auto_t *version = item_json(wanted);

    record_set_int(version, "schema-id", LAST_ADDED);
    record_set_int(version, "timestamp-ms", draft->now_ms);
    draft->may_drop_dialects = true;
    if (!add_schema(draft, schema, err) || !add_view_version(draft, version, err) ||
        !draft_select(draft, LIST_VERSIONS, LAST_ADDED, err))
        return false;
    note_number(notes, "version-id", draft->base->current[LIST_VERSIONS],
                draft->next->current[LIST_VERSIONS]);
    return true;
}

static bool restore(struct draft *draft, const struct metadata *target, struct restore_notes *notes,
                    struct error *err)
{
    if (!text_equal_ignoring_case(draft->base->uuid, target->uuid))
        return fail(err, ERR_CONFLICT,
                    "It had the UUID %.100s then, and another has been registered over it; register that "
                    "version's file with overwrite",
                    target->uuid);
    restore_named(draft, target, LIST_PROPERTIES, notes);
    return (target->kind == METADATA_VIEW ? restore_view : restore_table)(draft, target, notes, err);
}

struct metadata *metadata_restore(struct arena *arena, struct metadata *base, const char *base_file,
                                  const struct metadata *target, int64_t now_ms, struct restore_notes *notes,
                                  struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct draft *draft = draft_new(scratch, base->kind, base, base_file, now_ms);
    struct metadata *next = NULL;

    *notes = (struct restore_notes){arena_json(arena, json_object()), arena_json(arena, json_array()),
                                    arena_json(arena, json_array())};
    if (restore(draft, target, notes, err))
        next = json_object_size(notes->changes) ? draft_finish(draft, err) : metadata_retain(base);
    if (!next)
        err->kind = ERR_CONFLICT;
    return next;
}
