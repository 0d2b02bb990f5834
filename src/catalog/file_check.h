/* Whether the files that snapshots need are still in the store. Engines and people delete them too. */
#pragma once

#include "catalog/metadata_files.h"

struct file_counts {
    int64_t checked;
    int64_t unchecked; /* outside the table's locations, where Serac does not look */
};

/*
 * Joins the manifests of an array of snapshots against a listing, in eight bytes a file. No cache answers for
 * a file's existence. One that is missing is ERR_UNPROCESSABLE, and the message names it.
 */
MUST_CHECK bool file_check(struct call *call, const struct table *table, const json_t *snapshots,
                           struct file_counts *counts, struct error *err);
