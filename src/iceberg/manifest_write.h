/* Writes manifests of files that a table has already, and manifest lists. */
#pragma once

#include "iceberg/avro_writer.h"
#include "iceberg/manifest.h"

/* What the new manifests of one spec and content have in common. */
struct manifest_layout {
    int32_t format_version;
    int64_t content;
    const struct partitioning *partitioning;
    const char *avro_schema;
    struct strings header;
    struct value *values; /* room for one partition's */
};

/* It lives in the arena. A failure's message, like the next function's, can follow "because". */
MUST_CHECK const struct manifest_layout *manifest_layout_new(struct arena *arena,
                                                             const struct metadata *table, int32_t spec_id,
                                                             int64_t content, struct error *err);

/* Refuses a manifest unless all that it says of its live files can be written again. */
MUST_CHECK bool manifest_layout_check(const struct manifest_layout *layout, const struct manifest_ref *ref,
                                      const struct manifest *manifest, struct error *err);

/* A manifest that no list names yet. Its ref lacks what only a commit can give it. */
struct new_manifest {
    struct manifest_ref ref;
    int64_t rows_without_ids;
};

struct manifest_writer {
    struct avro_writer *avro;

    const struct manifest_layout *layout;
    struct new_manifest made;
    struct partition_ranges *ranges;
    struct buffer *partition; /* the last file's, packed */
    struct buffer *partition_avro;
};

struct manifest_writer *manifest_writer_new(struct arena *arena, const struct manifest_layout *layout);

/* Whether the file is the first, or in another partition than the last. */
bool manifest_writer_changes_partition(const struct manifest_writer *writer, const struct content_file *file);

/* As an existing file, with all that it inherited. Its manifest must have passed manifest_layout_check. */
MUST_CHECK bool manifest_writer_add(struct manifest_writer *writer, const struct content_file *file,
                                    struct error *err);

/* `stored` lasts as long as the writer, and `made` as long as `arena`. */
MUST_CHECK bool manifest_writer_finish(struct manifest_writer *writer, struct arena *arena,
                                       struct bytes *stored, struct new_manifest *made, struct error *err);

/* Refuses a list whose entries could not be carried over whole into a list of this version. */
MUST_CHECK bool manifest_list_check_writable(const struct manifest_list *list, int32_t format_version,
                                             struct error *err);

/* `snapshot` is the JSON of the one that will name the list. */
struct avro_writer *manifest_list_begin(struct arena *arena, int32_t format_version, const json_t *snapshot);
void manifest_list_add(struct avro_writer *list, int32_t format_version, const struct manifest_ref *ref);
