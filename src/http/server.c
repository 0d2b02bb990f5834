#include "http/server.h"

#include <limits.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "http/door.h"
#include "http/tls.h"

#define STACK_BYTES ((size_t)512 << 10)

/* Java does not resend a POST on a broken socket, so clients must give up an idle connection first. */
#define IDLE_SECONDS 120U
#define ADVERTISED_KEEP_ALIVE "timeout=60"

/* Up to this size, one write of a joined reply beats separate writes of its head and parts. */
#define JOINED_REPLY_BYTES ((size_t)64 << 10)

/* A refused body up to this size is read and dropped, which keeps the connection usable. */
#define SKIPPED_BODY_BYTES ((int64_t)1 << 20)
#define LINGER_MS 5000

/* While stopping, an open connection has this long for a request that is already on its way. */
#define QUIET_MS 250

/* All bodies being received or handled may together be this many times the limit on one. */
#define BODY_BUDGET_FACTOR 4
#define ALWAYS_ALLOWED_BYTES ((size_t)64 << 10)

struct http_server {
    struct MHD_Daemon *daemon;
    struct http_application application;
    struct http_limits limits;
    struct door *door;
    atomic_uint exchanges;
    atomic_uint refused_exchanges; /* of those, by their headers */
    atomic_size_t body_bytes;
    atomic_bool draining;
};

struct exchange {
    struct http_request request;
    struct visitor *visitor;
    struct error refusal;
    size_t charged_bytes;
    struct deadline skip_until;
    bool refused_early;
    bool body_unread;
};

static struct MHD_Response *make_response(struct http_request *request)
{
    const struct http_reply *reply = &request->reply;
    size_t length = http_reply_length(reply);
    struct MHD_IoVec parts[HTTP_MAX_PARTS];

    if (length <= JOINED_REPLY_BYTES) {
        char *joined = memory_resize(NULL, length + 1);
        char *end = joined;

        for (size_t i = 0; i < reply->part_count; i++)
            end = mempcpy(end, reply->parts[i].data, reply->parts[i].length);
        return MHD_create_response_from_buffer(length, joined, MHD_RESPMEM_MUST_FREE);
    }
    for (size_t i = 0; i < reply->part_count; i++)
        parts[i] = (struct MHD_IoVec){reply->parts[i].data, reply->parts[i].length};
    return MHD_create_response_from_iovec(parts, (unsigned)reply->part_count, NULL, NULL);
}

static enum MHD_Result respond(struct http_server *server, struct exchange *exchange)
{
    struct http_request *request = &exchange->request;
    const struct http_reply *reply = &request->reply;

    if (!visitor_begin(exchange->visitor, VISIT_SERVED))
        return MHD_NO;
    server->application.answer(server->application.context, request, &exchange->refusal);
    if (request->ran_short)
        door_hurry(server->door);

    struct MHD_Response *response = memory_require(make_response(request));
    bool crowded = door_count(server->door) > door_comfortable_count(server->door);

    for (size_t i = 0; i < reply->header_count; i++)
        MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    if (server->draining || crowded || exchange->body_unread)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    else
        MHD_add_response_header(response, MHD_HTTP_HEADER_KEEP_ALIVE, ADVERTISED_KEEP_ALIVE);

    enum MHD_Result queued = MHD_queue_response(request->connection, reply->status, response);
    MHD_destroy_response(response);
    visitor_begin(exchange->visitor, VISIT_SENDING);
    return queued;
}

static void refuse_size(struct exchange *exchange)
{
    error_set(&exchange->refusal, ERR_TOO_LARGE, "The request body is larger than the limit of %zu bytes",
              exchange->request.body.limit);
}

static enum MHD_Result begin(struct http_server *server, struct exchange *exchange)
{
    struct http_request *request = &exchange->request;
    const char *declared = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    int64_t length = 0;

    if (declared && !text_to_int64(declared, 0, INT64_MAX, &length))
        length = INT64_MAX;
    if (server->application.admit(server->application.context, request, &exchange->refusal) &&
        (uint64_t)length > request->body.limit)
        refuse_size(exchange);

    bool is_full =
        (int)(server->exchanges - server->refused_exchanges) > (int)door_comfortable_count(server->door);
    request->ran_short = is_full;
    if (is_full)
        error_set(&exchange->refusal, ERR_OVERLOADED, "Too many connections have a request in progress");
    if (exchange->refusal.kind) {
        server->refused_exchanges++;
        exchange->refused_early = true;
        exchange->skip_until = deadline_in_ms(LINGER_MS);
        exchange->body_unread = length > (is_full ? 0 : SKIPPED_BODY_BYTES);
    }
    if (exchange->body_unread)
        return respond(server, exchange);
    if (length || http_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        visitor_begin(exchange->visitor, exchange->refused_early ? VISIT_REFUSED : VISIT_RECEIVING);
    return MHD_YES;
}

/* The library cannot answer in the middle of a body, so the rest of a refused one is dropped, for a while. */
static enum MHD_Result receive(struct http_server *server, struct exchange *exchange, struct bytes chunk)
{
    struct buffer *body = &exchange->request.body;

    if (exchange->refusal.kind)
        return deadline_passed(exchange->skip_until) ? MHD_NO : MHD_YES;
    buffer_append(body, chunk.data, chunk.length);
    exchange->charged_bytes += chunk.length;
    server->body_bytes += chunk.length;
    if (body->overflowed)
        refuse_size(exchange);
    else if (body->length > ALWAYS_ALLOWED_BYTES &&
             server->body_bytes > BODY_BUDGET_FACTOR * server->limits.body_bytes)
        error_set(&exchange->refusal, ERR_OVERLOADED, "Too many large requests are in progress");
    if (exchange->refusal.kind) {
        buffer_release(body);
        if (exchange->refusal.kind == ERR_OVERLOADED)
            door_hurry(server->door);
        server->body_bytes -= exchange->charged_bytes;
        exchange->charged_bytes = 0;
        exchange->skip_until = deadline_in_ms(LINGER_MS);
    }
    return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version UNUSED, const char *data,
                                  size_t *data_length, void **state)
{
    struct http_server *server = context;
    struct exchange *exchange = *state;

    if (!exchange) {
        struct visitor *visitor =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

        if (!visitor_begin(visitor, VISIT_SERVED))
            return MHD_NO;

        struct arena *arena = arena_new();

        server->exchanges++;
        *state = exchange = arena_alloc(arena, sizeof *exchange);
        exchange->visitor = visitor;
        exchange->request = (struct http_request){.arena = arena,
                                                  .connection = connection,
                                                  .method = method,
                                                  .path = path,
                                                  .body.limit = server->limits.body_bytes,
                                                  .started_us = clock_monotonic_us()};
        return begin(server, exchange);
    }

    struct bytes chunk = {data, *data_length};
    *data_length = 0;
    return chunk.length ? receive(server, exchange, chunk) : respond(server, exchange);
}

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* Closing with unread input resets the connection, and a client still sending would lose the reply. */
static void linger(struct MHD_Connection *connection)
{
    struct pollfd client = {.fd = socket_of(connection), .events = POLLIN};
    struct deadline deadline = deadline_in_ms(LINGER_MS);
    char dropped[16384];

    while (!deadline_passed(deadline) && poll(&client, 1, deadline_left_ms(deadline)) > 0 &&
           recv(client.fd, dropped, sizeof dropped, MSG_TRUNC) > 0)
        continue;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    struct http_server *server = context;
    struct exchange *exchange = *state;

    if (!exchange)
        return;
    visitor_begin(exchange->visitor, exchange->body_unread ? VISIT_REFUSED : VISIT_IDLE);
    if (exchange->body_unread && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(connection);
    if (exchange->refused_early)
        server->refused_exchanges--;
    server->body_bytes -= exchange->charged_bytes;
    buffer_release(&exchange->request.body);
    arena_free(exchange->request.arena);
    *state = NULL;
    server->exchanges--;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **visitor,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *visitor = door_enter(server->door, socket_of(connection));
    else
        door_leave(server->door, *visitor);
}

static bool welcome(void *context, int socket, const struct sockaddr *peer, socklen_t length)
{
    const struct http_server *server = context;

    return MHD_add_connection(server->daemon, socket, peer, length) == MHD_YES;
}

/* The library would decode %2F before the path is split, and cut the path at %00. */
static size_t leave_encoded(void *context UNUSED, struct MHD_Connection *connection UNUSED, char *text)
{
    return strlen(text);
}

struct http_server *http_server_start(struct listener listener, struct http_application application,
                                      struct http_limits limits, struct error *err)
{
    struct http_server *server = memory_zeroed(sizeof *server);
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, (void *)tls_present_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA"},
        {MHD_OPTION_END}};
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_NO_LISTEN_SOCKET;

    server->application = application;
    server->limits = limits;
    server->door = door_new((struct door_rules){listener.socket, limits.connections, IDLE_SECONDS * 1000,
                                                limits.transfer_seconds * 1000, welcome, server});
    if (limits.unsent_bytes)
        setsockopt(listener.socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &limits.unsent_bytes, sizeof(int));
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        listener.uses_tls ? flags | MHD_USE_TLS : flags, 0, NULL, NULL,
        on_request, server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX, /* the door keeps to ours */
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,
        MHD_OPTION_ARRAY, listener.uses_tls ? tls_options : &tls_options[COUNT_OF(tls_options) - 1],
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon) {
        door_open(server->door);
        return server;
    }
    door_free(server->door);
    error_set(err, ERR_INTERNAL, "Cannot start the HTTP server on port %u", listener.port);
    free(server);
    return NULL;
}

void http_server_shed_connections(struct http_server *server)
{
    server->draining = true;
}

bool http_server_drain(struct http_server *server, struct deadline deadline)
{
    struct deadline quiet = deadline_in_ms(QUIET_MS);

    server->draining = true;
    door_shut(server->door);
    do
        deadline_back_off(deadline, 20);
    while ((server->exchanges || (door_count(server->door) && !deadline_passed(quiet))) &&
           !deadline_passed(deadline));
    return !server->exchanges;
}

void http_server_free(struct http_server *server)
{
    if (!server)
        return;
    door_stop(server->door);
    MHD_stop_daemon(server->daemon);
    door_free(server->door);
    free(server);
}
