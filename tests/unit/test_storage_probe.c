/* The probe, on the file driver with one function replaced: a store that is wrong in just one way. */
#include "storage/driver.h"
#include "storage/probe.h"
#include "storage_checks.h"

static struct storage_driver own_driver, holder_driver;
static struct storage *store, *holder;
static const char *root;

static bool is_granted(const char *location, struct error *err)
{
    return strstr(location, "/t1/") || fail(err, ERR_FORBIDDEN, "denied");
}

static bool confined_read(const struct storage *storage, const char *file, struct buffer *out,
                          struct deadline deadline, struct error *err)
{
    return is_granted(file, err) && file_driver.read(storage, file, out, deadline, err);
}

static bool confined_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                           struct deadline deadline, struct error *err)
{
    return is_granted(file, err) && file_driver.write(storage, file, content, deadline, err);
}

static enum error_kind list_failure = ERR_FORBIDDEN;

static bool failing_list(const struct storage *storage UNUSED, struct arena *arena UNUSED,
                         const char *directory UNUSED, const char *cursor UNUSED, size_t limit UNUSED,
                         struct storage_page *page UNUSED, struct deadline deadline UNUSED, struct error *err)
{
    return fail(err, list_failure, "no listing");
}

static bool failing_write(const struct storage *storage UNUSED, const char *file UNUSED,
                          struct hashed_bytes content UNUSED, struct deadline deadline UNUSED,
                          struct error *err)
{
    return fail(err, ERR_FORBIDDEN, "no writing");
}

static bool decoding_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                           struct deadline deadline, struct error *err)
{
    return file_driver.write(storage, text_url_decode(test_arena(), file, false), content, deadline, err);
}

static bool decoding_read(const struct storage *storage, const char *file, struct buffer *out,
                          struct deadline deadline, struct error *err)
{
    return file_driver.read(storage, text_url_decode(test_arena(), file, false), out, deadline, err);
}

static bool idle_delete(const struct storage *storage UNUSED, struct strings files UNUSED,
                        struct deadline deadline UNUSED, struct error *err UNUSED)
{
    return true;
}

static bool vend(const struct storage *storage UNUSED, struct arena *arena UNUSED,
                 const struct storage_scope *scope UNUSED, struct storage_credential *credential UNUSED,
                 struct deadline deadline UNUSED, struct error *err)
{
    return holder || fail(err, ERR_UNAVAILABLE, "no STS");
}

static const struct storage *as_holder(const struct storage *storage UNUSED, struct arena *arena UNUSED,
                                       const struct storage_credential *credential UNUSED)
{
    return holder;
}

static void open_sound_store(void)
{
    root = TEXT("file://%s", temporary_directory());
    store = open_storage(root, NULL, (struct storage_policy){.file_roots = STRINGS(root)});
    holder = open_storage(root, NULL, (struct storage_policy){.file_roots = STRINGS(root)});
    own_driver = holder_driver = file_driver;
    own_driver.vend = vend;
    own_driver.as_holder = as_holder;
    holder_driver.read = confined_read;
    holder_driver.write = confined_write;
    holder_driver.list = failing_list;
    store->driver = &own_driver;
    store->vends = true;
    holder->driver = &holder_driver;
    assert_ok(storage_probe(store, root, PATIENT, ERR));
}

static void check_probe_fails(const char *part)
{
    assert_fails(storage_probe(store, root, PATIENT, ERR), ERR_BAD_REQUEST, part);
    own_driver.list = file_driver.list;
    ck_assert_pstr_eq(list(store, root), "");
}

START_TEST(a_credential_that_is_too_wide_is_caught)
{
    open_sound_store();
    holder_driver.list = file_driver.list;
    check_probe_fails("step 'confine the vended credential': a vended credential could list");
    holder_driver.write = file_driver.write;
    check_probe_fails("could write");
    holder_driver.read = file_driver.read;
    check_probe_fails("could read");
}

START_TEST(an_outage_does_not_pass_for_a_denial)
{
    open_sound_store();
    list_failure = ERR_UNAVAILABLE;
    check_probe_fails("step 'confine the vended credential'");
}

START_TEST(a_store_that_decodes_paths_twice_is_caught)
{
    open_sound_store();
    own_driver.write = decoding_write;
    own_driver.read = decoding_read;
    assert_fails(storage_probe(store, root, PATIENT, ERR), ERR_BAD_REQUEST, "decodes a path twice");
}

START_TEST(each_later_step_is_named)
{
    open_sound_store();
    holder_driver.write = failing_write;
    check_probe_fails("step 'use the vended credential'");
    holder = NULL;
    check_probe_fails("step 'vend'");
    own_driver.list = failing_list;
    check_probe_fails("step 'list'");

    store->vends = false;
    assert_ok(storage_probe(store, root, PATIENT, ERR));
    own_driver.delete_files = idle_delete;
    assert_fails(storage_probe(store, root, PATIENT, ERR), ERR_BAD_REQUEST, "step 'delete'");
}

UNIT_MAIN("storage probe", a_credential_that_is_too_wide_is_caught, an_outage_does_not_pass_for_a_denial,
          a_store_that_decodes_paths_twice_is_caught, each_later_step_is_named)
