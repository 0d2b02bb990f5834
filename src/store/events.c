#include "store/events.h"

static bool publish_batch(struct db db, struct feed_bounds *bounds, bool *more, struct error *err)
{
    static struct statement publish = {.sql = "SELECT * FROM serac.publish_events()"};
    struct rows rows;

    if (!db_query(db, &publish, NO_PARAMETERS, &rows, err))
        return false;

    struct row row = rows_at(rows, 0);
    bounds->head = row_number(&row);
    bounds->pruned = row_number(&row);
    *more = row_bool(&row);
    return true;
}

bool store_publish_events(struct db db, struct feed_bounds *bounds, struct error *err)
{
    for (bool more = true; more;)
        if (!publish_batch(db, bounds, &more, err))
            return false;
    return true;
}

/*
 * Any privilege shows an object's events, but those about access need `manage`. Each set of objects is
 * made only if an event needs it. OFFSET 0 has the cheap filters run first, and the access check once.
 */
#define READ_EVENTS(direction)                                                                                   \
    "WITH held AS MATERIALIZED (SELECT serac.held_in_events($4, $1, $3, false)),"                                \
    "     managed AS MATERIALIZED (SELECT serac.held_in_events($4, $1, $3, true))"                               \
    " SELECT position, shown || jsonb_strip_nulls(jsonb_build_object("                                           \
    "           'id', position::text, 'time', serac.rfc3339(at), 'kind', kind, 'caller', caller,"                \
    "           'engine', engine, 'change-id', change_id, 'object-id', scope[cardinality(scope)]))"              \
    " FROM (SELECT e.*,"                                                                                         \
    "           $4 IS NULL OR CASE"                                                                              \
    "               WHEN split_part(kind, '.', 1) IN ('warehouse', 'namespace', 'table', 'view', 'function')"    \
    "               THEN (TABLE held) ELSE (TABLE managed) END ?| (scope || serac.server_id())::text[] AS here," \
    "           CASE WHEN former_scope IS NOT NULL"                                                              \
    "               THEN $4 IS NULL OR (TABLE held) ?| (former_scope || serac.server_id())::text[] END AS there" \
    "       FROM serac.events e"                                                                                 \
    "       WHERE (SELECT serac.require_kept($1)) AND position > $1 AND position <= $3"                          \
    "         AND ($5::jsonb IS NULL OR $6::uuid = ANY (scope || former_scope)"                                  \
    "              OR serac.lies_in(detail, $5) OR serac.lies_in(detail->'from', $5))"                           \
    "         AND ($7::text IS NULL OR $7 IN (caller, engine))"                                                  \
    "         AND ($8::text[] IS NULL OR kind = ANY ($8) OR split_part(kind, '.', 1) = ANY ($8))"                \
    "         AND at >= to_timestamp($9::bigint / 1000.0)"                                                       \
    "         AND ($10::bigint = 0 OR at < to_timestamp($10 / 1000.0))"                                          \
    "       ORDER BY position " direction " OFFSET 0) e,"                                                        \
    "      LATERAL (SELECT serac.event_detail(detail, here, there)) seen (shown)"                                \
    " WHERE shown IS NOT NULL"                                                                                   \
    "   AND ($5 IS NULL OR $6 = ANY (scope || former_scope) OR serac.lies_in(shown, $5)"                         \
    "        OR serac.lies_in(shown->'from', $5))"                                                               \
    " ORDER BY position " direction " LIMIT $2"

bool store_read_events(struct db db, const struct event_filter *filter, struct page page, int64_t through,
                       bool newest_first, struct entries *events, struct error *err)
{
    static struct statement forwards = {.plan_each_time = true, .sql = READ_EVENTS("")};
    static struct statement backwards = {.plan_each_time = true, .sql = READ_EVENTS("DESC")};

    return page_query(db, newest_first ? &backwards : &forwards, page,
                      PARAMETERS(db_number(db, through), db_array_or_null(db, filter->subjects),
                                 filter->object_name, filter->object_id, filter->caller,
                                 db_array_or_null(db, filter->kinds), db_number(db, filter->since_ms),
                                 db_number(db, filter->until_ms)),
                      events, err);
}

bool store_tidy_events(struct db db, int64_t keep_days, bool *more, struct error *err)
{
    static struct statement prune = {.sql = "SELECT 1 WHERE serac.prune_events(make_interval(days => $1))"};
    struct rows rows = {0};

    if (!publish_batch(db, &(struct feed_bounds){0}, more, err) ||
        (keep_days && !db_query(db, &prune, PARAMETERS(db_number(db, keep_days)), &rows, err)))
        return false;
    *more = *more || rows.count;
    return true;
}
