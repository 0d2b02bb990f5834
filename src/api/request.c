#include "api/request.h"

#include <string.h>

#include "base/json.h"
#include "http/pattern.h"

/* A property is then in the metadata as a value and as text, and in the new file. */
#define COPIES_OF_A_BODY 3

static bool is_from_java(const struct http_request *http)
{
    return text_starts_with(http_header(http, "X-Client-Version") ?: "", "Apache Iceberg");
}

static bool decode_segment(const struct request *req, const char *parameter, const char **value,
                           struct error *err)
{
    const struct http_request *http = req->http;
    const char *written = pattern_segment(http->arena, req->route->path, http->path, parameter);

    if (!written)
        return true;

    /* Java writes a space as a plus; every other client means a plus. */
    *value = text_url_decode(http->arena, written, strchr(written, '+') && is_from_java(http));
    return *value || fail(err, ERR_BAD_REQUEST, "Invalid %s in the path: bad percent-encoding", parameter);
}

bool request_segment(const struct request *req, const char *parameter, const char **value, struct error *err)
{
    const char *decoded = NULL;

    if (!decode_segment(req, parameter, &decoded, err))
        return false;
    if (!decoded)
        return true;
    *value = decoded;
    return name_check(decoded, parameter, err);
}

static bool read_name(struct request *req, struct error *err)
{
    static const char *const parameters[] = {
        [METADATA_TABLE] = "{table}", [METADATA_VIEW] = "{view}", [METADATA_FUNCTION] = "{function}"};
    struct arena *arena = req->http->arena;
    struct name *name = &req->name;

    name->kind = route_object_kind(req->route);
    return request_segment(req, "{prefix}", &name->warehouse, err) &&
           (name->warehouse || request_segment(req, "{warehouse}", &name->warehouse, err)) &&
           decode_segment(req, "{namespace}", &name->namespace_path, err) &&
           (!name->namespace_path ||
            name_namespace_path(arena, name_levels(arena, name->namespace_path), err)) &&
           request_segment(req, parameters[name->kind], &name->table, err);
}

/* Parsed JSON can be eighty times its text, so the limit on bytes is not enough. */
static bool pay_for_body(const struct request *req, struct allowance *allowance, struct error *err)
{
    struct bytes body = buffer_bytes(&req->http->body);
    struct json_size size = json_measure(body);
    long most = (long)req->api->catalog->settings->max_body_values;

    if (size.depth > JSON_MAX_DEPTH)
        return true;
    if (size.values > most)
        return fail(err, ERR_TOO_LARGE, "The request body has more than %ld JSON values", most);
    return allowance_spend(allowance, json_tree_cost(body.length, size) + COPIES_OF_A_BODY * body.length,
                           err);
}

static bool read_body(struct request *req, struct error *err)
{
    const char *encoding = http_header(req->http, "Content-Encoding");

    if (encoding && !text_equal_ignoring_case(encoding, "identity"))
        return fail(err, ERR_BAD_REQUEST, "Content-Encoding is not supported; send plain JSON");

    bool is_left_out = req->route->flags & ROUTE_MAY_BE_EMPTY && !req->http->body.length;
    req->body =
        arena_json(req->http->arena,
                   is_left_out ? json_object() : json_parse_object(buffer_bytes(&req->http->body), err));
    return req->body;
}

bool request_read(struct request *req, struct allowance *allowance, struct error *err)
{
    return read_name(req, err) &&
           (!(req->route->flags & ROUTE_JSON) || (pay_for_body(req, allowance, err) && read_body(req, err)));
}

bool request_query(const struct request *req, const char *name, const char **value, struct error *err)
{
    const char *written = http_query(req->http, name);

    *value = NULL;
    if (!written || !*written)
        return true;
    *value = text_url_decode(req->http->arena, written, true);
    return (*value && text_is_utf8(*value)) ||
           fail(err, ERR_BAD_REQUEST, "Invalid %s: it is not percent-encoded UTF-8", name);
}

bool request_query_only(const struct request *req, struct strings known, struct error *err)
{
    struct strings names = http_query_names(req->http);

    for (size_t i = 0; i < names.count; i++) {
        bool is_known = !*names.items[i];

        for (size_t j = 0; j < known.count; j++)
            is_known = is_known || text_equal_ignoring_case(names.items[i], known.items[j]);
        if (!is_known)
            return fail(err, ERR_BAD_REQUEST, "Unknown parameter in the query; this route takes %s",
                        text_join(req->arena, known, ", "));
    }
    return true;
}

bool request_query_flag(const struct request *req, const char *name, bool *value, struct error *err)
{
    const char *text;

    if (!request_query(req, name, &text, err))
        return false;
    *value = text_equal_ignoring_case(text, "true");
    return !text || *value || text_equal_ignoring_case(text, "false") ||
           fail(err, ERR_BAD_REQUEST, "Invalid %s: it must be true or false", name);
}

bool request_namespace_field(const struct request *req, const json_t *object, const char **path,
                             struct error *err)
{
    json_t *levels;

    if (!field_string_array(object, "namespace", &levels, err))
        return false;
    *path = name_namespace_path(req->arena, json_to_strings(req->arena, levels), err);
    return *path;
}

bool request_identifier(const struct request *req, const json_t *object, const char *field, struct name *name,
                        struct error *err)
{
    json_t *identifier;

    *name = req->name;
    if (!field_object(object, field, &identifier, err))
        return false;
    return (request_namespace_field(req, identifier, &name->namespace_path, err) &&
            field_string(identifier, "name", &name->table, err) && name_check(name->table, "name", err)) ||
           fail_within(err, "%s", field);
}

/*
 * Given a refresh address, Java 1.7 and 1.8 ignore the credential beside it, and ask there without signing
 * in. They could then open no file at all.
 */
bool request_client_refreshes(const struct request *req)
{
    const char *client = http_header(req->http, "X-Client-Version");

    return !client || !(text_starts_with(client, "Apache Iceberg 1.7.") ||
                        text_starts_with(client, "Apache Iceberg 1.8."));
}

/*
 * Java 1.11 and 1.12 apply a server's residual filters even to files that they are about to rewrite, and so
 * lose rows. Its readers need those filters, and a request does not show what its plan is for.
 */
bool request_must_plan_itself(const struct request *req, const struct place *place)
{
    return is_from_java(req->http) && catalog_allows(&req->call, place, ON_TABLE, PRIVILEGE_WRITE);
}
