/* A metadata file while it is being read. */
#pragma once

#include "iceberg/model.h"
#include "iceberg/record.h"

struct metadata_file {
    struct bytes text;
    json_t *head;                   /* every field that is no list */
    struct bytes lists[LIST_COUNT]; /* their texts; `data` is NULL for one that is absent */
    const struct metadata *earlier; /* may be NULL */
    struct metadata *metadata;
};

/* Each fills in `metadata`, whose format version is known, and checks the whole. */
MUST_CHECK bool table_file_read(struct metadata_file *file, struct error *err);
MUST_CHECK bool view_file_read(struct metadata_file *file, struct error *err);

/* Reads the list's items. A required list that is absent is an error. */
MUST_CHECK bool metadata_file_read_list(struct metadata_file *file, enum list list, enum presence presence,
                                        struct error *err);

/* Reads a required numbered list and the id of its current item, which must be in it. */
MUST_CHECK bool metadata_file_read_numbered_list(struct metadata_file *file, enum list list,
                                                 struct error *err);

/* Checks the head, takes the location from it, and keeps the fields that `members` does not name. */
MUST_CHECK bool metadata_file_read_head(struct metadata_file *file, const struct member *members,
                                        struct error *err);
