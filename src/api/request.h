/* What a handler gets, and the readers of its parts. */
#pragma once

#include "api/api.h"
#include "api/route.h"
#include "catalog/find.h"
#include "catalog/signing.h"

#define TICKET_HEADER "X-Serac-Ticket"

struct request {
    struct api *api;
    struct http_request *http;
    const struct route *route;
    const char *id;
    struct caller caller; /* its id is NULL on a public route */
    struct name name;     /* as far as the path goes */
    struct ticket ticket; /* under RULE_TICKET */
    json_t *body;
    bool reply_is_paid_for;
    const char *content_type;  /* of a reply that is not JSON */
    const char *cache_control; /* NULL means no-store for a reply with a secret */
    const char *credential;    /* for the log: the kind that the reply hands out, if any */

    /* Each attempt has its own. */
    struct call call;
    struct arena *arena;
    struct place place; /* under RULE_IN_PATH */
};

/* Fills in `name` and `body`. */
MUST_CHECK bool request_read(struct request *req, struct allowance *allowance, struct error *err);

/* The decoded, valid name at a parameter such as "{table}". Left alone if the route has no such parameter. */
MUST_CHECK bool request_segment(const struct request *req, const char *parameter, const char **value,
                                struct error *err);

/* Decoded UTF-8. NULL if it is absent or empty. */
MUST_CHECK bool request_query(const struct request *req, const char *name, const char **value,
                              struct error *err);

/* Refuses other parameters: a mistyped filter would pass for one that matches everything. */
MUST_CHECK bool request_query_only(const struct request *req, struct strings known, struct error *err);

/* False if it is absent. */
MUST_CHECK bool request_query_flag(const struct request *req, const char *name, bool *value,
                                   struct error *err);

/* The path of the levels in a JSON field. */
MUST_CHECK bool request_namespace_field(const struct request *req, const json_t *object, const char **path,
                                        struct error *err);

/* A TableIdentifier, in the request's warehouse. */
MUST_CHECK bool request_identifier(const struct request *req, const json_t *object, const char *field,
                                   struct name *name, struct error *err);

/* Whether it is safe to tell this client where to refresh a storage credential. */
bool request_client_refreshes(const struct request *req);

/* Whether a plan of Serac's could make this client damage the table. */
bool request_must_plan_itself(const struct request *req, const struct place *place);
