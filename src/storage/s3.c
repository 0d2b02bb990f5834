/* The s3 driver's operations on objects. */
#include "storage/s3.h"

#include <openssl/evp.h>
#include <openssl/md5.h>
#include <stdlib.h>
#include <string.h>

#include "base/base64.h"
#include "base/location.h"
#include "storage/s3_sign.h"

#define MAX_KEY_BYTES 1024

static bool s3_can_confine(const struct storage *storage, struct strings directories, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    /* The writable policy is the longer one. */
    return s3_session_policy(s3_of(storage), arena, directories, true, err) != NULL;
}

static bool s3_check_location(const struct storage *storage, const char *directory, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    if (strlen(location_split(arena, directory).path) + strlen("/") >= MAX_KEY_BYTES)
        return fail(err, ERR_BAD_REQUEST, "Location %.300s leaves no room in S3's keys of %d bytes",
                    directory, MAX_KEY_BYTES);
    return !storage->vends || s3_can_confine(storage, (struct strings){&directory, 1}, err);
}

static bool s3_configure(struct storage *storage, struct strings roots, const json_t *settings,
                         const struct storage_policy *policy, struct error *err)
{
    struct s3_storage *s3 = (struct s3_storage *)storage;

    if (!s3_read_settings(s3, settings, policy->settings, err))
        return false;
    for (size_t i = 0; i < roots.count; i++)
        if (!s3_check_location(storage, roots.items[i], err))
            return false;
    s3->client = client_in(storage->arena, STORAGE_MAX_CALLS);
    return true;
}

static bool check_key(const char *key, struct error *err)
{
    if (!*key)
        return fail(err, ERR_BAD_REQUEST, "it is a bucket, not a file");
    return strlen(key) <= MAX_KEY_BYTES ||
           fail(err, ERR_BAD_REQUEST, "its key is longer than S3's limit of %d bytes", MAX_KEY_BYTES);
}

static bool call_object(const struct storage *storage, const char *file, struct s3_call call,
                        struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct location_parts parts = location_split(arena, file);

    call.bucket = parts.bucket;
    call.key = parts.path;
    return check_key(call.key, err) && s3_call(s3_of(storage), arena, &call, deadline, err);
}

static bool s3_read(const struct storage *storage, const char *file, struct buffer *out,
                    struct deadline deadline, struct error *err)
{
    return call_object(storage, file, (struct s3_call){.method = "GET", .download = out}, deadline, err);
}

static bool s3_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                     struct deadline deadline, struct error *err)
{
    struct s3_call call = {
        .method = "PUT",
        .body = content.bytes,
        .body_sha256 = content.sha256.text,
        .content_type = "application/octet-stream",
        .kms_key = s3_of(storage)->kms_key,
    };

    return call_object(storage, file, call, deadline, err);
}

/* False if the reply cannot be trusted: its files are about to be deleted. */
static bool read_listing(const struct s3_call *call, struct arena *arena, const char *prefix, size_t limit,
                         struct storage_page *page)
{
    /* Some stores ignore encoding-type, and then do not echo it. */
    bool encoded = text_equal(xml_text(call->result, "EncodingType"), "url");
    const char *truncated = xml_text(call->result, "IsTruncated");
    const char *token = xml_text(call->result, "NextContinuationToken");

    for (const struct xml *item = xml_child(call->result, "Contents"); item;
         item = xml_next(item, "Contents")) {
        const char *key = xml_text(item, "Key");

        if (key && encoded)
            key = text_url_decode(arena, key, true);
        if (!key || !text_starts_with(key, prefix) || page->files.count == limit)
            return false;
        page_add(page, arena_printf(arena, "s3://%s/%s", call->bucket, key),
                 facts_parse(xml_text(item, "Size"), xml_text(item, "LastModified")));
    }
    page->cursor = text_equal(truncated, "true") && token && *token ? arena_strdup(arena, token) : NULL;
    return page->cursor || text_equal(truncated, "false");
}

static bool s3_list(const struct storage *storage, struct arena *arena, const char *directory,
                    const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                    struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct location_parts parts = location_split(scratch, directory);
    const char *prefix = *parts.path ? arena_printf(scratch, "%s/", parts.path) : "";
    const struct sigv4_parameter parameters[] = {
        {"list-type", "2"},
        {"encoding-type", "url"},
        {"prefix", prefix},
        {"max-keys", arena_printf(scratch, "%zu", limit)},
        {"continuation-token", cursor},
    };
    struct s3_call call = {
        .method = "GET",
        .bucket = parts.bucket,
        .query = sigv4_query(scratch, parameters, COUNT_OF(parameters) - !cursor),
        .result_name = "ListBucketResult",
    };

    if (!s3_call(s3_of(storage), scratch, &call, deadline, err))
        return false;
    return (read_listing(&call, arena, prefix, limit, page) && !text_equal(page->cursor, cursor)) ||
           s3_fail_malformed(&call, err);
}

/* The checksum that S3 demands of a batch delete. NULL where OpenSSL has no MD5. */
static const char *content_md5(struct arena *arena, struct bytes content)
{
    unsigned char digest[MD5_DIGEST_LENGTH];

    if (!EVP_Q_digest(NULL, "MD5", "-fips", content.data, content.length, digest, NULL))
        return NULL;
    return base64_encode_standard(arena, (struct bytes){(const char *)digest, sizeof digest});
}

static bool delete_batch(const struct storage *storage, struct arena *arena, const char *bucket,
                         struct strings keys, struct deadline deadline, struct error *err)
{
    BUFFER_AUTO body = {0};

    buffer_add(&body, "<Delete xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"><Quiet>true</Quiet>");
    for (size_t i = 0; i < keys.count; i++) {
        buffer_add(&body, "<Object><Key>");
        xml_add_escaped(&body, keys.items[i]);
        buffer_add(&body, "</Key></Object>");
    }
    buffer_add(&body, "</Delete>");

    struct s3_call call = {
        .method = "POST",
        .bucket = bucket,
        .query = "delete=",
        .body = buffer_bytes(&body),
        .content_type = "application/xml",
        .content_md5 = content_md5(arena, buffer_bytes(&body)),
        .result_name = "DeleteResult",
    };
    return s3_call(s3_of(storage), arena, &call, deadline, err);
}

static bool s3_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                      struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const char *bucket = location_split(arena, files.items[0]).bucket;
    struct strings batch = {arena_array(arena, const char *, files.count), 0};

    for (size_t i = 0; i < files.count; i++) {
        struct location_parts parts = location_split(arena, files.items[i]);

        if (!text_equal(parts.bucket, bucket))
            return fail(err, ERR_BAD_REQUEST, "they are in more than one bucket");
        if (!check_key(parts.path, err))
            return false;
        if (xml_can_hold(parts.path))
            batch.items[batch.count++] = parts.path;
    }
    for (size_t i = 0; i < files.count; i++)
        if (!xml_can_hold(files.items[i]) &&
            !call_object(storage, files.items[i], (struct s3_call){.method = "DELETE"}, deadline, err))
            return false;
    return batch.count == 0 || delete_batch(storage, arena, bucket, batch, deadline, err);
}

const struct storage_driver s3_driver = {
    .scheme = "s3",
    .size = sizeof(struct s3_storage),
    .secret_fields = (const char *const[]){"secret-access-key", NULL},
    .configure = s3_configure,
    .check_location = s3_check_location,
    .read = s3_read,
    .write = s3_write,
    .list = s3_list,
    .delete_files = s3_delete,
    .client_config = s3_client_config,
    .advice =
        {
            .vend = "For S3 without STS, set 'delegation' to remote-signing; or " OR_DO_NOT_VEND,
            .use = "Check that the role in 'role-arn' may read and write below the warehouse's locations",
            .confine =
                "Check that the bucket is not public. If the store ignores session policies, " OR_DO_NOT_VEND,
        },
    .can_confine = s3_can_confine,
    .vend = s3_vend,
    .as_holder = s3_as_holder,
    .sign = s3_sign,
    .check_signing = s3_check_signing,
};
