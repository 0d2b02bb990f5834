/*
 * Parsing JSON, and reading its fields with checks of type and range. Failures are ERR_BAD_REQUEST and name
 * the field. A null counts as absent. Results are borrowed from the object.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

/* jansson's own limit is deep enough to overflow a connection's stack. */
#define JSON_MAX_DEPTH 256

struct bytes bytes_without_bom(struct bytes text);

struct json_size {
    long depth;
    long values; /* about */
};

/* Without parsing. */
struct json_size json_measure(struct bytes text);

/* About the most memory that jansson takes to parse a text of this length and size. */
size_t json_tree_cost(size_t length, struct json_size size);

/* An owned object. Skips a byte-order mark. */
MUST_CHECK json_t *json_parse_object(struct bytes text, struct error *err);

/* The same, in the arena, where it does not matter why a text is no object: then NULL. */
json_t *json_try_object(struct arena *arena, struct bytes text);

/* Compact text that lives in the arena. */
const char *json_text(struct arena *arena, const json_t *json);

/* A new array of the strings. */
json_t *json_from_strings(struct strings strings);

/* The items of an array that is known to hold strings. NULL has none. */
struct strings json_to_strings(struct arena *arena, const json_t *array);

/* The value, or NULL if it is absent or null. */
json_t *field_get(const json_t *object, const char *name);

/* The value if it is a string, else NULL: for JSON that has been checked already. */
const char *field_text(const json_t *object, const char *name);

MUST_CHECK bool field_string(const json_t *object, const char *name, const char **value, struct error *err);
MUST_CHECK bool field_int32(const json_t *object, const char *name, int32_t *value, struct error *err);
MUST_CHECK bool field_int64(const json_t *object, const char *name, int64_t *value, struct error *err);
MUST_CHECK bool field_bool(const json_t *object, const char *name, bool *value, struct error *err);
MUST_CHECK bool field_object(const json_t *object, const char *name, json_t **value, struct error *err);
MUST_CHECK bool field_array(const json_t *object, const char *name, json_t **value, struct error *err);
MUST_CHECK bool field_string_array(const json_t *object, const char *name, json_t **value, struct error *err);
MUST_CHECK bool field_string_map(const json_t *object, const char *name, json_t **value, struct error *err);

/* Any reader above, leaving an absent value alone: `field_optional(field_int32, object, "id", &id, err)`. */
#define field_optional(reader, object, name, value, err)                                                     \
    (!field_get(object, name) || reader(object, name, value, err))

/* An optional integer from `min` to `max`; `*value` is left alone when it is absent. */
MUST_CHECK bool field_optional_range(const json_t *object, const char *name, int64_t min, int64_t max,
                                     int64_t *value, struct error *err);

/* Refuses a field whose name is not in `known`, which ends with NULL. */
MUST_CHECK bool fields_only(const json_t *object, const char *const *known, struct error *err);
