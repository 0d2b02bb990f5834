/* All that decides what one principal may do, as of one access epoch. */
#pragma once

#include "base/buffer.h"
#include "store/query.h"

#define SERVER_ID "00000000-0000-0000-0000-000000000000"

/* An object's id, and the first letter of a privilege. */
#define GRANT_BYTES 37

struct rights {
    bool has_row;
    bool disabled;
    int64_t generation;
    bool trusted_engine;
    const char *user_issuer;
    struct strings secrets;  /* each is an id, then perhaps a space and its expiry in milliseconds */
    struct strings subjects; /* its id, then '@' and the name of each role */
    struct bytes grants;     /* sorted */
};

/* ERR_STALE if the epoch has moved on. */
MUST_CHECK bool store_get_rights(struct db db, const char *epoch, const char *principal_id,
                                 struct strings groups, struct rights *rights, struct error *err);

/* Whether these subjects hold or own anything in a warehouse or a namespace. */
MUST_CHECK bool store_has_path(struct db db, struct strings subjects, const char *object_id, bool *found,
                               struct error *err);
