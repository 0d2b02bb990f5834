#include "cli/serve.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/daemon.h"
#include "http/client.h"
#include "http/tls.h"
#include "store/principals.h"

static bool load_certificate(const struct settings *settings, struct error *err)
{
    if (!settings->tls_certificate_file != !settings->tls_key_file)
        return fail(err, ERR_BAD_REQUEST, "Set both tls_certificate_file and tls_key_file, or neither");
    return !settings->tls_key_file || tls_load(settings->tls_certificate_file, settings->tls_key_file, err);
}

static bool read_public_url(struct arena *arena, struct settings *settings, struct error *err)
{
    struct client_endpoint endpoint;

    if (!settings->public_url)
        return true;
    if (!client_endpoint_parse(arena, settings->public_url, &endpoint, err))
        return fail_within(err, "Invalid setting public_url");
    settings->public_url = endpoint.url;
    settings->base_path = endpoint.path;
    return true;
}

bool serve_read_settings(struct arena *arena, const char *path, struct settings *settings, struct error *err)
{
    return settings_load(arena, path, settings, err) && load_certificate(settings, err) &&
           read_public_url(arena, settings, err) &&
           (listener_check(settings->listen, err) || fail_within(err, "Invalid setting listen")) &&
           (listener_check(settings->health_listen, err) ||
            fail_within(err, "Invalid setting health_listen"));
}

bool serve_check_sign_in(struct call *call, bool has_schema, struct error *err)
{
    const struct settings *settings = call->catalog->settings;
    struct secret_rows secrets = {0};

    if (settings->admin_token || settings->issuer_names.count)
        return true;
    if (has_schema && settings->secret_key.count && !store_list_secrets(call_db(call), NULL, &secrets, err))
        return false;
    return secrets.count || fail(err, ERR_BAD_REQUEST, "Nobody could sign in: set admin_token");
}

static bool after_setup(const struct daemon *daemon UNUSED, struct call *call, struct error *err)
{
    return serve_check_sign_in(call, true, err);
}

bool command_serve(struct arena *arena, const struct options *options, struct error *err)
{
    struct settings settings;
    struct listener health;
    struct daemon daemon = {.settings = &settings, .health_listener = &health, .after_setup = after_setup};

    daemon_block_signals();
    if (!serve_read_settings(arena, options->config, &settings, err))
        return false;
    log_use_json(text_equal(settings.log_format, "json"));
    if (!listener_open(settings.listen, &daemon.listener, err) ||
        !listener_open(settings.health_listen, &health, err))
        return false;
    daemon.listener.uses_tls = settings.tls_key_file;
    return daemon_run(&daemon, err);
}
