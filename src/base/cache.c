#include "base/cache.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/metrics.h"

struct slot {
    UT_hash_handle hh;
    struct slot *prev, *next;
    atomic_uint references; /* the cache's own, and one for each arena */
    bool listed;
    bool loading;
    pthread_cond_t loaded;
    struct cache_item item;
    struct error *failure;
    size_t charged_bytes;
    struct budget *pinned_in;
    char key[];
};

struct cache {
    pthread_mutex_t mutex;
    struct slot *by_key;
    struct slot *by_age;
    size_t bytes;
    size_t limit_bytes;
    struct budget *overflow;
    uint64_t hits;
    uint64_t misses;
};

struct cache *cache_new(size_t limit_bytes)
{
    struct cache *cache = memory_zeroed(sizeof *cache);

    pthread_mutex_init(&cache->mutex, NULL);
    cache->limit_bytes = limit_bytes;
    return cache;
}

void cache_overflow_into(struct cache *cache, struct budget *budget)
{
    cache->overflow = budget;
}

static void pin(const struct cache *cache, struct slot *slot)
{
    if (!cache->overflow || !slot->item.value || slot->pinned_in)
        return;
    slot->pinned_in = cache->overflow;
    budget_pin(slot->pinned_in, slot->item.bytes);
}

static void slot_release(void *held)
{
    struct slot *slot = held;

    if (atomic_fetch_sub(&slot->references, 1) > 1)
        return;
    if (slot->item.value)
        slot->item.release(slot->item.value);
    if (slot->pinned_in)
        budget_unpin(slot->pinned_in, slot->item.bytes);
    pthread_cond_destroy(&slot->loaded);
    free(slot->failure);
    free(slot);
}

/* The cache's reference goes to the arena, so that a large value is not freed under the lock. */
static void unlist(struct cache *cache, struct arena *arena, struct slot *slot)
{
    if (!slot || !slot->listed)
        return;
    HASH_DEL(cache->by_key, slot);
    DL_DELETE(cache->by_age, slot);
    cache->bytes -= slot->charged_bytes;
    slot->listed = false;
    if (slot->references > 1)
        pin(cache, slot);
    arena_defer(arena, slot_release, slot);
}

void cache_free(struct cache *cache)
{
    ARENA_AUTO *arena = arena_new();

    while (cache->by_age)
        unlist(cache, arena, cache->by_age);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static struct slot *find(struct cache *cache, const char *key)
{
    struct slot *slot;

    HASH_FIND_STR(cache->by_key, key, slot);
    return slot;
}

static struct slot *start_loading(struct cache *cache, struct arena *arena, const char *key)
{
    size_t length = strlen(key);
    struct slot *slot = memory_zeroed(sizeof *slot + length + 1);

    memcpy(slot->key, key, length + 1);
    slot->references = 2;
    slot->listed = slot->loading = true;
    pthread_cond_init(&slot->loaded, NULL);
    HASH_ADD_KEYPTR(hh, cache->by_key, slot->key, length, slot);
    DL_APPEND(cache->by_age, slot);
    arena_defer(arena, slot_release, slot);
    return slot;
}

static void finish_loading(struct cache *cache, struct arena *arena, struct slot *slot,
                           struct cache_item item)
{
    size_t bytes = item.bytes + sizeof *slot + strlen(slot->key);

    slot->item = item;
    slot->loading = false;
    pthread_cond_broadcast(&slot->loaded);
    if (!item.value || bytes > cache->limit_bytes)
        unlist(cache, arena, slot);
    if (!slot->listed) {
        pin(cache, slot);
        return;
    }
    slot->charged_bytes = bytes;
    cache->bytes += bytes;
    while (cache->by_age && cache->bytes > cache->limit_bytes)
        unlist(cache, arena, cache->by_age);
}

static bool has_expired(const struct slot *slot)
{
    return slot->item.expires_at_ms && slot->item.expires_at_ms <= clock_now_ms();
}

static void use(struct cache *cache, struct arena *arena, struct slot *slot)
{
    cache->hits++;
    slot->references++;
    arena_defer(arena, slot_release, slot);
    DL_DELETE(cache->by_age, slot);
    DL_APPEND(cache->by_age, slot);
}

static void *await(struct cache *cache, struct arena *arena, struct slot *slot, struct deadline deadline,
                   struct error *err)
{
    use(cache, arena, slot);
    while (slot->loading && deadline_wait(deadline, &slot->loaded, &cache->mutex))
        continue;
    if (slot->loading)
        error_set(err, ERR_OVERLOADED, "Timed out waiting for another request to fetch the same thing");
    else if (!slot->item.value)
        *err = *slot->failure;
    return slot->item.value;
}

void *cache_get(struct cache *cache, struct arena *arena, const char *key, struct cache_loader loader,
                struct deadline deadline, struct error *err)
{
    struct cache_item item = {0};
    struct slot *slot;

    {
        LOCKED(&cache->mutex);
        slot = find(cache, key);
        if (slot && !has_expired(slot))
            return await(cache, arena, slot, deadline, err);
        cache->misses++;
        unlist(cache, arena, slot);
        slot = start_loading(cache, arena, key);
    }
    if (!loader.load(loader.context, &item, err)) {
        slot->failure = memory_zeroed(sizeof *err);
        *slot->failure = *err;
    }

    ARENA_AUTO *evicted = arena_new();

    LOCKED(&cache->mutex);
    finish_loading(cache, evicted, slot, item);
    return item.value;
}

void *cache_peek(struct cache *cache, struct arena *arena, const char *key)
{
    LOCKED(&cache->mutex);
    struct slot *slot = find(cache, key);

    if (!slot || slot->loading || has_expired(slot))
        return NULL;
    use(cache, arena, slot);
    return slot->item.value;
}

void cache_put(struct cache *cache, struct arena *arena, const char *key, struct cache_item item)
{
    ARENA_AUTO *evicted = arena_new();

    LOCKED(&cache->mutex);
    unlist(cache, evicted, find(cache, key));
    finish_loading(cache, evicted, start_loading(cache, arena, key), item);
}

void cache_evict(struct cache *cache, const char *key)
{
    ARENA_AUTO *arena = arena_new();

    LOCKED(&cache->mutex);
    unlist(cache, arena, find(cache, key));
}

void cache_measure(struct cache *cache, const char *name)
{
    LOCKED(&cache->mutex);
    metric_set(METRIC_CACHE_LOOKUPS, LABELS(name, "hit"), (double)cache->hits);
    metric_set(METRIC_CACHE_LOOKUPS, LABELS(name, "miss"), (double)cache->misses);
    metric_set(METRIC_CACHE_BYTES, LABELS(name), (double)cache->bytes);
    metric_set(METRIC_CACHE_LIMIT, LABELS(name), (double)cache->limit_bytes);
}
