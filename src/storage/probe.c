#include "storage/probe.h"

#include "base/location.h"
#include "base/random.h"
#include "storage/driver.h"

#define CONTENT "Serac wrote this file to try the storage. It can be deleted.\n"
#define MAX_READ_BYTES 4096
#define CLEAN_UP_MS 2000

/*
 * The credential is for `t1`. The name of its neighbour begins the same way, to catch a loose policy. The %41
 * catches a store or a proxy that decodes a path twice: there `t%31` would be a second name for `t1`.
 */
enum probe_file {
    INSIDE,
    OUTSIDE,
    INSIDE_BY_HOLDER,
    OUTSIDE_BY_HOLDER,
    FILE_COUNT
};
static const char *const file_names[FILE_COUNT] = {"t1/a%41", "t10/a", "t1/b", "t10/b"};

struct probe {
    const struct storage *storage;
    const struct storage *holder;
    struct arena *arena;
    struct deadline deadline;
    const char *directory;
    const char *files[FILE_COUNT];
    bool wrote;
};

static bool read_back(const struct probe *probe, const struct storage *as, enum probe_file file,
                      struct error *err)
{
    BUFFER_AUTO content = {.limit = MAX_READ_BYTES};

    return storage_read(as, probe->files[file], &content, probe->deadline, err) &&
           (text_equal(buffer_text(&content), CONTENT) ||
            fail(err, ERR_BAD_REQUEST, "a file came back changed; check 'endpoint'"));
}

static bool write_file(const struct probe *probe, const struct storage *as, enum probe_file file,
                       struct error *err)
{
    return storage_write(as, probe->files[file], digest_hashed(bytes_of(CONTENT)), probe->deadline, err);
}

static bool list_files(const struct probe *probe, const struct storage *as, struct storage_page *page,
                       struct error *err)
{
    return storage_list(as, probe->arena, probe->directory, NULL, FILE_COUNT, page, probe->deadline, err);
}

static bool try_write(struct probe *probe, struct error *err)
{
    probe->wrote = write_file(probe, probe->storage, INSIDE, err);
    return probe->wrote && write_file(probe, probe->storage, OUTSIDE, err);
}

static bool try_read(struct probe *probe, struct error *err)
{
    return read_back(probe, probe->storage, INSIDE, err);
}

static bool try_list(struct probe *probe, struct error *err)
{
    struct storage_page page;

    return list_files(probe, probe->storage, &page, err) &&
           (strings_contain(page.files, probe->files[INSIDE]) ||
            fail(
                err, ERR_BAD_REQUEST,
                "a file just written is not listed; check that 'endpoint' names no bucket, and that neither the store nor a proxy decodes a path twice"));
}

static bool try_vend(struct probe *probe, struct error *err)
{
    const char *directory = location_join(probe->arena, probe->directory, "t1");
    struct storage_scope scope = {
        .directories = {&directory, 1}, .writable = true, .session_name = "serac-probe"};
    struct storage_credential credential;

    if (!storage_vend(probe->storage, probe->arena, &scope, &credential, probe->deadline, err))
        return false;
    probe->holder = probe->storage->driver->as_holder(probe->storage, probe->arena, &credential);
    return true;
}

static bool try_credential(struct probe *probe, struct error *err)
{
    return read_back(probe, probe->holder, INSIDE, err) &&
           write_file(probe, probe->holder, INSIDE_BY_HOLDER, err);
}

/* Only a denial proves anything: an outage does not. */
static bool expect_denial(bool allowed, const char *action, struct error *err)
{
    if (allowed)
        return fail(err, ERR_BAD_REQUEST, "a vended credential could %s outside its directory", action);
    if (err->kind != ERR_FORBIDDEN)
        return false;
    error_clear(err);
    return true;
}

static bool try_confinement(struct probe *probe, struct error *err)
{
    struct storage_page page;

    return expect_denial(read_back(probe, probe->holder, OUTSIDE, err), "read", err) &&
           expect_denial(write_file(probe, probe->holder, OUTSIDE_BY_HOLDER, err), "write", err) &&
           expect_denial(list_files(probe, probe->holder, &page, err), "list", err);
}

static bool try_signing(struct probe *probe, struct error *err)
{
    const struct storage *storage = probe->storage;

    return storage->driver->check_signing(storage, probe->files[INSIDE_BY_HOLDER], probe->files[OUTSIDE],
                                          probe->deadline, err);
}

static bool try_delete(struct probe *probe, struct error *err)
{
    struct storage_page page;

    if (!storage_delete(probe->storage, (struct strings){probe->files, FILE_COUNT}, probe->deadline, err) ||
        !list_files(probe, probe->storage, &page, err))
        return false;
    return page.files.count == 0 || fail(err, ERR_BAD_REQUEST, "%s is still there", page.files.items[0]);
}

struct step {
    const char *name;
    bool (*run)(struct probe *probe, struct error *err);
    bool applies;
    const char *advice; /* may be NULL */
};

/* After a failure. It has its own deadline, because the caller's may be the cause. */
static void delete_leftovers(struct probe *probe)
{
    struct error ignored = {0};

    if (probe->wrote || deadline_passed(probe->deadline))
        (void)!storage_delete(probe->storage, (struct strings){probe->files, FILE_COUNT},
                              deadline_in_ms(CLEAN_UP_MS), &ignored);
}

bool storage_probe(const struct storage *storage, const char *root, struct deadline deadline,
                   struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct uuid id = uuid_random();
    struct probe probe = {.storage = storage, .arena = arena, .deadline = deadline};
    const struct vending_advice *advice = &storage->driver->advice;
    const struct step steps[] = {
        {"write", try_write, true},
        {"read", try_read, true},
        {"list", try_list, true},
        {"vend", try_vend, storage->vends, advice->vend},
        {"use the vended credential", try_credential, storage->vends, advice->use},
        {"confine the vended credential", try_confinement, storage->vends && !storage->unconfined,
         advice->confine},
        {"confine a signature", try_signing, storage->signs,
         "If signatures cannot confine on this store, " OR_DO_NOT_VEND},
        {"delete", try_delete, true},
    };
    const struct step *failed = NULL;
    struct error cause = {0};

    probe.directory = location_join(arena, root, arena_printf(arena, "serac-probe-%s", id.text));
    for (size_t i = 0; i < FILE_COUNT; i++)
        probe.files[i] = location_join(arena, probe.directory, file_names[i]);

    for (size_t i = 0; i < COUNT_OF(steps) && !failed; i++)
        if (steps[i].applies && !steps[i].run(&probe, &cause))
            failed = &steps[i];
    if (failed)
        delete_leftovers(&probe);
    storage_remove_empty_directories(storage, probe.directory);
    if (!failed)
        return true;

    /* Only administrators probe, so they get the detail too. */
    return fail(err, ERR_BAD_REQUEST, "The storage check failed at step '%s': %s%s%s%s%s%s", failed->name,
                cause.message, *cause.detail ? " [" : "", cause.detail, *cause.detail ? "]" : "",
                failed->advice ? ". " : "", failed->advice ? failed->advice : "");
}
