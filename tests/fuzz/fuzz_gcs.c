/*
 * The replies of Cloud Storage, with those to batches, and of Google's metadata server, IAM and STS.
 *
 * seeds: test_storage_gcs/replies
 * words: src/storage/gcs.c src/storage/gcs_{batch,call,identity,refusal}.c src/storage/token_call.c
 */
#include "stores.h"

#define WORKLOAD                                                                                             \
    "\"identity\": \"workload-identity\", \"endpoint\": \"https://store.test\", "                            \
    "\"sts-endpoint\": \"https://store.test\", \"iam-endpoint\": \"https://store.test\""

static struct peer_reply check_request(struct arena *arena UNUSED, const struct peer_request *request)
{
    const struct client_request *sent = request->sent;

    REQUIRE(strings_contain(STRINGS("store.test", "keys.test"), request->host), "a request to %s", sent->url);
    if (text_starts_with(request->path, "/batch/"))
        for (const char *line = sent->body.data; (line = strstr(line, "\nDELETE ")); line++)
            REQUIRE(text_starts_with(line, "\nDELETE /storage/v1/b/lake/o/t%2F"), "a batch has %s", line);
    return (struct peer_reply){0};
}

static struct peer_reply give_token(struct arena *arena, const struct peer_request *request)
{
    if (!text_equal(request->host, "keys.test"))
        return check_request(arena, request);
    return (struct peer_reply){"HTTP/1.1 200",
                               bytes_of("{\"access_token\": \"" SECRET_TOKEN "\", \"expires_in\": 3599}")};
}

FUZZ_TARGET(gcs)
{
    const struct settings server = {.gcp_metadata_url = "http://keys.test",
                                    .gcp_trusted_endpoints = STRINGS("https://store.test")};
    const struct store impersonating = {"gs://lake", "{" WORKLOAD ", \"impersonate\": \"a@b\"}", &server};

    stand_ins.peer = give_token;
    bool succeeded = store_try_operations(
        arena, (struct store){"gs://lake", "{" WORKLOAD "}", &server, SECRET_TOKEN}, input);

    stand_ins.peer = check_request;
    return store_try_vending(arena, impersonating, input) || succeeded;
}
