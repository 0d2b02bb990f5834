/* Counts of each table's scans, gathered in memory so that a scan costs no write. */
#pragma once

#include <jansson.h>

#include "store/database.h"

struct scan_counts;

struct scan_counts *scan_counts_new(void);
void scan_counts_free(struct scan_counts *counts);

/* Any metrics report of an engine; only a scan's counts. */
void scan_counts_add_report(struct scan_counts *counts, const char *table_id, const json_t *report);

/* A scan that Serac has planned. */
void scan_counts_add_plan(struct scan_counts *counts, const char *table_id);

/* Sends nothing if there are none. After a failure they are lost. */
MUST_CHECK bool scan_counts_flush(struct scan_counts *counts, struct db db, struct error *err);
