/* The feed: committed events, each at a position that never changes. */
#pragma once

#include "store/page.h"

struct feed_bounds {
    int64_t head;   /* the last position */
    int64_t pruned; /* the last that is no longer kept */
};

/* Gives a position to every event that committed before the call. */
MUST_CHECK bool store_publish_events(struct db db, struct feed_bounds *bounds, struct error *err);

/* What is NULL or empty matches anything. */
struct event_filter {
    struct strings subjects; /* of the reader */
    const char *object_name; /* JSON; matches what had this name, or lay below it */
    const char *object_id;   /* of what has that name now */
    const char *caller;
    struct strings kinds; /* whole, or the part before the dot */
    int64_t since_ms;
    int64_t until_ms; /* 0 means no limit */
};

/* The page's key is a position. ERR_CURSOR_EXPIRED if some after it are no longer kept. */
MUST_CHECK bool store_read_events(struct db db, const struct event_filter *filter, struct page page,
                                  int64_t through, bool newest_first, struct entries *events,
                                  struct error *err);

/* Publishes some events, and deletes some of those older than `keep_days`, unless that is 0. */
MUST_CHECK bool store_tidy_events(struct db db, int64_t keep_days, bool *more, struct error *err);
