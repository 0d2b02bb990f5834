/* Signing where no real store can show it: for AWS, which is never contacted, and on scripted stores. */
#include "base/digest.h"
#include "catalog/signing.h"
#include "fake_clock.h"
#include "scripted_server.h"
#include "storage/s3_sign.h"
#include "storage_checks.h"

#define SIGNING "'delegation': 'remote-signing'"
#define IRELAND "https://lake.s3.eu-west-1.amazonaws.com"
#define DELETION "<Delete><Object><Key>t/a</Key></Object></Delete>"
#define OK http_reply(200, "")
#define DENIED http_reply(403, "<Error><Code>AccessDenied</Code></Error>")
#define STARTED                                                                                              \
    http_reply(200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")

static struct signature signature;
static struct script *server;

static bool sign(const char *fields, const char *method, const char *uri, const char *headers,
                 const char *body)
{
    struct storage_scope scope = {STRINGS("s3://lake/t"), true};
    struct request_to_sign request = {method, uri, loose_json(headers), body};

    KEEP_SEED("request", method, uri, json_text(test_arena(), request.headers), body);
    return storage_sign(open_s3(TEXT(SIGNING ", %s", fields)), test_arena(), &scope, NULL, &request,
                        &signature, PATIENT, ERR);
}

static bool sign_in_ireland(const char *method, const char *uri, const char *headers, const char *body)
{
    return sign("'region': 'eu-west-1'", method, uri, headers, body);
}

static const char *header(const char *name)
{
    for (size_t i = 0; i < signature.header_count; i++)
        if (text_equal(signature.headers[i].name, name))
            return signature.headers[i].value;
    return NULL;
}

START_TEST(on_aws_only_the_regions_hosts_are_signed_for)
{
    assert_ok(sign_in_ireland("GET", IRELAND ":443/t/a", "{}", NULL));
    ck_assert_str_eq(signature.uri, IRELAND "/t/a");
    assert_contains(header("Authorization"), "/eu-west-1/s3/aws4_request");
    assert_ok(sign_in_ireland("GET", "https://s3.eu-west-1.amazonaws.com/lake/t/a", "{}", NULL));
    assert_ok(sign("'region': 'us-east-1'", "GET", "https://lake.s3.amazonaws.com/t/a", "{}", NULL));

    struct strings refused = STRINGS(
        "https://lake.s3.amazonaws.com/t/a", "http://lake.s3.eu-west-1.amazonaws.com/t/a",
        "https://lake.s3.eu-west-2.amazonaws.com/t/a", "https://other.s3.eu-west-1.amazonaws.com/lake/t/a");
    for (size_t i = 0; i < refused.count; i++)
        assert_fails(sign_in_ireland("GET", refused.items[i], "{}", NULL), ERR_FORBIDDEN, "Cannot sign");
}

START_TEST(on_aws_an_upload_has_no_guards_and_may_have_a_trailing_checksum)
{
    assert_ok(
        sign_in_ireland("PUT", IRELAND "/t/a",
                        "{'X-Amz-Trailer': ['x-amz-checksum-crc32'], 'Content-Encoding': ['aws-chunked'],"
                        " 'X-Amz-Decoded-Content-Length': ['4'], 'Transfer-Encoding': ['chunked']}",
                        NULL));
    ck_assert_pstr_eq(header("x-amz-content-sha256"), "STREAMING-UNSIGNED-PAYLOAD-TRAILER");
    assert_contains(header("Authorization"),
                    "SignedHeaders=content-encoding;host;x-amz-content-sha256;x-amz-date;"
                    "x-amz-decoded-content-length;x-amz-trailer,");
}

START_TEST(on_aws_a_batch_delete_is_signed_with_its_body_or_else_relayed)
{
    struct digest_hex hash = digest_to_hex(digest_sha256(bytes_of(DELETION)));

    assert_ok(sign_in_ireland("POST", IRELAND "/?delete", "{'x-amz-content-sha256': ['UNSIGNED-PAYLOAD']}",
                              DELETION));
    ck_assert_pstr_eq(header("x-amz-content-sha256"), hash.text);
    ck_assert_ptr_null(signature.relay_bucket);
    assert_ok(sign_in_ireland("POST", IRELAND "/?delete", "{}", NULL));
    ck_assert_pstr_eq(signature.relay_bucket, "lake");
    ck_assert_uint_eq(signature.header_count, 0);
}

START_TEST(an_opaque_token_is_signed_only_if_it_begins_with_no_directory)
{
    /* Each call has its own storage, and the server takes one connection at a time. */
    server = SCRIPT("HTTP/1.1 200 X\r\nConnection: close\r\n\r\n"
                    "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>",
                    DENIED);

    const char *fields = TEXT("'endpoint': '%s'", server->url);
    const char *uri = TEXT("%s/lake?prefix=t/&continuation-token=1ueG/cx", server->url);
    assert_ok(sign(fields, "GET", uri, "{}", NULL));
    assert_contains(script_request(server, 0), "prefix=1ueG%2F ");
    assert_fails(sign(fields, "GET", uri, "{}", NULL), ERR_UNAVAILABLE, "continuation-token");
    ck_assert_int_eq(server->request_count, 2);
}

START_TEST(behind_a_path_the_forwarded_prefix_is_that_path)
{
    assert_ok(sign("'endpoint': 'https://store.example/s3'", "GET", "https://store.example/s3/lake/t/a", "{}",
                   NULL));
    ck_assert_pstr_eq(header("X-Forwarded-Prefix"), "/s3");
}

/* curl itself takes every name under localhost for loopback. */
static bool check_store(const char *fields, struct strings replies)
{
    server = script_start(replies);
    return s3_check_signing(
        open_s3(TEXT(SIGNING ", 'endpoint': 'http://localhost:%d'%s", server->port, fields)),
        "s3://lake/t1/b", "s3://lake/t10/a", PATIENT, ERR);
}

START_TEST(a_store_that_obeys_an_unsigned_header_fails_the_check)
{
    assert_ok(check_store("", STRINGS(OK, DENIED, STARTED, OK, OK, OK, DENIED)));
    assert_fails(check_store("", STRINGS(OK, http_reply(200, "<CopyObjectResult/>"))), ERR_BAD_REQUEST,
                 "could copy");
    assert_contains(script_request(server, 1), "x-amz-copy-source: /lake/t10/a");
    assert_fails(check_store("", STRINGS(OK, DENIED, STARTED, OK, http_reply(200, "<CopyPartResult/>"), OK)),
                 ERR_BAD_REQUEST, "could copy");
    assert_contains(script_request(server, 5), "DELETE /lake/t1/b?uploadId=u ");
    assert_fails(check_store("", STRINGS(OK, DENIED, STARTED, OK, DENIED, OK, OK)), ERR_BAD_REQUEST,
                 "could reach");
    assert_fails(check_store("", STRINGS(DENIED)), ERR_BAD_REQUEST, "set 'sign-forwarded-prefix' to false");
}

START_TEST(neither_an_outage_nor_throttling_passes_for_a_refusal)
{
    assert_fails(check_store("", STRINGS(OK, http_reply(503, ""))), ERR_BAD_REQUEST, "answered 503");
    assert_fails(check_store("", STRINGS(OK, http_reply(429, ""))), ERR_BAD_REQUEST, "answered 429");
}

START_TEST(the_check_addresses_and_encrypts_as_engines_do)
{
    assert_fails(check_store(", 'path-style-access': false, 'sse-kms-key': 'k'", STRINGS(OK, DENIED, DENIED)),
                 ERR_UNAVAILABLE, "AccessDenied");
    assert_contains(script_request(server, 0), "PUT /t1/b ");
    assert_contains(script_request(server, 0), "Host: lake.localhost:");
    assert_contains(script_request(server, 0), "kms-key-id: k\r\n");
    assert_contains(script_request(server, 2), "kms-key-id: k\r\n");
}

START_TEST(a_ticket_outlasts_a_new_secret_key_but_not_five_minutes)
{
    struct settings settings = {.secret_key = STRINGS("the first secret key, of enough length")};
    struct catalog catalog = {.settings = &settings};
    struct call call = {&catalog, test_arena(), .caller = {.id = "1", .name = "ana"}};
    struct place place = {.name.warehouse = "prod", .table.id = "2"};
    const char *sealed = ticket_issue(&call, &place, "lake", ERR);
    struct ticket ticket;

    settings.secret_key = STRINGS("the second secret key, of enough length", settings.secret_key.items[0]);
    seconds_skipped = 240;
    assert_ok(ticket_open(&settings, test_arena(), sealed, &ticket, ERR));
    ck_assert_str_eq(ticket.warehouse, "prod");
    seconds_skipped = 301;
    assert_fails(ticket_open(&settings, test_arena(), sealed, &ticket, ERR), ERR_UNAUTHENTICATED, "expired");
}

UNIT_MAIN("s3 signing", on_aws_only_the_regions_hosts_are_signed_for,
          on_aws_an_upload_has_no_guards_and_may_have_a_trailing_checksum,
          on_aws_a_batch_delete_is_signed_with_its_body_or_else_relayed,
          an_opaque_token_is_signed_only_if_it_begins_with_no_directory,
          behind_a_path_the_forwarded_prefix_is_that_path,
          a_store_that_obeys_an_unsigned_header_fails_the_check,
          neither_an_outage_nor_throttling_passes_for_a_refusal,
          the_check_addresses_and_encrypts_as_engines_do,
          a_ticket_outlasts_a_new_secret_key_but_not_five_minutes)
