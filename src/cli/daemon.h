/* The life of a serving process, from its first listener to a clean stop. */
#pragma once

#include "api/api.h"

struct daemon {
    const struct settings *settings;
    const char *own_data; /* as in struct storage_policy */
    bool is_dev;
    struct listener listener;
    const struct listener *health_listener; /* may be NULL */

    /* Around the applying of setup_file, so before any request is served. The first may be NULL. */
    bool (*before_setup)(const struct daemon *daemon, struct call *call, struct error *err);
    bool (*after_setup)(const struct daemon *daemon, struct call *call, struct error *err);
    void *context;
};

/* Holds back the signals that daemon_run waits for. Call it before any thread or child starts. */
void daemon_block_signals(void);

/* Serves until SIGTERM or SIGINT. In dev mode the end of a child process is a failure. */
MUST_CHECK bool daemon_run(const struct daemon *daemon, struct error *err);
