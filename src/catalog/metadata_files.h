/* Metadata files in the store, and their cached text and parsed forms. A file's hash is its key. */
#pragma once

#include "catalog/warehouse.h"
#include "http/encoding.h"

/* A table or view, as a reply shows it. */
struct table {
    struct place place;
    const struct warehouse *warehouse;
    struct bytes metadata;
    bool mentions_planning; /* that text may have the property PLANNING_MODE */
};

struct metadata_file {
    const char *sha256;  /* of the bytes as stored */
    struct buffer *text; /* expanded; in the call's arena */
};

/* The canonical form of a path that a client wrote, if it lies in one of the table's locations; else NULL. */
const char *table_own_file(struct arena *arena, const struct table_row *row, const char *path);

/* Whether a path ends as metadata files' names do. */
bool metadata_file_is_named(const char *path);

/* Past the cache, and within the limit on new files. `pointer` is in the client's spelling. */
MUST_CHECK bool metadata_file_read(struct call *call, const struct warehouse *warehouse, const char *pointer,
                                   struct metadata_file *file, struct error *err);

/* As metadata_parse_after, within the memory for requests. Borrowed from the call's arena. */
MUST_CHECK struct metadata *metadata_parse_paid(struct call *call, enum metadata_kind kind, struct bytes text,
                                                const struct metadata *earlier, struct error *err);

/*
 * Replaces the text of a file that was read with Serac's own for it, which is what clients get. Another
 * writer's may have nulls that they cannot parse, or lack a UUID or a snapshot's operation.
 */
MUST_CHECK bool metadata_file_restate(struct call *call, const struct metadata *metadata,
                                      struct metadata_file *file, struct error *err);

/* Where the version after `previous`, which may be NULL, is to go. NULL if the table's properties are
 * invalid. */
MUST_CHECK const char *metadata_file_name(struct arena *arena, const struct metadata *metadata,
                                          const char *previous, struct error *err);

/* Durably. `base` is the version before, or NULL. */
MUST_CHECK bool metadata_file_write(struct call *call, const struct warehouse *warehouse, const char *pointer,
                                    const struct metadata *metadata, const struct metadata *base,
                                    struct metadata_file *file, struct error *err);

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

/* That file's property PLANNING_MODE, or "" if it has no valid one. Few have, and for the rest nothing is
 * parsed. */
MUST_CHECK const char *metadata_planning_mode(struct call *call, const struct table *table,
                                              struct error *err);

/* Caches the version that a row now points at in place of the one before, which may be empty. */
void metadata_remember(struct call *call, struct table *table, struct metadata_file file,
                       struct metadata *parsed, const struct table_row *earlier);

void metadata_forget(struct call *call, const struct table_row *row);

/* Takes over the reference, which may be NULL, and returns it borrowed. */
struct metadata *metadata_in(struct arena *arena, struct metadata *metadata);
