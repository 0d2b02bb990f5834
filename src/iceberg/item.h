/*
 * The parts of metadata: a schema, a snapshot, a property, a log entry. An item is immutable and shared
 * between versions. It keeps its JSON text, and beside it the few facts that a commit needs without parsing
 * that.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "iceberg/map.h"

struct item {
    int64_t id;        /* the key, unless there is a name */
    const char *name;  /* the key of a ref, a property, an encryption key or a logged file */
    const char *value; /* a property's value, a manifest list, a ref's type, or a fingerprint */
    int64_t timestamp_ms;
    int64_t number; /* a snapshot's sequence number, a spec's highest field id, a view version's schema id */

    struct bytes text;
    size_t footprint;
    atomic_size_t references;
};

/* Checks one element of a metadata file's array, and makes its item. */
typedef bool item_reader(const json_t *json, struct item **item, struct error *err);

/* Refuses JSON that would make its file unreadable: too deep, or with too long a string. */
MUST_CHECK bool item_check_readable(const json_t *json, struct error *err);

/* Makes that check, and copies the facts. */
MUST_CHECK bool item_new(const struct item *facts, const json_t *json, struct item **item, struct error *err);

/* The same for a member of an object: the text is "name":json. */
MUST_CHECK bool item_new_member(const struct item *facts, const json_t *json, struct item **item,
                                struct error *err);

struct item *item_retain(struct item *item);
void item_release(struct item *item);

/* The text of an item that is no member, parsed again. */
json_t *item_json(const struct item *item);

/* The same for a member: its value, without the name. */
json_t *item_member_json(const struct item *item);

/*
 * Items in order. Start from `{0}`. Only the const functions may be used on a list that threads share.
 * Removal leaves a NULL in `at` until items_seal.
 */
struct items {
    struct item **at;
    size_t count;
    size_t capacity;

    /* Built once the list has been searched often. */
    unsigned searches;
    struct arena *index_arena;
    struct map *index;
};

struct items items_copy(const struct items *items);
void items_release(struct items *items);

/* Closes the gaps and drops the index. */
void items_seal(struct items *items);

/* One pass each. NULL if there is none. */
const struct item *items_get(const struct items *items, int64_t id);
const struct item *items_get_named(const struct items *items, const char *name);
const struct item *items_last(const struct items *items);

/* As items_get, but cheap however often they are called. */
const struct item *items_find(struct items *items, int64_t id);
const struct item *items_find_named(struct items *items, const char *name);

/* The same for its position, or `count` if there is none. `key` needs only its name or id. */
size_t items_position(struct items *items, const struct item *key);

/* Takes over the reference. */
void items_append(struct items *items, struct item *item);

/* Takes over the reference, and replaces the item with the same key. False if that had the same text. */
bool items_put(struct items *items, struct item *item);

/* False if there was none. */
bool items_remove(struct items *items, int64_t id);
bool items_remove_named(struct items *items, const char *name);

/* Removes the first `count` items of a log, and seals it. */
void items_drop_oldest(struct items *items, size_t count);
