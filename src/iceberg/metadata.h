/*
 * The metadata of a table or a view: an immutable, reference-counted value that threads may share. Every
 * value has been validated, so Apache Iceberg's Java library can read what metadata_write gives.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* A commit whose file would be longer fails. */
#define METADATA_MAX_BYTES ((size_t)256 << 20)

#define ENCRYPTION_KEY_PROPERTY "encryption.key-id"

enum metadata_kind {
    METADATA_TABLE,
    METADATA_VIEW,
    METADATA_FUNCTION, /* only in names and rows: iceberg/function.h has its format */
};

enum snapshot_mode {
    SNAPSHOTS_ALL,
    SNAPSHOTS_REFS, /* only those that a branch or tag points at */
};

struct metadata;

/* Reads the uncompressed text of a metadata file, and keeps no pointer into it. Fails with a 400. */
MUST_CHECK struct metadata *metadata_parse(enum metadata_kind kind, struct bytes text, struct error *err);

/*
 * The same, but much faster for a file that follows `earlier`, which may be NULL: the snapshots, schemas and
 * log entries that both have are shared, not parsed. Any other metadata as `earlier` gives the same result.
 */
MUST_CHECK struct metadata *metadata_parse_after(enum metadata_kind kind, struct bytes text,
                                                 const struct metadata *earlier, struct error *err);

/* A first version, from a CreateTableRequest or CreateViewRequest, whose name and location it ignores. */
MUST_CHECK struct metadata *metadata_create(enum metadata_kind kind, const json_t *request,
                                            const char *location, int64_t now_ms, struct error *err);

struct metadata *metadata_retain(struct metadata *metadata);

/* NULL is allowed. */
void metadata_release(struct metadata *metadata);

/* Appends compact JSON. */
void metadata_write(const struct metadata *metadata, enum snapshot_mode mode, struct buffer *out);

/*
 * Whether a table's file has its fields in the order that only metadata_write gives them. Other writers'
 * files may lack what the protocol requires. Always false for a view, which costs little to parse.
 */
bool metadata_text_is_ours(struct bytes text);

/* About how much memory the value keeps alive, counting what it shares with other versions. */
size_t metadata_footprint(const struct metadata *metadata);

/* As the client spelt it. */
const char *metadata_location(const struct metadata *metadata);

/* NULL if it is not set. */
const char *metadata_property(const struct metadata *metadata, const char *name);

/* That of the main branch, or -1. */
int64_t metadata_current_snapshot(const struct metadata *metadata);

/* A new reference to the main branch's snapshot. NULL for an empty table, and for a view. */
json_t *metadata_main_snapshot(const struct metadata *metadata);

/* When it was written, by its own account. */
int64_t metadata_written_ms(const struct metadata *metadata);

/* The files in the metadata log, oldest first. A view has none. */
size_t metadata_log_length(const struct metadata *metadata);
const char *metadata_log_file(const struct metadata *metadata, size_t index);
