/* Tables' health. The process's own is in health.c. */
#include "catalog/table_health.h"

#include <string.h>

#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "catalog/list.h"

/* They are the values of rows. A table that shares its location could name the other table's manifests. */
static bool may_see_partitions(const struct request *req)
{
    return catalog_allows(&req->call, &req->place, req->place.table.shared ? ON_SERVER : ON_TABLE,
                          PRIVILEGE_READ);
}

static bool get_health(struct request *req, struct error *err)
{
    struct buffer *text = buffer_in(req->arena);
    struct health_row health;
    const json_t *commits;
    const char *scans;

    if (!catalog_table_health(&req->call, &req->place, NO_PACER, &health, err) ||
        !(commits = catalog_recent_commits(&req->call, &req->place, err)) ||
        !store_recent_scans(call_db(&req->call), req->place.table.id, &scans, err))
        return false;

    /* The kept object, with more members. */
    buffer_append(text, health.figures, strlen(health.figures) - 1);
    buffer_printf(text, ",\"measured-at\":\"%s\",\"commits\":%s,\"scans\":%s", health.measured_at,
                  json_text(req->arena, commits), scans);
    if (may_see_partitions(req))
        buffer_printf(text, ",\"worst-partitions\":%s", health.partitions);
    buffer_add(text, "}");
    return reply_text(req, buffer_bytes(text));
}

static bool list_health(struct request *req, struct error *err)
{
    struct entries tables;
    struct page page;

    return paging_read_always(req, &page, err) &&
           store_list_health(call_db(&req->call), req->place.warehouse_id,
                             catalog_viewer(&req->call, &req->place, PRIVILEGE_DESCRIBE), page, &tables,
                             err) &&
           listing_reply_entries(req, page, "tables", tables);
}

/* clang-format off */
DEFINE_ROUTES(table_health_routes,
    {"GET", WAREHOUSE_PATH "/health", list_health, NEEDS(SEE, WAREHOUSE)},
    {"GET", MANAGED_TABLE "/health", get_health, NEEDS(DESCRIBE, TABLE)},
);
