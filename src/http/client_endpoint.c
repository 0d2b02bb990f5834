#include "http/client_endpoint.h"

#include <curl/curl.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* NULL if the URL has no such part. */
static char *url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;

    if (curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT) == CURLUE_OK)
        arena_defer(arena, curl_free, text);
    return text;
}

static void release_url(void *url)
{
    curl_url_cleanup(url);
}

bool client_endpoint_parse(struct arena *arena, const char *text, struct client_endpoint *endpoint,
                           struct error *err)
{
    CURLU *url = memory_require(curl_url());

    arena_defer(arena, release_url, url);
    if (strncasecmp(text, "http://", strlen("http://")) != 0 &&
        strncasecmp(text, "https://", strlen("https://")) != 0)
        return fail(err, ERR_BAD_REQUEST, "the URL must begin with http:// or https://");
    if (strchr(text, '@'))
        return fail(err, ERR_BAD_REQUEST, "the URL must not hold a user name or a password");
    if (strpbrk(text, "?#"))
        return fail(err, ERR_BAD_REQUEST, "the URL must not have a query or a fragment");

    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, 0);
    if (code != CURLUE_OK)
        return fail(err, ERR_BAD_REQUEST, "the URL is not valid (%s)", curl_url_strerror(code));

    const char *host = text_lower(arena, memory_require(url_part(arena, url, CURLUPART_HOST)));
    /* curl has decoded the host's percent-escapes, which may stand for any bytes. */
    if (!text_is_utf8(host))
        return fail(err, ERR_BAD_REQUEST, "the URL's host is not valid UTF-8");

    char *path = memory_require(url_part(arena, url, CURLUPART_PATH));
    const char *port = url_part(arena, url, CURLUPART_PORT);
    for (size_t length = strlen(path); length > 0 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';

    endpoint->scheme = url_part(arena, url, CURLUPART_SCHEME);
    endpoint->host = host;
    endpoint->authority = port ? arena_printf(arena, "%s:%s", host, port) : host;
    endpoint->path = path;
    endpoint->url = arena_printf(arena, "%s://%s%s", endpoint->scheme, endpoint->authority, path);
    return true;
}
