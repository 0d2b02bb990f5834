/* Listings of what the caller may see. */
#pragma once

#include "auth/access.h"
#include "catalog/catalog.h"
#include "store/children.h"
#include "store/place.h"
#include "store/warehouses.h"

/* The subjects that filter what lies below a place: SUBJECTS_ANY if the caller has the privilege there. */
struct strings catalog_viewer(const struct call *call, const struct place *place, enum privilege privilege);

MUST_CHECK bool catalog_list(struct call *call, const struct place *parent, enum child_kind kind,
                             struct page page, struct strings *names, struct error *err);

MUST_CHECK bool catalog_list_warehouses(struct call *call, struct page page,
                                        struct warehouse_rows *warehouses, struct error *err);
