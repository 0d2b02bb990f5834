/*
 * The replies of WebHDFS's name nodes and data nodes.
 *
 * seeds: test_storage_webhdfs/replies
 * words: src/storage/webhdfs.c src/storage/webhdfs_{call,refusal,tree}.c
 */
#include "base/location.h"
#include "storage/webhdfs.h"
#include "stores.h"

#define NODES "\"name-nodes\": \"http://a.test, http://b.test\", \"data-nodes\": \"127.0.0.1, *.dn.test\""
#define KERBEROS "\"principal\": \"serac\", \"keytab\": \"BQI=\""

STAND_IN(webhdfs_negotiate);

enum outcome __wrap_webhdfs_negotiate(const struct webhdfs_storage *hdfs UNUSED, struct arena *arena UNUSED,
                                      const char *host UNUSED, const char **authorization,
                                      struct deadline deadline UNUSED, struct error *err UNUSED)
{
    *authorization = "Negotiate ticket";
    return SUCCEEDED;
}

static struct peer_reply check_request(struct arena *arena, const struct peer_request *request)
{
    const char *url = request->sent->url;

    REQUIRE(strings_contain(STRINGS("a.test", "b.test", "127.0.0.1"), request->host) ||
                text_equal(strchr(request->host, '.'), ".dn.test"),
            "a request to %s", url);
    REQUIRE(location_contains(WEBHDFS_PREFIX "/t", request->path) ||
                strings_contain(text_split(arena, url, '?'), "op=GETDELEGATIONTOKEN"),
            "a request for %s", url);
    return (struct peer_reply){0};
}

static struct peer_reply give_token(struct arena *arena, const struct peer_request *request)
{
    if (!text_ends_with(request->sent->url, "/v1/?op=GETDELEGATIONTOKEN"))
        return check_request(arena, request);
    return (struct peer_reply){"HTTP/1.1 200",
                               bytes_of("{\"Token\": {\"urlString\": \"" SECRET_TOKEN "\"}}")};
}

FUZZ_TARGET(hdfs)
{
    const struct store store = {"hdfs://cluster", "{" NODES ", " KERBEROS "}", .secret = SECRET_TOKEN};
    BUFFER_AUTO content = {0};
    struct error err = {0};

    stand_ins.peer = give_token;
    bool succeeded = store_try_operations(arena, store, input);

    /* Now the script gives the delegation token too. */
    stand_ins = (struct stand_ins){.peer = check_request, .script = input};
    fuzz_outcome(
        storage_read(store_open(arena, store), "hdfs://cluster/t/a", &content, deadline_in_ms(30000), &err),
        &err);
    return succeeded;
}
