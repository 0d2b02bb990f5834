/* The route table. Each resource's file has its own rows. */
#pragma once

#include <stdio.h>

#include "auth/access.h"

struct request;

enum rule_kind {
    RULE_UNSTATED,
    RULE_PUBLIC,
    RULE_TICKET,       /* in place of a token, a ticket that the sign route gave */
    RULE_IN_PATH,      /* the dispatcher checks it on the object that the path names */
    RULE_BY_OPERATION, /* the object is named elsewhere, or must be read in turn; skipping the check is a 500
                        */
};

struct rule {
    enum rule_kind kind;
    enum privilege privilege;
    enum level level;
};

/* The level of a rule whose object may be of any kind. */
#define ON_NAMED_OBJECT (ON_TABLE + 1)

/* clang-format off */
#define PUBLIC {RULE_PUBLIC, 0, 0}
#define TICKET {RULE_TICKET, 0, 0}
#define SIGNED_IN {RULE_IN_PATH, PRIVILEGE_SEE, ON_SERVER}
#define NEEDS(privilege, level) {RULE_IN_PATH, PRIVILEGE_##privilege, ON_##level}
#define CHECKS(privilege, level) {RULE_BY_OPERATION, PRIVILEGE_##privilege, ON_##level}
/* clang-format on */

enum route_flag {
    ROUTE_JSON = 1 << 0,    /* its body is a JSON object */
    ROUTE_CHANGES = 1 << 1, /* never answered 503, after which old engines delete their files */
    ROUTE_KEYED = 1 << 2,   /* heeds Idempotency-Key */
    ROUTE_VIEW = 1 << 3,
    ROUTE_PROBE = 1 << 4,            /* also on the health port, and exempt from limits */
    ROUTE_MAY_BE_EMPTY = 1 << 5,     /* no body means {} */
    ROUTE_OAUTH = 1 << 6,            /* its errors have OAuth's shape */
    ROUTE_SECRET = 1 << 7,           /* its reply must not be cached */
    ROUTE_HEALTH_PORT_ONLY = 1 << 8, /* but in dev mode, which has no such port */
    ROUTE_FUNCTION = 1 << 9,

    ROUTE_EDITS = ROUTE_JSON | ROUTE_CHANGES,
    ROUTE_DELETES = ROUTE_CHANGES | ROUTE_KEYED,
    ROUTE_COMMITS = ROUTE_JSON | ROUTE_CHANGES | ROUTE_KEYED,
};

struct route {
    const char *method;
    const char *path;
    bool (*handle)(struct request *req, struct error *err);
    struct rule rule;
    unsigned flags;

    /* Answers a repeated request from what the first one remembered. NULL if that was the reply itself. */
    bool (*replay)(struct request *req, const json_t *remembered, struct error *err);
};

struct routes {
    const struct route *items;
    size_t count;
};

#define DEFINE_ROUTES(name, ...)                                                                             \
    static const struct route name##_rows[] = {__VA_ARGS__};                                                 \
    const struct routes name = {name##_rows, COUNT_OF(name##_rows)}

#define NAMESPACES_PATH "/v1/{prefix}/namespaces"
#define NAMESPACE_PATH NAMESPACES_PATH "/{namespace}"
#define TABLE_PATH NAMESPACE_PATH "/tables/{table}"
#define VIEW_PATH NAMESPACE_PATH "/views/{view}"
#define MANAGEMENT_PATH "/management/v1"
#define WAREHOUSE_PATH MANAGEMENT_PATH "/warehouses/{warehouse}"
#define MANAGED_NAMESPACE WAREHOUSE_PATH "/namespaces/{namespace}"
#define MANAGED_TABLE MANAGED_NAMESPACE "/tables/{table}"
#define MANAGED_VIEW MANAGED_NAMESPACE "/views/{view}"
#define MANAGED_FUNCTION MANAGED_NAMESPACE "/functions/{function}"
#define JOB_PATH MANAGEMENT_PATH "/jobs/{id}"

extern const struct routes config_routes, namespace_routes, table_routes, commit_routes, warehouse_routes,
    job_routes, health_routes, token_routes, principal_routes, role_routes, grant_routes, event_routes,
    monitoring_routes, signing_routes, table_health_routes, plan_routes, function_routes, undo_routes,
    protection_routes, policy_routes, worker_routes, search_routes, sign_in_routes, console_routes;

/* The row at this index of the whole table; NULL past the last. */
const struct route *route_at(size_t index);

/* Among those that have all of `flags`. */
const struct route *route_find(const char *method, const char *path, unsigned flags);

/* The methods that the path has, as an Allow header; "" if it has none. */
const char *route_methods(struct arena *arena, const char *path, unsigned flags);

/* Of the object that its path or body names below a namespace. */
enum metadata_kind route_object_kind(const struct route *route);

/* Fails if a route states no access rule. */
MUST_CHECK bool routes_check(struct error *err);

void routes_print(FILE *out);
