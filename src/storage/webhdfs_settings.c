/* The fields of an HDFS warehouse's `storage` object. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/base64.h"
#include "storage/fields.h"
#include "storage/webhdfs.h"

#define MAX_DATA_NODE_PATTERNS 1000
#define MAX_PATTERN_BYTES 260
#define MAX_KEYTAB_TEXT_BYTES 65536
#define MAX_PORT 65535
#define KEYTAB_MAGIC "\x05\x02"

static const char *const known_fields[] = {
    "name-nodes", "data-nodes", "user", "principal", "keytab", "ca-certificate", "delegation", NULL,
};

/* An array of strings, or one string with commas as Hadoop's own settings have it. */
static bool read_list(struct arena *arena, const json_t *settings, const char *name, size_t most,
                      struct strings *list, struct error *err)
{
    const char *text = field_text(settings, name);
    json_t *array = NULL;

    if (!text && !field_string_array(settings, name, &array, err))
        return false;
    *list = text_split_list(arena, text ? text : text_join(arena, json_to_strings(arena, array), ","));
    return (list->count > 0 && list->count <= most) ||
           fail(err, ERR_BAD_REQUEST, "Field '%s' must have from 1 to %zu items", name, most);
}

static bool read_name_nodes(struct webhdfs_storage *hdfs, const json_t *settings, struct error *err)
{
    struct arena *arena = hdfs->base.arena;
    struct strings urls;

    if (!read_list(arena, settings, "name-nodes", WEBHDFS_MAX_NAME_NODES, &urls, err))
        return false;
    for (size_t i = 0; i < urls.count; i++) {
        struct client_endpoint *node = &hdfs->name_nodes[hdfs->name_node_count++];

        if (!client_endpoint_parse(arena, urls.items[i], node, err))
            return fail_within(err, "Field 'name-nodes' takes web addresses, such as http://nn1:9870");
        if (*node->path && !text_equal(node->path, WEBHDFS_PREFIX))
            return fail(err, ERR_BAD_REQUEST, "Field 'name-nodes': a name node's URL has no path");
    }
    return true;
}

static bool is_pattern(struct arena *arena, const char *text)
{
    struct strings parts = text_split(arena, text, ':');
    int64_t port;

    return strlen(text) <= MAX_PATTERN_BYTES && parts.count <= 2 && *parts.items[0] &&
           text_has_only(parts.items[0], ".-_*") &&
           !strings_contain(text_split(arena, parts.items[0], '.'), "") &&
           (parts.count == 1 || text_to_int64(parts.items[1], 1, MAX_PORT, &port));
}

static bool read_data_nodes(struct webhdfs_storage *hdfs, const json_t *settings, struct error *err)
{
    struct arena *arena = hdfs->base.arena;
    struct strings *patterns = &hdfs->data_nodes;

    if (!read_list(arena, settings, "data-nodes", MAX_DATA_NODE_PATTERNS, patterns, err))
        return false;
    for (size_t i = 0; i < patterns->count; i++) {
        patterns->items[i] = text_lower(arena, patterns->items[i]);
        if (!is_pattern(arena, patterns->items[i]))
            return fail(err, ERR_BAD_REQUEST,
                        "Field 'data-nodes': item %zu must be HOST or HOST:PORT, without a scheme, such as "
                        "dn1.example.com:9864, *.dn.example.com or 10.0.3.*",
                        i + 1);
    }
    return true;
}

/* `base64` breaks its lines, so white space is skipped. */
static bool read_keytab(struct webhdfs_storage *hdfs, const json_t *settings, struct error *err)
{
    BUFFER_AUTO compact = {.limit = MAX_KEYTAB_TEXT_BYTES};
    const char *text;

    if (!field_string(settings, "keytab", &text, err))
        return false;
    for (; *text && !compact.overflowed; text++)
        if (!isspace((unsigned char)*text))
            buffer_append(&compact, text, 1);
    if (compact.overflowed)
        return fail(err, ERR_BAD_REQUEST, "Field 'keytab' must have at most %d bytes", MAX_KEYTAB_TEXT_BYTES);
    return (base64_decode(hdfs->base.arena, buffer_text(&compact), &hdfs->keytab) &&
            text_starts_with(hdfs->keytab.data, KEYTAB_MAGIC)) ||
           fail(err, ERR_BAD_REQUEST,
                "Field 'keytab' must be the content of a keytab file in Base64, not the file's name");
}

static bool read_sign_in(struct webhdfs_storage *hdfs, const json_t *settings, struct error *err)
{
    struct arena *arena = hdfs->base.arena;

    if (!storage_field_text(arena, settings, "user", &hdfs->user, err) ||
        !storage_field_text(arena, settings, "principal", &hdfs->principal, err))
        return false;
    if (!hdfs->user == !hdfs->principal || (hdfs->user && field_get(settings, "keytab")))
        return fail(err, ERR_BAD_REQUEST,
                    "Set either 'user', for simple sign-in, or 'principal' and 'keytab', for Kerberos");
    return hdfs->user || read_keytab(hdfs, settings, err);
}

bool webhdfs_read_settings(struct webhdfs_storage *hdfs, const json_t *settings, struct error *err)
{
    return fields_only(settings, known_fields, err) && read_name_nodes(hdfs, settings, err) &&
           read_data_nodes(hdfs, settings, err) && read_sign_in(hdfs, settings, err) &&
           storage_field_ca_certificate(hdfs->base.arena, settings, &hdfs->ca_pem, err);
}

static bool is_number(const char *text)
{
    return !text[strspn(text, "0123456789")];
}

/* A '*' stays within its label. After the last dot it stands for digits: 10.0.3.* is no name under .com. */
static bool host_matches(struct strings pattern, struct strings host)
{
    size_t last = host.count - 1;

    if (pattern.count != host.count ||
        (last > 0 && strchr(pattern.items[last], '*') && !is_number(host.items[last])))
        return false;
    for (size_t i = 0; i < host.count; i++)
        if (fnmatch(pattern.items[i], host.items[i], 0) != 0)
            return false;
    return true;
}

bool webhdfs_allows_data_node(const struct webhdfs_storage *hdfs, struct arena *arena,
                              const struct client_endpoint *node)
{
    struct strings labels = text_split(arena, node->host, '.');
    const char *port = node->authority + strlen(node->host);

    if (!text_has_only(node->host, ".-_"))
        return false;
    if (!*port)
        port = text_equal(node->scheme, "https") ? ":443" : ":80";
    for (size_t i = 0; i < hdfs->data_nodes.count; i++) {
        ARENA_AUTO *scratch = arena_new();
        struct strings parts = text_split(scratch, hdfs->data_nodes.items[i], ':');

        if (host_matches(text_split(scratch, parts.items[0], '.'), labels) &&
            (parts.count == 1 || text_equal(parts.items[1], port + 1)))
            return true;
    }
    return false;
}
