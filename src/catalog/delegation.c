#include "catalog/delegation.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/location.h"
#include "base/memory.h"
#include "base/random.h"
#include "catalog/find.h"
#include "storage/signing.h"
#include "store/drops.h"
#include "store/tables.h"

/* Java asks for a new credential this long before the one that it has expires. */
#define CLIENT_REFRESH_MARGIN_MS ((int64_t)5 * 60 * 1000)

struct vending {
    struct call *call;
    const struct place *place;
    const struct warehouse *warehouse;
    bool refreshes;
    const char *planning_mode;
    bool vends;
    bool signs;
    bool writable;
};

/* Relative to Serac's address. The id in it outlasts a rename. */
static const char *table_route(struct arena *arena, const struct place *place, const char *route)
{
    struct buffer *url = buffer_in(arena);

    buffer_printf(url, "v1/%s/namespaces/", place->name.warehouse);
    buffer_add_url_encoded(url, place->name.namespace_path ? place->name.namespace_path : "-", "");
    buffer_add(url, "/tables/");
    buffer_add_url_encoded(url, place->name.table, "");
    buffer_printf(url, "/%s?table-id=%s", route, place->table.id);
    return buffer_text(url);
}

/* Without public_url it stays relative, and so right at whatever address the client reached Serac. */
static const char *refresh_endpoint(const struct call *call, const struct place *place)
{
    const char *base = call->catalog->settings->public_url;
    const char *route = table_route(call->arena, place, "credentials");

    return base ? location_join(call->arena, base, route) : route;
}

/* Three generations of clients read three sets of names. PyIceberg's default FileIO has no signer. */
static void add_signing(const struct vending *vending, json_t *config, struct buffer *tail)
{
    const char *base = vending->call->catalog->settings->public_url;
    const char *route = table_route(vending->call->arena, vending->place, "sign");

    json_object_update_new(config,
                           json_pack("{s:s, s:s, s:s, s:s*, s:s, s:s*, s:s}", "s3.remote-signing-enabled",
                                     "true", "s3.signer", "S3V4RestSigner", "s3.signer.endpoint", route,
                                     "s3.signer.uri", base, "signer.endpoint", route, "signer.uri", base,
                                     "py-io-impl", "pyiceberg.io.fsspec.FsspecFileIO"));
    buffer_printf(tail, ",\"remote-signing-config\":{\"properties\":{\"table-id\":\"%s\"}}",
                  vending->place->table.id);
}

/* Java's refresh wants exactly one entry, so its prefix must fit every location. */
static const char *common_prefix(struct arena *arena, struct strings locations)
{
    size_t length = strlen(locations.items[0]);

    for (size_t i = 1; i < locations.count; i++)
        while (strncmp(locations.items[0], locations.items[i], length) != 0 ||
               (locations.items[0][length] & 0xC0) == 0x80)
            length--;
    return arena_strndup(arena, locations.items[0], length);
}

static bool add_credential(const struct vending *vending, json_t *config, json_t *credentials,
                           int64_t *reuse_until_ms, struct error *err)
{
    struct call *call = vending->call;
    const struct place *place = vending->place;
    struct storage_scope scope = {place->table.locations, vending->writable, call->caller.name};
    struct storage_credential credential;

    if (!storage_vend(vending->warehouse->storage, call->arena, &scope, &credential, call->deadline, err))
        return false;

    if (vending->refreshes) {
        json_auto_t *endpoint = json_string(refresh_endpoint(call, place));
        json_object_set(credential.config, credential.refresh_key, endpoint);
        /* Java's S3FileIO also renews the copy that it ships to executors, and reads only this key. */
        json_object_set(credential.config, "credentials.uri", endpoint);
    }
    json_object_update(config, credential.config);

    const char *prefix = location_in_azure_spelling(
        call->arena, common_prefix(call->arena, scope.directories), vending->warehouse->location);
    json_array_append_new(credentials, json_pack("{s:s, s:O}", "prefix", prefix, "config", config));

    int64_t now_ms = clock_now_ms();
    *reuse_until_ms = now_ms + (credential.expires_at_ms - CLIENT_REFRESH_MARGIN_MS - now_ms) / 2;
    return true;
}

static void release_delegation(void *delegation)
{
    json_decref(((struct delegation *)delegation)->credential);
    free(delegation);
}

static bool make_delegation(void *context, struct cache_item *item, struct error *err)
{
    const struct vending *vending = context;
    json_auto_t *config = storage_client_config(vending->warehouse->storage);
    json_auto_t *credentials = json_array();
    BUFFER_AUTO tail = {0};

    if (vending->vends && !add_credential(vending, config, credentials, &item->expires_at_ms, err))
        return false;
    if (vending->signs)
        add_signing(vending, config, &tail);

    /* A copy, since the credential's entry shares the settings. */
    json_auto_t *table_config = json_copy(config);
    if (vending->planning_mode)
        json_object_set_new(table_config, PLANNING_MODE, json_string(vending->planning_mode));
    buffer_add(&tail, ",\"config\":");
    buffer_add_json(&tail, table_config);
    buffer_add(&tail, ",");

    size_t credentials_at = tail.length;
    buffer_add(&tail, "\"storage-credentials\":");
    buffer_add_json(&tail, credentials);
    buffer_add(&tail, "}");

    struct digest_hex digest = digest_to_hex(digest_sha256(buffer_bytes(&tail)));
    struct delegation *delegation = memory_zeroed(sizeof *delegation + tail.length);
    const char *text = memcpy(delegation + 1, tail.data, tail.length);

    delegation->reply_tail = (struct bytes){text, tail.length};
    delegation->credentials = (struct bytes){text + credentials_at, tail.length - credentials_at};
    memcpy(delegation->tag, digest.text, sizeof delegation->tag - 1);
    delegation->signs = vending->signs;
    if (vending->vends) {
        delegation->access = vending->writable ? "write" : "read";
        delegation->credential = json_incref(config);
    }
    item->value = delegation;
    item->release = release_delegation;
    item->bytes = sizeof *delegation + 2 * tail.length;
    return true;
}

/* Everything that the text depends on. */
static const char *cache_key(const struct vending *vending)
{
    const struct table_row *row = &vending->place->table;
    const struct name *name = &vending->place->name;
    const char *path = name->namespace_path ?: "";
    const char *revision = vending->warehouse->revision;
    struct arena *arena = vending->call->arena;

    if (!vending->signs && !vending->vends)
        return revision;
    if (vending->signs)
        return text_join(arena, STRINGS(revision, row->id, path, name->table), "\n");
    return text_join(arena,
                     STRINGS(revision, row->id, path, name->table, vending->writable ? "write" : "read",
                             vending->refreshes ? "refreshes" : "", vending->call->caller.id,
                             text_join(arena, row->locations, "\n")),
                     "\n");
}

bool delegation_reaches_files(const struct call *call, const struct place *place)
{
    return !place->table.shared && place->table.state != TABLE_PURGING &&
           catalog_allows(call, place, ON_TABLE, PRIVILEGE_READ);
}

const struct delegation *delegation_for(struct call *call, const struct place *place,
                                        const struct warehouse *warehouse, struct client_traits client,
                                        struct error *err)
{
    const struct storage *storage = warehouse->storage;
    struct vending vending = {call, place, warehouse, client.refreshes, client.planning_mode};

    if (delegation_reaches_files(call, place)) {
        vending.signs = client.prefers_signing ? storage_can_sign(storage) : storage_signs(storage);
        vending.vends = storage_vends(storage) && !vending.signs;
        vending.writable = catalog_allows(call, place, ON_TABLE, PRIVILEGE_WRITE);
    }

    const char *key = cache_key(&vending);
    if (client.planning_mode)
        key = text_join(call->arena, STRINGS(client.planning_mode, key), " ");
    return cache_get(call->catalog->delegations, call->arena, key,
                     (struct cache_loader){make_delegation, &vending}, call->deadline, err);
}

static bool is_refreshable(const struct call *call, const struct place *place)
{
    switch (place->table.state) {
    case TABLE_LIVE:
        return catalog_allows(call, place, ON_TABLE, PRIVILEGE_SEE);
    case TABLE_STAGED:
        return text_equal(place->table.owner, call->caller.id) &&
               catalog_allows(call, place, ON_NAMESPACE, PRIVILEGE_CREATE);
    case TABLE_DROPPED:
        return place->table.pointer && catalog_allows(call, place, ON_TABLE, PRIVILEGE_MANAGE);
    default:
        return false;
    }
}

bool delegation_find_table(struct call *call, struct name name, const char *table_id, struct place *place,
                           struct error *err)
{
    struct places found = {0};
    struct uuid id;

    if (table_id && !uuid_from_text(table_id, &id))
        return fail(err, ERR_BAD_REQUEST, "Invalid table-id: it must be a UUID");
    table_id = table_id ? id.text : NULL;
    if (!catalog_find(call, name, place, err))
        return false;
    if (table_id && !text_equal(table_id, place->table.id)) {
        place->table = (struct table_row){0};
        if (!place_find_by_id(call_db(call), table_id, &found, err))
            return false;
    } else if (place->namespace_id && !place->table.id &&
               !place_find_staged(call_db(call), place->namespace_id, name.table, call->caller.id, &found,
                                  err)) {
        return false;
    }

    bool is_held = found.count;
    if (is_held && found.items->table.state == TABLE_DROPPED &&
        !store_drop_is_recent(call_db(call), table_id, &is_held, err))
        return false;
    if (is_held && text_equal(found.items->warehouse_id, place->warehouse_id) &&
        found.items->table.kind == METADATA_TABLE && is_refreshable(call, found.items))
        *place = found.items[0];
    return catalog_require(call, place, ON_TABLE, PRIVILEGE_READ, err) &&
           (place->table.state != TABLE_STAGED || store_renew_reservation(call_db(call), &place->table, err));
}
