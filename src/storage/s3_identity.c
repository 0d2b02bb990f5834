/* Where Serac's own keys come from: the warehouse, or the one platform source that the warehouse names. */
#include <arpa/inet.h>
#include <string.h>

#include "storage/fields.h"
#include "storage/s3.h"
#include "storage/token_call.h"

#define ECS_AGENT "169.254.170.2"
#define METADATA_TOKEN_SECONDS "21600"
#define EXTENSION_MS ((int64_t)10 * 60 * 1000)

struct source {
    struct client *client; /* its own, so that a slow store delays no renewal */
    const char *url;
    const char *token_file;
    const char *token;
    const char *role_arn;
    const char *session_name;
    const char *ca_file;
};

static bool keep_keys(const struct token_call *call, struct arena *arena, const struct s3_keys *keys,
                      struct renewable *fresh, struct error *err)
{
    fresh->value = arena_json(arena, json_pack("[sss]", keys->key.id, keys->key.secret, keys->session_token));
    fresh->expires_at_ms = keys->expires_at_ms;
    return fresh->value || token_call_fail_malformed(call, err);
}

/* Container agents and the metadata service give the same document. */
static bool fetch_document(const struct token_call *call, struct arena *arena, struct renewable *fresh,
                           struct deadline deadline, struct error *err)
{
    const json_t *document = token_call_json(call, arena, deadline, err);
    const char *code = text_if_word(field_text(document, "Code"));
    struct s3_keys keys = {{field_text(document, "AccessKeyId"), field_text(document, "SecretAccessKey")},
                           field_text(document, "Token")};

    if (!document)
        return false;
    if (code && !text_equal(code, "Success"))
        return fail(err, ERR_UNAVAILABLE, "%s answered %s: %s", call->peer, code, call->advice);
    return s3_complete_keys(&keys, field_text(document, "Expiration"))
               ? keep_keys(call, arena, &keys, fresh, err)
               : token_call_fail_malformed(call, err);
}

static bool fetch_web_identity(const void *context, struct arena *arena, struct renewable *fresh,
                               struct deadline deadline, struct error *err)
{
    const struct source *source = context;
    const char *token = token_file_read(arena, source->token_file, err);

    if (!token)
        return false;

    const struct sigv4_parameter form[] = {
        {"Action", "AssumeRoleWithWebIdentity"},   {"Version", "2011-06-15"},   {"RoleArn", source->role_arn},
        {"RoleSessionName", source->session_name}, {"WebIdentityToken", token},
    };
    const struct client_header header = {"Content-Type", FORM_CONTENT_TYPE};
    const struct token_call call = {
        source->client,
        {"POST", source->url, &header, 1, bytes_of(sigv4_query(arena, form, COUNT_OF(form))),
         source->ca_file},
        .peer = "STS",
        .advice = "check that the role in AWS_ROLE_ARN trusts Serac's service account",
        .secret = token,
    };
    const char *reply = token_call_text(&call, arena, deadline, err);
    struct s3_keys keys;

    if (!reply)
        return false;
    return s3_read_issued_keys(
               xml_child(xml_parse(arena, bytes_of(reply)), "AssumeRoleWithWebIdentityResult"), &keys)
               ? keep_keys(&call, arena, &keys, fresh, err)
               : token_call_fail_malformed(&call, err);
}

static bool fetch_container(const void *context, struct arena *arena, struct renewable *fresh,
                            struct deadline deadline, struct error *err)
{
    const struct source *source = context;
    const char *token = source->token_file ? token_file_read(arena, source->token_file, err) : source->token;
    const struct client_header headers[] = {{"Accept", "application/json"}, {"Authorization", token}};
    const struct token_call call = {
        source->client,
        {"GET", source->url, headers, COUNT_OF(headers) - !token, .ca_file = source->ca_file},
        .peer = "the container's credential agent",
        .advice = "check that the pod or the task has a role",
        .secret = token,
    };

    return (token || !source->token_file) && fetch_document(&call, arena, fresh, deadline, err);
}

/* Version 2 only: it never falls back to requests without a token. */
static bool fetch_instance(const void *context, struct arena *arena, struct renewable *fresh,
                           struct deadline deadline, struct error *err)
{
    const struct source *source = context;
    struct client_header header = {"x-aws-ec2-metadata-token-ttl-seconds", METADATA_TOKEN_SECONDS};
    struct token_call call = {
        source->client,
        {"PUT", arena_printf(arena, "%s/latest/api/token", source->url), &header, 1, bytes_of("")},
        .peer = "the instance's metadata service",
        .advice = "check that it is turned on, and that the instance has a role",
    };

    call.secret = token_call_text(&call, arena, deadline, err);
    if (!call.secret)
        return false;
    if (!*call.secret || text_has_control(call.secret))
        return token_call_fail_malformed(&call, err);

    const char *roles = arena_printf(arena, "%s/latest/meta-data/iam/security-credentials/", source->url);
    header = (struct client_header){"x-aws-ec2-metadata-token", call.secret};
    call.request = (struct client_request){"GET", roles, &header, 1};

    char *role = token_call_text(&call, arena, deadline, err);
    if (!role)
        return false;
    role = text_trim(role);
    if (!*role || !text_has_only(role, S3_NAME_PUNCTUATION))
        return token_call_fail_malformed(&call, err);
    call.request.url = arena_printf(arena, "%s%s", roles, role);
    if (!fetch_document(&call, arena, fresh, deadline, err))
        return false;

    /* While EC2 cannot renew an instance's keys, AWS goes on accepting the expired ones. */
    if (fresh->expires_at_ms <= clock_now_ms())
        fresh->expires_at_ms = clock_now_ms() + EXTENSION_MS;
    return true;
}

static bool fail_unset(const char *what, struct error *err)
{
    return fail(err, ERR_BAD_REQUEST, "the server has no %s", what);
}

/* The address that the platform gives for a service, as AWS's SDKs read it. Without one, `endpoint` stays. */
static bool read_platform_address(struct arena *arena, const char *name, struct client_endpoint *endpoint,
                                  struct error *err)
{
    name = storage_variable(arena, name) ? name : "AWS_ENDPOINT_URL";
    return storage_server_endpoint(arena, name, storage_variable(arena, name), endpoint, err);
}

/* The warehouse's `sts-endpoint` plays no part: the platform's token goes only where the platform says. */
static bool find_web_identity(const struct s3_storage *s3, const struct settings *server UNUSED,
                              struct source *source, struct error *err)
{
    struct arena *arena = s3->base.arena;
    const char *region = storage_variable(arena, "AWS_REGION");
    const char *session_name = storage_variable(arena, "AWS_ROLE_SESSION_NAME");
    struct client_endpoint sts = {0};

    source->token_file = storage_variable(arena, "AWS_WEB_IDENTITY_TOKEN_FILE");
    source->role_arn = storage_variable(arena, "AWS_ROLE_ARN");
    source->session_name = session_name ? session_name : "serac";
    if (!source->token_file || !source->role_arn)
        return fail_unset(source->token_file ? "AWS_ROLE_ARN" : "AWS_WEB_IDENTITY_TOKEN_FILE", err);
    if (s3->on_aws)
        sts = s3_aws_endpoint(arena, "sts", region ? region : s3->region);
    if (!read_platform_address(arena, "AWS_ENDPOINT_URL_STS", &sts, err))
        return false;
    if (!sts.url)
        return fail_unset("AWS_ENDPOINT_URL_STS, which a store that is not AWS needs", err);
    source->url = arena_printf(arena, "%s%s", sts.url, *sts.path ? "" : "/");
    return true;
}

/* The hosts to which AWS's SDKs send a container's token without TLS. */
static bool is_container_agent(const char *host)
{
    struct in_addr address;

    return strings_contain(STRINGS("localhost", "[::1]", ECS_AGENT, "169.254.170.23", "[fd00:ec2::23]"),
                           host) ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool find_container(const struct s3_storage *s3, const struct settings *server UNUSED,
                           struct source *source, struct error *err)
{
    struct arena *arena = s3->base.arena;
    const char *path = storage_variable(arena, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *name = path ? "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI" : "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    struct client_endpoint agent;

    source->url = path ? arena_printf(arena, "http://" ECS_AGENT "%s", path) : storage_variable(arena, name);
    source->token_file = storage_variable(arena, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    source->token = storage_variable(arena, "AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (!source->url)
        return fail_unset("AWS_CONTAINER_CREDENTIALS_FULL_URI or AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                          err);
    if (!storage_server_endpoint(arena, name, arena_strndup(arena, source->url, strcspn(source->url, "?")),
                                 &agent, err))
        return false;
    return text_equal(agent.scheme, "https") || is_container_agent(agent.host) ||
           fail(err, ERR_BAD_REQUEST, "the server's %s must use HTTPS, loopback, or the agent of ECS or EKS",
                name);
}

static bool find_instance(const struct s3_storage *s3, const struct settings *server, struct source *source,
                          struct error *err)
{
    struct client_endpoint service;

    if (!server->aws_metadata_url)
        return fail_unset("aws_metadata_url setting", err);
    if (!storage_server_endpoint(s3->base.arena, "aws_metadata_url", server->aws_metadata_url, &service, err))
        return false;
    source->url = service.url;
    return true;
}

static const struct identity {
    const char *name;
    bool (*find)(const struct s3_storage *s3, const struct settings *server, struct source *source,
                 struct error *err);
    renewing_fetch *fetch;
} identities[] = {
    {"web-identity", find_web_identity, fetch_web_identity},
    {"container", find_container, fetch_container},
    {"instance", find_instance, fetch_instance},
};

/* Signed requests carry the identity's session token, so a warehouse alone cannot choose where they go. */
static bool check_recipient(struct arena *arena, const char *field, const struct client_endpoint *recipient,
                            const char *variable, struct error *err)
{
    struct client_endpoint allowed = {0};

    if (text_equal(recipient->scheme, "https") && s3_aws_region_of(arena, recipient->host))
        return true;
    return read_platform_address(arena, variable, &allowed, err) &&
           (text_equal(allowed.url, recipient->url) ||
            fail(err, ERR_BAD_REQUEST, "'%s' must be one of AWS's, with HTTPS, or the server's %s", field,
                 variable));
}

static bool use_identity(struct s3_storage *s3, const struct identity *identity,
                         const struct settings *server, struct error *err)
{
    struct arena *arena = s3->base.arena;
    struct source *source = arena_alloc(arena, sizeof *source);

    if (s3->key.id || s3->key.secret)
        return fail(err, ERR_BAD_REQUEST, "it takes no 'access-key-id' or 'secret-access-key'");
    if (!server)
        return fail_unset("settings", err);
    if (!identity->find(s3, server, source, err) ||
        !check_recipient(arena, "endpoint", &s3->endpoint, "AWS_ENDPOINT_URL_S3", err) ||
        (s3->base.vends &&
         !check_recipient(arena, "sts-endpoint", &s3->sts_endpoint, "AWS_ENDPOINT_URL_STS", err)))
        return false;
    source->client = client_in(arena, 1);
    source->ca_file = storage_variable(arena, "AWS_CA_BUNDLE");
    s3->temporary_keys = renewing_in(arena, identity->fetch, source);
    return true;
}

bool s3_read_identity(struct s3_storage *s3, const json_t *settings, const struct settings *server,
                      struct error *err)
{
    struct arena *arena = s3->base.arena;
    const char *name = "keys";

    if (!storage_field_text(arena, settings, "identity", &name, err) ||
        !storage_field_text(arena, settings, "access-key-id", &s3->key.id, err) ||
        !storage_field_text(arena, settings, "secret-access-key", &s3->key.secret, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(identities); i++)
        if (text_equal_ignoring_case(identities[i].name, name))
            return use_identity(s3, &identities[i], server, err) ||
                   fail_within(err, "Field 'identity' is %s", name);
    if (!text_equal_ignoring_case(name, "keys"))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'identity' must be keys, web-identity, container or instance");
    return (s3->key.id && s3->key.secret) ||
           fail(err, ERR_BAD_REQUEST,
                "Field '%s' is required, unless 'identity' names another source of keys",
                s3->key.id ? "secret-access-key" : "access-key-id");
}

bool s3_own_keys(const struct s3_storage *s3, struct arena *arena, struct s3_keys *keys,
                 struct deadline deadline, struct error *err)
{
    struct renewable current;

    *keys = (struct s3_keys){s3->key, s3->session_token, INT64_MAX};
    if (!s3->temporary_keys)
        return true;
    if (!renewing_get(s3->temporary_keys, arena, &current, deadline, err))
        return fail_within(err, "Serac has no keys of its own");

    struct strings parts = json_to_strings(arena, current.value);
    *keys = (struct s3_keys){{parts.items[0], parts.items[1]}, parts.items[2], current.expires_at_ms};
    return true;
}
