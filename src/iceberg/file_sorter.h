/*
 * Sorts files by a key, in little memory: they are sorted a few megabytes at a time, kept compressed, and
 * merged as they are taken out. Files with equal keys keep their order.
 */
#pragma once

#include "iceberg/content_file.h"

struct file_sorter;

/* It lives in the arena. It holds about a quarter more than `most_bytes` when it is full. */
struct file_sorter *file_sorter_new(struct arena *arena, size_t most_bytes);

/* Copies the key and the file. */
void file_sorter_add(struct file_sorter *sorter, struct bytes key, const struct content_file *file);
bool file_sorter_is_full(const struct file_sorter *sorter);

/* The file lasts only for the call. */
typedef bool file_taker(void *context, const struct content_file *file, struct error *err);

/* Gives up every file, in order, and is then empty. After a failure it is of no further use. */
MUST_CHECK bool file_sorter_drain(struct file_sorter *sorter, file_taker *take, void *context,
                                  struct error *err);
