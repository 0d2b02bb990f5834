/* Finding an object, with all that an access decision needs to know about the objects above it. */
#pragma once

#include "iceberg/metadata.h"
#include "store/query.h"

#define NAMESPACE_SEPARATOR '\x1F'

/* Parts at the end are NULL in the name of a namespace, a warehouse or the server. */
struct name {
    const char *warehouse;
    const char *namespace_path; /* levels joined by NAMESPACE_SEPARATOR */
    const char *table;
    enum metadata_kind kind;
};

enum table_state {
    TABLE_STAGED,
    TABLE_LIVE,
    TABLE_DROPPED,
    TABLE_PURGING,
};

/* A table's, a view's or a function's. */
struct table_row {
    const char *id;
    enum metadata_kind kind;
    enum table_state state;
    int64_t version; /* 0 if it is not stored yet */
    const char *owner;
    const char *pointer; /* as the client spelt it; NULL while staged, and once purged or unregistered */
    const char *sha256;
    struct strings locations;
    bool gc_enabled;
    bool adopted;
    bool shared;
    bool expired;
};

/* An id is NULL where there is no such object. */
struct place {
    struct name name;
    const char *incarnation; /* of the database server that place_find asked; a failover changes it */
    const char *access_epoch;
    const char *warehouse_id;
    const char *warehouse_revision;
    const char *namespace_id;
    struct strings lineage; /* of namespace ids, outermost first */
    struct strings lineage_owners;
    const char *namespace_location; /* its property, or NULL */
    struct table_row table;         /* a table's name may find a view, and a view's a table */
};

struct places {
    struct place *items;
    size_t count;
};

const char *kind_name(enum metadata_kind kind);
const char *table_state_name(enum table_state state);

/* Its last part as serac.tables has it, where a function's is marked so that a table can have the same. */
const char *name_in_row(struct arena *arena, const struct name *name);

/* One query, which other requests may share. Finds live tables only. */
MUST_CHECK bool place_find(struct db db, struct name name, struct place *place, struct error *err);

/* A table in any state, under its present name; none, or one. */
MUST_CHECK bool place_find_by_id(struct db db, const char *table_id, struct places *places,
                                 struct error *err);

/* The newest reservation that `owner` has of a name; none, or one. */
MUST_CHECK bool place_find_staged(struct db db, const char *namespace_id, const char *table,
                                  const char *owner, struct places *places, struct error *err);

#define PLACE_MAX_HOLDERS 100

/* The tables, in any state, that overlap these locations: up to one more than PLACE_MAX_HOLDERS. */
MUST_CHECK bool place_find_holders(struct db db, struct strings locations, struct places *places,
                                   struct error *err);

/* A few tables that are live or await a purge. */
MUST_CHECK bool place_sample(struct db db, const char *warehouse_id, struct places *places,
                             struct error *err);
