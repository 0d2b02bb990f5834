#include "cli/daemon.h"

#include <malloc.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/route.h"
#include "api/setup.h"
#include "base/log.h"
#include "base/version.h"
#include "catalog/warehouse_admin.h"
#include "maintenance/runner.h"
#include "store/migrate.h"

#define HEALTH_LIMITS ((struct http_limits){.connections = 64, .body_bytes = 4096, .transfer_seconds = 5})
#define LONGEST_RETRY_MS 2000
#define THREAD_STOP_MS 1000

/* A container pays for its sockets' buffers, which grow to megabytes for a client that does not read. */
#define UNSENT_BYTES (128 << 10)

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void daemon_block_signals(void)
{
    sigset_t signals = stop_signals();

    sigaddset(&signals, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static bool await_stop(int milliseconds)
{
    sigset_t signals = stop_signals();

    return sigtimedwait(&signals, NULL,
                        &(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}) > 0;
}

static void tune_process(const struct settings *settings)
{
    struct rlimit files;

    /* Every connection is a descriptor, and the usual soft limit is 1,024. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Each of malloc's arenas keeps its own free memory, and the default is eight for each host core. */
    mallopt(M_ARENA_MAX, 4);
    /* Left alone, these grow to 32 and 64 MB, for each arena. */
    if (settings->memory_mb && settings->memory_mb < 4096) {
        mallopt(M_MMAP_THRESHOLD, (int)((settings->memory_mb << 20) / 128));
        mallopt(M_TRIM_THRESHOLD, (int)((settings->memory_mb << 20) / 64));
    }
}

/* Clients must not take the descriptors that the database, the stores and the probes need. */
static unsigned affordable_connections(const struct settings *settings)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) || (rlim_t)settings->max_connections <= files.rlim_cur / 4 * 3)
        return (unsigned)settings->max_connections;
    LOG(LEVEL_WARNING, "the limit on open files allows fewer than max_connections",
        LOG_NUMBER("connections", (unsigned)(files.rlim_cur / 4 * 3)));
    return (unsigned)(files.rlim_cur / 4 * 3);
}

static void exit_now(int number UNUSED)
{
    _exit(0);
}

/* A migration can wait for minutes, so a signal exits: nothing is served yet, and PostgreSQL rolls back. */
static bool migrate_unless_stopped(const char *database_url, struct schema_version *version,
                                   struct error *err)
{
    sigset_t signals = stop_signals();

    signal(SIGTERM, exit_now);
    signal(SIGINT, exit_now);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

    bool migrated = migrate_apply(database_url, version, err);

    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return migrated;
}

static bool prepare_once(const struct daemon *daemon, struct catalog *catalog, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct schema_version version;

    /* In dev mode there is a PostgreSQL to stop first. */
    if (!(daemon->is_dev ? migrate_apply : migrate_unless_stopped)(daemon->settings->database_url, &version,
                                                                   err))
        return false;
    if (version.found < version.latest && !daemon->is_dev)
        LOG(LEVEL_INFO, "migrated the database", LOG_NUMBER("from", version.found),
            LOG_NUMBER("to", version.latest));

    struct call call = call_internal(catalog, arena);
    return warehouse_reseal_all(&call, err) &&
           (!daemon->before_setup || daemon->before_setup(daemon, &call, err));
}

/* False without an error if a signal came first. */
static bool prepare(const struct daemon *daemon, struct catalog *catalog, struct error *err)
{
    for (int pause_ms = 100; !prepare_once(daemon, catalog, err);
         pause_ms = MIN(2 * pause_ms, LONGEST_RETRY_MS)) {
        if (daemon->is_dev ||
            (err->kind != ERR_UNAVAILABLE && err->kind != ERR_OVERLOADED && err->kind != ERR_STALE))
            return false;
        LOG(LEVEL_WARNING, "waiting for the database", LOG_TEXT("error", err->message),
            LOG_TEXT("detail", err->detail));
        error_clear(err);
        if (await_stop(pause_ms))
            return false;
    }
    return true;
}

static void await_end(const struct daemon *daemon, struct error *err)
{
    sigset_t signals = stop_signals();
    siginfo_t info = {0};

    if (daemon->is_dev)
        sigaddset(&signals, SIGCHLD);
    while (sigwaitinfo(&signals, &info) < 0 ||
           (info.si_signo == SIGCHLD && (info.si_code == CLD_STOPPED || info.si_code == CLD_CONTINUED)))
        continue;
    if (info.si_signo == SIGCHLD)
        error_set(err, ERR_UNAVAILABLE, "PostgreSQL has stopped; see postgres.log in the data directory");
}

static bool run_after_setup(const struct daemon *daemon, struct catalog *catalog, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);

    return daemon->after_setup(daemon, &call, err);
}

/* Threads still use the catalog. Every change is atomic, so cutting them off loses nothing. */
static void abandon_work(const struct error *err)
{
    LOG(LEVEL_WARNING, "stopped with work in progress", LOG_TEXT("error", err->message));
    _exit(err->kind != ERR_NONE);
}

static void serve(const struct daemon *daemon, struct api *api, struct http_server *server, struct error *err)
{
    const struct settings *settings = daemon->settings;
    struct runner *runner = runner_start(api->catalog);

    api->phase = API_SERVING;
    LOG(LEVEL_INFO, "ready", LOG_TEXT("version", SERAC_VERSION), LOG_NUMBER("port", daemon->listener.port),
        LOG_NUMBER("cache_mb", settings->cache_mb),
        LOG_NUMBER("database_pool_size", settings->database_pool_size));
    await_end(daemon, err);
    api->phase = API_STOPPING;
    LOG(LEVEL_INFO, "stopping");

    /* Load balancers take a while to notice. A second signal ends the wait. */
    http_server_shed_connections(server);
    await_stop((int)settings->shutdown_delay_seconds * 1000);

    struct deadline deadline = deadline_in_ms(settings->shutdown_timeout_seconds * 1000);
    bool drained = http_server_drain(server, deadline);

    if (!runner_stop(runner, deadline_in_ms(MAX(deadline_left_ms(deadline), THREAD_STOP_MS))) || !drained)
        abandon_work(err);
}

bool daemon_run(const struct daemon *daemon, struct error *err)
{
    const struct settings *settings = daemon->settings;
    struct api api = {.is_dev = daemon->is_dev};
    struct http_server *health = NULL;

    tune_process(settings);
    if (!routes_check(err) || !(api.catalog = catalog_new(settings, daemon->own_data, err)))
        return false;

    struct http_limits limits = {affordable_connections(settings), (size_t)settings->max_body_mb << 20,
                                 (int)settings->request_timeout_seconds,
                                 settings->memory_mb ? UNSENT_BYTES : 0};
    struct setup *setup = setup_new(&api, err);
    struct http_server *server =
        setup ? http_server_start(daemon->listener, api_application(&api), limits, err) : NULL;

    if (server && daemon->health_listener)
        health =
            http_server_start(*daemon->health_listener, api_health_application(&api), HEALTH_LIMITS, err);
    if (!err->kind && prepare(daemon, api.catalog, err) && setup_apply(setup, err) &&
        run_after_setup(daemon, api.catalog, err))
        serve(daemon, &api, server, err);
    if (!setup_stop(setup, deadline_in_ms(THREAD_STOP_MS)))
        abandon_work(err);
    http_server_free(server);
    http_server_free(health);
    catalog_free(api.catalog);
    return !err->kind;
}
