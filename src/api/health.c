#include "api/reply.h"

#define READINESS_MS 2000

static bool is_alive(struct request *req, struct error *err UNUSED)
{
    return reply_text(req, bytes_of("{\"status\":\"alive\"}"));
}

static bool is_ready(struct request *req, struct error *err)
{
    enum api_phase phase = req->api->phase;
    struct db db = {req->api->catalog->database, req->arena, deadline_in_ms(READINESS_MS)};
    struct place place;

    if (phase != API_SERVING)
        return fail(err, ERR_UNAVAILABLE, "Serac is %s", phase == API_STARTING ? "starting" : "stopping");
    /* A full pool is no reason to send this replica's load to others, unless nothing in it answers. */
    if (!place_find(db, (struct name){0}, &place, err) &&
        !(err->kind == ERR_OVERLOADED && database_answers(db.database))) {
        err->kind = ERR_UNAVAILABLE;
        return false;
    }
    error_clear(err);
    return reply_text(req, bytes_of("{\"status\":\"ready\"}"));
}

/* clang-format off */
DEFINE_ROUTES(health_routes,
    {"GET", "/healthz", is_alive, PUBLIC, ROUTE_PROBE},
    {"GET", "/readyz", is_ready, PUBLIC, ROUTE_PROBE},
);
