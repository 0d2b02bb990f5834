#include "http/encoding.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/gzip.h"
#include "base/memory.h"

#define ZSTD_LEVEL 1

/* A quarter of the default saves memory in both ends, and metadata repeats itself at short range. */
#define ZSTD_WINDOW_LOG 17

static const char *const names[ENCODING_COUNT] = {"identity", "gzip", "zstd"};

const char *encoding_name(enum encoding encoding)
{
    return names[encoding];
}

enum encoding encoding_choose(struct arena *arena, const char *accepted)
{
    struct strings offers = text_split_list(arena, accepted ? text_lower(arena, accepted) : NULL);
    enum encoding best = ENCODING_NONE;
    double best_weight = 0;

    for (size_t i = 0; i < offers.count; i++) {
        const char *offer = offers.items[i];
        const char *name = arena_strndup(arena, offer, strcspn(offer, "; \t"));
        const char *stated = strstr(offer, "q=");
        double weight = stated ? strtod(stated + strlen("q="), NULL) : 1;

        for (enum encoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
            if (text_equal(name, names[encoding]) && weight > 0 &&
                (weight > best_weight || (weight == best_weight && encoding > best))) {
                best = encoding;
                best_weight = weight;
            }
    }
    return best;
}

/* Whole blocks of a frame that has no checksum and states no size, so that any block may come next. */
static void zstd_begin(const struct bytes *parts, size_t count, struct buffer *out)
{
    ZSTD_CCtx *context = memory_require(ZSTD_createCCtx());
    char chunk[16384];

    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, ZSTD_WINDOW_LOG);
    for (size_t i = 0; i < count; i++) {
        ZSTD_inBuffer in = {parts[i].data, parts[i].length};
        size_t unflushed;

        do {
            ZSTD_outBuffer room = {chunk, sizeof chunk};

            unflushed = ZSTD_compressStream2(context, &room, &in, ZSTD_e_flush);
            if (ZSTD_isError(unflushed))
                abort();
            buffer_append(out, chunk, room.pos);
        } while (unflushed);
    }
    ZSTD_freeCCtx(context);
}

static uint32_t crc_after(uint32_t crc, struct bytes more)
{
    return (uint32_t)crc32_z(crc, (const unsigned char *)more.data, more.length);
}

struct encoded_beginning encoding_begin(enum encoding encoding, const struct bytes *parts, size_t count)
{
    struct encoded_beginning beginning = {encoding};

    if (encoding == ENCODING_ZSTD) {
        zstd_begin(parts, count, &beginning.compressed);
        return beginning;
    }
    gzip_begin(parts, count, &beginning.compressed);
    for (size_t i = 0; i < count; i++) {
        beginning.plain_crc = crc_after(beginning.plain_crc, parts[i]);
        beginning.plain_length += (uint32_t)parts[i].length;
    }
    return beginning;
}

static struct bytes little_endian(struct arena *arena, uint64_t value, size_t length)
{
    char *bytes = arena_alloc(arena, length);

    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)(value >> (8 * i));
    return (struct bytes){bytes, length};
}

/* RFC 8878, 3.1.1.2; RFC 1951, 3.2.4; RFC 1952, 2.3. In each block header, the lowest bit marks the last. */
void encoding_reply(struct http_request *request, const struct encoded_beginning *beginning,
                    struct bytes ending)
{
    struct http_reply *reply = &request->reply;
    struct arena *arena = request->arena;
    uint64_t length = ending.length;

    http_reply_header(reply, "Content-Encoding", names[beginning->encoding]);
    http_reply_add(reply, buffer_bytes(&beginning->compressed));
    if (beginning->encoding == ENCODING_ZSTD) {
        http_reply_add(reply, little_endian(arena, 1 | length << 3, 3));
        http_reply_add(reply, ending);
        return;
    }

    uint64_t total = beginning->plain_length + length;
    http_reply_add(reply, little_endian(arena, 1 | length << 8 | ~length << 24, 5));
    http_reply_add(reply, ending);
    http_reply_add(reply, little_endian(arena, crc_after(beginning->plain_crc, ending) | total << 32, 8));
}
