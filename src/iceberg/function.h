/* The metadata of a SQL function, as Iceberg's UDF specification defines it. */
#pragma once

#include "base/json.h"

/* Refuses fields that the format does not have, but in nested types. Removes those that are null. */
MUST_CHECK bool function_check(struct arena *arena, json_t *metadata, struct error *err);
