/*
 * Whole requests to both APIs, through routing, sign-in and the handlers: paths, names, queries, page tokens,
 * headers, forms and bodies. The parts are a head and a body. One with an Origin goes to `serac dev`.
 *
 * Every name that is looked up exists, in one warehouse on S3. Any other statement finds the database down.
 *
 * seeds: openapi
 * words: src/api/{api,events,grants,idempotency,jobs,local_only,paging,principals,reply,request}.c
 * words: src/api/{monitoring,signing,tables,tokens}.c
 * words: src/iceberg/{function,function_type}.c
 */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <zstd.h>

#include "api/api.h"
#include "base/digest.h"
#include "base/gzip.h"
#include "catalog/metadata_files.h"
#include "catalog/name.h"
#include "catalog/warehouse.h"
#include "stores.h"

#define ID "00000000-0000-4000-8000-000000000000"
#define ADMIN_TOKEN "the-admin-token-" SECRET_MARK
#define DATABASE_IS_DOWN "The stand-in for the database is down"
#define SCHEMA "\"schema\": {\"type\": \"struct\", \"schema-id\": 0, \"fields\": []}"
#define WAREHOUSE                                                                                            \
    "{\"location\": \"s3://lake\", \"storage\": {\"endpoint\": \"http://store.test\", "                      \
    "\"delegation\": \"remote-signing\", \"access-key-id\": \"id\", \"secret-access-key\": \"key\"}}"

/* Long enough for a reply to be compressed. */
#define PADDING_BYTES 17000

STAND_IN(MHD_lookup_connection_value);
STAND_IN(MHD_lookup_connection_value_n);
STAND_IN(MHD_get_connection_values);
STAND_IN(MHD_get_connection_info);
STAND_IN(place_find);
STAND_IN(place_find_holders);
STAND_IN(store_get_warehouse);
STAND_IN(db_query);
STAND_IN(db_write);

/* What the library would have made of a request's head. */
struct MHD_Connection {
    struct arena *arena;
    const char *head;
    struct strings query; /* NAME=VALUE, or NAME */
};

static struct stored_file {
    struct buffer text;
    struct digest_hex sha256;
} files[2]; /* by kind */

static bool met_database;

const char *__wrap_MHD_lookup_connection_value(struct MHD_Connection *connection,
                                               enum MHD_ValueKind kind UNUSED, const char *key)
{
    return head_value(connection->arena, connection->head, key);
}

enum MHD_Result __wrap_MHD_lookup_connection_value_n(struct MHD_Connection *connection,
                                                     enum MHD_ValueKind kind UNUSED, const char *key,
                                                     size_t key_size, const char **value_ptr,
                                                     size_t *value_size_ptr UNUSED)
{
    for (size_t i = 0; i < connection->query.count; i++) {
        const char *pair = connection->query.items[i];

        if (strcspn(pair, "=") == key_size && strncasecmp(pair, key, key_size) == 0) {
            *value_ptr = pair[key_size] ? pair + key_size + 1 : NULL;
            return MHD_YES;
        }
    }
    return MHD_NO;
}

int __wrap_MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                     MHD_KeyValueIterator iterator, void *iterator_cls)
{
    for (size_t i = 0; iterator && i < connection->query.count; i++) {
        const char *pair = connection->query.items[i];

        iterator(iterator_cls, kind, arena_strndup(connection->arena, pair, strcspn(pair, "=")), NULL);
    }
    return (int)connection->query.count;
}

const union MHD_ConnectionInfo *__wrap_MHD_get_connection_info(struct MHD_Connection *connection UNUSED,
                                                               enum MHD_ConnectionInfoType info_type UNUSED,
                                                               ...)
{
    static struct sockaddr_in peer = {.sin_family = AF_INET};
    static const union MHD_ConnectionInfo info = {.client_addr = (struct sockaddr *)&peer};

    return &info;
}

/* PostgreSQL refuses other text, which would be a 503 for the caller's own mistake. */
static bool run_statement(const struct statement *statement, struct strings parameters, struct error *err)
{
    for (size_t i = 0; i < parameters.count; i++)
        REQUIRE(!parameters.items[i] || text_is_utf8(parameters.items[i]), "$%zu is not UTF-8 in %s", i + 1,
                statement->sql);
    met_database = true;
    return fail(err, ERR_UNAVAILABLE, DATABASE_IS_DOWN);
}

bool __wrap_db_query(struct db db UNUSED, struct statement *statement, struct strings parameters,
                     struct rows *rows UNUSED, struct error *err)
{
    return run_statement(statement, parameters, err);
}

bool __wrap_db_write(struct db db UNUSED, struct statement *statement, struct strings parameters,
                     struct rows *rows UNUSED, struct error *err)
{
    return run_statement(statement, parameters, err);
}

static const struct stored_file *stored_file(enum metadata_kind kind)
{
    struct stored_file *file = &files[kind];

    if (file->text.length)
        return file;

    ARENA_AUTO *arena = arena_new();
    struct error err = {0};
    const char *request = arena_printf(
        arena,
        "{" SCHEMA ", \"properties\": {\"padding\": \"%*s\"}, \"view-version\": {\"version-id\": 1, "
        "\"timestamp-ms\": 1, \"schema-id\": 0, \"summary\": {}, \"default-namespace\": [], "
        "\"representations\": [{\"type\": \"sql\", \"sql\": \"1\", \"dialect\": \"spark\"}]}}",
        kind == METADATA_TABLE ? PADDING_BYTES : 0, "");
    const struct metadata *metadata = metadata_in(
        arena, metadata_create(kind, fuzz_json(arena, bytes_of(request)), "s3://lake/t", START_MS, &err));

    REQUIRE(metadata, "the target's own metadata is refused: %s", err.message);
    metadata_write(metadata, SNAPSHOTS_ALL, &file->text);
    file->sha256 = digest_to_hex(digest_sha256(buffer_bytes(&file->text)));
    return file;
}

/* A name that begins with "new" is free. */
bool __wrap_place_find(struct db db, struct name name, struct place *place, struct error *err)
{
    REQUIRE((!name.warehouse || text_is_utf8(name.warehouse)) &&
                (!name.namespace_path ||
                 name_namespace_path(db.arena, name_levels(db.arena, name.namespace_path), err)) &&
                (!name.table || name_check(name.table, "name", err)),
            "an invalid name is looked up: %s", err->message);

    *place = (struct place){.name = name,
                            .access_epoch = ID,
                            .warehouse_id = name.warehouse ? ID : NULL,
                            .warehouse_revision = ID};
    if (name.namespace_path && !text_starts_with(name.namespace_path, "new")) {
        place->namespace_id = ID;
        strings_add(db.arena, &place->lineage, ID);
        strings_add(db.arena, &place->lineage_owners, "admin");
    }
    if (place->namespace_id && name.table && !text_starts_with(name.table, "new")) {
        const char *sha256 = name.kind == METADATA_FUNCTION ? NULL : stored_file(name.kind)->sha256.text;

        place->table =
            (struct table_row){.id = ID,
                               .kind = name.kind,
                               .state = TABLE_LIVE,
                               .version = 1,
                               .owner = "admin",
                               .pointer = arena_printf(db.arena, "s3://lake/t/0-%s", kind_name(name.kind)),
                               .sha256 = sha256,
                               .gc_enabled = true};
        strings_add(db.arena, &place->table.locations, "s3://lake/t");
    }
    return true;
}

bool __wrap_place_find_holders(struct db db UNUSED, struct strings locations, struct places *places,
                               struct error *err UNUSED)
{
    for (size_t i = 0; i < locations.count; i++)
        REQUIRE(text_is_utf8(locations.items[i]), "a location is not UTF-8");
    *places = (struct places){arena_alloc(db.arena, 0), 0};
    return true;
}

bool __wrap_store_get_warehouse(struct db db UNUSED, const char *id, struct warehouse_row *warehouse,
                                struct error *err UNUSED)
{
    *warehouse = (struct warehouse_row){
        .id = id, .name = "w", .revision = ID, .location = "s3://lake", .definition = WAREHOUSE};
    return true;
}

static struct peer_reply act_as_store(struct arena *arena UNUSED, const struct peer_request *request)
{
    const char *method = request->sent->method;

    if (text_equal(method, "GET") && strchr(request->sent->url, '?'))
        return (struct peer_reply){
            "HTTP/1.1 200",
            bytes_of("<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")};
    if (text_equal(method, "GET"))
        return (struct peer_reply){
            "HTTP/1.1 200",
            buffer_bytes(
                &stored_file(text_ends_with(request->path, "view") ? METADATA_VIEW : METADATA_TABLE)->text)};
    return (struct peer_reply){"HTTP/1.1 200", bytes_of(text_equal(method, "POST") ? "<DeleteResult/>" : "")};
}

static const char *reply_header(const struct http_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->header_count; i++)
        if (text_equal(reply->headers[i].name, name))
            return reply->headers[i].value;
    return NULL;
}

static struct bytes decoded_body(const struct http_request *http)
{
    const char *encoding = reply_header(&http->reply, "Content-Encoding");
    struct buffer *sent = buffer_in(http->arena), *plain = buffer_in(http->arena);

    for (size_t i = 0; i < http->reply.part_count; i++)
        buffer_append(sent, http->reply.parts[i].data, http->reply.parts[i].length);
    if (!encoding)
        return buffer_bytes(sent);

    REQUIRE(strcasestr(http_header(http, "Accept-Encoding") ?: "", encoding), "%s was not offered", encoding);
    if (text_equal(encoding, "gzip")) {
        REQUIRE(gzip_expand(buffer_bytes(sent), plain, &(struct error){0}), "a reply is not gzip");
    } else {
        buffer_reserve(plain, 4 * PADDING_BYTES);
        plain->length = ZSTD_decompress(plain->data, plain->capacity, sent->data, sent->length);
        REQUIRE(!ZSTD_isError(plain->length), "a reply is not zstd");
    }
    return buffer_bytes(plain);
}

static bool is_open(const struct http_request *http)
{
    const char *path = http->path + strspn(http->path, "/");

    return !*path || text_starts_with(path, "ui") || strstr(path, "healthz") || strstr(path, "readyz") ||
           strstr(path, "v1/sign-in");
}

static void check_reply(const struct api *api, const struct http_request *http, const struct error *err)
{
    const struct http_reply *reply = &http->reply;
    struct bytes body = decoded_body(http);
    const json_t *json = fuzz_json(http->arena, body);
    const char *authorization = http_header(http, "Authorization") ?: "";

    REQUIRE(reply->status >= 200 && (reply->status < 500 || met_database), "%u: %s", reply->status,
            err->message);
    REQUIRE(reply->status != 429, "an idle server is overloaded: %s", err->message);
    for (size_t i = 0; i < reply->header_count; i++)
        REQUIRE(!text_has_control(reply->headers[i].value), "%s is not one line", reply->headers[i].name);
    REQUIRE(!text_equal(reply_header(reply, "Content-Type"), "application/json") || json_is_object(json),
            "a reply is not JSON: %.*s", (int)body.length, body.data);
    REQUIRE(reply->status < 400 || field_get(json, "error"), "a %u without an error", reply->status);
    REQUIRE(reply->status != 304 ||
                strstr(http_header(http, "If-None-Match") ?: "", reply_header(reply, "ETag")),
            "a 304 for another tag");
    REQUIRE(reply->status >= 400 || api->is_dev || text_ends_with(authorization, " " ADMIN_TOKEN) ||
                is_open(http),
            "a stranger gets %u", reply->status);
}

static void release_catalog(void *catalog)
{
    catalog_free(catalog);
}

static bool serve(struct api *api, struct input input)
{
    ARENA_AUTO *arena = arena_new();
    const char *head = input.parts[0].data;
    char *rest = arena_strndup(arena, head, strcspn(head, "\r\n"));
    const char *method = strsep(&rest, " ");
    char *target = strsep(&rest, " ");
    const char *path = strsep(&target, "?");

    if (!path)
        return false;

    struct MHD_Connection connection = {arena, head, text_split(arena, target, '&')};
    struct http_request http = {arena, &connection, method, path, {.limit = 1 << 20}, clock_monotonic_us()};
    struct http_application application = api_application(api);
    struct error err = {0};

    if (application.admit(api, &http, &err))
        buffer_append(&http.body, input_part(input, 1).data, input_part(input, 1).length);
    application.answer(api, &http, &err);
    check_reply(api, &http, &err);
    buffer_release(&http.body);
    return http.reply.status < 400;
}

static const struct settings *own_settings(void)
{
    static struct arena *arena;
    static struct settings settings;
    struct error err = {0};

    if (arena)
        return &settings;

    ARENA_AUTO *while_loading = arena_new();
    arena = arena_new();
    fuzz_set_environment(while_loading,
                         STRINGS("SERAC_DATABASE_URL=host=/nonexistent", "SERAC_ADMIN_TOKEN=" ADMIN_TOKEN,
                                 "SERAC_SECRET_KEY=" SECRET_KEY));
    REQUIRE(settings_load(arena, NULL, &settings, &err), "the target's own settings are refused: %s",
            err.message);
    settings.base_path = "/base";
    return &settings;
}

FUZZ_TARGET(request)
{
    struct error err = {0};
    struct api api = {catalog_new(own_settings(), NULL, &err),
                      head_value(arena, input.parts[0].data, "Origin"), API_SERVING};

    REQUIRE(api.catalog, "no catalog: %s", err.message);
    arena_defer(arena, release_catalog, api.catalog);
    stand_ins.peer = act_as_store;
    met_database = false;
    return serve(&api, input);
}
