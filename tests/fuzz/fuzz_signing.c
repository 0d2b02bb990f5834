/*
 * Requests to sign for the table at s3://lake/t: a method, a URI, headers as JSON, and any body. Serac's
 * answer is judged by curl's reading of it, and by lists that are kept apart from Serac's own.
 *
 * seeds: test_storage_s3_sign/request
 * words: src/storage/s3_sign{,_address,_deletes,_rules,_scope}.c
 */
#include "storage/signing.h"
#include "storage/xml.h"
#include "stores.h"

#define KEYS                                                                                                 \
    "\"delegation\": \"remote-signing\", \"access-key-id\": \"id\", \"secret-access-key\": \"" SECRET_KEY "\""
#define TABLE "s3://lake/t"

static const struct signer {
    const char *settings;
    const char *host;
    const char *base_path;
} signers[] = {
    {"{" KEYS ", \"region\": \"eu-west-1\"}", "s3.eu-west-1.amazonaws.com", ""},
    {"{" KEYS ", \"endpoint\": \"http://store.test/s3\"}", "store.test", "/s3"},
};

/* On any store, however it splits and trims a key. */
static void require_inside(struct arena *arena, const char *bucket_and_key)
{
    char *rest = arena_strdup(arena, bucket_and_key);

    REQUIRE(text_starts_with(rest, "lake/t/") && !text_has_control(rest), "reaches %s", rest);
    while (rest)
        REQUIRE(!text_equal(text_trim(strsep(&rest, "/\\")), ".."), "reaches %s", bucket_and_key);
}

static void require_deletes_inside(struct arena *arena, const char *body)
{
    const struct xml *root = xml_parse(arena, bytes_of(body));

    REQUIRE(root && !strstr(body, "<!"), "a batch delete is not plain XML: %s", body);
    for (const struct xml *item = xml_child(root, "Object"); item; item = xml_next(item, "Object"))
        for (const struct xml *field = item->first_child; field; field = field->next) {
            REQUIRE(text_equal(field->name, "Key"), "a batch delete has %s", field->name);
            require_inside(arena, arena_printf(arena, "lake/%s", field->text));
        }
}

static struct peer_reply act_as_store(struct arena *arena, const struct peer_request *request)
{
    const char *method = request->sent->method;

    if (text_equal(method, "GET"))
        return (struct peer_reply){
            "HTTP/1.1 200",
            bytes_of("<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")};
    if (text_equal(method, "DELETE")) {
        require_inside(arena, request->path + strlen("/s3/"));
        return (struct peer_reply){"HTTP/1.1 204", bytes_of("")};
    }
    require_deletes_inside(arena, request->sent->body.data);
    return (struct peer_reply){"HTTP/1.1 200", bytes_of("<DeleteResult/>")};
}

/* By their decoded names. */
static const json_t *parameters_of(struct arena *arena, const char *uri)
{
    const struct strings harmless =
        STRINGS("continuation-token", "delete", "delimiter", "encoding-type", "fetch-owner", "list-type",
                "marker", "max-keys", "max-parts", "part-number-marker", "partNumber", "prefix",
                "start-after", "uploadId", "uploads", "x-id");
    struct strings pairs = text_split(arena, strchr(uri, '?') ? strchr(uri, '?') + 1 : NULL, '&');
    json_t *parameters = arena_json(arena, json_object());

    for (size_t i = 0; i < pairs.count; i++) {
        struct strings pair = text_split(arena, pairs.items[i], '=');

        REQUIRE(pair.count == 2 && strings_contain(harmless, pair.items[0]) &&
                    !field_get(parameters, pair.items[0]),
                "signs the parameter %s", pairs.items[i]);
        json_object_set_new(parameters, pair.items[0],
                            json_string_nocheck(text_url_decode(arena, pair.items[1], true)));
    }
    return parameters;
}

static void check_address(struct arena *arena, const struct signer *signer,
                          const struct request_to_sign *request, const char *uri)
{
    const json_t *parameters = parameters_of(arena, uri);
    struct peer_request sent;

    REQUIRE(peer_request_read(arena, uri, &sent) && text_starts_with(sent.path, signer->base_path),
            "signs %s", uri);

    const char *path = sent.path + strlen(signer->base_path);
    bool bucket_in_host = text_equal(sent.host, arena_printf(arena, "lake.%s", signer->host));
    const char *target = bucket_in_host ? arena_printf(arena, "lake%s", path) : path + 1;

    REQUIRE(bucket_in_host || text_equal(sent.host, signer->host), "signs for the host of %s", uri);
    if (!strings_contain(STRINGS("lake", "lake/"), target))
        require_inside(arena, target);
    else if (text_equal(request->method, "POST") && field_get(parameters, "delete") && request->body)
        require_deletes_inside(arena, request->body);
    else if (text_equal(request->method, "GET") && field_get(parameters, "prefix"))
        require_inside(arena, arena_printf(arena, "lake/%s", field_text(parameters, "prefix")));
    else
        REQUIRE(false, "signs %s on the bucket: %s", request->method, uri);
}

static void check_headers(struct arena *arena, const struct signature *signature)
{
    for (const struct client_header *header = signature->headers;
         header < signature->headers + signature->header_count; header++) {
        REQUIRE(text_has_only(header->name, "-_") && !text_has_control(header->value) &&
                    text_is_utf8(header->value),
                "signs the header %s: %s", header->name, header->value);
        REQUIRE(!text_starts_with(header->name, "x-amz-grant") &&
                    !text_starts_with(header->name, "x-amz-object-lock") &&
                    !strings_contain(STRINGS("x-amz-acl", "x-amz-tagging"), header->name),
                "signs the header %s", header->name);
        if (text_equal_ignoring_case(header->name, "x-amz-copy-source"))
            require_inside(arena,
                           text_url_decode(arena, header->value + (*header->value == '/'), true) ?: "");
    }
}

static bool sign(struct arena *arena, const struct storage *storage, bool writable,
                 const struct request_to_sign *request, struct signature *signature)
{
    const struct storage_scope scope = {STRINGS(TABLE), writable};
    struct error err = {0};

    fuzz_outcome(storage_sign(storage, arena, &scope, NULL, request, signature, deadline_in_ms(30000), &err),
                 &err);
    REQUIRE(!err.kind || err.kind == ERR_FORBIDDEN, "not a 403: %s", err.message);
    return !err.kind;
}

static bool try_signer(struct arena *arena, const struct signer *signer, struct request_to_sign request)
{
    const struct storage *storage = store_open(arena, (struct store){"s3://lake", signer->settings});
    struct signature signature, again;

    if (!sign(arena, storage, true, &request, &signature))
        return false;
    REQUIRE(strings_contain(STRINGS("GET", "HEAD"), request.method) ||
                (signature.writes && !sign(arena, storage, false, &request, &again)),
            "a reader may %s", request.method);
    if (signature.relay_bucket) {
        REQUIRE(text_equal(signature.relay_bucket, "lake"), "a ticket for bucket %s", signature.relay_bucket);
        return true;
    }
    check_address(arena, signer, &request, signature.uri);
    check_headers(arena, &signature);

    request.uri = signature.uri;
    REQUIRE(strlen(request.uri) > 4096 ||
                (sign(arena, storage, true, &request, &again) && text_equal(again.uri, signature.uri)),
            "%s is no fixed point", signature.uri);
    return true;
}

static bool is_object_of_string_arrays(json_t *headers)
{
    const char *name;
    json_t *values;

    json_object_foreach (headers, name, values)
        if (!field_string_array(headers, name, &values, &(struct error){0}))
            return false;
    return json_is_object(headers);
}

FUZZ_TARGET(signing)
{
    struct request_to_sign request = {input.parts[0].data, input_part(input, 1).data,
                                      fuzz_json(arena, input_part(input, 2)),
                                      input.count > 3 ? input.parts[3].data : NULL};
    struct error err = {0};
    bool accepted = false;

    stand_ins.peer = act_as_store;
    if (request.body) {
        const struct storage *storage = store_open(arena, (struct store){"s3://lake", signers[1].settings});
        const char *result = storage_relay_delete(storage, arena, STRINGS(TABLE), "lake", request.body,
                                                  deadline_in_ms(30000), &err);

        REQUIRE(!fuzz_outcome(result, &err) || xml_parse(arena, bytes_of(result)), "not XML: %s", result);
    }
    if (!is_object_of_string_arrays(request.headers) || !text_is_utf8(request.uri))
        return false;
    for (size_t i = 0; i < COUNT_OF(signers); i++)
        accepted |= try_signer(arena, &signers[i], request);
    return accepted;
}
