/* The daemon's settings: defaults, then an INI file, then SERAC_<NAME> in the environment. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/* Text that is not set is NULL. */

struct issuer_settings {
    const char *name;
    const char *url;
    struct strings audience;
    const char *type;
    const char *name_claim;
    const char *groups_claim;
    const char *jwks_url;
    const char *ca_file;
    int64_t session_seconds;
    const char *console_client_id;
    const char *console_client_secret;
    const char *console_scope;
    const char *api_url;
    const char *token_file;
    bool token_review;
};

struct settings {
    const char *database_url;
    int64_t database_pool_size;
    bool database_prepared_statements;
    const char *listen;
    const char *health_listen;
    const char *admin_token;
    struct strings secret_key;
    struct strings file_roots; /* canonical locations */
    const char *log_format;
    int64_t max_body_mb;
    int64_t cache_mb;
    int64_t manifest_cache_mb;
    int64_t credential_cache_mb;
    int64_t max_plans;
    int64_t plan_page_files;
    int64_t max_requests;
    int64_t max_connections;
    int64_t request_timeout_seconds;
    int64_t shutdown_timeout_seconds;
    int64_t max_jobs;
    int64_t job_poll_seconds;
    int64_t shutdown_delay_seconds;
    int64_t memory_mb; /* 0 means no limit */
    const char *setup_file;
    const char *public_url;
    const char *base_path; /* its path, once `serac serve` has parsed it */
    const char *tls_certificate_file;
    const char *tls_key_file;
    int64_t token_lifetime_seconds;
    int64_t event_retention_days;
    int64_t health_refresh_seconds;
    const char *aws_metadata_url;
    const char *gcp_metadata_url;
    struct strings gcp_trusted_endpoints;
    struct strings issuer_names;
    struct issuer_settings *issuers; /* one for each name */

    /* Derived from memory_mb. */
    size_t side_cache_bytes; /* for each cache that has no setting */
    int64_t max_body_values;
    size_t request_memory_bytes; /* for all requests in progress */
    size_t max_metadata_bytes;   /* for a new metadata file */
};

/* `path` may be NULL. The values live in the arena. */
MUST_CHECK bool settings_load(struct arena *arena, const char *path, struct settings *settings,
                              struct error *err);

bool settings_is_issuer_name(const char *text);

void settings_print_help(FILE *out);
