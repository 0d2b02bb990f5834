#include "api/reply.h"
#include "base/json.h"
#include "maintenance/policy.h"

static bool put_policy(struct request *req, struct error *err)
{
    const json_t *fields = policy_read(req->arena, req->body, err);

    return fields && policy_set(&req->call, &req->place, fields, err) && reply_json(req, fields);
}

static bool delete_policy(struct request *req, struct error *err)
{
    return policy_set(&req->call, &req->place, NULL, err) && reply_nothing(req);
}

static bool get_policy(struct request *req, struct error *err)
{
    struct policy policy;

    return policy_find(&req->call, &req->place, &policy, err) &&
           reply_new_json(req, json_incref(policy.levels[policy.level_count - 1]) ?: json_object());
}

/* The objects that have a policy, outermost first. */
static json_t *describe_sources(struct request *req, const struct policy *policy)
{
    struct strings levels = name_levels(req->arena, req->name.namespace_path);
    json_t *sources = json_array();

    for (size_t depth = 0; depth < policy->level_count; depth++) {
        struct name name = {.warehouse = req->name.warehouse};

        if (depth > levels.count)
            name = req->name;
        else if (depth)
            name.namespace_path = text_join(req->arena, (struct strings){levels.items, depth},
                                            (char[]){NAMESPACE_SEPARATOR, 0});
        if (policy->levels[depth])
            json_array_append_new(sources, name_to_json(req->arena, &name));
    }
    return sources;
}

static bool get_effective_policy(struct request *req, struct error *err)
{
    const struct job_type *type;
    struct policy policy;

    if (!policy_find(&req->call, &req->place, &policy, err))
        return false;
    for (size_t i = 0; (type = job_type_at(i)); i++) {
        json_auto_t *stated =
            json_pack("{s:{s:b, s:I}}", type->name, "enabled", policy_enables(&policy, type), "every-seconds",
                      (json_int_t)policy_every_seconds(&policy, type));

        json_object_update_recursive(policy.fields, stated);
    }
    return reply_new_json(req, json_pack("{s:O, s:o, s:s*}", "policy", policy.fields, "sources",
                                         describe_sources(req, &policy), "passed-over",
                                         policy_passes_over(&req->place.table)));
}

/* clang-format off */
#define POLICY_ROUTES(path, level) \
    {"GET", path "/policy", get_policy, NEEDS(DESCRIBE, level)}, \
    {"PUT", path "/policy", put_policy, NEEDS(MANAGE, level), ROUTE_EDITS}, \
    {"DELETE", path "/policy", delete_policy, NEEDS(MANAGE, level), ROUTE_CHANGES}, \
    {"GET", path "/policy/effective", get_effective_policy, NEEDS(DESCRIBE, level)}

DEFINE_ROUTES(policy_routes,
    POLICY_ROUTES(WAREHOUSE_PATH, WAREHOUSE),
    POLICY_ROUTES(MANAGED_NAMESPACE, NAMESPACE),
    POLICY_ROUTES(MANAGED_TABLE, TABLE),
);
