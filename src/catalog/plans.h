/* The four planning operations. The caller may read the table. A plan is its maker's alone. */
#pragma once

#include "catalog/metadata_files.h"

struct plan_result {
    struct table table;
    const char *id;
    bool is_cancelled;
    struct bytes members; /* JSON: "file-scan-tasks" and "delete-files" */
    struct strings plan_tasks;
};

MUST_CHECK bool catalog_plan(struct call *call, const struct place *place, json_t *request,
                             struct plan_result *result, struct error *err);

/* Its first page again. */
MUST_CHECK bool catalog_fetch_plan(struct call *call, const struct place *place, const char *id,
                                   struct plan_result *result, struct error *err);

MUST_CHECK bool catalog_fetch_tasks(struct call *call, const struct place *place, const char *plan_task,
                                    struct plan_result *result, struct error *err);

MUST_CHECK bool catalog_cancel_plan(struct call *call, const struct place *place, const char *id,
                                    struct error *err);

/* What a load tells clients: "client", "server", or NULL to leave it to them. */
MUST_CHECK bool catalog_planning_mode(struct call *call, const struct table *table, const char **mode,
                                      struct error *err);
