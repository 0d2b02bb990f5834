/* Changes to JSON as a tree. Nearly every change to its bytes would stop at jansson, short of Serac's code.
 */
#include <stdlib.h>

#include "fuzz.h"

#define MAX_STRING_BYTES 1200

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed);

struct mutation {
    struct arena *arena;
    unsigned seed;
};

/* A member of an object, or with no name an element of an array. */
struct slot {
    json_t *parent;
    const char *name;
    size_t index;
    json_t *value;
};

static size_t below(struct mutation *m, size_t limit)
{
    return (size_t)rand_r(&m->seed) % limit;
}

static void add_slots(json_t *parent, struct buffer *slots)
{
    struct slot slot = {parent};

    json_array_foreach (parent, slot.index, slot.value) {
        buffer_append(slots, &slot, sizeof slot);
        add_slots(slot.value, slots);
    }
    json_object_foreach (parent, slot.name, slot.value) {
        buffer_append(slots, &slot, sizeof slot);
        add_slots(slot.value, slots);
    }
}

/* Its value is NULL if the tree has none. */
static struct slot any_slot(struct mutation *m, json_t *tree)
{
    struct buffer *slots = buffer_in(m->arena);

    add_slots(tree, slots);
    return slots->length ? ((struct slot *)slots->data)[below(m, slots->length / sizeof(struct slot))]
                         : (struct slot){0};
}

static struct bytes any_part(struct mutation *m, struct bytes whole)
{
    size_t at = below(m, whole.length + 1);
    const char *before = memrchr(whole.data, PART_SEPARATOR, at);
    const char *start = before ? before + 1 : whole.data;
    const char *end = memchr(whole.data + at, PART_SEPARATOR, whole.length - at) ?: whole.data + whole.length;

    return (struct bytes){start, (size_t)(end - start)};
}

/* By libFuzzer, which knows the dictionary and what the code has compared. */
static const char *mutated_text(struct mutation *m, const char *text)
{
    char *copy = arena_alloc(m->arena, MAX_STRING_BYTES + 1);
    size_t length = below(m, 4) ? strnlen(text, MAX_STRING_BYTES) : 0;

    memcpy(copy, text, length);
    copy[LLVMFuzzerMutate((uint8_t *)copy, length, MAX_STRING_BYTES)] = '\0';
    text_repair_utf8(copy);
    return copy;
}

static json_t *odd_value(struct mutation *m)
{
    static const char *const values[] = {"null",
                                         "true",
                                         "false",
                                         "\"\"",
                                         "[]",
                                         "{}",
                                         "0",
                                         "1",
                                         "-1",
                                         "2",
                                         "3",
                                         "1000",
                                         "0.5",
                                         "1e300",
                                         "2147483647",
                                         "2147483648",
                                         "-2147483648",
                                         "9223372036854775807",
                                         "-9223372036854775808"};

    return json_loads(values[below(m, COUNT_OF(values))], JSON_DECODE_ANY, NULL);
}

static json_t *similar_value(struct mutation *m, const json_t *value)
{
    if (json_is_string(value))
        return json_string(mutated_text(m, json_string_value(value)));
    if (json_is_integer(value))
        return json_integer((json_int_t)((uint64_t)json_integer_value(value) + below(m, 5) - 2));
    return json_is_boolean(value) ? json_boolean(json_is_false(value)) : odd_value(m);
}

/* Takes the value over. NULL removes the slot. */
static void replace(struct slot slot, json_t *value)
{
    if (slot.name)
        value ? json_object_set_new(slot.parent, slot.name, value) : json_object_del(slot.parent, slot.name);
    else
        value ? json_array_set_new(slot.parent, slot.index, value)
              : json_array_remove(slot.parent, slot.index);
}

static void add_beside(struct slot slot, const char *name, const json_t *value)
{
    if (slot.name)
        json_object_set_new(slot.parent, name, json_deep_copy(value));
    else
        json_array_insert_new(slot.parent, slot.index, json_deep_copy(value));
}

static void mutate_tree(struct mutation *m, json_t *tree, struct slot slot)
{
    size_t choice = below(m, 10);

    if (choice < 5)
        replace(slot, similar_value(m, slot.value));
    else if (choice < 7)
        replace(slot, choice == 5 ? odd_value(m) : NULL);
    else if (choice < 8)
        replace(slot, json_deep_copy(any_slot(m, tree).value));
    else
        add_beside(slot, slot.name ? mutated_text(m, "") : NULL, slot.value);
}

/* Writes the whole with `text` in place of one part. 0 if that is too long. */
static size_t splice(struct bytes whole, struct bytes part, struct bytes text, uint8_t *out, size_t most)
{
    BUFFER_AUTO result = {.limit = most};
    const char *rest = part.data + part.length;

    buffer_append(&result, whole.data, (size_t)(part.data - whole.data));
    buffer_append(&result, text.data, text.length);
    buffer_append(&result, rest, (size_t)(whole.data + whole.length - rest));
    if (result.overflowed)
        return 0;
    memcpy(out, buffer_text(&result), result.length);
    return result.length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    ARENA_AUTO *arena = arena_new();
    struct mutation m = {arena, seed};
    struct bytes whole = {(const char *)data, size};
    struct bytes part = any_part(&m, whole);
    json_t *tree = below(&m, 8) ? fuzz_json(arena, part) : NULL;
    struct slot slot = any_slot(&m, tree);

    if (!slot.value)
        return LLVMFuzzerMutate(data, size, most);
    mutate_tree(&m, tree, slot);
    return splice(whole, part, bytes_of(json_text(arena, tree)), data, most) ?: size;
}

/* Moves a value from the other input to a place of its kind, or else a whole part. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t most, unsigned seed)
{
    ARENA_AUTO *arena = arena_new();
    struct mutation m = {arena, seed};
    struct bytes whole = {(const char *)data, size};
    struct bytes part = any_part(&m, whole);
    struct bytes given = any_part(&m, (struct bytes){(const char *)other, other_size});
    json_t *tree = below(&m, 3) ? fuzz_json(arena, part) : NULL;
    struct slot from = any_slot(&m, tree ? fuzz_json(arena, given) : NULL);

    for (int tries = 0; from.value && tries < 8; tries++) {
        struct slot to = any_slot(&m, tree);

        if (to.value && !to.name == !from.name) {
            add_beside(to, from.name, from.value);
            return splice(whole, part, bytes_of(json_text(arena, tree)), out, most);
        }
    }
    if (below(&m, 2))
        return splice(whole, part, given, out, most);

    struct buffer *added = buffer_in(arena);
    buffer_append(added, (char[]){PART_SEPARATOR}, 1);
    buffer_append(added, given.data, given.length);
    return splice(whole, (struct bytes){part.data + part.length, 0}, buffer_bytes(added), out, most);
}
