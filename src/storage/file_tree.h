/* Walks a local directory tree from an open descriptor, following no symbolic link. */
#pragma once

#include "storage/storage.h"

#define FILE_TREE_MAX_DEPTH 128

void descriptor_close(int *descriptor);
#define DESCRIPTOR_AUTO CLEANUP(descriptor_close) int

/* openat for a directory that is not a link. */
int file_tree_open(int parent, const char *name);

/* storage_list for the open `directory`, which is at `location`. Whatever is not a directory is a file. */
MUST_CHECK bool file_tree_list(int directory, const char *location, struct arena *arena, const char *cursor,
                               size_t limit, struct storage_page *page, struct deadline deadline,
                               struct error *err);

/* storage_walk, likewise. */
MUST_CHECK bool file_tree_walk(int directory, const char *location, int64_t page_ms, storage_visitor *visit,
                               void *context, struct error *err);

/* Removes the empty directories below `directory`. */
void file_tree_prune(int directory);
