/* Tables and views, but for their commits. */
#include "catalog/tables.h"

#include "api/idempotency.h"
#include "api/monitoring.h"
#include "api/paging.h"
#include "api/reply.h"
#include "base/json.h"
#include "catalog/create.h"
#include "catalog/delegation.h"
#include "catalog/list.h"
#include "catalog/scan_counts.h"

static bool list(struct request *req, struct error *err)
{
    enum child_kind kind = req->name.kind == METADATA_VIEW ? CHILD_VIEWS : CHILD_TABLES;
    struct strings names;
    struct page page;

    if (!paging_read(req, &page, err) || !catalog_list(&req->call, &req->place, kind, page, &names, err))
        return false;

    json_auto_t *levels = json_from_strings(name_levels(req->arena, req->name.namespace_path));
    struct listing listing = listing_begin(req, page, "identifiers");

    for (size_t i = 0; i < names.count; i++)
        listing_add(&listing, names.items[i],
                    json_pack("{s:O, s:s}", "namespace", levels, "name", names.items[i]));
    return listing_reply(req, &listing);
}

static bool find_new_place(struct request *req, struct place *place, struct error *err)
{
    struct name name = req->name;

    return field_string(req->body, "name", &name.table, err) && name_check(name.table, "name", err) &&
           catalog_find(&req->call, name, place, err) &&
           catalog_require(&req->call, place, ON_NAMESPACE, PRIVILEGE_CREATE, err);
}

/* A flag that only tables have. */
static bool read_flag(const struct request *req, const char *field, bool *value, struct error *err)
{
    *value = false;
    return req->name.kind == METADATA_VIEW || field_optional(field_bool, req->body, field, value, err);
}

static bool create(struct request *req, struct error *err)
{
    struct place place;
    struct table table;
    bool stage;

    return read_flag(req, "stage-create", &stage, err) && find_new_place(req, &place, err) &&
           catalog_create(&req->call, &place, req->body, stage, &table, err) &&
           reply_table(req, &table, SNAPSHOTS_ALL, err);
}

static bool register_file(struct request *req, struct error *err)
{
    const char *pointer;
    struct place place;
    struct table table;
    bool overwrite;

    return field_string(req->body, "metadata-location", &pointer, err) &&
           read_flag(req, "overwrite", &overwrite, err) && find_new_place(req, &place, err) &&
           catalog_register(&req->call, &place, pointer, overwrite, &table, err) &&
           reply_table(req, &table, SNAPSHOTS_ALL, err);
}

static bool read_mode(const struct request *req, enum snapshot_mode *mode, struct error *err)
{
    const char *text = NULL;

    if (req->name.kind == METADATA_TABLE && !request_query(req, "snapshots", &text, err))
        return false;
    *mode = text_equal_ignoring_case(text, "refs") ? SNAPSHOTS_REFS : SNAPSHOTS_ALL;
    return !text || *mode == SNAPSHOTS_REFS || text_equal_ignoring_case(text, "all") ||
           fail(err, ERR_BAD_REQUEST, "Invalid snapshots: it must be all or refs");
}

static bool load(struct request *req, struct error *err)
{
    enum snapshot_mode mode;
    struct table table;

    return read_mode(req, &mode, err) && catalog_load(&req->call, &req->place, mode, &table, err) &&
           reply_table(req, &table, mode, err);
}

static bool exists(struct request *req, struct error *err UNUSED)
{
    return reply_nothing(req);
}

static bool drop(struct request *req, struct error *err)
{
    bool purge = false;

    return (req->name.kind == METADATA_VIEW || request_query_flag(req, "purgeRequested", &purge, err)) &&
           catalog_drop(&req->call, &req->place, purge, err) && reply_nothing(req);
}

static bool unregister(struct request *req, struct error *err)
{
    struct table table;

    return catalog_unregister(&req->call, &req->place, &table, err) && reply_version(req, &table);
}

static bool move(struct request *req, struct error *err)
{
    struct name source;
    struct name destination;
    struct place place;

    return request_identifier(req, req->body, "source", &source, err) &&
           request_identifier(req, req->body, "destination", &destination, err) &&
           catalog_find(&req->call, source, &place, err) &&
           catalog_require(&req->call, &place, ON_TABLE, PRIVILEGE_MANAGE, err) &&
           catalog_rename(&req->call, &place, destination, err) && reply_nothing(req);
}

static bool load_credentials(struct request *req, struct error *err)
{
    const char *table_id;
    struct place place;

    if (!request_query(req, "table-id", &table_id, err) ||
        !delegation_find_table(&req->call, req->name, table_id, &place, err))
        return false;

    const struct warehouse *warehouse = warehouse_open(&req->call, &place, err);
    const struct delegation *delegation =
        warehouse ? delegation_for(&req->call, &place, warehouse, PLAIN_CLIENT, err) : NULL;

    if (!delegation)
        return false;
    req->credential = delegation->access;
    reply_text(req, bytes_of("{"));
    http_reply_add(&req->http->reply, delegation->credentials);
    return true;
}

/* Spark reports on a CTAS while the table is only staged, and would log a 404 with a stack trace. */
static bool report_metrics(struct request *req, struct error *err)
{
    struct places staged = {0};
    struct place place;
    const char *type;

    if (!catalog_find(&req->call, req->name, &place, err))
        return false;
    if (place.namespace_id && !place.table.id &&
        !place_find_staged(call_db(&req->call), place.namespace_id, req->name.table, req->caller.id, &staged,
                           err))
        return false;
    if (!(staged.count ? catalog_require(&req->call, &place, ON_NAMESPACE, PRIVILEGE_CREATE, err)
                       : catalog_require(&req->call, &place, ON_TABLE, PRIVILEGE_DESCRIBE, err)) ||
        !field_string(req->body, "report-type", &type, err))
        return false;
    monitoring_add_report(req->body);
    if (!staged.count)
        scan_counts_add_report(req->call.catalog->scan_counts, place.table.id, req->body);
    return reply_nothing(req);
}

/* clang-format off */
DEFINE_ROUTES(table_routes,
    {"GET", TABLE_PATH, load, NEEDS(DESCRIBE, TABLE)},
    {"HEAD", TABLE_PATH, exists, NEEDS(DESCRIBE, TABLE)},
    {"DELETE", TABLE_PATH, drop, NEEDS(MANAGE, TABLE), ROUTE_DELETES},
    {"GET", TABLE_PATH "/credentials", load_credentials, CHECKS(READ, TABLE)},
    {"POST", TABLE_PATH "/metrics", report_metrics, CHECKS(DESCRIBE, TABLE), ROUTE_JSON},
    {"POST", TABLE_PATH "/unregister", unregister, NEEDS(MANAGE, TABLE), ROUTE_DELETES, replay_version},
    {"GET", NAMESPACE_PATH "/tables", list, NEEDS(SEE, NAMESPACE)},
    {"POST", NAMESPACE_PATH "/tables", create, CHECKS(CREATE, NAMESPACE), ROUTE_COMMITS, replay_creation},
    {"POST", NAMESPACE_PATH "/register", register_file, CHECKS(CREATE, NAMESPACE), ROUTE_COMMITS, replay_creation},
    {"POST", "/v1/{prefix}/tables/rename", move, CHECKS(MANAGE, TABLE), ROUTE_COMMITS},

    {"GET", VIEW_PATH, load, NEEDS(DESCRIBE, TABLE), ROUTE_VIEW},
    {"HEAD", VIEW_PATH, exists, NEEDS(DESCRIBE, TABLE), ROUTE_VIEW},
    {"DELETE", VIEW_PATH, drop, NEEDS(MANAGE, TABLE), ROUTE_VIEW | ROUTE_DELETES},
    {"GET", NAMESPACE_PATH "/views", list, NEEDS(SEE, NAMESPACE), ROUTE_VIEW},
    {"POST", NAMESPACE_PATH "/views", create, CHECKS(CREATE, NAMESPACE), ROUTE_VIEW | ROUTE_COMMITS, replay_creation},
    {"POST", NAMESPACE_PATH "/register-view", register_file, CHECKS(CREATE, NAMESPACE), ROUTE_VIEW | ROUTE_COMMITS,
     replay_creation},
    {"POST", "/v1/{prefix}/views/rename", move, CHECKS(MANAGE, TABLE), ROUTE_VIEW | ROUTE_COMMITS},
);
