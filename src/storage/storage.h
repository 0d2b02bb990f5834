/*
 * Object stores. Every location here is canonical (base/location.h). A storage is immutable and may be shared
 * by threads. A missing file is ERR_NOT_FOUND, a location that the store cannot hold is ERR_BAD_REQUEST,
 * throttling or a passed deadline is ERR_OVERLOADED, and a store that is down or refuses Serac is
 * ERR_UNAVAILABLE. Messages name the operation and the likely fix, and never a secret.
 */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/text.h"

#define STORAGE_PAGE_FILES 1000

/* What the server's settings allow, whatever a warehouse asks for. */
struct storage_policy {
    struct strings file_roots; /* canonical; the file driver works below these and nowhere else */
    const char *own_data;      /* canonical, or NULL: off limits but for those file roots that lie in it */
    const struct settings *settings; /* outlives every storage; NULL allows no server identity */
};

struct storage;

/*
 * Checks a warehouse's `storage` object (NULL is empty) for the driver that its roots' scheme picks, without
 * I/O. Unknown fields are refused. Everything is copied.
 */
MUST_CHECK struct storage *storage_new(struct strings roots, const json_t *settings,
                                       const struct storage_policy *policy, struct error *err);
void storage_free(struct storage *storage);

/* Whether a field of a `storage` object must be encrypted at rest and never shown. */
bool storage_field_is_secret(const char *name);

/* Whether a table may lie there, as far as the driver is concerned. No I/O. */
MUST_CHECK bool storage_check_location(const struct storage *storage, const char *directory,
                                       struct error *err);

/* Appends the file to `out`, which is empty. A file beyond the buffer's limit is ERR_TOO_LARGE. */
MUST_CHECK bool storage_read(const struct storage *storage, const char *file, struct buffer *out,
                             struct deadline deadline, struct error *err);

/* Writes a file with a new, unique name. It is whole and durable when this returns. */
MUST_CHECK bool storage_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                              struct deadline deadline, struct error *err);

/* Whether storage_confirm checks anything: only where people move files by hand. */
bool storage_confirms(const struct storage *storage);

/* Before a cached file is served: on such a store, fails if it has gone. */
MUST_CHECK bool storage_confirm(const struct storage *storage, const char *file, struct error *err);

struct storage_facts {
    int64_t size;        /* 0 if the store does not say */
    int64_t modified_ms; /* INT64_MAX if the store does not say, so that the file never looks old */
    bool is_link;        /* a symbolic one, which engines follow and Serac does not */
};

struct storage_page {
    struct strings files; /* each begins with the directory and a slash, and is fit for storage_delete */
    const struct storage_facts *facts; /* one for each file */
    const char *cursor;                /* NULL on the last page; one before it may have no files */
};

/*
 * Up to `limit` (at most STORAGE_PAGE_FILES) files at any depth below a directory, which need not exist.
 * Start with a NULL cursor. Deleting one page's files does not disturb the next page.
 */
MUST_CHECK bool storage_list(const struct storage *storage, struct arena *arena, const char *directory,
                             const char *cursor, size_t limit, struct storage_page *page,
                             struct deadline deadline, struct error *err);

/* The page may be empty, and lasts only for the call. False ends the walk. */
typedef bool storage_visitor(const struct storage_page *page, void *context, struct error *err);

/*
 * Every page of a directory, in no order, in linear time and constant memory. Each has `page_ms` to arrive.
 * The visitor may delete its files.
 */
MUST_CHECK bool storage_walk(const struct storage *storage, const char *directory, int64_t page_ms,
                             storage_visitor *visit, void *context, struct error *err);

/* Deletes up to STORAGE_PAGE_FILES files of one bucket. Missing ones are no error. */
MUST_CHECK bool storage_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                               struct error *err);

/* Removes the empty directories at and below `directory`, on stores that have directories. Best effort. */
void storage_remove_empty_directories(const struct storage *storage, const char *directory);

/* What a client needs to reach the store, without credentials: a new object of strings, perhaps empty. */
json_t *storage_client_config(const struct storage *storage);

/* The warehouse's `delegation`: whether a client that asks for nothing, or for credentials, gets them. */
bool storage_vends(const struct storage *storage);

struct storage_scope {
    struct strings directories;
    bool writable;
    const char *session_name; /* shown in the store's own audit log; any text */
};

struct storage_credential {
    json_t *config;          /* the client's settings, expiry included; lives in the arena */
    int64_t expires_at_ms;   /* as advertised in `config` */
    const char *refresh_key; /* the setting that tells clients where to refresh it */
};

/* Whether one credential could be confined to all these directories. True where nothing is vended. No I/O. */
MUST_CHECK bool storage_can_confine(const struct storage *storage, struct strings directories,
                                    struct error *err);

/* A new credential that reaches the scope and nothing else. Only where storage_vends. */
MUST_CHECK bool storage_vend(const struct storage *storage, struct arena *arena,
                             const struct storage_scope *scope, struct storage_credential *credential,
                             struct deadline deadline, struct error *err);
