/* An HTTP server on loopback that gives set replies in order, on one connection at a time. */
#pragma once

#include <netinet/in.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "checks.h"

/* A step is the bytes of a reply, or one of these. A reply with "Connection: close" ends its connection. */
#define HANG_UP ""
#define STAY_SILENT "silent"

#define SCRIPT_MAX_STEPS 16

struct script {
    const char *url;
    int port;
    struct buffer requests[SCRIPT_MAX_STEPS]; /* head and body; read those below request_count */
    atomic_int request_count;
    atomic_int connection_count;

    struct strings steps;
    int listener;
    atomic_int connection;
    pthread_t thread;
};

static inline const char *http_reply(int status, const char *body)
{
    return TEXT("HTTP/1.1 %d X\r\nContent-Length: %zu\r\n\r\n%s", status, strlen(body), body);
}

static inline bool script_receive(int connection, struct buffer *request)
{
    char chunk[4096];

    buffer_clear(request);
    for (ssize_t count; (count = recv(connection, chunk, sizeof chunk, 0)) > 0;) {
        buffer_append(request, chunk, (size_t)count);

        const char *text = buffer_text(request), *end = strstr(text, "\r\n\r\n");
        const char *length = strstr(text, "Content-Length:");
        if (end && strlen(end + 4) >= (length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0))
            return true;
    }
    return false;
}

/* Requests beyond the script are counted, and get a 418. */
static inline void script_converse(struct script *script, int connection)
{
    while (script->request_count < SCRIPT_MAX_STEPS &&
           script_receive(connection, &script->requests[script->request_count])) {
        size_t index = (size_t)script->request_count++;
        const char *step = index < script->steps.count ? script->steps.items[index]
                                                       : "HTTP/1.1 418 X\r\nContent-Length: 0\r\n\r\n";

        if (!text_equal(step, STAY_SILENT))
            send(connection, step, strlen(step), MSG_NOSIGNAL);
        if (text_equal(step, HANG_UP) || strstr(step, "Connection: close"))
            return;
    }
}

static inline void *script_serve(void *context)
{
    struct script *script = context;

    for (int connection; (connection = accept(script->listener, NULL, NULL)) >= 0;) {
        script->connection = connection;
        script->connection_count++;
        script_converse(script, connection);
        script->connection = -1;
        close(connection);
    }
    return NULL;
}

/* Breaks the open connection and refuses new ones. */
static inline void script_go_down(struct script *script)
{
    shutdown(script->listener, SHUT_RDWR);
    shutdown(script->connection, SHUT_RDWR);
}

static inline void script_stop(void *context)
{
    struct script *script = context;

    script_go_down(script);
    pthread_join(script->thread, NULL);
    close(script->listener);
    for (size_t i = 0; i < SCRIPT_MAX_STEPS; i++)
        buffer_release(&script->requests[i]);
}

/* Stops when the test ends. */
static inline struct script *script_start(struct strings steps)
{
    struct script *script = arena_alloc(test_arena(), sizeof *script);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;

    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < steps.count; i++)
        strings_add(test_arena(), &script->steps, steps.items[i]);
    KEEP_SEED("replies", text_join(test_arena(), steps, "\x1E"));
    script->connection = -1;
    script->listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(script->listener, (struct sockaddr *)&address, size) == 0 &&
              listen(script->listener, SCRIPT_MAX_STEPS) == 0 &&
              getsockname(script->listener, (struct sockaddr *)&address, &size) == 0);
    script->port = ntohs(address.sin_port);
    script->url = TEXT("http://127.0.0.1:%d", script->port);
    pthread_create(&script->thread, NULL, script_serve, script);
    arena_defer(test_arena(), script_stop, script);
    return script;
}

#define SCRIPT(...) script_start(STRINGS(__VA_ARGS__))

static inline const char *script_request(const struct script *script, int index)
{
    ck_assert_int_gt(script->request_count, index);
    return buffer_text(&script->requests[index]);
}
