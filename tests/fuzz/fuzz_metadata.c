/*
 * Metadata files of tables and views, plain or gzipped. A second part is a later version of the first.
 *
 * seeds: test_iceberg_{file,layout,schema,snapshots,view}/file
 * words: src/iceberg/{attachment,default_value,metadata,partition_spec,schema,snapshot,sort_order}.c
 * words: src/iceberg/{table_file,transform,type,view_file,view_version}.c
 */
#include "base/gzip.h"
#include "iceberg/cost.h"
#include "versions.h"

/* What the smallest file keeps. */
#define FIXED_BYTES 4096

static const struct metadata *parse(struct arena *arena, enum metadata_kind kind, struct bytes text,
                                    const struct metadata *earlier)
{
    struct error err = {0};
    const struct metadata *metadata = metadata_in(arena, metadata_parse_after(kind, text, earlier, &err));

    return fuzz_parsed(metadata, &err) ? metadata : NULL;
}

/* Sharing with an earlier version is only a short cut. */
static void check_later(struct arena *arena, enum metadata_kind kind, struct bytes text,
                        const struct metadata *earlier)
{
    const struct metadata *alone = parse(arena, kind, text, NULL), *after = parse(arena, kind, text, earlier);

    REQUIRE(!alone == !after && (!alone || text_equal(written(arena, alone, SNAPSHOTS_ALL),
                                                      written(arena, after, SNAPSHOTS_ALL))),
            "an earlier version changes how a file is read");
}

FUZZ_TARGET(metadata)
{
    struct bytes text = input.count == 1 ? input.whole : input.parts[0];
    BUFFER_AUTO expanded = {.limit = 1 << 16};
    struct error err = {0};

    if (gzip_has_magic(input.whole)) {
        if (!fuzz_outcome(gzip_expand(input.whole, &expanded, &err), &err))
            return false;
        text = buffer_bytes(&expanded);
    }

    enum metadata_kind kind = memmem(text.data, text.length, "view-uuid", 9) ? METADATA_VIEW : METADATA_TABLE;
    const struct metadata *metadata = parse(arena, kind, text, NULL);
    size_t cost = metadata_parse_cost(kind, text);
    if (!metadata)
        return false;
    REQUIRE(metadata_footprint(metadata) <= 2 * cost + FIXED_BYTES,
            "a file keeps %zu bytes, and was to cost %zu", metadata_footprint(metadata), cost);

    /* A registered file is served as it is. */
    const json_t *given = fuzz_json(arena, bytes_without_bom(text));
    REQUIRE(given, "a file that is not JSON is accepted");
    REQUIRE(text_equal(metadata_location(metadata), field_text(given, "location")),
            "Serac and a client would read different locations");
    REQUIRE(text_equal(metadata_property(metadata, "write.data.path") ?: "",
                       field_text(field_get(given, "properties"), "write.data.path") ?: ""),
            "Serac and a client would read different properties");
    require_read_back(arena, kind, metadata);
    REQUIRE(fuzz_json(arena, bytes_of(written(arena, metadata, SNAPSHOTS_REFS))),
            "snapshots=refs is not JSON");
    if (input.count > 1)
        check_later(arena, kind, input.parts[1], metadata);
    return true;
}
