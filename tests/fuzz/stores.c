#include "stores.h"

#include "base/location.h"

#define REQUEST_MS 30000
#define PAGE_FILES 3
#define MOST_PAGES 4
#define LIFETIME_MS 3600000

struct trial {
    struct arena *arena;
    const struct storage *storage;
    const char *table;
    struct deadline deadline;
};

typedef bool operation(const struct trial *trial, struct error *err);

static void release_storage(void *storage)
{
    storage_free(storage);
}

const struct storage *store_open(struct arena *arena, struct store store)
{
    struct error err = {0};
    struct storage *storage = storage_new(STRINGS(store.root), fuzz_json(arena, bytes_of(store.settings)),
                                          &(struct storage_policy){.settings = store.server}, &err);

    REQUIRE(storage, "the target's own settings are refused: %s", err.message);
    arena_defer(arena, release_storage, storage);
    return storage;
}

static const char *file_in(const struct trial *trial, const char *name)
{
    return location_join(trial->arena, trial->table, name);
}

static bool read_file(const struct trial *trial, struct error *err)
{
    BUFFER_AUTO content = {.limit = 1024};

    if (!storage_read(trial->storage, file_in(trial, "a"), &content, trial->deadline, err))
        return false;
    REQUIRE(stand_ins.last_status / 100 == 2 && content.length == stand_ins.last_body.length &&
                memcmp(buffer_text(&content), stand_ins.last_body.data, content.length) == 0,
            "a file is not the body of the last reply, which had status %ld", stand_ins.last_status);
    return true;
}

static bool write_file(const struct trial *trial, struct error *err)
{
    if (!storage_write(trial->storage, file_in(trial, "a"), digest_hashed(bytes_of("content")),
                       trial->deadline, err))
        return false;
    REQUIRE(stand_ins.last_status / 100 == 2, "a write succeeded with status %ld", stand_ins.last_status);
    return true;
}

/* As a purge does. */
static bool list_and_delete(const struct trial *trial, struct error *err)
{
    struct storage_page page = {0};
    struct strings files = {0};

    for (int pages = 0; pages < MOST_PAGES && (pages == 0 || page.cursor); pages++) {
        if (!storage_list(trial->storage, trial->arena, trial->table, page.cursor, PAGE_FILES, &page,
                          trial->deadline, err))
            return false;
        REQUIRE(page.files.count <= PAGE_FILES, "a page has %zu files", page.files.count);
        for (size_t i = 0; i < page.files.count; i++) {
            REQUIRE(text_starts_with(page.files.items[i], file_in(trial, "")), "%s is listed in %s",
                    page.files.items[i], trial->table);
            REQUIRE(page.facts[i].size >= 0 && page.facts[i].modified_ms > 0, "%s has no size or time",
                    page.files.items[i]);
            strings_add(trial->arena, &files, page.files.items[i]);
        }
    }
    (void)!storage_delete(trial->storage, files, trial->deadline, &(struct error){0});
    return true;
}

static bool delete_files(const struct trial *trial, struct error *err)
{
    return storage_delete(trial->storage, STRINGS(file_in(trial, "a"), file_in(trial, "b")), trial->deadline,
                          err);
}

static bool vend(const struct trial *trial, struct error *err)
{
    struct storage_scope scope = {STRINGS(trial->table), true, "ana"};
    struct storage_credential credential;
    int64_t asked_at_ms = clock_now_ms();
    const char *name;
    json_t *value;

    if (!storage_vend(trial->storage, trial->arena, &scope, &credential, trial->deadline, err))
        return false;
    REQUIRE(credential.expires_at_ms > asked_at_ms - 1000 &&
                credential.expires_at_ms <= clock_now_ms() + LIFETIME_MS,
            "a credential lasts %lld ms", (long long)(credential.expires_at_ms - asked_at_ms));
    REQUIRE(json_object_size(credential.config) > 1, "a credential is empty");
    json_object_foreach (credential.config, name, value)
        REQUIRE(json_string_length(value) && !text_has_control(json_string_value(value)),
                "a credential's %s is not one line", name);
    return true;
}

static struct trial begin(struct arena *arena, const struct storage *storage, struct store store,
                          struct input script)
{
    stand_ins.script = script;
    stand_ins.secret = store.secret;
    return (struct trial){arena, storage, location_join(arena, store.root, "t"), deadline_in_ms(REQUEST_MS)};
}

static bool try(operation *run, struct trial trial)
{
    struct error err = {0};
    bool succeeded = fuzz_outcome(run(&trial, &err), &err);

    REQUIRE(err.kind != ERR_INTERNAL && err.kind != ERR_FORBIDDEN, "a store's fault is a %u: %s",
            error_status(err.kind), err.message);
    REQUIRE(!stand_ins.secret ||
                (!strstr(err.message, stand_ins.secret) && !strstr(err.detail, stand_ins.secret)),
            "a secret in %s [%s]", err.message, err.detail);
    return succeeded;
}

bool store_try_operations(struct arena *arena, struct store store, struct input script)
{
    operation *const operations[] = {read_file, write_file, list_and_delete, delete_files, vend};
    const struct storage *storage = store_open(arena, store);
    bool succeeded = false;

    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (operations[i] != vend || storage_vends(storage))
            succeeded |= try(operations[i], begin(arena, storage, store, script));
    storage_remove_empty_directories(storage, begin(arena, storage, store, script).table);
    return succeeded;
}

bool store_try_vending(struct arena *arena, struct store store, struct input script)
{
    return try(vend, begin(arena, store_open(arena, store), store, script));
}
