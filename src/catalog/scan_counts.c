#include "catalog/scan_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/lock.h"
#include "base/memory.h"
#include "iceberg/map.h"
#include "iceberg/record.h"
#include "store/health.h"

/* Between two flushes. Scans of further tables go uncounted. */
#define MAX_TABLES 10000

/* So that no reports can overflow a sum. */
#define MAX_REPORTED_FILES 100000000

struct table_scans {
    int64_t reported;
    int64_t planned;
    int64_t data_files;
    int64_t delete_files;
    const char *table_id;
    struct table_scans *next;
};

struct batch {
    struct arena *arena;
    struct map *by_table;
    struct table_scans *first;
    size_t count;
};

struct scan_counts {
    pthread_mutex_t mutex;
    struct batch batch;
};

static struct batch batch_new(void)
{
    struct arena *arena = arena_new();

    return (struct batch){arena, map_new(arena)};
}

struct scan_counts *scan_counts_new(void)
{
    struct scan_counts *counts = memory_zeroed(sizeof *counts);

    pthread_mutex_init(&counts->mutex, NULL);
    counts->batch = batch_new();
    return counts;
}

void scan_counts_free(struct scan_counts *counts)
{
    arena_free(counts->batch.arena);
    pthread_mutex_destroy(&counts->mutex);
    free(counts);
}

static void add(struct scan_counts *counts, const char *table_id, struct table_scans more)
{
    LOCKED(&counts->mutex);
    struct batch *batch = &counts->batch;
    struct table_scans *scans = map_get(batch->by_table, bytes_of(table_id));

    if (!scans) {
        if (batch->count == MAX_TABLES)
            return;
        scans = arena_alloc(batch->arena, sizeof *scans);
        *scans = (struct table_scans){.table_id = arena_strdup(batch->arena, table_id), .next = batch->first};
        map_put(batch->by_table, bytes_of(table_id), scans);
        batch->first = scans;
        batch->count++;
    }
    scans->reported += more.reported;
    scans->planned += more.planned;
    scans->data_files += more.data_files;
    scans->delete_files += more.delete_files;
}

static int64_t files_in(const json_t *report, const char *counter)
{
    int64_t files = record_int(field_get(field_get(report, "metrics"), counter), "value");

    return MIN(MAX(files, 0), MAX_REPORTED_FILES);
}

void scan_counts_add_report(struct scan_counts *counts, const char *table_id, const json_t *report)
{
    if (text_equal_ignoring_case(field_text(report, "report-type"), "scan-report"))
        add(counts, table_id,
            (struct table_scans){.reported = 1,
                                 .data_files = files_in(report, "result-data-files"),
                                 .delete_files = files_in(report, "result-delete-files")});
}

void scan_counts_add_plan(struct scan_counts *counts, const char *table_id)
{
    add(counts, table_id, (struct table_scans){.planned = 1});
}

static struct batch take_batch(struct scan_counts *counts)
{
    LOCKED(&counts->mutex);
    struct batch taken = counts->batch;

    counts->batch = batch_new();
    return taken;
}

bool scan_counts_flush(struct scan_counts *counts, struct db db, struct error *err)
{
    struct batch batch = take_batch(counts);
    struct buffer *rows = buffer_in(db.arena);

    for (const struct table_scans *scans = batch.first; scans; scans = scans->next) {
        json_auto_t *row =
            json_pack("{s:s, s:I, s:I, s:I, s:I}", "id", scans->table_id, "reported",
                      (json_int_t)scans->reported, "planned", (json_int_t)scans->planned, "data_files",
                      (json_int_t)scans->data_files, "delete_files", (json_int_t)scans->delete_files);

        buffer_add(rows, rows->length ? "," : "[");
        buffer_add_json(rows, row);
    }
    buffer_add(rows, "]");
    arena_free(batch.arena);
    return !batch.count || store_add_scans(db, buffer_text(rows), err);
}
