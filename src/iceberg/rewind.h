/* Changes that take a table back, so that a rewrite which read it before them must not commit after them. */
#pragma once

#include "iceberg/metadata.h"

/*
 * Whether main leaves its line of history, a dropped column comes back, a column's type changes, or a
 * partition spec goes. Iceberg's own validation looks only at files and snapshots, and not for every kind of
 * rewrite.
 */
bool metadata_rewinds(const struct metadata *base, const struct metadata *next);
