/* What the targets for metadata files and for updates share. */
#pragma once

#include "catalog/metadata_files.h"
#include "fuzz.h"

static inline const char *written(struct arena *arena, const struct metadata *metadata,
                                  enum snapshot_mode mode)
{
    struct buffer *out = buffer_in(arena);

    metadata_write(metadata, mode, out);
    REQUIRE(!out->overflowed, "metadata cannot be written");
    return buffer_text(out);
}

/* Returns its file as JSON. */
static inline const json_t *require_read_back(struct arena *arena, enum metadata_kind kind,
                                              const struct metadata *metadata)
{
    const char *file = written(arena, metadata, SNAPSHOTS_ALL);
    const json_t *json = arena_json(arena, json_loads(file, JSON_REJECT_DUPLICATES, NULL));
    struct error err = {0};
    const struct metadata *again = metadata_in(arena, metadata_parse(kind, bytes_of(file), &err));

    REQUIRE(json, "not JSON, or a name is repeated: %s", file);
    REQUIRE(again, "cannot be read back: %s: %s", err.message, file);
    REQUIRE(text_equal(written(arena, again, SNAPSHOTS_ALL), file), "changed by reading it back: %s to %s",
            file, written(arena, again, SNAPSHOTS_ALL));
    return json;
}
