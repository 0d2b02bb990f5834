#include "catalog/feed.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/kept.h"
#include "catalog/find.h"
#include "catalog/grants.h"
#include "catalog/list.h"

/* A narrow filter on a long feed is read in steps, so that no statement runs long. A step's cost follows its
 * length, so the first is only as long as the page. */
#define STEP_GROWTH 4
#define STEP_EVENTS 20000
#define SCAN_MS 2000
#define HEAD_FRESH_MS 100

/* A page ends with the step that takes it past this size. */
#define PAGE_BYTES ((size_t)4 << 20)
#define STEP_MATCHES 1000

static bool complete_filter(struct call *call, const struct feed_query *query, struct event_filter *filter,
                            struct error *err)
{
    enum level level = name_level(&query->object);
    struct place place;

    *filter = query->filter;
    if (!catalog_find(call, query->object, &place, err) ||
        !catalog_require(call, &place, ON_SERVER, PRIVILEGE_SEE, err))
        return false;
    filter->subjects = catalog_viewer(call, &(struct place){0}, PRIVILEGE_MANAGE);
    if (level != ON_SERVER) {
        json_auto_t *name = name_to_json(call->arena, &query->object);

        filter->object_name = json_text(call->arena, name);
        filter->object_id =
            catalog_allows(call, &place, level, PRIVILEGE_DESCRIBE) ? grant_object_id(&place) : NULL;
    }
    return true;
}

/* Moves the cursor by up to `step` positions towards `end`, which is the last that it may take. */
static bool read_step(struct db db, const struct event_filter *filter, const struct feed_query *query,
                      int64_t step, int64_t end, struct feed_page *page, struct error *err)
{
    bool backwards = query->newest_first;
    int64_t next = backwards ? MAX(page->cursor - step, end) : MIN(page->cursor + step, end);
    struct page wanted = {db_number(db, backwards ? next - 1 : page->cursor),
                          MIN(query->limit - page->events.count, STEP_MATCHES)};
    struct entries found;

    if (!store_read_events(db, filter, wanted, backwards ? page->cursor - 1 : next, backwards, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        page->events.items[page->events.count++] = found.items[i];
        page->bytes += strlen(found.items[i].json);
    }
    page->cursor = found.count == wanted.size ? strtoll(found.items[found.count - 1].key, NULL, 10) : next;
    page->more = page->cursor != end;
    return true;
}

static int64_t first_cursor(const struct feed_query *query, struct feed_bounds bounds)
{
    if (query->cursor == FEED_FROM_NOW)
        return bounds.head + query->newest_first;
    return query->cursor == FEED_FROM_OLDEST ? bounds.pruned : query->cursor;
}

bool feed_read(struct call *call, const struct feed_query *query, struct feed_page *page, struct error *err)
{
    struct deadline enough = deadline_in_ms(MIN(SCAN_MS, deadline_left_ms(call->deadline) / 2));
    struct event_filter filter;
    struct feed_bounds bounds;

    /* In this order, so that the rights are no older than any event that they let through. */
    if (!store_publish_events(call_db(call), &bounds, err) || !complete_filter(call, query, &filter, err))
        return false;
    if (query->cursor > bounds.head + query->newest_first)
        return fail(err, ERR_CURSOR_EXPIRED,
                    "The cursor is ahead of the events: it is from another database");

    *page = (struct feed_page){.events.items = arena_array(call->arena, struct entry, query->limit),
                               .cursor = first_cursor(query, bounds)};
    int64_t end = query->newest_first ? bounds.pruned + 1 : bounds.head;
    int64_t step = (int64_t)MIN(query->limit, STEP_MATCHES);
    do {
        if (!read_step(call_db(call), &filter, query, step, end, page, err) &&
            err->kind == ERR_CURSOR_EXPIRED && (query->cursor < 0 || query->newest_first))
            err->kind = ERR_STALE;
        step = MIN(step * STEP_GROWTH, STEP_EVENTS);
    } while (!err->kind && page->more && page->events.count < query->limit && page->bytes < PAGE_BYTES &&
             !deadline_passed(enough));
    return !err->kind;
}

static const void *load_bounds(void *context, struct arena *arena, struct cache_item *item, struct error *err)
{
    struct call call = call_internal(context, arena);
    struct feed_bounds *bounds = arena_alloc(arena, sizeof *bounds);

    if (!store_publish_events(call_db(&call), bounds, err))
        return NULL;
    item->expires_at_ms = clock_now_ms() + HEAD_FRESH_MS;
    return bounds;
}

bool feed_may_have_news(struct catalog *catalog, int64_t cursor)
{
    ARENA_AUTO *arena = arena_new();
    const struct feed_bounds *bounds =
        kept_get(catalog->feed_bounds, arena, "", (struct keeper){load_bounds, catalog},
                 call_internal(catalog, arena).deadline, &(struct error){0});

    return !bounds || bounds->head > cursor;
}
