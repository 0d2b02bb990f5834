#include "maintenance/policy.h"

#include <string.h>
#include <time.h>

#include "base/json.h"
#include "catalog/find.h"
#include "store/policies.h"

#define MOST_RUNNING "max-concurrent-jobs"
#define YEAR_SECONDS ((int64_t)366 * 86400)

static const struct job_option section_options[] = {
    {"enabled", OPTION_FLAG},
    {"every-seconds", OPTION_NUMBER, 1, YEAR_SECONDS},
    {0},
};

static const char *read_time(struct arena *arena, const json_t *hours, const char *name, struct error *err)
{
    struct tm time = {0};
    const char *text;

    if (!field_string(hours, name, &text, err))
        return NULL;
    if (text_equal(text, "24:00") || text_equal(strptime(text, "%H:%M", &time), ""))
        return arena_printf(arena, "%02d:%02d", time.tm_hour, time.tm_min);
    error_set(err, ERR_BAD_REQUEST, "Field '%s' must be a time of day such as 22:30", name);
    return NULL;
}

static bool read_hours(struct arena *arena, const json_t *given, json_t *read, struct error *err)
{
    const char *zone = "UTC";
    const char *from, *to;
    json_t *hours;

    if (!field_object(given, "hours", &hours, err))
        return false;
    if (!job_fields_only(hours, (const char *[]){"from", "to", "time-zone", NULL}, err) ||
        !(from = read_time(arena, hours, "from", err)) || !(to = read_time(arena, hours, "to", err)) ||
        !field_optional(field_string, hours, "time-zone", &zone, err))
        return fail_within(err, "hours");
    json_object_set_new(read, "hours",
                        json_pack("{s:s, s:s, s:s}", "from", from, "to", to, "time-zone", zone));
    return true;
}

static bool read_section(struct arena *arena, const struct job_type *type, const json_t *given, json_t *read,
                         struct error *err)
{
    json_t *section;

    if (!field_object(given, type->name, &section, err))
        return false;
    section = job_options_read(arena, type, section_options, section, err);
    if (!section)
        return fail_within(err, "%s", type->name);
    json_object_set(read, type->name, section);
    return true;
}

json_t *policy_read(struct arena *arena, const json_t *given, struct error *err)
{
    json_t *read = arena_json(arena, json_object());
    struct strings known = STRINGS("hours", MOST_RUNNING);
    const struct job_type *type;
    int64_t most = 0;

    for (size_t i = 0; (type = job_type_at(i)); i++) {
        if (field_get(given, type->name) && !read_section(arena, type, given, read, err))
            return NULL;
        strings_add(arena, &known, type->name);
    }
    strings_add(arena, &known, NULL);
    if (!job_fields_only(given, known.items, err) ||
        !field_optional_range(given, MOST_RUNNING, 1, 10000, &most, err) ||
        (field_get(given, "hours") && !read_hours(arena, given, read, err)))
        return NULL;
    if (most)
        json_object_set_new(read, MOST_RUNNING, json_integer(most));
    return read;
}

bool policy_find(struct call *call, const struct place *place, struct policy *policy, struct error *err)
{
    struct strings scope = place_scope(call->arena, place);
    const char *holder_id = place->warehouse_id;

    *policy = (struct policy){.fields = arena_json(call->arena, json_object()),
                              .levels = store_policies_over(call_db(call), scope, err),
                              .level_count = scope.count};
    if (!policy->levels)
        return false;
    for (size_t i = 0; i < scope.count; i++) {
        json_auto_t *own = json_deep_copy(policy->levels[i]);

        json_object_update_recursive(policy->fields, own);
        if (field_get(own, MOST_RUNNING))
            holder_id = scope.items[i];
    }
    policy->limits =
        (struct job_limits){field_get(policy->fields, "hours"), arena_strdup(call->arena, holder_id),
                            json_integer_value(field_get(policy->fields, MOST_RUNNING))};
    return true;
}

bool policy_enables(const struct policy *policy, const struct job_type *type)
{
    const json_t *section = field_get(policy->fields, type->name);

    return section && !json_is_false(field_get(section, "enabled"));
}

const char *policy_passes_over(const struct table_row *table)
{
    return table->shared ? "shared" : table->adopted ? "adopted" : NULL;
}

bool policy_asks_for(const struct policy *policy, const struct job_type *type, const struct table_row *table)
{
    return policy_enables(policy, type) && !policy_passes_over(table);
}

int64_t policy_every_seconds(const struct policy *policy, const struct job_type *type)
{
    return json_integer_value(field_get(field_get(policy->fields, type->name), "every-seconds"))
               ?: type->every_seconds;
}

bool policy_set(struct call *call, const struct place *place, const json_t *fields, struct error *err)
{
    struct change change = call_change(call);

    catalog_add_event(&change, fields ? "policy.set" : "policy.removed", place,
                      json_pack("{s:O*}", "policy", fields));
    if (!store_set_policy(&change, place_scope(call->arena, place), place->name.table, fields, err))
        return false;
    sem_post(&call->catalog->policy_changed);
    return true;
}
