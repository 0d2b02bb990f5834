#include <string.h>

#include "base/json.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "http/client.h"

#define PROBE_MS 5000

static const char *reachable(struct arena *arena, const char *listened)
{
    const char *port = strrchr(listened, ':');

    if (port == listened || text_starts_with(listened, "0.0.0.0:"))
        return arena_printf(arena, "127.0.0.1%s", port);
    return text_starts_with(listened, "[::]:") ? arena_printf(arena, "[::1]%s", port) : listened;
}

bool command_ready(struct arena *arena, const struct options *options, struct error *err)
{
    struct client_reply reply = {.body = buffer_in(arena), .error_body = buffer_in(arena)};
    struct settings settings;

    if (!settings_load(arena, options->config, &settings, err))
        return false;

    struct client_request request = {
        .method = "GET",
        .url = arena_printf(arena, "http://%s/readyz", reachable(arena, settings.health_listen))};

    if (!client_send(client_in(arena, 1), &request, &reply, deadline_in_ms(PROBE_MS), err))
        return fail_within(err, "Not ready: no answer at %s", request.url);
    if (reply.status == 200)
        return true;

    const json_t *refusal = json_try_object(arena, buffer_bytes(reply.error_body));
    const char *reason = field_text(field_get(refusal, "error"), "message");

    return fail(err, ERR_UNAVAILABLE, "Not ready: %s", reason ? reason : "health_listen is not Serac's");
}
