/* The rules for names, and the forms in which they are shown. */
#pragma once

#include "auth/access.h"

#define NAME_MAX_BYTES 512
#define NAMESPACE_MAX_LEVELS 16
#define NAMESPACE_MAX_BYTES 2048

/* `what` is the field that holds it. */
MUST_CHECK bool name_check(const char *text, const char *what, struct error *err);
MUST_CHECK bool name_check_warehouse(const char *text, struct error *err);

/* The path of these levels, if they are valid; else NULL. */
MUST_CHECK const char *name_namespace_path(struct arena *arena, struct strings levels, struct error *err);

struct strings name_levels(struct arena *arena, const char *namespace_path);

/* NULL at the top level. */
const char *name_parent_path(struct arena *arena, const char *namespace_path);

/* The level of the object that it names. */
enum level name_level(const struct name *name);

/* "sales.orders", "sales" or "prod", as far as `level`. */
const char *name_dotted(struct arena *arena, const struct name *name, enum level level);

/* "Table", "View" or "Function". */
const char *kind_title(enum metadata_kind kind);

/* A new object with "warehouse", "namespace", and "table", "view" or "function", as far as the name goes. */
json_t *name_to_json(struct arena *arena, const struct name *name);

/* A directory name that is safe in any store and policy. Different names can give the same one. */
const char *name_for_directory(struct arena *arena, const char *text);
