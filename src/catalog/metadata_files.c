#include "catalog/metadata_files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/gzip.h"
#include "base/json.h"
#include "base/location.h"
#include "iceberg/cost.h"

#define CODEC_PROPERTY "write.metadata.compression-codec"
#define GZIP_ENDING ".gz.metadata.json"

static struct buffer *metadata_buffer(struct arena *arena, size_t limit, struct allowance *payer)
{
    struct buffer *buffer = buffer_in(arena);

    *buffer = (struct buffer){.limit = limit, .payer = payer};
    return buffer;
}

static size_t new_file_limit(const struct call *call)
{
    return MIN(call->catalog->settings->max_metadata_bytes, METADATA_MAX_BYTES);
}

static bool fail_if_missing(const char *pointer, struct error *err)
{
    if (err->kind != ERR_NOT_FOUND)
        return false;
    error_clear(err);
    return fail(err, ERR_NOT_FOUND, "Failed to open input stream for file: %s", pointer);
}

static bool read_file(struct call *call, const struct warehouse *warehouse, const char *pointer, size_t limit,
                      struct metadata_file *file, struct error *err)
{
    const char *location = location_parse(call->arena, pointer, err);
    struct buffer *stored = metadata_buffer(call->arena, limit, call->allowance);

    if (!location)
        return false;
    if (!storage_read(warehouse->storage, location, stored, call->deadline, err))
        return allowance_explain(call->allowance, err) || fail_if_missing(pointer, err);
    file->sha256 = arena_strdup(call->arena, digest_hashed(buffer_bytes(stored)).sha256.text);
    file->text = stored;
    if (!gzip_has_magic(buffer_bytes(stored)))
        return true;
    file->text = metadata_buffer(call->arena, limit, call->allowance);
    return gzip_expand(buffer_bytes(stored), file->text, err) || allowance_explain(call->allowance, err) ||
           fail_within(err, "%s", pointer);
}

bool metadata_file_read(struct call *call, const struct warehouse *warehouse, const char *pointer,
                        struct metadata_file *file, struct error *err)
{
    if (read_file(call, warehouse, pointer, new_file_limit(call), file, err))
        return true;
    return err->kind == ERR_TOO_LARGE && new_file_limit(call) < METADATA_MAX_BYTES &&
           fail_within(err, "A metadata file may be a tenth of memory_mb");
}

bool metadata_file_read_current(struct call *call, const struct table *table, struct metadata_file *file,
                                struct error *err)
{
    return read_file(call, table->warehouse, table->place.table.pointer, METADATA_MAX_BYTES, file, err);
}

bool metadata_file_confirm(struct arena *arena, const struct table *table, struct error *err)
{
    const char *pointer = table->place.table.pointer;

    if (!storage_confirms(table->warehouse->storage))
        return true;

    const char *location = location_parse(arena, pointer, err);
    return (location && storage_confirm(table->warehouse->storage, location, err)) ||
           fail_if_missing(pointer, err);
}

/* Its callers go on to write a file of about the same size, so this pays for that too. */
struct metadata *metadata_parse_paid(struct call *call, enum metadata_kind kind, struct bytes text,
                                     const struct metadata *earlier, struct error *err)
{
    if (!allowance_spend(call->allowance, metadata_parse_cost(kind, text) + text.length, err))
        return NULL;
    return metadata_in(call->arena, metadata_parse_after(kind, text, earlier, err));
}

bool metadata_file_restate(struct call *call, const struct metadata *metadata, struct metadata_file *file,
                           struct error *err)
{
    buffer_release(file->text);
    file->text = metadata_buffer(call->arena, METADATA_MAX_BYTES, NULL);
    metadata_write(metadata, SNAPSHOTS_ALL, file->text);
    return !file->text->overflowed ||
           fail(err, ERR_TOO_LARGE, "The metadata would be larger than %zu MB", METADATA_MAX_BYTES >> 20);
}

/* As Java does: -1 for a name that does not begin with a number and a hyphen. */
static int64_t version_in(struct arena *arena, const char *pointer)
{
    const char *name = strrchr(pointer, '/') + 1;
    int64_t version;

    return text_to_int64(arena_strndup(arena, name, strcspn(name, "-")), 0, INT32_MAX - 1, &version) ? version
                                                                                                     : -1;
}

const char *metadata_directory(struct arena *arena, const struct metadata *metadata)
{
    const char *directory = metadata_property(metadata, "write.metadata.path");

    return directory ? arena_strdup(arena, directory)
                     : location_join(arena, metadata_location(metadata), "metadata");
}

const char *metadata_file_name(struct arena *arena, const struct metadata *metadata, const char *previous,
                               const char *uuid, struct error *err)
{
    const char *codec = metadata_property(metadata, CODEC_PROPERTY);
    const char *planning = metadata_property(metadata, PLANNING_MODE);
    bool gzips = text_equal_ignoring_case(codec, "gzip");

    if (codec && !gzips && !text_equal_ignoring_case(codec, "none")) {
        error_set(err, ERR_BAD_REQUEST, "Invalid " CODEC_PROPERTY " '%s': use none or gzip", codec);
        return NULL;
    }
    if (planning && !planning_mode_named(planning)) {
        error_set(err, ERR_BAD_REQUEST, "Invalid " PLANNING_MODE " '%.100s': use client or server", planning);
        return NULL;
    }
    return location_join(arena, metadata_directory(arena, metadata),
                         arena_printf(arena, "%05" PRId64 "-%s%s",
                                      previous ? version_in(arena, previous) + 1 : 0, uuid,
                                      gzips ? GZIP_ENDING : ".metadata.json"));
}

const char *table_own_file(struct arena *arena, const struct table_row *row, const char *path)
{
    struct error ignored = {0};
    const char *file = location_parse(arena, path, &ignored);

    for (size_t i = 0; file && i < row->locations.count; i++)
        if (location_contains(row->locations.items[i], file) && !text_equal(row->locations.items[i], file))
            return file;
    return NULL;
}

bool metadata_file_is_named(const char *path)
{
    return text_ends_with(path, ".metadata.json") || text_ends_with(path, ".metadata.json.gz");
}

bool metadata_file_write(struct call *call, const struct warehouse *warehouse, const char *pointer,
                         const struct metadata *metadata, const struct metadata *base,
                         struct metadata_file *file, struct error *err)
{
    const char *location = location_parse(call->arena, pointer, err);
    /* A table may be over the limit already, and must be able to get under it in steps. */
    bool shrinks = base && metadata_footprint(metadata) < metadata_footprint(base);
    BUFFER_AUTO compressed = {0};

    if (!location)
        return false;
    file->text = metadata_buffer(call->arena, shrinks ? METADATA_MAX_BYTES : new_file_limit(call), NULL);
    metadata_write(metadata, SNAPSHOTS_ALL, file->text);
    if (file->text->overflowed)
        return fail(err, ERR_BAD_REQUEST, "The metadata would be larger than %zu MB; expire snapshots%s",
                    new_file_limit(call) >> 20,
                    new_file_limit(call) < METADATA_MAX_BYTES ? ", or raise memory_mb" : "");

    struct bytes stored = buffer_bytes(file->text);
    if (text_ends_with(pointer, GZIP_ENDING)) {
        gzip_compress(stored, &compressed);
        stored = buffer_bytes(&compressed);
    }

    struct hashed_bytes content = digest_hashed(stored);
    file->sha256 = arena_strdup(call->arena, content.sha256.text);
    return storage_write(warehouse->storage, location, content, call->deadline, err);
}

static void release_metadata(void *metadata)
{
    metadata_release(metadata);
}

struct metadata *metadata_in(struct arena *arena, struct metadata *metadata)
{
    arena_defer(arena, release_metadata, metadata);
    return metadata;
}
