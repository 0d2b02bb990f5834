#include "iceberg/avro_writer.h"

#define ZLIB_CONST
#include <pthread.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/random.h"

#define BLOCK_BYTES 64000 /* as in Java */
#define MEMORY_LEVEL 8    /* zlib's default */

/* One full block. While `has_thread`, only that thread may touch the stream and the buffers. */
struct deflater {
    z_stream stream;
    struct buffer *block;
    struct buffer *deflated;
    int64_t records; /* 0 if there is no block */
    bool has_thread;
    pthread_t thread;
};

static void *deflate_block(void *context)
{
    struct deflater *deflater = context;

    if (deflate(&deflater->stream, Z_FINISH) != Z_STREAM_END)
        abort();
    return NULL;
}

static void await_block(struct deflater *deflater)
{
    if (deflater->has_thread)
        pthread_join(deflater->thread, NULL);
    deflater->has_thread = false;
}

static void end_deflater(void *context)
{
    struct deflater *deflater = context;

    await_block(deflater);
    deflateEnd(&deflater->stream);
}

static struct deflater *deflater_new(struct arena *arena)
{
    struct deflater *deflater = arena_alloc(arena, sizeof *deflater);

    *deflater = (struct deflater){.block = buffer_in(arena), .deflated = buffer_in(arena)};
    if (deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY))
        abort();
    /* After the buffers, so that the thread ends before they are freed. */
    arena_defer(arena, end_deflater, deflater);
    return deflater;
}

struct avro_writer *avro_writer_new(struct arena *arena, const char *schema, struct strings header)
{
    struct avro_writer *writer = arena_alloc(arena, sizeof *writer);
    const char *own[] = {"avro.schema", schema, "avro.codec", "deflate"};

    *writer = (struct avro_writer){
        .record = buffer_in(arena), .stored = buffer_in(arena), .deflater = deflater_new(arena)};
    random_fill(writer->sync, sizeof writer->sync);

    buffer_add(writer->stored, AVRO_MAGIC);
    avro_add_long(writer->stored, (int64_t)(COUNT_OF(own) + header.count) / 2);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        avro_add_bytes(writer->stored, bytes_of(own[i]));
    for (size_t i = 0; i < header.count; i++)
        avro_add_bytes(writer->stored, bytes_of(header.items[i]));
    avro_add_long(writer->stored, 0);
    buffer_append(writer->stored, writer->sync, sizeof writer->sync);
    return writer;
}

static void store_block(struct avro_writer *writer)
{
    struct deflater *deflater = writer->deflater;

    if (!deflater->records)
        return;
    await_block(deflater);
    avro_add_long(writer->stored, deflater->records);
    avro_add_bytes(writer->stored, (struct bytes){deflater->deflated->data, deflater->stream.total_out});
    buffer_append(writer->stored, writer->sync, sizeof writer->sync);
    writer->body_bytes += deflater->stream.total_out;
    deflater->records = 0;
    deflateReset(&deflater->stream);
    buffer_clear(deflater->block);
}

static void end_block(struct avro_writer *writer)
{
    struct deflater *deflater = writer->deflater;
    struct buffer block = *writer->record;

    store_block(writer);

    size_t room = deflateBound(&deflater->stream, block.length);
    if (block.overflowed || block.length > AVRO_MAX_BLOCK_BYTES ||
        !buffer_reserve(deflater->deflated, room)) {
        writer->stored->overflowed = true;
        return;
    }
    *writer->record = *deflater->block;
    *deflater->block = block;
    deflater->records = writer->records_in_block;
    writer->records_in_block = 0;
    writer->expanded_bytes += block.length;

    deflater->stream.next_in = (const unsigned char *)block.data;
    deflater->stream.avail_in = (unsigned)block.length;
    deflater->stream.next_out = (unsigned char *)deflater->deflated->data;
    deflater->stream.avail_out = (unsigned)room;
    deflater->has_thread = writer->body_bytes + room < writer->lags_below_bytes &&
                           pthread_create(&deflater->thread, NULL, deflate_block, deflater) == 0;
    if (!deflater->has_thread) {
        deflate_block(deflater);
        store_block(writer);
    }
}

void avro_writer_end_record(struct avro_writer *writer)
{
    writer->records_in_block++;
    if (writer->record->length >= BLOCK_BYTES)
        end_block(writer);
}

bool avro_writer_finish(struct avro_writer *writer, struct bytes *stored, struct error *err)
{
    if (writer->records_in_block)
        end_block(writer);
    store_block(writer);
    *stored = buffer_bytes(writer->stored);
    return !writer->stored->overflowed ||
           fail(err, ERR_UNPROCESSABLE, "A new Avro file, or a record in it, would be too large to read");
}

void avro_schema_add_field(struct buffer *schema, const char *name, int32_t id, const char *type,
                           bool is_optional)
{
    buffer_printf(schema, "%s{\"name\":\"%s\",\"field-id\":%d,\"type\":",
                  text_ends_with(buffer_text(schema), "[") ? "" : ",", name, id);
    buffer_printf(schema, is_optional ? "[\"null\",%s],\"default\":null}" : "%s}", type);
}
