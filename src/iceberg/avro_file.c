#include "iceberg/avro_file.h"

#include <endian.h>
#include <libdeflate.h>
#include <snappy-c.h>
#include <string.h>
#include <sys/param.h>
#include <zstd.h>

#include "base/memory.h"

#define LEAST_FULL_BLOCK_BYTES 16000
#define STEP_BYTES ((size_t)32 << 10)
#define LIKELY_EXPANSION 4

/* zstd allocates the window that a frame asks for. Only its three highest levels ask for more. */
#define MAX_WINDOW_LOG 24

struct avro_codec {
    const char *name;
    bool (*expand)(struct bytes stored, struct buffer *out);
};

/* A block does not say how far it expands, and libdeflate starts again when it runs out of room. */
static bool expand_deflate(struct bytes stored, struct buffer *out)
{
    struct libdeflate_decompressor *expander = memory_require(libdeflate_alloc_decompressor());
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    size_t wanted = MIN(LIKELY_EXPANSION * stored.length + STEP_BYTES, out->limit);

    while (result == LIBDEFLATE_INSUFFICIENT_SPACE && buffer_reserve(out, wanted)) {
        size_t room = out->capacity - 1;

        result = libdeflate_deflate_decompress(expander, stored.data, stored.length, out->data, room,
                                               &out->length);
        wanted = MAX(MIN(2 * room, out->limit), room + 1);
    }
    libdeflate_free_decompressor(expander);
    return result == LIBDEFLATE_SUCCESS;
}

static bool expand_snappy(struct bytes stored, struct buffer *out)
{
    uint32_t checksum;
    size_t length;

    if (stored.length < sizeof checksum)
        return false;
    stored.length -= sizeof checksum;
    memcpy(&checksum, stored.data + stored.length, sizeof checksum);
    if (snappy_uncompressed_length(stored.data, stored.length, &length) != SNAPPY_OK ||
        !buffer_reserve(out, length + 1) ||
        snappy_uncompress(stored.data, stored.length, out->data, &length) != SNAPPY_OK)
        return false;
    out->length = length;
    return libdeflate_crc32(0, out->data, length) == be32toh(checksum);
}

static bool expand_zstd(struct bytes stored, struct buffer *out)
{
    ZSTD_DCtx *context = memory_require(ZSTD_createDCtx());
    ZSTD_inBuffer in = {stored.data, stored.length};
    size_t wanted = 1;
    bool advanced = true;

    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    while (advanced && !ZSTD_isError(wanted) && (wanted || in.pos < in.size) &&
           buffer_reserve(out, STEP_BYTES)) {
        ZSTD_outBuffer room = {out->data + out->length, STEP_BYTES};
        size_t before = in.pos;

        wanted = ZSTD_decompressStream(context, &room, &in);
        out->length += room.pos;
        advanced = room.pos || in.pos > before;
    }
    ZSTD_freeDCtx(context);
    return !wanted && in.pos == in.size;
}

static const struct avro_codec codecs[] = {
    {"null", NULL},
    {"deflate", expand_deflate},
    {"snappy", expand_snappy},
    {"zstandard", expand_zstd},
};

static bool is_text(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

bool avro_file_open(struct arena *arena, struct allowance *payer, struct bytes stored,
                    struct deadline deadline, struct avro_file *file, struct error *err)
{
    struct avro_input *in = &file->blocks;
    struct bytes codec = bytes_of("null");
    struct bytes schema = bytes_of("");

    *file =
        (struct avro_file){.blocks = avro_input_of(stored), .block = buffer_in(arena), .deadline = deadline};
    *file->block = (struct buffer){.limit = AVRO_MAX_BLOCK_BYTES, .payer = payer};
    if (!is_text(avro_fixed(in, strlen(AVRO_MAGIC)), AVRO_MAGIC))
        return fail(err, ERR_UNPROCESSABLE, "it is not an Avro file");
    for (int64_t left = 0; avro_next_item(in, &left);) {
        struct bytes key = avro_bytes(in);
        struct bytes value = avro_bytes(in);

        if (is_text(key, "avro.codec"))
            codec = value;
        else if (is_text(key, "avro.schema"))
            schema = value;
        else if (is_text(key, "partition-spec-id"))
            file->spec_id = value;
        file->is_from_java |= is_text(key, "iceberg.schema");
    }
    file->sync = avro_fixed(in, AVRO_SYNC_BYTES);
    if (in->failed)
        return fail(err, ERR_UNPROCESSABLE, "its Avro header is damaged or cut short");
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (is_text(codec, codecs[i].name))
            file->codec = &codecs[i];
    if (!file->codec)
        return fail(err, ERR_UNPROCESSABLE, "its codec is none of null, deflate, snappy and zstandard");
    file->schema = avro_schema_parse(arena, schema, err);
    return file->schema;
}

/* A megabyte can hold minutes of work, in records or in empty blocks. */
static bool has_time(const struct avro_file *file, struct error *err)
{
    return !deadline_passed(file->deadline) ||
           fail(err, ERR_OVERLOADED, "the time ran out while it was decoded");
}

static bool read_block(struct avro_file *file, struct error *err)
{
    file->records_left = avro_long(&file->blocks);

    struct bytes data = avro_bytes(&file->blocks);
    if (!bytes_equal(avro_fixed(&file->blocks, AVRO_SYNC_BYTES), file->sync) || file->records_left < 0)
        return fail(err, ERR_UNPROCESSABLE, "an Avro block is damaged or cut short");
    if (file->codec->expand) {
        if (data.length > AVRO_MAX_COMPRESSED_BLOCK_BYTES)
            return fail(err, ERR_UNPROCESSABLE, "a compressed Avro block has more than %zu MB",
                        AVRO_MAX_COMPRESSED_BLOCK_BYTES >> 20);
        buffer_clear(file->block);
        if (!file->codec->expand(data, file->block))
            return file->block->overflowed
                       ? fail(err, ERR_UNPROCESSABLE, "an Avro block expands to more than %zu MB",
                              AVRO_MAX_BLOCK_BYTES >> 20)
                       : fail(err, ERR_UNPROCESSABLE, "its %s data is damaged", file->codec->name);
        data = buffer_bytes(file->block);
    }
    file->records = avro_input_of(data);
    file->ends_in_small_block = data.length < LEAST_FULL_BLOCK_BYTES;
    file->expanded_bytes += data.length;
    return file->expanded_bytes <= AVRO_MAX_EXPANDED_BYTES ||
           fail(err, ERR_UNPROCESSABLE, "it expands to more than %zu MB", AVRO_MAX_EXPANDED_BYTES >> 20);
}

struct avro_input *avro_file_next(struct avro_file *file, struct error *err)
{
    struct avro_input *records = &file->records;

    while (!records->failed && !file->records_left && records->at == records->end)
        if (file->blocks.at == file->blocks.end || !has_time(file, err) || !read_block(file, err))
            return NULL;
    if (!has_time(file, err))
        return NULL;
    /* Bytes beyond a block's last record mean that its count is wrong. */
    if (file->records_left-- > 0 && avro_begin(records, file->schema) == file->schema)
        return records;
    error_set(err, ERR_UNPROCESSABLE, "a record is damaged, or has a field of the wrong type");
    return NULL;
}
