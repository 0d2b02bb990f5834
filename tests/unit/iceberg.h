/*
 * Helpers for the tests of the format. JSON is written with ' for ". Every result lives until the test ends,
 * and every version that a helper returns has been written and read back.
 */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "base/digest.h"
#include "base/json.h"
#include "iceberg/commit.h"
#include "unit.h"

#define START_MS 1700000000000LL

#define COLUMNS                                                                                              \
    "{'id':1,'name':'id','required':true,'type':'long'},"                                                    \
    "{'id':2,'name':'data','required':false,'type':'string'},"                                               \
    "{'id':3,'name':'at','required':false,'type':'timestamptz'}"
#define SCHEMA "{'type':'struct','fields':[" COLUMNS "]}"

/* The catalog's clock. */
static int64_t now_ms = START_MS;

static struct arena *test_arena;

/* So that the leak checker sees whatever else is left. */
static inline void free_test_arena(void)
{
    arena_free(test_arena);
    test_arena = NULL;
}

static inline struct arena *scratch(void)
{
    if (!test_arena) {
        test_arena = arena_new();
        atexit(free_test_arena);
    }
    return test_arena;
}

#define text(...) arena_printf(scratch(), __VA_ARGS__)

static inline const char *requoted(const char *given)
{
    char *copy = arena_strdup(scratch(), given);

    for (char *c = copy; (c = strchr(c, '\''));)
        *c = '"';
    return copy;
}

static inline json_t *json_of(const char *given)
{
    json_error_t problem;
    json_t *json = json_loads(requoted(given), JSON_DECODE_ANY, &problem);

    ck_assert_msg(json, "%s in %.1000s", problem.text, given);
    return arena_json(scratch(), json);
}

static inline const char *written_as(const struct metadata *metadata, enum snapshot_mode mode)
{
    struct buffer *out = buffer_in(scratch());

    metadata_write(metadata, mode, out);
    ck_assert(!out->overflowed);
    return buffer_text(out);
}

static inline const char *written(const struct metadata *metadata)
{
    return written_as(metadata, SNAPSHOTS_ALL);
}

static inline json_t *json_written(const struct metadata *metadata)
{
    return arena_json(scratch(), json_loads(written(metadata), JSON_REJECT_DUPLICATES, NULL));
}

static inline enum metadata_kind kind_of(const struct metadata *metadata)
{
    return metadata && strstr(written(metadata), "\"view-uuid\":") ? METADATA_VIEW : METADATA_TABLE;
}

static inline void release_metadata(void *metadata)
{
    metadata_release(metadata);
}

/* For java_reader, which checks that Apache Iceberg's own library reads every file that a test made. */
static inline void add_to_corpus(enum metadata_kind kind, const char *file)
{
    const char *directory = getenv("SERAC_TEST_CORPUS");

    if (!directory)
        return;

    struct digest_hex name = digest_to_hex(digest_sha256(bytes_of(file)));
    FILE *out = fopen(text("%s/%s.%s", directory, name.text, kind == METADATA_VIEW ? "view" : "table"), "w");
    ck_assert(out && fputs(file, out) >= 0 && fclose(out) == 0);
}

static inline struct metadata *kept(enum metadata_kind kind, struct metadata *metadata,
                                    const struct error *outcome)
{
    struct error err = {0};

    ck_assert_msg(metadata, "%s", outcome->message);
    arena_defer(scratch(), release_metadata, metadata);

    const char *file = written(metadata);
    struct metadata *again = metadata_parse(kind, bytes_of(file), &err);

    ck_assert_msg(again, "Cannot read back %.1000s: %s", file, err.message);
    ck_assert_msg(strcmp(written(again), file) == 0, "Changed by reading it back: %.1000s", file);
    ck_assert(metadata_text_is_ours(bytes_of(file)) == (kind == METADATA_TABLE));
    metadata_release(again);
    add_to_corpus(kind, file);
    KEEP_SEED("file", file);
    return metadata;
}

/* The message, of a failure that must have this status. */
static inline const char *refused(const struct metadata *result, const struct error *err, unsigned status)
{
    ck_assert_msg(!result, "Accepted: %.2000s", result ? written(result) : "");
    ck_assert_msg(error_status(err->kind) == status, "Not a %u: %s", status, err->message);
    return arena_strdup(scratch(), err->message);
}

static inline struct metadata *parsed(enum metadata_kind kind, const char *file)
{
    struct error err = {0};

    KEEP_SEED("file", file);
    return kept(kind, metadata_parse(kind, bytes_of(file), &err), &err);
}

static inline const char *parse_refusal(enum metadata_kind kind, const char *file)
{
    struct error err = {0};

    KEEP_SEED("file", file);
    return refused(metadata_parse(kind, bytes_of(file), &err), &err, 400);
}

static inline struct metadata *created(enum metadata_kind kind, const char *request)
{
    struct error err = {0};

    KEEP_SEED("commit", requoted(request));
    return kept(kind, metadata_create(kind, json_of(request), "s3://b/t", now_ms, &err), &err);
}

static inline const char *create_refusal(enum metadata_kind kind, const char *request)
{
    struct error err = {0};

    KEEP_SEED("commit", requoted(request));
    return refused(metadata_create(kind, json_of(request), "s3://b/t", now_ms, &err), &err, 400);
}

static inline struct metadata *new_table(int format_version)
{
    return created(METADATA_TABLE,
                   text("{'schema':" SCHEMA ",'properties':{'format-version':'%d'}}", format_version));
}

/* `requirements` and `updates` are the insides of arrays. */
static inline struct metadata *try_commit(struct metadata *base, const char *requirements,
                                          const char *updates, struct error *err)
{
    static int files;
    json_t *request = json_of(text("{'requirements':[%s],'updates':[%s]}", requirements, updates));
    json_auto_t *before = json_deep_copy(request);
    const char *base_before = base ? written(base) : NULL;
    struct commit commit;

    KEEP_SEED("commit", base ? base_before : "", json_text(scratch(), request));
    if (!commit_parse(kind_of(base), request, &commit, err))
        return NULL;

    struct metadata *next = commit_apply(&commit, base, base ? text("file-%d", ++files) : NULL, now_ms, err);
    ck_assert_msg(json_equal(request, before), "The commit changed its request");
    ck_assert_msg(!base || strcmp(written(base), base_before) == 0, "The commit changed its base");
    return next;
}

static inline struct metadata *committed_if(struct metadata *base, const char *requirements,
                                            const char *updates)
{
    struct error err = {0};

    return kept(kind_of(base), try_commit(base, requirements, updates, &err), &err);
}

static inline struct metadata *committed(struct metadata *base, const char *updates)
{
    return committed_if(base, "", updates);
}

static inline const char *commit_failure(struct metadata *base, const char *requirements, const char *updates,
                                         unsigned status)
{
    struct error err = {0};

    return refused(try_commit(base, requirements, updates, &err), &err, status);
}

static inline const char *commit_refusal(struct metadata *base, const char *updates)
{
    return commit_failure(base, "", updates, 400);
}

/* `more` is further fields, each after a comma. The id serves as the sequence number too. */
static inline const char *add_snapshot_at(int id, long long time_ms, const char *more)
{
    return text("{'action':'add-snapshot','snapshot':{'snapshot-id':%d,'sequence-number':%d,"
                "'timestamp-ms':%lld,'manifest-list':'list-%d','summary':{'operation':'append'}%s}}",
                id, id, time_ms, id, more);
}

static inline const char *set_branch(const char *name, int id)
{
    return text("{'action':'set-snapshot-ref','ref-name':'%s','type':'branch','snapshot-id':%d}", name, id);
}

static inline const char *append_at(int id, long long time_ms)
{
    return text("%s,%s", add_snapshot_at(id, time_ms, ""), set_branch("main", id));
}

/* Follows a path such as "snapshots/0/summary". A "*" collects the rest of the path from a whole array. */
static inline json_t *json_at(json_t *json, const char *path)
{
    size_t length = strcspn(path, "/");
    const char *rest = path + length + (path[length] == '/');
    json_t *element;
    size_t index;

    if (!json || *path == '\0')
        return json;
    if (json_is_object(json))
        return json_at(json_object_getn(json, path, length), rest);
    if (*path != '*')
        return json_at(json_array_get(json, strtoul(path, NULL, 10)), rest);

    json_t *all = arena_json(scratch(), json_array());
    json_array_foreach (json, index, element)
        json_array_append(all, json_at(element, rest) ?: json_null());
    return all;
}

/* NULL if the value is as expected, else a message. "null" expects that there is none. */
static inline const char *difference(const struct metadata *metadata, const char *path, const char *expected)
{
    json_t *actual = json_at(json_written(metadata), path);

    if (strcmp(expected, "null") == 0 ? !actual : json_equal(actual, json_of(expected)))
        return NULL;
    return text("%s is %.1500s, not %.1500s", path, actual ? json_text(scratch(), actual) : "absent",
                expected);
}

#define assert_at(metadata, path, expected)                                                                  \
    do {                                                                                                     \
        const char *problem_ = difference(metadata, path, expected);                                         \
        ck_assert_msg(!problem_, "%s", problem_);                                                            \
    } while (0)

/* Unlike assert_contains, evaluates its arguments once. */
#define assert_says(message, part)                                                                           \
    do {                                                                                                     \
        const char *message_ = (message), *part_ = (part);                                                   \
        assert_contains(message_, part_);                                                                    \
    } while (0)

/* A row of a table of bad inputs. */
struct bad_case {
    const char *input;
    const char *reason;
};
