#include "catalog/signing.h"

#include "base/json.h"
#include "base/seal.h"
#include "catalog/delegation.h"
#include "catalog/find.h"

#define TICKET_CONTEXT "batch delete"
#define TICKET_LIFETIME_MS ((int64_t)5 * 60 * 1000)

static const struct warehouse *open_signing_warehouse(struct call *call, const struct place *place,
                                                      struct error *err)
{
    const struct warehouse *warehouse = warehouse_open(call, place, err);

    if (!warehouse || storage_can_sign(warehouse->storage))
        return warehouse;
    error_set(err, ERR_BAD_REQUEST, "Warehouse %s signs no requests: see its 'delegation'",
              place->name.warehouse);
    return NULL;
}

bool catalog_sign(struct call *call, const struct place *place, const struct request_to_sign *request,
                  struct signature *signature, struct error *err)
{
    struct storage_scope scope = {place->table.locations,
                                  catalog_allows(call, place, ON_TABLE, PRIVILEGE_WRITE), call->caller.name};
    const struct warehouse *warehouse = open_signing_warehouse(call, place, err);
    json_t *vended = NULL;

    if (!warehouse)
        return false;
    if (!delegation_reaches_files(call, place))
        return fail(err, ERR_FORBIDDEN,
                    "Cannot sign the request: the table shares its location with another");

    if (!storage_signs(warehouse->storage)) {
        const struct delegation *delegation = delegation_for(call, place, warehouse, PLAIN_CLIENT, err);

        if (!delegation)
            return false;
        vended = delegation->credential;
    }
    return storage_sign(warehouse->storage, call->arena, &scope, vended, request, signature, call->deadline,
                        err);
}

const char *ticket_issue(const struct call *call, const struct place *place, const char *bucket,
                         struct error *err)
{
    struct strings keys = call->catalog->settings->secret_key;
    json_int_t expires_at_ms = clock_now_ms() + TICKET_LIFETIME_MS;
    json_auto_t *claims = json_pack("[s, s, s, s, s, I]", place->name.warehouse, place->table.id, bucket,
                                    call->caller.id, call->caller.name, expires_at_ms);

    if (keys.count)
        return seal(call->arena, keys.items[0], TICKET_CONTEXT, json_text(call->arena, claims));
    error_set(err, ERR_BAD_REQUEST, "A batch delete cannot be signed until the server has a secret_key");
    return NULL;
}

bool ticket_open(const struct settings *settings, struct arena *arena, const char *sealed,
                 struct ticket *ticket, struct error *err)
{
    const char *text = NULL;
    json_int_t expires_at_ms;

    for (size_t i = 0; sealed && !text && i < settings->secret_key.count; i++)
        text = unseal(arena, settings->secret_key.items[i], TICKET_CONTEXT, sealed);

    json_t *claims = text ? arena_json(arena, json_loads(text, 0, NULL)) : NULL;
    if (!claims ||
        json_unpack(claims, "[s, s, s, s, s, I]", &ticket->warehouse, &ticket->table_id, &ticket->bucket,
                    &ticket->caller_id, &ticket->caller_name, &expires_at_ms) != 0)
        return fail(err, ERR_UNAUTHENTICATED, "This route needs a ticket from a table's sign route");
    return clock_now_ms() < expires_at_ms ||
           fail(err, ERR_UNAUTHENTICATED, "The ticket has expired: have the request signed again");
}

const char *catalog_relay_delete(struct call *call, const struct ticket *ticket, const char *body,
                                 struct error *err)
{
    struct places found = {0};

    if (!place_find_by_id(call_db(call), ticket->table_id, &found, err))
        return NULL;
    if (!found.count || found.items->table.shared || found.items->table.state == TABLE_PURGING ||
        (found.items->table.state == TABLE_DROPPED && !found.items->table.pointer)) {
        error_set(err, ERR_FORBIDDEN, "The ticket's table has gone, or shares its location with another");
        return NULL;
    }
    call->authorized = true;

    const struct warehouse *warehouse = open_signing_warehouse(call, found.items, err);
    return warehouse ? storage_relay_delete(warehouse->storage, call->arena, found.items->table.locations,
                                            ticket->bucket, body, call->deadline, err)
                     : NULL;
}
