/* Snapshots, the branches and tags that point at them, and a table's two logs. */
#pragma once

#include "iceberg/item.h"

#define NO_SNAPSHOT (-1)
#define MAIN_BRANCH "main"

/* Java refuses a log that runs backwards, or ahead of last-updated-ms, by more than this. */
#define CLOCK_TOLERANCE_MS 60000

/* A snapshot in a file, which an old writer may have left without a manifest list or summary. */
MUST_CHECK item_reader snapshot_read;

/* A snapshot in a commit, which must be as the protocol describes it. */
MUST_CHECK item_reader snapshot_read_new;

/* From a checked snapshot's JSON. NO_SNAPSHOT if it has no parent. */
int64_t snapshot_parent_id(const json_t *snapshot);

/* From a file's "refs". The item's id is the snapshot's, and its value is "branch" or "tag". */
MUST_CHECK bool snapshot_ref_read(const char *name, const json_t *json, struct item **item,
                                  struct error *err);

/* The same from a set-snapshot-ref update, whose other fields are no part of the ref. */
MUST_CHECK bool snapshot_ref_read_new(const char *name, const json_t *update, struct item **item,
                                      struct error *err);

MUST_CHECK item_reader snapshot_log_read;
MUST_CHECK item_reader metadata_log_read;
