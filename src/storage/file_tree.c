/*
 * A page lists files depth first, each directory in order of name, and its cursor is the last file's path.
 * Unlike a position from telldir, that survives deletions on every file system, but each page must read its
 * directories anew. A walk keeps them open instead, and so reads each once.
 */
#include "storage/file_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "storage/page.h"

#define BATCH_NAMES ((size_t)STORAGE_PAGE_FILES + 2)

/* The first names of a directory from some name on. Room for twice as many makes sorting rare. */
struct batch {
    char **names;
    size_t count;
    bool partial; /* later names were left out */
};

struct listing {
    struct arena *arena;
    struct storage_page *page;
    size_t limit;
    struct deadline deadline;
    bool more; /* a file was found beyond the page */
};

void descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

int file_tree_open(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void stream_close(DIR **stream)
{
    if (*stream)
        closedir(*stream);
}

static DIR *stream_open(int directory)
{
    int copy = file_tree_open(directory, ".");

    return copy < 0 ? NULL : memory_require(fdopendir(copy));
}

/* NULL at the end, where errno is 0, or on failure. */
static const struct dirent *stream_next(DIR *stream)
{
    const struct dirent *entry;

    do {
        errno = 0;
        entry = readdir(stream);
    } while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
    return entry;
}

static void batch_cut(struct batch *batch, size_t count)
{
    while (batch->count > count)
        free(batch->names[--batch->count]);
}

static void batch_release(struct batch *batch)
{
    batch_cut(batch, 0);
    free(batch->names);
}

static void batch_settle(struct batch *batch)
{
    strings_sort((struct strings){(const char **)batch->names, batch->count});
    batch->partial |= batch->count > BATCH_NAMES;
    batch_cut(batch, BATCH_NAMES);
}

/* Replaces the batch with the first names that sort after `after`. Sets errno on failure. */
static bool batch_fill(struct batch *batch, int directory, const char *after)
{
    CLEANUP(stream_close) DIR *stream = stream_open(directory);
    const struct dirent *entry;

    batch_cut(batch, 0);
    batch->partial = false;
    if (!stream)
        return false;
    while ((entry = stream_next(stream))) {
        if (strcmp(entry->d_name, after) <= 0 ||
            (batch->partial && strcmp(entry->d_name, batch->names[BATCH_NAMES - 1]) > 0))
            continue;
        batch->names[batch->count++] = memory_strdup(entry->d_name);
        if (batch->count == 2 * BATCH_NAMES)
            batch_settle(batch);
    }
    if (errno)
        return false;
    batch_settle(batch);
    return true;
}

/* What a name in a directory stands for. It is neither a directory nor a file if it has gone. */
struct entry {
    int directory; /* open, or -1 */
    bool is_file;
    struct storage_facts facts;
};

static void entry_close(struct entry *entry)
{
    descriptor_close(&entry->directory);
}

#define ENTRY_AUTO CLEANUP(entry_close) struct entry

/* Sets errno on failure. */
static bool entry_open(int parent, const char *name, struct entry *entry)
{
    struct stat status;
    int64_t modified_ms;

    *entry = (struct entry){.directory = -1};
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (S_ISDIR(status.st_mode)) {
        entry->directory = file_tree_open(parent, name);
        return entry->directory >= 0 || errno == ENOENT;
    }
    if (__builtin_mul_overflow(status.st_mtim.tv_sec, 1000, &modified_ms) ||
        __builtin_add_overflow(modified_ms, status.st_mtim.tv_nsec / 1000000, &modified_ms))
        modified_ms = INT64_MAX;
    entry->is_file = true;
    entry->facts = (struct storage_facts){status.st_size, modified_ms, S_ISLNK(status.st_mode)};
    return true;
}

static bool list_directory(struct listing *listing, int directory, const char *location,
                           struct strings resume, int depth, struct error *err);

/* Lists a file, or a directory from the path `resume` on. An entry that has gone is skipped. */
static bool list_entry(struct listing *listing, int parent, const char *parent_location, const char *name,
                       struct strings resume, int depth, struct error *err)
{
    ENTRY_AUTO entry = {.directory = -1};
    BUFFER_AUTO location = {0};

    buffer_printf(&location, "%s/%s", parent_location, name);
    if (deadline_passed(listing->deadline))
        return fail(err, ERR_OVERLOADED, "the deadline passed");
    if (!entry_open(parent, name, &entry))
        return fail(err, ERR_UNAVAILABLE, "%s: %s", buffer_text(&location), strerror(errno));
    if (entry.directory >= 0)
        return list_directory(listing, entry.directory, buffer_text(&location), resume, depth + 1, err);
    if (entry.is_file && listing->page->files.count == listing->limit)
        listing->more = true;
    else if (entry.is_file)
        page_add(listing->page, arena_strdup(listing->arena, buffer_text(&location)), entry.facts);
    return true;
}

/* Lists what follows the path whose segments are `resume`, or everything if there are none. */
static bool list_directory(struct listing *listing, int directory, const char *location,
                           struct strings resume, int depth, struct error *err)
{
    CLEANUP(batch_release) struct batch batch = {.names = memory_zeroed(2 * BATCH_NAMES * sizeof(char *))};
    BUFFER_AUTO after = {0};

    if (depth > FILE_TREE_MAX_DEPTH)
        return fail(err, ERR_BAD_REQUEST, "its directories nest more than %d deep", FILE_TREE_MAX_DEPTH);
    if (resume.count > 1 && !list_entry(listing, directory, location, resume.items[0],
                                        (struct strings){resume.items + 1, resume.count - 1}, depth, err))
        return false;
    if (resume.count > 0)
        buffer_add(&after, resume.items[0]);
    while (!listing->more) {
        if (!batch_fill(&batch, directory, buffer_text(&after)))
            return errno == ENOENT || fail(err, ERR_UNAVAILABLE, "%s: %s", location, strerror(errno));
        for (size_t i = 0; i < batch.count && !listing->more; i++)
            if (!list_entry(listing, directory, location, batch.names[i], (struct strings){0}, depth, err))
                return false;
        if (!batch.partial)
            break;
        buffer_clear(&after);
        buffer_add(&after, batch.names[batch.count - 1]);
    }
    return true;
}

bool file_tree_list(int directory, const char *location, struct arena *arena, const char *cursor,
                    size_t limit, struct storage_page *page, struct deadline deadline, struct error *err)
{
    struct listing listing = {.arena = arena, .page = page, .limit = limit, .deadline = deadline};
    const char *last = text_url_decode(arena, cursor ? cursor : "", false);
    struct strings resume = text_split(arena, last, '/');

    if (!last || strings_contain(resume, "..") || strings_contain(resume, "."))
        return fail(err, ERR_BAD_REQUEST, "the cursor is not valid");
    if (!list_directory(&listing, directory, location, resume, 0, err))
        return false;
    if (listing.more) {
        /* Encoded, because a file's name need not be text. */
        struct buffer *next = buffer_in(arena);

        buffer_add_url_encoded(next, page->files.items[limit - 1] + strlen(location) + 1, "/");
        page->cursor = buffer_text(next);
    }
    return true;
}

struct walk {
    int64_t page_ms;
    storage_visitor *visit;
    void *context;
    struct arena *arena; /* holds the page */
    struct storage_page page;
    struct deadline page_due;
};

static void walk_release(struct walk *walk)
{
    arena_free(walk->arena);
}

static void start_page(struct walk *walk)
{
    walk_release(walk);
    walk->arena = arena_new();
    walk->page = page_with_room(walk->arena, STORAGE_PAGE_FILES);
    walk->page_due = deadline_in_ms(walk->page_ms);
}

/* A page that is due goes out as it is, since empty directories can take any time. */
static bool turn_page(struct walk *walk, struct error *err)
{
    if (walk->page.files.count < STORAGE_PAGE_FILES && !deadline_passed(walk->page_due))
        return true;
    if (!walk->visit(&walk->page, walk->context, err))
        return false;
    start_page(walk);
    return true;
}

static bool fail_to_list(const char *location, struct error *err)
{
    return fail(err, ERR_UNAVAILABLE, "Cannot list %.400s: %s", location, strerror(errno));
}

static bool walk_directory(struct walk *walk, int directory, const char *location, int depth,
                           struct error *err)
{
    CLEANUP(stream_close) DIR *stream = stream_open(directory);
    const struct dirent *found;
    BUFFER_AUTO below = {0};

    if (depth > FILE_TREE_MAX_DEPTH)
        return fail(err, ERR_BAD_REQUEST, "Cannot list %.400s: directories nest more than %d deep", location,
                    FILE_TREE_MAX_DEPTH);
    while (stream && (found = stream_next(stream))) {
        ENTRY_AUTO entry = {.directory = -1};

        buffer_clear(&below);
        buffer_printf(&below, "%s/%s", location, found->d_name);
        if (!entry_open(directory, found->d_name, &entry))
            return fail_to_list(buffer_text(&below), err);
        if (entry.is_file)
            page_add(&walk->page, arena_strdup(walk->arena, buffer_text(&below)), entry.facts);
        if (!turn_page(walk, err) ||
            (entry.directory >= 0 &&
             !walk_directory(walk, entry.directory, buffer_text(&below), depth + 1, err)))
            return false;
    }
    return errno == 0 || errno == ENOENT || fail_to_list(location, err);
}

bool file_tree_walk(int directory, const char *location, int64_t page_ms, storage_visitor *visit,
                    void *context, struct error *err)
{
    CLEANUP(walk_release) struct walk walk = {page_ms, visit, context};

    start_page(&walk);
    return walk_directory(&walk, directory, location, 0, err) && visit(&walk.page, context, err);
}

static void prune(int directory, int depth)
{
    CLEANUP(stream_close) DIR *stream = depth > FILE_TREE_MAX_DEPTH ? NULL : stream_open(directory);
    const struct dirent *entry;

    while (stream && (entry = stream_next(stream))) {
        DESCRIPTOR_AUTO child = file_tree_open(directory, entry->d_name);

        if (child < 0)
            continue;
        prune(child, depth + 1);
        unlinkat(directory, entry->d_name, AT_REMOVEDIR);
    }
}

void file_tree_prune(int directory)
{
    prune(directory, 0);
}
