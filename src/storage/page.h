/* How a driver fills a page of a listing. */
#pragma once

#include "storage/storage.h"

struct storage_page page_with_room(struct arena *arena, size_t limit);

/* The caller has checked that there is room. A negative size, or a time up to the epoch, is none. */
void page_add(struct storage_page *page, const char *file, struct storage_facts facts);

/* From a decimal size and an RFC 3339 time, either of which may be NULL or nonsense. */
struct storage_facts facts_parse(const char *size, const char *modified);
