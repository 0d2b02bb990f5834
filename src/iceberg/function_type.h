/* The types of a function's parameters and result: a table's, without field ids. */
#pragma once

#include "base/json.h"

/* Checks the type in a field of `holder`, and appends it to `out` as a definition-id spells it. */
MUST_CHECK bool function_type_read(const json_t *holder, const char *field, struct buffer *out,
                                   struct error *err);
