#include "base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/file.h"
#include "base/json.h"
#include "base/setting.h"
#include "base/settings_file.h"

#define ROW(type, field, reader, default_text, text, ...)                                                    \
    {                                                                                                        \
        .name = #field, .offset = offsetof(struct type, field), .read = setting_read_##reader,               \
        .fallback = (default_text), .meaning = (text), __VA_ARGS__                                           \
    }
#define SETTING(...) ROW(settings, __VA_ARGS__)
#define OF_ISSUER(...) ROW(issuer_settings, __VA_ARGS__)

#define UNSET (-1)
#define ASSUMED_MEMORY_MB 4096
#define ISSUER_PREFIX "issuer_"
#define DAY_SECONDS ((int64_t)24 * 60 * 60)

static const struct setting general[] = {
    SETTING(database_url, text, NULL, "a libpq URI or connection string", .secret = true),
    SETTING(database_pool_size, number, NULL,
            "most connections to PostgreSQL (default 16, or by the CPU limit)", .min = 1, .max = 1000),
    SETTING(database_prepared_statements, switch, "true", "false behind a pooler that cannot keep them"),
    SETTING(listen, text, "0.0.0.0:8181", "HOST:PORT of the API"),
    SETTING(health_listen, text, "0.0.0.0:8182", "HOST:PORT of /healthz, /readyz and /metrics"),
    SETTING(admin_token, text, NULL, "a bearer token with manage on the server", .min = 16, .secret = true),
    SETTING(secret_key, list, NULL, "encrypts secrets and signs tokens; several, to rotate", .min = 32,
            .secret = true),
    SETTING(file_roots, directories, NULL, "directories where file: warehouses are allowed"),
    SETTING(log_format, choice, "text", "text or json", .choices = "text,json"),
    SETTING(max_body_mb, number, NULL, "largest request body (default 64, or by memory_mb)", .min = 1,
            .max = 1000),
    SETTING(cache_mb, number, NULL, "most memory for cached metadata (default 256, or by memory_mb)",
            .min = 0, .max = 1 << 20),
    SETTING(manifest_cache_mb, number, NULL,
            "most memory for cached manifests (default 256, or by memory_mb)", .min = 0, .max = 1 << 20),
    SETTING(credential_cache_mb, number, NULL,
            "most memory for vended credentials (default 32, or by memory_mb)", .min = 1, .max = 1 << 20),
    SETTING(max_plans, number, "4", "most scans being planned at once", .min = 1, .max = 1000),
    SETTING(plan_page_files, number, "10000", "most data files in a page of a plan", .min = 1, .max = 100000),
    SETTING(max_requests, number, "256", "most requests in progress", .min = 1, .max = 100000),
    SETTING(max_connections, number, NULL, "most client connections (default 4096, or by memory_mb)",
            .min = 1, .max = 100000),
    SETTING(request_timeout_seconds, number, "30", "deadline of a request", .min = 1, .max = 3600),
    SETTING(shutdown_timeout_seconds, number, "25", "how long a stop waits for requests", .min = 0,
            .max = 3600),
    SETTING(max_jobs, number, "2", "maintenance jobs that this replica runs at once", .min = 0, .max = 64),
    SETTING(job_poll_seconds, number, "5", "how often to look for due jobs", .min = 1, .max = 3600),
    SETTING(shutdown_delay_seconds, number, "0", "how long a stop is unready but still serves", .min = 0,
            .max = 3600),
    SETTING(memory_mb, number, NULL, "the memory to fit in (default: the cgroup's limit)", .min = 32,
            .max = 1 << 24),
    SETTING(setup_file, text, NULL, "JSON with warehouses, principals, roles, grants and policies"),
    SETTING(public_url, text, NULL, "where clients reach Serac, with any path prefix"),
    SETTING(tls_certificate_file, text, NULL, "a PEM chain, which turns TLS on for the API"),
    SETTING(tls_key_file, text, NULL, "its PEM key"),
    SETTING(token_lifetime_seconds, number, "3600", "of the tokens that Serac issues", .min = 1,
            .max = 7 * DAY_SECONDS),
    SETTING(event_retention_days, number, "90", "how long events are kept; 0 is for ever", .min = 0,
            .max = 36500),
    SETTING(health_refresh_seconds, number, "60", "how soon after a commit to measure a table; 0 is never",
            .min = 0, .max = DAY_SECONDS),
    SETTING(aws_metadata_url, text, NULL, "EC2's metadata service, for S3 warehouses with identity instance"),
    SETTING(gcp_metadata_url, text, NULL, "Google's metadata server, for identity workload-identity"),
    SETTING(gcp_trusted_endpoints, list, NULL, "URLs besides Google's own that workload identity may go to"),
    {0},
};

static const struct setting of_issuer[] = {
    OF_ISSUER(url, text, NULL, "its tokens' iss claim"),
    OF_ISSUER(audience, list, NULL, "the aud claims to accept"),
    OF_ISSUER(type, choice, "oidc", "oidc or kubernetes", .choices = "oidc,kubernetes"),
    OF_ISSUER(name_claim, text, "sub", "names the user"),
    OF_ISSUER(groups_claim, text, "groups", "lists the user's groups"),
    OF_ISSUER(jwks_url, text, NULL, "its keys, in place of discovery"),
    OF_ISSUER(ca_file, text, NULL, "its certificate authority"),
    OF_ISSUER(session_seconds, number, "0", "how long Serac may renew its tokens", .min = 0,
              .max = 366 * DAY_SECONDS),
    OF_ISSUER(console_client_id, text, NULL, "the client as which the console signs in there"),
    OF_ISSUER(console_client_secret, text, NULL, "its secret, unless it is a public client", .secret = true),
    OF_ISSUER(console_scope, text, "openid", "the scopes that it asks for"),
    OF_ISSUER(api_url, text, "https://kubernetes.default.svc", "Kubernetes' API"),
    OF_ISSUER(token_file, text, "/var/run/secrets/kubernetes.io/serviceaccount/token",
              "Serac's token for it"),
    OF_ISSUER(token_review, switch, "true", "also ask it whether the account and pod still exist"),
    {0},
};

/* The NAME of "issuer_NAME_field", or NULL. */
static const char *issuer_in(struct arena *arena, const char *setting)
{
    if (!text_starts_with(setting, ISSUER_PREFIX))
        return NULL;

    const char *rest = setting + strlen(ISSUER_PREFIX);
    const char *name = arena_strndup(arena, rest, strcspn(rest, "_"));
    return settings_is_issuer_name(name) && rest[strlen(name)] ? name : NULL;
}

bool settings_is_issuer_name(const char *text)
{
    return *text && strlen(text) <= 32 && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789")];
}

static const char *issuer_prefix(struct arena *arena, const char *name)
{
    return arena_printf(arena, ISSUER_PREFIX "%s_", name ? name : "NAME");
}

static struct strings names_like(struct arena *arena, const char *name)
{
    const char *prefix = issuer_prefix(arena, issuer_in(arena, name));
    struct strings names = {0};

    for (const struct setting *setting = general; setting->name; setting++) {
        strings_add(arena, &names, setting->name);
        if (setting->secret)
            strings_add(arena, &names, arena_printf(arena, "%s_file", setting->name));
    }
    for (const struct setting *setting = of_issuer; setting->name; setting++)
        strings_add(arena, &names, arena_printf(arena, "%s%s", prefix, setting->name));
    return names;
}

/* Other unknown variables are ignored, but this one would drop an issuer without a word. */
static bool check_issuer_url(struct arena *arena, const char *name, struct error *err)
{
    return !text_starts_with(name, ISSUER_PREFIX) || !text_equal(strrchr(name, '_'), "_url") ||
           strings_contain(names_like(arena, name), name) ||
           fail(err, ERR_BAD_REQUEST,
                "Unknown setting '%s': an issuer has issuer_NAME_url, _jwks_url and _api_url, "
                "with a NAME of up to 32 lower-case letters and digits",
                name);
}

/* Each is an object of texts, by the settings' names. */
struct sources {
    struct arena *arena;
    json_t *file;
    json_t *environment;
};

static bool read_environment(const struct sources *sources, struct error *err)
{
    struct arena *arena = sources->arena;

    for (char **variable = environ; variable && *variable; variable++) {
        char *value = text_starts_with(*variable, "SERAC_") ? strchr(*variable, '=') : NULL;

        if (!value)
            continue;

        const char *name = text_lower(arena, arena_strndup(arena, *variable, (size_t)(value - *variable))) +
                           strlen("SERAC_");
        if (!check_issuer_url(arena, name, err))
            return false;
        json_object_set_new(
            sources->environment, name,
            json_string_nocheck(setting_unquote(arena, text_trim(arena_strdup(arena, value + 1)))));
    }
    return true;
}

/* NULL if it is absent or empty. */
static const char *given(const json_t *source, const char *name)
{
    const char *text = name ? field_text(source, name) : NULL;

    return text && *text ? text : NULL;
}

static bool check_typing(const char *text, struct error *err)
{
    const char *fault = file_typing_fault(text);

    return !fault || fail(err, ERR_BAD_REQUEST, "it %s", fault);
}

static const char *read_secret(struct arena *arena, const char *path, struct error *err)
{
    const char *text = file_read_text(arena, path, err);

    if (text && *(text = setting_unquote(arena, text)))
        return text;
    error_set(err, ERR_BAD_REQUEST, "%s is empty", path);
    return NULL;
}

static bool apply(const struct sources *sources, const struct setting *setting, const char *name,
                  void *values, struct error *err)
{
    const char *file_name = setting->secret ? arena_printf(sources->arena, "%s_file", name) : NULL;
    bool overridden = given(sources->environment, name) || given(sources->environment, file_name);
    const json_t *source = overridden ? sources->environment : sources->file;
    const char *text = given(source, name);
    const char *path = given(source, file_name);

    if (text && path)
        return fail(err, ERR_BAD_REQUEST, "give it or %s, not both", file_name);
    if (path && !(check_typing(path, err) && (text = read_secret(sources->arena, path, err))))
        return false;
    text = text ? text : setting->fallback;
    if (!text || (check_typing(text, err) &&
                  setting->read(sources->arena, setting, text, (char *)values + setting->offset, err)))
        return true;
    return (strstr(text, " #") || strstr(text, " ;")) &&
           fail_within(err, "a comment needs a line of its own");
}

static bool apply_all(const struct sources *sources, const struct setting *table, const char *prefix,
                      void *values, struct error *err)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        const char *name = arena_printf(sources->arena, "%s%s", prefix, setting->name);

        if (!apply(sources, setting, name, values, err))
            return fail_within(err, "Invalid setting %s", name);
    }
    return true;
}

static void add_issuer_names(struct arena *arena, json_t *source, struct strings *names)
{
    const char *setting;
    json_t *value;

    json_object_foreach (source, setting, value) {
        const char *name = given(source, setting) ? issuer_in(arena, setting) : NULL;

        if (name && !strings_contain(*names, name) && strings_contain(names_like(arena, setting), setting))
            strings_add(arena, names, name);
    }
}

static int64_t share(int64_t limit, int64_t divisor, int64_t least, int64_t most)
{
    return limit ? MIN(MAX(limit / divisor, least), most) : most;
}

static void fall_back(int64_t *value, int64_t fallback)
{
    if (*value == UNSET)
        *value = fallback;
}

/* With everything full at once, these still fit. */
static void fit_to_limits(struct settings *settings, struct cgroup_limits limits)
{
    fall_back(&settings->memory_mb, limits.memory_mb);
    fall_back(&settings->cache_mb, share(settings->memory_mb, 4, 1, 256));
    fall_back(&settings->manifest_cache_mb, share(settings->memory_mb, 8, 1, 256));
    fall_back(&settings->credential_cache_mb, share(settings->memory_mb, 32, 1, 32));
    fall_back(&settings->max_body_mb, share(settings->memory_mb, 32, 1, 64));
    fall_back(&settings->max_connections, share(2 * settings->memory_mb, 1, 64, 4096));
    fall_back(&settings->database_pool_size, share(limits.millicores, 125, 4, 16));
    settings->side_cache_bytes = (size_t)share(settings->memory_mb, 32, 1, 32) << 20;
    settings->max_body_values = share(1024 * settings->memory_mb, 2, 16384, 500000);

    size_t memory_bytes = (size_t)(settings->memory_mb ?: ASSUMED_MEMORY_MB) << 20;
    settings->request_memory_bytes = memory_bytes / 8 * 3;
    /* A commit takes up to five times its file, and one to expire snapshots has to fit. */
    settings->max_metadata_bytes = memory_bytes / 10;
}

bool settings_load(struct arena *arena, const char *path, struct settings *settings, struct error *err)
{
    json_auto_t *file = json_object();
    json_auto_t *environment = json_object();
    struct sources sources = {arena, file, environment};

    *settings = (struct settings){.memory_mb = UNSET,
                                  .cache_mb = UNSET,
                                  .manifest_cache_mb = UNSET,
                                  .credential_cache_mb = UNSET,
                                  .max_body_mb = UNSET,
                                  .max_connections = UNSET,
                                  .database_pool_size = UNSET};
    if (!read_environment(&sources, err) ||
        (path &&
         !settings_file_read((struct settings_file){arena, file, names_like, check_issuer_url}, path, err)) ||
        !apply_all(&sources, general, "", settings, err))
        return false;

    fit_to_limits(settings, cgroup_read_limits(""));
    add_issuer_names(arena, file, &settings->issuer_names);
    add_issuer_names(arena, environment, &settings->issuer_names);
    settings->issuers = arena_array(arena, struct issuer_settings, settings->issuer_names.count);
    for (size_t i = 0; i < settings->issuer_names.count; i++) {
        struct issuer_settings *issuer = &settings->issuers[i];

        issuer->name = settings->issuer_names.items[i];
        if (!apply_all(&sources, of_issuer, issuer_prefix(arena, issuer->name), issuer, err))
            return false;
    }
    return true;
}

static void print_table(FILE *out, const struct setting *table, const char *prefix)
{
    for (const struct setting *setting = table; setting->name; setting++) {
        fprintf(out, "  %s%-*s %s", prefix, 29 - (int)strlen(prefix), setting->name, setting->meaning);
        if (setting->fallback)
            fprintf(out, " (default %s)", setting->fallback);
        if (setting->secret)
            fprintf(out, " (or %s_file)", setting->name);
        fputc('\n', out);
    }
}

void settings_print_help(FILE *out)
{
    print_table(out, general, "");
    fputs("\nFor each issuer of tokens, with a NAME of lower-case letters and digits:\n", out);
    print_table(out, of_issuer, ISSUER_PREFIX "NAME_");
}
