/*
 * Addresses of files and directories. Everything that compares or opens one takes the canonical form:
 * "s3://bucket/a", "gs://bucket/a", "abfss://container@account.dfs.core.windows.net/a", "hdfs://name/a" (with
 * a port unless it is 8020) or "file:///a", with no trailing slash. As in Iceberg, nothing is
 * percent-decoded.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

#define LOCATION_MAX_BYTES 2048

struct location_parts {
    const char *scheme;
    const char *bucket; /* all between "://" and the path; "" for files */
    const char *path;   /* without a leading slash; "" for a whole bucket */
};

/* The canonical form of what a client wrote, or NULL with ERR_BAD_REQUEST. */
MUST_CHECK const char *location_parse(struct arena *arena, const char *text, struct error *err);

/* Refuses one that some engines would read as another. */
MUST_CHECK bool location_check_portable(const char *canonical, struct error *err);

struct location_parts location_split(struct arena *arena, const char *canonical);

/* Whether `inner` is `outer` or lies below it, on whole segments. */
bool location_contains(const char *outer, const char *inner);
bool location_overlaps(const char *a, const char *b);
bool locations_cover(struct strings outer, const char *inner);

/* `directory`, in any spelling, and `name`, with one slash between them. */
const char *location_join(struct arena *arena, const char *directory, const char *name);

/*
 * On Azure, the location with the scheme and host of `model`, a valid location in the same account: Java
 * picks a credential by the host in its prefix. Elsewhere, the location as it is.
 */
const char *location_in_azure_spelling(struct arena *arena, const char *canonical, const char *model);
