/* HDFS has real directories: walking them for a flat listing, and removing empty ones. */
#include <string.h>

#include "base/json.h"
#include "base/location.h"
#include "storage/webhdfs.h"

/* Bounds the recursion. */
#define MAX_DEPTH 128

#define TIDY_MS 15000
#define TIDY_CALL_MS 2000

/* A directory's entries, in the name node's order, fetched a batch at a time. */
struct reader {
    const struct webhdfs_storage *hdfs;
    const char *path;
    const char *after;   /* the name to go on from, or NULL */
    struct arena *arena; /* holds the batch */
    const json_t *batch;
    size_t next;
    bool is_last;
    bool is_file; /* the path turned out to be one */
};

struct entry {
    const char *name; /* NULL at the end; lasts until the next entry is read */
    bool is_directory;
    bool is_empty;
    struct storage_facts facts;
};

static void reader_release(struct reader *reader)
{
    arena_free(reader->arena);
}

#define READER_AUTO CLEANUP(reader_release) struct reader

static bool fetch_batch(struct reader *reader, struct deadline deadline, struct error *err)
{
    BUFFER_AUTO query = {0};
    struct error cause = {0};

    /* Hadoop documents "startAfter", but decodes a query twice if a name in it has a capital letter. */
    if (reader->after) {
        buffer_add(&query, "&startafter=");
        buffer_add_url_encoded(&query, reader->after, "");
    }
    arena_free(reader->arena);
    *reader = (struct reader){reader->hdfs, reader->path, .arena = arena_new(), .is_last = true};

    struct webhdfs_call call = {"GET", "LISTSTATUS_BATCH", reader->path, buffer_text(&query)};
    if (!webhdfs_call(reader->hdfs, reader->arena, &call, deadline, &cause))
        return forgive_missing(&cause, err);

    const json_t *listing = field_get(call.result, "DirectoryListing");
    const json_t *remaining = field_get(listing, "remainingEntries");
    reader->batch = field_get(field_get(field_get(listing, "partialListing"), "FileStatuses"), "FileStatus");
    reader->is_last = json_integer_value(remaining) == 0;
    return (json_is_array(reader->batch) && json_is_integer(remaining) &&
            (reader->is_last || json_array_size(reader->batch) > 0)) ||
           webhdfs_fail_malformed(err);
}

/* A missing directory, or a file, has no entries. */
static bool read_entry(struct reader *reader, struct entry *entry, struct deadline deadline,
                       struct error *err)
{
    *entry = (struct entry){0};
    if (reader->next == json_array_size(reader->batch) && !reader->is_last &&
        !fetch_batch(reader, deadline, err))
        return false;
    if (reader->next == json_array_size(reader->batch))
        return true;

    const json_t *status = json_array_get(reader->batch, reader->next++);
    const json_t *children = field_get(status, "childrenNum");
    const char *name = field_text(status, "pathSuffix");

    /* What is listed gets deleted, so no name may lead out of its directory. */
    if (!name || strchr(name, '/') || strings_contain(STRINGS(".", ".."), name))
        return webhdfs_fail_malformed(err);
    reader->after = name;
    reader->is_file = !*name;
    if (*name)
        *entry = (struct entry){name,
                                text_equal(field_text(status, "type"), "DIRECTORY"),
                                json_is_integer(children) && json_integer_value(children) == 0,
                                {json_integer_value(field_get(status, "length")),
                                 json_integer_value(field_get(status, "modificationTime")),
                                 text_equal(field_text(status, "type"), "SYMLINK")}};
    return true;
}

static const char *path_below(struct arena *arena, const char *path, const char *name)
{
    return *path ? arena_printf(arena, "%s/%s", path, name) : name;
}

struct listing {
    const struct webhdfs_storage *hdfs;
    struct arena *arena;
    struct storage_page *page;
    size_t limit;
    struct deadline deadline;
    struct deadline end_page_at;
    struct buffer *passed; /* the path of the last file that was listed, or directory that was finished */
};

/*
 * Each directory costs a call, so a page ends early rather than miss its deadline. It may then have no file:
 * a purge that starts again must get past all the directories that it emptied before.
 */
static bool is_full(const struct listing *listing)
{
    return listing->page->files.count == listing->limit ||
           (listing->passed->length > 0 && deadline_passed(listing->end_page_at));
}

static const char *location_of(const struct listing *listing, const char *path)
{
    return arena_printf(listing->arena, "hdfs://%s/%s", listing->hdfs->cluster, path);
}

/* `resume` has the names that lead from here to where the page before ended, if that lies below. */
static bool list_below(struct listing *listing, const char *path, struct strings resume, int depth,
                       struct error *err)
{
    READER_AUTO reader = {listing->hdfs, path, resume.count ? resume.items[0] : NULL};

    if (depth > MAX_DEPTH)
        return fail(err, ERR_BAD_REQUEST, "directories are nested more than %d deep", MAX_DEPTH);
    if (resume.count > 1 && !list_below(listing, path_below(listing->arena, path, resume.items[0]),
                                        (struct strings){resume.items + 1, resume.count - 1}, depth + 1, err))
        return false;

    while (!is_full(listing)) {
        ARENA_AUTO *scratch = arena_new();
        struct entry entry;

        if (!read_entry(&reader, &entry, listing->deadline, err))
            return false;
        if (!entry.name)
            return true;

        const char *below = path_below(scratch, path, entry.name);
        if (!entry.is_directory)
            page_add(listing->page, location_of(listing, below), entry.facts);
        else if (!entry.is_empty && !list_below(listing, below, (struct strings){0}, depth + 1, err))
            return false;
        if (listing->page->cursor)
            return true;
        buffer_clear(listing->passed);
        buffer_add(listing->passed, below);
    }
    listing->page->cursor = location_of(listing, buffer_text(listing->passed));
    return true;
}

bool webhdfs_list(const struct webhdfs_storage *hdfs, struct arena *arena, const char *directory,
                  const char *cursor, size_t limit, struct storage_page *page, struct deadline end_page_at,
                  struct deadline deadline, struct error *err)
{
    struct listing listing = {hdfs, arena, page, limit, deadline, end_page_at, buffer_in(arena)};
    struct strings resume = text_split(arena, cursor ? cursor + strlen(directory) + 1 : NULL, '/');

    return list_below(&listing, location_split(arena, directory).path, resume, 0, err);
}

bool webhdfs_delete(const struct webhdfs_storage *hdfs, const char *path, struct deadline deadline,
                    struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct webhdfs_call call = {"DELETE", "DELETE", path, "&recursive=false"};
    struct error cause = {0};

    if (webhdfs_call(hdfs, arena, &call, deadline, &cause))
        return json_is_boolean(field_get(call.result, "boolean")) || webhdfs_fail_malformed(err);
    return forgive_missing(&cause, err);
}

struct tidying {
    const struct webhdfs_storage *hdfs;
    struct deadline deadline;
    struct error failure; /* ends it */
};

static bool may_go_on(const struct tidying *tidying)
{
    return tidying->failure.kind == ERR_NONE && !deadline_passed(tidying->deadline);
}

static bool remove_directory(struct tidying *tidying, const char *path)
{
    return may_go_on(tidying) &&
           webhdfs_delete(tidying->hdfs, path, deadline_in_ms(TIDY_CALL_MS), &tidying->failure);
}

/* Whether the directory held only directories, all of which have gone. */
static bool clear_below(struct tidying *tidying, const char *path, int depth)
{
    READER_AUTO reader = {tidying->hdfs, path};
    struct entry entry;
    bool cleared = true;

    while (depth <= MAX_DEPTH && may_go_on(tidying) &&
           read_entry(&reader, &entry, deadline_in_ms(TIDY_CALL_MS), &tidying->failure)) {
        if (!entry.name)
            return cleared && !reader.is_file;

        ARENA_AUTO *scratch = arena_new();
        const char *below = path_below(scratch, path, entry.name);
        if (!entry.is_directory || !(entry.is_empty || clear_below(tidying, below, depth + 1)) ||
            !remove_directory(tidying, below))
            cleared = false;
    }
    return false;
}

/* HDFS itself refuses to delete a directory that has gained a file meanwhile. */
void webhdfs_remove_empty_directories(const struct webhdfs_storage *hdfs, const char *directory)
{
    ARENA_AUTO *arena = arena_new();
    struct tidying tidying = {hdfs, deadline_in_ms(TIDY_MS)};
    const char *path = location_split(arena, directory).path;

    if (clear_below(&tidying, path, 0))
        remove_directory(&tidying, path);
}
