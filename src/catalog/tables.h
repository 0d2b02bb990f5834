/* Operations on a table or view that exists. The caller's privilege on it has been checked. */
#pragma once

#include "catalog/metadata_files.h"

MUST_CHECK bool catalog_load(struct call *call, const struct place *place, enum snapshot_mode mode,
                             struct table *table, struct error *err);

/* Checks the caller's privilege at the destination. */
MUST_CHECK bool catalog_rename(struct call *call, const struct place *source, struct name destination,
                               struct error *err);

MUST_CHECK bool catalog_drop(struct call *call, const struct place *place, bool purge, struct error *err);

/* Gives the table's last version. */
MUST_CHECK bool catalog_unregister(struct call *call, const struct place *place, struct table *table,
                                   struct error *err);

MUST_CHECK bool catalog_allow_deletion(struct call *call, const struct place *place, struct error *err);

/* NULL if Serac may delete the table's files. */
const char *why_files_must_stay(const struct table_row *row);
