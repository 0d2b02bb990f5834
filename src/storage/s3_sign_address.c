/* What a URI that an engine wants signed refers to. */
#include <string.h>

#include "storage/s3_sign.h"

#define MAX_URI_BYTES 16384
#define MAX_PARAMETERS 16

static bool read_parameters(struct arena *arena, const char *query, struct s3_address *address,
                            struct error *err)
{
    struct strings pairs = text_split(arena, query, '&');

    if (pairs.count > MAX_PARAMETERS)
        return refuse_to_sign(err, "it has more than %d query parameters", MAX_PARAMETERS);
    address->parameters = arena_array(arena, struct sigv4_parameter, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        const char *pair = pairs.items[i];
        const char *equals = strchrnul(pair, '=');
        const char *name = text_url_decode(arena, arena_strndup(arena, pair, (size_t)(equals - pair)), true);
        const char *value = text_url_decode(arena, *equals ? equals + 1 : "", true);

        if (!name || !value)
            return refuse_to_sign(err, "its query has a malformed escape");
        if (s3_address_parameter(address, name))
            return refuse_to_sign(err, "query parameter '%.80s' is repeated", name);
        address->parameters[address->parameter_count++] = (struct sigv4_parameter){name, value};
    }
    return true;
}

/* Sets `bucket` if the host names one. */
static bool match_host(const struct s3_storage *s3, struct arena *arena, const char *authority,
                       struct s3_address *address)
{
    if (text_equal(address->host, authority))
        return true;

    /* A store that knows no virtual hosts would take the key's first segment for the bucket. */
    if (s3->path_style || !text_ends_with(address->host, authority))
        return false;

    size_t length = strlen(address->host) - strlen(authority) - 1;
    if (address->host[length] != '.')
        return false;
    address->bucket = arena_strndup(arena, address->host, length);
    return true;
}

static bool read_origin(const struct s3_storage *s3, struct arena *arena, const char *origin,
                        const struct client_endpoint *store, struct s3_address *address, struct error *err)
{
    struct client_endpoint asked;
    struct error malformed = {0};

    if (!client_endpoint_parse(arena, origin, &asked, &malformed))
        return refuse_to_sign(err, "its URI does not begin with an HTTP host");
    address->scheme = asked.scheme;
    address->host = asked.authority;

    /* Left to themselves, the SDKs reach this one region by an older name. */
    bool has_global_name = !s3->client_endpoint.url && text_equal(s3->region, "us-east-1");
    return (text_equal(asked.scheme, store->scheme) &&
            (match_host(s3, arena, store->authority, address) ||
             (has_global_name && match_host(s3, arena, "s3.amazonaws.com", address)))) ||
           refuse_to_sign(err, "%.300s is not the warehouse's store, which engines reach at %s", asked.url,
                          store->url);
}

static bool read_path(struct arena *arena, const char *path, const struct client_endpoint *store,
                      struct s3_address *address, struct error *err)
{
    struct buffer *encoded = buffer_in(arena);

    if (!text_starts_with(path, store->path) || path[strlen(store->path)] != '/')
        return refuse_to_sign(err, "its URI names no bucket or key");

    const char *rest = path + strlen(store->path) + 1;
    address->base_path = store->path;
    buffer_add(encoded, store->path);
    if (!address->bucket) {
        const char *end = strchrnul(rest, '/');

        address->bucket = arena_strndup(arena, rest, (size_t)(end - rest));
        buffer_printf(encoded, "/%s", address->bucket);
        rest = *end ? end + 1 : NULL;
    }
    address->key = rest ? text_url_decode(arena, rest, false) : "";
    if (!address->key)
        return refuse_to_sign(err, "its path has a malformed escape");
    if (rest)
        buffer_add(encoded, "/");
    buffer_add_url_encoded(encoded, address->key, "/");
    address->path = buffer_text(encoded);
    return true;
}

bool s3_address_parse(const struct s3_storage *s3, struct arena *arena, const char *uri,
                      struct s3_address *address, struct error *err)
{
    struct client_endpoint store = s3->client_endpoint.url ? s3->client_endpoint : s3->endpoint;
    const char *separator = strstr(uri, "://");

    *address = (struct s3_address){0};
    if (strlen(uri) > MAX_URI_BYTES)
        return refuse_to_sign(err, "its URI is longer than %d bytes", MAX_URI_BYTES);
    if (!separator || text_has_control(uri) || strchr(uri, '#'))
        return refuse_to_sign(err, "its URI is not absolute, or has a fragment or a control character");

    const char *host = separator + strlen("://");
    const char *path = host + strcspn(host, "/?");
    const char *query = strchrnul(path, '?');
    return read_origin(s3, arena, arena_strndup(arena, uri, (size_t)(path - uri)), &store, address, err) &&
           read_path(arena, *path == '/' ? arena_strndup(arena, path, (size_t)(query - path)) : "/", &store,
                     address, err) &&
           read_parameters(arena, *query ? query + 1 : NULL, address, err);
}

const char *s3_address_parameter(const struct s3_address *address, const char *name)
{
    for (size_t i = 0; i < address->parameter_count; i++)
        if (text_equal(address->parameters[i].name, name))
            return address->parameters[i].value;
    return NULL;
}
