#include "maintenance/health_refresh.h"

#include "base/log.h"
#include "catalog/name.h"
#include "catalog/table_health.h"
#include "store/events.h"

/* The longest wait for the store, which is also how long a stop may be held up. */
#define STEP_MS 15000

struct refresh {
    struct call call;
    struct deadline lease_end;
    const atomic_bool *stopping;
};

bool health_follow_commits(struct catalog *catalog, bool *more, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);

    return store_publish_events(call_db(&call), &(struct feed_bounds){0}, err) &&
           store_follow_health(call_db(&call), catalog->settings->health_refresh_seconds, more, err);
}

static struct db fresh_db(struct refresh *refresh)
{
    refresh->call.deadline = deadline_in_ms(STEP_MS);
    return call_db(&refresh->call);
}

static bool step(void *context, struct error *err)
{
    struct refresh *refresh = context;

    refresh->call.deadline = deadline_in_ms(STEP_MS);
    if (*refresh->stopping)
        return fail(err, ERR_STALE, "The replica was stopped");
    return !deadline_passed(refresh->lease_end) ||
           fail(err, ERR_TOO_LARGE, "The table takes more than %d seconds to measure", HEALTH_LEASE_SECONDS);
}

static bool measure(struct refresh *refresh, const struct place *place, bool *retries, struct error *err)
{
    struct error failure = {0};
    struct health_row health;

    if (catalog_table_health(&refresh->call, place, (struct pacer){step, refresh}, &health, &failure))
        return true;
    *retries = failure.kind == ERR_STALE || failure.kind == ERR_UNAVAILABLE || failure.kind == ERR_OVERLOADED;
    if (failure.kind == ERR_STALE)
        return true;
    LOG(LEVEL_WARNING, "cannot measure a table's health", LOG_TEXT("warehouse", place->name.warehouse),
        LOG_TEXT("table", name_dotted(refresh->call.arena, &place->name, ON_TABLE)),
        LOG_TEXT("error", failure.message), LOG_TEXT("detail", failure.detail));
    return health_is_damage(&failure) ||
           store_keep_health_failure(fresh_db(refresh), place, failure.message,
                                     !*retries && failure.kind != ERR_UNSUPPORTED, err);
}

static bool is_live_table(struct places found)
{
    return found.count && found.items->table.state == TABLE_LIVE && found.items->table.kind == METADATA_TABLE;
}

bool health_refresh_one(struct catalog *catalog, const atomic_bool *stopping, bool *found, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct refresh refresh = {call_internal(catalog, arena),
                              deadline_in_ms((int64_t)HEALTH_LEASE_SECONDS * 1000), stopping};
    const char *table_id;
    struct places places;
    bool retries = false;

    if (!store_lease_health(fresh_db(&refresh), &table_id, err))
        return false;
    *found = table_id;
    return !table_id || (place_find_by_id(fresh_db(&refresh), table_id, &places, err) &&
                         (!is_live_table(places) || measure(&refresh, places.items, &retries, err)) &&
                         store_release_health(fresh_db(&refresh), table_id,
                                              catalog->settings->health_refresh_seconds, retries, err));
}
