/* The next version of a table or view, while updates are applied to it. */
#pragma once

#include "iceberg/model.h"
#include "iceberg/schema.h"

/* As an id in an update: what this commit added last to that list. */
#define LAST_ADDED (-1)

/* How a numbered list gives out ids. */
struct numbering {
    struct map *by_fingerprint; /* to `int32_t` ids; NULL until something is added */
    int64_t next_id;
    bool has_last_added;
    int32_t last_added;
    bool reselected; /* the current item changed, if only to change back */
};

struct draft {
    struct arena *arena;
    const struct metadata *base; /* NULL when creating */
    const char *base_file;
    struct metadata *next;
    int64_t now_ms;
    bool changed;
    bool layout_changed; /* a table's specs and sort order must be checked against its schema again */
    bool may_drop_dialects;

    struct numbering numberings[NUMBERED_LIST_COUNT];
    struct map *parsed_schemas;      /* by fingerprint */
    struct map *partition_field_ids; /* by source and transform; NULL until a spec comes without ids */
    struct map *added;               /* the set of new snapshots' or view versions' ids */
    size_t added_versions;
    struct map *removed_snapshots; /* a set of ids; NULL while it is empty */
    json_t *main_history;          /* the ids to which the main branch was set, in order */
};

/* The draft lives in the arena. `base` must outlive it. */
struct draft *draft_new(struct arena *arena, enum metadata_kind kind, const struct metadata *base,
                        const char *base_file, int64_t now_ms);

/* Completes the logs, checks the whole and returns a new reference to it. */
MUST_CHECK struct metadata *draft_finish(struct draft *draft, struct error *err);

struct items *draft_list(struct draft *draft, enum list list);

/* Takes over the item, and adds it or replaces the one with its key. */
void draft_put(struct draft *draft, enum list list, struct item *item);

/* Takes over `entry`, and appends it to a log. */
MUST_CHECK bool draft_log(struct draft *draft, enum list list, json_t *entry, struct error *err);

/*
 * Drops the entries whose items have left the list `logged`, and all before them: time travel into a gap
 * would find the wrong snapshot or version.
 */
void draft_cut_log(struct draft *draft, enum list log, enum list logged);

/* If the numbered list has an item with this fingerprint, makes that the last added and returns true. */
bool draft_reuse(struct draft *draft, enum list list, const char *fingerprint);

/* After draft_reuse: an id above all in the list, and at least `least`. */
int64_t draft_next_id(const struct draft *draft, enum list list, int64_t least);

/* After draft_reuse: sets the id in `json`, and adds it. Returns the item, or NULL. */
MUST_CHECK const struct item *draft_add(struct draft *draft, enum list list, json_t *json, int64_t id,
                                        struct error *err);

/* Resolves LAST_ADDED, and requires the item to exist. */
MUST_CHECK bool draft_resolve(struct draft *draft, enum list list, int64_t given, int32_t *id,
                              struct error *err);

/* Makes an item current. `id` may be LAST_ADDED. */
MUST_CHECK bool draft_select(struct draft *draft, enum list list, int64_t id, struct error *err);

/* A table's current schema, parsed once for each commit. */
MUST_CHECK const struct schema *draft_schema(struct draft *draft, struct error *err);

/* A property's value if it is an integer, else `fallback`. */
int64_t draft_int_property(const struct draft *draft, const char *name, int64_t fallback);
