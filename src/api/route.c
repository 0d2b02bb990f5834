#include "api/route.h"

#include "http/pattern.h"

static const struct routes *const resources[] = {
    &table_routes,        &commit_routes,   &signing_routes,   &plan_routes,       &namespace_routes,
    &config_routes,       &health_routes,   &warehouse_routes, &job_routes,        &token_routes,
    &principal_routes,    &role_routes,     &grant_routes,     &event_routes,      &monitoring_routes,
    &table_health_routes, &function_routes, &undo_routes,      &protection_routes, &policy_routes,
    &worker_routes,       &search_routes,   &sign_in_routes,   &console_routes,
};

const struct route *route_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(resources); index -= resources[i++]->count)
        if (index < resources[i]->count)
            return &resources[i]->items[index];
    return NULL;
}

static bool serves(const struct route *route, const char *path, unsigned flags)
{
    return (route->flags & flags) == flags && pattern_matches(route->path, path);
}

const struct route *route_find(const char *method, const char *path, unsigned flags)
{
    const struct route *route;

    for (size_t i = 0; (route = route_at(i)); i++)
        if (text_equal(route->method, method) && serves(route, path, flags))
            break;
    return route;
}

const char *route_methods(struct arena *arena, const char *path, unsigned flags)
{
    struct strings methods = {0};
    const struct route *route;

    for (size_t i = 0; (route = route_at(i)); i++)
        if (serves(route, path, flags))
            strings_add(arena, &methods, route->method);
    return text_join(arena, methods, ", ");
}

enum metadata_kind route_object_kind(const struct route *route)
{
    if (route->flags & ROUTE_FUNCTION)
        return METADATA_FUNCTION;
    return route->flags & ROUTE_VIEW ? METADATA_VIEW : METADATA_TABLE;
}

bool routes_check(struct error *err)
{
    const struct route *route;

    for (size_t i = 0; (route = route_at(i)); i++)
        if (route->rule.kind == RULE_UNSTATED)
            return fail(err, ERR_INTERNAL, "%s %s states no access rule", route->method, route->path);
    return true;
}

void routes_print(FILE *out)
{
    static const char *const levels[] = {[ON_SERVER] = "server",
                                         [ON_WAREHOUSE] = "warehouse",
                                         [ON_NAMESPACE] = "namespace",
                                         [ON_NAMED_OBJECT] = "the named object"};
    const struct route *route;

    for (size_t i = 0; (route = route_at(i)); i++) {
        struct rule rule = route->rule;

        fprintf(out, "%s %s ", route->method, route->path);
        if (rule.kind == RULE_PUBLIC)
            fputs("public\n", out);
        else if (rule.kind == RULE_TICKET)
            fputs("a ticket from a table's sign route\n", out);
        else if (rule.level == ON_SERVER && rule.privilege == PRIVILEGE_SEE)
            fputs("signed in\n", out);
        else
            fprintf(out, "%s on %s\n", privilege_name(rule.privilege),
                    rule.level == ON_TABLE ? kind_name(route_object_kind(route)) : levels[rule.level]);
    }
}
