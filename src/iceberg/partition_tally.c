#include "iceberg/partition_tally.h"

#include <murmurhash.h>
#include <stdlib.h>

void add_amount(int64_t *sum, int64_t amount)
{
    if (amount > 0)
        *sum = amount > INT64_MAX - *sum ? INT64_MAX : *sum + amount;
}

uint64_t partition_hash(int32_t spec_id, struct bytes partition)
{
    uint64_t hash[2];

    lmmh_x64_128(partition.data, (unsigned)partition.length, (uint32_t)spec_id, hash);
    return hash[0];
}

struct partition_tally partition_tally_in(struct buffer *room)
{
    return (struct partition_tally){room, 0, UINT64_MAX};
}

static struct partition_sums *entries_of(const struct partition_tally *tally)
{
    return (void *)tally->room->data;
}

static int compare_hashes(const void *left, const void *right)
{
    const struct partition_sums *a = left, *b = right;

    return (a->hash > b->hash) - (a->hash < b->hash);
}

static void add_sums(struct partition_sums *sums, const struct partition_sums *part)
{
    add_amount(&sums->records, part->records);
    add_amount(&sums->deleted_records, part->deleted_records);
    add_amount(&sums->small_bytes, part->small_bytes);
    sums->data_files += part->data_files;
    sums->small_files += part->small_files;
    sums->delete_files += part->delete_files;
}

/* Leaves one entry for each partition at the start, in order of hash, and says how many. */
static size_t merge(struct partition_tally *tally)
{
    struct partition_sums *entries = entries_of(tally);
    size_t count = tally->room->length / sizeof *entries;
    size_t last = 0;

    if (!count)
        return 0;
    qsort(entries, count, sizeof *entries, compare_hashes);
    for (size_t i = 1; i < count; i++)
        if (entries[i].hash == entries[last].hash)
            add_sums(&entries[last], &entries[i]);
        else
            entries[++last] = entries[i];
    return last + 1;
}

static void make_room(struct partition_tally *tally)
{
    size_t most = tally->room->limit / sizeof(struct partition_sums) * 3 / 4;
    size_t count = merge(tally);

    if (count > most) {
        count = most;
        tally->highest_hash = entries_of(tally)[count - 1].hash;
    }
    tally->room->length = count * sizeof(struct partition_sums);
}

static bool is_in_pass(const struct partition_tally *tally, uint64_t hash)
{
    return hash >= tally->lowest_hash && hash <= tally->highest_hash;
}

void partition_tally_add(struct partition_tally *tally, const struct partition_sums *part)
{
    if (is_in_pass(tally, part->hash) && tally->room->length + sizeof *part > tally->room->limit)
        make_room(tally);
    if (is_in_pass(tally, part->hash))
        buffer_append(tally->room, part, sizeof *part);
}

bool partition_tally_end_pass(struct partition_tally *tally,
                              void (*take)(void *context, const struct partition_sums *sums), void *context)
{
    size_t count = merge(tally);

    for (size_t i = 0; i < count; i++)
        take(context, &entries_of(tally)[i]);
    if (tally->highest_hash == UINT64_MAX)
        return false;
    buffer_clear(tally->room);
    *tally = (struct partition_tally){tally->room, tally->highest_hash + 1, UINT64_MAX};
    return true;
}
