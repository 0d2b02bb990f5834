/* Who a token says is calling. */
#pragma once

#include "store/rights.h"

#define PRINCIPAL_MAX_BYTES 512

/* Of a caller who has shown a secret or an issuer's own token, not one of Serac's. */
#define ANY_GENERATION (-1)

struct caller {
    const char *id; /* what grants, and the rows that it owns, record */
    const char *name;
    bool is_admin;
    struct strings groups; /* each is "issuer:group" */
    const char *secret_id; /* that a built-in principal signed in with */
    int64_t generation;
    int64_t session_ends;    /* in seconds since the epoch, after which no token is renewed; 0 means never */
    const char *session_url; /* of the issuer whose `session_seconds` lets it outlast that issuer's token */
    const struct issuer_settings *issuer; /* if the token is that issuer's own */
    const struct caller *engine;          /* that acts for this user */
    const struct rights *rights;          /* set by rights_attach; the administrator has none */
};

/* Serac itself, as in a background job. */
#define CALLER_SERAC ((struct caller){.id = "serac", .name = "serac", .is_admin = true})
#define CALLER_ADMIN ((struct caller){.id = "admin", .name = "admin", .is_admin = true})
