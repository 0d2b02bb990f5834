#include "catalog/metadata_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/gzip.h"
#include "base/json.h"
#include "base/location.h"
#include "base/memory.h"
#include "base/random.h"
#include "iceberg/cost.h"

#define CODEC_PROPERTY "write.metadata.compression-codec"
#define GZIP_ENDING ".gz.metadata.json"
#define COMPRESSOR_BYTES ((size_t)1 << 20)

struct cached_text {
    char *allocation;
    struct bytes text;
    bool mentions_planning;
};

/* Keyed by table, not by hash, so that the next version can share what has not changed. */
struct cached_tree {
    struct metadata *metadata;
    struct digest_hex sha256;
    size_t text_bytes;
};

struct loading {
    struct call *call;
    const struct table *table;
};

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

/* Not the caller's mistake; and a refusal would make an engine delete the files of a commit that it resent.
 */
static bool fail_as_ours(const char *pointer, struct error *err)
{
    if (err->kind == ERR_OVERLOADED)
        return false;
    err->kind = ERR_INTERNAL;
    return fail_within(err, "%s", pointer);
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

const char *metadata_file_name(struct arena *arena, const struct metadata *metadata, const char *previous,
                               struct error *err)
{
    const char *codec = metadata_property(metadata, CODEC_PROPERTY);
    const char *directory = metadata_property(metadata, "write.metadata.path");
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
    return location_join(
        arena, directory ? directory : location_join(arena, metadata_location(metadata), "metadata"),
        arena_printf(arena, "%05" PRId64 "-%s%s", previous ? version_in(arena, previous) + 1 : 0,
                     uuid_new(arena), gzips ? GZIP_ENDING : ".metadata.json"));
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

static void release_text(void *cached)
{
    free(((struct cached_text *)cached)->allocation);
    free(cached);
}

/* Takes the buffer's bytes, and leaves it empty. */
static struct cache_item text_item(struct buffer *buffer)
{
    struct cached_text *cached = memory_zeroed(sizeof *cached);

    cached->allocation = memory_resize(buffer->data, buffer->length + 1);
    cached->text = (struct bytes){cached->allocation, buffer->length};
    cached->mentions_planning =
        memmem(cached->text.data, cached->text.length, PLANNING_MODE, strlen(PLANNING_MODE));
    *buffer = (struct buffer){0};
    return (struct cache_item){.value = cached, .release = release_text, .bytes = cached->text.length};
}

static void release_tree(void *cached)
{
    metadata_release(((struct cached_tree *)cached)->metadata);
    free(cached);
}

static void remember_tree(struct call *call, const struct table *table, struct metadata *metadata)
{
    const struct table_row *row = &table->place.table;
    struct cached_tree *cached = memory_zeroed(sizeof *cached);

    cached->metadata = metadata_retain(metadata);
    cached->text_bytes = table->metadata.length;
    snprintf(cached->sha256.text, sizeof cached->sha256.text, "%s", row->sha256);
    cache_put(
        call->catalog->metadata, call->arena, row->id,
        (struct cache_item){.value = cached, .release = release_tree, .bytes = metadata_footprint(metadata)});
}

static const char *text_key(struct arena *arena, const char *sha256, enum snapshot_mode mode)
{
    return mode == SNAPSHOTS_ALL ? sha256 : arena_printf(arena, "%s refs", sha256);
}

/* A commit or a purge may have deleted the file since the row was read. Then the row has moved too. */
static bool fail_unless_moved(struct call *call, const struct table_row *row, struct error *err)
{
    struct error fault = {0};
    struct places now;

    if (err->kind != ERR_NOT_FOUND || !row->version)
        return false;
    if (!place_find_by_id(call_db(call), row->id, &now, &fault))
        *err = fault;
    else if (!now.count || now.items[0].table.version != row->version ||
             !text_equal(now.items[0].table.pointer, row->pointer))
        err->kind = ERR_STALE;
    return false;
}

/* A file too large to parse in this memory is served as it is. */
static bool restate_foreign(const struct loading *loading, struct metadata_file *file, struct error *err)
{
    struct table table = *loading->table;
    struct buffer *text = file->text;
    struct metadata *metadata =
        metadata_parse_paid(loading->call, table.place.table.kind, buffer_bytes(text), NULL, err);

    if (metadata) {
        table.metadata = buffer_bytes(text);
        remember_tree(loading->call, &table, metadata);
        return metadata_file_restate(loading->call, metadata, file, err);
    }
    if (err->kind != ERR_TOO_LARGE)
        return false;
    error_clear(err);
    memset(text->data, ' ', text->length - bytes_without_bom(buffer_bytes(text)).length);
    return true;
}

static bool fetch_text(void *context, struct cache_item *item, struct error *err)
{
    const struct loading *loading = context;
    const struct table_row *row = &loading->table->place.table;
    struct metadata_file file = {0};
    bool read =
        read_file(loading->call, loading->table->warehouse, row->pointer, METADATA_MAX_BYTES, &file, err);

    if (file.sha256 && !text_equal(file.sha256, row->sha256)) {
        error_clear(err);
        return fail(err, ERR_INTERNAL,
                    "The metadata file %s was changed after it was committed; restore it, or register a file "
                    "with overwrite",
                    row->pointer);
    }
    if (!read && err->kind == ERR_TOO_LARGE)
        return fail_as_ours(row->pointer, err);
    if (!read)
        return fail_unless_moved(loading->call, row, err);
    if (!metadata_text_is_ours(buffer_bytes(file.text)) && !restate_foreign(loading, &file, err))
        return fail_as_ours(row->pointer, err);
    *item = text_item(file.text);
    return true;
}

static bool derive_refs_text(void *context, struct cache_item *item, struct error *err)
{
    const struct loading *loading = context;
    struct metadata *metadata = metadata_load(loading->call, loading->table, err);
    BUFFER_AUTO text = {0};

    if (!metadata)
        return false;
    metadata_write(metadata, SNAPSHOTS_REFS, &text);
    *item = text_item(&text);
    return true;
}

static bool confirm_file(struct call *call, const struct table *table, struct error *err)
{
    const struct table_row *row = &table->place.table;

    if (!storage_confirms(table->warehouse->storage))
        return true;

    const char *location = location_parse(call->arena, row->pointer, err);
    return (location && storage_confirm(table->warehouse->storage, location, err)) ||
           fail_if_missing(row->pointer, err) || fail_unless_moved(call, row, err);
}

bool metadata_load_text(struct call *call, struct table *table, enum snapshot_mode mode, struct error *err)
{
    struct cache_loader loader = {mode == SNAPSHOTS_ALL ? fetch_text : derive_refs_text,
                                  &(struct loading){call, table}};
    const struct cached_text *cached =
        cache_get(call->catalog->metadata, call->arena,
                  text_key(call->arena, table->place.table.sha256, mode), loader, call->deadline, err);

    if (!cached)
        return false;
    table->metadata = cached->text;
    table->mentions_planning = cached->mentions_planning;
    return confirm_file(call, table, err);
}

/* By pointer too: a copy of a file has the same hash. */
static const char *encoded_key(struct arena *arena, const struct table_row *row, enum snapshot_mode mode,
                               enum encoding encoding)
{
    return text_join(arena,
                     STRINGS(text_key(arena, row->sha256, mode), encoding_name(encoding), row->pointer), " ");
}

struct encoding_job {
    struct allowance *allowance;
    enum encoding encoding;
    struct bytes parts[2];
};

static void release_encoded(void *encoded)
{
    buffer_release(&((struct encoded_beginning *)encoded)->compressed);
    free(encoded);
}

static bool encode(void *context, struct cache_item *item, struct error *err)
{
    const struct encoding_job *job = context;

    if (!allowance_spend(job->allowance, COMPRESSOR_BYTES + job->parts[1].length / 4, err))
        return false;

    struct encoded_beginning *encoded = memory_zeroed(sizeof *encoded);

    *encoded = encoding_begin(job->encoding, job->parts, COUNT_OF(job->parts));
    *item = (struct cache_item){encoded, release_encoded, sizeof *encoded + encoded->compressed.capacity};
    return true;
}

const struct encoded_beginning *metadata_encode(struct call *call, const struct table *table,
                                                enum snapshot_mode mode, struct bytes head,
                                                enum encoding encoding, struct error *err)
{
    struct encoding_job job = {call->allowance, encoding, {head, table->metadata}};

    return cache_get(call->catalog->metadata, call->arena,
                     encoded_key(call->arena, &table->place.table, mode, encoding),
                     (struct cache_loader){encode, &job}, call->deadline, err);
}

struct metadata *metadata_load(struct call *call, const struct table *table, struct error *err)
{
    const struct table_row *row = &table->place.table;
    const struct cached_tree *cached = cache_peek(call->catalog->metadata, call->arena, row->id);
    struct table loaded = *table;

    if (cached && text_equal(cached->sha256.text, row->sha256))
        return (allowance_spend(call->allowance, cached->text_bytes, err) ||
                fail_as_ours(row->pointer, err)) &&
                       confirm_file(call, table, err)
                   ? cached->metadata
                   : NULL;
    if (!metadata_load_text(call, &loaded, SNAPSHOTS_ALL, err))
        return NULL;

    /* Fetching another writer's file parses it. */
    cached = cache_peek(call->catalog->metadata, call->arena, row->id);
    if (cached && text_equal(cached->sha256.text, row->sha256))
        return cached->metadata;

    struct metadata *metadata =
        metadata_parse_paid(call, row->kind, loaded.metadata, cached ? cached->metadata : NULL, err);
    if (!metadata) {
        fail_as_ours(row->pointer, err);
        return NULL;
    }
    remember_tree(call, &loaded, metadata);
    return metadata;
}

struct metadata *metadata_open(struct call *call, const struct place *place, struct table *table,
                               struct error *err)
{
    *table = (struct table){.place = *place, .warehouse = warehouse_open(call, place, err)};
    return table->warehouse ? metadata_load(call, table, err) : NULL;
}

static const char *planning_key(struct arena *arena, const char *sha256)
{
    return text_join(arena, STRINGS(sha256, PLANNING_MODE), " ");
}

static bool find_planning_mode(void *context, struct cache_item *item, struct error *err)
{
    const struct loading *loading = context;
    const struct metadata *metadata = metadata_load(loading->call, loading->table, err);

    if (metadata)
        *item = (struct cache_item){
            memory_strdup(planning_mode_named(metadata_property(metadata, PLANNING_MODE)) ?: ""), free};
    return metadata;
}

const char *metadata_planning_mode(struct call *call, const struct table *table, struct error *err)
{
    if (!table->mentions_planning)
        return "";
    return cache_get(
        call->catalog->metadata, call->arena, planning_key(call->arena, table->place.table.sha256),
        (struct cache_loader){find_planning_mode, &(struct loading){call, table}}, call->deadline, err);
}

static void forget_text(struct call *call, const struct table_row *row)
{
    static const enum snapshot_mode modes[] = {SNAPSHOTS_ALL, SNAPSHOTS_REFS};

    for (size_t i = 0; i < COUNT_OF(modes) && row->sha256; i++) {
        cache_evict(call->catalog->metadata, text_key(call->arena, row->sha256, modes[i]));
        for (enum encoding encoding = ENCODING_NONE + 1; encoding < ENCODING_COUNT && row->pointer;
             encoding++)
            cache_evict(call->catalog->metadata, encoded_key(call->arena, row, modes[i], encoding));
    }
}

void metadata_remember(struct call *call, struct table *table, struct metadata_file file,
                       struct metadata *parsed, const struct table_row *earlier)
{
    struct cache_item item = text_item(file.text);
    const struct cached_text *cached = item.value;

    forget_text(call, earlier);
    table->metadata = cached->text;
    table->mentions_planning = cached->mentions_planning;
    cache_put(call->catalog->metadata, call->arena, file.sha256, item);
    remember_tree(call, table, parsed);
}

void metadata_forget(struct call *call, const struct table_row *row)
{
    forget_text(call, row);
    cache_evict(call->catalog->metadata, row->id);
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
