/* Following the events that the caller may see. */
#pragma once

#include "catalog/catalog.h"
#include "store/events.h"
#include "store/place.h"

#define FEED_FROM_OLDEST (-1)
#define FEED_FROM_NOW (-2)

struct feed_query {
    int64_t cursor; /* the position to go on from, which is itself left out */
    bool newest_first;
    size_t limit;
    struct name object;
    struct event_filter filter; /* but for the reader and the object */
};

struct feed_page {
    struct entries events;
    size_t bytes;
    int64_t cursor; /* has passed the events that did not match, too */
    bool more;
};

MUST_CHECK bool feed_read(struct call *call, const struct feed_query *query, struct feed_page *page,
                          struct error *err);

/* Whether an event followed the cursor, as of a moment ago. A replica's followers share the query. */
bool feed_may_have_news(struct catalog *catalog, int64_t cursor);
