#include "api/monitoring.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/reply.h"
#include "base/file.h"
#include "base/json.h"
#include "base/metrics.h"
#include "base/version.h"

void monitoring_start(void)
{
    const struct strings outcomes =
        STRINGS("landed", "unchanged", "conflict", "refused", "overloaded", "unknown");

    metric_set(METRIC_BUILD, LABELS(SERAC_VERSION), 1);
    metric_set(METRIC_PROCESS_START, NO_LABELS, (double)clock_now_ms() / 1000);
    for (size_t i = 0; i < outcomes.count; i++)
        metric_add(METRIC_COMMITS, LABELS(outcomes.items[i]), 0);
}

static const char *commit_outcome(const struct request *req, const struct error *err)
{
    unsigned status = req->http->reply.status;

    if (!err->kind)
        return req->call.changed ? "landed" : "unchanged";
    if (err->kind == ERR_COMMIT_FAILED)
        return "conflict";
    if (status == 429)
        return "overloaded";
    return status < 500 ? "refused" : "unknown";
}

void monitoring_count(const struct request *req, const struct error *err)
{
    const struct route *route = req->route;
    char status[12];

    snprintf(status, sizeof status, "%u", req->http->reply.status);
    metric_time(METRIC_REQUESTS,
                LABELS(route ? route->method : "other", route ? route->path : "other", status),
                req->http->started_us);
    if (route >= commit_routes.items && route < commit_routes.items + commit_routes.count)
        metric_add(METRIC_COMMITS, LABELS(commit_outcome(req, err)), 1);
}

static const struct report_type {
    const char *type;
    const char *label;
    const char *timer;
    struct strings counters;
} report_types[] = {
    {"scan-report", "scan", "total-planning-duration",
     STRINGS("result-data-files", "result-delete-files", "skipped-data-files", "skipped-delete-files",
             "scanned-data-manifests", "skipped-data-manifests", "total-file-size-in-bytes",
             "total-delete-file-size-in-bytes")},
    {"commit-report", "commit", "total-duration",
     STRINGS("attempts", "added-data-files", "removed-data-files", "added-delete-files",
             "removed-delete-files", "added-records", "removed-records", "added-files-size-bytes",
             "removed-files-size-bytes")},
};

/* 0 for anything but a positive whole number, which a counter could not take. */
static double amount_in(const json_t *result, const char *field)
{
    json_int_t amount = json_integer_value(field_get(result, field));

    return amount > 0 ? (double)amount : 0;
}

static double seconds_in(const json_t *timer)
{
    const struct strings units = STRINGS("seconds", "milliseconds", "microseconds", "nanoseconds");
    double seconds = amount_in(timer, "total-duration");

    for (size_t i = 0; i < units.count; i++, seconds /= 1000)
        if (text_equal_ignoring_case(field_text(timer, "time-unit"), units.items[i]))
            return seconds;
    return 0;
}

void monitoring_add_report(const json_t *report)
{
    const json_t *results = field_get(report, "metrics");

    for (const struct report_type *type = report_types; type < report_types + COUNT_OF(report_types);
         type++) {
        if (!text_equal_ignoring_case(field_text(report, "report-type"), type->type))
            continue;
        metric_add(METRIC_ENGINE_REPORTS, LABELS(type->label), 1);
        metric_add(METRIC_ENGINE_SECONDS, LABELS(type->label), seconds_in(field_get(results, type->timer)));
        for (size_t i = 0; i < type->counters.count; i++)
            metric_add(METRIC_ENGINE_TOTALS, LABELS(type->label, type->counters.items[i]),
                       amount_in(field_get(results, type->counters.items[i]), "value"));
    }
}

/* Only root could count them from outside. */
static void measure_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    double count = -1; /* for the directory's own */

    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    metric_set(METRIC_PROCESS_FILES, NO_LABELS, count);
}

static void measure_process(struct arena *arena)
{
    struct strings pages =
        text_split(arena, file_read_text(arena, "/proc/self/statm", &(struct error){0}), ' ');
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    metric_set(METRIC_PROCESS_CPU, NO_LABELS,
               (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    if (pages.count > 1)
        metric_set(METRIC_PROCESS_MEMORY, NO_LABELS,
                   strtod(pages.items[1], NULL) * (double)sysconf(_SC_PAGESIZE));
}

/* It asks the database nothing, so that it works when it is most needed. */
static bool get_metrics(struct request *req, struct error *err UNUSED)
{
    const struct settings *settings = req->api->catalog->settings;
    struct buffer *text = buffer_in(req->arena);

    metric_set(METRIC_READY, NO_LABELS,
               req->api->phase == API_SERVING && database_answers(req->api->catalog->database));
    metric_set(METRIC_REQUESTS_IN_PROGRESS, NO_LABELS,
               (double)admission_in_progress(req->api->catalog->admission));
    metric_set(METRIC_REQUESTS_LIMIT, NO_LABELS, (double)settings->max_requests);
    metric_set(METRIC_CONNECTIONS_LIMIT, NO_LABELS, (double)settings->max_connections);
    measure_process(req->arena);
    measure_descriptors();
    catalog_measure(req->api->catalog);
    metrics_write(text);
    req->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return reply_text(req, buffer_bytes(text));
}

/* clang-format off */
DEFINE_ROUTES(monitoring_routes,
    {"GET", "/metrics", get_metrics, PUBLIC, ROUTE_PROBE | ROUTE_HEALTH_PORT_ONLY},
);
