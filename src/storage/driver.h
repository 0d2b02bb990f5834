/* What a driver implements. storage.c has checked each location's scheme, and the counts, before a call. */
#pragma once

#include "storage/page.h"
#include "storage/signing.h"

/* At once, to one warehouse's store. */
#define STORAGE_MAX_CALLS 64

#define STORAGE_MAX_REFUSAL_BYTES ((size_t)64 << 10)

/* The first member of each driver's own struct. */
struct storage {
    const struct storage_driver *driver;
    struct arena *arena; /* holds the storage and all that it owns */
    bool vends;
    bool signs;
    bool unconfined; /* the administrator has accepted credentials that reach beyond their scope */
};

/* What to check when one of the probe's steps with a vended credential fails. Each may be NULL. */
struct vending_advice {
    const char *vend;
    const char *use;
    const char *confine;
};

#define OR_DO_NOT_VEND "set 'delegation' to none and give the engines their own keys"

/* The functions are those of storage.h. */
struct storage_driver {
    const char *scheme;
    size_t size;                      /* of the driver's own struct */
    const char *const *secret_fields; /* ends with NULL; may be NULL */
    bool ends_pages_early;            /* to keep a deadline, so a page without files goes to the caller */
    bool (*configure)(struct storage *storage, struct strings roots, const json_t *settings,
                      const struct storage_policy *policy, struct error *err);
    bool (*check_location)(const struct storage *storage, const char *directory, struct error *err);
    bool (*read)(const struct storage *storage, const char *file, struct buffer *out,
                 struct deadline deadline, struct error *err);
    bool (*write)(const struct storage *storage, const char *file, struct hashed_bytes content,
                  struct deadline deadline, struct error *err);
    bool (*list)(const struct storage *storage, struct arena *arena, const char *directory,
                 const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                 struct error *err);
    bool (*delete_files)(const struct storage *storage, struct strings files, struct deadline deadline,
                         struct error *err);

    /* Optional. */
    bool (*walk)(const struct storage *storage, const char *directory, int64_t page_ms,
                 storage_visitor *visit, void *context, struct error *err); /* where a cursor is slow */
    bool (*confirm)(const struct storage *storage, const char *file, struct error *err);
    void (*remove_empty_directories)(const struct storage *storage, const char *directory);
    json_t *(*client_config)(const struct storage *storage);

    /* Only for drivers that sign. The second proves that a signature for `inside` misses `outside`. */
    bool (*sign)(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
                 const struct request_to_sign *request, struct signature *signature, struct deadline deadline,
                 struct error *err);
    bool (*check_signing)(const struct storage *storage, const char *inside, const char *outside,
                          struct deadline deadline, struct error *err);

    /* Only for drivers that vend. */
    struct vending_advice advice;
    bool (*can_confine)(const struct storage *storage, struct strings directories, struct error *err);
    bool (*vend)(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
                 struct storage_credential *credential, struct deadline deadline, struct error *err);

    /* The store as the credential's holder sees it, in the arena. There, denied access is ERR_FORBIDDEN. */
    const struct storage *(*as_holder)(const struct storage *storage, struct arena *arena,
                                       const struct storage_credential *credential);
};

/* True if the failure in `cause` is only that something is missing; else passes it on. */
static inline bool forgive_missing(const struct error *cause, struct error *err)
{
    return cause->kind == ERR_NOT_FOUND || fail_as(err, cause);
}

extern const struct storage_driver file_driver;
extern const struct storage_driver s3_driver;
extern const struct storage_driver adls_driver;
extern const struct storage_driver gcs_driver;
extern const struct storage_driver webhdfs_driver;
