/* Avro's container file. Damage is ERR_UNPROCESSABLE, with a message that can follow the file's name. */
#pragma once

#include "base/clock.h"
#include "iceberg/avro.h"

#define AVRO_MAGIC "Obj\x01"
#define AVRO_SYNC_BYTES 16
#define AVRO_MAX_BLOCK_BYTES ((size_t)128 << 20)
/* Nothing interrupts the expansion of a block, and crafted deflate data takes a second for 4 MB. */
#define AVRO_MAX_COMPRESSED_BLOCK_BYTES ((size_t)16 << 20)
#define AVRO_MAX_EXPANDED_BYTES ((size_t)1 << 30)

struct avro_file {
    const struct avro_type *schema; /* a record */
    struct bytes spec_id;           /* the header's "partition-spec-id"; its data is NULL if there is none */
    bool is_from_java;              /* the header has "iceberg.schema" */

    const struct avro_codec *codec;
    struct bytes sync;
    struct avro_input blocks;
    struct avro_input records;
    int64_t records_left;
    struct buffer *block;
    size_t expanded_bytes;
    bool ends_in_small_block; /* so far; writers start another only after a large one */
    struct deadline deadline;
};

/* It borrows `stored`, and lives as long as the arena. `payer` may be NULL. */
MUST_CHECK bool avro_file_open(struct arena *arena, struct allowance *payer, struct bytes stored,
                               struct deadline deadline, struct avro_file *file, struct error *err);

/*
 * The input at the next record, which the caller reads whole. Its bytes last until the next call. NULL at the
 * end, and with an error if anything so far was damaged. ERR_OVERLOADED at the deadline.
 */
MUST_CHECK struct avro_input *avro_file_next(struct avro_file *file, struct error *err);
