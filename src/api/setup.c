#include "api/setup.h"

#include <stdlib.h>
#include <sys/param.h>

#include "api/dispatch.h"
#include "api/setup_file.h"
#include "base/log.h"
#include "base/metrics.h"

/* The start waits for these, and a dead store must not keep a replica unready. */
#define FIRST_WAREHOUSES_MS 5000
#define AFTER_A_DEAD_STORE_MS 1000

#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 30000

/* Events name Serac, and what it creates is the administrator's. */
#define CALLER_SETUP ((struct caller){.id = CALLER_ADMIN.id, .name = CALLER_SERAC.name, .is_admin = true})

struct setup {
    struct arena *arena;
    struct api *api;
    struct setup_steps steps;
    bool has_thread;
    pthread_t thread;
    sem_t stop;
};

struct setup *setup_new(struct api *api, struct error *err)
{
    struct arena *arena = arena_new();
    struct setup *setup = arena_alloc(arena, sizeof *setup);
    struct call call = call_internal(api->catalog, arena);

    *setup = (struct setup){.arena = arena, .api = api};
    sem_init(&setup->stop, false, 0);
    if (setup_file_read(&call, &setup->steps, err))
        return setup;
    arena_free(arena);
    return NULL;
}

static bool try_step(struct api *api, struct setup_step *step, struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct http_request http = {.arena = arena, .method = step->method, .path = step->path};
    struct request *req = arena_alloc(arena, sizeof *req);

    *req = (struct request){api, &http, route_find(step->method, step->path, 0), .caller = CALLER_SETUP};
    if (!req->route)
        return fail(err, ERR_BAD_REQUEST, "a name is empty");
    buffer_add(&http.body, step->body);
    dispatch(req, deadline, err);
    buffer_release(&http.body);

    /* A grant goes with its holder or its object. The line is for a name that was mistyped. */
    bool is_moot = step->revokes && error_status(err->kind) == 404;

    if (is_moot)
        LOG(LEVEL_WARNING, "an entry of setup_file has nothing to revoke", LOG_TEXT("entry", step->entry),
            LOG_TEXT("error", err->message));
    step->done = !err->kind || is_moot ||
                 (err->kind == ERR_ALREADY_EXISTS && text_equal(req->route->path, NAMESPACES_PATH));
    return step->done;
}

/* Returns how many steps are left. With `mistake` it is the first try, which hurries, and stops at one. */
static size_t try_all(struct setup *setup, struct error *mistake)
{
    int64_t step_ms = setup->api->catalog->settings->request_timeout_seconds * 1000;
    int64_t storage_ms = mistake ? FIRST_WAREHOUSES_MS : INT64_MAX;
    size_t pending = 0;

    for (struct setup_step *step = setup->steps.items; step < setup->steps.items + setup->steps.count;
         step++) {
        struct deadline deadline = deadline_in_ms(step->reaches_storage ? MIN(step_ms, storage_ms) : step_ms);
        struct error err = {0};

        if (step->done || try_step(setup->api, step, deadline, &err))
            continue;
        if (mistake && step->reaches_storage && deadline_passed(deadline))
            storage_ms = AFTER_A_DEAD_STORE_MS;
        if (mistake && err.kind == ERR_BAD_REQUEST && !step->reaches_storage) {
            error_set(mistake, err.kind, "setup_file: %s: %s", step->entry, err.message);
            break;
        }
        LOG(LEVEL_WARNING, "an entry of setup_file is pending", LOG_TEXT("entry", step->entry),
            LOG_TEXT("error", err.message), LOG_TEXT("detail", err.detail));
        pending++;
    }
    metric_set(METRIC_SETUP_PENDING, NO_LABELS, (double)pending);
    return pending;
}

static void *retry(void *context)
{
    struct setup *setup = context;

    for (int pause_ms = FIRST_RETRY_MS;; pause_ms = MIN(2 * pause_ms, LONGEST_RETRY_MS)) {
        struct timespec next = clock_wall_time_in(pause_ms);

        if (sem_timedwait(&setup->stop, &next) == 0)
            return NULL;
        if (!try_all(setup, NULL)) {
            LOG(LEVEL_INFO, "setup_file is applied");
            return NULL;
        }
    }
}

bool setup_apply(struct setup *setup, struct error *err)
{
    if (try_all(setup, err) && !err->kind && !setup->has_thread) {
        if (pthread_create(&setup->thread, NULL, retry, setup))
            abort();
        setup->has_thread = true;
    }
    return !err->kind;
}

bool setup_stop(struct setup *setup, struct deadline deadline)
{
    struct timespec limit = clock_wall_time_in(deadline_left_ms(deadline));

    if (!setup)
        return true;
    sem_post(&setup->stop);
    if (setup->has_thread && pthread_timedjoin_np(setup->thread, NULL, &limit))
        return false;
    sem_destroy(&setup->stop);
    arena_free(setup->arena);
    return true;
}
