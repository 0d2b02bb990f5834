/* A table's current metadata, cached as text, compressed and parsed. A file's hash is its key. */
#pragma once

#include "catalog/metadata_files.h"
#include "http/encoding.h"

/* The text of the file that the table's row points at. */
MUST_CHECK bool metadata_load_text(struct call *call, struct table *table, enum snapshot_mode mode,
                                   struct error *err);

/* That text after `head`, which must follow from the row's pointer, compressed. */
MUST_CHECK const struct encoded_beginning *metadata_encode(struct call *call, const struct table *table,
                                                           enum snapshot_mode mode, struct bytes head,
                                                           enum encoding encoding, struct error *err);

/* That file, parsed. Borrowed from the call's arena. */
MUST_CHECK struct metadata *metadata_load(struct call *call, const struct table *table, struct error *err);

/* Fills in the table at a place, and gives its metadata. */
MUST_CHECK struct metadata *metadata_open(struct call *call, const struct place *place, struct table *table,
                                          struct error *err);

/*
 * Its property PLANNING_MODE, or "" without a valid one; "client" if it is encrypted, since Serac could not
 * plan. Parses only if the loaded text mentions either.
 */
MUST_CHECK const char *metadata_planning_mode(struct call *call, const struct table *table,
                                              struct error *err);

/* Caches the version that a row now points at in place of the one before, which may be empty. */
void metadata_remember(struct call *call, struct table *table, struct metadata_file file,
                       struct metadata *parsed, const struct table_row *earlier);

void metadata_forget(struct call *call, const struct table_row *row);
