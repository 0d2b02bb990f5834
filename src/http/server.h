/* An HTTP server with one thread for each connection, so that handlers may block. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "http/listener.h"
#include "http/request.h"

struct http_application {
    void *context;

    /* Sees the headers before any of the body is kept, and may lower `request->body.limit`. */
    bool (*admit)(void *context, struct http_request *request, struct error *err);

    /* Fills in the reply. `err` is already set if `admit` or the server refused the request. */
    void (*answer)(void *context, struct http_request *request, struct error *err);
};

struct http_limits {
    unsigned connections;
    size_t body_bytes;
    int transfer_seconds; /* how far a body or a reply may fall behind the least rate */
    int unsent_bytes;     /* of a reply, in the kernel; 0 leaves that to the kernel */
};

struct http_server;

/* Takes the listener's socket over. */
MUST_CHECK struct http_server *http_server_start(struct listener listener,
                                                 struct http_application application,
                                                 struct http_limits limits, struct error *err);

/* From now on each reply closes its connection, so that clients move to another replica. */
void http_server_shed_connections(struct http_server *server);

/* Stops accepting connections, and waits for requests in progress. False if some outlast the deadline. */
bool http_server_drain(struct http_server *server, struct deadline deadline);

/* NULL is allowed. */
void http_server_free(struct http_server *server);
