#include <unistd.h>

#include "base/settings.h"
#include "checks.h"

#define TOKEN "a-token;of#sixteen-or-more"

static struct settings settings;

/* With only these variables in the environment. */
static bool load_with(const char *ini, struct strings variables)
{
    const char *path = write_text_file(temporary_directory(), "serac.ini", ini);

    clearenv();
    for (size_t i = 0; i < variables.count; i++)
        putenv(TEXT("%s", variables.items[i]));

    bool loaded = settings_load(test_arena(), path, &settings, ERR);
    clearenv();
    return loaded;
}

static bool load(const char *ini)
{
    return load_with(ini, (struct strings){0});
}

START_TEST(the_environment_overrides_the_file_which_overrides_defaults)
{
    assert_ok(load_with("cache_mb = 1\nmax_requests = 2\n",
                        STRINGS("SERAC_CACHE_MB=3", "SERAC_MAX_REQUESTS=", "SERAC_PORT=tcp://service:8181")));
    ck_assert_int_eq(settings.cache_mb, 3);
    ck_assert_int_eq(settings.max_requests, 2);
    ck_assert_str_eq(settings.listen, "0.0.0.0:8181");
    ck_assert(!settings.admin_token && settings.file_roots.count == 0);
}

START_TEST(a_file_is_read_as_people_write_it)
{
    assert_ok(load("\xEF\xBB\xBF; note\r\n[Serac]\r\n\r\nLOG_FORMAT = JSON\r\n  admin_token = \"" TOKEN
                   "\"\r\n"
                   "# note\r\ndatabase_prepared_statements=Off\r\nfile_roots = /a/, file:/b,"));
    ck_assert_str_eq(settings.log_format, "json");
    ck_assert_str_eq(settings.admin_token, TOKEN);
    ck_assert(!settings.database_prepared_statements);
    ck_assert_str_eq(text_join(test_arena(), settings.file_roots, " "), "file:///a file:///b");
}

START_TEST(every_line_ending_and_joined_files_are_read)
{
    assert_ok(load("# caf\xE9\rcache_mb = 1 \t\r\xEF\xBB\xBFmax_requests = 2\r\nsetup_file = /ana\u2019s"));
    ck_assert(settings.cache_mb == 1 && settings.max_requests == 2);
    ck_assert_str_eq(settings.setup_file, "/ana\u2019s");
}

START_TEST(quotes_are_never_part_of_a_value)
{
    const char *key = repeated("k", 32);
    const char *token_file =
        write_text_file(temporary_directory(), "token", "\xEF\xBB\xBF\"" TOKEN "\" \r\n");
    const struct strings lists = STRINGS(TEXT("\"%s\", \"%s\"", key, key), TEXT("'%s,%s'", key, key));

    for (size_t i = 0; i < lists.count; i++) {
        assert_ok(
            load_with(TEXT("secret_key = %s", lists.items[i]),
                      STRINGS("SERAC_CACHE_MB=\"3\"\r", TEXT("SERAC_ADMIN_TOKEN_FILE='%s'", token_file))));
        ck_assert_str_eq(text_join(test_arena(), settings.secret_key, " "), TEXT("%s %s", key, key));
        ck_assert_int_eq(settings.cache_mb, 3);
        ck_assert_str_eq(settings.admin_token, TOKEN);
    }
}

START_TEST(a_long_line_is_read_whole)
{
    const char *url = repeated("x", 5000);

    assert_ok(load(TEXT("database_url = %s\n", url)));
    ck_assert(text_equal(settings.database_url, url));
}

START_TEST(a_secret_can_come_from_a_file)
{
    const char *directory = temporary_directory();
    const char *line = TEXT("admin_token_file = %s\n", write_text_file(directory, "token", TOKEN "\r\n"));

    assert_ok(load(line));
    ck_assert_str_eq(settings.admin_token, TOKEN);
    assert_ok(load_with(line, STRINGS("SERAC_ADMIN_TOKEN=from-the-environment")));
    ck_assert_str_eq(settings.admin_token, "from-the-environment");
    assert_fails(load(TEXT("%sadmin_token = " TOKEN, line)), ERR_BAD_REQUEST, "not both");
    assert_fails(load(TEXT("admin_token_file = %s/none", directory)), ERR_BAD_REQUEST, "Cannot open");
    assert_fails(load(TEXT("admin_token_file = %s", write_text_file(directory, "empty", "\n"))),
                 ERR_BAD_REQUEST, "is empty");
}

START_TEST(each_mistake_is_named)
{
    static const char *const cases[][2] = {
        {"\ndatabse-url = x", "line 2: Unknown setting 'databse-url'; did you mean 'database_url'?"},
        {"listen = a\nlisten = b", "twice"},
        {"[other]\nlisten = a", "[other]"},
        {"listen", "name = value"},
        {"cache_mb = 1G", "cache_mb: it must be a whole number"},
        {"log_format = xml", "text or json"},
        {"database_prepared_statements = maybe", "true or false"},
        {"file_roots = data", "absolute"},
        {"cache_mb = 1 # small", "a comment needs a line of its own"},
        {"admin_token = \u201C" TOKEN "\u201D", "admin_token: it has curly quotes"},
        {"admin_token = \x93" TOKEN "\x94", "not UTF-8"},
        {"admin_token = " TOKEN "\u200B", "invisible"},
        {"admin_token_file = \u202A/run/token", "invisible"},
        {"cache_mb\u00A0= 1", "line 1: The name has a no-break space"},
        {"\r\r\u00A0\rcache_mb = 1", "line 3: Expected 'name = value', but the line has a no-break space"},
        {"secret_key = 0123456789abcdef0123456789abcdef, short", "item 2"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(load(cases[i][0]), ERR_BAD_REQUEST, cases[i][1]);
}

START_TEST(no_message_repeats_a_secret)
{
    const struct strings files =
        STRINGS("admin_token = hunter2", "secret_key = hunter2", "hunter2", "hunter2+/A==");

    for (size_t i = 0; i < files.count; i++) {
        ck_assert(!load(files.items[i]) && !strstr(last_error.message, "hunter2"));
        error_clear(ERR);
    }
}

UNIT_MAIN("settings", the_environment_overrides_the_file_which_overrides_defaults,
          a_file_is_read_as_people_write_it, every_line_ending_and_joined_files_are_read,
          quotes_are_never_part_of_a_value, a_long_line_is_read_whole, a_secret_can_come_from_a_file,
          each_mistake_is_named, no_message_repeats_a_secret)
