/*
 * Outbound HTTP and HTTPS. It contacts the URL's host and no other: it follows no redirect and uses no proxy.
 * The process must ignore SIGPIPE.
 */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "http/client_endpoint.h"

/* A pool of kept-alive connections, shared by threads. One per peer, so that a slow peer starves no other. */
struct client;

/* Opens nothing. Requests beyond `max_requests` at once wait their turn. */
struct client *client_new(size_t max_requests);
void client_free(struct client *client);

/* The same, freed with the arena. */
struct client *client_in(struct arena *arena, size_t max_requests);

struct client_header {
    const char *name;
    const char *value;
};

struct client_request {
    const char *method;
    const char *url; /* sent as it is, so already percent-encoded */
    const struct client_header *headers;
    size_t header_count;
    struct bytes body;   /* not copied; NULL data means none */
    const char *ca_file; /* NULL means the system's authorities */
    const char *ca_pem;  /* the same as text, which wins */
};

struct client_reply {
    struct buffer *body;       /* receives a 2xx reply; passing its limit is ERR_TOO_LARGE */
    struct buffer *error_body; /* receives any other reply, as far as it fits; may be NULL */
    long status;
    struct arena *header_arena; /* if set, the reply's headers are kept there */
    struct client_header *headers;
    size_t header_count;
};

/* The value of the reply's first header of that name, in any case, or NULL. Needs a `header_arena`. */
const char *client_reply_header(const struct client_reply *reply, const char *name);

/*
 * One attempt, true if a whole reply of any status arrived. Empties the reply's buffers first. A passed
 * deadline is ERR_OVERLOADED and a network fault is ERR_UNAVAILABLE. Only the error's detail names the host.
 */
MUST_CHECK bool client_send(struct client *client, const struct client_request *request,
                            struct client_reply *reply, struct deadline deadline, struct error *err);
