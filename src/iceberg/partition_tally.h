/*
 * Exact sums for any number of partitions, in fixed memory. When they do not all fit, a pass keeps only a
 * range of their hashes, and the next pass over the same input takes up the rest.
 */
#pragma once

#include "base/buffer.h"

struct partition_sums {
    uint64_t hash;     /* stands for the partition */
    uint32_t manifest; /* with `run`, a place where its values can be read */
    uint32_t run;
    int64_t records;
    int64_t deleted_records;
    int64_t small_bytes;
    uint32_t data_files;
    uint32_t small_files;
    uint32_t delete_files;
};

struct partition_tally {
    struct buffer *room; /* its limit is the tally's */
    uint64_t lowest_hash;
    uint64_t highest_hash;
};

/* For amounts that writers state, and that may be anything. Ignores a negative one, and cannot overflow. */
void add_amount(int64_t *sum, int64_t amount);

uint64_t partition_hash(int32_t spec_id, struct bytes partition);

/* If `room` overflows, which takes a payer's refusal, the sums are worthless. */
struct partition_tally partition_tally_in(struct buffer *room);

void partition_tally_add(struct partition_tally *tally, const struct partition_sums *part);

/* Hands over each partition that the pass has summed up. True if another pass is needed. */
bool partition_tally_end_pass(struct partition_tally *tally,
                              void (*take)(void *context, const struct partition_sums *sums), void *context);
