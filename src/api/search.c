#include "store/search.h"

#include <string.h>

#include "api/paging.h"
#include "catalog/list.h"

#define MAX_QUERY_BYTES 1024
#define MAX_WORDS 20

static bool read_words(struct request *req, struct strings *words, struct error *err)
{
    const char *query;
    char *rest;

    if (!request_query(req, "q", &query, err))
        return false;
    if (query && (strlen(query) > MAX_QUERY_BYTES || text_has_control(query)))
        return fail(err, ERR_BAD_REQUEST, "Invalid q: it may have %d bytes, and no control character",
                    MAX_QUERY_BYTES);
    *words = (struct strings){0};
    for (char *word = strtok_r(arena_strdup(req->arena, query ?: ""), " .", &rest); word;
         word = strtok_r(NULL, " .", &rest))
        strings_add(req->arena, words, word);
    return (words->count && words->count <= MAX_WORDS) ||
           fail(err, ERR_BAD_REQUEST, "Invalid q: give a part of a name, in up to %d words", MAX_WORDS);
}

static bool search(struct request *req, struct error *err)
{
    struct strings viewer = catalog_viewer(&req->call, &(struct place){0}, PRIVILEGE_DESCRIBE);
    const char *warehouse;
    struct entries found;
    struct strings words;
    struct page page;

    return request_query_only(req, STRINGS("q", "warehouse", "pageToken", "pageSize"), err) &&
           read_words(req, &words, err) && request_query(req, "warehouse", &warehouse, err) &&
           paging_read_always(req, &page, err) &&
           store_search(call_db(&req->call), words, warehouse, viewer, page, &found, err) &&
           listing_reply_entries(req, page, "objects", found);
}

/* clang-format off */
DEFINE_ROUTES(search_routes,
    {"GET", MANAGEMENT_PATH "/search", search, SIGNED_IN},
);
