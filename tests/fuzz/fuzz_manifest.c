/*
 * Avro files, read as a manifest and as a manifest list. An input is a whole file, or else a schema and then
 * a count with its records, around which the container is made.
 *
 * seeds: manifests
 * words: src/iceberg/{avro_file,avro_schema,content_file}.c
 */
#include "fuzz.h"
#include "iceberg/manifest.h"

#define SYNC "0123456789abcdef"
#define NEVER ((struct deadline){INT64_MAX})

static struct bytes framed(struct arena *arena, struct input input)
{
    struct buffer *file = buffer_in(arena);
    size_t start = input.parts[0].length + 2;

    if (input.whole.length < start || text_starts_with(input.parts[0].data, "Obj"))
        return input.whole;
    buffer_add(file, "Obj\x01\x02");
    avro_add_bytes(file, bytes_of("avro.schema"));
    avro_add_bytes(file, input.parts[0]);
    avro_add_long(file, 0);
    buffer_add(file, SYNC);
    avro_add_long(file, input.whole.data[start - 1]);
    avro_add_bytes(file, (struct bytes){input.whole.data + start, input.whole.length - start});
    buffer_add(file, SYNC);
    return buffer_bytes(file);
}

/* Any field may turn out to be of any type. */
static void check_partition(struct arena *arena, const struct manifest *manifest, struct bytes packed)
{
    for (enum type_kind kind = 0; manifest->partition_field_count && kind < TYPE_VARIANT; kind++) {
        struct partition_field field = {manifest->partition_field_ids[0], 1, "p", {0}, {kind, 9, 2}};
        struct partitioning partitioning = {0, &field, 1, map_new(arena)};
        struct error err = {0};
        struct value value;
        BUFFER_AUTO text = {0};

        map_put_id(partitioning.fields_by_id, field.id, &field);
        if (!fuzz_outcome(partition_values(&partitioning, packed, &value, &err), &err))
            continue;
        partition_add_json(&text, &partitioning, &value);

        json_auto_t *json = json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
        REQUIRE(json, "a partition is not written as JSON: %s", text.data);
    }
}

static void check_file(struct arena *arena, const struct content_file *file, const struct map *columns)
{
    size_t bytes = 0;
    const struct content_file *copy = file_copy(arena, file, &bytes);
    BUFFER_AUTO text = {0};

    file_add_json(&text, copy, bytes_of("[]"), columns);

    json_auto_t *json = json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
    REQUIRE(json, "a file is not written as JSON: %s", text.data);
    REQUIRE(bytes_equal(file_referenced_path(file), file_referenced_path(copy)) &&
                file_count(file, FILE_NULL_COUNTS, 1) == file_count(copy, FILE_NULL_COUNTS, 1),
            "a copy differs from its file");
}

static bool read_as_manifest(struct arena *arena, struct bytes stored)
{
    static const struct manifest_ref ref = {.first_row_id = INT64_MAX};
    struct error err = {0};
    struct manifest *manifest = manifest_read(NULL, stored, NEVER, &err);
    struct map *columns = map_new(arena);
    size_t count = 0;

    if (!fuzz_outcome(manifest, &err))
        return false;
    map_mark_id(columns, 1);
    for (size_t i = 0; i < manifest->run_count; i++) {
        struct manifest_run run = manifest_run_at(manifest, &ref, i);
        struct content_file file;

        if (i < 4)
            check_partition(arena, manifest, run.partition);
        for (; manifest_next_file(&run, &file); count++)
            check_file(arena, &file, columns);
        REQUIRE(!run.files.failed, "a packed file cannot be unpacked");
    }
    REQUIRE(count == manifest->file_count, "the runs do not hold all the files");
    manifest_free(manifest);

    stored.length--;
    error_clear(&err);
    REQUIRE(!manifest_read(NULL, stored, NEVER, &err), "a manifest without its last byte is accepted");
    return true;
}

static bool read_as_list(struct arena *arena, struct bytes stored)
{
    struct error err = {0};
    const struct manifest_list *list = manifest_list_read(arena, NULL, stored, NEVER, &err);

    for (size_t i = 0; list && i < list->count; i++) {
        const struct manifest_ref *ref = &list->refs[i];

        REQUIRE(text_is_utf8(ref->path) && manifest_ref_live_files(ref) >= NOT_RECORDED,
                "an entry is invalid");
        for (size_t j = 0; j < ref->summary_count; j++)
            for (enum type_kind kind = 0; kind < TYPE_VARIANT; kind++)
                value_from_bound(kind, ref->summaries[j].lower);
    }
    return fuzz_outcome(list, &err);
}

FUZZ_TARGET(manifest)
{
    struct bytes stored = framed(arena, input);
    bool is_manifest = read_as_manifest(arena, stored);

    return read_as_list(arena, stored) || is_manifest;
}
