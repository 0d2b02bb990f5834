#include "api/reply.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "catalog/metadata_cache.h"
#include "catalog/plans.h"

#define LEAST_COMPRESSED_BYTES ((size_t)16 << 10)

bool reply_nothing(struct request *req)
{
    req->http->reply.status = 204;
    return true;
}

bool reply_text(struct request *req, struct bytes text)
{
    req->http->reply.status = 200;
    http_reply_add(&req->http->reply, text);
    return true;
}

bool reply_json(struct request *req, const json_t *json)
{
    return json && reply_text(req, bytes_of(json_text(req->http->arena, json)));
}

bool reply_new_json(struct request *req, json_t *json)
{
    json_auto_t *owned = json;

    return reply_json(req, owned);
}

static struct bytes head_of(struct arena *arena, const struct table *table)
{
    struct buffer *head = buffer_in(arena);

    buffer_add(head, "{");
    if (table->place.table.pointer) {
        buffer_add(head, "\"metadata-location\":");
        buffer_add_json_string(head, table->place.table.pointer);
        buffer_add(head, ",");
    }
    buffer_add(head, "\"metadata\":");
    return buffer_bytes(head);
}

static void add_metadata(struct request *req, const struct table *table, struct bytes tail)
{
    req->reply_is_paid_for = true;
    reply_text(req, head_of(req->arena, table));
    http_reply_add(&req->http->reply, table->metadata);
    http_reply_add(&req->http->reply, tail);
}

/* Only a load is compressed: the reply to a change is new each time, and its writer is waiting. */
static bool add_loaded_metadata(struct request *req, const struct table *table, enum snapshot_mode mode,
                                struct bytes tail, struct error *err)
{
    enum encoding encoding = ENCODING_NONE;

    if (table->metadata.length >= LEAST_COMPRESSED_BYTES && tail.length <= ENCODING_MAX_ENDING_BYTES &&
        !(req->route->flags & ROUTE_CHANGES)) {
        http_reply_header(&req->http->reply, "Vary", "Accept-Encoding");
        encoding = encoding_choose(req->arena, http_header(req->http, "Accept-Encoding"));
    }
    if (!encoding) {
        add_metadata(req, table, tail);
        return true;
    }

    const struct encoded_beginning *beginning =
        metadata_encode(&req->call, table, mode, head_of(req->arena, table), encoding, err);
    if (!beginning)
        return false;
    req->reply_is_paid_for = true;
    req->http->reply.status = 200;
    encoding_reply(req->http, beginning, tail);
    return true;
}

/* Java keeps its old credentials on a 304, so the tag covers them. `access` is what varies them. */
static const char *add_tag(struct request *req, const struct table *table, enum snapshot_mode mode,
                           const char *access)
{
    const struct table_row *row = &table->place.table;

    if (!row->sha256)
        return NULL;

    const char *tag = arena_printf(req->arena, "\"%.16s-%.8s-%" PRId64 "%s-%.16s\"", row->sha256, row->id,
                                   row->version, mode == SNAPSHOTS_REFS ? "r" : "", access);
    http_reply_header(&req->http->reply, "ETag", tag);
    return tag;
}

bool reply_version(struct request *req, const struct table *table)
{
    bool is_view = table->place.name.kind == METADATA_VIEW;

    if (!is_view)
        add_tag(req, table, SNAPSHOTS_ALL, table->warehouse->revision);
    add_metadata(req, table, bytes_of(is_view ? ",\"config\":{}}" : "}"));
    return true;
}

/* A client that takes either kind gets the warehouse's own. */
static bool prefers_signing(const struct request *req)
{
    const char *asked = http_header(req->http, "X-Iceberg-Access-Delegation");

    return asked && strcasestr(asked, "remote-signing") && !strcasestr(asked, "vended-credentials");
}

const struct delegation *reply_delegation(struct request *req, const struct table *table, struct error *err)
{
    struct client_traits client = {prefers_signing(req), request_client_refreshes(req)};

    if (request_must_plan_itself(req, &table->place))
        client.planning_mode = "client";
    else if (!catalog_planning_mode(&req->call, table, &client.planning_mode, err))
        return NULL;
    return delegation_for(&req->call, &table->place, table->warehouse, client, err);
}

bool reply_table(struct request *req, const struct table *table, enum snapshot_mode mode, struct error *err)
{
    if (table->place.name.kind == METADATA_VIEW)
        return reply_version(req, table);

    const struct delegation none = {.reply_tail = bytes_of(",\"config\":{}}")};
    bool is_declined = text_equal_ignoring_case(http_query(req->http, "credentials"), "none");
    const struct delegation *delegation = is_declined ? &none : reply_delegation(req, table, err);
    if (!delegation)
        return false;

    bool is_personal =
        delegation->access || delegation->signs || request_must_plan_itself(req, &table->place);
    const char *tag = add_tag(req, table, mode, is_personal ? delegation->tag : table->warehouse->revision);
    const char *known = req->route->flags & ROUTE_CHANGES ? NULL : http_header(req->http, "If-None-Match");

    if (tag && known && strstr(known, tag)) {
        req->http->reply.status = 304;
        return true;
    }
    req->credential = delegation->access;
    return add_loaded_metadata(req, table, mode, delegation->reply_tail, err);
}

static const char *oauth_code(enum error_kind kind)
{
    if (kind == ERR_INVALID_GRANT || kind == ERR_UNAUTHORIZED_CLIENT || kind == ERR_UNSUPPORTED_GRANT)
        return error_type(kind);
    return kind == ERR_UNAUTHENTICATED ? "invalid_client" : "invalid_request";
}

void reply_error(struct request *req, const struct error *err)
{
    struct http_reply *reply = &req->http->reply;
    unsigned status = error_status(err->kind);

    *reply = (struct http_reply){0};
    req->credential = req->cache_control = NULL;
    if (req->route && req->route->flags & ROUTE_OAUTH)
        reply_new_json(
            req, json_pack("{s:s, s:s}", "error", oauth_code(err->kind), "error_description", err->message));
    else
        reply_new_json(req, json_pack("{s:{s:s, s:s, s:i}}", "error", "message", err->message, "type",
                                      error_type(err->kind), "code", status));
    reply->status = status;
    if (status == 429 || status == 503)
        http_reply_header(reply, "Retry-After", "1");
    if (status == 401)
        http_reply_header(reply, "WWW-Authenticate", "Bearer");
    if (status == 405)
        http_reply_header(reply, "Allow", route_methods(req->http->arena, req->http->path, 0));
}
