/* One incoming request and its reply. All of it lives until the reply has been sent. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#define HTTP_MAX_PARTS 4
#define HTTP_MAX_HEADERS 10

struct http_header {
    const char *name;
    const char *value;
};

/* The body is the parts, end to end. They are borrowed, so that cached bytes need no copy. */
struct http_reply {
    unsigned status;
    struct bytes parts[HTTP_MAX_PARTS];
    size_t part_count;
    struct http_header headers[HTTP_MAX_HEADERS];
    size_t header_count;
};

struct http_request {
    struct arena *arena;
    struct MHD_Connection *connection; /* NULL for Serac's own request, which has no headers or query */
    const char *method;
    const char *path; /* not decoded, and without the query */
    struct buffer body;
    int64_t started_us;
    struct http_reply reply;
    bool ran_short; /* of connections or memory, which slow clients may be holding */
    void *state;    /* the application's */
};

/* NULL if it is absent. */
const char *http_header(const struct http_request *request, const char *name);

/* Still percent-encoded. NULL if it is absent, and "" if it has no value. Letter case does not matter. */
const char *http_query(const struct http_request *request, const char *name);

/* The names in the query, as written. */
struct strings http_query_names(const struct http_request *request);

/* The client's IP address, in network order. */
struct bytes http_peer(const struct http_request *request);

void http_reply_add(struct http_reply *reply, struct bytes part);
void http_reply_header(struct http_reply *reply, const char *name, const char *value);
size_t http_reply_length(const struct http_reply *reply);
