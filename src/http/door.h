/*
 * Lets connections in, up to a limit, and cuts those whose clients keep it waiting: soon if their place or
 * their memory is needed, and otherwise after a timeout. It has a thread of its own.
 */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

struct door;
struct visitor;

struct door_rules {
    int socket; /* listening */
    unsigned connections;
    int idle_ms;     /* until the headers of the next request are complete */
    int transfer_ms; /* for a body or a reply that has fallen behind the least rate */

    /* Takes the socket over, even if it fails. After a success, door_enter and door_leave must follow. */
    bool (*welcome)(void *context, int socket, const struct sockaddr *peer, socklen_t length);
    void *context;
};

/* What a connection waits for. */
enum visit {
    VISIT_NEW,       /* its first request */
    VISIT_IDLE,      /* another request */
    VISIT_RECEIVING, /* a body */
    VISIT_REFUSED,   /* the end of a body that is dropped */
    VISIT_SERVED,    /* Serac, so it is never cut */
    VISIT_SENDING,   /* its client to read */
    VISIT_CUT,
};

struct door *door_new(struct door_rules rules);
void door_open(struct door *door);

/* Lets in those that are waiting, then refuses connections. */
void door_shut(struct door *door);

/* Ends the thread, after which `welcome` is not called. */
void door_stop(struct door *door);

/* After door_stop, once all have left. Closes the socket. */
void door_free(struct door *door);

struct visitor *door_enter(struct door *door, int socket);

/* Before the socket is closed. */
void door_leave(struct door *door, struct visitor *visitor);

unsigned door_count(const struct door *door);

/* The places above this are for telling newcomers to come back. */
unsigned door_comfortable_count(const struct door *door);

/* Something has run short, which slow clients may be holding. */
void door_hurry(struct door *door);

/* From the connection's own thread. False if it has been cut, and then its request must not be handled. */
bool visitor_begin(struct visitor *visitor, enum visit visit);
