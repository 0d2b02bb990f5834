/* A schema, checked and indexed for the length of one call. Metadata keeps only its item. */
#pragma once

#include "iceberg/item.h"
#include "iceberg/record.h"
#include "iceberg/type.h"

/* A struct's field, a list's element, or a map's key or value. */
struct column {
    int32_t id;
    int32_t fresh_id; /* set by schema_renumber */
    const char *name;
    enum type_kind kind;
    int32_t size; /* these two as in struct type */
    int32_t scale;
    bool required;
    bool has_initial_default;
    bool in_collection; /* somewhere below a list or map */
    bool in_optional;   /* somewhere below an optional column */
    const struct column *parent;
    struct column *next; /* of all the schema's columns */
    uint64_t name_hash;
    uint64_t short_name_hash;
};

struct schema {
    json_t *json;                  /* a tidied copy */
    struct digest_hex fingerprint; /* equal for schemas that differ only in id and spelling */
    int32_t highest_id;
    struct column *columns;
    struct map *by_id;
    struct map *by_name;
    struct map *by_short_name;
};

/* The result lives in the arena. */
MUST_CHECK struct schema *schema_parse(struct arena *arena, const json_t *json, struct error *err);
MUST_CHECK struct schema *schema_of_item(struct arena *arena, const struct item *item, struct error *err);

MUST_CHECK item_reader schema_read;

/* Refuses types and default values that came after this table format version. */
MUST_CHECK bool schema_check_version(const struct schema *schema, int format_version, struct error *err);

/* Numbers the columns in `json` from 1, a struct's fields before their children. Look-ups keep the old ids.
 */
void schema_renumber(struct schema *schema);

/* NULL if there is none. A name is dotted, and may leave out "element" or "value" before a struct's field. */
const struct column *schema_column(const struct schema *schema, int64_t id);
const struct column *schema_column_named(const struct schema *schema, const char *name);

struct type column_type(const struct column *column);

/* A dotted name for messages: a long one is cut. */
struct column_path {
    char text[256];
};

struct column_path column_path(const struct column *column);
