/*
 * The settings file. Later parts are the environment, a line for each variable; the text of any file that a
 * setting names, and of each of a cgroup's; and /proc/self/cgroup.
 *
 * seeds: conf/serac.conf test_base_settings.c test_settings.py
 * words: src/base/{file,setting,settings,settings_file}.c
 */
#include <inttypes.h>

#include "auth/issuer.h"
#include "base/settings.h"
#include "stand_ins.h"
#include "store/connection.h"

static const char *named_file, *cgroup_file;

static const char *file_for(const char *path)
{
    return text_equal(path, "/proc/self/cgroup") ? cgroup_file : named_file;
}

static const char *describe(struct arena *arena, const struct settings *s)
{
    struct buffer *text = buffer_in(arena);

    buffer_printf(text, "%s|%s|%s|%s|%s|%s|%s|%d|%" PRId64 "|%" PRId64, s->database_url ?: "", s->listen,
                  s->admin_token ?: "", text_join(arena, s->secret_key, ","),
                  text_join(arena, s->file_roots, ","), s->log_format, s->public_url ?: "",
                  s->database_prepared_statements, s->cache_mb, s->max_requests);
    for (const struct issuer_settings *issuer = s->issuers; issuer < s->issuers + s->issuer_names.count;
         issuer++)
        buffer_printf(text, "|%s|%s|%s", issuer->name, issuer->url ?: "",
                      text_join(arena, issuer->audience, ","));
    return buffer_text(text);
}

static void check_values(struct arena *arena, const struct settings *s)
{
    REQUIRE(s->database_pool_size > 0 && s->max_body_mb > 0 && s->cache_mb >= 0 && s->max_requests > 0 &&
                s->max_connections > 0 && s->request_timeout_seconds > 0 && s->side_cache_bytes > 0 &&
                s->max_body_values > 0 && s->token_lifetime_seconds > 0,
            "a limit leaves no room to work");
    REQUIRE(!s->admin_token || strlen(s->admin_token) >= 16, "a short admin_token");
    for (size_t i = 0; i < s->secret_key.count; i++)
        REQUIRE(strlen(s->secret_key.items[i]) >= 32, "a short secret_key");
    for (size_t i = 0; i < s->file_roots.count; i++)
        REQUIRE(text_starts_with(s->file_roots.items[i], "file:///"), "the root %s", s->file_roots.items[i]);
    REQUIRE(!text_has_control(describe(arena, s)), "a value is not one line: %s", describe(arena, s));
}

/* NULL if they are refused. */
static const char *load(struct arena *arena, struct bytes file, struct error *err)
{
    struct settings settings;

    if (!fuzz_parsed(settings_load(arena, stand_in_file(arena, file), &settings, err), err))
        return NULL;
    check_values(arena, &settings);
    return fuzz_parsed(issuers_check(&settings, err) &&
                           (!settings.database_url || connection_check_url(settings.database_url, err)),
                       err)
               ? describe(arena, &settings)
               : NULL;
}

static bool is_on_a_secrets_line(struct arena *arena, const char *file)
{
    const struct strings starts = STRINGS("admin_token =", "secret_key =", "database_url =");
    struct strings lines = text_split(arena, file, '\n');

    for (size_t i = 0; i < lines.count; i++)
        for (size_t j = 0; j < starts.count; j++)
            if (text_starts_with(lines.items[i], starts.items[j]) && strstr(lines.items[i], SECRET_MARK))
                return true;
    return false;
}

FUZZ_TARGET(settings)
{
    const char *file = input.parts[0].data;
    char *whole = arena_strndup(arena, input.whole.data, input.whole.length);
    struct error err = {0};

    named_file = stand_in_file(arena, input_part(input, 2));
    cgroup_file = stand_in_file(arena, input_part(input, 3));
    stand_ins.file = file_for;
    fuzz_set_environment(arena, text_split(arena, input_part(input, 1).data, '\n'));

    const char *result = load(arena, input.parts[0], &err);
    if (strlen(whole) != input.whole.length)
        return result;
    REQUIRE(!strstr(err.message, SECRET_MARK) || !fuzz_has_one_secret(whole) ||
                !is_on_a_secrets_line(arena, file),
            "a secret in: %s", err.message);
    if (strchr(file, '\r') || strstr(file, "\xEF\xBB\xBF") || !text_is_utf8(file))
        return result;

    const char *from_windows =
        arena_printf(arena, "\xEF\xBB\xBF%s", text_join(arena, text_split(arena, file, '\n'), "\r\n"));
    error_clear(&err);
    REQUIRE(text_equal(load(arena, bytes_of(from_windows), &err) ?: "", result ?: ""),
            "a byte-order mark and CRLF change the result: %s", err.message);
    return result;
}
