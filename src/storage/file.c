/* Local files. A path is opened one segment at a time from its file root, so that no link is followed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/location.h"
#include "storage/driver.h"
#include "storage/file_root.h"
#include "storage/file_tree.h"

struct file_storage {
    struct storage base;
    struct storage_policy policy;
};

/* Whether an operation takes in everything below its location, and so must keep clear of Serac's own data. */
enum reach {
    REACH_ONE,
    REACH_TREE
};

/* The open directory that holds a location, and the location's name in it: "." for a file root. */
struct place {
    int parent;
    const char *name;
};

static void place_close(struct place *place)
{
    descriptor_close(&place->parent);
}

#define PLACE_AUTO CLEANUP(place_close) struct place
#define NO_PLACE ((struct place){.parent = -1})

static const char *path_of(const char *location)
{
    return location + strlen("file://");
}

static bool fail_errno(struct error *err, int cause)
{
    switch (cause) {
    case ENOENT:
        return fail(err, ERR_NOT_FOUND, "the file does not exist");
    case ELOOP:
        return fail(err, ERR_BAD_REQUEST, "the path has a symbolic link, and Serac follows none");
    case ENAMETOOLONG:
        return fail(err, ERR_BAD_REQUEST, "a name in the path is longer than %d bytes", NAME_MAX);
    case EISDIR:
    case ENXIO:
        return fail(err, ERR_BAD_REQUEST, "it is not a regular file");
    case EACCES:
    case EPERM:
    case EROFS:
        return fail(err, ERR_UNAVAILABLE, "%s; check that the user who runs Serac may read and write there",
                    strerror(cause));
    default:
        return fail(err, ERR_UNAVAILABLE, "%s", strerror(cause));
    }
}

/* The longest file root that holds the location, or NULL if the policy forbids the location. */
static const char *find_root(const struct storage *storage, const char *location, enum reach reach,
                             struct error *err)
{
    const struct storage_policy *policy = &((const struct file_storage *)storage)->policy;
    const char *own = policy->own_data;
    const char *root = NULL;

    for (size_t i = 0; i < policy->file_roots.count; i++) {
        const char *candidate = policy->file_roots.items[i];

        if (location_contains(candidate, location) && (!root || strlen(candidate) > strlen(root)))
            root = candidate;
    }
    if (!root || strstr(location, "/../") || text_ends_with(location, "/..")) {
        error_set(err, ERR_BAD_REQUEST,
                  "Location %s is outside the directories that the server's file_roots setting allows",
                  location);
        return NULL;
    }

    bool root_in_own = own && location_contains(own, root) && !text_equal(own, root);
    if (own && !root_in_own && (reach == REACH_TREE ? location_overlaps : location_contains)(own, location)) {
        error_set(err, ERR_BAD_REQUEST, "Location %s overlaps Serac's own data directory", location);
        return NULL;
    }
    return root;
}

/* -1 on failure. Unless it is to be created, a directory with a file in its place is ERR_NOT_FOUND. */
static int open_directory(int parent, const char *name, bool create, struct error *err)
{
    int directory = file_tree_open(parent, name);
    struct stat status;

    /* Sync even if another writer made it first: that writer may not have synced yet. */
    if (directory < 0 && errno == ENOENT && create && (mkdirat(parent, name, 0777) == 0 || errno == EEXIST) &&
        fsync(parent) == 0)
        directory = file_tree_open(parent, name);
    if (directory >= 0)
        return directory;

    if (errno != ENOTDIR)
        fail_errno(err, errno);
    else if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
        fail_errno(err, ELOOP);
    else
        error_set(err, create ? ERR_BAD_REQUEST : ERR_NOT_FOUND, "'%s' is not a directory", name);
    return -1;
}

static bool open_place(const struct storage *storage, const char *location, enum reach reach, bool create,
                       struct place *place, struct error *err)
{
    const char *root = find_root(storage, location, reach, err);

    if (!root)
        return false;

    /* Never created: a missing root may be a volume that is not mounted. */
    place->parent = open(path_of(root), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (place->parent < 0)
        return fail(err, ERR_UNAVAILABLE, "cannot open the directory %s, which file_roots names: %s",
                    path_of(root), strerror(errno));
    place->name = location[strlen(root)] ? location + strlen(root) + 1 : ".";

    for (const char *slash; (slash = strchr(place->name, '/')); place->name = slash + 1) {
        char name[NAME_MAX + 1] = "";

        if (slash - place->name > NAME_MAX)
            return fail_errno(err, ENAMETOOLONG);
        memcpy(name, place->name, (size_t)(slash - place->name));

        int child = open_directory(place->parent, name, create, err);
        place_close(place);
        place->parent = child;
        if (child < 0)
            return false;
    }
    return true;
}

static bool check_deadline(struct deadline deadline, struct error *err)
{
    return !deadline_passed(deadline) || fail(err, ERR_OVERLOADED, "the deadline passed");
}

static bool check_names(const char *location, struct error *err)
{
    for (const char *slash = path_of(location); *slash; slash = strchrnul(slash + 1, '/'))
        if (strcspn(slash + 1, "/") > NAME_MAX)
            return fail(err, ERR_BAD_REQUEST, "Location %.300s has a name longer than %d bytes", location,
                        NAME_MAX);
    return true;
}

static bool file_configure(struct storage *storage, struct strings roots, const json_t *settings,
                           const struct storage_policy *policy, struct error *err)
{
    struct storage_policy *copy = &((struct file_storage *)storage)->policy;

    if (!fields_only(settings, (const char *const[]){"delegation", NULL}, err))
        return false;
    copy->own_data = arena_strdup(storage->arena, policy->own_data);
    for (size_t i = 0; i < policy->file_roots.count; i++)
        strings_add(storage->arena, &copy->file_roots,
                    arena_strdup(storage->arena, policy->file_roots.items[i]));

    /* A warehouse's root may hold Serac's own data, as the temporary directory can. A table may not. */
    for (size_t i = 0; i < roots.count; i++)
        if (!find_root(storage, roots.items[i], REACH_ONE, err) || !check_names(roots.items[i], err))
            return false;
    return true;
}

static bool file_check_location(const struct storage *storage, const char *directory, struct error *err)
{
    const char *root = find_root(storage, directory, REACH_TREE, err);

    return root && check_names(directory, err) &&
           file_root_check(((const struct file_storage *)storage)->policy.file_roots, root, err);
}

static bool read_all(int file, size_t size, struct buffer *out, struct error *err)
{
    if (!buffer_reserve(out, size))
        return fail(err, ERR_TOO_LARGE, "the file has %zu bytes, which is more than allowed", size);
    while (out->length < size) {
        ssize_t count = read(file, out->data + out->length, size - out->length);

        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return fail_errno(err, errno);
        if (count > 0)
            out->length += (size_t)count;
        out->data[out->length] = '\0';
    }
    return true;
}

static bool file_read(const struct storage *storage, const char *location, struct buffer *out,
                      struct deadline deadline, struct error *err)
{
    PLACE_AUTO place = NO_PLACE;
    struct stat status;

    if (!check_deadline(deadline, err) || !open_place(storage, location, REACH_ONE, false, &place, err))
        return false;

    /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
    DESCRIPTOR_AUTO file =
        openat(place.parent, place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        return fail_errno(err, errno);
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_BAD_REQUEST, "it is not a regular file");
    return read_all(file, (size_t)status.st_size, out, err);
}

/* Sets errno on failure. */
static bool write_all(int file, struct bytes content)
{
    for (size_t done = 0; done < content.length;) {
        ssize_t count = write(file, content.data + done, content.length - done);

        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0)
            done += (size_t)count;
    }
    return true;
}

/* No temporary name is needed: nothing refers to the file until this has returned. */
static bool file_write(const struct storage *storage, const char *location, struct hashed_bytes content,
                       struct deadline deadline, struct error *err)
{
    PLACE_AUTO place = NO_PLACE;

    if (!check_deadline(deadline, err) || !open_place(storage, location, REACH_ONE, true, &place, err))
        return false;

    DESCRIPTOR_AUTO file =
        openat(place.parent, place.name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_errno(err, errno);
    if (write_all(file, content.bytes) && fsync(file) == 0 && fsync(place.parent) == 0)
        return true;

    int cause = errno;
    unlinkat(place.parent, place.name, 0);
    return fail_errno(err, cause);
}

/* One system call, because every load makes it. It reads nothing, so links above the file do not matter. */
static bool file_confirm(const struct storage *storage, const char *location, struct error *err)
{
    struct stat status;

    if (!find_root(storage, location, REACH_ONE, err))
        return false;
    if (lstat(path_of(location), &status) == 0)
        return S_ISREG(status.st_mode) || fail(err, ERR_BAD_REQUEST, "it is not a regular file");

    /* The walk tells a missing file from a missing volume. */
    int cause = errno == ENOTDIR ? ENOENT : errno;
    PLACE_AUTO place = NO_PLACE;

    return open_place(storage, location, REACH_ONE, false, &place, err) && fail_errno(err, cause);
}

/* Leaves `directory` at -1 if there is none. */
static bool open_tree(const struct storage *storage, const char *location, int *directory, struct error *err)
{
    PLACE_AUTO place = NO_PLACE;
    struct error cause = {0};

    if (open_place(storage, location, REACH_TREE, false, &place, &cause))
        *directory = open_directory(place.parent, place.name, false, &cause);
    return *directory >= 0 || forgive_missing(&cause, err);
}

static bool file_list(const struct storage *storage, struct arena *arena, const char *location,
                      const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                      struct error *err)
{
    DESCRIPTOR_AUTO directory = -1;

    return check_deadline(deadline, err) && open_tree(storage, location, &directory, err) &&
           (directory < 0 || file_tree_list(directory, location, arena, cursor, limit, page, deadline, err));
}

static bool file_walk(const struct storage *storage, const char *location, int64_t page_ms,
                      storage_visitor *visit, void *context, struct error *err)
{
    DESCRIPTOR_AUTO directory = -1;

    if (!open_tree(storage, location, &directory, err))
        return fail_within(err, "Cannot list %.400s", location);
    return directory < 0 || file_tree_walk(directory, location, page_ms, visit, context, err);
}

static bool delete_one(const struct storage *storage, const char *location, struct error *err)
{
    PLACE_AUTO place = NO_PLACE;

    return open_place(storage, location, REACH_ONE, false, &place, err) &&
           (unlinkat(place.parent, place.name, 0) == 0 || fail_errno(err, errno));
}

static bool file_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                        struct error *err)
{
    for (size_t i = 0; i < files.count; i++) {
        struct error cause = {0};

        if (!check_deadline(deadline, err))
            return false;
        if (!delete_one(storage, files.items[i], &cause) && !forgive_missing(&cause, err))
            return fail_within(err, "%.400s", files.items[i]);
    }
    return true;
}

static void file_remove_empty_directories(const struct storage *storage, const char *location)
{
    PLACE_AUTO place = NO_PLACE;
    struct error ignored = {0};

    if (!open_place(storage, location, REACH_TREE, false, &place, &ignored))
        return;

    DESCRIPTOR_AUTO directory = file_tree_open(place.parent, place.name);
    if (directory < 0)
        return;
    file_tree_prune(directory);
    /* A file root stays: its name here is ".", which cannot be removed. */
    unlinkat(place.parent, place.name, AT_REMOVEDIR);
}

const struct storage_driver file_driver = {
    .scheme = "file",
    .size = sizeof(struct file_storage),
    .configure = file_configure,
    .check_location = file_check_location,
    .read = file_read,
    .write = file_write,
    .list = file_list,
    .delete_files = file_delete,
    .walk = file_walk,
    .confirm = file_confirm,
    .remove_empty_directories = file_remove_empty_directories,
};
