#pragma once

#include "storage/storage.h"

/*
 * Proves that the storage works below `root`: write, read, list, vend or sign where it does, delete. It
 * leaves nothing behind. A failure is ERR_BAD_REQUEST, and says which step failed and what to check.
 */
MUST_CHECK bool storage_probe(const struct storage *storage, const char *root, struct deadline deadline,
                              struct error *err);
