/*
 * What every driver promises. It runs on the file driver, unless SERAC_TEST_ROOT and SERAC_TEST_STORAGE give
 * a warehouse's location and `storage` object; tests/engines and tests/stores do that for real servers. Then:
 *
 * SERAC_TEST_DENIAL      turns on the cases for vending: a part of the message for denied access.
 * SERAC_TEST_UNCONFINED  if set, leaves out those that need a server which confines credentials.
 * SERAC_TEST_FORBIDDEN   characters that the store's names cannot have, and which the driver must refuse.
 * SERAC_TEST_SHORT       if set, leaves out the case with thousands of files.
 */
#include "base/location.h"
#include "base/random.h"
#include "storage/probe.h"
#include "storage/s3.h"
#include "storage_checks.h"

#define AT(name) TEXT("%s/%s", root, name)

static const struct storage *store;
static const char *root;
static const char *denial;

static bool is_forbidden(const char *name)
{
    const char *characters = getenv("SERAC_TEST_FORBIDDEN");

    return characters && strpbrk(name, characters);
}

static void open_store(void)
{
    const char *given = getenv("SERAC_TEST_ROOT"), *settings = getenv("SERAC_TEST_STORAGE");
    const char *base = given ? given : TEXT("file://%s", temporary_directory());
    struct uuid id = uuid_random();

    root = TEXT("%s/%s", base, id.text);
    store = open_storage(base, settings ? loose_json(settings) : NULL,
                         (struct storage_policy){.file_roots = STRINGS(base)});
    assert_ok(store);
}

START_TEST(any_bytes_come_back)
{
    const size_t sizes[] = {0, 1, 3 << 20};
    char *data = arena_alloc(test_arena(), sizes[2]);

    open_store();
    for (size_t i = 0; i < sizes[2]; i++)
        data[i] = (char)(i % 251);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *file = TEXT("%s/a/b/%zu", root, i);
        BUFFER_AUTO content = {.limit = sizes[i]};

        assert_ok(storage_write(store, file, digest_hashed((struct bytes){data, sizes[i]}), PATIENT, ERR));
        assert_ok(storage_read(store, file, &content, PATIENT, ERR));
        assert_ok(storage_confirm(store, file, ERR));
        ck_assert_uint_eq(content.length, sizes[i]);
        ck_assert(memcmp(buffer_text(&content), data, sizes[i]) == 0);
    }
}

START_TEST(a_missing_file_is_not_found)
{
    open_store();
    assert_ok(put(store, AT("t/a"), "x"));
    assert_fails(get(store, AT("t/b")), ERR_NOT_FOUND, AT("t/b"));
    assert_fails(get(store, AT("u/a")), ERR_NOT_FOUND, "does not exist");
    assert_fails(get(store, AT("t/a/below")), ERR_NOT_FOUND, "Cannot read");
}

START_TEST(a_read_stops_at_the_limit)
{
    BUFFER_AUTO content = {.limit = 4};

    open_store();
    assert_ok(put(store, AT("a"), "12345"));
    assert_fails(storage_read(store, AT("a"), &content, PATIENT, ERR), ERR_TOO_LARGE, "allowed");
}

START_TEST(names_are_only_text)
{
    const struct strings names =
        STRINGS("a b", "a+b", "a%20b", "day=2024-01-01T10%3A00", "a:b,c;d@e", "#?*", "<&>\"'", "é日本🧊",
                "back\\slash", "${x}", "~", " a ", "a\tb\r\n");

    open_store();
    for (size_t i = 0; i < names.count; i++) {
        const char *directory = TEXT("%s/%zu%s", root, i, names.items[i]);
        const char *file = TEXT("%s/%s", directory, names.items[i]);

        if (is_forbidden(names.items[i])) {
            assert_fails(put(store, file, ""), ERR_BAD_REQUEST, "Cannot write");
            continue;
        }
        assert_ok(put(store, file, names.items[i]));
        ck_assert_pstr_eq(get(store, file), names.items[i]);
        ck_assert_pstr_eq(list(store, directory), file);
        assert_ok(erase(store, file));
        ck_assert_pstr_eq(list(store, root), "");
    }
}

START_TEST(a_listing_keeps_to_whole_segments)
{
    open_store();
    assert_ok(put(store, AT("t1/a/b/c"), "") && put(store, AT("t10/a"), "") && put(store, AT("t1.x"), ""));
    ck_assert_pstr_eq(list(store, AT("t1")), AT("t1/a/b/c"));
    ck_assert_pstr_eq(list(store, AT("t")), "");
    ck_assert_pstr_eq(list(store, AT("t1.x")), "");
    ck_assert_pstr_eq(list(store, AT("no/such/directory")), "");
}

/* Each of the files must be listed once. Returns the number of pages. */
static size_t page_through(struct strings files, size_t limit, bool deleting)
{
    json_auto_t *unseen = json_object();
    struct storage_page page = {0};
    size_t pages = 0;

    for (size_t i = 0; i < files.count; i++)
        json_object_set(unseen, files.items[i], json_true());
    do {
        assert_ok(storage_list(store, test_arena(), root, page.cursor, limit, &page, PATIENT, ERR));
        ck_assert_uint_le(page.files.count, limit);
        for (size_t i = 0; i < page.files.count; i++)
            ck_assert_msg(json_object_del(unseen, page.files.items[i]) == 0, "%s", page.files.items[i]);
        assert_ok(!deleting || storage_delete(store, page.files, PATIENT, ERR));
        pages++;
    } while (page.cursor);
    ck_assert_uint_eq(json_object_size(unseen), 0);
    return pages;
}

START_TEST(pages_of_any_size_hold_each_file_once)
{
    open_store();

    /* Around '/', the order of whole keys differs from the order of a walk. */
    struct strings files = STRINGS(AT("a.b"), AT("a/b/c"), AT("a/b/d"), AT("a/c"), AT("a0"), AT("b +%/é"),
                                   AT("b +%/z"), AT("c%41"), AT("c1"), AT(".reserved/a"), AT("z"));
    for (size_t i = 0; i < files.count; i++)
        assert_ok(put(store, files.items[i], ""));
    for (size_t limit = 1; limit <= files.count + 1; limit++)
        page_through(files, limit, false);
    page_through(files, 2, true);
    ck_assert_pstr_eq(list(store, root), "");
}

/* Each file's content is its location, so that sizes differ. */
static bool cross_off_and_delete(const struct storage_page *page, void *unseen, struct error *err)
{
    for (size_t i = 0; i < page->files.count; i++) {
        ck_assert_msg(json_object_del(unseen, page->files.items[i]) == 0, "%s", page->files.items[i]);
        ck_assert_int_eq(page->facts[i].size, (int64_t)strlen(page->files.items[i]));
        ck_assert_int_gt(page->facts[i].modified_ms, clock_now_ms() - 3600000);
        ck_assert_int_lt(page->facts[i].modified_ms, clock_now_ms() + 60000);
    }
    return storage_delete(store, page->files, PATIENT, err);
}

static void write_all(struct strings files)
{
    for (size_t i = 0; i < files.count; i++)
        assert_ok(put(store, files.items[i], files.items[i]));
}

static void walk_and_delete(struct strings files)
{
    json_auto_t *unseen = json_object();

    for (size_t i = 0; i < files.count; i++)
        json_object_set(unseen, files.items[i], json_true());
    assert_ok(storage_walk(store, root, deadline_left_ms(PATIENT), cross_off_and_delete, unseen, ERR));
    ck_assert_uint_eq(json_object_size(unseen), 0);
    ck_assert_pstr_eq(list(store, root), "");
}

START_TEST(a_walk_gives_each_files_size_and_time)
{
    open_store();
    walk_and_delete((struct strings){0});

    struct strings files = STRINGS(AT("a"), AT("b/c"), AT("b/d/e"), AT("b/d/é +%"), AT("last"));
    write_all(files);
    walk_and_delete(files);
}

static bool refuse(const struct storage_page *page UNUSED, void *context UNUSED, struct error *err)
{
    return fail(err, ERR_CONFLICT, "enough");
}

START_TEST(a_visitor_can_end_a_walk)
{
    open_store();
    assert_ok(put(store, AT("a"), ""));
    assert_fails(storage_walk(store, root, deadline_left_ms(PATIENT), refuse, NULL, ERR), ERR_CONFLICT,
                 "enough");
}

START_TEST(full_pages_are_deleted_as_they_are_listed)
{
    struct strings files = {.count = 2 * STORAGE_PAGE_FILES + 100};

    open_store();
    files.items = arena_array(test_arena(), const char *, files.count);
    for (size_t i = 0; i < files.count; i++)
        files.items[i] = TEXT("%s/data/%zu", root, i);
    write_all(files);
    ck_assert_uint_eq(page_through(files, STORAGE_PAGE_FILES, false), 3);
    walk_and_delete(files);
}

START_TEST(a_delete_takes_only_its_files_and_forgives_missing_ones)
{
    open_store();
    assert_ok(put(store, AT("t/a"), "") && put(store, AT("t/ab"), ""));
    assert_ok(storage_delete(store, STRINGS(AT("t/gone"), AT("t/a"), AT("gone/a"), AT("t/a")), PATIENT, ERR));
    assert_ok(storage_delete(store, (struct strings){0}, PATIENT, ERR));
    storage_remove_empty_directories(store, root);
    ck_assert_pstr_eq(list(store, root), AT("t/ab"));
}

START_TEST(nothing_starts_after_the_deadline)
{
    struct deadline past = deadline_in_ms(-1);
    struct storage_page page;
    BUFFER_AUTO content = {0};

    open_store();
    assert_ok(put(store, AT("a"), ""));
    assert_fails(storage_write(store, AT("b"), digest_hashed(bytes_of("")), past, ERR), ERR_OVERLOADED,
                 "Cannot write");
    assert_fails(storage_read(store, AT("a"), &content, past, ERR), ERR_OVERLOADED, "Cannot read");
    assert_fails(storage_list(store, test_arena(), root, NULL, 1, &page, past, ERR), ERR_OVERLOADED,
                 "Cannot list");
    assert_fails(storage_delete(store, STRINGS(AT("a")), past, ERR), ERR_OVERLOADED, "Cannot delete");
    ck_assert_pstr_eq(list(store, root), AT("a"));
}

START_TEST(locations_that_the_store_cannot_hold_are_refused)
{
    open_store();

    const char *foreign = text_starts_with(root, "file:") ? "s3://lake/t" : "file:///serac-unit/t";
    assert_ok(storage_check_location(store, AT("t"), ERR));
    assert_fails(storage_check_location(store, foreign, ERR), ERR_BAD_REQUEST, "scheme");
    assert_fails(put(store, foreign, ""), ERR_BAD_REQUEST, "scheme");
    assert_fails(get(store, foreign), ERR_BAD_REQUEST, "scheme");
    assert_fails(list(store, foreign), ERR_BAD_REQUEST, "scheme");
    assert_fails(erase(store, foreign), ERR_BAD_REQUEST, "scheme");
    assert_fails(storage_check_location(store, AT(repeated("n", 1100)), ERR), ERR_BAD_REQUEST, "bytes");
    assert_fails(put(store, AT(repeated("n", 1100)), ""), ERR_BAD_REQUEST, "longer than");
}

static void *write_and_read(void *directory)
{
    for (int i = 0; i < 10; i++) {
        ARENA_AUTO *arena = arena_new();
        const char *file = arena_printf(arena, "%s/%s", (const char *)directory, uuid_random().text);
        BUFFER_AUTO content = {0};
        struct error err = {0};

        if (!storage_write(store, file, digest_hashed(bytes_of(file)), PATIENT, &err) ||
            !storage_read(store, file, &content, PATIENT, &err) || !text_equal(buffer_text(&content), file))
            return NULL;
    }
    return directory;
}

START_TEST(threads_share_a_storage)
{
    pthread_t threads[8];
    void *result;

    open_store();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, write_and_read, AT("one/new/directory"));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert(pthread_join(threads[i], &result) == 0 && result);
}

START_TEST(the_probe_passes_and_leaves_nothing)
{
    open_store();
    assert_ok(storage_probe(store, root, PATIENT, ERR));
    ck_assert_pstr_eq(list(store, root), "");
}

/* The rest is for drivers that vend. */

static const struct storage *holder_of(struct strings directories, bool writable)
{
    struct storage_scope scope = {directories, writable, "anna@example.org é/ x"};
    struct storage_credential credential;

    assert_ok(storage_vend(store, test_arena(), &scope, &credential, PATIENT, ERR));
    ck_assert_int_gt(credential.expires_at_ms, clock_now_ms());
    return store->driver->as_holder(store, test_arena(), &credential);
}

static void check_reaches(const struct storage *holder, const char *directory)
{
    const char *file = TEXT("%s/data/a", directory);

    assert_ok(put(holder, file, "mine"));
    ck_assert_pstr_eq(get(holder, file), "mine");
    ck_assert_pstr_eq(list(holder, directory), file);
    assert_ok(erase(holder, file));
    assert_fails(get(holder, file), ERR_NOT_FOUND, "does not exist");
}

static void check_is_denied(const struct storage *holder, const char *directory)
{
    const char *file = TEXT("%s/theirs", directory);

    assert_ok(put(store, file, "theirs"));
    assert_fails(get(holder, file), ERR_FORBIDDEN, denial);
    assert_fails(put(holder, file, "mine"), ERR_FORBIDDEN, denial);
    assert_fails(list(holder, directory), ERR_FORBIDDEN, denial);
    assert_fails(erase(holder, file), ERR_FORBIDDEN, denial);
    ck_assert_pstr_eq(get(store, file), "theirs");
}

START_TEST(a_credential_reaches_its_directory)
{
    open_store();
    check_reaches(holder_of(STRINGS(AT("t")), true), AT("t"));
}

START_TEST(a_credential_reaches_its_directories_and_no_others)
{
    open_store();

    const struct storage *holder = holder_of(STRINGS(AT("t1"), AT("old/t1")), true);
    check_reaches(holder, AT("t1"));
    check_reaches(holder, AT("old/t1"));
    check_is_denied(holder, AT("t10"));
    check_is_denied(holder, AT("T1"));
    check_is_denied(holder, AT("old"));
    check_is_denied(holder, root);
}

START_TEST(a_read_only_credential_changes_nothing)
{
    open_store();
    assert_ok(put(store, AT("t/a"), "kept"));

    const struct storage *holder = holder_of(STRINGS(AT("t")), false);
    assert_fails(put(holder, AT("t/a"), "changed"), ERR_FORBIDDEN, denial);
    assert_fails(erase(holder, AT("t/a")), ERR_FORBIDDEN, denial);
    ck_assert_pstr_eq(get(holder, AT("t/a")), "kept");
    ck_assert_pstr_eq(list(holder, AT("t")), AT("t/a"));
    check_is_denied(holder, AT("u"));
}

START_TEST(no_character_widens_a_credential)
{
    const struct strings plain = STRINGS("t$", "$t", "t{x}", "t[x]", "t.", "t\\", "t\",\"x", "t%78", "t+",
                                         "t x", "t:x", "t&<>", "té🧊", "t')||true||('", "t\\x78");

    open_store();
    for (size_t i = 0; i < plain.count; i++) {
        if (is_forbidden(plain.items[i]))
            continue;

        const struct storage *holder = holder_of(STRINGS(AT(plain.items[i])), true);
        check_reaches(holder, AT(plain.items[i]));
        check_is_denied(holder, AT("t"));
        check_is_denied(holder, AT("tx"));
    }
}

/* The rest is for S3. */

START_TEST(a_pattern_gets_no_credential)
{
    const struct strings patterns = STRINGS("*", "t*", "t?", "${aws:username}", "t${*}");

    open_store();
    for (size_t i = 0; i < patterns.count; i++) {
        struct storage_scope scope = {STRINGS(AT(patterns.items[i])), true, NULL};
        struct storage_credential credential;

        assert_fails(storage_check_location(store, AT(patterns.items[i]), ERR), ERR_BAD_REQUEST, "pattern");
        assert_fails(storage_vend(store, test_arena(), &scope, &credential, PATIENT, ERR), ERR_BAD_REQUEST,
                     "pattern");
    }
}

/* Else a table could be given a location for which it never gets a credential. */
START_TEST(the_longest_scope_that_is_accepted_can_be_vended)
{
    const struct strings units = STRINGS("a", "&", "<>", "é", "\"");

    open_store();
    for (size_t i = 0; i < units.count; i++) {
        const char *deep = AT(repeated(TEXT("%s/", repeated(units.items[i], 4)), 8));
        const char *directories[] = {TEXT("%s%s", deep, "t"), NULL};
        struct strings scope = {directories, 2};
        size_t length = 0;

        /* The second directory grows a byte at a time, in segments short enough for any store. */
        const char *filler = repeated("bbbbbbbbb/", 100);
        do
            directories[1] = TEXT("%s/%.*sb", root, (int)++length, filler);
        while (storage_can_confine(store, scope, ERR));
        assert_fails(false, ERR_BAD_REQUEST, "2048 characters");
        ck_assert_uint_gt(length, 1);
        directories[1] = TEXT("%s/%.*sb", root, (int)length - 1, filler);
        check_reaches(holder_of(scope, true), directories[0]);
    }
}

static const struct xml *call_upload(const struct storage *holder, struct s3_call call)
{
    struct location_parts parts = location_split(test_arena(), AT("t/big"));

    call.bucket = parts.bucket;
    call.key = parts.path;
    assert_ok(s3_call(s3_of(holder), test_arena(), &call, PATIENT, ERR));
    return call.result;
}

/* Returns the query that names the upload. */
static const char *start_upload(const struct storage *holder)
{
    struct s3_call call = {"POST", .query = "uploads=", .body = bytes_of(""),
                           .content_type = "application/octet-stream",
                           .result_name = "InitiateMultipartUploadResult"};
    struct sigv4_parameter id = {"uploadId", xml_text(call_upload(holder, call), "UploadId")};

    return sigv4_query(test_arena(), &id, 1);
}

/* PyArrow uploads even one byte this way. */
START_TEST(a_credential_allows_multipart_uploads)
{
    open_store();

    const struct storage *holder = holder_of(STRINGS(AT("t")), true);
    const char *upload = start_upload(holder);
    call_upload(holder,
                (struct s3_call){"PUT", .query = TEXT("partNumber=1&%s", upload), .body = bytes_of("part"),
                                 .content_type = "application/octet-stream"});

    const struct xml *parts =
        call_upload(holder, (struct s3_call){"GET", .query = upload, .result_name = "ListPartsResult"});
    const char *completion = TEXT("<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>%s</ETag>"
                                  "</Part></CompleteMultipartUpload>",
                                  xml_text(xml_child(parts, "Part"), "ETag"));
    call_upload(holder, (struct s3_call){"POST", .query = upload, .body = bytes_of(completion),
                                         .content_type = "application/xml",
                                         .result_name = "CompleteMultipartUploadResult"});
    call_upload(holder, (struct s3_call){"DELETE", .query = start_upload(holder)});
    ck_assert_pstr_eq(get(store, AT("t/big")), "part");
}

int main(void)
{
    const TTest *always[] = {any_bytes_come_back,
                             a_missing_file_is_not_found,
                             a_read_stops_at_the_limit,
                             names_are_only_text,
                             a_listing_keeps_to_whole_segments,
                             pages_of_any_size_hold_each_file_once,
                             a_walk_gives_each_files_size_and_time,
                             a_visitor_can_end_a_walk,
                             a_delete_takes_only_its_files_and_forgives_missing_ones,
                             nothing_starts_after_the_deadline,
                             locations_that_the_store_cannot_hold_are_refused,
                             threads_share_a_storage,
                             the_probe_passes_and_leaves_nothing};
    const TTest *large[] = {full_pages_are_deleted_as_they_are_listed};
    const TTest *vending[] = {a_credential_reaches_its_directory};
    const TTest *confining[] = {a_credential_reaches_its_directories_and_no_others,
                                a_read_only_credential_changes_nothing, no_character_widens_a_credential};
    const TTest *s3[] = {a_pattern_gets_no_credential, the_longest_scope_that_is_accepted_can_be_vended,
                         a_credential_allows_multipart_uploads};
    const char *given = getenv("SERAC_TEST_ROOT");
    bool on_s3 = given && text_starts_with(given, "s3:");
    int status = unit_run("storage contract", always, COUNT_OF(always));

    denial = on_s3 ? "AccessDenied" : getenv("SERAC_TEST_DENIAL");
    if (!getenv("SERAC_TEST_SHORT"))
        status |= unit_run("large listings", large, COUNT_OF(large));
    if (denial)
        status |= unit_run("vending", vending, COUNT_OF(vending));
    if (denial && !getenv("SERAC_TEST_UNCONFINED"))
        status |= unit_run("confining", confining, COUNT_OF(confining));
    return on_s3 ? status | unit_run("S3", s3, COUNT_OF(s3)) : status;
}
