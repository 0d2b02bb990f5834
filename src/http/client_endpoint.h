/* An HTTP address that an administrator configured, in the one spelling in which it is compared. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct client_endpoint {
    const char *url;       /* the three parts below, without a trailing slash */
    const char *scheme;    /* "http" or "https" */
    const char *authority; /* as in a Host header: in lower case, without a default port */
    const char *path;      /* "" or "/a/b" */
    const char *host;
};

/* Refuses, as ERR_BAD_REQUEST, other schemes, user names, queries and fragments. Never repeats `text`. */
MUST_CHECK bool client_endpoint_parse(struct arena *arena, const char *text, struct client_endpoint *endpoint,
                                      struct error *err);
