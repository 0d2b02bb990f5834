#include "storage/fields.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_FIELD_BYTES 2048
#define MAX_CERTIFICATE_BYTES 65536

/* The bounds are those of AWS's STS. */
#define MIN_LIFETIME_SECONDS 900
#define MAX_LIFETIME_SECONDS 43200
#define DEFAULT_LIFETIME_SECONDS 3600

/* Java refreshes five minutes early: with less than this it would refresh for every file. */
#define MIN_ADVERTISED_SECONDS 301

bool storage_field_text(struct arena *arena, const json_t *settings, const char *name, const char **value,
                        struct error *err)
{
    const char *text = NULL;

    if (!field_optional(field_string, settings, name, &text, err))
        return false;
    if (!text)
        return true;
    if (!*text || strlen(text) > MAX_FIELD_BYTES)
        return fail(err, ERR_BAD_REQUEST, "Field '%s' must have from 1 to %d bytes", name, MAX_FIELD_BYTES);
    if (text_has_control(text) || text[0] == ' ' || text_ends_with(text, " "))
        return fail(err, ERR_BAD_REQUEST,
                    "Field '%s' has a line break or other control character, or begins or ends with a space",
                    name);
    *value = arena_strdup(arena, text);
    return true;
}

bool storage_field_endpoint(struct arena *arena, const json_t *settings, const char *name,
                            struct client_endpoint *endpoint, struct error *err)
{
    const char *text = NULL;

    if (!storage_field_text(arena, settings, name, &text, err))
        return false;
    if (!text)
        return true;
    if (!client_endpoint_parse(arena, text, endpoint, err))
        return fail_within(err, "Field '%s'", name);
    return text_has_only(endpoint->path, "/-._~") ||
           fail(err, ERR_BAD_REQUEST,
                "Field '%s': the URL's path may have only letters, digits and / - . _ ~", name);
}

/* The field is shown to those who may see the warehouse, so a key pasted with it must not get in. */
static bool holds_only_certificates(const char *pem)
{
    BIO *input = memory_require(BIO_new_mem_buf(pem, -1));
    /* Without a pass phrase, OpenSSL would ask the terminal for that of an encrypted block. */
    STACK_OF(X509_INFO) *items =
        strstr(pem, "PRIVATE KEY") ? NULL : PEM_X509_INFO_read_bio(input, NULL, NULL, (char[]){""});
    bool holds = items && sk_X509_INFO_num(items) > 0 && sk_X509_INFO_value(items, 0)->x509;

    sk_X509_INFO_pop_free(items, X509_INFO_free);
    BIO_free(input);
    ERR_clear_error();
    return holds;
}

bool storage_field_ca_certificate(struct arena *arena, const json_t *settings, const char **pem,
                                  struct error *err)
{
    const char *text = NULL;

    if (!field_optional(field_string, settings, "ca-certificate", &text, err))
        return false;
    if (!text)
        return true;
    if (strlen(text) > MAX_CERTIFICATE_BYTES || !holds_only_certificates(text))
        return fail(
            err, ERR_BAD_REQUEST,
            "Field 'ca-certificate' must be the text of PEM certificates, with its line breaks, of at "
            "most %d bytes and without a private key",
            MAX_CERTIFICATE_BYTES);
    *pem = arena_strdup(arena, text);
    return true;
}

bool storage_field_lifetimes(const json_t *settings, int64_t *lifetime_seconds, int64_t *advertised_seconds,
                             struct error *err)
{
    *lifetime_seconds = DEFAULT_LIFETIME_SECONDS;
    if (!field_optional_range(settings, "credential-lifetime-seconds", MIN_LIFETIME_SECONDS,
                              MAX_LIFETIME_SECONDS, lifetime_seconds, err))
        return false;
    *advertised_seconds = *lifetime_seconds;
    return field_optional_range(settings, "advertised-lifetime-seconds", MIN_ADVERTISED_SECONDS,
                                *lifetime_seconds, advertised_seconds, err);
}

const char *storage_variable(struct arena *arena, const char *name)
{
    const char *value = getenv(name);

    return value && *value ? arena_strdup(arena, value) : NULL;
}

bool storage_server_endpoint(struct arena *arena, const char *name, const char *text,
                             struct client_endpoint *endpoint, struct error *err)
{
    return !text || client_endpoint_parse(arena, text, endpoint, err) ||
           fail_within(err, "the server's %s", name);
}
