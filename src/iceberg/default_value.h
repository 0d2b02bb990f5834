/* The default values of columns, in the format's JSON single-value form. */
#pragma once

#include "iceberg/type.h"

/*
 * Checks `name`, "initial-default" or "write-default", in a copy of a struct's field, if it is there. A whole
 * number for a float or double gets a decimal point, without which Java refuses it.
 */
MUST_CHECK bool default_value_check(json_t *field, const char *name, const struct type *type,
                                    struct error *err);

/* For a checked value: appends text that is the same for every spelling of it. */
void default_value_add_identity(const json_t *value, const struct type *type, struct buffer *out);
