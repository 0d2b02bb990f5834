#include "api/setup_file.h"

#include <stdlib.h>
#include <string.h>

#include "api/route.h"
#include "base/file.h"
#include "base/json.h"
#include "base/setting.h"
#include "catalog/name.h"
#include "catalog/warehouse_admin.h"
#include "maintenance/policy.h"

struct reading {
    struct call *call;
    struct arena *arena;
    struct buffer *steps;
    const json_t *file;
    const char *entry;
};

/* The text that {"env": NAME} or {"file": PATH} stands for; NULL with no error for any other value. */
static const char *referenced_text(struct arena *arena, const json_t *value, struct error *err)
{
    const char *variable = json_object_size(value) == 1 ? field_text(value, "env") : NULL;
    const char *path = json_object_size(value) == 1 ? field_text(value, "file") : NULL;
    const char *text = path ? file_read_text(arena, path, err) : NULL;

    if (variable && getenv(variable))
        text = text_trim(arena_strdup(arena, getenv(variable)));
    text = text ? setting_unquote(arena, text) : NULL;
    if ((variable || path) && !(text && *text && text_is_utf8(text)))
        error_set(err, ERR_BAD_REQUEST, "%s is unset, empty or not UTF-8", path ? path : variable);
    else if (text && file_typing_fault(text))
        error_set(err, ERR_BAD_REQUEST, "%s %s", path ? path : variable, file_typing_fault(text));
    return text;
}

/* A new reference. A namespace's properties are left alone: {"env": "prod"} is a likely one. */
static json_t *resolved(struct arena *arena, json_t *value, struct error *err) /* NOLINT(misc-no-recursion) */
{
    const char *text = referenced_text(arena, value, err);
    const char *key;
    json_t *member;
    size_t index;

    if (text && !err->kind)
        return json_string(text);
    json_array_foreach (value, index, member)
        json_array_set_new(value, index, resolved(arena, member, err));
    json_object_foreach (value, key, member)
        if (!text_equal(key, "properties"))
            json_object_set_new(value, key, resolved(arena, member, err));
    return json_incref(value);
}

static const char *path_to(struct reading *reading, const char *parent, const char *name)
{
    struct buffer *path = buffer_in(reading->arena);

    buffer_printf(path, "%s/", parent);
    buffer_add_url_encoded(path, name, "");
    return buffer_text(path);
}

static struct setup_step *add_step(struct reading *reading, const char *method, const char *path,
                                   const json_t *body)
{
    struct setup_step step = {reading->entry, method, path, body ? json_text(reading->arena, body) : ""};

    buffer_append(reading->steps, &step, sizeof step);
    return (struct setup_step *)(reading->steps->data + reading->steps->length) - 1;
}

static bool read_principal(struct reading *reading, const char *name, json_t *body, struct error *err UNUSED)
{
    return add_step(reading, "PUT", path_to(reading, MANAGEMENT_PATH "/principals", name), body);
}

static bool read_role(struct reading *reading, const char *name, json_t *body, struct error *err)
{
    const char *path = path_to(reading, MANAGEMENT_PATH "/roles", name);
    json_t *members = NULL;

    if (!fields_only(body, (const char *const[]){"members", NULL}, err) ||
        !field_optional(field_string_array, body, "members", &members, err))
        return false;
    add_step(reading, "PUT", path, NULL);
    for (size_t i = 0; i < json_array_size(members); i++)
        add_step(reading, "PUT",
                 path_to(reading, path_to(reading, path, "members"),
                         json_string_value(json_array_get(members, i))),
                 NULL);
    return true;
}

static bool read_warehouse(struct reading *reading, const char *name, json_t *body, struct error *err)
{
    add_step(reading, "PUT", path_to(reading, MANAGEMENT_PATH "/warehouses", name), body)->reaches_storage =
        true;
    return warehouse_check_request(reading->call, name, body, err);
}

static bool read_namespace(struct reading *reading, const char *name UNUSED, json_t *body, struct error *err)
{
    const char *warehouse;

    return fields_only(body, (const char *const[]){"warehouse", "namespace", "properties", NULL}, err) &&
           field_string(body, "warehouse", &warehouse, err) &&
           add_step(reading, "POST", path_to(reading, path_to(reading, "/v1", warehouse), "namespaces"),
                    body);
}

static bool read_policy(struct reading *reading, const char *name UNUSED, json_t *body, struct error *err)
{
    const char *warehouse, *table = NULL;
    json_t *levels = NULL, *policy;

    if (!fields_only(body, (const char *const[]){"warehouse", "namespace", "table", "policy", NULL}, err) ||
        !field_string(body, "warehouse", &warehouse, err) || !field_object(body, "policy", &policy, err) ||
        !policy_read(reading->arena, policy, err))
        return false;

    /* Read as absent, a null would widen the policy to all that lies around its object. */
    if ((json_object_get(body, "table") && !field_string(body, "table", &table, err)) ||
        ((table || json_object_get(body, "namespace")) &&
         !field_string_array(body, "namespace", &levels, err)))
        return false;

    const char *path = path_to(reading, MANAGEMENT_PATH "/warehouses", warehouse);
    if (levels) {
        const char *namespace_path =
            name_namespace_path(reading->arena, json_to_strings(reading->arena, levels), err);

        if (!namespace_path)
            return false;
        path = path_to(reading, path_to(reading, path, "namespaces"), namespace_path);
    }
    if (table)
        path = path_to(reading, path_to(reading, path, "tables"), table);
    return add_step(reading, "PUT", path_to(reading, path, "policy"), policy);
}

static bool read_grant(struct reading *reading, const char *name UNUSED, json_t *body,
                       struct error *err UNUSED)
{
    return add_step(reading, "POST", MANAGEMENT_PATH "/grants", body);
}

static bool read_revocation(struct reading *reading, const char *name UNUSED, json_t *body, struct error *err)
{
    json_t *grant;
    size_t index;

    /* Each start would grant it for a moment. */
    json_array_foreach (field_get(reading->file, "grants"), index, grant)
        if (json_equal(grant, body))
            return fail(err, ERR_BAD_REQUEST, "it is also grants[%zu]; take it out there", index);
    add_step(reading, "POST", MANAGEMENT_PATH "/grants/revoke", body)->revokes = true;
    return true;
}

static const struct section {
    const char *name;
    bool is_list;
    bool (*read)(struct reading *reading, const char *name, json_t *body, struct error *err);
} sections[] = {
    {"principals", false, read_principal}, {"roles", false, read_role},
    {"warehouses", false, read_warehouse}, {"namespaces", true, read_namespace},
    {"grants", true, read_grant},          {"revoked", true, read_revocation},
    {"policies", true, read_policy},
};

/* YAML writes an entry with no fields as null. */
static bool read_entry(struct reading *reading, const struct section *section, const char *name,
                       json_t *given, struct error *err)
{
    json_auto_t *body = json_is_null(given) ? json_object() : resolved(reading->arena, given, err);

    return (!err->kind && (json_is_object(body) || fail(err, ERR_BAD_REQUEST, "it must be an object")) &&
            section->read(reading, name, body, err)) ||
           fail_within(err, "%s", reading->entry);
}

static bool read_section(struct reading *reading, const struct section *section, struct error *err)
{
    json_t *entries = NULL;
    const char *name;
    json_t *entry;
    size_t index;

    if (!field_optional((section->is_list ? field_array : field_object), reading->file, section->name,
                        &entries, err))
        return false;
    json_array_foreach (entries, index, entry) {
        reading->entry = arena_printf(reading->arena, "%s[%zu]", section->name, index);
        if (!read_entry(reading, section, NULL, entry, err))
            return false;
    }
    json_object_foreach (entries, name, entry) {
        reading->entry = arena_printf(reading->arena, "%s.%s", section->name, name);
        if (!read_entry(reading, section, name, entry, err))
            return false;
    }
    return true;
}

/* What jansson calls an invalid token, where it is something that people type. `at` is just past it. */
static const char *likely_cause(struct arena *arena, const char *text, const json_error_t *problem)
{
    struct strings lines = text_split(arena, text, '\n');
    const char *at = text + problem->position;
    const char *fault = problem->line > 0 && (size_t)problem->line <= lines.count
                            ? file_typing_fault(lines.items[problem->line - 1])
                            : NULL;

    if (fault)
        return arena_printf(arena, "Line %d %s", problem->line, fault);
    if (!text[strspn(text, " \t\n")])
        return "The file is empty";
    if (problem->position <= 0)
        return NULL;
    if (json_error_code(problem) == json_error_duplicate_key)
        return "A name is given twice";
    if (at[-1] == '/' || at[-1] == '#')
        return "JSON has no comments";
    if (at[-1] == '\'')
        return "JSON takes double quotes";
    if (strchr("]}", at[-1]) &&
        text_ends_with(text_trim(arena_strndup(arena, text, (size_t)(at - text - 1))), ","))
        return "JSON allows no comma after the last item";
    return NULL;
}

/* The second of two equal names would silently replace the first. */
static json_t *parse(struct arena *arena, const char *text, struct error *err)
{
    json_auto_t *file = json_parse_object(bytes_of(text), err);
    json_error_t problem;
    json_auto_t *strict = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);

    if (strict)
        return json_incref(file);

    const char *cause = likely_cause(arena, text, &problem);
    error_set(err, ERR_BAD_REQUEST, "see line %d", problem.line);
    if (cause)
        error_prefix(err, "%s", cause);
    return NULL;
}

bool setup_file_read(struct call *call, struct setup_steps *steps, struct error *err)
{
    const char *path = call->catalog->settings->setup_file;
    const char *names[COUNT_OF(sections) + 1] = {0};
    const char *text = path ? file_read_lines(call->arena, path, err) : "{}";
    json_auto_t *file = text ? parse(call->arena, text, err) : NULL;
    struct reading reading = {call, call->arena, buffer_in(call->arena), file};

    for (size_t i = 0; i < COUNT_OF(sections); i++)
        names[i] = sections[i].name;

    bool valid = file && fields_only(file, names, err);
    for (size_t i = 0; valid && i < COUNT_OF(sections); i++)
        valid = read_section(&reading, &sections[i], err);
    *steps = (struct setup_steps){(struct setup_step *)reading.steps->data,
                                  reading.steps->length / sizeof *steps->items};
    return valid || fail_within(err, "setup_file");
}
