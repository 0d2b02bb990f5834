/* The fields of a GCS warehouse's `storage` object. */
#include <string.h>

#include "storage/fields.h"
#include "storage/gcs.h"

#define GOOGLE_STORAGE "https://storage.googleapis.com"
#define GOOGLE_STS "https://sts.googleapis.com"
#define GOOGLE_IAM "https://iamcredentials.googleapis.com"

static const char *const known_fields[] = {
    "identity",
    "service-account-key",
    "impersonate",
    "project-id",
    "endpoint",
    "client-endpoint",
    "sts-endpoint",
    "iam-endpoint",
    "ca-certificate",
    "delegation",
    "credential-lifetime-seconds",
    "advertised-lifetime-seconds",
    NULL,
};

static bool read_address(struct arena *arena, const json_t *settings, const char *name, const char *googles,
                         struct client_endpoint *endpoint, struct error *err)
{
    if (!client_endpoint_parse(arena, googles, endpoint, err) ||
        !storage_field_endpoint(arena, settings, name, endpoint, err))
        return false;
    return !*endpoint->path ||
           fail(err, ERR_BAD_REQUEST, "Field '%s' must have no path, as in %s", name, googles);
}

static bool read_addresses(struct gcs_storage *gcs, const json_t *settings, struct error *err)
{
    struct arena *arena = gcs->base.arena;
    struct client_endpoint for_clients;

    if (!read_address(arena, settings, "endpoint", GOOGLE_STORAGE, &gcs->endpoint, err) ||
        !read_address(arena, settings, "client-endpoint", gcs->endpoint.url, &for_clients, err))
        return false;
    gcs->client_endpoint = text_equal(for_clients.url, GOOGLE_STORAGE) ? NULL : for_clients.url;
    return read_address(arena, settings, "sts-endpoint", GOOGLE_STS, &gcs->sts_endpoint, err) &&
           read_address(arena, settings, "iam-endpoint", GOOGLE_IAM, &gcs->iam_endpoint, err) &&
           storage_field_ca_certificate(arena, settings, &gcs->ca_pem, err);
}

static bool read_impersonation(struct gcs_storage *gcs, const json_t *settings, struct error *err)
{
    if (!storage_field_text(gcs->base.arena, settings, "impersonate", &gcs->impersonated, err))
        return false;
    if (gcs->impersonated && !(strchr(gcs->impersonated, '@') && text_has_only(gcs->impersonated, "@.-_")))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'impersonate' must be a service account's address, such as "
                    "NAME@PROJECT.iam.gserviceaccount.com");
    if (!gcs->impersonated && field_get(settings, "credential-lifetime-seconds"))
        return fail(
            err, ERR_BAD_REQUEST,
            "Field 'credential-lifetime-seconds' needs 'impersonate': Google's other tokens last an hour");
    return storage_field_lifetimes(settings, &gcs->lifetime_seconds, &gcs->advertised_seconds, err);
}

static bool use_key(struct gcs_storage *gcs, const json_t *settings, struct error *err)
{
    const json_t *file = field_get(settings, "service-account-key");

    if (!file)
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'service-account-key' is required, unless 'identity' is workload-identity");

    const struct gcs_key *key = gcs_key_read(gcs->base.arena, file, err);
    if (!key)
        return fail_within(err, "Field 'service-account-key'");
    if (!gcs->project)
        gcs->project = key->project;
    gcs_use_identity(gcs, key, NULL);
    return true;
}

/* The platform's token goes only to Google, or where the server's own settings say. */
static bool check_trusted(struct arena *arena, const struct settings *server, const char *name,
                          const char *url, const char *googles, struct error *err)
{
    if (text_equal(url, googles))
        return true;
    for (size_t i = 0; i < server->gcp_trusted_endpoints.count; i++) {
        struct client_endpoint trusted;

        if (!storage_server_endpoint(arena, "gcp_trusted_endpoints", server->gcp_trusted_endpoints.items[i],
                                     &trusted, err))
            return false;
        if (text_equal(url, trusted.url))
            return true;
    }
    return fail(err, ERR_BAD_REQUEST, "'%s' must be %s, or one of the server's gcp_trusted_endpoints", name,
                googles);
}

static bool use_workload_identity(struct gcs_storage *gcs, const json_t *settings,
                                  const struct settings *server, struct error *err)
{
    struct arena *arena = gcs->base.arena;
    struct client_endpoint metadata;

    if (field_get(settings, "service-account-key") || gcs->ca_pem)
        return fail(err, ERR_BAD_REQUEST, "it takes no 'service-account-key' or 'ca-certificate'");
    if (!server || !server->gcp_metadata_url)
        return fail(err, ERR_BAD_REQUEST, "the server has no gcp_metadata_url setting");
    if (!storage_server_endpoint(arena, "gcp_metadata_url", server->gcp_metadata_url, &metadata, err))
        return false;
    gcs_use_identity(gcs, NULL, metadata.url);
    return check_trusted(arena, server, "endpoint", gcs->endpoint.url, GOOGLE_STORAGE, err) &&
           check_trusted(arena, server, "sts-endpoint", gcs->sts_endpoint.url, GOOGLE_STS, err) &&
           check_trusted(arena, server, "iam-endpoint", gcs->iam_endpoint.url, GOOGLE_IAM, err);
}

static bool read_identity(struct gcs_storage *gcs, const json_t *settings, const struct settings *server,
                          struct error *err)
{
    const char *name = "service-account-key";

    if (!storage_field_text(gcs->base.arena, settings, "identity", &name, err))
        return false;
    if (text_equal_ignoring_case(name, "service-account-key"))
        return use_key(gcs, settings, err);
    if (!text_equal_ignoring_case(name, "workload-identity"))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'identity' must be service-account-key or workload-identity");
    return use_workload_identity(gcs, settings, server, err) ||
           fail_within(err, "Field 'identity' is workload-identity");
}

bool gcs_read_settings(struct gcs_storage *gcs, const json_t *settings, const struct settings *server,
                       struct error *err)
{
    return fields_only(settings, known_fields, err) && read_addresses(gcs, settings, err) &&
           storage_field_text(gcs->base.arena, settings, "project-id", &gcs->project, err) &&
           read_impersonation(gcs, settings, err) && read_identity(gcs, settings, server, err);
}

json_t *gcs_client_config(const struct storage *storage)
{
    const struct gcs_storage *gcs = gcs_of(storage);

    return json_pack("{s:s*, s:s*}", "gcs.project-id", gcs->project, "gcs.service.host",
                     gcs->client_endpoint);
}
