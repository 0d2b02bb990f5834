/*
 * Locations, and the policies that confine a credential to one. The input is one location, or two.
 *
 * seeds: test_base_location.c test_locations.py test_storage_s3_rules.c test_storage_adls_rules.c
 * words: src/base/location.c
 */
#include "base/location.h"
#include "storage/gcs.h"
#include "storage/s3.h"

#include "fuzz.h"

static const char *parse(struct arena *arena, const char *text)
{
    struct error err = {0};
    const char *canonical = location_parse(arena, text, &err);

    if (!fuzz_parsed(canonical, &err))
        return NULL;

    struct location_parts parts = location_split(arena, canonical);
    struct strings segments = text_split(arena, parts.path, '/');

    REQUIRE(text_equal(location_parse(arena, canonical, &err), canonical), "%s is no fixed point: %s",
            canonical, err.message);
    REQUIRE(text_is_utf8(canonical) && !text_has_control(canonical), "%s is not plain text", canonical);
    REQUIRE(!strings_contain(segments, "") && !strings_contain(segments, ".") &&
                !strings_contain(segments, ".."),
            "%s has a second spelling", canonical);
    REQUIRE(text_equal(arena_printf(arena, "%s://%s%s%s", parts.scheme, parts.bucket, *parts.path ? "/" : "",
                                    parts.path),
                       canonical),
            "%s is not its parts", canonical);
    REQUIRE(text_equal(location_parse(arena, location_in_azure_spelling(arena, canonical, text), &err),
                       canonical),
            "%s moves when it is spelt like %s", canonical, text);
    return canonical;
}

static bool has_segments_of(struct arena *arena, const char *outer, const char *inner)
{
    struct strings above = text_split(arena, outer, '/'), below = text_split(arena, inner, '/');

    for (size_t i = 0; i < above.count; i++)
        if (i == below.count || !text_equal(above.items[i], below.items[i]))
            return false;
    return true;
}

/* What an IAM pattern matches before its last character, which must be its only wildcard. */
static const char *iam_prefix(struct arena *arena, const char *pattern, bool on_aws)
{
    struct buffer *plain = buffer_in(arena);

    for (; pattern[1]; pattern++) {
        bool escaped = on_aws && text_starts_with(pattern, "${") && pattern[2] && strchr("*?$", pattern[2]) &&
                       pattern[3] == '}';

        REQUIRE(escaped || (!strchr("*?", *pattern) && !text_starts_with(pattern, "${")), "a wildcard at %s",
                pattern);
        buffer_append(plain, escaped ? pattern + 2 : pattern, 1);
        pattern += escaped ? 3 : 0;
    }
    return buffer_text(plain);
}

static void check_s3_policy(struct arena *arena, const char *directory, bool on_aws)
{
    const struct s3_storage s3 = {.on_aws = on_aws, .region = "eu-west-1"};
    struct error err = {0};
    const char *policy = s3_session_policy(&s3, arena, STRINGS(directory), true, &err);

    if (!fuzz_parsed(policy, &err))
        return;

    const json_t *objects = json_array_get(field_get(fuzz_json(arena, bytes_of(policy)), "Statement"), 0);
    const char *pattern = json_string_value(json_array_get(field_get(objects, "Resource"), 0));
    REQUIRE(pattern && text_equal(iam_prefix(arena, pattern, on_aws),
                                  arena_printf(arena, "arn:aws:s3:::%s/", directory + strlen("s3://"))),
            "the policy for %s is %s", directory, policy);
}

/* The CEL string that begins at `text`, up to its closing quote. */
static const char *cel_string(struct arena *arena, const char *text)
{
    struct buffer *plain = buffer_in(arena);

    for (; *text && *text != '\''; text++) {
        bool is_code = text_starts_with(text, "\\u00");

        text += *text == '\\';
        buffer_append(plain,
                      is_code ? text_url_decode(arena, arena_printf(arena, "%%%.2s", text + 3), false) : text,
                      1);
        text += is_code ? 4 : 0;
    }
    return buffer_text(plain);
}

static void check_gcs_boundary(struct arena *arena, const char *directory)
{
    struct location_parts parts = location_split(arena, directory);
    struct error err = {0};
    const char *boundary = gcs_access_boundary(arena, STRINGS(directory), true, &err);

    if (!fuzz_parsed(boundary, &err))
        return;

    const json_t *rules =
        field_get(field_get(fuzz_json(arena, bytes_of(boundary)), "accessBoundary"), "accessBoundaryRules");
    const char *condition =
        field_text(field_get(json_array_get(rules, 0), "availabilityCondition"), "expression");
    REQUIRE(condition && text_equal(cel_string(arena, strchr(condition, '\'') + 1),
                                    arena_printf(arena, "projects/_/buckets/%s/objects/%s%s", parts.bucket,
                                                 parts.path, *parts.path ? "/" : "")),
            "the boundary for %s is %s", directory, boundary);
}

FUZZ_TARGET(location)
{
    const char *first = parse(arena, input_part(input, 0).data);
    const char *second = parse(arena, input_part(input, 1).data);

    if (!first)
        return false;
    REQUIRE(!second || location_contains(first, second) == has_segments_of(arena, first, second),
            "wrong about whether %s holds %s", first, second);
    if (text_starts_with(first, "s3:")) {
        check_s3_policy(arena, first, true);
        check_s3_policy(arena, first, false);
    }
    if (text_starts_with(first, "gs:"))
        check_gcs_boundary(arena, first);
    return true;
}
