/* Downscoped tokens: Serac's own, exchanged at Google's STS for one with a Credential Access Boundary. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/location.h"
#include "storage/gcs.h"
#include "storage/token_call.h"

/* STS's limit. Fewer rules fit in it than the ten that a boundary may have. */
#define MAX_BOUNDARY_BYTES 2048

#define ACCESS_TOKEN_TYPE "urn:ietf:params:oauth:token-type:access_token"
#define TOKEN_KEY "gcs.oauth2.token"

/*
 * The inside of a CEL string in single quotes. Google's Python SDK percent-encodes a boundary twice, so STS
 * must be ready to decode one twice: '%' and '+' are escaped so that this changes nothing.
 */
static const char *cel_escape(struct arena *arena, const char *text)
{
    struct buffer *escaped = buffer_in(arena);

    for (const char *c = text; *c; c++)
        if (*c == '\'' || *c == '\\')
            buffer_printf(escaped, "\\%c", *c);
        else if (*c == '%' || *c == '+' || (unsigned char)*c < ' ')
            buffer_printf(escaped, "\\u%04x", (unsigned)*c);
        else
            buffer_append(escaped, c, 1);
    return buffer_text(escaped);
}

/* A listing is checked against the bucket, not an object, so it needs a clause of its own. */
static json_t *rule_for(struct arena *arena, const char *directory, bool writable)
{
    struct location_parts parts = location_split(arena, directory);
    const char *prefix = *parts.path ? arena_printf(arena, "%s/", cel_escape(arena, parts.path)) : "";
    const char *bucket = arena_printf(arena, "projects/_/buckets/%s", parts.bucket);
    BUFFER_AUTO condition = {0};

    buffer_printf(&condition, "resource.name.startsWith('%s/objects/%s')", bucket, prefix);
    /* With a hierarchical namespace, an upload also creates its folders. */
    if (writable)
        buffer_printf(&condition, " || resource.name.startsWith('%s/folders/%s')", bucket, prefix);
    buffer_printf(&condition,
                  " || api.getAttribute('storage.googleapis.com/objectListPrefix', '').startsWith('%s')",
                  prefix);
    return json_pack("{s:s+, s:[s], s:{s:s}}", "availableResource", "//storage.googleapis.com/", bucket,
                     "availablePermissions",
                     writable ? "inRole:roles/storage.objectUser" : "inRole:roles/storage.objectViewer",
                     "availabilityCondition", "expression", buffer_text(&condition));
}

const char *gcs_access_boundary(struct arena *arena, struct strings directories, bool writable,
                                struct error *err)
{
    json_auto_t *rules = json_array();

    for (size_t i = 0; i < directories.count; i++)
        json_array_append_new(rules, rule_for(arena, directories.items[i], writable));

    const char *boundary =
        arena_printf(arena, "{\"accessBoundary\":{\"accessBoundaryRules\":%s}}", json_text(arena, rules));
    if (strlen(boundary) <= MAX_BOUNDARY_BYTES)
        return boundary;
    error_set(err, ERR_BAD_REQUEST,
              "The table's locations are too many or too long for one GCS access boundary of %d bytes",
              MAX_BOUNDARY_BYTES);
    return NULL;
}

static bool downscope(const struct gcs_storage *gcs, struct arena *arena, const char *boundary,
                      struct renewable *downscoped, struct deadline deadline, struct error *err)
{
    struct gcs_token own;

    if (!gcs_token(gcs, arena, &own, deadline, err))
        return false;

    const struct client_header header = {"Content-Type", FORM_CONTENT_TYPE};
    const char *form =
        token_form(arena, STRINGS("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange",
                                  "subject_token_type", ACCESS_TOKEN_TYPE, "requested_token_type",
                                  ACCESS_TOKEN_TYPE, "subject_token", own.text, "options", boundary));
    const struct token_call call = {
        gcs->client,
        {"POST", arena_printf(arena, "%s/v1/token", gcs->sts_endpoint.url), &header, 1, bytes_of(form),
         .ca_pem = gcs->ca_pem},
        .peer = "Google's STS",
        .advice = "check 'sts-endpoint', and that Serac's token has the cloud-platform scope",
        .secret = own.text,
    };

    /* It expires with the token that it came from, and STS need not say so. */
    downscoped->expires_at_ms = own.expires_at_ms;
    if (!token_call_oauth(&call, arena, downscoped, deadline, err))
        return false;
    downscoped->expires_at_ms = MIN(downscoped->expires_at_ms, own.expires_at_ms);
    return !text_equal(json_string_value(downscoped->value), own.text) ||
           token_call_fail_malformed(&call, err);
}

bool gcs_vend(const struct storage *storage, struct arena *arena, const struct storage_scope *scope,
              struct storage_credential *credential, struct deadline deadline, struct error *err)
{
    const struct gcs_storage *gcs = gcs_of(storage);
    const char *boundary = gcs_access_boundary(arena, scope->directories, scope->writable, err);
    struct renewable token;

    if (!boundary || !downscope(gcs, arena, boundary, &token, deadline, err))
        return false;

    int64_t advertised_ms = clock_now_ms() + gcs->advertised_seconds * 1000;
    credential->expires_at_ms = MIN(token.expires_at_ms, advertised_ms);
    credential->refresh_key = "gcs.oauth2.refresh-credentials-endpoint";
    credential->config =
        arena_json(arena, json_pack("{s:O, s:s}", TOKEN_KEY, token.value, "gcs.oauth2.token-expires-at",
                                    arena_printf(arena, "%" PRId64, credential->expires_at_ms)));
    return true;
}

const struct storage *gcs_as_holder(const struct storage *storage, struct arena *arena,
                                    const struct storage_credential *credential)
{
    struct gcs_storage *holder = arena_alloc(arena, sizeof *holder);

    *holder = *gcs_of(storage);
    holder->holder_token = field_text(credential->config, TOKEN_KEY);
    return &holder->base;
}
