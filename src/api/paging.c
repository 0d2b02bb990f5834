#include "api/paging.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "api/reply.h"
#include "base/base64.h"

#define DEFAULT_PAGE_SIZE 1000
#define MAX_PAGE_SIZE 10000

bool paging_read_always(const struct request *req, struct page *page, struct error *err)
{
    int64_t size = DEFAULT_PAGE_SIZE;
    struct bytes key = bytes_of("");
    const char *size_text;
    const char *token;

    if (!request_query(req, "pageToken", &token, err) || !request_query(req, "pageSize", &size_text, err))
        return false;
    if (size_text && !text_to_int64(size_text, 1, INT64_MAX, &size))
        return fail(err, ERR_BAD_REQUEST, "Invalid pageSize: it must be a whole number from 1");
    if (token &&
        !(base64_decode(req->arena, token, &key) && strlen(key.data) == key.length && text_is_utf8(key.data)))
        return fail(err, ERR_BAD_REQUEST, "Invalid pageToken: send a next-page-token as it came");
    *page = (struct page){key.data, (size_t)MIN(size, MAX_PAGE_SIZE) + 1};
    return true;
}

bool paging_read(const struct request *req, struct page *page, struct error *err)
{
    *page = PAGE_OF_ALL;
    return !http_query(req->http, "pageToken") || paging_read_always(req, page, err);
}

bool paging_read_numbered(const struct request *req, struct page *page, struct error *err)
{
    return paging_read(req, page, err) &&
           (!*page->after ||
            (isdigit((unsigned char)*page->after) &&
             text_to_int64(page->after, 0, INT64_MAX, &(int64_t){0})) ||
            fail(err, ERR_BAD_REQUEST, "Invalid pageToken: it is from another listing"));
}

struct listing listing_begin(struct request *req, struct page page, const char *field)
{
    struct listing listing = {.page = page, .text = buffer_in(req->arena)};

    buffer_printf(listing.text, "{\"%s\":[", field);
    return listing;
}

/* False for the entry that only tells that more follow. */
static bool start_entry(struct listing *listing, const char *key)
{
    if (++listing->count >= listing->page.size)
        return false;
    if (listing->last_key)
        buffer_add(listing->text, ",");
    listing->last_key = key;
    return true;
}

void listing_add(struct listing *listing, const char *key, json_t *entry)
{
    json_auto_t *owned = entry;

    if (start_entry(listing, key))
        buffer_add_json(listing->text, owned);
}

bool listing_reply(struct request *req, struct listing *listing)
{
    if (listing->count >= listing->page.size)
        buffer_printf(listing->text, "],\"next-page-token\":\"%s\"}",
                      base64_encode(req->arena, bytes_of(listing->last_key)));
    else
        buffer_add(listing->text, "],\"next-page-token\":null}");
    return reply_text(req, buffer_bytes(listing->text));
}

bool listing_reply_entries(struct request *req, struct page page, const char *field, struct entries entries)
{
    struct listing listing = listing_begin(req, page, field);

    for (size_t i = 0; i < entries.count; i++)
        if (start_entry(&listing, entries.items[i].key))
            buffer_add(listing.text, entries.items[i].json);
    return listing_reply(req, &listing);
}
