/* Serving the console. Its files are public: all that it shows comes from the APIs, with its user's token. */
#include <string.h>

#include "api/reply.h"
#include "base/digest.h"
#include "console/files.h"
#include "http/encoding.h"

/* With Trusted Types and no policy, the browser refuses to parse any string as markup. */
#define CONTENT_POLICY                                                                                       \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "          \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "      \
    "trusted-types 'none'"

static void release_compressed(void *encoded)
{
    buffer_release(&((struct encoded_beginning *)encoded)->compressed);
}

static bool accepts_gzip(const struct request *req)
{
    struct strings offers = text_split_list(req->arena, http_header(req->http, "Accept-Encoding"));

    for (size_t i = 0; i < offers.count; i++)
        if (encoding_choose(req->arena, offers.items[i]) == ENCODING_GZIP)
            return true;
    return false;
}

/* Never zstd, whose compressor is the larger by far: anybody may ask. */
static bool reply_compressed(struct request *req, struct bytes text)
{
    if (!accepts_gzip(req))
        return reply_text(req, text);

    struct encoded_beginning *encoded = arena_alloc(req->arena, sizeof *encoded);
    *encoded = encoding_begin(ENCODING_GZIP, &text, 1);
    arena_defer(req->arena, release_compressed, encoded);
    req->http->reply.status = 200;
    encoding_reply(req->http, encoded, bytes_of(""));
    return true;
}

static bool reply_file(struct request *req, const char *name, struct error *err)
{
    const struct console_file *file = console_file_named(name);
    struct http_reply *reply = &req->http->reply;

    if (!file)
        return fail(err, ERR_NOT_FOUND, "The console has no such file");

    struct bytes text = bytes_of(file->text);
    const char *tag = arena_printf(req->arena, "W/\"%.16s\"", digest_to_hex(digest_sha256(text)).text);

    http_reply_header(reply, "ETag", tag);
    http_reply_header(reply, "Cache-Control", "no-cache");
    http_reply_header(reply, "Vary", "Accept-Encoding");
    http_reply_header(reply, "Content-Security-Policy", CONTENT_POLICY);
    http_reply_header(reply, "X-Content-Type-Options", "nosniff");
    /* The address holds an issuer's code for a moment. */
    http_reply_header(reply, "Referrer-Policy", "no-referrer");
    if (strstr(http_header(req->http, "If-None-Match") ?: "", tag)) {
        reply->status = 304;
        return true;
    }
    req->content_type = console_file_type(file);
    return reply_compressed(req, text);
}

static bool lead_to_console(struct request *req, struct error *err UNUSED)
{
    const char *base = req->api->catalog->settings->base_path;

    req->http->reply.status = 302;
    http_reply_header(&req->http->reply, "Location", base ? arena_printf(req->arena, "%s/ui/", base) : "ui/");
    return true;
}

/* The page's links are relative, so it needs its last slash. */
static bool get_page(struct request *req, struct error *err)
{
    return text_ends_with(req->http->path, "/") ? reply_file(req, "index.html", err)
                                                : lead_to_console(req, err);
}

static bool get_file(struct request *req, struct error *err)
{
    return reply_file(req, strstr(req->http->path, "ui/") + strlen("ui/"), err);
}

/* clang-format off */
DEFINE_ROUTES(console_routes,
    {"GET", "/", lead_to_console, PUBLIC},
    {"GET", "/ui", get_page, PUBLIC},
    {"GET", "/ui/{file}", get_file, PUBLIC},
    {"GET", "/ui/pages/{file}", get_file, PUBLIC},
);
