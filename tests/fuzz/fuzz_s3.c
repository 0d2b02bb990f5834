/*
 * The replies of S3, STS, a container's agent and an instance's metadata service.
 *
 * seeds: test_storage_s3_faults/replies test_storage_token_call/replies
 * words: src/storage/s3.c src/storage/s3_{call,identity,refusal,sts}.c src/storage/token_call.c
 * words: tests/fuzz/stores.h
 */
#include "stores.h"

#define ENDPOINT "\"endpoint\": \"http://store.test\""

static const char *token_path;

static const char *token_file(const char *path UNUSED)
{
    return token_path;
}

static struct peer_reply check_request(struct arena *arena UNUSED, const struct peer_request *request)
{
    REQUIRE(strings_contain(STRINGS("store.test", "keys.test"), request->host), "a request to %s",
            request->sent->url);
    return (struct peer_reply){0};
}

FUZZ_TARGET(s3)
{
    static const struct settings server = {.aws_metadata_url = "http://keys.test"};
    const struct strings identities = STRINGS("web-identity", "container", "instance");
    struct store store = {
        "s3://lake", "{" ENDPOINT ", \"access-key-id\": \"id\", \"secret-access-key\": \"" SECRET_KEY "\"}",
        .secret = SECRET_KEY};

    stand_ins.peer = check_request;
    bool succeeded = store_try_operations(arena, store, input);

    token_path = stand_in_file(arena, bytes_of("token"));
    stand_ins.file = token_file;
    fuzz_set_environment(arena, STRINGS("AWS_ENDPOINT_URL=http://store.test", "AWS_ROLE_ARN=role",
                                        "AWS_WEB_IDENTITY_TOKEN_FILE=/token",
                                        "AWS_CONTAINER_CREDENTIALS_FULL_URI=https://keys.test/keys"));
    for (size_t i = 0; i < identities.count; i++) {
        store = (struct store){
            "s3://lake", arena_printf(arena, "{" ENDPOINT ", \"identity\": \"%s\"}", identities.items[i]),
            &server};
        succeeded |= store_try_vending(arena, store, input);
    }
    return succeeded;
}
