/* Shared access signatures: a service SAS from the account's key, or a user delegation SAS from a token. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/base64.h"
#include "base/json.h"
#include "storage/adls.h"

/* Azure advises starting this far in the past. */
#define CLOCK_SKEW_MS ((int64_t)15 * 60 * 1000)

/* The key is renewed at half its life, so a SAS gets its full lifetime even while renewals fail. */
#define KEY_LIFETIMES 4

#define READ_PERMISSIONS "rl"
#define WRITE_PERMISSIONS "racwdl"

/* Of a user delegation key, in the order in which they are signed. */
static const struct {
    const char *element;
    const char *parameter;
} key_parts[] = {
    {"SignedOid", "skoid"},  {"SignedTid", "sktid"},   {"SignedStart", "skt"},
    {"SignedExpiry", "ske"}, {"SignedService", "sks"}, {"SignedVersion", "skv"},
};

struct sas {
    struct buffer *signed_text;
    struct buffer *query;
};

static const char *iso_time(struct arena *arena, int64_t epoch_ms)
{
    char text[sizeof "2000-01-01T00:00:00Z"];
    time_t seconds = (time_t)(epoch_ms / 1000);
    struct tm utc;

    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &utc));
    return arena_strdup(arena, text);
}

static bool read_delegation_key(struct arena *arena, const struct xml *reply, struct renewable *key)
{
    const char *value = xml_text(reply, "Value");
    struct bytes secret;

    if (!value || !*value || !base64_decode(arena, value, &secret))
        return false;
    key->value = arena_json(arena, json_pack("{s:s}", "Value", value));
    for (size_t i = 0; i < COUNT_OF(key_parts); i++) {
        const char *text = xml_text(reply, key_parts[i].element);

        if (!text || !*text || !text_has_only(text, "-:.+"))
            return false;
        json_object_set_new(key->value, key_parts[i].element, json_string(text));
    }
    return clock_parse(xml_text(reply, "SignedExpiry"), &key->expires_at_ms);
}

bool adls_fetch_delegation_key(const void *context, struct arena *arena, struct renewable *fresh,
                               struct deadline deadline, struct error *err)
{
    const struct adls_storage *adls = context;
    int64_t now_ms = clock_now_ms();
    const char *validity = arena_printf(
        arena,
        "<?xml version=\"1.0\" encoding=\"utf-8\"?><KeyInfo><Start>%s</Start><Expiry>%s</Expiry></KeyInfo>",
        iso_time(arena, now_ms - CLOCK_SKEW_MS),
        iso_time(arena, now_ms + KEY_LIFETIMES * adls->lifetime_seconds * 1000));
    struct adls_call call = {
        .method = "POST",
        .query = STRINGS("comp", "userdelegationkey", "restype", "service"),
        .body = bytes_of(validity),
        .status = 200,
        .result_name = "UserDelegationKey",
    };

    return adls_call(adls, arena, &call, deadline, err) &&
           (read_delegation_key(arena, call.result, fresh) || adls_fail_malformed(err));
}

/* Engines take one SAS for each account. */
bool adls_can_confine(const struct storage *storage, struct strings directories, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    for (size_t i = 0; i < directories.count; i++) {
        struct location_parts parts = location_split(arena, directories.items[i]);

        if (!adls_check_location(storage, directories.items[i], err))
            return false;
        if (storage->unconfined &&
            !text_equal(parts.bucket, location_split(arena, directories.items[0]).bucket))
            return fail(err, ERR_BAD_REQUEST,
                        "A SAS reaches one container, so a table's locations must share one");
        if (!storage->unconfined && !*parts.path)
            return fail(err, ERR_BAD_REQUEST,
                        "A SAS can be confined to a directory, but %s is a whole container",
                        directories.items[i]);
    }
    return storage->unconfined || directories.count == 1 ||
           fail(err, ERR_BAD_REQUEST,
                "A SAS reaches one directory, so a table on Azure keeps its location, and its data and "
                "metadata paths must lie inside it");
}

static void add_parameter(struct sas *sas, const char *name, const char *value)
{
    buffer_printf(sas->query, "%s%s=", sas->query->length ? "&" : "", name);
    buffer_add_url_encoded(sas->query, value, "");
}

/* A field that is absent is signed as an empty line. */
static void add_field(struct sas *sas, const char *name, const char *value)
{
    buffer_printf(sas->signed_text, "%s\n", value ? value : "");
    if (value)
        add_parameter(sas, name, value);
}

static void add_absent_fields(struct sas *sas, struct strings names)
{
    for (size_t i = 0; i < names.count; i++)
        add_field(sas, names.items[i], NULL);
}

/* `delegation_key` is NULL for a service SAS. */
static const char *make_sas(const struct adls_storage *adls, struct arena *arena, struct adls_path path,
                            bool writable, const json_t *delegation_key, int64_t now_ms,
                            int64_t expires_at_ms)
{
    struct sas sas = {buffer_in(arena), buffer_in(arena)};
    bool confined = !adls->base.unconfined;
    bool encrypted =
        text_equal(adls->endpoint.scheme, "https") && text_equal(adls->client_endpoint.scheme, "https");
    struct bytes key = adls->account_key;

    add_field(&sas, "sp", writable ? WRITE_PERMISSIONS : READ_PERMISSIONS);
    add_field(&sas, "st", iso_time(arena, now_ms - CLOCK_SKEW_MS));
    add_field(&sas, "se", iso_time(arena, expires_at_ms));
    buffer_printf(sas.signed_text, "/blob/%s/%s%s%s\n", adls->account, path.container, confined ? "/" : "",
                  confined ? path.name : "");
    if (delegation_key) {
        (void)!base64_decode(arena, field_text(delegation_key, "Value"), &key); /* checked when it arrived */
        for (size_t i = 0; i < COUNT_OF(key_parts); i++)
            add_field(&sas, key_parts[i].parameter, field_text(delegation_key, key_parts[i].element));
        add_absent_fields(&sas, STRINGS("saoid", "suoid", "scid"));
    } else {
        add_field(&sas, "si", NULL);
    }
    add_field(&sas, "sip", NULL);
    add_field(&sas, "spr", encrypted ? "https" : NULL);
    add_field(&sas, "sv", ADLS_VERSION);
    add_field(&sas, "sr", confined ? "d" : "c");

    /* The last field, rsct, is absent too, and no line break follows it. */
    add_absent_fields(&sas, STRINGS("snapshot", "ses", "rscc", "rscd", "rsce", "rscl"));
    if (confined)
        add_parameter(&sas, "sdd", arena_printf(arena, "%zu", text_split(arena, path.name, '/').count));
    add_parameter(&sas, "sig", adls_signature(arena, key, buffer_text(sas.signed_text)));
    return buffer_text(sas.query);
}

/* Java looks under a location's host, Trino under the account's name, and the others under neither. */
static json_t *config_of(const struct adls_storage *adls, struct arena *arena, const char *sas,
                         int64_t expires_at_ms)
{
    struct strings names = STRINGS(adls->dfs_host, adls->blob_host, adls->account);
    json_t *config = arena_json(arena, json_pack("{s:s}", "adls.sas-token", sas));

    for (size_t i = 0; i < names.count; i++) {
        json_object_set_new(config, arena_printf(arena, "adls.sas-token.%s", names.items[i]),
                            json_string(sas));
        json_object_set_new(config, arena_printf(arena, "adls.sas-token-expires-at-ms.%s", names.items[i]),
                            json_sprintf("%" PRId64, expires_at_ms));
    }
    /* PyIceberg has no other way to reach an emulator without TLS. */
    if (text_equal(adls->client_endpoint.scheme, "http"))
        json_object_set_new(
            config, "adls.connection-string",
            json_sprintf("BlobEndpoint=%s;SharedAccessSignature=%s", adls->client_endpoint.url, sas));
    return config;
}

bool adls_vend(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
               struct storage_credential *credential, struct deadline deadline, struct error *err)
{
    const struct adls_storage *adls = adls_of(storage);
    ARENA_AUTO *scratch = arena_new();
    struct renewable key = {NULL, INT64_MAX};
    struct adls_path path;

    if (!adls_can_confine(storage, scope->directories, err) ||
        !adls_split(adls, scratch, scope->directories.items[0], &path, err) ||
        (adls->delegation_key && !renewing_get(adls->delegation_key, scratch, &key, deadline, err)))
        return false;

    /* A SAS counts whole seconds, and dies with the key that signed it. */
    int64_t now_ms = clock_now_ms() / 1000 * 1000;
    int64_t expires_at_ms = MIN(now_ms + adls->lifetime_seconds * 1000, key.expires_at_ms / 1000 * 1000);
    const char *sas = make_sas(adls, scratch, path, scope->writable, key.value, now_ms, expires_at_ms);

    credential->expires_at_ms = MIN(expires_at_ms, now_ms + adls->advertised_seconds * 1000);
    credential->config = config_of(adls, arena, sas, credential->expires_at_ms);
    credential->refresh_key = "adls.refresh-credentials-endpoint";
    return true;
}

const struct storage *adls_as_holder(const struct storage *storage, struct arena *arena,
                                     const struct storage_credential *credential)
{
    struct adls_storage *holder = arena_alloc(arena, sizeof *holder);

    *holder = *adls_of(storage);
    holder->base.vends = false;
    holder->account_key = (struct bytes){0};
    holder->token = holder->delegation_key = NULL;
    holder->sas = field_text(credential->config, "adls.sas-token");
    return &holder->base;
}
