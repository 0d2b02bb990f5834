/* The s3 driver and the probe, against a scripted server: faults that a healthy MinIO does not have. */
#include <inttypes.h>

#include "scripted_server.h"
#include "storage/probe.h"
#include "storage_checks.h"

#define FILE_A "s3://lake/t/a"
#define OK http_reply(200, "")
#define DELETED http_reply(200, "<DeleteResult/>")
#define DENIED refusal(403, "AccessDenied")
#define LAST_PAGE "<IsTruncated>false</IsTruncated>"

static struct script *server;

/* A storage whose endpoint gives these replies. */
#define STORE(...) (server = SCRIPT(__VA_ARGS__), open_s3(TEXT("'endpoint': '%s'", server->url)))

static const char *refusal(int status, const char *code)
{
    return http_reply(status, TEXT("<Error><Code>%s</Code><Message>Their words</Message></Error>", code));
}

static const char *listing(const char *elements)
{
    return http_reply(200, TEXT("<ListBucketResult>%s</ListBucketResult>", elements));
}

static const char *issued_until(const char *time)
{
    return http_reply(
        200, TEXT("<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>id</AccessKeyId>"
                  "<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>"
                  "<Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
                  time));
}

static bool vend(const struct storage *store, struct storage_credential *credential)
{
    struct storage_scope scope = {STRINGS("s3://lake/t"), true, "anna é"};

    return storage_vend(store, test_arena(), &scope, credential, PATIENT, ERR);
}

START_TEST(passing_faults_are_retried)
{
    const char *cut_short = "HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: 9\r\n\r\nhalf";
    const struct storage *store =
        STORE(HANG_UP, refusal(503, "SlowDown"), cut_short, http_reply(200, "whole"),
              http_reply(502, "<html>"), refusal(200, "InternalError"), OK);

    ck_assert_pstr_eq(get(store, FILE_A), "whole");
    assert_ok(put(store, FILE_A, "content"));
    ck_assert_int_eq(server->request_count, 7);
    assert_contains(script_request(server, 6), "\r\n\r\ncontent");
}

START_TEST(each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts)
{
    const struct {
        const char *reply;
        const char *advice;
        enum error_kind kind;
        int attempts;
    } cases[] = {
        {refusal(503, "SlowDown"), "throttling", ERR_OVERLOADED, 4},
        {http_reply(429, ""), "throttling", ERR_OVERLOADED, 4},
        {refusal(500, "InternalError"), "health", ERR_UNAVAILABLE, 4},
        {HANG_UP, "'endpoint'", ERR_UNAVAILABLE, 4},
        {refusal(404, "NoSuchKey"), "does not exist", ERR_NOT_FOUND, 1},
        {refusal(404, "NoSuchBucket"), "bucket", ERR_UNAVAILABLE, 1},
        {http_reply(404, "Some other web server"), "'endpoint'", ERR_UNAVAILABLE, 1},
        {DENIED, "permissions", ERR_UNAVAILABLE, 1},
        {refusal(403, "SignatureDoesNotMatch"), "'secret-access-key'", ERR_UNAVAILABLE, 1},
        {refusal(403, "RequestTimeTooSkewed"), "clocks", ERR_UNAVAILABLE, 1},
        {http_reply(400,
                    "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"),
         "region is eu-west-1", ERR_UNAVAILABLE, 1},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *reply = cases[i].reply;

        assert_fails(get(STORE(reply, reply, reply, reply, OK), FILE_A), cases[i].kind, cases[i].advice);
        ck_assert_int_eq(server->request_count, cases[i].attempts);
    }
}

START_TEST(the_stores_own_words_reach_only_the_log_and_never_with_the_secret)
{
    const struct storage *store =
        STORE(DENIED, http_reply(403, "<Error><Message>test-secret</Message></Error>"));

    ck_assert(!get(store, FILE_A) && !strstr(last_error.message, "Their words"));
    ck_assert_str_eq(last_error.detail, "Their words");
    error_clear(ERR);
    ck_assert(!get(store, FILE_A) &&
              !strstr(TEXT("%s%s", last_error.message, last_error.detail), "test-secret"));
    ck_assert(!strstr(script_request(server, 0), "test-secret"));
}

START_TEST(no_field_of_a_refusal_carries_the_secret_to_the_caller)
{
    struct strings fields = STRINGS("Code", "Region", "Key");

    for (size_t i = 0; i < fields.count; i++) {
        const char *body = TEXT("<Error><%s>test-secret</%s></Error>", fields.items[i], fields.items[i]);

        ck_assert(!erase(STORE(http_reply(200, body)), FILE_A));
        assert_contains(last_error.message, "S3 answered HTTP 200");
        ck_assert_ptr_null(strstr(last_error.message, "test-secret"));
        error_clear(ERR);
    }
}

START_TEST(a_silent_store_ends_at_the_deadline)
{
    const struct storage *store = STORE(STAY_SILENT, OK);

    assert_fails(storage_write(store, FILE_A, digest_hashed(bytes_of("x")), deadline_in_ms(300), ERR),
                 ERR_OVERLOADED, "");
    ck_assert_int_le(server->request_count, 1);
}

START_TEST(a_redirect_is_not_followed)
{
    struct script *other = SCRIPT(OK);
    const char *redirect = TEXT("HTTP/1.1 307 X\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n", other->url);

    assert_fails(put(STORE(redirect), FILE_A, "x"), ERR_UNAVAILABLE, "no redirect");
    ck_assert_int_eq(server->request_count, 1);
    ck_assert_int_eq(other->connection_count, 0);
}

START_TEST(a_web_page_is_not_a_stored_file)
{
    assert_fails(put(STORE(http_reply(200, "<html>Welcome</html>")), FILE_A, "x"), ERR_UNAVAILABLE,
                 "not one of S3");
}

START_TEST(the_bucket_goes_in_the_host_or_the_path)
{
    server = SCRIPT("HTTP/1.1 200 X\r\nConnection: close\r\n\r\n", OK);

    /* curl itself takes every name under localhost for loopback. */
    const char *endpoint = TEXT("localhost:%d", server->port);
    const struct storage *store =
        open_s3(TEXT("'endpoint': 'http://%s/s3/', 'path-style-access': false", endpoint));
    assert_ok(put(store, "s3://lake/a b+=", "") && put(store, "s3://dotted.lake/a", ""));
    assert_contains(script_request(server, 0),
                    TEXT("PUT /s3/a%%20b%%2B%%3D HTTP/1.1\r\nHost: lake.%s\r\n", endpoint));
    assert_contains(script_request(server, 1),
                    TEXT("PUT /s3/dotted.lake/a HTTP/1.1\r\nHost: %s\r\n", endpoint));
}

START_TEST(an_empty_page_with_a_cursor_is_not_the_end)
{
    const struct storage *store =
        STORE(listing("<IsTruncated>true</IsTruncated><NextContinuationToken>a+b=</NextContinuationToken>"),
              listing(LAST_PAGE "<Contents><Key>t/a+%41</Key></Contents>"));

    ck_assert_pstr_eq(list(store, "s3://lake/t"), "s3://lake/t/a+%41");
    assert_contains(script_request(server, 1), "continuation-token=a%2Bb%3D&");
}

START_TEST(a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old)
{
    const struct storage *store = STORE(listing(
        LAST_PAGE
        "<Contents><Key>t/a</Key><LastModified>2009-10-12T17:50:30.250Z</LastModified><Size>5000000000</Size></Contents>"
        "<Contents><Key>t/b</Key><LastModified>0001-01-01T00:00:00Z</LastModified><Size>-1</Size></Contents>"
        "<Contents><Key>t/c</Key><LastModified>2009-10-12</LastModified><Size>1</Size></Contents>"
        "<Contents><Key>t/d</Key><LastModified>12:00</LastModified><Size>x</Size></Contents>"
        "<Contents><Key>t/e</Key></Contents>"));

    ck_assert_pstr_eq(list_facts(store, "s3://lake/t"), "5000000000@1255369830250 0@? 1@? 0@? 0@?");
}

START_TEST(a_doubtful_listing_is_refused)
{
    const struct strings replies =
        STRINGS(listing(LAST_PAGE "<Contents><Key>t10/a</Key></Contents>"), listing(LAST_PAGE "<Contents/>"),
                listing(""), listing("<IsTruncated>true</IsTruncated>"), listing("<unclosed>"), OK,
                http_reply(200, "<!DOCTYPE a []><ListBucketResult>" LAST_PAGE "</ListBucketResult>"));
    const char *same_cursor =
        listing("<IsTruncated>true</IsTruncated><NextContinuationToken>a</NextContinuationToken>");

    for (size_t i = 0; i < replies.count; i++)
        assert_fails(list(STORE(replies.items[i]), "s3://lake/t"), ERR_UNAVAILABLE, "not one of S3");
    assert_fails(list(STORE(same_cursor, same_cursor), "s3://lake/t"), ERR_UNAVAILABLE, "not one of S3");
}

START_TEST(a_batch_delete_fails_if_any_file_was_kept)
{
    const char *missing = "<Error><Key>t/b</Key><Code>NoSuchKey</Code></Error>";
    const char *kept = "<Error><Key>t/a</Key><Code>AccessDenied</Code></Error>";
    const struct storage *store =
        STORE(http_reply(200, TEXT("<DeleteResult>%s</DeleteResult>", missing)),
              http_reply(200, TEXT("<DeleteResult>%s%s</DeleteResult>", missing, kept)));

    assert_ok(erase(store, FILE_A));
    assert_fails(erase(store, FILE_A), ERR_UNAVAILABLE, "AccessDenied for t/a");
    assert_fails(storage_delete(store, STRINGS(FILE_A, "s3://other/a"), PATIENT, ERR), ERR_BAD_REQUEST,
                 "bucket");
    ck_assert_int_eq(server->request_count, 2);
}

START_TEST(a_credential_comes_from_the_sts_endpoint_with_the_advertised_lifetime)
{
    struct script *sts = SCRIPT(issued_until("2999-01-01T00:00:00Z"));
    struct storage_credential credential;

    server = SCRIPT(OK);
    const struct storage *store =
        open_s3(TEXT("'endpoint': '%s', 'sts-endpoint': '%s', 'role-arn': 'arn:role', "
                     "'credential-lifetime-seconds': 900, 'advertised-lifetime-seconds': 400",
                     server->url, sts->url));
    int64_t before = clock_now_ms();
    assert_ok(vend(store, &credential));
    ck_assert_int_ge(credential.expires_at_ms, before + 400000);
    ck_assert_int_le(credential.expires_at_ms, clock_now_ms() + 400000);
    check_json(credential.config,
               TEXT("{'s3.access-key-id': 'id', 's3.secret-access-key': 'secret', "
                    "'s3.session-token': 'token', 's3.session-token-expires-at-ms': '%" PRId64 "'}",
                    credential.expires_at_ms));
    assert_contains(script_request(sts, 0), "/us-east-1/sts/aws4_request");
    assert_contains(script_request(sts, 0), "Action=AssumeRole&DurationSeconds=900&Policy=");
    assert_contains(script_request(sts, 0), "&RoleArn=arn%3Arole&RoleSessionName=anna___-62820a9c&");
    ck_assert_int_eq(server->connection_count, 0);
}

START_TEST(no_expiry_is_advertised_beyond_the_real_one)
{
    time_t soon = time(NULL) + 1000, in_berlin = soon + 3600;
    struct storage_credential credential;
    char text[64];

    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.999+01:00", gmtime(&in_berlin));
    assert_ok(vend(STORE(issued_until(text)), &credential));
    ck_assert_int_eq(credential.expires_at_ms, soon * 1000);
    assert_fails(vend(STORE(issued_until("2001-01-01T00:00:00Z")), &credential), ERR_UNAVAILABLE, "clocks");
    assert_fails(vend(STORE(issued_until("soon")), &credential), ERR_UNAVAILABLE, "'sts-endpoint'");
    assert_fails(vend(STORE(http_reply(400, "<ErrorResponse><Error><Code>PackedPolicyTooLarge</Code></Error>"
                                            "</ErrorResponse>")),
                      &credential),
                 ERR_BAD_REQUEST, "too long");
}

START_TEST(the_probe_names_the_step_that_failed_and_cleans_up)
{
    assert_fails(storage_probe(STORE(DENIED), "s3://lake", PATIENT, ERR), ERR_BAD_REQUEST, "step 'write'");
    assert_fails(storage_probe(STORE(OK, OK, http_reply(200, "other"), DELETED), "s3://lake", PATIENT, ERR),
                 ERR_BAD_REQUEST, "step 'read': a file came back changed");
    assert_contains(script_request(server, 3), "POST /lake?delete=");
}

UNIT_MAIN("s3 faults", passing_faults_are_retried,
          each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts,
          the_stores_own_words_reach_only_the_log_and_never_with_the_secret,
          no_field_of_a_refusal_carries_the_secret_to_the_caller, a_silent_store_ends_at_the_deadline,
          a_redirect_is_not_followed, a_web_page_is_not_a_stored_file,
          the_bucket_goes_in_the_host_or_the_path, an_empty_page_with_a_cursor_is_not_the_end,
          a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old, a_doubtful_listing_is_refused,
          a_batch_delete_fails_if_any_file_was_kept,
          a_credential_comes_from_the_sts_endpoint_with_the_advertised_lifetime,
          no_expiry_is_advertised_beyond_the_real_one, the_probe_names_the_step_that_failed_and_cleans_up)
