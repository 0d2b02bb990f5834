#include "catalog/catalog.h"

#include <stdlib.h>
#include <sys/param.h>

#include "auth/issuer.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/plan_slots.h"
#include "catalog/scan_counts.h"

#define FEED_CACHE_BYTES ((size_t)1 << 20)

struct catalog *catalog_new(const struct settings *settings, const char *own_data, struct error *err)
{
    struct database *database = issuers_check(settings, err) ? database_new(settings, err) : NULL;

    if (!database)
        return NULL;

    struct catalog *catalog = memory_zeroed(sizeof *catalog);
    *catalog = (struct catalog){
        .settings = settings,
        .storage_policy = {settings->file_roots, own_data, settings},
        .database = database,
        .request_memory = budget_new(settings->request_memory_bytes),
        .metadata = cache_new((size_t)settings->cache_mb << 20),
        .manifests = cache_new((size_t)settings->manifest_cache_mb << 20),
        .warehouses = cache_new(settings->side_cache_bytes),
        .delegations = cache_new((size_t)settings->credential_cache_mb << 20),
        .rights = cache_new(settings->side_cache_bytes),
        .feed_bounds = cache_new(FEED_CACHE_BYTES),
        .sign_in = sign_in_new(settings),
        .clients = clients_new(),
        .plan_slots = plan_slots_new(settings),
        .commit_queues = queues_new(),
        .scan_counts = scan_counts_new(),
        .admission = admission_new(MIN(settings->max_requests, settings->max_connections)),
    };
    catalog->job_memory = budget_part(catalog->request_memory, settings->request_memory_bytes / 8 * 3);
    cache_overflow_into(catalog->metadata, catalog->request_memory);
    cache_overflow_into(catalog->manifests, catalog->request_memory);
    sem_init(&catalog->purge_queued, false, 0);
    sem_init(&catalog->job_queued, false, 0);
    sem_init(&catalog->policy_changed, false, 0);
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    sem_destroy(&catalog->policy_changed);
    sem_destroy(&catalog->job_queued);
    sem_destroy(&catalog->purge_queued);
    admission_free(catalog->admission);
    plan_slots_free(catalog->plan_slots);
    scan_counts_free(catalog->scan_counts);
    queues_free(catalog->commit_queues);
    clients_free(catalog->clients);
    sign_in_free(catalog->sign_in);
    cache_free(catalog->feed_bounds);
    cache_free(catalog->rights);
    cache_free(catalog->delegations);
    cache_free(catalog->warehouses);
    cache_free(catalog->manifests);
    cache_free(catalog->metadata);
    budget_free(catalog->job_memory);
    budget_free(catalog->request_memory);
    database_free(catalog->database);
    free(catalog);
}

void catalog_measure(struct catalog *catalog)
{
    database_measure(catalog->database);
    budget_measure(catalog->request_memory);
    cache_measure(catalog->metadata, "metadata");
    cache_measure(catalog->manifests, "manifests");
    cache_measure(catalog->warehouses, "warehouses");
    cache_measure(catalog->delegations, "credentials");
    cache_measure(catalog->rights, "grants");
    sign_in_measure(catalog->sign_in);
}

struct call call_internal(struct catalog *catalog, struct arena *arena)
{
    return (struct call){.catalog = catalog,
                         .arena = arena,
                         .deadline = deadline_in_ms(catalog->settings->request_timeout_seconds * 1000),
                         .allowance = allowance_new(catalog->request_memory, arena),
                         .caller = CALLER_SERAC};
}

struct db call_db(const struct call *call)
{
    return (struct db){call->catalog->database, call->arena, call->deadline};
}

void call_remember(struct call *call, json_t *result)
{
    json_auto_t *outcome = json_pack("{s:o}", "result", result);

    if (call->idempotency.key)
        call->idempotency.outcome = json_text(call->arena, outcome);
}

struct change call_change(struct call *call)
{
    return (struct change){.db = call_db(call),
                           .incarnation = call->incarnation,
                           .caller_id = call->caller.id,
                           .caller_name = call->caller.name,
                           .engine_name = call->caller.engine ? call->caller.engine->name : NULL,
                           .idempotency = call->idempotency,
                           .landed = &call->changed};
}
