#include "iceberg/manifest_merge.h"

#include "iceberg/file_sorter.h"
#include "iceberg/manifest_partition.h"

struct manifest_merge {
    const struct manifest_layout *layout;
    struct merge_sizes sizes;
    struct manifest_sink sink;
    struct file_sorter *sorter;
    struct buffer *key;
    struct arena *writer_arena;
    struct manifest_writer *writer; /* NULL between two manifests */
    int64_t files_unstored;
};

static void drop_writer(void *context)
{
    struct manifest_merge *merge = context;

    arena_free(merge->writer_arena);
    merge->writer_arena = NULL;
    merge->writer = NULL;
}

struct manifest_merge *manifest_merge_new(struct arena *arena, const struct manifest_layout *layout,
                                          struct merge_sizes sizes, struct manifest_sink sink)
{
    struct manifest_merge *merge = arena_alloc(arena, sizeof *merge);

    *merge = (struct manifest_merge){layout, sizes, sink, file_sorter_new(arena, sizes.group_bytes),
                                     buffer_in(arena)};
    arena_defer(arena, drop_writer, merge);
    return merge;
}

static bool store_manifest(struct manifest_merge *merge, struct error *err)
{
    struct new_manifest made;
    struct bytes stored;

    if (!manifest_writer_finish(merge->writer, merge->sink.arena, &stored, &made, err) ||
        !merge->sink.store(merge->sink.context, stored, &made, err))
        return false;
    merge->files_unstored -= made.ref.existing_files;
    drop_writer(merge);
    return true;
}

/* It ends a little early rather than split a partition. */
static bool is_complete(const struct manifest_merge *merge, const struct content_file *next)
{
    const struct avro_writer *avro = merge->writer->avro;
    size_t target = merge->sizes.target_bytes;

    return avro->body_bytes >= target || avro->expanded_bytes >= MERGE_MOST_EXPANDED_BYTES ||
           (avro->body_bytes >= target - target / 8 &&
            manifest_writer_changes_partition(merge->writer, next));
}

static bool write_file(void *context, const struct content_file *file, struct error *err)
{
    struct manifest_merge *merge = context;

    if (merge->writer && is_complete(merge, file) && !store_manifest(merge, err))
        return false;
    if (!merge->writer) {
        merge->writer_arena = arena_new();
        merge->writer = manifest_writer_new(merge->writer_arena, merge->layout);
    }
    return manifest_writer_add(merge->writer, file, err);
}

bool manifest_merge_add(struct manifest_merge *merge, const struct manifest_ref *ref,
                        const struct manifest *manifest, struct error *err)
{
    const struct manifest_layout *layout = merge->layout;

    merge->files_unstored += (int64_t)manifest->file_count;
    for (size_t i = 0; i < manifest->run_count; i++) {
        struct manifest_run run = manifest_run_at(manifest, ref, i);

        if (!partition_values(layout->partitioning, run.partition, layout->values, err))
            return false;
        buffer_clear(merge->key);
        partition_add_sort_key(merge->key, layout->partitioning, layout->values);
        for (struct content_file file; manifest_next_file(&run, &file);) {
            file_sorter_add(merge->sorter, buffer_bytes(merge->key), &file);
            if (file_sorter_is_full(merge->sorter) &&
                !file_sorter_drain(merge->sorter, write_file, merge, err))
                return false;
        }
    }
    return true;
}

bool manifest_merge_finish(struct manifest_merge *merge, struct error *err)
{
    if (!file_sorter_drain(merge->sorter, write_file, merge, err) ||
        (merge->writer && !store_manifest(merge, err)))
        return false;
    return !merge->files_unstored ||
           fail(err, ERR_INTERNAL, "The new manifests do not have as many files as the old ones");
}
