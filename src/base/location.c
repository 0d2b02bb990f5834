#include "base/location.h"

#include <string.h>
#include <strings.h>

#define NAME_NODE_DEFAULT_PORT 8020
#define MAX_PORT 65535

/* Each rewrites what stands between "://" and the path to its canonical form, or returns its fault. */
typedef const char *authority_rule(struct arena *arena, const char **authority);

static const char *read_bucket(struct arena *arena, const char **bucket)
{
    if (text_has_only(*bucket, ".-_") && text_equal(*bucket, text_lower(arena, *bucket)))
        return NULL;
    return "a bucket's name has only lower-case letters, digits, '.', '-' and '_'";
}

static bool is_host_name(struct arena *arena, const char *host)
{
    return *host && text_has_only(host, ".-_") && !strings_contain(text_split(arena, host, '.'), "");
}

/* An account's dfs and blob hosts, and their private links, reach the same files. */
static const char *read_container(struct arena *arena, const char **authority)
{
    struct strings parts = text_split(arena, *authority, '@');

    if (parts.count != 2 || !*parts.items[0] || !is_host_name(arena, parts.items[1]))
        return "it must name CONTAINER@ACCOUNT.dfs.core.windows.net, without a port";
    if (!text_has_only(parts.items[0], "-") || !text_equal(parts.items[0], text_lower(arena, parts.items[0])))
        return "a container's name has only lower-case letters, digits and '-'";

    struct strings labels = text_split(arena, text_lower(arena, parts.items[1]), '.');
    size_t kept = 1;
    bool names_service = false;

    for (size_t i = 1; i < labels.count; i++) {
        const char *label = labels.items[i];

        if (!names_service && text_equal(label, "privatelink"))
            continue;
        if (!names_service && i + 1 < labels.count && strings_contain(STRINGS("dfs", "blob"), label)) {
            names_service = true;
            label = "dfs";
        }
        labels.items[kept++] = label;
    }
    if (!names_service)
        return "its host must be the account's dfs or blob host, such as ACCOUNT.dfs.core.windows.net";
    labels.count = kept;
    *authority = arena_printf(arena, "%s@%s", parts.items[0], text_join(arena, labels, "."));
    return NULL;
}

static const char *read_name_node(struct arena *arena, const char **authority)
{
    struct strings parts = text_split(arena, text_lower(arena, *authority), ':');
    int64_t port = NAME_NODE_DEFAULT_PORT;

    if (parts.count == 0 || parts.count > 2 || !is_host_name(arena, parts.items[0]) ||
        (parts.count == 2 && !text_to_int64(parts.items[1], 1, MAX_PORT, &port)))
        return "it must name a name service, or a name node as HOST or HOST:PORT";
    *authority = port == NAME_NODE_DEFAULT_PORT ? parts.items[0]
                                                : arena_printf(arena, "%s:%d", parts.items[0], (int)port);
    return NULL;
}

struct store {
    const char *scheme;
    const char *nothing_named;
    authority_rule *read_authority; /* NULL for files */
    bool backslash_is_slash;
};

static const struct store local = {"file", "it names no directory"};
static const struct store s3 = {"s3", "it names no bucket", read_bucket};
static const struct store gcs = {"gs", "it names no bucket", read_bucket};
static const struct store azure = {"abfss", "it names no container", read_container, true};
static const struct store hdfs = {"hdfs", "it names no name service or name node", read_name_node};

static const struct spelling {
    const char *prefix;
    const struct store *store;
} spellings[] = {
    {"s3://", &s3},       {"s3a://", &s3},      {"s3n://", &s3},      {"gs://", &gcs},
    {"abfss://", &azure}, {"abfs://", &azure},  {"wasbs://", &azure}, {"wasb://", &azure},
    {"hdfs://", &hdfs},   {"file:///", &local}, {"file:/", &local},   {"/", &local},
};

static const struct spelling *spelling_of(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strncasecmp(text, spellings[i].prefix, strlen(spellings[i].prefix)) == 0)
            return &spellings[i];
    return NULL;
}

/* Makes the first segment canonical too. */
static const char *find_fault(struct arena *arena, const struct store *store, const char *rest,
                              struct strings segments)
{
    if (text_has_control(rest) || !text_is_utf8(rest))
        return "it has a control character or is not UTF-8";
    if (segments.count == 0 || (store == &hdfs && !*segments.items[0]))
        return store->nothing_named;
    if (strings_contain(segments, ""))
        return store->read_authority ? "it has an empty segment" : "it has an empty segment or names a host";
    if (strings_contain(segments, ".") || strings_contain(segments, ".."))
        return "it has a '.' or '..' segment";
    if (store->backslash_is_slash && strchr(rest, '\\'))
        return "it has a backslash, which Azure takes for a slash";
    return store->read_authority ? store->read_authority(arena, &segments.items[0]) : NULL;
}

const char *location_parse(struct arena *arena, const char *text, struct error *err)
{
    const struct spelling *spelling = spelling_of(text);

    if (strlen(text) > LOCATION_MAX_BYTES) {
        error_set(err, ERR_BAD_REQUEST, "Invalid location: it is longer than %d bytes", LOCATION_MAX_BYTES);
        return NULL;
    }
    if (!spelling) {
        error_set(
            err, ERR_BAD_REQUEST,
            "Invalid location '%.300s': it must begin with s3://, abfss://, wasbs://, gs://, hdfs:// or file:/",
            text);
        return NULL;
    }

    char *rest = arena_strdup(arena, text + strlen(spelling->prefix));
    for (size_t length = strlen(rest); length > 0 && rest[length - 1] == '/'; length--)
        rest[length - 1] = '\0';

    const struct store *store = spelling->store;
    struct strings segments = text_split(arena, rest, '/');
    const char *fault = find_fault(arena, store, rest, segments);
    if (fault) {
        error_set(err, ERR_BAD_REQUEST, "Invalid location '%.300s': %s", text, fault);
        return NULL;
    }
    return arena_printf(arena, "%s://%s%s", store->scheme, store->read_authority ? "" : "/",
                        text_join(arena, segments, "/"));
}

bool location_check_portable(const char *canonical, struct error *err)
{
    return !strpbrk(canonical, "#?") ||
           fail(err, ERR_BAD_REQUEST, "Invalid location '%s': some engines take '#' or '?' for its end",
                canonical);
}

struct location_parts location_split(struct arena *arena, const char *canonical)
{
    size_t scheme_length = strcspn(canonical, ":");
    const char *bucket = canonical + scheme_length + strlen("://");
    const char *slash = strchrnul(bucket, '/');

    return (struct location_parts){
        .scheme = arena_strndup(arena, canonical, scheme_length),
        .bucket = arena_strndup(arena, bucket, (size_t)(slash - bucket)),
        .path = *slash ? slash + 1 : slash,
    };
}

bool location_contains(const char *outer, const char *inner)
{
    size_t length = strlen(outer);

    return strncmp(outer, inner, length) == 0 && (inner[length] == '\0' || inner[length] == '/');
}

bool location_overlaps(const char *a, const char *b)
{
    return location_contains(a, b) || location_contains(b, a);
}

bool locations_cover(struct strings outer, const char *inner)
{
    for (size_t i = 0; i < outer.count; i++)
        if (location_contains(outer.items[i], inner))
            return true;
    return false;
}

const char *location_join(struct arena *arena, const char *directory, const char *name)
{
    int length = (int)strlen(directory);

    while (length > 0 && directory[length - 1] == '/')
        length--;
    return arena_printf(arena, "%.*s/%s", length, directory, name);
}

const char *location_in_azure_spelling(struct arena *arena, const char *canonical, const char *model)
{
    const struct spelling *spelling = spelling_of(model);
    const char *own_host = strchr(canonical, '@');

    if (!spelling || spelling->store != &azure || !own_host)
        return canonical;

    const char *container = canonical + strlen("abfss://");
    const char *host = strchr(model, '@');
    return arena_printf(arena, "%.*s%.*s%.*s%s", (int)strlen(spelling->prefix), model,
                        (int)(own_host - container), container, (int)strcspn(host, "/"), host,
                        strchrnul(own_host, '/'));
}
