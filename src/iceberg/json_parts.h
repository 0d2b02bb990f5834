/*
 * Cuts a JSON object or array into the texts of its parts, for jansson to parse one at a time. A tree of a
 * whole metadata file would take six times the file's size. `file` is the start of the whole text, from which
 * messages count lines.
 */
#pragma once

#include "base/json.h"

typedef bool part_visitor(void *context, const char *name, struct bytes part, struct error *err);

/* Visits each member of an object, or with a NULL name each element of an array. Does not check the parts. */
MUST_CHECK bool parts_of_object(const char *file, struct bytes text, part_visitor *visit, void *context,
                                struct error *err);
MUST_CHECK bool parts_of_array(const char *file, struct bytes text, part_visitor *visit, void *context,
                               struct error *err);

/* An owned value of any type. */
MUST_CHECK json_t *part_parse(const char *file, struct bytes part, struct error *err);
