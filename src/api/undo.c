/* Dropped tables and views, earlier versions, and bringing them back. */
#include "catalog/undo.h"

#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "base/random.h"
#include "catalog/list.h"
#include "store/drops.h"

/* Between the caller's clock and the replica's. */
#define CLOCK_SKEW_MS 60000

static bool read_drop_filter(struct request *req, struct drop_filter *filter, struct error *err)
{
    struct name *name = &filter->name;
    const char *view;

    if (!request_query_only(req, STRINGS("namespace", "table", "view", "pageToken", "pageSize"), err) ||
        !request_query(req, "namespace", &name->namespace_path, err) ||
        !request_query(req, "table", &name->table, err) || !request_query(req, "view", &view, err))
        return false;
    if (view && name->table)
        return fail(err, ERR_BAD_REQUEST, "Give table or view, not both");
    if (view)
        *name = (struct name){NULL, name->namespace_path, view, METADATA_VIEW};
    return true;
}

static bool list_dropped(struct request *req, struct error *err)
{
    struct drop_filter filter = {.warehouse_id = req->place.warehouse_id,
                                 .viewer = catalog_viewer(&req->call, &req->place, PRIVILEGE_DESCRIBE)};
    struct entries dropped;
    struct page page;

    return read_drop_filter(req, &filter, err) && paging_read_numbered(req, &page, err) &&
           store_list_drops(call_db(&req->call), filter, page, &dropped, err) &&
           listing_reply_entries(req, page, "dropped", dropped);
}

/* A stream has millions, so they always come in pages. */
static bool list_versions(struct request *req, struct error *err)
{
    struct entries versions;
    struct page page;

    return paging_read_numbered(req, &page, err) && paging_read_always(req, &page, err) &&
           store_list_versions(call_db(&req->call), req->place.table.id, page, &versions, err) &&
           listing_reply_entries(req, page, "versions", versions);
}

static bool read_options(const struct request *req, const char *const *fields,
                         struct recovery_options *options, struct error *err)
{
    *options = (struct recovery_options){.checks_files = true};

    /* Read as absent, a script's unset variable would make a dry run real. */
    return fields_only(req->body, fields, err) &&
           (!json_object_get(req->body, "dry-run") ||
            field_bool(req->body, "dry-run", &options->dry_run, err)) &&
           field_optional(field_bool, req->body, "check-files", &options->checks_files, err);
}

static bool undrop(struct request *req, struct error *err)
{
    static const char *const fields[] = {"id", "namespace", "name", "dry-run", "check-files", NULL};
    struct name destination = req->name;
    struct recovery_options options;
    const char *id = NULL;

    if (!read_options(req, fields, &options, err) ||
        !field_optional(field_string, req->body, "id", &id, err) ||
        !field_optional(field_string, req->body, "name", &destination.table, err) ||
        !name_check(destination.table, "name", err) ||
        (field_get(req->body, "namespace") &&
         !request_namespace_field(req, req->body, &destination.namespace_path, err)))
        return false;
    if (id && !uuid_from_text(id, NULL))
        return fail(err, ERR_BAD_REQUEST,
                    "Invalid id: it must be one from the list of dropped tables and views");
    return reply_json(req, catalog_undrop(&req->call, req->name, id, destination, options, err));
}

static bool read_time(const struct request *req, int64_t *time_ms, struct error *err)
{
    const char *text;

    if (!field_string(req->body, "time", &text, err))
        return false;
    if (!clock_parse(text, time_ms) || *time_ms < 0)
        return fail(err, ERR_BAD_REQUEST, "Invalid time: it must be like 2027-01-31T09:00:00Z, from 1970 on");
    return *time_ms <= clock_now_ms() + CLOCK_SKEW_MS ||
           fail(err, ERR_BAD_REQUEST, "Invalid time: it is in the future. Without an offset it is in UTC");
}

static bool restore(struct request *req, struct error *err)
{
    static const char *const fields[] = {"version", "time", "dry-run", "check-files", NULL};
    struct recovery_options options;
    struct moment moment = {0};

    if (!read_options(req, fields, &options, err))
        return false;
    if (!field_get(req->body, "version") == !field_get(req->body, "time"))
        return fail(err, ERR_BAD_REQUEST, "Give either version or time");
    return field_optional_range(req->body, "version", 1, INT64_MAX, &moment.version, err) &&
           (moment.version || read_time(req, &moment.time_ms, err)) &&
           reply_json(req, catalog_restore(&req->call, req->name, moment, options, err));
}

static bool restore_namespace(struct request *req, struct error *err)
{
    static const char *const fields[] = {"time", "nested", "skip-impossible", "dry-run", "check-files", NULL};
    struct namespace_restore request = {.nested = true};

    return read_options(req, fields, &request.options, err) && read_time(req, &request.time_ms, err) &&
           field_optional(field_bool, req->body, "nested", &request.nested, err) &&
           field_optional(field_bool, req->body, "skip-impossible", &request.skips_impossible, err) &&
           reply_json(req, catalog_restore_namespace(&req->call, &req->place, request, err));
}

/* clang-format off */
DEFINE_ROUTES(undo_routes,
    {"GET", WAREHOUSE_PATH "/dropped", list_dropped, NEEDS(SEE, WAREHOUSE)},
    {"POST", MANAGED_NAMESPACE "/restore", restore_namespace, NEEDS(MANAGE, NAMESPACE), ROUTE_COMMITS},

    {"GET", MANAGED_TABLE "/versions", list_versions, NEEDS(DESCRIBE, TABLE)},
    {"POST", MANAGED_TABLE "/restore", restore, CHECKS(WRITE, TABLE), ROUTE_COMMITS},
    {"POST", MANAGED_TABLE "/undrop", undrop, CHECKS(MANAGE, TABLE), ROUTE_COMMITS | ROUTE_MAY_BE_EMPTY},

    {"GET", MANAGED_VIEW "/versions", list_versions, NEEDS(DESCRIBE, TABLE), ROUTE_VIEW},
    {"POST", MANAGED_VIEW "/restore", restore, CHECKS(WRITE, TABLE), ROUTE_VIEW | ROUTE_COMMITS},
    {"POST", MANAGED_VIEW "/undrop", undrop, CHECKS(MANAGE, TABLE),
     ROUTE_VIEW | ROUTE_COMMITS | ROUTE_MAY_BE_EMPTY},
);
