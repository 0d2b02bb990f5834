/* The fields of an Azure warehouse's `storage` object. */
#include <string.h>

#include "storage/adls.h"
#include "storage/fields.h"

#define MIN_ACCOUNT_BYTES 3
#define MAX_ACCOUNT_BYTES 24

static const char *const known_fields[] = {
    "endpoint",
    "client-endpoint",
    "ca-certificate",
    "identity",
    "account-key",
    "tenant-id",
    "client-id",
    "client-secret",
    "authority-host",
    "delegation",
    "credential-scope",
    "credential-lifetime-seconds",
    "advertised-lifetime-seconds",
    NULL,
};

/* A canonical location's host is ACCOUNT.dfs.SUFFIX, or ACCOUNT.ZONE.dfs.SUFFIX. */
static bool read_account(struct adls_storage *adls, const char *root, struct error *err)
{
    struct arena *arena = adls->base.arena;
    const char *host = strchr(location_split(arena, root).bucket, '@') + 1;
    const char *service = strstr(host, ".dfs.");
    size_t length = strcspn(host, ".");

    adls->account = arena_strndup(arena, host, length);
    adls->dfs_host = host;
    adls->suffix = service + strlen(".dfs.");
    adls->blob_host = arena_printf(arena, "%.*s.blob.%s", (int)(service - host), host, adls->suffix);
    return (length >= MIN_ACCOUNT_BYTES && length <= MAX_ACCOUNT_BYTES && text_has_only(adls->account, "")) ||
           fail(err, ERR_BAD_REQUEST,
                "Invalid location '%.300s': a storage account's name has from %d to %d letters and digits",
                root, MIN_ACCOUNT_BYTES, MAX_ACCOUNT_BYTES);
}

static bool read_endpoint(const struct adls_storage *adls, const json_t *settings, const char *name,
                          struct client_endpoint *endpoint, struct error *err)
{
    return storage_field_endpoint(adls->base.arena, settings, name, endpoint, err) &&
           (!text_equal(endpoint->host, adls->dfs_host) ||
            fail(err, ERR_BAD_REQUEST, "Field '%s' must be the account's Blob service, not its dfs host",
                 name));
}

static bool read_addresses(struct adls_storage *adls, const json_t *settings, struct error *err)
{
    struct arena *arena = adls->base.arena;

    if (!client_endpoint_parse(arena, arena_printf(arena, "https://%s", adls->blob_host), &adls->endpoint,
                               err) ||
        !read_endpoint(adls, settings, "endpoint", &adls->endpoint, err))
        return false;
    adls->client_endpoint = adls->endpoint;
    return read_endpoint(adls, settings, "client-endpoint", &adls->client_endpoint, err);
}

static bool read_vending(struct adls_storage *adls, const json_t *settings, struct error *err)
{
    const char *scope = "directory";

    if (!storage_field_text(adls->base.arena, settings, "credential-scope", &scope, err))
        return false;
    adls->base.unconfined = text_equal_ignoring_case(scope, "container");
    if (!adls->base.unconfined && !text_equal_ignoring_case(scope, "directory"))
        return fail(err, ERR_BAD_REQUEST, "Field 'credential-scope' must be directory or container");
    return storage_field_lifetimes(settings, &adls->lifetime_seconds, &adls->advertised_seconds, err);
}

bool adls_read_settings(struct adls_storage *adls, const char *root, const json_t *settings,
                        const struct settings *server, struct error *err)
{
    return fields_only(settings, known_fields, err) && read_account(adls, root, err) &&
           read_addresses(adls, settings, err) &&
           storage_field_ca_certificate(adls->base.arena, settings, &adls->ca_pem, err) &&
           adls_read_identity(adls, settings, server, err) && read_vending(adls, settings, err);
}

static void set_text(json_t *config, const char *name, const char *text)
{
    json_object_set_new(config, name, json_string(text));
}

/* Java takes the address from each location. The others assume the account is in the public cloud. */
json_t *adls_client_config(const struct storage *storage)
{
    const struct adls_storage *adls = adls_of(storage);
    const struct client_endpoint *endpoint = &adls->client_endpoint;
    ARENA_AUTO *arena = arena_new();
    /* For a staged table PyIceberg would pick PyArrow, which misreads CONTAINER@ACCOUNT. */
    json_t *config = json_pack("{s:s, s:s}", "adls.account-name", adls->account, "py-io-impl",
                               "pyiceberg.io.fsspec.FsspecFileIO");

    if (text_equal(endpoint->url, arena_printf(arena, "https://%s.blob." ADLS_PUBLIC_SUFFIX, adls->account)))
        return config;
    if (text_equal(endpoint->scheme, "https"))
        set_text(config, "adls.account-host", endpoint->url + strlen("https://"));
    if (!text_equal(endpoint->url, arena_printf(arena, "https://%s", adls->blob_host))) {
        set_text(config, arena_printf(arena, "adls.connection-string.%s", adls->dfs_host), endpoint->url);
        set_text(config, arena_printf(arena, "adls.connection-string.%s", adls->blob_host), endpoint->url);
    }
    return config;
}
