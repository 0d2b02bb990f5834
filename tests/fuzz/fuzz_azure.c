/*
 * The replies of Azure's Blob service and of Entra ID.
 *
 * seeds: test_storage_adls_faults/replies
 * words: src/storage/adls.c src/storage/adls_{call,refusal,sas}.c src/storage/token_call.c
 */
#include "base/location.h"
#include "stores.h"

#define PRINCIPAL                                                                                            \
    "{\"endpoint\": \"https://store.test\", \"tenant-id\": \"t\", \"client-id\": \"c\", "                    \
    "\"client-secret\": \"" SECRET_TOKEN "\", \"authority-host\": \"https://entra.test\"}"

static struct peer_reply check_request(struct arena *arena UNUSED, const struct peer_request *request)
{
    REQUIRE(strings_contain(STRINGS("store.test", "entra.test"), request->host), "a request to %s",
            request->sent->url);
    REQUIRE(!text_equal(request->sent->method, "DELETE") ||
                (location_contains("/lake/t", request->path) && !strchr(request->path, '\\')),
            "deletes %s", request->sent->url);
    return (struct peer_reply){0};
}

static struct peer_reply give_token(struct arena *arena, const struct peer_request *request)
{
    if (!text_equal(request->host, "entra.test"))
        return check_request(arena, request);
    return (struct peer_reply){"HTTP/1.1 200",
                               bytes_of("{\"access_token\": \"" SECRET_TOKEN "\", \"expires_in\": 3599}")};
}

FUZZ_TARGET(azure)
{
    const struct store store = {"abfss://lake@acct.dfs.core.windows.net", PRINCIPAL, .secret = SECRET_TOKEN};

    stand_ins.peer = give_token;
    bool succeeded = store_try_operations(arena, store, input);

    stand_ins.peer = check_request;
    return store_try_vending(arena, store, input) || succeeded;
}
