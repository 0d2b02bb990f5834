#include "iceberg/item.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/memory.h"

/* An item lies inside the file's object and one of its lists. */
#define ITEM_MAX_DEPTH (JSON_MAX_DEPTH - 2)

/* The limits of Jackson, which parses JSON for Java. */
#define KEY_MAX_BYTES 50000
#define STRING_MAX_BYTES 20000000

/* An ordinary commit searches a list a few times, which costs less than indexing it. */
#define SEARCHES_BEFORE_INDEX 16

static bool check_key(const char *key, struct error *err)
{
    return strlen(key) <= KEY_MAX_BYTES ||
           fail(err, ERR_BAD_REQUEST, "Key '%.40s...' is longer than %d bytes", key, KEY_MAX_BYTES);
}

static bool check_readable(const json_t *json, int levels_left, struct error *err)
{
    const char *key;
    size_t index;
    json_t *child;

    if (json_string_length(json) > STRING_MAX_BYTES)
        return fail(err, ERR_BAD_REQUEST, "A string is longer than %d bytes", STRING_MAX_BYTES);
    if (levels_left == 0 && (json_is_object(json) || json_is_array(json)))
        return fail(err, ERR_BAD_REQUEST, "The metadata would be nested more than %d levels deep",
                    JSON_MAX_DEPTH);
    json_array_foreach (json, index, child)
        if (!check_readable(child, levels_left - 1, err))
            return false;
    json_object_foreach ((json_t *)json, key, child)
        if (!check_key(key, err) || !check_readable(child, levels_left - 1, err))
            return false;
    return true;
}

bool item_check_readable(const json_t *json, struct error *err)
{
    return check_readable(json, ITEM_MAX_DEPTH, err);
}

/* `text` holds what comes before the JSON. The item and its strings are one allocation. */
static bool assemble(const struct item *facts, const json_t *json, struct buffer *text, struct item **result,
                     struct error *err)
{
    if (!item_check_readable(json, err))
        return false;
    buffer_add_json(text, json);
    if (text->overflowed)
        return fail(err, ERR_BAD_REQUEST, "The metadata is too large");

    size_t name_size = facts->name ? strlen(facts->name) + 1 : 0;
    size_t value_size = facts->value ? strlen(facts->value) + 1 : 0;
    size_t size = sizeof(struct item) + name_size + value_size + text->length;
    struct item *item = memory_resize(NULL, size);
    char *strings = (char *)(item + 1);

    *item = (struct item){
        .id = facts->id,
        .name = facts->name ? memcpy(strings, facts->name, name_size) : NULL,
        .value = facts->value ? memcpy(strings + name_size, facts->value, value_size) : NULL,
        .timestamp_ms = facts->timestamp_ms,
        .number = facts->number,
        .text = {memcpy(strings + name_size + value_size, buffer_text(text), text->length), text->length},
        .footprint = size,
        .references = 1,
    };
    *result = item;
    return true;
}

bool item_new(const struct item *facts, const json_t *json, struct item **item, struct error *err)
{
    BUFFER_AUTO text = {0};

    return assemble(facts, json, &text, item, err);
}

bool item_new_member(const struct item *facts, const json_t *json, struct item **item, struct error *err)
{
    BUFFER_AUTO text = {0};

    if (!check_key(facts->name, err))
        return false;
    buffer_add_json_string(&text, facts->name);
    buffer_add(&text, ":");
    return assemble(facts, json, &text, item, err);
}

struct item *item_retain(struct item *item)
{
    atomic_fetch_add(&item->references, 1);
    return item;
}

void item_release(struct item *item)
{
    if (item && atomic_fetch_sub(&item->references, 1) == 1)
        free(item);
}

json_t *item_json(const struct item *item)
{
    return memory_require(json_loadb(item->text.data, item->text.length, 0, NULL));
}

json_t *item_member_json(const struct item *item)
{
    BUFFER_AUTO text = {0};

    buffer_printf(&text, "{%.*s}", (int)item->text.length, item->text.data);

    json_auto_t *object = memory_require(json_loads(buffer_text(&text), 0, NULL));
    return json_incref(json_object_get(object, item->name));
}

struct items items_copy(const struct items *items)
{
    /* With room for the one that a commit usually adds. */
    struct items copy = {.count = items->count, .capacity = items->count + 1};

    copy.at = memory_resize(NULL, copy.capacity * sizeof(struct item *));
    for (size_t i = 0; i < items->count; i++)
        copy.at[i] = item_retain(items->at[i]);
    return copy;
}

void items_release(struct items *items)
{
    for (size_t i = 0; i < items->count; i++)
        item_release(items->at[i]);
    free(items->at);
    arena_free(items->index_arena);
    *items = (struct items){0};
}

void items_seal(struct items *items)
{
    size_t kept = 0;

    for (size_t i = 0; i < items->count; i++)
        if (items->at[i])
            items->at[kept++] = items->at[i];
    arena_free(items->index_arena);
    *items = (struct items){.at = items->at, .count = kept, .capacity = items->capacity};
}

static size_t items_scan(const struct items *items, const struct item *key)
{
    /* The newest is the likeliest. */
    for (size_t i = items->count; i-- > 0;) {
        const struct item *item = items->at[i];

        if (item && (key->name ? text_equal(item->name, key->name) : item->id == key->id))
            return i;
    }
    return items->count;
}

static const struct item *item_at(const struct items *items, size_t position)
{
    return position < items->count ? items->at[position] : NULL;
}

const struct item *items_get(const struct items *items, int64_t id)
{
    return item_at(items, items_scan(items, &(struct item){.id = id}));
}

const struct item *items_get_named(const struct items *items, const char *name)
{
    return item_at(items, items_scan(items, &(struct item){.name = name}));
}

const struct item *items_last(const struct items *items)
{
    return items->count ? items->at[items->count - 1] : NULL;
}

static struct bytes key_of(const struct item *item)
{
    return item->name ? bytes_of(item->name) : (struct bytes){(const char *)&item->id, sizeof item->id};
}

static void add_to_index(struct items *items, size_t position)
{
    size_t *stored = arena_alloc(items->index_arena, sizeof *stored);

    *stored = position;
    map_put(items->index, key_of(items->at[position]), stored);
}

size_t items_position(struct items *items, const struct item *key)
{
    if (!items->index) {
        if (items->searches++ < SEARCHES_BEFORE_INDEX)
            return items_scan(items, key);
        items->index_arena = arena_new();
        items->index = map_new(items->index_arena);
        for (size_t i = 0; i < items->count; i++)
            if (items->at[i])
                add_to_index(items, i);
    }

    const size_t *position = map_get(items->index, key_of(key));
    return position && items->at[*position] ? *position : items->count;
}

const struct item *items_find(struct items *items, int64_t id)
{
    return item_at(items, items_position(items, &(struct item){.id = id}));
}

const struct item *items_find_named(struct items *items, const char *name)
{
    return item_at(items, items_position(items, &(struct item){.name = name}));
}

void items_append(struct items *items, struct item *item)
{
    if (items->count == items->capacity) {
        items->capacity = MAX(items->capacity * 2, 4);
        items->at = memory_resize(items->at, items->capacity * sizeof(struct item *));
    }
    items->at[items->count++] = item;
    if (items->index)
        add_to_index(items, items->count - 1);
}

bool items_put(struct items *items, struct item *item)
{
    size_t position = items_position(items, item);

    if (position == items->count) {
        items_append(items, item);
        return true;
    }

    struct item *old = items->at[position];
    bool differs = !bytes_equal(old->text, item->text);

    items->at[position] = item;
    item_release(old);
    return differs;
}

static bool remove_at(struct items *items, size_t position)
{
    if (position == items->count)
        return false;
    item_release(items->at[position]);
    items->at[position] = NULL;
    return true;
}

bool items_remove(struct items *items, int64_t id)
{
    return remove_at(items, items_position(items, &(struct item){.id = id}));
}

bool items_remove_named(struct items *items, const char *name)
{
    return remove_at(items, items_position(items, &(struct item){.name = name}));
}

void items_drop_oldest(struct items *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        remove_at(items, i);
    items_seal(items);
}
