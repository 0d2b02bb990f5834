/*
 * Creates and commits. The first part is a metadata file or a create request, and each later one a commit.
 *
 * seeds: test_iceberg_{commit,file,layout,schema,snapshots,view}/commit
 * words: src/iceberg/{commit,create,requirement,update_general,update_layout,update_snapshots,update_view}.c
 * words: src/iceberg/{default_value,schema,snapshot,transform,type}.c
 */
#include "iceberg/commit.h"
#include "versions.h"

/* That of the unit tests, whose inputs are the seeds. */
#define NOW_MS 1700000000000LL

struct version {
    struct metadata *metadata; /* NULL before it exists */
    const json_t *file;
};

static struct version first_version(struct arena *arena, enum metadata_kind kind, struct bytes text)
{
    const json_t *request = fuzz_json(arena, text);
    struct error err = {0};

    if (!json_is_object(request))
        return (struct version){0};

    struct metadata *metadata =
        metadata_in(arena, field_get(request, "format-version")
                               ? metadata_parse(kind, text, &err)
                               : metadata_create(kind, request, "s3://b/t", NOW_MS, &err));
    if (!fuzz_parsed(metadata, &err))
        return (struct version){0};
    return (struct version){metadata, require_read_back(arena, kind, metadata)};
}

/* An id that was given out twice would make old files mean something else. */
static void check_counters(const json_t *before, const json_t *after)
{
    const struct strings counters = STRINGS("format-version", "last-column-id", "last-partition-id",
                                            "last-sequence-number", "next-row-id");

    for (size_t i = 0; i < counters.count; i++) {
        const json_t *earlier = field_get(before, counters.items[i]);

        REQUIRE(!earlier ||
                    json_integer_value(field_get(after, counters.items[i])) >= json_integer_value(earlier),
                "%s went down", counters.items[i]);
    }
}

static bool try_commit(struct arena *arena, enum metadata_kind kind, struct bytes text,
                       struct version *version)
{
    const json_t *request = fuzz_json(arena, text);
    struct metadata *base = version->metadata;
    const char *base_before = base ? written(arena, base, SNAPSHOTS_ALL) : NULL;
    struct error err = {0};
    struct commit commit;

    if (!json_is_object(request) || !fuzz_parsed(commit_parse(kind, request, &commit, &err), &err))
        return false;
    commit.skips_repeats = commit_repeats_snapshot(&commit, base);

    struct metadata *next =
        metadata_in(arena, commit_apply(&commit, base, base ? "file" : NULL, NOW_MS, &err));
    REQUIRE(json_equal(request, fuzz_json(arena, text)), "a commit changed its request");
    REQUIRE(!base || text_equal(written(arena, base, SNAPSHOTS_ALL), base_before),
            "a commit changed its base");
    if (!fuzz_outcome(next, &err)) {
        REQUIRE(error_status(err.kind) == 400 || err.kind == ERR_COMMIT_FAILED, "a %u: %s",
                error_status(err.kind), err.message);
        return false;
    }

    const json_t *file = require_read_back(arena, kind, next);
    check_counters(version->file, file);
    *version = (struct version){next, file};
    return true;
}

FUZZ_TARGET(updates)
{
    const char *first = input.parts[0].data;
    enum metadata_kind kind =
        strstr(first, "view-uuid") || strstr(first, "view-version") ? METADATA_VIEW : METADATA_TABLE;
    struct version version = first_version(arena, kind, input.parts[0]);
    bool landed = false;

    for (size_t i = 1; i < input.count && (version.metadata || kind == METADATA_TABLE); i++)
        landed |= try_commit(arena, kind, input.parts[i], &version);
    return landed;
}
