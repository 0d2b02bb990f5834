/* What the file driver promises beyond the contract. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "storage_checks.h"

#define PATH(name) TEXT("%s/%s", top, name)
#define AT(name) TEXT("file://%s/%s", top, name)

static const char *top;

static struct strings synced;
static size_t failing_sync; /* counts from 1 */

/* Takes the place of the C library's, to record each sync and to fail one. */
int fsync(int fd)
{
    char *path = arena_alloc(test_arena(), PATH_MAX);

    ck_assert(readlink(TEXT("/proc/self/fd/%d", fd), path, PATH_MAX - 1) > 0);
    strings_add(test_arena(), &synced, strrchr(path, '/') + 1);
    errno = EIO;
    return synced.count == failing_sync ? -1 : (int)syscall(SYS_fsync, fd);
}

/* The file root is "root", and "outside/kept" lies beside it. */
static const struct storage *open_store(const char *own_data)
{
    top = temporary_directory();
    ck_assert(mkdir(PATH("root"), 0700) == 0 && mkdir(PATH("outside"), 0700) == 0);
    write_text_file(top, "outside/kept", "kept");
    return open_storage(
        AT("root"), NULL,
        (struct storage_policy){STRINGS(AT("root"), AT("root/own/lake")), own_data ? AT(own_data) : NULL});
}

static bool exists(const char *name)
{
    struct stat status;

    return lstat(PATH(name), &status) == 0;
}

START_TEST(a_write_syncs_the_file_and_every_new_entry)
{
    const struct storage *store = open_store(NULL);

    assert_ok(put(store, AT("root/t/metadata/a"), "x"));
    ck_assert_str_eq(text_join(test_arena(), synced, " "), "root t a metadata");
}

START_TEST(a_failed_sync_fails_the_write_and_leaves_no_file)
{
    for (failing_sync = 1; failing_sync <= 4; failing_sync++) {
        const struct storage *store = open_store(NULL);

        synced.count = 0;
        assert_fails(put(store, AT("root/t/metadata/a"), "x"), ERR_UNAVAILABLE, strerror(EIO));
        ck_assert(!exists("root/t/metadata/a"));
    }
}

START_TEST(a_write_replaces_nothing)
{
    const struct storage *store = open_store(NULL);

    assert_ok(put(store, AT("root/a"), "first"));
    assert_fails(put(store, AT("root/a"), "second"), ERR_UNAVAILABLE, strerror(EEXIST));
    assert_fails(put(store, AT("root/a/b"), "second"), ERR_BAD_REQUEST, "not a directory");
    ck_assert_pstr_eq(get(store, AT("root/a")), "first");
}

START_TEST(no_symbolic_link_is_followed)
{
    const struct storage *store = open_store(NULL);

    ck_assert(symlink(PATH("outside"), PATH("root/directory")) == 0);
    ck_assert(symlink(PATH("outside/kept"), PATH("root/file")) == 0);
    assert_fails(get(store, AT("root/file")), ERR_BAD_REQUEST, "symbolic link");
    assert_fails(get(store, AT("root/directory/kept")), ERR_BAD_REQUEST, "symbolic link");
    assert_fails(put(store, AT("root/directory/new"), ""), ERR_BAD_REQUEST, "symbolic link");
    assert_fails(list(store, AT("root/directory")), ERR_BAD_REQUEST, "symbolic link");
    assert_fails(erase(store, AT("root/directory/kept")), ERR_BAD_REQUEST, "symbolic link");

    /* A purge takes the links, not what they point to. */
    ck_assert(mkdir(PATH("outside/empty"), 0700) == 0);
    storage_remove_empty_directories(store, AT("root"));
    storage_remove_empty_directories(store, AT("root/directory"));
    ck_assert_pstr_eq(list(store, AT("root")), TEXT("%s\n%s", AT("root/directory"), AT("root/file")));
    assert_ok(erase(store, AT("root/directory")) && erase(store, AT("root/file")));
    ck_assert(exists("outside/kept") && exists("outside/empty") && !exists("root/file"));
}

START_TEST(only_regular_files_are_read)
{
    const struct storage *store = open_store(NULL);

    ck_assert(mkfifo(PATH("root/pipe"), 0600) == 0);
    assert_fails(get(store, AT("root/pipe")), ERR_BAD_REQUEST, "not a regular file");
    assert_fails(get(store, AT("root")), ERR_BAD_REQUEST, "not a regular file");
}

START_TEST(nothing_outside_the_file_roots_is_touched)
{
    const struct storage *store = open_store(NULL);
    const struct strings outside = STRINGS(AT("outside/kept"), AT("root/../outside/kept"), AT("root2/a"));

    for (size_t i = 0; i < outside.count; i++) {
        assert_fails(storage_check_location(store, outside.items[i], ERR), ERR_BAD_REQUEST, "file_roots");
        assert_fails(get(store, outside.items[i]), ERR_BAD_REQUEST, "file_roots");
        assert_fails(put(store, outside.items[i], ""), ERR_BAD_REQUEST, "file_roots");
        assert_fails(list(store, outside.items[i]), ERR_BAD_REQUEST, "file_roots");
        assert_fails(erase(store, outside.items[i]), ERR_BAD_REQUEST, "file_roots");
    }
    assert_fails(open_storage(AT("root"), NULL, (struct storage_policy){0}), ERR_BAD_REQUEST, "file_roots");
}

START_TEST(seracs_own_data_is_off_limits_but_for_a_root_inside_it)
{
    const struct storage *store = open_store("root/own");

    ck_assert(mkdir(PATH("root/own"), 0700) == 0 && mkdir(PATH("root/own/lake"), 0700) == 0);
    write_text_file(top, "root/own/key", "secret");
    assert_fails(get(store, AT("root/own/key")), ERR_BAD_REQUEST, "own data");
    assert_fails(erase(store, AT("root/own/key")), ERR_BAD_REQUEST, "own data");
    assert_fails(put(store, AT("root/own/new"), ""), ERR_BAD_REQUEST, "own data");
    assert_fails(list(store, AT("root")), ERR_BAD_REQUEST, "own data");
    assert_fails(storage_check_location(store, AT("root"), ERR), ERR_BAD_REQUEST, "own data");
    assert_ok(put(store, AT("root/own/lake/t/a"), "") && put(store, AT("root/own2/a"), ""));
}

/* Else an unmounted volume would look like a table without files. */
START_TEST(a_missing_file_root_is_an_outage)
{
    const struct storage *store = open_store(NULL);

    ck_assert(rmdir(PATH("root")) == 0);
    assert_fails(put(store, AT("root/t/a"), ""), ERR_UNAVAILABLE, "file_roots");
    assert_fails(list(store, AT("root/t")), ERR_UNAVAILABLE, "file_roots");
    assert_fails(erase(store, AT("root/t/a")), ERR_UNAVAILABLE, "file_roots");
}

START_TEST(a_file_moved_by_hand_is_noticed_and_empty_directories_go)
{
    const struct storage *store = open_store(NULL);

    assert_ok(put(store, AT("root/t/data/a"), ""));
    ck_assert(rename(PATH("root/t/data/a"), PATH("outside/a")) == 0);
    assert_fails(storage_confirm(store, AT("root/t/data/a"), ERR), ERR_NOT_FOUND, "does not exist");
    storage_remove_empty_directories(store, AT("root"));
    ck_assert(exists("root") && !exists("root/t"));
}

START_TEST(a_listing_gives_a_links_own_size_and_time)
{
    const struct storage *store = open_store(NULL);
    const struct timespec old[] = {{0}, {1255369830, 250000000}}, none[2] = {0};

    assert_ok(put(store, AT("root/a"), "12345"));
    ck_assert(symlink("a", PATH("root/b")) == 0 && utimensat(AT_FDCWD, PATH("root/a"), old, 0) == 0 &&
              utimensat(AT_FDCWD, PATH("root/b"), none, AT_SYMLINK_NOFOLLOW) == 0);
    ck_assert_pstr_eq(list_facts(store, AT("root")), "5@1255369830250 1@?");
}

static bool note_page(const struct storage_page *page, void *pages, struct error *err UNUSED)
{
    strings_add(test_arena(), pages, text_join(test_arena(), page->files, " "));
    return true;
}

START_TEST(a_walk_follows_no_link_and_reports_in_even_without_a_file)
{
    const struct storage *store = open_store(NULL);
    struct strings pages = {0};

    ck_assert(mkdir(PATH("root/t"), 0700) == 0 && symlink(PATH("outside"), PATH("root/t/link")) == 0);
    assert_ok(storage_walk(store, AT("root"), 0, note_page, &pages, ERR));
    ck_assert_str_eq(text_join(test_arena(), pages, "|"), TEXT("|%s|", AT("root/t/link")));
    assert_fails(storage_walk(store, AT("root/t/link"), 0, note_page, &pages, ERR), ERR_BAD_REQUEST,
                 "symbolic link");
    assert_fails(storage_walk(store, AT("outside"), 0, note_page, &pages, ERR), ERR_BAD_REQUEST,
                 "file_roots");
}

START_TEST(there_are_no_credentials)
{
    const struct storage *store = open_store(NULL);
    struct storage_policy policy = {.file_roots = STRINGS(AT("root"))};

    ck_assert(!storage_vends(store));
    assert_fails(open_storage(AT("root"), loose_json("{'delegation': 'vended-credentials'}"), policy),
                 ERR_BAD_REQUEST, "must be none");
    assert_fails(open_storage(AT("root"), loose_json("{'region': 'x'}"), policy), ERR_BAD_REQUEST,
                 "'region'");
}

UNIT_MAIN("file driver", a_write_syncs_the_file_and_every_new_entry,
          a_failed_sync_fails_the_write_and_leaves_no_file, a_write_replaces_nothing,
          no_symbolic_link_is_followed, only_regular_files_are_read,
          nothing_outside_the_file_roots_is_touched, seracs_own_data_is_off_limits_but_for_a_root_inside_it,
          a_missing_file_root_is_an_outage, a_file_moved_by_hand_is_noticed_and_empty_directories_go,
          a_listing_gives_a_links_own_size_and_time,
          a_walk_follows_no_link_and_reports_in_even_without_a_file, there_are_no_credentials)
