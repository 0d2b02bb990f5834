/* Planning one page of a scan. A page needs no state but its range, so any replica can plan any. */
#pragma once

#include "catalog/manifests.h"
#include "iceberg/table_scan.h"

/* Positions count all of a list's manifests and files, so they do not depend on what is pruned. */
struct plan_range {
    size_t snapshot; /* among the scan's */
    size_t manifest;
    size_t file;
    size_t end_manifest; /* 0 means to the end of the scan */
};

#define WHOLE_PLAN ((struct plan_range){0})
#define PLAN_MAX_RANGES 32

struct plan_page {
    struct bytes members; /* JSON: "file-scan-tasks" and "delete-files" */
    struct plan_range rest[PLAN_MAX_RANGES];
    size_t rest_count;
};

MUST_CHECK bool plan_page(struct call *call, const struct table *table, struct table_scan *scan,
                          struct plan_range range, struct plan_page *page, struct error *err);
