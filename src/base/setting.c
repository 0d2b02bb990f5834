#include "base/setting.h"

#include <inttypes.h>
#include <string.h>

#include "base/location.h"

const char *setting_unquote(struct arena *arena, const char *text)
{
    size_t length = strlen(text);

    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;

    /* In "a", "b" the quotes are the items'. */
    const char *rest = strchr(text + 1, text[0]) + 1;
    return rest[strspn(rest, " \t")] == ',' ? text : arena_strndup(arena, text + 1, length - 2);
}

static struct strings items_of(struct arena *arena, const char *text)
{
    struct strings list = text_split_list(arena, text);

    for (size_t i = 0; i < list.count; i++)
        list.items[i] = setting_unquote(arena, list.items[i]);
    return list;
}

bool setting_read_text(struct arena *arena, const struct setting *setting, const char *text, void *value,
                       struct error *err)
{
    *(const char **)value = arena_strdup(arena, text);
    if (text_has_control(text))
        return fail(err, ERR_BAD_REQUEST, "it must be one line of text");
    return (int64_t)strlen(text) >= setting->min ||
           fail(err, ERR_BAD_REQUEST, "it must have at least %" PRId64 " characters", setting->min);
}

bool setting_read_number(struct arena *arena UNUSED, const struct setting *setting, const char *text,
                         void *value, struct error *err)
{
    return text_to_int64(text, setting->min, setting->max, value) ||
           fail(err, ERR_BAD_REQUEST, "it must be a whole number from %" PRId64 " to %" PRId64, setting->min,
                setting->max);
}

bool setting_read_switch(struct arena *arena UNUSED, const struct setting *setting UNUSED, const char *text,
                         void *value, struct error *err)
{
    static const char *const off_then_on[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT_OF(off_then_on); i++) {
        *(bool *)value = i % 2;
        if (text_equal_ignoring_case(text, off_then_on[i]))
            return true;
    }
    return fail(err, ERR_BAD_REQUEST, "it must be true or false");
}

bool setting_read_list(struct arena *arena, const struct setting *setting, const char *text, void *value,
                       struct error *err)
{
    struct strings *list = value;

    *list = items_of(arena, text);
    for (size_t i = 0; i < list->count; i++)
        if (!setting_read_text(arena, setting, list->items[i], (void *)&list->items[i], err))
            return fail_within(err, "item %zu", i + 1);
    return true;
}

bool setting_read_directories(struct arena *arena, const struct setting *setting UNUSED, const char *text,
                              void *value, struct error *err)
{
    struct strings *list = value;

    *list = items_of(arena, text);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i][0] != '/' && !text_starts_with(list->items[i], "file:"))
            return fail(err, ERR_BAD_REQUEST, "'%s' is not an absolute path", list->items[i]);
        list->items[i] = location_parse(arena, list->items[i], err);
        if (!list->items[i])
            return false;
    }
    return true;
}

bool setting_read_choice(struct arena *arena, const struct setting *setting, const char *text, void *value,
                         struct error *err)
{
    struct strings choices = text_split_list(arena, setting->choices);

    for (size_t i = 0; i < choices.count; i++)
        if (text_equal_ignoring_case(text, choices.items[i]))
            return (*(const char **)value = choices.items[i]);
    return fail(err, ERR_BAD_REQUEST, "it must be %s", text_join(arena, choices, " or "));
}
