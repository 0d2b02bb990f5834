#include "storage/sigv4.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/digest.h"
#include "base/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DATE_LENGTH 8

struct sigv4_time sigv4_time_at(int64_t epoch_ms)
{
    time_t seconds = epoch_ms / 1000;
    struct sigv4_time stamp;
    struct tm utc;

    strftime(stamp.text, sizeof stamp.text, "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &utc));
    return stamp;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct sigv4_parameter *a = left;
    const struct sigv4_parameter *b = right;
    int order = strcmp(a->name, b->name);

    return order ? order : strcmp(a->value, b->value);
}

static const char *url_encoded(struct arena *arena, const char *text)
{
    struct buffer *encoded = buffer_in(arena);

    buffer_add_url_encoded(encoded, text, "");
    return buffer_text(encoded);
}

const char *sigv4_query(struct arena *arena, const struct sigv4_parameter *parameters, size_t count)
{
    struct sigv4_parameter *sorted = arena_array(arena, struct sigv4_parameter, count);
    struct buffer *query = buffer_in(arena);

    for (size_t i = 0; i < count; i++) {
        sorted[i].name = url_encoded(arena, parameters[i].name);
        sorted[i].value = url_encoded(arena, parameters[i].value);
    }
    qsort(sorted, count, sizeof *sorted, compare_pairs);
    for (size_t i = 0; i < count; i++)
        buffer_printf(query, "%s%s=%s", i ? "&" : "", sorted[i].name, sorted[i].value);
    return buffer_text(query);
}

/* The name in lower case, and the value trimmed, with each run of blanks as one space. */
static struct sigv4_parameter canonical_header(struct arena *arena, struct client_header header)
{
    char *value = arena_alloc(arena, strlen(header.value) + 1);
    size_t length = 0;

    for (const char *c = header.value; *c; c++) {
        if (!isblank((unsigned char)*c))
            value[length++] = *c;
        else if (length > 0 && c[1] && !isblank((unsigned char)c[1]))
            value[length++] = ' ';
    }
    return (struct sigv4_parameter){text_lower(arena, header.name), value};
}

/* Also writes the names of the signed headers. */
static struct digest hash_request(struct arena *arena, const struct sigv4_request *request,
                                  struct buffer *names)
{
    struct sigv4_parameter *headers = arena_array(arena, struct sigv4_parameter, request->header_count);
    BUFFER_AUTO canonical = {0};

    for (size_t i = 0; i < request->header_count; i++)
        headers[i] = canonical_header(arena, request->headers[i]);
    qsort(headers, request->header_count, sizeof *headers, compare_pairs);

    buffer_printf(&canonical, "%s\n%s\n%s\n", request->method, request->path, request->query);
    for (size_t i = 0; i < request->header_count; i++) {
        buffer_printf(&canonical, "%s:%s\n", headers[i].name, headers[i].value);
        buffer_printf(names, "%s%s", i ? ";" : "", headers[i].name);
    }
    buffer_printf(&canonical, "\n%s\n%s", buffer_text(names), request->payload_hash);
    return digest_sha256(buffer_bytes(&canonical));
}

/* Deriving it costs four times what the signature does, and a connection nearly always needs the same one. */
static struct digest signing_key(struct arena *arena, const char *secret, const struct sigv4_request *request,
                                 const char *scope)
{
    static _Thread_local struct digest last_source, last_key;
    struct digest source = digest_sha256(bytes_of(arena_printf(arena, "%s\n%s", scope, secret)));
    const char *chain[] = {request->region, request->service, "aws4_request"};

    if (digest_equal(source, last_source))
        return last_key;
    last_source = source;
    last_key = digest_hmac(bytes_of(arena_printf(arena, "AWS4%s", secret)),
                           (struct bytes){request->time.text, DATE_LENGTH});
    for (size_t i = 0; i < COUNT_OF(chain); i++)
        last_key = digest_hmac(digest_bytes(&last_key), bytes_of(chain[i]));
    return last_key;
}

const char *sigv4_authorization(struct arena *arena, struct sigv4_key key,
                                const struct sigv4_request *request)
{
    BUFFER_AUTO names = {0};
    struct digest_hex hash = digest_to_hex(hash_request(arena, request, &names));
    const char *scope = arena_printf(arena, "%.*s/%s/%s/aws4_request", DATE_LENGTH, request->time.text,
                                     request->region, request->service);
    const char *text = arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", request->time.text, scope, hash.text);
    struct digest day_key = signing_key(arena, key.secret, request, scope);
    struct digest_hex signature = digest_to_hex(digest_hmac(digest_bytes(&day_key), bytes_of(text)));

    return arena_printf(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", key.id, scope,
                        buffer_text(&names), signature.text);
}
