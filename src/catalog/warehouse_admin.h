/* Defining warehouses. The caller's privileges have been checked. */
#pragma once

#include "catalog/warehouse.h"

/* As far as that needs no I/O. */
MUST_CHECK bool warehouse_check_request(struct call *call, const char *name, const json_t *request,
                                        struct error *err);

/* Creates or replaces the one that the place names, once its storage has proved to work. */
MUST_CHECK bool warehouse_put(struct call *call, const struct place *place, const json_t *request,
                              struct warehouse_row *stored, struct error *err);

MUST_CHECK bool warehouse_delete(struct call *call, const struct place *place, struct error *err);

/* Writes, reads, vends for and deletes a file below each root. */
MUST_CHECK bool warehouse_probe(const struct call *call, const struct warehouse *warehouse,
                                struct error *err);

/* Encrypts with the first `secret_key` whatever a later one did, so that that one can be retired. */
MUST_CHECK bool warehouse_reseal_all(struct call *call, struct error *err);
