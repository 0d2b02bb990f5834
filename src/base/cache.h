/* Immutable values shared by threads, bounded in bytes. The least recently used go first. */
#pragma once

#include "base/arena.h"
#include "base/budget.h"
#include "base/clock.h"
#include "base/error.h"

struct cache;

struct cache_item {
    void *value;
    void (*release)(void *value);
    size_t bytes;
    int64_t expires_at_ms; /* 0 means never */
};

struct cache_loader {
    bool (*load)(void *context, struct cache_item *item, struct error *err);
    void *context;
};

struct cache *cache_new(size_t limit_bytes);

/* What has left the cache and is still in use then counts against the budget. Call it before any other. */
void cache_overflow_into(struct cache *cache, struct budget *budget);

/* Free every arena that holds one of its values first. */
void cache_free(struct cache *cache);

/*
 * The value, which stays valid until the arena is freed. Threads that miss the same key share one load and
 * its failure; failures are not kept.
 */
MUST_CHECK void *cache_get(struct cache *cache, struct arena *arena, const char *key,
                           struct cache_loader loader, struct deadline deadline, struct error *err);

/* The same for a value that is there already; else NULL. */
void *cache_peek(struct cache *cache, struct arena *arena, const char *key);

/* Takes the item over, and keeps it valid until the arena is freed. */
void cache_put(struct cache *cache, struct arena *arena, const char *key, struct cache_item item);

void cache_evict(struct cache *cache, const char *key);

/* Sets its metrics, under this name. */
void cache_measure(struct cache *cache, const char *name);
