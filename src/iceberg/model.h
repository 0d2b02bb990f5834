/* What metadata is made of. Only this layer looks inside. */
#pragma once

#include "iceberg/item.h"
#include "iceberg/metadata.h"

#define TABLE_DEFAULT_FORMAT_VERSION 2
#define TABLE_LAST_FORMAT_VERSION 3
#define VIEW_FORMAT_VERSION 1

/* Sets of kinds, for the rows of tables. */
#define FOR_TABLES (1u << METADATA_TABLE)
#define FOR_VIEWS (1u << METADATA_VIEW)
#define FOR_BOTH (FOR_TABLES | FOR_VIEWS)

/* In the order in which they are written. */
enum list {
    LIST_SCHEMAS,
    LIST_SPECS,
    LIST_SORT_ORDERS,
    LIST_VERSIONS,
    LIST_PROPERTIES,
    LIST_ENCRYPTION_KEYS,
    LIST_REFS,
    LIST_SNAPSHOTS,
    LIST_STATISTICS,
    LIST_PARTITION_STATISTICS,
    LIST_SNAPSHOT_LOG,
    LIST_METADATA_LOG,
    LIST_VERSION_LOG,
    LIST_COUNT,
};

/* The first lists hold numbered items, of which one is current. */
#define NUMBERED_LIST_COUNT (LIST_VERSIONS + 1)

struct list_format {
    const char *field;
    unsigned kinds;
    item_reader *read; /* for an array */
    bool (*read_member)(const char *name, const json_t *json, struct item **item, struct error *err);
    bool is_log; /* keys may repeat */
    bool omitted_if_empty;

    /* For a numbered list. */
    const char *noun;
    const char *id_field;
    const char *current_field;
};

extern const struct list_format list_formats[LIST_COUNT];

struct metadata {
    atomic_size_t references;
    enum metadata_kind kind;
    int32_t format_version;
    char *uuid;
    char *location;
    struct items lists[LIST_COUNT];
    int32_t current[NUMBERED_LIST_COUNT];
    struct items unknown_fields;
    size_t text_bytes; /* of all the items */
    size_t footprint;

    /* Only for a table. Its current snapshot is that of the main branch. */
    int64_t last_updated_ms;
    int64_t last_sequence_number;
    int64_t next_row_id;
    int32_t last_column_id;
    int32_t last_partition_id;
};

/* These two give a value that may be changed until metadata_seal. */
struct metadata *metadata_new(enum metadata_kind kind);
struct metadata *metadata_copy(const struct metadata *base);
void metadata_seal(struct metadata *metadata);

/* A little more than the length of a sealed value's file. */
size_t metadata_most_bytes(const struct metadata *metadata);

/* Replaces the uuid or the location with a copy of `text`. */
void metadata_set_text(char **field, const char *text);

MUST_CHECK bool metadata_check_format_version(enum metadata_kind kind, int64_t version, struct error *err);

/* The current item of a numbered list. A sealed value has one in each list of its kind. */
const struct item *metadata_current(const struct metadata *metadata, enum list list);

/* The same while the value is being built: NULL, with an error that names it, if there is none. */
MUST_CHECK const struct item *metadata_require_current(struct metadata *metadata, enum list list,
                                                       struct error *err);

/* Checks a sealed table's partition specs and default sort order against its current schema. */
MUST_CHECK bool metadata_check_layout(struct metadata *table, struct error *err);

MUST_CHECK bool property_read(const char *name, const json_t *json, struct item **item, struct error *err);
