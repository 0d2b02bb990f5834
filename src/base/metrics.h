/* The process's Prometheus metrics. Any thread may update one, without a lock. */
#pragma once

#include "base/buffer.h"

enum metric {
    METRIC_BUILD,
    METRIC_READY,
    METRIC_SETUP_PENDING,
    METRIC_REQUESTS,
    METRIC_REQUESTS_IN_PROGRESS,
    METRIC_REQUESTS_LIMIT,
    METRIC_CONNECTIONS,
    METRIC_CONNECTIONS_LIMIT,
    METRIC_CONNECTIONS_CUT,
    METRIC_REQUEST_MEMORY,
    METRIC_REQUEST_MEMORY_LIMIT,
    METRIC_COMMITS,
    METRIC_RETRIES,
    METRIC_DATABASE_CONNECTIONS,
    METRIC_DATABASE_CONNECTIONS_LIMIT,
    METRIC_DATABASE_WAITS,
    METRIC_DATABASE_STATEMENTS,
    METRIC_CACHE_LOOKUPS,
    METRIC_CACHE_BYTES,
    METRIC_CACHE_LIMIT,
    METRIC_STORAGE_CALLS,
    METRIC_JOBS,
    METRIC_JOBS_OVERDUE,
    METRIC_JOBS_WITHOUT_WORKER,
    METRIC_DELETED_FILES,
    METRIC_ENGINE_REPORTS,
    METRIC_ENGINE_TOTALS,
    METRIC_ENGINE_SECONDS,
    METRIC_PROCESS_CPU,
    METRIC_PROCESS_MEMORY,
    METRIC_PROCESS_FILES,
    METRIC_PROCESS_START,
    METRIC_COUNT,
};

/* In the order of the metric's label names. Never a user's text, so that the series stay few. */
struct labels {
    const char *values[3];
};

#define LABELS(...) ((struct labels){{__VA_ARGS__}})
#define NO_LABELS ((struct labels){{0}})

void metric_add(enum metric metric, struct labels labels, double amount);
void metric_set(enum metric metric, struct labels labels, double value);

/* For a histogram: the time since a reading of clock_monotonic_us. */
void metric_time(enum metric metric, struct labels labels, int64_t started_us);

/* In Prometheus' text format. */
void metrics_write(struct buffer *out);
