#include "base/metrics.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

/* Several times all the routes with all their statuses. */
#define SLOTS 4096

enum type {
    COUNTER,
    GAUGE,
    HISTOGRAM,
};

static const struct family {
    const char *name;
    enum type type;
    const char *help;
    struct labels label_names;
} families[METRIC_COUNT] = {
    /* clang-format off */
    [METRIC_BUILD] = {"serac_build_info", GAUGE, "Always 1", {{"version"}}},
    [METRIC_READY] = {"serac_ready", GAUGE, "1 if it serves, and the database answered its last statement"},
    [METRIC_SETUP_PENDING] = {"serac_setup_pending", GAUGE, "Entries of setup_file that are not applied yet"},
    [METRIC_REQUESTS] = {"serac_request_duration_seconds", HISTOGRAM, "Time until the reply was ready",
                         {{"method", "route", "status"}}},
    [METRIC_REQUESTS_IN_PROGRESS] = {"serac_requests_in_progress", GAUGE, "Requests being handled"},
    [METRIC_REQUESTS_LIMIT] = {"serac_requests_limit", GAUGE, "max_requests"},
    [METRIC_CONNECTIONS] = {"serac_connections", GAUGE, "Open connections, on both ports"},
    [METRIC_CONNECTIONS_LIMIT] = {"serac_connections_limit", GAUGE, "max_connections"},
    [METRIC_CONNECTIONS_CUT] = {"serac_connections_cut_total", COUNTER, "Of clients that were idle or slow", {{"reason"}}},
    [METRIC_REQUEST_MEMORY] = {"serac_request_memory_bytes", GAUGE, "What large requests hold, by estimate"},
    [METRIC_REQUEST_MEMORY_LIMIT] = {"serac_request_memory_limit_bytes", GAUGE, "What they may hold"},
    [METRIC_COMMITS] = {"serac_commits_total", COUNTER, "Commits and transactions", {{"outcome"}}},
    [METRIC_RETRIES] = {"serac_retries_total", COUNTER, "Attempts that lost a race and started again"},
    [METRIC_DATABASE_CONNECTIONS] = {"serac_database_connections", GAUGE, "In the pool", {{"state"}}},
    [METRIC_DATABASE_CONNECTIONS_LIMIT] = {"serac_database_connections_limit", GAUGE, "database_pool_size"},
    [METRIC_DATABASE_WAITS] = {"serac_database_wait_duration_seconds", HISTOGRAM, "Waits at a full pool"},
    [METRIC_DATABASE_STATEMENTS] = {"serac_database_statement_duration_seconds", HISTOGRAM, "SQL statements",
                                    {{"kind", "outcome"}}},
    [METRIC_CACHE_LOOKUPS] = {"serac_cache_lookups_total", COUNTER, "Hits and misses", {{"cache", "result"}}},
    [METRIC_CACHE_BYTES] = {"serac_cache_bytes", GAUGE, "What a cache holds", {{"cache"}}},
    [METRIC_CACHE_LIMIT] = {"serac_cache_limit_bytes", GAUGE, "What it may hold", {{"cache"}}},
    [METRIC_STORAGE_CALLS] = {"serac_storage_call_duration_seconds", HISTOGRAM, "Calls to stores and STS, with retries",
                              {{"driver", "operation", "outcome"}}},
    [METRIC_JOBS] = {"serac_job_attempts_total", COUNTER, "By the state that they left the job in", {{"type", "state"}}},
    [METRIC_JOBS_OVERDUE] = {"serac_jobs_overdue", GAUGE, "Jobs of all replicas that have been due for ten minutes"},
    [METRIC_JOBS_WITHOUT_WORKER] = {"serac_jobs_without_worker", GAUGE, "Compactions that have been due for ten minutes, if no worker has a job"},
    [METRIC_DELETED_FILES] = {"serac_deleted_files_total", COUNTER, "Files that jobs deleted", {{"type"}}},
    [METRIC_ENGINE_REPORTS] = {"serac_engine_reports_total", COUNTER, "Engines' scan and commit reports", {{"type"}}},
    [METRIC_ENGINE_TOTALS] = {"serac_engine_reported_total", COUNTER, "Sums of their counters", {{"type", "name"}}},
    [METRIC_ENGINE_SECONDS] = {"serac_engine_reported_seconds_total", COUNTER, "Sums of their timers", {{"type"}}},
    [METRIC_PROCESS_CPU] = {"process_cpu_seconds_total", COUNTER, "User and system time"},
    [METRIC_PROCESS_MEMORY] = {"process_resident_memory_bytes", GAUGE, "Resident memory"},
    [METRIC_PROCESS_FILES] = {"process_open_fds", GAUGE, "Open file descriptors"},
    [METRIC_PROCESS_START] = {"process_start_time_seconds", GAUGE, "Since the Unix epoch"},
    /* clang-format on */
};

static const double bounds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                0.1,    0.25,  0.5,    1,     2.5,  10,    30};

struct series {
    enum metric metric;
    struct labels labels;
    _Atomic double value; /* a histogram's sum */
    atomic_ulong counts[COUNT_OF(bounds) + 1];
};

/* Open addressing. A slot is filled once, and never emptied. */
static struct series *_Atomic slots[SLOTS];

static size_t hash_of(enum metric metric, struct labels labels)
{
    size_t hash = metric;

    for (size_t i = 0; i < COUNT_OF(labels.values) && labels.values[i]; i++)
        for (const char *c = labels.values[i]; *c; c++)
            hash = hash * 33 + (unsigned char)*c;
    return hash;
}

static bool is_series(const struct series *series, enum metric metric, struct labels labels)
{
    for (size_t i = 0; i < COUNT_OF(labels.values) && labels.values[i]; i++)
        if (!text_equal(series->labels.values[i], labels.values[i]))
            return false;
    return series->metric == metric;
}

static struct series *fill_slot(size_t slot, enum metric metric, struct labels labels)
{
    struct series *series = memory_zeroed(sizeof *series);
    struct series *earlier = NULL;

    series->metric = metric;
    for (size_t i = 0; i < COUNT_OF(labels.values) && labels.values[i]; i++)
        series->labels.values[i] = memory_strdup(labels.values[i]);
    if (atomic_compare_exchange_strong(&slots[slot], &earlier, series))
        return series;
    for (size_t i = 0; i < COUNT_OF(labels.values); i++)
        free((char *)series->labels.values[i]);
    free(series);
    return earlier;
}

static struct series *find(enum metric metric, struct labels labels)
{
    static struct series unlisted;
    size_t hash = hash_of(metric, labels);

    for (size_t step = 0; step < SLOTS; step++) {
        size_t slot = (hash + step) % SLOTS;
        struct series *series = slots[slot];

        if (!series)
            series = fill_slot(slot, metric, labels);
        if (is_series(series, metric, labels))
            return series;
    }
    return &unlisted;
}

/* Not +=, which on an atomic double needs libatomic. */
static void add(struct series *series, double amount)
{
    double seen = series->value;

    while (!atomic_compare_exchange_weak(&series->value, &seen, seen + amount))
        continue;
}

void metric_add(enum metric metric, struct labels labels, double amount)
{
    add(find(metric, labels), amount);
}

void metric_set(enum metric metric, struct labels labels, double value)
{
    find(metric, labels)->value = value;
}

void metric_time(enum metric metric, struct labels labels, int64_t started_us)
{
    double seconds = (double)(clock_monotonic_us() - started_us) / 1e6;
    struct series *series = find(metric, labels);
    size_t bucket = 0;

    while (bucket < COUNT_OF(bounds) && seconds > bounds[bucket])
        bucket++;
    series->counts[bucket]++;
    add(series, seconds);
}

/* `bound` is a bucket's, or NULL. */
static void write_sample(struct buffer *out, const struct series *series, const char *suffix,
                         const char *bound, double value)
{
    const struct family *family = &families[series->metric];
    const char *separator = "{";

    buffer_printf(out, "%s%s", family->name, suffix);
    for (size_t i = 0; i < COUNT_OF(series->labels.values) && series->labels.values[i]; i++, separator = ",")
        buffer_printf(out, "%s%s=\"%s\"", separator, family->label_names.values[i], series->labels.values[i]);
    if (bound)
        buffer_printf(out, "%sle=\"%s\"", separator, bound);
    buffer_printf(out, "%s %.15g\n", bound || series->labels.values[0] ? "}" : "", value);
}

static void write_histogram(struct buffer *out, const struct series *series)
{
    double count = 0;

    for (size_t i = 0; i <= COUNT_OF(bounds); i++) {
        char bound[16] = "+Inf";

        if (i < COUNT_OF(bounds))
            snprintf(bound, sizeof bound, "%g", bounds[i]);
        count += (double)series->counts[i];
        write_sample(out, series, "_bucket", bound, count);
    }
    write_sample(out, series, "_sum", NULL, series->value);
    write_sample(out, series, "_count", NULL, count);
}

void metrics_write(struct buffer *out)
{
    static const char *const type_names[] = {
        [COUNTER] = "counter", [GAUGE] = "gauge", [HISTOGRAM] = "histogram"};

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct family *family = &families[metric];

        buffer_printf(out, "# HELP %s %s.\n# TYPE %s %s\n", family->name, family->help, family->name,
                      type_names[family->type]);
        /* A counter that first appears at 1 has no increase to alert on. */
        if (!family->label_names.values[0])
            find(metric, NO_LABELS);
        for (size_t slot = 0; slot < SLOTS; slot++) {
            const struct series *series = slots[slot];

            if (series && series->metric == metric && family->type == HISTOGRAM)
                write_histogram(out, series);
            else if (series && series->metric == metric)
                write_sample(out, series, "", NULL, series->value);
        }
    }
}
