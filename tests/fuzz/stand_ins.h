/*
 * The world as a fuzzed Serac sees it: a clock that moves only when it waits or calls a peer, peers that the
 * input speaks for, and no file but the input's. After STAND_IN(NAME), __wrap_NAME replaces NAME.
 */
#pragma once

#include "fuzz.h"
#include "http/client.h"

/* 2027-01-15T08:00:00Z, at the start of each input. */
#define START_MS 1800000000000LL

/* The linker's names for a stand-in and for the function that it replaces. */
#define STAND_IN(name) __typeof__(name) __wrap_##name, __real_##name

struct peer_reply {
    const char *head; /* a status line, and headers; one without a status is a broken connection */
    struct bytes body;
};

/* `url` is as curl would read it. */
struct peer_request {
    const struct client_request *sent;
    const char *scheme;
    const char *host;
    const char *path; /* decoded */
};

struct stand_ins {
    /* May check the request. With no head in its reply, or without it, the script answers. */
    struct peer_reply (*peer)(struct arena *arena, const struct peer_request *request);
    struct input script; /* heads and bodies by turns; after them, every reply is a 418 */
    long last_status;
    struct bytes last_body; /* of the script */

    const char *(*file)(const char *path); /* what is read in place of a path; by default nothing exists */
    const char *secret;                    /* that the log must not have */
};

extern struct stand_ins stand_ins;

void stand_ins_reset(void);

/* The path of a file in memory, which lasts as long as the arena. */
const char *stand_in_file(struct arena *arena, struct bytes content);

/* The value in a head's first line that begins with the name and a colon, or NULL. */
const char *head_value(struct arena *arena, const char *head, const char *name);

/* False if curl would refuse the URL. */
bool peer_request_read(struct arena *arena, const char *url, struct peer_request *request);
