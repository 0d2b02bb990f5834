/* Measuring a table's health from its metadata and manifests, and keeping it. */
#pragma once

#include "catalog/metadata_files.h"
#include "iceberg/census.h"
#include "store/health.h"

/* Lets a background measurement outlast a request's deadline. Called after each manifest; false ends it. */
struct pacer {
    bool (*step)(void *context, struct error *err);
    void *context;
};

#define NO_PACER ((struct pacer){0})

enum census_files {
    ANY_FILES,
    OWN_FILES_ONLY, /* a data or delete file outside the table's locations is ERR_UNPROCESSABLE */
};

/* Of the main branch. It holds one of the places for plans until the arena is freed. */
MUST_CHECK const struct census *catalog_take_census(struct call *call, const struct table *table,
                                                    const struct metadata *metadata, struct arena *arena,
                                                    struct pacer pacer, enum census_files files,
                                                    struct error *err);

/* Of the place's version: what is kept, or else measured now and kept. Damage is kept too, and fails. */
MUST_CHECK bool catalog_table_health(struct call *call, const struct place *place, struct pacer pacer,
                                     struct health_row *health, struct error *err);

/* Whether that failure was the table's own fault, so that it has been kept and trying again will not help. */
bool health_is_damage(const struct error *failure);

/* In the call's arena. */
MUST_CHECK json_t *catalog_recent_commits(struct call *call, const struct place *place, struct error *err);
