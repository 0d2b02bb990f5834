/* What a caller is told about reaching a table's files: settings, and a credential for its privilege. */
#pragma once

#include "catalog/warehouse.h"

/* JSON text, made once and kept while its credential is young. */
struct delegation {
    struct bytes reply_tail;  /* `,"config":{...},"storage-credentials":[...]}` */
    struct bytes credentials; /* the end of that, from `"storage-credentials"` on */
    char tag[17];             /* differs when the text does */
    const char *access;       /* "read" or "write"; NULL without a credential */
    json_t *credential;       /* its config, or NULL */
    bool signs;               /* it points the client at the table's /sign route */
};

struct client_traits {
    bool prefers_signing; /* matters where the warehouse vends: one that signs does so for every client */
    bool refreshes;       /* it can be told where to get the next credential */
    const char *planning_mode; /* what to tell it; may be NULL */
};

#define PLAIN_CLIENT ((struct client_traits){.refreshes = true})

MUST_CHECK const struct delegation *delegation_for(struct call *call, const struct place *place,
                                                   const struct warehouse *warehouse,
                                                   struct client_traits client, struct error *err);

bool delegation_reaches_files(const struct call *call, const struct place *place);

/*
 * The table that a refresh or a signature is for, with the caller's privilege checked. An id, which may be
 * NULL, wins over the name. It can be one that the caller has staged, or a dropped one that the caller could
 * manage.
 */
MUST_CHECK bool delegation_find_table(struct call *call, struct name name, const char *table_id,
                                      struct place *place, struct error *err);
