/* Updates of schemas, partition specs and sort orders. The catalog chooses their ids, not the client. */
#include <sys/param.h>

#include "iceberg/partition_spec.h"
#include "iceberg/sort_order.h"
#include "iceberg/transform.h"
#include "iceberg/updates.h"

static void raise_last_column_id(struct draft *draft, int32_t id)
{
    if (draft->next->kind == METADATA_TABLE && id > draft->next->last_column_id) {
        draft->next->last_column_id = id;
        draft->changed = true;
    }
}

bool add_schema(struct draft *draft, const json_t *json, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct schema *schema = schema_parse(arena, json, err);

    if (!schema || (draft->next->kind == METADATA_TABLE &&
                    !schema_check_version(schema, draft->next->format_version, err)))
        return false;
    raise_last_column_id(draft, schema->highest_id);
    return draft_reuse(draft, LIST_SCHEMAS, schema->fingerprint.text) ||
           draft_add(draft, LIST_SCHEMAS, schema->json, draft_next_id(draft, LIST_SCHEMAS, 0), err);
}

bool update_add_schema(struct draft *draft, const json_t *update, struct error *err)
{
    raise_last_column_id(draft, (int32_t)record_int(update, "last-column-id"));
    return add_schema(draft, field_get(update, "schema"), err);
}

bool update_set_current_schema(struct draft *draft, const json_t *update, struct error *err)
{
    return draft_select(draft, LIST_SCHEMAS, record_int(update, "schema-id"), err);
}

static bool remove_unused(struct draft *draft, enum list list, const json_t *ids, struct error *err)
{
    json_t *id;
    size_t index;

    json_array_foreach (ids, index, id) {
        if (json_integer_value(id) == draft->next->current[list])
            return fail(err, ERR_BAD_REQUEST, "Cannot remove the %s %s",
                        list == LIST_SCHEMAS ? "current" : "default", list_formats[list].noun);
        draft->changed |= items_remove(draft_list(draft, list), json_integer_value(id));
    }
    return true;
}

bool update_remove_schemas(struct draft *draft, const json_t *update, struct error *err)
{
    return remove_unused(draft, LIST_SCHEMAS, field_get(update, "schema-ids"), err);
}

static bool require_known_transforms(const json_t *spec_or_order, struct error *err)
{
    const json_t *fields = json_object_get(spec_or_order, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        if (!transform_require_known(field, err))
            return fail_within(err, "fields[%zu]", index);
    return true;
}

/* Engines find a source by its name. */
static bool require_named_sources(const json_t *spec_or_order, const struct schema *schema, struct error *err)
{
    const struct column *nameless = schema_column_named(schema, "");
    const json_t *fields = json_object_get(spec_or_order, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        if (nameless && record_int(field, "source-id") == nameless->id)
            return fail(err, ERR_BAD_REQUEST, "fields[%zu]: Source column %d has no name", index,
                        nameless->id);
    return true;
}

static struct bytes partition_key(struct draft *draft, const json_t *field)
{
    return bytes_of(arena_printf(draft->arena, "%d %s", (int32_t)record_int(field, "source-id"),
                                 field_text(field, "transform")));
}

static void note_partition_field_ids(struct draft *draft, const json_t *spec)
{
    const json_t *fields = json_object_get(spec, "fields");
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        map_put(draft->partition_field_ids, partition_key(draft, field),
                arena_json(draft->arena, json_incref(json_object_get(field, "field-id"))));
}

static json_t *earlier_partition_field_id(struct draft *draft, const json_t *field)
{
    const struct items *specs = draft_list(draft, LIST_SPECS);

    if (!draft->partition_field_ids) {
        draft->partition_field_ids = map_new(draft->arena);
        for (size_t i = 0; i < specs->count; i++) {
            json_auto_t *spec = specs->at[i] ? item_json(specs->at[i]) : NULL;

            note_partition_field_ids(draft, spec);
        }
    }
    return map_get(draft->partition_field_ids, partition_key(draft, field));
}

/* From version 2 on, an id means one source and transform in all of a table's specs. */
static void number_partition_fields(struct draft *draft, json_t *spec)
{
    const json_t *fields = json_object_get(spec, "fields");
    int64_t last_id = draft->next->last_partition_id;
    json_t *field;
    size_t index;

    json_array_foreach (fields, index, field)
        last_id = MAX(last_id, record_int(field, "field-id"));
    json_array_foreach (fields, index, field) {
        if (field_get(field, "field-id"))
            continue;

        const json_t *earlier = earlier_partition_field_id(draft, field);
        record_set_int(field, "field-id", earlier ? json_integer_value(earlier) : ++last_id);
    }
}

bool add_spec(struct draft *draft, const json_t *json, struct error *err)
{
    json_auto_t *spec = partition_spec_copy(json, err);
    const struct schema *schema = spec ? draft_schema(draft, err) : NULL;

    if (!schema || !require_known_transforms(spec, err) || !partition_spec_check(spec, schema, true, err))
        return false;
    if (draft_reuse(draft, LIST_SPECS, partition_spec_fingerprint(spec).text))
        return true;
    if (!require_named_sources(spec, schema, err))
        return false;
    if (draft->next->format_version > 1) {
        number_partition_fields(draft, spec);
    } else {
        partition_spec_number_by_position(spec);
        if (!partition_spec_is_numbered_by_position(spec))
            return fail(err, ERR_BAD_REQUEST, "In a v1 table, partition field ids must be sequential from %d",
                        FIRST_PARTITION_FIELD_ID);
    }

    const struct item *item = draft_add(draft, LIST_SPECS, spec, draft_next_id(draft, LIST_SPECS, 0), err);
    if (!item)
        return false;
    if (draft->partition_field_ids)
        note_partition_field_ids(draft, spec);
    draft->next->last_partition_id = MAX(draft->next->last_partition_id, (int32_t)item->number);
    return true;
}

bool update_add_spec(struct draft *draft, const json_t *update, struct error *err)
{
    return add_spec(draft, field_get(update, "spec"), err);
}

bool update_set_default_spec(struct draft *draft, const json_t *update, struct error *err)
{
    return draft_select(draft, LIST_SPECS, record_int(update, "spec-id"), err);
}

bool update_remove_specs(struct draft *draft, const json_t *update, struct error *err)
{
    return remove_unused(draft, LIST_SPECS, field_get(update, "spec-ids"), err);
}

bool add_sort_order(struct draft *draft, const json_t *json, struct error *err)
{
    json_auto_t *order = sort_order_copy(json, err);
    bool sorted = json_array_size(json_object_get(order, "fields")) > 0;
    /* The unsorted order may come before a new table's schema. */
    const struct schema *schema = sorted ? draft_schema(draft, err) : NULL;

    if (!order ||
        (sorted && !(schema && require_known_transforms(order, err) && sort_order_check(order, schema, err))))
        return false;
    if (draft_reuse(draft, LIST_SORT_ORDERS, sort_order_fingerprint(order).text))
        return true;
    if (sorted && !require_named_sources(order, schema, err))
        return false;

    int64_t id = sorted ? draft_next_id(draft, LIST_SORT_ORDERS, UNSORTED_ORDER_ID + 1) : UNSORTED_ORDER_ID;
    return draft_add(draft, LIST_SORT_ORDERS, order, id, err);
}

bool update_add_sort_order(struct draft *draft, const json_t *update, struct error *err)
{
    return add_sort_order(draft, field_get(update, "sort-order"), err);
}

bool update_set_default_sort_order(struct draft *draft, const json_t *update, struct error *err)
{
    return draft_select(draft, LIST_SORT_ORDERS, record_int(update, "sort-order-id"), err);
}
