/* What a replica keeps between requests, and one caller's use of it. */
#pragma once

#include <semaphore.h>

#include "auth/clients.h"
#include "auth/sign_in.h"
#include "base/cache.h"
#include "catalog/admission.h"
#include "catalog/queue.h"
#include "storage/storage.h"
#include "store/change.h"
#include "store/place.h"

struct catalog {
    const struct settings *settings;
    struct storage_policy storage_policy;
    struct database *database;
    struct budget *request_memory;
    struct budget *job_memory; /* a part of that */
    struct cache *metadata;
    struct cache *manifests;
    struct cache *warehouses;
    struct cache *delegations;
    struct cache *rights;
    struct cache *feed_bounds;
    struct sign_in *sign_in;
    struct clients *clients;
    struct queues *commit_queues;
    struct admission *admission;
    struct plan_slots *plan_slots;
    struct scan_counts *scan_counts;

    /* These spare this replica's threads the wait for their next poll. */
    sem_t purge_queued;
    sem_t job_queued;
    sem_t policy_changed;
};

/* Opens no connection. The arguments must outlive it. `own_data` is as in struct storage_policy. */
MUST_CHECK struct catalog *catalog_new(const struct settings *settings, const char *own_data,
                                       struct error *err);

/* NULL is allowed. */
void catalog_free(struct catalog *catalog);

/* Sets the metrics of its pool and caches. */
void catalog_measure(struct catalog *catalog);

/* One attempt at an operation. Whatever it returns lives in the arena. After ERR_STALE, make another. */
struct call {
    struct catalog *catalog;
    struct arena *arena;
    struct deadline deadline;
    struct allowance *allowance; /* pays for whatever may be large */
    struct caller caller;
    struct idempotency_record idempotency;
    const char *incarnation; /* of the database, at its first look */
    bool authorized;         /* an access rule has been checked and met */
    bool changed;
    bool skips_manifest_cache; /* a job reads each file once, and would push out what plans need */
    struct name table;         /* the last for which a rule was met: what a credential in the reply is for */
};

/* A call by Serac itself. */
struct call call_internal(struct catalog *catalog, struct arena *arena);

struct db call_db(const struct call *call);

/* What a repeat of the request needs in order to answer alike. Takes it over. Call it before call_change. */
void call_remember(struct call *call, json_t *result);

struct change call_change(struct call *call);
