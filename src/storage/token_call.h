/*
 * A call to a service that hands out credentials: OAuth, a metadata service, STS. Passing faults are retried.
 * A refusal is ERR_UNAVAILABLE, or ERR_OVERLOADED for throttling. Results live in the arena.
 */
#pragma once

#include "base/text.h"
#include "http/client.h"
#include "storage/renewing.h"

#define FORM_CONTENT_TYPE "application/x-www-form-urlencoded"

struct token_call {
    struct client *client;
    struct client_request request;
    const char *peer;   /* for messages, such as "the metadata service" */
    const char *advice; /* what to check when it fails */
    const char *secret; /* the request's proof; the peer's words are dropped if they have it */
};

/* The body of a 2xx reply, or NULL. */
MUST_CHECK char *token_call_text(const struct token_call *call, struct arena *arena, struct deadline deadline,
                                 struct error *err);

/* The same as a JSON object. */
MUST_CHECK json_t *token_call_json(const struct token_call *call, struct arena *arena,
                                   struct deadline deadline, struct error *err);

/*
 * OAuth's reply: the value is `access_token`, as a JSON string. Without `expires_in` the expiry stays as it
 * was, and must not be 0.
 */
MUST_CHECK bool token_call_oauth(const struct token_call *call, struct arena *arena, struct renewable *token,
                                 struct deadline deadline, struct error *err);

/* For a reply that makes no sense. Always false. */
bool token_call_fail_malformed(const struct token_call *call, struct error *err);

/* A form or a query, from names and values in turn. */
const char *token_form(struct arena *arena, struct strings pairs);

/* A token that the platform keeps in a file, and replaces now and then: so read it for every call. */
MUST_CHECK const char *token_file_read(struct arena *arena, const char *path, struct error *err);
