#include "iceberg/avro_writer.h"

#include <libdeflate.h>

#include "base/memory.h"
#include "base/random.h"

#define BLOCK_BYTES 64000 /* as in Java */
#define DEFLATE_LEVEL 1

static void free_deflater(void *deflater)
{
    libdeflate_free_compressor(deflater);
}

struct avro_writer *avro_writer_new(struct arena *arena, const char *schema, struct strings header)
{
    struct avro_writer *writer = arena_alloc(arena, sizeof *writer);
    const char *own[] = {"avro.schema", schema, "avro.codec", "deflate"};

    *writer = (struct avro_writer){.record = buffer_in(arena),
                                   .stored = buffer_in(arena),
                                   .deflater = memory_require(libdeflate_alloc_compressor(DEFLATE_LEVEL))};
    arena_defer(arena, free_deflater, writer->deflater);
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
    size_t room = libdeflate_deflate_compress_bound(writer->deflater, block->length);
    BUFFER_AUTO deflated = {0};

    if (block->overflowed || block->length > AVRO_MAX_BLOCK_BYTES || !buffer_reserve(&deflated, room)) {
        writer->stored->overflowed = true;
        return;
    }
    deflated.length =
        libdeflate_deflate_compress(writer->deflater, block->data, block->length, deflated.data, room);
    writer->stored->overflowed |= deflated.length > AVRO_MAX_COMPRESSED_BLOCK_BYTES;
    avro_add_long(writer->stored, writer->records_in_block);
    avro_add_bytes(writer->stored, buffer_bytes(&deflated));
    buffer_append(writer->stored, writer->sync, sizeof writer->sync);
    writer->body_bytes += deflated.length;
    writer->expanded_bytes += block->length;
    writer->records_in_block = 0;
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
