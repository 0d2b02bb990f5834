/* The fields of an S3 warehouse's `storage` object. */
#include <arpa/inet.h>
#include <string.h>

#include "storage/fields.h"
#include "storage/s3.h"

/* The bounds are STS's own. */
#define MAX_CHAINED_LIFETIME_SECONDS 3600
#define MIN_EXTERNAL_ID_BYTES 2
#define MAX_EXTERNAL_ID_BYTES 1224

static const char *const known_fields[] = {
    "endpoint",
    "client-endpoint",
    "sts-endpoint",
    "region",
    "path-style-access",
    "sign-forwarded-prefix",
    "ca-certificate",
    "sse-kms-key",
    "identity",
    "access-key-id",
    "secret-access-key",
    "role-arn",
    "external-id",
    "delegation",
    "credential-lifetime-seconds",
    "advertised-lifetime-seconds",
    NULL,
};

static bool is_ip_address(const char *host)
{
    struct in_addr address;

    return host[0] == '[' || inet_pton(AF_INET, host, &address) == 1;
}

static bool read_region(struct s3_storage *s3, const json_t *settings, struct error *err)
{
    if (!storage_field_text(s3->base.arena, settings, "region", &s3->region, err))
        return false;
    if (!s3->region && s3->on_aws)
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'region' is required on AWS; for another store, set 'endpoint'");
    if (!s3->region)
        s3->region = S3_DEFAULT_REGION;
    if (s3->on_aws && !s3_is_aws_region(s3->region))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'region' must be one of AWS's, in lower case, such as eu-west-1");
    return text_has_only(s3->region, "-_") ||
           fail(err, ERR_BAD_REQUEST, "Field 'region' may have only letters, digits, '-' and '_'");
}

static bool read_addresses(struct s3_storage *s3, const json_t *settings, struct error *err)
{
    if (!storage_field_endpoint(s3->base.arena, settings, "endpoint", &s3->endpoint, err))
        return false;

    struct client_endpoint for_clients = s3->endpoint;
    s3->on_aws = !s3->endpoint.url || s3_aws_region_of(s3->base.arena, s3->endpoint.host);
    s3->path_style = !s3->on_aws;
    s3->signs_forwarded_prefix = true;
    if (!read_region(s3, settings, err))
        return false;
    if (!s3->endpoint.url)
        s3->endpoint = s3_aws_endpoint(s3->base.arena, "s3", s3->region);
    s3->sts_endpoint = s3->on_aws ? s3_aws_endpoint(s3->base.arena, "sts", s3->region) : s3->endpoint;

    if (!storage_field_endpoint(s3->base.arena, settings, "client-endpoint", &for_clients, err) ||
        !storage_field_endpoint(s3->base.arena, settings, "sts-endpoint", &s3->sts_endpoint, err) ||
        !field_optional(field_bool, settings, "path-style-access", &s3->path_style, err) ||
        !field_optional(field_bool, settings, "sign-forwarded-prefix", &s3->signs_forwarded_prefix, err))
        return false;
    s3->client_endpoint = for_clients;
    s3->sts_region = s3_aws_region_of(s3->base.arena, s3->sts_endpoint.host);
    if (!s3->sts_region)
        s3->sts_region = s3->region;
    if (!s3->path_style && is_ip_address(s3->endpoint.host))
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'path-style-access' must be true when 'endpoint' is an IP address");
    return true;
}

/* A policy can name a key only by its ARN, and S3 uses only keys of the bucket's own region. */
static bool read_encryption(struct s3_storage *s3, const json_t *settings, struct error *err)
{
    if (!storage_field_text(s3->base.arena, settings, "sse-kms-key", &s3->kms_key, err))
        return false;
    if (!s3->kms_key || !s3->on_aws)
        return true;

    const char *start =
        arena_printf(s3->base.arena, "arn:%s:kms:%s:", s3_partition_of(s3->region)->name, s3->region);
    return (text_starts_with(s3->kms_key, start) && strstr(s3->kms_key, ":key/") &&
            text_has_only(s3->kms_key, ":/-")) ||
           fail(err, ERR_BAD_REQUEST,
                "Field 'sse-kms-key' must be a key's ARN, not an alias or an id: %sACCOUNT:key/ID", start);
}

static bool read_role(struct s3_storage *s3, const json_t *settings, struct error *err)
{
    if (!storage_field_text(s3->base.arena, settings, "role-arn", &s3->role_arn, err) ||
        !storage_field_text(s3->base.arena, settings, "external-id", &s3->external_id, err))
        return false;
    if (!s3->external_id)
        return true;
    if (!s3->role_arn)
        return fail(err, ERR_BAD_REQUEST, "Field 'external-id' needs 'role-arn'");

    size_t length = strlen(s3->external_id);
    return (length >= MIN_EXTERNAL_ID_BYTES && length <= MAX_EXTERNAL_ID_BYTES &&
            text_has_only(s3->external_id, S3_NAME_PUNCTUATION ":/")) ||
           fail(err, ERR_BAD_REQUEST, "Field 'external-id' must have from %d to %d letters, digits and %s",
                MIN_EXTERNAL_ID_BYTES, MAX_EXTERNAL_ID_BYTES, S3_NAME_PUNCTUATION ":/");
}

static bool read_vending(struct s3_storage *s3, const json_t *settings, struct error *err)
{
    if (!read_role(s3, settings, err) ||
        !storage_field_lifetimes(settings, &s3->lifetime_seconds, &s3->advertised_seconds, err))
        return false;
    if (!s3->base.vends || !s3->on_aws)
        return true;
    if (!s3->role_arn)
        return fail(err, ERR_BAD_REQUEST,
                    "Field 'role-arn' is required to vend credentials on AWS; or set 'delegation' to "
                    "remote-signing or none");
    return !s3->temporary_keys || s3->lifetime_seconds <= MAX_CHAINED_LIFETIME_SECONDS ||
           fail(
               err, ERR_BAD_REQUEST,
               "Field 'credential-lifetime-seconds' can be at most %d unless 'identity' is keys: AWS allows no "
               "more when one role assumes another",
               MAX_CHAINED_LIFETIME_SECONDS);
}

bool s3_read_settings(struct s3_storage *s3, const json_t *settings, const struct settings *server,
                      struct error *err)
{
    return fields_only(settings, known_fields, err) && read_addresses(s3, settings, err) &&
           storage_field_ca_certificate(s3->base.arena, settings, &s3->ca_pem, err) &&
           s3_read_identity(s3, settings, server, err) && read_encryption(s3, settings, err) &&
           read_vending(s3, settings, err);
}

/* Java and PyIceberg have their own names for the key. */
json_t *s3_client_config(const struct storage *storage)
{
    const struct s3_storage *s3 = s3_of(storage);

    return json_pack("{s:s*, s:s, s:s, s:s, s:s*, s:s*, s:s*, s:s*}", "s3.endpoint", s3->client_endpoint.url,
                     "client.region", s3->region, "s3.region", s3->region, "s3.path-style-access",
                     s3->path_style ? "true" : "false", "s3.sse.type", s3->kms_key ? "kms" : NULL,
                     "s3.sse.key", s3->kms_key, "s3.server-side-encryption", s3->kms_key ? "aws:kms" : NULL,
                     "s3.sse-kms-key-id", s3->kms_key);
}
