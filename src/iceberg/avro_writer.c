#include "iceberg/avro_writer.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "base/random.h"

#define BLOCK_BYTES 64000 /* as in Java */
#define MEMORY_LEVEL 8    /* zlib's default */

static void end_deflater(void *deflater)
{
    deflateEnd(deflater);
}

struct avro_writer *avro_writer_new(struct arena *arena, const char *schema, struct strings header)
{
    struct avro_writer *writer = arena_alloc(arena, sizeof *writer);
    const char *own[] = {"avro.schema", schema, "avro.codec", "deflate"};

    *writer = (struct avro_writer){
        .record = buffer_in(arena), .stored = buffer_in(arena), .deflater = arena_array(arena, z_stream, 1)};
    if (deflateInit2(writer->deflater, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY))
        abort();
    arena_defer(arena, end_deflater, writer->deflater);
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

static void end_block(struct avro_writer *writer)
{
    struct buffer *block = writer->record;
    z_stream *deflater = writer->deflater;
    size_t room = deflateBound(deflater, block->length);
    BUFFER_AUTO deflated = {0};

    if (block->overflowed || block->length > AVRO_MAX_BLOCK_BYTES || !buffer_reserve(&deflated, room)) {
        writer->stored->overflowed = true;
        return;
    }
    deflater->next_in = (const unsigned char *)block->data;
    deflater->avail_in = (unsigned)block->length;
    deflater->next_out = (unsigned char *)deflated.data;
    deflater->avail_out = (unsigned)room;
    if (deflate(deflater, Z_FINISH) != Z_STREAM_END)
        abort();
    avro_add_long(writer->stored, writer->records_in_block);
    avro_add_bytes(writer->stored, (struct bytes){deflated.data, deflater->total_out});
    buffer_append(writer->stored, writer->sync, sizeof writer->sync);
    writer->body_bytes += deflater->total_out;
    writer->expanded_bytes += block->length;
    writer->records_in_block = 0;
    deflateReset(deflater);
    buffer_clear(block);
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
