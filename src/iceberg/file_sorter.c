#include "iceberg/file_sorter.h"

#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

#include "base/memory.h"
#include "iceberg/value.h"

#define BATCHES_IN_MEMORY 8
#define CHUNK_BYTES ((size_t)64 << 10)
#define ZSTD_LEVEL 1

/* The merge searches them one by one. */
#define MOST_RUNS 256

/* Of a record in the batch. A record is a key, a partition, the start of a path, and a packed file. */
struct span {
    size_t start;
    size_t length;
};

/* A sorted batch, as zstd frames of whole records. */
struct run {
    struct buffer frames;
    size_t frames_read;
    struct buffer chunk;
    struct avro_input records;
    struct bytes key; /* of its next record; NULL data at its end */
};

struct file_sorter {
    size_t most_bytes;
    size_t held_bytes; /* by the runs, once each has a chunk open */
    struct buffer *batch;
    struct buffer *spans;
    struct buffer *chunk;
    struct run runs[MOST_RUNS];
    size_t run_count;
    bool overflowed;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *expander;
};

static void drop_runs(struct file_sorter *sorter)
{
    for (; sorter->run_count; sorter->run_count--) {
        buffer_release(&sorter->runs[sorter->run_count - 1].frames);
        buffer_release(&sorter->runs[sorter->run_count - 1].chunk);
    }
    sorter->held_bytes = 0;
}

static void release_sorter(void *value)
{
    struct file_sorter *sorter = value;

    drop_runs(sorter);
    ZSTD_freeCCtx(sorter->compressor);
    ZSTD_freeDCtx(sorter->expander);
}

struct file_sorter *file_sorter_new(struct arena *arena, size_t most_bytes)
{
    struct file_sorter *sorter = arena_alloc(arena, sizeof *sorter);

    sorter->most_bytes = most_bytes;
    sorter->batch = buffer_in(arena);
    sorter->spans = buffer_in(arena);
    sorter->chunk = buffer_in(arena);
    sorter->compressor = memory_require(ZSTD_createCCtx());
    sorter->expander = memory_require(ZSTD_createDCtx());
    arena_defer(arena, release_sorter, sorter);
    return sorter;
}

static int compare_keys(struct bytes a, struct bytes b)
{
    return value_compare(BYTES_VALUE(a), BYTES_VALUE(b));
}

static struct bytes key_at(const char *batch, const struct span *span)
{
    const unsigned char *record = (const unsigned char *)batch + span->start;

    return avro_bytes(&(struct avro_input){record, record + span->length});
}

static int compare_spans(const void *left, const void *right, void *batch)
{
    const struct span *a = left, *b = right;

    return compare_keys(key_at(batch, a), key_at(batch, b)) ?: (a->start > b->start) - (a->start < b->start);
}

static void add_frame(struct file_sorter *sorter, struct buffer *frames)
{
    struct buffer *chunk = sorter->chunk;
    size_t room = ZSTD_compressBound(chunk->length);

    if (!chunk->overflowed && buffer_reserve(frames, room)) {
        size_t length = ZSTD_compressCCtx(sorter->compressor, frames->data + frames->length, room,
                                          chunk->data, chunk->length, ZSTD_LEVEL);

        if (ZSTD_isError(length))
            abort();
        frames->length += length;
    }
    sorter->overflowed |= chunk->overflowed || frames->overflowed;
    buffer_clear(chunk);
}

static void end_batch(struct file_sorter *sorter)
{
    struct span *spans = (struct span *)sorter->spans->data;
    size_t count = sorter->spans->length / sizeof *spans;
    size_t longest_chunk = 0;

    sorter->overflowed |= sorter->batch->overflowed || (count && sorter->run_count == MOST_RUNS);
    if (!count || sorter->overflowed)
        return;

    struct run *run = &sorter->runs[sorter->run_count++];
    *run = (struct run){0};
    qsort_r(spans, count, sizeof *spans, compare_spans, sorter->batch->data);
    for (size_t i = 0; i < count; i++) {
        buffer_append(sorter->chunk, sorter->batch->data + spans[i].start, spans[i].length);
        longest_chunk = MAX(longest_chunk, sorter->chunk->length);
        if (sorter->chunk->length >= CHUNK_BYTES || i + 1 == count)
            add_frame(sorter, &run->frames);
    }
    sorter->held_bytes += run->frames.length + longest_chunk;
    buffer_clear(sorter->batch);
    buffer_clear(sorter->spans);
}

void file_sorter_add(struct file_sorter *sorter, struct bytes key, const struct content_file *file)
{
    struct buffer *batch = sorter->batch;
    size_t start = batch->length;

    avro_add_bytes(batch, key);
    avro_add_bytes(batch, file->partition);
    avro_add_bytes(batch, (struct bytes){file->path_start, (size_t)file->numbers[FILE_PATH_START_LENGTH]});
    file_pack(file, batch);
    buffer_append(sorter->spans, &(struct span){start, batch->length - start}, sizeof(struct span));
    if (batch->length >= sorter->most_bytes / BATCHES_IN_MEMORY)
        end_batch(sorter);
}

bool file_sorter_is_full(const struct file_sorter *sorter)
{
    return sorter->held_bytes >= sorter->most_bytes || sorter->run_count == MOST_RUNS || sorter->overflowed;
}

static void open_next_chunk(struct file_sorter *sorter, struct run *run)
{
    const char *frame = run->frames.data + run->frames_read;
    size_t stored = ZSTD_findFrameCompressedSize(frame, run->frames.length - run->frames_read);
    size_t length = (size_t)ZSTD_getFrameContentSize(frame, stored);

    if (!buffer_reserve(&run->chunk, length) ||
        ZSTD_decompressDCtx(sorter->expander, run->chunk.data, length, frame, stored) != length)
        abort();
    run->frames_read += stored;
    run->records = avro_input_of((struct bytes){run->chunk.data, length});
}

static void advance(struct file_sorter *sorter, struct run *run)
{
    if (run->records.at == run->records.end && run->frames_read < run->frames.length)
        open_next_chunk(sorter, run);
    run->key = run->records.at == run->records.end ? (struct bytes){0} : avro_bytes(&run->records);
}

/* The earliest of those whose next key is the least. */
static struct run *least_run(struct file_sorter *sorter)
{
    struct run *least = NULL;

    for (struct run *run = sorter->runs; run < sorter->runs + sorter->run_count; run++)
        if (run->key.data && (!least || compare_keys(run->key, least->key) < 0))
            least = run;
    return least;
}

bool file_sorter_drain(struct file_sorter *sorter, file_taker *take, void *context, struct error *err)
{
    end_batch(sorter);
    if (sorter->overflowed)
        return fail(err, ERR_UNPROCESSABLE, "A manifest's entry is too large to sort");
    for (size_t i = 0; i < sorter->run_count; i++)
        advance(sorter, &sorter->runs[i]);
    for (struct run *run; (run = least_run(sorter)); advance(sorter, run)) {
        struct bytes partition = avro_bytes(&run->records);
        const char *path_start = avro_bytes(&run->records).data;
        struct content_file file;

        file_unpack(&run->records, &file);
        file.partition = partition;
        file.path_start = path_start;
        if (!take(context, &file, err))
            return false;
    }
    drop_runs(sorter);
    return true;
}
