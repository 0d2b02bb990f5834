/* The IAM session policy that confines a credential to some directories. No I/O. */
#include <stdlib.h>
#include <string.h>

#include "base/location.h"
#include "base/memory.h"
#include "storage/s3.h"

/* More than this cannot fit, however short they are. */
#define MAX_DIRECTORIES 100

/*
 * AWS reads ${*}, ${?} and ${$} as the plain characters. MinIO does not: it takes the braces literally and
 * what is in them as a wildcard. So on other stores a wildcard or a variable in a path cannot be made safe.
 */
static bool check_characters(const struct s3_storage *s3, const char *directory, struct error *err)
{
    if (s3->on_aws || (!strpbrk(directory, "*?") && !strstr(directory, "${")))
        return true;
    return fail(err, ERR_BAD_REQUEST,
                "Location %s has '*', '?' or '${', which this store's policies read as a pattern: a "
                "credential could not be confined to it",
                directory);
}

/* Matches every key below the path. The slash keeps a sibling such as t10 apart from t1. */
static const char *key_pattern(const struct s3_storage *s3, struct arena *arena, const char *path)
{
    struct buffer *pattern = buffer_in(arena);

    for (const char *c = path; *c; c++) {
        if (s3->on_aws && strchr("*?$", *c))
            buffer_printf(pattern, "${%c}", *c);
        else
            buffer_append(pattern, c, 1);
    }
    buffer_add(pattern, *path ? "/*" : "*");
    return buffer_text(pattern);
}

static const char *bucket_arn(const struct s3_storage *s3, struct arena *arena, const char *bucket)
{
    const char *partition = s3->on_aws ? s3_partition_of(s3->region)->name : "aws";

    return arena_printf(arena, "arn:%s:s3:::%s", partition, bucket);
}

/* Whether another of the directories holds this one. Of equal ones, the first counts. */
static bool is_covered(struct strings directories, size_t index)
{
    const char *directory = directories.items[index];

    for (size_t i = 0; i < directories.count; i++)
        if (location_contains(directories.items[i], directory) &&
            (i < index || !text_equal(directories.items[i], directory)))
            return true;
    return false;
}

/* Takes over its arguments; `condition` may be NULL. Even one item stays a list: see stored_length. */
static void allow(json_t *statements, json_t *actions, json_t *resources, json_t *condition)
{
    json_array_append_new(statements,
                          memory_require(json_pack("{s:s, s:o, s:o, s:o*}", "Effect", "Allow", "Action",
                                                   actions, "Resource", resources, "Condition", condition)));
}

static json_t *object_actions(bool writable)
{
    if (!writable)
        return json_pack("[s]", "s3:GetObject");
    return json_pack("[sssss]", "s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload",
                     "s3:ListMultipartUploadParts");
}

static void allow_keys(json_t *statements, json_t *actions, const char *key)
{
    allow(statements, actions, json_string(key),
          json_pack("{s:{s:s}}", "StringLike", "kms:ViaService", "s3.*"));
}

/*
 * The keys work only through S3, so only on the table's objects. Older files may be under other keys than the
 * warehouse's, so that one limits only writing.
 */
static void allow_encryption(const struct s3_storage *s3, json_t *statements, bool writable)
{
    if (writable && !s3->kms_key) {
        allow_keys(statements, json_pack("[ss]", "kms:Decrypt", "kms:GenerateDataKey"), "*");
        return;
    }
    allow_keys(statements, json_string("kms:Decrypt"), "*");
    if (writable)
        allow_keys(statements, json_string("kms:GenerateDataKey"), s3->kms_key);
}

static json_t *statements_for(const struct s3_storage *s3, struct arena *arena, struct strings directories,
                              bool writable)
{
    json_t *statements = json_array();
    json_t *objects = json_array();
    json_t *buckets = json_array();
    json_auto_t *prefixes_by_bucket = json_object();
    const char *bucket;
    json_t *prefixes;

    for (size_t i = 0; i < directories.count; i++) {
        if (is_covered(directories, i))
            continue;

        struct location_parts parts = location_split(arena, directories.items[i]);
        const char *pattern = key_pattern(s3, arena, parts.path);
        bucket = bucket_arn(s3, arena, parts.bucket);
        if (!json_object_get(prefixes_by_bucket, bucket)) {
            json_object_set_new(prefixes_by_bucket, bucket, json_array());
            json_array_append_new(buckets, json_string(bucket));
        }
        json_array_append_new(json_object_get(prefixes_by_bucket, bucket), json_string(pattern));
        json_array_append_new(objects, json_sprintf("%s/%s", bucket, pattern));
    }

    allow(statements, object_actions(writable), objects, NULL);
    json_object_foreach (prefixes_by_bucket, bucket, prefixes)
        allow(statements, json_pack("[s]", "s3:ListBucket"), json_pack("[s]", bucket),
              json_pack("{s:{s:O}}", "StringLike", "s3:prefix", prefixes));
    allow(statements, json_pack("[s]", "s3:GetBucketLocation"), buckets, NULL);
    if (s3->on_aws)
        allow_encryption(s3, statements, writable);
    return statements;
}

static const char *write_policy(const struct s3_storage *s3, struct arena *arena, struct strings directories,
                                bool writable)
{
    json_auto_t *policy = json_pack("{s:s, s:o}", "Version", "2012-10-17", "Statement",
                                    statements_for(s3, arena, directories, writable));

    /* STS takes no character above U+00FF, but it does take JSON's escapes. */
    char *text = memory_require(json_dumps(policy, JSON_COMPACT | JSON_ENSURE_ASCII));
    arena_defer(arena, free, text);
    return text;
}

/* MinIO applies the limit to its own spelling, which has lists throughout and escapes '&', '<' and '>'. */
static size_t stored_length(const char *policy)
{
    size_t length = 0;

    for (const char *c = policy; *c; c++)
        length += strchr("&<>", *c) ? strlen("\\u0026") : 1;
    return length;
}

const char *s3_session_policy(const struct s3_storage *s3, struct arena *arena, struct strings directories,
                              bool writable, struct error *err)
{
    for (size_t i = 0; i < directories.count; i++)
        if (!check_characters(s3, directories.items[i], err))
            return NULL;

    const char *policy =
        directories.count <= MAX_DIRECTORIES ? write_policy(s3, arena, directories, writable) : NULL;
    if (policy && (s3->on_aws ? strlen(policy) : stored_length(policy)) <= S3_MAX_POLICY_CHARACTERS)
        return policy;
    error_set(
        err, ERR_BAD_REQUEST,
        "The table's locations are too many or too long for one credential, whose policy may have %d characters",
        S3_MAX_POLICY_CHARACTERS);
    return NULL;
}
