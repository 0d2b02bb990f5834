/* Tries on the store itself whether a header that was not signed can take a request out of its directory. */
#include <string.h>

#include "base/location.h"
#include "storage/s3_sign.h"

#define MAX_REPLY_BYTES ((size_t)64 << 10)

struct trial {
    struct s3_storage s3;
    struct arena *arena;
    struct storage_scope scope;
    struct location_parts inside;
    struct location_parts outside;
    struct deadline deadline;
};

static const char *url_of(const struct trial *trial, struct location_parts file, const char *query)
{
    return s3_call_url(&trial->s3, trial->arena, &(struct s3_call){"GET", file.bucket, file.path, query});
}

static const char *path_of(const char *url)
{
    return strchr(strstr(url, "://") + strlen("://"), '/');
}

static bool sign(const struct trial *trial, struct request_to_sign request, struct signature *signature,
                 struct error *err)
{
    return s3_sign(&trial->s3.base, trial->arena, &trial->scope, &request, signature, trial->deadline, err);
}

/* As an engine would, but with `added`, if it has a name, in place of any signed header of that name. */
static bool send_signed(const struct trial *trial, const char *method, const struct signature *signature,
                        struct client_header added, struct client_reply *reply, struct error *err)
{
    struct client_header *headers =
        arena_array(trial->arena, struct client_header, signature->header_count + 1);
    struct client_request request = {method, signature->uri, headers, .ca_pem = trial->s3.ca_pem};

    if (text_equal(method, "PUT"))
        request.body = bytes_of("");
    for (size_t i = 0; i < signature->header_count; i++)
        if (!text_equal(signature->headers[i].name, added.name))
            headers[request.header_count++] = signature->headers[i];
    if (added.name)
        headers[request.header_count++] = added;
    return client_send(trial->s3.client, &request, reply, trial->deadline, err);
}

/* Only a refusal proves anything, or a store that ignored the header: an outage or throttling does not. */
static bool check_conclusive(long status, struct error *err)
{
    return (status != 408 && status != 429 && (status < 500 || status == 501)) ||
           fail(err, ERR_BAD_REQUEST, "the store answered %ld to an altered request; try again later",
                status);
}

static bool try_upload(const struct trial *trial, const char *query, struct error *err)
{
    /* A bucket's policy may demand them, of an object but not of a part. */
    json_auto_t *headers = trial->s3.kms_key && !query
                               ? json_pack("{s:[s], s:[s]}", "x-amz-server-side-encryption", "aws:kms",
                                           "x-amz-server-side-encryption-aws-kms-key-id", trial->s3.kms_key)
                               : json_object();
    struct buffer *source = buffer_in(trial->arena);
    struct signature signature;
    BUFFER_AUTO body = {.limit = MAX_REPLY_BYTES};
    struct client_reply reply = {.body = &body};

    if (!sign(trial, (struct request_to_sign){"PUT", url_of(trial, trial->inside, query), headers},
              &signature, err) ||
        !send_signed(trial, "PUT", &signature, (struct client_header){0}, &reply, err))
        return false;
    if (reply.status / 100 != 2)
        return fail(err, ERR_BAD_REQUEST, "the store answered %ld to a signed upload%s", reply.status,
                    reply.status / 100 == 4 && trial->s3.signs_forwarded_prefix && !trial->s3.on_aws
                        ? "; if a proxy replaces or removes " S3_FORWARDED_PREFIX
                          ", set 'sign-forwarded-prefix' to false"
                        : "");

    buffer_printf(source, "/%s/", trial->outside.bucket);
    buffer_add_url_encoded(source, trial->outside.path, "/");
    return send_signed(trial, "PUT", &signature,
                       (struct client_header){"x-amz-copy-source", buffer_text(source)}, &reply, err) &&
           check_conclusive(reply.status, err) &&
           (!strstr(buffer_text(&body), "<Copy") ||
            fail(err, ERR_BAD_REQUEST, "a signed upload could copy a file from outside its directory"));
}

static bool try_part(const struct trial *trial, struct error *err)
{
    struct s3_call start = {"POST",
                            trial->inside.bucket,
                            trial->inside.path,
                            "uploads=",
                            bytes_of(""),
                            .content_type = "application/octet-stream",
                            .kms_key = trial->s3.kms_key,
                            .result_name = "InitiateMultipartUploadResult"};

    if (!s3_call(&trial->s3, trial->arena, &start, trial->deadline, err))
        return false;

    const struct sigv4_parameter parameters[] = {{"uploadId", xml_text(start.result, "UploadId")},
                                                 {"partNumber", "1"}};
    if (!parameters[0].value)
        return s3_fail_malformed(&start, err);

    bool confined = try_upload(trial, sigv4_query(trial->arena, parameters, COUNT_OF(parameters)), err);
    struct s3_call end = {"DELETE", trial->inside.bucket, trial->inside.path,
                          sigv4_query(trial->arena, parameters, 1)};
    struct error ignored = {0};
    return s3_call(&trial->s3, trial->arena, &end, trial->deadline, confined ? err : &ignored) && confined;
}

/* Has a key signed that ends in the whole path of the file outside, and calls the rest a proxy's prefix. */
static bool try_forwarded_prefix(const struct trial *trial, struct error *err)
{
    const char *inside = url_of(trial, trial->inside, NULL), *outside = url_of(trial, trial->outside, NULL);
    const char *uri =
        arena_printf(trial->arena, "%s%s", inside, path_of(outside) + strlen(trial->s3.endpoint.path));
    json_auto_t *no_headers = json_object();
    struct signature signature;
    BUFFER_AUTO body = {.limit = MAX_REPLY_BYTES};
    struct client_reply reply = {.body = &body};

    if (!sign(trial, (struct request_to_sign){"GET", uri, no_headers}, &signature, err))
        return false;
    signature.uri = outside;
    return send_signed(trial, "GET", &signature, (struct client_header){S3_FORWARDED_PREFIX, path_of(inside)},
                       &reply, err) &&
           check_conclusive(reply.status, err) &&
           (reply.status / 100 != 2 ||
            fail(err, ERR_BAD_REQUEST,
                 "a signed read could reach a file outside its directory; check that "
                 "'sign-forwarded-prefix' is true"));
}

bool s3_check_signing(const struct storage *storage, const char *inside, const char *outside,
                      struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const char *directory = arena_strndup(arena, inside, (size_t)(strrchr(inside, '/') - inside));
    struct trial trial = {*s3_of(storage),
                          arena,
                          {{&directory, 1}, true},
                          location_split(arena, inside),
                          location_split(arena, outside),
                          deadline};

    /* Serac may not be able to reach the address that engines use. */
    trial.s3.client_endpoint = trial.s3.endpoint;
    return try_upload(&trial, NULL, err) && try_part(&trial, err) && try_forwarded_prefix(&trial, err);
}
