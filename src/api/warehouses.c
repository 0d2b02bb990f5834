#include "api/paging.h"
#include "api/reply.h"
#include "catalog/list.h"
#include "catalog/tables.h"
#include "catalog/warehouse_admin.h"

/* A caller who only holds something inside it sees its name. */
static json_t *show(const struct request *req, const struct warehouse_row *row)
{
    if (catalog_allows(&req->call, &(struct place){.warehouse_id = row->id}, ON_WAREHOUSE,
                       PRIVILEGE_DESCRIBE))
        return json_loads(row->definition, 0, NULL);
    return json_pack("{s:s}", "name", row->name);
}

static bool list_warehouses(struct request *req, struct error *err)
{
    struct warehouse_rows rows;
    struct page page;

    if (!paging_read(req, &page, err) || !catalog_list_warehouses(&req->call, page, &rows, err))
        return false;

    struct listing listing = listing_begin(req, page, "warehouses");
    for (size_t i = 0; i < rows.count; i++)
        listing_add(&listing, rows.items[i].name, show(req, &rows.items[i]));
    return listing_reply(req, &listing);
}

static bool put_warehouse(struct request *req, struct error *err)
{
    struct warehouse_row row;

    return warehouse_put(&req->call, &req->place, req->body, &row, err) &&
           reply_text(req, bytes_of(row.definition));
}

static bool get_warehouse(struct request *req, struct error *err)
{
    struct warehouse_row row;

    return store_get_warehouse(call_db(&req->call), req->place.warehouse_id, &row, err) &&
           reply_new_json(req, show(req, &row));
}

static bool delete_warehouse(struct request *req, struct error *err)
{
    return catalog_require(&req->call, &req->place, ON_WAREHOUSE, PRIVILEGE_MANAGE, err) &&
           warehouse_delete(&req->call, &req->place, err) && reply_nothing(req);
}

static bool check_storage(struct request *req, struct error *err)
{
    const struct warehouse *warehouse = warehouse_open(&req->call, &req->place, err);

    return warehouse && warehouse_probe(&req->call, warehouse, err) && reply_nothing(req);
}

static bool allow_deletion(struct request *req, struct error *err)
{
    return catalog_allow_deletion(&req->call, &req->place, err) && reply_nothing(req);
}

/* Defining one needs the server's privilege, because it makes Serac contact an address. */
/* clang-format off */
DEFINE_ROUTES(warehouse_routes,
    {"GET", MANAGEMENT_PATH "/warehouses", list_warehouses, SIGNED_IN},
    {"PUT", WAREHOUSE_PATH, put_warehouse, NEEDS(MANAGE, SERVER), ROUTE_EDITS},
    {"GET", WAREHOUSE_PATH, get_warehouse, NEEDS(SEE, WAREHOUSE)},
    {"DELETE", WAREHOUSE_PATH, delete_warehouse, NEEDS(MANAGE, SERVER), ROUTE_CHANGES},
    {"POST", WAREHOUSE_PATH "/check", check_storage, NEEDS(MANAGE, WAREHOUSE)},
    {"POST", MANAGED_TABLE "/allow-deletion", allow_deletion, NEEDS(MANAGE, TABLE), ROUTE_CHANGES},
);
