/* The HTTP APIs of one replica. */
#pragma once

#include "catalog/catalog.h"
#include "http/server.h"

enum api_phase {
    API_STARTING,
    API_SERVING,
    API_STOPPING,
};

struct api {
    struct catalog *catalog;
    bool is_dev; /* nobody has to sign in, so only programs on this machine are served */
    _Atomic enum api_phase phase;
    atomic_int followers;
    atomic_int issuer_calls; /* for browsers that are signing in */
};

struct http_application api_application(struct api *api);

/* Only the routes that probes use. */
struct http_application api_health_application(struct api *api);
