#include "catalog/warehouse_admin.h"

#include "base/json.h"
#include "base/location.h"
#include "base/log.h"
#include "base/random.h"
#include "catalog/find.h"
#include "catalog/metadata_files.h"
#include "storage/probe.h"

#define DAY_SECONDS ((int64_t)24 * 60 * 60)
#define DEFAULT_GRACE_SECONDS (7 * DAY_SECONDS)
#define MAX_GRACE_SECONDS (3650 * DAY_SECONDS)

/* A request, parted into what may be shown and what may not. */
struct definition {
    json_t *shown;
    json_t *secrets;
    int64_t grace_seconds;
    struct warehouse *warehouse;
};

static bool read_definition(struct call *call, const char *name, const json_t *request,
                            struct definition *definition, struct error *err)
{
    static const char *const fields[] = {
        "name", "location", "extra-locations", "storage", "purge-grace-seconds", PLANNING_MODE, NULL};

    definition->grace_seconds = DEFAULT_GRACE_SECONDS;
    if (!name_check_warehouse(name, err) || !fields_only(request, fields, err) ||
        !field_optional_range(request, "purge-grace-seconds", 0, MAX_GRACE_SECONDS,
                              &definition->grace_seconds, err))
        return false;
    if (field_get(request, "name") && !text_equal(field_text(request, "name"), name))
        return fail(err, ERR_BAD_REQUEST, "The name in the body is not the one in the path");
    definition->warehouse = warehouse_from_json(call->catalog, call->arena, request, err);
    if (!definition->warehouse)
        return false;

    json_t *storage = json_object();
    json_t *extras = field_get(request, "extra-locations");
    const char *field;
    json_t *value;

    definition->secrets = arena_json(call->arena, json_object());
    json_object_foreach (field_get(request, "storage"), field, value)
        if (!json_is_null(value))
            json_object_set(storage_field_is_secret(field) ? definition->secrets : storage, field, value);
    definition->shown =
        arena_json(call->arena, json_pack("{s:s, s:s, s:o, s:o, s:I, s:s*}", "name", name, "location",
                                          definition->warehouse->location, "extra-locations",
                                          extras ? json_incref(extras) : json_array(), "storage", storage,
                                          "purge-grace-seconds", (json_int_t)definition->grace_seconds,
                                          PLANNING_MODE, definition->warehouse->planning_mode));
    if (json_object_size(definition->secrets) && !call->catalog->settings->secret_key.count)
        return fail(err, ERR_BAD_REQUEST, "Storage secrets cannot be kept until the server has a secret_key");
    return true;
}

bool warehouse_check_request(struct call *call, const char *name, const json_t *request, struct error *err)
{
    return read_definition(call, name, request, &(struct definition){0}, err);
}

bool warehouse_probe(const struct call *call, const struct warehouse *warehouse, struct error *err)
{
    for (size_t i = 0; i < warehouse->roots.count; i++)
        if (!storage_probe(warehouse->storage, warehouse->roots.items[i], call->deadline, err))
            return false;
    return true;
}

/* Nothing could be created there. */
static bool check_outside_tables(struct call *call, struct strings roots, struct error *err)
{
    struct places holders;

    for (size_t i = 0; i < roots.count; i++) {
        if (!place_find_holders(call_db(call), STRINGS(roots.items[i]), &holders, err))
            return false;
        for (const struct place *holder = holders.items; holder < holders.items + holders.count; holder++)
            if (holder->table.state == TABLE_LIVE && locations_cover(holder->table.locations, roots.items[i]))
                return fail(err, ERR_CONFLICT, "%s lies in the location of a table", roots.items[i]);
    }
    return true;
}

/* Another address may be the same store or a different one; only its files can tell. */
static bool check_same_store(struct call *call, const struct place *place, const struct warehouse *warehouse,
                             struct error *err)
{
    struct places sample;

    if (!place_sample(call_db(call), place->warehouse_id, &sample, err))
        return false;
    for (size_t i = 0; i < sample.count; i++) {
        struct metadata_file file;
        struct error fault = {0};

        /* A file too large to read is there, at least, under a name that is unique. */
        if (metadata_file_read(call, warehouse, sample.items[i].table.pointer, &file, &fault)
                ? text_equal(file.sha256, sample.items[i].table.sha256)
                : fault.kind == ERR_TOO_LARGE)
            return true;
        if (fault.kind == ERR_OVERLOADED)
            return fail(err, fault.kind, "%s", fault.message);
    }
    return !sample.count ||
           fail(err, ERR_CONFLICT, "Warehouse %s has tables whose files are not at the new endpoint",
                place->name.warehouse);
}

static bool has_same_secrets(struct call *call, const struct warehouse_row *old, const json_t *secrets)
{
    struct error ignored = {0};
    size_t key;

    return json_equal(warehouse_unseal(call->catalog, call->arena, old, &key, &ignored), secrets);
}

static bool has_same_address(const json_t *old, const json_t *new)
{
    static const char *const fields[] = {"endpoint", "name-nodes"};

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *before = field_get(field_get(old, "storage"), fields[i]);
        const json_t *after = field_get(field_get(new, "storage"), fields[i]);

        if ((before || after) && !json_equal(before, after))
            return false;
    }
    return true;
}

static bool save(struct call *call, const struct place *place, const struct definition *definition,
                 const struct strings *narrowed_roots, struct warehouse_row *stored, struct error *err)
{
    struct change change = call_change(call);
    struct place saved = *place;

    if (!saved.warehouse_id)
        saved.warehouse_id = uuid_new(call->arena);
    *stored = (struct warehouse_row){.id = saved.warehouse_id,
                                     .name = place->name.warehouse,
                                     .revision = uuid_new(call->arena),
                                     .location = definition->warehouse->roots.items[0],
                                     .purge_grace_seconds = definition->grace_seconds,
                                     .definition = json_text(call->arena, definition->shown)};
    if (json_object_size(definition->secrets))
        stored->sealed_secrets = warehouse_seal(call->catalog, call->arena, stored->id, definition->secrets);
    catalog_add_event(&change, place->warehouse_id ? "warehouse.updated" : "warehouse.created", &saved,
                      json_pack("{s:s}", "location", definition->warehouse->location));
    return store_put_warehouse(&change, stored, place->warehouse_revision, narrowed_roots, err);
}

static bool replace(struct call *call, const struct place *place, const struct definition *definition,
                    struct warehouse_row *stored, struct error *err)
{
    const struct strings *roots = &definition->warehouse->roots;
    struct strings old_roots;
    bool narrows = false;

    if (!store_get_warehouse(call_db(call), place->warehouse_id, stored, err))
        return false;

    json_auto_t *old = json_parse_object(bytes_of(stored->definition), err);
    if (!old || !warehouse_roots(call->arena, old, &old_roots, err))
        return false;
    if (json_equal(old, definition->shown) && has_same_secrets(call, stored, definition->secrets))
        return true;
    if (!has_same_address(old, definition->shown) &&
        !check_same_store(call, place, definition->warehouse, err))
        return false;
    for (size_t i = 0; i < old_roots.count; i++)
        narrows = narrows || !strings_contain(*roots, old_roots.items[i]);
    return save(call, place, definition, narrows ? roots : NULL, stored, err);
}

bool warehouse_put(struct call *call, const struct place *place, const json_t *request,
                   struct warehouse_row *stored, struct error *err)
{
    struct definition definition;

    if (!read_definition(call, place->name.warehouse, request, &definition, err) ||
        !check_outside_tables(call, definition.warehouse->roots, err) ||
        !warehouse_probe(call, definition.warehouse, err))
        return false;
    return place->warehouse_id ? replace(call, place, &definition, stored, err)
                               : save(call, place, &definition, NULL, stored, err);
}

bool warehouse_delete(struct call *call, const struct place *place, struct error *err)
{
    struct change change = call_change(call);

    catalog_add_event(&change, "warehouse.deleted", place, NULL);
    if (!store_delete_warehouse(&change, place->warehouse_id, err))
        return false;
    cache_evict(call->catalog->warehouses, place->warehouse_id);
    return true;
}

bool warehouse_reseal_all(struct call *call, struct error *err)
{
    struct warehouse_rows rows;

    if (!store_list_warehouses(call_db(call), SUBJECTS_ANY, PAGE_OF_ALL, &rows, err))
        return false;
    for (const struct warehouse_row *row = rows.items; row < rows.items + rows.count; row++) {
        struct error fault = {0};
        size_t key;
        json_t *secrets = warehouse_unseal(call->catalog, call->arena, row, &key, &fault);

        if (!secrets)
            LOG(LEVEL_WARNING, "a warehouse cannot be used", LOG_TEXT("warehouse", row->name),
                LOG_TEXT("error", fault.message));
        else if (key > 0 &&
                 !store_reseal_warehouse(call_db(call), row,
                                         warehouse_seal(call->catalog, call->arena, row->id, secrets), err))
            return false;
    }
    return true;
}
