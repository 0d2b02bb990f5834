/* Naming, reading and writing metadata files in the store. Nothing here is cached. */
#pragma once

#include "catalog/warehouse.h"

/* A table or view, as a reply shows it. */
struct table {
    struct place place;
    const struct warehouse *warehouse;
    struct bytes metadata;
    bool mentions_planning; /* that text may have a property that decides who plans */
};

struct metadata_file {
    const char *sha256;  /* of the bytes as stored */
    struct buffer *text; /* expanded; in the call's arena */
};

/* The canonical form of a path that a client wrote, if it lies in one of the table's locations; else NULL. */
const char *table_own_file(struct arena *arena, const struct table_row *row, const char *path);

/* Whether a path ends as metadata files' names do. */
bool metadata_file_is_named(const char *path);

/* Within the limit on new files. `pointer` is in the client's spelling. */
MUST_CHECK bool metadata_file_read(struct call *call, const struct warehouse *warehouse, const char *pointer,
                                   struct metadata_file *file, struct error *err);

/* The one that the table's row points at, which may be over that limit. Its hash is not checked. */
MUST_CHECK bool metadata_file_read_current(struct call *call, const struct table *table,
                                           struct metadata_file *file, struct error *err);

/* Fails if that file has gone, on a store whose files people move by hand. */
MUST_CHECK bool metadata_file_confirm(struct arena *arena, const struct table *table, struct error *err);

/* As metadata_parse_after, within the memory for requests. Borrowed from the call's arena. */
MUST_CHECK struct metadata *metadata_parse_paid(struct call *call, enum metadata_kind kind, struct bytes text,
                                                const struct metadata *earlier, struct error *err);

/*
 * Replaces the text of a file that was read with Serac's own for it, which is what clients get. Another
 * writer's may have nulls that they cannot parse, or lack a UUID or a snapshot's operation.
 */
MUST_CHECK bool metadata_file_restate(struct call *call, const struct metadata *metadata,
                                      struct metadata_file *file, struct error *err);

/* Where new metadata files and manifests go. In the arena. */
const char *metadata_directory(struct arena *arena, const struct metadata *metadata);

/* The path of the version after `previous`, which may be NULL. Fails for invalid table properties. */
MUST_CHECK const char *metadata_file_name(struct arena *arena, const struct metadata *metadata,
                                          const char *previous, const char *uuid, struct error *err);

/* Durably. `base` is the version before, or NULL. */
MUST_CHECK bool metadata_file_write(struct call *call, const struct warehouse *warehouse, const char *pointer,
                                    const struct metadata *metadata, const struct metadata *base,
                                    struct metadata_file *file, struct error *err);

/* Takes over the reference, which may be NULL, and returns it borrowed. */
struct metadata *metadata_in(struct arena *arena, struct metadata *metadata);
