/* Shared by the files of the s3 driver. */
#pragma once

#include "http/client.h"
#include "storage/driver.h"
#include "storage/renewing.h"
#include "storage/sigv4.h"
#include "storage/xml.h"

#define S3_MAX_POLICY_CHARACTERS 2048
#define S3_DEFAULT_REGION "us-east-1"

/* What IAM allows in the names of roles and sessions, beside letters and digits. */
#define S3_NAME_PUNCTUATION "_+=,.@-"

struct s3_storage {
    struct storage base;
    struct client *client;
    struct client_endpoint endpoint;
    struct client_endpoint sts_endpoint;
    struct client_endpoint client_endpoint; /* a NULL url leaves it to the engines' SDKs */
    const char *region;
    const char *sts_region;
    bool on_aws;
    bool path_style;
    bool signs_forwarded_prefix;
    const char *ca_pem;              /* may be NULL */
    const char *kms_key;             /* may be NULL */
    struct renewing *temporary_keys; /* NULL with fixed keys */
    struct sigv4_key key;            /* the fixed ones: sign with s3_own_keys */
    const char *session_token;       /* only in the view of a vended credential's holder */
    const char *role_arn;            /* may be NULL off AWS */
    const char *external_id;         /* may be NULL */
    int64_t lifetime_seconds;
    int64_t advertised_seconds;
};

static inline const struct s3_storage *s3_of(const struct storage *storage)
{
    return (const struct s3_storage *)storage;
}

/* s3_settings.c */

MUST_CHECK bool s3_read_settings(struct s3_storage *s3, const json_t *settings, const struct settings *server,
                                 struct error *err);
json_t *s3_client_config(const struct storage *storage);

/* s3_partition.c */

struct s3_partition {
    const char *region_prefix;
    const char *name;
    const char *host_suffix;
    const char *dual_stack_suffix;
};

const struct s3_partition *s3_partition_of(const char *region);
bool s3_is_aws_region(const char *region);

/* NULL unless the host is one of AWS's own for S3 or STS. A global one gives S3_DEFAULT_REGION. */
const char *s3_aws_region_of(struct arena *arena, const char *host);

struct client_endpoint s3_aws_endpoint(struct arena *arena, const char *service, const char *region);

/* s3_identity.c */

struct s3_keys {
    struct sigv4_key key;
    const char *session_token; /* NULL with fixed keys */
    int64_t expires_at_ms;     /* INT64_MAX with fixed keys */
};

/* After the addresses are read. No I/O. */
MUST_CHECK bool s3_read_identity(struct s3_storage *s3, const json_t *settings, const struct settings *server,
                                 struct error *err);

/* The keys to sign with now, which last as long as the arena. Waits for the network only to renew them. */
MUST_CHECK bool s3_own_keys(const struct s3_storage *s3, struct arena *arena, struct s3_keys *keys,
                            struct deadline deadline, struct error *err);

/* s3_call.c */

struct s3_call {
    const char *method;
    const char *bucket; /* NULL calls STS */
    const char *key;    /* NULL for the bucket itself */
    const char *query;  /* from sigv4_query, or NULL */
    struct bytes body;
    const char *body_sha256; /* NULL if it is not known yet */
    const char *content_type;
    const char *content_md5;
    const char *kms_key;      /* encrypts the object */
    struct buffer *download;  /* receives the object; NULL for other calls */
    const char *result_name;  /* the root element that the reply must have; NULL if it has no document */
    const struct xml *result; /* set on success */
};

const char *s3_call_url(const struct s3_storage *s3, struct arena *arena, const struct s3_call *call);

/* Signs and sends, and tries again after a passing fault: every call here can safely be repeated. */
MUST_CHECK bool s3_call(const struct s3_storage *s3, struct arena *arena, struct s3_call *call,
                        struct deadline deadline, struct error *err);

/* For a reply that makes no sense. Always false. */
bool s3_fail_malformed(const struct s3_call *call, struct error *err);

/* s3_refusal.c */

/* The Error element of a reply, which even a 200 can have, or NULL. `document` may be NULL. */
const struct xml *s3_find_refusal(const struct xml *document, long status);

/* Records what a refusal, or a bare status, means and what to check. True if it may pass. */
bool s3_explain_refusal(const struct s3_storage *s3, const struct s3_keys *keys, const struct s3_call *call,
                        long status, const struct xml *refusal, struct error *err);

/* s3_policy.c */

/* The session policy that reaches these directories and nothing else, or NULL with ERR_BAD_REQUEST. */
MUST_CHECK const char *s3_session_policy(const struct s3_storage *s3, struct arena *arena,
                                         struct strings directories, bool writable, struct error *err);

/* s3_sts.c */

/* Sets the expiry of temporary keys. False if that, or one of their parts, is missing or malformed. */
bool s3_complete_keys(struct s3_keys *keys, const char *expiration);

/* The same for the Credentials in one of STS's results, which may be NULL. */
bool s3_read_issued_keys(const struct xml *result, struct s3_keys *keys);

MUST_CHECK bool s3_vend(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
                        struct storage_credential *credential, struct deadline deadline, struct error *err);
const struct storage *s3_as_holder(const struct storage *storage, struct arena *arena,
                                   const struct storage_credential *credential);
