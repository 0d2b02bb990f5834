/* Shared by the files of the gcs driver, which speaks Cloud Storage's JSON API. */
#pragma once

#include "http/client.h"
#include "storage/driver.h"
#include "storage/renewing.h"
#include "storage/retry.h"

struct gcs_storage {
    struct storage base;
    struct client *client;
    struct client_endpoint endpoint;
    struct client_endpoint sts_endpoint;
    struct client_endpoint iam_endpoint;
    const char *client_endpoint; /* NULL leaves it to the engines' SDKs */
    const char *project;         /* may be NULL */
    const char *ca_pem;          /* may be NULL */
    const char *impersonated;    /* a service account's address, or NULL */
    struct renewing *own_token;
    const char *holder_token; /* only in the view of a vended credential's holder */
    int64_t lifetime_seconds; /* of an impersonated account's tokens */
    int64_t advertised_seconds;
};

static inline const struct gcs_storage *gcs_of(const struct storage *storage)
{
    return (const struct gcs_storage *)storage;
}

/* gcs_settings.c */

MUST_CHECK bool gcs_read_settings(struct gcs_storage *gcs, const json_t *settings,
                                  const struct settings *server, struct error *err);
json_t *gcs_client_config(const struct storage *storage);

/* gcs_key.c */

#define GCS_SCOPE "https://www.googleapis.com/auth/cloud-platform"

struct gcs_key {
    const char *account;
    const char *id;      /* may be NULL */
    const char *project; /* may be NULL */
    struct client_endpoint token_endpoint;
    struct evp_pkey_st *private_key;
};

/* A service account's key file, as an object or as its text. No message repeats any of it. */
MUST_CHECK const struct gcs_key *gcs_key_read(struct arena *arena, const json_t *file, struct error *err);

/* The signed JWT that Google's token service exchanges for an access token. */
MUST_CHECK const char *gcs_key_assertion(const struct gcs_key *key, struct arena *arena, struct error *err);

/* gcs_identity.c */

/* After the other fields are read. `metadata_url` is NULL with a key, and `key` without one. No I/O. */
void gcs_use_identity(struct gcs_storage *gcs, const struct gcs_key *key, const char *metadata_url);

struct gcs_token {
    const char *text;
    int64_t expires_at_ms;
};

/* The token to call with now, which lasts as long as the arena. Waits for the network only to renew it. */
MUST_CHECK bool gcs_token(const struct gcs_storage *gcs, struct arena *arena, struct gcs_token *token,
                          struct deadline deadline, struct error *err);

/* gcs_call.c */

struct gcs_call {
    const char *method;
    const char *target; /* the path and the query, encoded */
    struct bytes body;
    const char *content_type;
    bool names_object;       /* so a 404 means that it is missing */
    struct buffer *download; /* receives the object; NULL for other calls */

    /* Set by the call. */
    const char *token;
    struct bytes reply;
    const char *reply_type; /* may be NULL */
};

/* One attempt. */
enum outcome gcs_call_once(const struct gcs_storage *gcs, struct arena *arena, struct gcs_call *call,
                           struct deadline deadline, struct error *err);

/* Tries again after a passing fault: every call here can safely be repeated. */
MUST_CHECK bool gcs_call(const struct gcs_storage *gcs, struct arena *arena, struct gcs_call *call,
                         struct deadline deadline, struct error *err);

/* For a reply that makes no sense. Always false. */
bool gcs_fail_malformed(struct error *err);

/* The path of the object at a location. */
const char *gcs_object_path(struct arena *arena, const char *file);

/* gcs_refusal.c */

/* Records what a refusal of the call, or of one part of a batch, means and what to check. */
enum outcome gcs_explain_refusal(const struct gcs_storage *gcs, const struct gcs_call *call, long status,
                                 struct bytes body, struct error *err);

/* gcs_batch.c */

MUST_CHECK bool gcs_delete_in_batches(const struct gcs_storage *gcs, struct strings files,
                                      struct deadline deadline, struct error *err);

/* gcs_vend.c */

/* The access boundary that reaches these directories and nothing else, or NULL with ERR_BAD_REQUEST. */
MUST_CHECK const char *gcs_access_boundary(struct arena *arena, struct strings directories, bool writable,
                                           struct error *err);

MUST_CHECK bool gcs_vend(const struct storage *storage, struct arena *arena,
                         const struct storage_scope *scope, struct storage_credential *credential,
                         struct deadline deadline, struct error *err);
const struct storage *gcs_as_holder(const struct storage *storage, struct arena *arena,
                                    const struct storage_credential *credential);
