/* Listings in pages. A token is the last key that was sent, so it works on any replica and after changes. */
#pragma once

#include "api/request.h"
#include "store/page.h"

/* Without a pageToken, everything. The page is one longer than was asked for, to tell whether more follow. */
MUST_CHECK bool paging_read(const struct request *req, struct page *page, struct error *err);

/* For a listing whose entries are large: without a pageToken, the first page. */
MUST_CHECK bool paging_read_always(const struct request *req, struct page *page, struct error *err);

/* For a listing whose keys are numbers. */
MUST_CHECK bool paging_read_numbered(const struct request *req, struct page *page, struct error *err);

/* A reply under construction. */
struct listing {
    struct page page;
    struct buffer *text;
    size_t count;
    const char *last_key;
};

struct listing listing_begin(struct request *req, struct page page, const char *field);

/* Takes the entry over. */
void listing_add(struct listing *listing, const char *key, json_t *entry);

bool listing_reply(struct request *req, struct listing *listing);

/* All three steps, for entries that are JSON already. */
bool listing_reply_entries(struct request *req, struct page page, const char *field, struct entries entries);
