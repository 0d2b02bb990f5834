#pragma once

#include "store/change.h"
#include "store/page.h"

struct warehouse_row {
    const char *id;
    const char *name;
    const char *revision;
    const char *location; /* canonical */
    int64_t purge_grace_seconds;
    const char *definition;
    const char *sealed_secrets; /* NULL if it has none */
};

struct warehouse_rows {
    struct warehouse_row *items;
    size_t count;
};

/* ERR_STALE if it has gone. */
MUST_CHECK bool store_get_warehouse(struct db db, const char *id, struct warehouse_row *warehouse,
                                    struct error *err);

/* With `subjects`, only those in which they hold or own something. */
MUST_CHECK bool store_list_warehouses(struct db db, struct strings subjects, struct page page,
                                      struct warehouse_rows *warehouses, struct error *err);

/* `replaces` is the revision that was read, or NULL. With `roots`, every table must lie below one. */
MUST_CHECK bool store_put_warehouse(struct change *change, const struct warehouse_row *warehouse,
                                    const char *replaces, const struct strings *roots, struct error *err);

/* Does nothing if the warehouse has changed since it was read. */
MUST_CHECK bool store_reseal_warehouse(struct db db, const struct warehouse_row *warehouse,
                                       const char *sealed, struct error *err);

MUST_CHECK bool store_delete_warehouse(struct change *change, const char *id, struct error *err);
