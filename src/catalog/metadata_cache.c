#include "catalog/metadata_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/json.h"
#include "base/memory.h"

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

/* Not the caller's mistake; and a refusal would make an engine delete the files of a resent commit. */
static bool fail_as_ours(const char *pointer, struct error *err)
{
    if (err->kind == ERR_OVERLOADED)
        return false;
    err->kind = ERR_INTERNAL;
    return fail_within(err, "%s", pointer);
}

static void release_text(void *cached)
{
    free(((struct cached_text *)cached)->allocation);
    free(cached);
}

static bool mentions(struct bytes text, const char *property)
{
    return memmem(text.data, text.length, property, strlen(property));
}

/* Takes the buffer's bytes, and leaves it empty. */
static struct cache_item text_item(struct buffer *buffer)
{
    struct cached_text *cached = memory_zeroed(sizeof *cached);

    cached->allocation = memory_resize(buffer->data, buffer->length + 1);
    cached->text = (struct bytes){cached->allocation, buffer->length};
    cached->mentions_planning =
        mentions(cached->text, PLANNING_MODE) || mentions(cached->text, ENCRYPTION_KEY_PROPERTY);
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
    bool read = metadata_file_read_current(loading->call, loading->table, &file, err);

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
    return metadata_file_confirm(call->arena, table, err) ||
           fail_unless_moved(call, &table->place.table, err);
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

static bool is_current(const struct cached_tree *cached, const struct table_row *row)
{
    return cached && text_equal(cached->sha256.text, row->sha256);
}

struct metadata *metadata_load(struct call *call, const struct table *table, struct error *err)
{
    const struct table_row *row = &table->place.table;
    const struct cached_tree *cached = cache_peek(call->catalog->metadata, call->arena, row->id);
    struct table loaded = *table;

    if (is_current(cached, row))
        return (allowance_spend(call->allowance, cached->text_bytes, err) ||
                fail_as_ours(row->pointer, err)) &&
                       confirm_file(call, table, err)
                   ? cached->metadata
                   : NULL;
    if (!metadata_load_text(call, &loaded, SNAPSHOTS_ALL, err))
        return NULL;

    /* If the file is another writer's, fetching it has parsed it too. */
    cached = cache_peek(call->catalog->metadata, call->arena, row->id);
    if (is_current(cached, row))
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
    /* Its text is not searched, so it may mention anything. */
    *table = (struct table){
        .place = *place, .warehouse = warehouse_open(call, place, err), .mentions_planning = true};
    return table->warehouse ? metadata_load(call, table, err) : NULL;
}

static const char *planning_key(struct arena *arena, const char *sha256)
{
    return text_join(arena, STRINGS(sha256, PLANNING_MODE), " ");
}

static const char *own_planning_mode(const struct metadata *metadata)
{
    if (metadata_property(metadata, ENCRYPTION_KEY_PROPERTY))
        return "client";
    return planning_mode_named(metadata_property(metadata, PLANNING_MODE)) ?: "";
}

static bool find_planning_mode(void *context, struct cache_item *item, struct error *err)
{
    const struct loading *loading = context;
    const struct metadata *metadata = metadata_load(loading->call, loading->table, err);

    if (metadata)
        *item = (struct cache_item){memory_strdup(own_planning_mode(metadata)), free};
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
