#include "maintenance/job_types.h"

#include <string.h>

#include "base/json.h"
#include "catalog/tables.h"

static const struct job_type *const types[] = {
    &expire_snapshots_job,
    &remove_orphan_files_job,
    &rewrite_manifests_job,
    &compact_job,
};

const struct job_type *job_type_at(size_t index)
{
    return index < COUNT_OF(types) ? types[index] : NULL;
}

const struct job_type *job_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal_ignoring_case(types[i]->name, name))
            return types[i];
    return NULL;
}

const char *job_type_names(struct arena *arena)
{
    struct strings names = {0};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        strings_add(arena, &names, types[i]->name);
    return text_join(arena, names, ", ");
}

const char *job_type_refusal(const struct job_type *type, const struct table_row *table)
{
    if (type->deletes)
        return why_files_must_stay(table);
    /* It could be made to copy the other table's manifests. A worker is held to more than the table's rights.
     */
    return table->shared && !type->by_worker
               ? "No manifest is rewritten: the table shares its location with another"
               : NULL;
}

static bool read_option(struct arena *arena, const struct job_option *option, const json_t *given,
                        json_t *read, struct error *err)
{
    const char *text;
    int64_t number;
    bool flag;

    json_object_set(read, option->name, field_get(given, option->name));
    if (option->kind == OPTION_NUMBER)
        return field_optional_range(given, option->name, option->least, option->most, &number, err);
    if (option->kind == OPTION_FLAG)
        return field_bool(given, option->name, &flag, err);
    if (!field_string(given, option->name, &text, err))
        return false;
    if (option->kind == OPTION_TEXT)
        return (int64_t)strlen(text) <= option->most ||
               fail(err, ERR_BAD_REQUEST, "Field '%s' is longer than %lld bytes", option->name,
                    (long long)option->most);
    text = text_lower(arena, text);
    json_object_set_new(read, option->name, json_string(text));
    return strings_contain(text_split_list(arena, option->choices), text) ||
           fail(err, ERR_BAD_REQUEST, "Field '%s' must be one of %s", option->name, option->choices);
}

bool job_fields_only(const json_t *given, const char *const *known, struct error *err)
{
    const char *name;
    json_t *value;

    if (!fields_only(given, known, err))
        return false;
    json_object_foreach ((json_t *)given, name, value)
        if (json_is_null(value))
            return fail(err, ERR_BAD_REQUEST, "Field '%.100s' is null: give it a value, or leave it out",
                        name);
    return true;
}

json_t *job_options_read(struct arena *arena, const struct job_type *type, const struct job_option *also,
                         const json_t *given, struct error *err)
{
    const struct job_option *const lists[] = {also, type->options};
    json_t *read = arena_json(arena, json_object());
    struct strings known = {0};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct job_option *option = lists[i]; option->name; option++) {
            if (field_get(given, option->name) && !read_option(arena, option, given, read, err))
                return NULL;
            strings_add(arena, &known, option->name);
        }
    strings_add(arena, &known, NULL);
    return job_fields_only(given, known.items, err) ? read : NULL;
}
