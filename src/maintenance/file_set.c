#include "maintenance/file_set.h"

#include <murmurhash.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* Each grows by itself, so that growing takes little room and time. */
#define SHARD_BITS 6
#define FIRST_SLOTS 16

struct shard {
    uint64_t *slots; /* 0 is free */
    size_t size;     /* a power of two */
    size_t count;
};

struct file_set {
    struct allowance *allowance;
    uint32_t seed; /* so that a file that one job spares by accident goes in the next */
    size_t count;
    struct shard shards[1 << SHARD_BITS];
};

static void release(void *released)
{
    struct file_set *set = released;

    for (size_t i = 0; i < COUNT_OF(set->shards); i++)
        free(set->shards[i].slots);
}

struct file_set *file_set_new(struct arena *arena, struct budget *budget)
{
    struct file_set *set = arena_alloc(arena, sizeof *set);

    set->allowance = allowance_new(budget, arena);
    random_fill(&set->seed, sizeof set->seed);
    arena_defer(arena, release, set);
    return set;
}

static uint64_t fingerprint_of(const struct file_set *set, const char *path)
{
    uint64_t hash[2];

    lmmh_x64_128(path, (unsigned)strlen(path), set->seed, hash);
    return hash[0] ?: 1;
}

static uint64_t *slot_for(const struct shard *shard, uint64_t fingerprint)
{
    size_t index = fingerprint & (shard->size - 1);

    while (shard->slots[index] && shard->slots[index] != fingerprint)
        index = (index + 1) & (shard->size - 1);
    return &shard->slots[index];
}

static bool grow(struct file_set *set, struct shard *shard, struct error *err)
{
    struct shard grown = {.size = shard->size ? 2 * shard->size : FIRST_SLOTS, .count = shard->count};

    if (!allowance_spend(set->allowance, (grown.size - shard->size) * sizeof *grown.slots, err))
        return fail_within(err, "Cannot keep track of more than %zu files", set->count);
    grown.slots = memory_zeroed(grown.size * sizeof *grown.slots);
    for (size_t i = 0; i < shard->size; i++)
        if (shard->slots[i])
            *slot_for(&grown, shard->slots[i]) = shard->slots[i];
    free(shard->slots);
    *shard = grown;
    return true;
}

bool file_set_add(struct file_set *set, const char *path, struct error *err)
{
    uint64_t fingerprint = fingerprint_of(set, path);
    struct shard *shard = &set->shards[fingerprint >> (64 - SHARD_BITS)];

    if (shard->count >= shard->size / 8 * 7 && !grow(set, shard, err))
        return false;

    uint64_t *slot = slot_for(shard, fingerprint);
    shard->count += !*slot;
    set->count += !*slot;
    *slot = fingerprint;
    return true;
}

bool file_set_has(const struct file_set *set, const char *path)
{
    uint64_t fingerprint = fingerprint_of(set, path);
    const struct shard *shard = &set->shards[fingerprint >> (64 - SHARD_BITS)];

    return shard->size && *slot_for(shard, fingerprint);
}
