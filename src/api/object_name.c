#include "api/object_name.h"

#include "base/json.h"

/* `given` is NULL if the request names no object of that kind. */
static bool choose(struct name *name, enum metadata_kind kind, const char *given, struct error *err)
{
    if (given && name->table)
        return fail(err, ERR_BAD_REQUEST, "Give %s or %s, not both", kind_name(name->kind), kind_name(kind));
    if (given)
        *name = (struct name){name->warehouse, name->namespace_path, given, kind};
    return true;
}

static bool complete(struct name *name, const char *view, const char *function, struct error *err)
{
    if (!choose(name, METADATA_VIEW, view, err) || !choose(name, METADATA_FUNCTION, function, err))
        return false;
    if (name->table && !name->namespace_path)
        return fail(err, ERR_BAD_REQUEST, "A %s needs its namespace", kind_name(name->kind));
    if (name->namespace_path && !name->warehouse)
        return fail(err, ERR_BAD_REQUEST, "A namespace needs its warehouse");
    return (!name->warehouse || name_check(name->warehouse, "warehouse", err)) &&
           (!name->table || name_check(name->table, kind_name(name->kind), err));
}

bool object_name_from_body(const struct request *req, struct name *name, struct error *err)
{
    const struct strings fields = STRINGS("warehouse", "namespace", "table", "view", "function");
    const char *function = NULL;
    const char *view = NULL;

    /* Read as absent, a script's unset variable would widen a grant to all that lies around its object. */
    for (size_t i = 0; i < fields.count; i++)
        if (json_is_null(json_object_get(req->body, fields.items[i])))
            return fail(err, ERR_BAD_REQUEST, "%s is null: name one, or leave the field out",
                        fields.items[i]);
    *name = (struct name){0};
    return field_optional(field_string, req->body, "warehouse", &name->warehouse, err) &&
           (!field_get(req->body, "namespace") ||
            request_namespace_field(req, req->body, &name->namespace_path, err)) &&
           field_optional(field_string, req->body, "table", &name->table, err) &&
           field_optional(field_string, req->body, "view", &view, err) &&
           field_optional(field_string, req->body, "function", &function, err) &&
           complete(name, view, function, err);
}

bool object_name_from_query(const struct request *req, struct name *name, struct error *err)
{
    const char *function;
    const char *view;

    *name = (struct name){0};
    return request_query(req, "warehouse", &name->warehouse, err) &&
           request_query(req, "namespace", &name->namespace_path, err) &&
           (!name->namespace_path ||
            name_namespace_path(req->arena, name_levels(req->arena, name->namespace_path), err)) &&
           request_query(req, "table", &name->table, err) && request_query(req, "view", &view, err) &&
           request_query(req, "function", &function, err) && complete(name, view, function, err);
}
