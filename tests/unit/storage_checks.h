/* Short forms of the storage calls, for tests. */
#pragma once

#include "base/json.h"
#include "checks.h"
#include "storage/storage.h"

#define TEST_KEYS "'access-key-id': 'test-id', 'secret-access-key': 'test-secret'"

static inline void release_storage(void *storage)
{
    storage_free(storage);
}

/* NULL on failure. Freed when the test ends. */
static inline struct storage *open_storage(const char *root, const json_t *settings,
                                           struct storage_policy policy)
{
    struct storage *storage = storage_new(STRINGS(root), settings, &policy, ERR);

    KEEP_SEED("setup", TEXT("{\"warehouses\":{\"w\":{\"location\":\"%s\",\"storage\":%s}}}", root,
                            json_text(test_arena(), settings)));
    arena_defer(test_arena(), release_storage, storage);
    return storage;
}

/* A storage for s3://lake with the test keys and these fields, in loose JSON. */
static inline struct storage *open_s3(const char *fields)
{
    return open_storage("s3://lake", loose_json(TEXT("{" TEST_KEYS ", %s}", fields)),
                        (struct storage_policy){0});
}

static inline bool put(const struct storage *storage, const char *file, const char *text)
{
    return storage_write(storage, file, digest_hashed(bytes_of(text)), PATIENT, ERR);
}

/* NULL on failure. */
static inline const char *get(const struct storage *storage, const char *file)
{
    struct buffer *content = buffer_in(test_arena());

    return storage_read(storage, file, content, PATIENT, ERR) ? buffer_text(content) : NULL;
}

static inline bool erase(const struct storage *storage, const char *file)
{
    return storage_delete(storage, STRINGS(file), PATIENT, ERR);
}

/* "SIZE@TIME" for each file of the first page, with "?" for no time; NULL on failure. */
static inline const char *list_facts(const struct storage *storage, const char *directory)
{
    struct storage_page page;
    struct strings facts = {0};

    if (!storage_list(storage, test_arena(), directory, NULL, STORAGE_PAGE_FILES, &page, PATIENT, ERR))
        return NULL;
    for (size_t i = 0; i < page.files.count; i++) {
        long long size = page.facts[i].size, time = page.facts[i].modified_ms;

        strings_add(test_arena(), &facts,
                    time == INT64_MAX ? TEXT("%lld@?", size) : TEXT("%lld@%lld", size, time));
    }
    return text_join(test_arena(), facts, " ");
}

/* The first page's files, one a line; NULL on failure. */
static inline const char *list(const struct storage *storage, const char *directory)
{
    struct storage_page page;

    if (!storage_list(storage, test_arena(), directory, NULL, STORAGE_PAGE_FILES, &page, PATIENT, ERR))
        return NULL;
    return text_join(test_arena(), page.files, "\n");
}
