/* How Serac proves itself to Azure: with the account's key, or with a token from Microsoft Entra ID. */
#include <string.h>

#include "base/base64.h"
#include "storage/adls.h"
#include "storage/fields.h"
#include "storage/token_call.h"

#define ACCOUNT_KEY_BYTES 64

#define PUBLIC_AUTHORITY "https://login.microsoftonline.com"

/* The same in every cloud. */
#define STORAGE_SCOPE "https://storage.azure.com/.default"
#define ASSERTION_TYPE "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"

static const struct cloud {
    const char *suffix;
    const char *authority;
} clouds[] = {
    {ADLS_PUBLIC_SUFFIX, PUBLIC_AUTHORITY},
    {"storage.azure.net", PUBLIC_AUTHORITY},
    {"core.usgovcloudapi.net", "https://login.microsoftonline.us"},
    {"core.chinacloudapi.cn", "https://login.chinacloudapi.cn"},
    {"core.chinacloudapi.cn", "https://login.partner.microsoftonline.cn"},
};

struct application {
    struct client *client; /* its own, so that a slow store delays no renewal */
    struct client_endpoint authority;
    const char *tenant;
    const char *id;
    const char *secret;     /* of a service principal */
    const char *token_file; /* of a workload identity */
    const char *ca_pem;
    const char *advice;
};

static const struct cloud *cloud_of(const struct adls_storage *adls)
{
    for (size_t i = 0; i < COUNT_OF(clouds); i++)
        if (text_equal(clouds[i].suffix, adls->suffix))
            return &clouds[i];
    return NULL;
}

static bool fetch_token(const void *context, struct arena *arena, struct renewable *fresh,
                        struct deadline deadline, struct error *err)
{
    const struct application *app = context;
    const char *proof = app->secret ? app->secret : token_file_read(arena, app->token_file, err);

    if (!proof)
        return false;

    const char *common = token_form(
        arena, STRINGS("grant_type", "client_credentials", "scope", STORAGE_SCOPE, "client_id", app->id));
    const char *own = token_form(
        arena, app->secret ? STRINGS("client_secret", proof)
                           : STRINGS("client_assertion", proof, "client_assertion_type", ASSERTION_TYPE));
    const struct client_header header = {"Content-Type", FORM_CONTENT_TYPE};
    const struct token_call call = {
        app->client,
        {"POST", arena_printf(arena, "%s/%s/oauth2/v2.0/token", app->authority.url, app->tenant), &header, 1,
         bytes_of(arena_printf(arena, "%s&%s", common, own)), .ca_pem = app->ca_pem},
        .peer = "Microsoft Entra ID",
        .advice = app->advice,
        .secret = proof,
    };
    return token_call_oauth(&call, arena, fresh, deadline, err);
}

/* It becomes a segment of a URL. */
static bool is_tenant(const char *text)
{
    return text[0] != '.' && text_has_only(text, ".-");
}

static bool use_clouds_authority(const struct adls_storage *adls, struct application *app, struct error *err)
{
    const struct cloud *cloud = cloud_of(adls);

    return cloud ? client_endpoint_parse(adls->base.arena, cloud->authority, &app->authority, err)
                 : fail(err, ERR_BAD_REQUEST,
                        "%s is not a cloud that Serac knows, so name its authority host", adls->suffix);
}

static bool use_application(struct adls_storage *adls, struct application app)
{
    struct arena *arena = adls->base.arena;
    struct application *kept = arena_alloc(arena, sizeof *kept);

    *kept = app;
    kept->client = client_in(arena, 1);
    adls->token = renewing_in(arena, fetch_token, kept);
    adls->delegation_key = renewing_in(arena, adls_fetch_delegation_key, adls);
    return true;
}

static bool read_required(const struct adls_storage *adls, const json_t *settings, const char *name,
                          const char **value, struct error *err)
{
    *value = NULL;
    return storage_field_text(adls->base.arena, settings, name, value, err) &&
           (*value || fail(err, ERR_BAD_REQUEST, "Field '%s' is required", name));
}

static bool read_account_key(struct adls_storage *adls, const json_t *settings,
                             const struct settings *server UNUSED, struct error *err)
{
    const char *text;

    if (!read_required(adls, settings, "account-key", &text, err))
        return false;
    return (base64_decode(adls->base.arena, text, &adls->account_key) &&
            adls->account_key.length == ACCOUNT_KEY_BYTES) ||
           fail(
               err, ERR_BAD_REQUEST,
               "Field 'account-key' must be the key alone, 88 characters of Base64, not a connection string or a SAS");
}

static bool read_service_principal(struct adls_storage *adls, const json_t *settings,
                                   const struct settings *server UNUSED, struct error *err)
{
    struct application app = {
        .advice =
            "check 'tenant-id' and 'client-id', and that 'client-secret' is the value of a secret that has not expired",
    };

    if (!read_required(adls, settings, "tenant-id", &app.tenant, err) ||
        !read_required(adls, settings, "client-id", &app.id, err) ||
        !read_required(adls, settings, "client-secret", &app.secret, err) ||
        !storage_field_endpoint(adls->base.arena, settings, "authority-host", &app.authority, err))
        return false;
    if (!is_tenant(app.tenant))
        return fail(err, ERR_BAD_REQUEST, "Field 'tenant-id' must be the tenant's GUID or its domain name");
    app.ca_pem = app.authority.url ? adls->ca_pem : NULL;
    return (app.authority.url || use_clouds_authority(adls, &app, err)) && use_application(adls, app);
}

static bool read_variable(struct arena *arena, const char *name, const char **value, struct error *err)
{
    *value = storage_variable(arena, name);
    return *value || fail(err, ERR_BAD_REQUEST, "the server has no %s", name);
}

static bool read_address_variable(struct arena *arena, const char *name, struct client_endpoint *endpoint,
                                  struct error *err)
{
    return storage_server_endpoint(arena, name, storage_variable(arena, name), endpoint, err);
}

static bool is_in_cloud_of(const struct adls_storage *adls, const struct client_endpoint *authority)
{
    for (size_t i = 0; i < COUNT_OF(clouds); i++)
        if (text_equal(clouds[i].suffix, adls->suffix) && text_equal(clouds[i].authority, authority->url))
            return true;
    return false;
}

/*
 * The token opens every account that the server may use, so a warehouse cannot choose who receives it: not
 * even another of Azure's clouds, which has other operators.
 */
static bool check_recipient(const struct adls_storage *adls, const struct client_endpoint *authority,
                            struct error *err)
{
    struct arena *arena = adls->base.arena;
    struct client_endpoint allowed = {0};

    if (!read_address_variable(arena, "AZURE_STORAGE_SERVICE_ENDPOINT", &allowed, err))
        return false;
    if (adls->ca_pem)
        return fail(err, ERR_BAD_REQUEST,
                    "it takes no 'ca-certificate'; add the authority to those of Serac's host");
    return text_equal(adls->endpoint.url, allowed.url) ||
           (is_in_cloud_of(adls, authority) &&
            text_equal(adls->endpoint.url, arena_printf(arena, "https://%s", adls->blob_host))) ||
           fail(err, ERR_BAD_REQUEST,
                "the server's token goes only to Azure's own hosts in the cloud of its AZURE_AUTHORITY_HOST, "
                "or to its AZURE_STORAGE_SERVICE_ENDPOINT");
}

static bool read_workload_identity(struct adls_storage *adls, const json_t *settings UNUSED,
                                   const struct settings *server, struct error *err)
{
    struct arena *arena = adls->base.arena;
    struct application app = {
        .advice =
            "check that the application in AZURE_CLIENT_ID has a federated credential for Serac's service account",
    };

    if (!server)
        return fail(err, ERR_BAD_REQUEST, "the server has no settings");
    if (!read_variable(arena, "AZURE_FEDERATED_TOKEN_FILE", &app.token_file, err) ||
        !read_variable(arena, "AZURE_TENANT_ID", &app.tenant, err) ||
        !read_variable(arena, "AZURE_CLIENT_ID", &app.id, err) ||
        !client_endpoint_parse(arena, PUBLIC_AUTHORITY, &app.authority, err) ||
        !read_address_variable(arena, "AZURE_AUTHORITY_HOST", &app.authority, err) ||
        !check_recipient(adls, &app.authority, err))
        return false;
    if (!is_tenant(app.tenant))
        return fail(err, ERR_BAD_REQUEST, "the server's AZURE_TENANT_ID is not a GUID or a domain name");
    return use_application(adls, app);
}

enum identity {
    ACCOUNT_KEY,
    SERVICE_PRINCIPAL,
    WORKLOAD_IDENTITY
};

static const struct {
    const char *name;
    bool (*read)(struct adls_storage *adls, const json_t *settings, const struct settings *server,
                 struct error *err);
} identities[] = {
    [ACCOUNT_KEY] = {"account-key", read_account_key},
    [SERVICE_PRINCIPAL] = {"service-principal", read_service_principal},
    [WORKLOAD_IDENTITY] = {"workload-identity", read_workload_identity},
};

static const struct {
    const char *name;
    enum identity identity;
} identity_fields[] = {
    {"account-key", ACCOUNT_KEY},          {"tenant-id", SERVICE_PRINCIPAL},
    {"client-id", SERVICE_PRINCIPAL},      {"client-secret", SERVICE_PRINCIPAL},
    {"authority-host", SERVICE_PRINCIPAL},
};

static bool refuse_others_fields(const json_t *settings, size_t identity, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(identity_fields); i++)
        if (identity_fields[i].identity != identity && field_get(settings, identity_fields[i].name))
            return fail(err, ERR_BAD_REQUEST, "Field '%s' is for identity %s", identity_fields[i].name,
                        identities[identity_fields[i].identity].name);
    return true;
}

bool adls_read_identity(struct adls_storage *adls, const json_t *settings, const struct settings *server,
                        struct error *err)
{
    const char *name = NULL;

    /* The fields imply a key or a service principal. The server's own identity is never assumed. */
    for (size_t i = 0; i < COUNT_OF(identity_fields) && !name; i++)
        if (field_get(settings, identity_fields[i].name))
            name = identities[identity_fields[i].identity].name;
    if (!storage_field_text(adls->base.arena, settings, "identity", &name, err))
        return false;
    if (!name)
        return fail(
            err, ERR_BAD_REQUEST,
            "An Azure warehouse needs 'account-key'; or 'tenant-id', 'client-id' and 'client-secret'; "
            "or 'identity' set to workload-identity");
    for (size_t i = 0; i < COUNT_OF(identities); i++)
        if (text_equal_ignoring_case(identities[i].name, name))
            return (refuse_others_fields(settings, i, err) &&
                    identities[i].read(adls, settings, server, err)) ||
                   fail_within(err, "Identity %s", identities[i].name);
    return fail(err, ERR_BAD_REQUEST,
                "Field 'identity' must be account-key, service-principal or workload-identity");
}
