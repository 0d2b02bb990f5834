#include "checks.h"
#include "iceberg/partition_tally.h"

#define PARTITIONS 5000

struct seen {
    int passes;
    int times[PARTITIONS];
};

static uint32_t files_in(uint32_t partition)
{
    return partition % 7 + 1;
}

static void check_sums(void *context, const struct partition_sums *sums)
{
    ((struct seen *)context)->times[sums->run]++;
    ck_assert_uint_eq(sums->small_files, files_in(sums->run));
    ck_assert_int_eq(sums->small_bytes, (int64_t)files_in(sums->run) * sums->run);
}

/* Each partition's files are far apart. */
static int passes_with_room_for(size_t partitions)
{
    BUFFER_AUTO room = {.limit = partitions * sizeof(struct partition_sums)};
    struct partition_tally tally = partition_tally_in(&room);
    struct seen seen = {0};

    do {
        seen.passes++;
        for (uint32_t file = 0; file < 7; file++)
            for (uint32_t number = 0; number < PARTITIONS; number++) {
                struct partition_sums part = {
                    partition_hash(0, (struct bytes){(char *)&number, sizeof number}), .run = number,
                    .small_bytes = number, .small_files = 1};

                if (file < files_in(number))
                    partition_tally_add(&tally, &part);
            }
    } while (partition_tally_end_pass(&tally, check_sums, &seen));
    ck_assert(!room.overflowed);
    for (size_t i = 0; i < PARTITIONS; i++)
        ck_assert_int_eq(seen.times[i], 1);
    return seen.passes;
}

START_TEST(sums_are_exact_however_little_room_there_is)
{
    ck_assert_int_eq(passes_with_room_for(7000), 1);
    ck_assert_int_eq(passes_with_room_for(4000), 2);
    ck_assert_int_le(passes_with_room_for(100), PARTITIONS / 75 + 1);
}

START_TEST(specs_have_partitions_of_their_own)
{
    ck_assert(partition_hash(0, bytes_of("")) != partition_hash(1, bytes_of("")));
    ck_assert(partition_hash(0, bytes_of("a")) != partition_hash(1, bytes_of("a")));
}

UNIT_MAIN("tally", sums_are_exact_however_little_room_there_is, specs_have_partitions_of_their_own)
