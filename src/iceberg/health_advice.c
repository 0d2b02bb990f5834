#include "iceberg/health_advice.h"

#include <inttypes.h>
#include <sys/param.h>

#include "iceberg/model.h"
#include "iceberg/record.h"

#define MB ((int64_t)1 << 20)
#define TARGET_MANIFEST_BYTES (8 * MB)
#define SPARE_MANIFESTS 50
#define AMPLE_SNAPSHOTS 100
#define AMPLE_METADATA_MB 8

struct advisor {
    const struct census *census;
    struct arena *arena;
    json_t *advice;
    int64_t score;
};

/* `remedy` is the kind of maintenance that helps, or NULL. */
static void advise(struct advisor *advisor, const char *problem, const char *remedy, int64_t excess,
                   const char *message)
{
    size_t place = 0;

    while (record_int(json_array_get(advisor->advice, place), "excess") >= excess)
        place++;
    json_array_insert_new(advisor->advice, place,
                          json_pack("{s:s, s:s*, s:I, s:s}", "problem", problem, "remedy", remedy, "excess",
                                    (json_int_t)excess, "message", message));
    advisor->score += excess;
}

static const char *counted(struct advisor *advisor, int64_t count, const char *noun)
{
    return arena_printf(advisor->arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void check_small_files(struct advisor *advisor)
{
    struct partition_excess small = advisor->census->too_small;

    if (small.partitions)
        advise(advisor, "small-files", "compact", small.files - small.files_after,
               arena_printf(advisor->arena,
                            "Queries open %s in %s, where about %" PRId64 " would do. Compact the table.",
                            counted(advisor, small.files, "small file"),
                            counted(advisor, small.partitions, "partition"), small.files_after));
}

static void check_deletes(struct advisor *advisor)
{
    struct partition_excess deleted = advisor->census->too_deleted;

    if (deleted.partitions)
        advise(advisor, "delete-files", "compact", deleted.files,
               arena_printf(advisor->arena,
                            "Queries apply %s in %s as they read. Compact the table to apply them for good.",
                            counted(advisor, deleted.files, "delete file"),
                            counted(advisor, deleted.partitions, "partition")));
}

static int64_t manifests_for(struct file_totals manifests, int64_t target_bytes)
{
    return MIN(manifests.count, census_files_for(manifests.bytes, target_bytes));
}

static void check_manifests(struct advisor *advisor)
{
    const struct census *census = advisor->census;
    int64_t target =
        census_property(census->table, "commit.manifest.target-size-bytes", TARGET_MANIFEST_BYTES);
    int64_t count = census->data_manifests.count + census->delete_manifests.count;
    int64_t needed =
        manifests_for(census->data_manifests, target) + manifests_for(census->delete_manifests, target);

    if (count - needed >= SPARE_MANIFESTS)
        advise(advisor, "small-manifests", "rewrite-manifests", count - needed,
               arena_printf(advisor->arena,
                            "Planning a query reads up to %" PRId64 " manifests, where about %" PRId64
                            " would do. Rewrite the manifests.",
                            count, needed));
}

static void check_snapshots(struct advisor *advisor)
{
    const struct metadata *table = advisor->census->table;
    int64_t count = (int64_t)table->lists[LIST_SNAPSHOTS].count;
    int64_t wanted = MAX(census_property(table, "history.expire.min-snapshots-to-keep", 1), AMPLE_SNAPSHOTS);

    /* Each branch but the first, and each tag, keeps one more. */
    add_amount(&wanted, (int64_t)table->lists[LIST_REFS].count - 1);
    if (count > wanted)
        advise(advisor, "many-snapshots", "expire-snapshots", count - wanted,
               arena_printf(advisor->arena,
                            "The table keeps %" PRId64
                            " snapshots, which slow every load and commit and hold "
                            "on to old files. Expire those that nobody will go back to.",
                            count));
}

static void check_metadata(struct advisor *advisor, size_t bytes)
{
    const struct items *lists = advisor->census->table->lists;
    int64_t megabytes = (int64_t)bytes / MB;

    if (megabytes > AMPLE_METADATA_MB)
        advise(advisor, "large-metadata", NULL, megabytes - AMPLE_METADATA_MB,
               arena_printf(advisor->arena,
                            "Every load sends, and every commit writes, %" PRId64 " MB of metadata, with %s "
                            "and %s. Remove the snapshots, schemas and properties that are not needed.",
                            megabytes, counted(advisor, (int64_t)lists[LIST_SNAPSHOTS].count, "snapshot"),
                            counted(advisor, (int64_t)lists[LIST_SCHEMAS].count, "schema")));
}

json_t *health_advice(const struct census *census, size_t metadata_bytes, int64_t *score)
{
    ARENA_AUTO *arena = arena_new();
    struct advisor advisor = {census, arena, json_array()};

    check_small_files(&advisor);
    check_deletes(&advisor);
    check_manifests(&advisor);
    check_snapshots(&advisor);
    check_metadata(&advisor, metadata_bytes);
    *score = advisor.score;
    return advisor.advice;
}
