/* The gcs driver against scripted servers: faults that fake-gcs-server does not have, and rules without I/O.
 */
#include "base/json.h"
#include "scripted_server.h"
#include "storage/gcs.h"
#include "storage_checks.h"

#define FILE_A "gs://lake/t/a"
#define WORKLOAD "'identity': 'workload-identity'"
#define CUT_SHORT "HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: 9\r\n\r\nhalf"
#define OWN_TOKEN "own-secret-token"
#define HOUR_MS 3600000

static struct script *metadata, *server;
static struct settings settings;

static const char *json_reply(int status, const char *loose)
{
    return http_reply(status, json_text(test_arena(), loose_json(loose)));
}

static const char *token(const char *text, int seconds)
{
    return json_reply(200, TEXT("{'access_token': '%s', 'expires_in': %d}", text, seconds));
}

static struct storage *open_gcs(const char *fields)
{
    return open_storage("gs://lake", loose_json(TEXT("{%s}", fields)),
                        (struct storage_policy){.settings = &settings});
}

/* The one scripted server is the store, STS and IAM. */
static const struct storage *store_with(const char *fields, struct strings replies)
{
    metadata =
        SCRIPT(token(OWN_TOKEN, 3600), token("second", 3600), token("third", 3600), token("fourth", 3600));
    server = script_start(replies);
    settings =
        (struct settings){.gcp_metadata_url = metadata->url, .gcp_trusted_endpoints = {&server->url, 1}};

    const struct storage *store =
        open_gcs(TEXT(WORKLOAD ", 'endpoint': '%s', 'sts-endpoint': '%s', 'iam-endpoint': '%s' %s",
                      server->url, server->url, server->url, fields));
    assert_ok(store);
    return store;
}

#define STORE(...) store_with("", STRINGS(__VA_ARGS__))

static const char *refusal_body(const char *reason, const char *message)
{
    return TEXT("{\"error\": {\"message\": \"%s\", \"errors\": [{\"reason\": \"%s\"}]}}", message, reason);
}

static const char *refusal(int status, const char *reason)
{
    return http_reply(status, refusal_body(reason, "Their words"));
}

static const char *stored(int size)
{
    return json_reply(200, TEXT("{'kind': 'storage#object', 'size': '%d'}", size));
}

static const char *listing(const char *members)
{
    return json_reply(200, TEXT("{%s, 'kind': 'storage#objects'}", members));
}

static const char *part(int id, int status, const char *body)
{
    return TEXT("--batch_x=\r\nContent-Type: application/http\r\nContent-ID: <response-%d>\r\n\r\n"
                "HTTP/1.1 %d X\r\nContent-Length: %zu\r\n\r\n%s\r\n",
                id, status, strlen(body), body);
}

static const char *multipart(struct strings parts)
{
    const char *body = TEXT("%s--batch_x=--\r\n", text_join(test_arena(), parts, ""));

    return TEXT("HTTP/1.1 200 X\r\nContent-Type: multipart/mixed; boundary=\"batch_x=\"\r\n"
                "Content-Length: %zu\r\n\r\n%s",
                strlen(body), body);
}

#define BATCH(...) multipart(STRINGS(__VA_ARGS__))

static bool vend(const struct storage *store, struct storage_credential *credential)
{
    struct storage_scope scope = {STRINGS("gs://lake/t"), true, "anna"};

    return storage_vend(store, test_arena(), &scope, credential, PATIENT, ERR);
}

START_TEST(throttling_and_cut_connections_are_retried)
{
    const struct storage *store =
        STORE(HANG_UP, refusal(429, "rateLimitExceeded"), CUT_SHORT, http_reply(200, "whole"),
              http_reply(502, "<html>"), CUT_SHORT, stored(7), refusal(503, "backendError"), CUT_SHORT,
              listing("'items': [{'name': 't/a'}]"), refusal(429, "rateLimitExceeded"), CUT_SHORT,
              BATCH(part(0, 204, "")));

    ck_assert_pstr_eq(get(store, FILE_A), "whole");
    assert_ok(put(store, FILE_A, "content"));
    assert_contains(script_request(server, 6), "\r\n\r\ncontent");
    ck_assert_pstr_eq(list(store, "gs://lake/t"), FILE_A);
    assert_ok(erase(store, FILE_A));
    ck_assert_int_eq(server->request_count, 13);
    ck_assert_int_eq(metadata->request_count, 1);
}

START_TEST(each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts)
{
    const char *no_bucket = "The specified bucket does not exist.";
    const struct {
        const char *reply;
        const char *advice;
        enum error_kind kind;
        int attempts;
    } cases[] = {
        {http_reply(429, ""), "throttling", ERR_OVERLOADED, 4},
        {refusal(403, "userRateLimitExceeded"), "throttling", ERR_OVERLOADED, 4},
        {refusal(500, "internalError"), "GCS answered HTTP 500 internalError", ERR_UNAVAILABLE, 4},
        {http_reply(408, ""), "network", ERR_UNAVAILABLE, 4},
        {refusal(401, "authError"), "service account is enabled", ERR_UNAVAILABLE, 4},
        {CUT_SHORT, "no answer from GCS", ERR_UNAVAILABLE, 4},
        {http_reply(404, TEXT("No such object: lake/%s", no_bucket)), "file does not exist", ERR_NOT_FOUND,
         1},
        {http_reply(404, no_bucket), "create it", ERR_UNAVAILABLE, 1},
        {http_reply(404, refusal_body("notFound", no_bucket)), "create it", ERR_UNAVAILABLE, 1},
        {refusal(403, "forbidden"), "roles/storage.objectUser", ERR_UNAVAILABLE, 1},
        {refusal(403, "accountDisabled"), "billing", ERR_UNAVAILABLE, 1},
        {refusal(403, "retentionPolicyNotMet"), "retention", ERR_UNAVAILABLE, 1},
        {http_reply(403,
                    refusal_body("forbidden", "Object 'lake/t/a' is under active Temporary hold and cannot")),
         "a hold protects", ERR_UNAVAILABLE, 1},
        {http_reply(403, refusal_body("forbidden", "Provided scope(s) are not authorized")), "access scope",
         ERR_UNAVAILABLE, 1},
        {refusal(403, "UserProjectAccountProblem"), "billing", ERR_UNAVAILABLE, 1},
        {refusal(403, "quotaExceeded"), "quota of", ERR_UNAVAILABLE, 1},
        {refusal(403, "sslRequired"), "https://", ERR_UNAVAILABLE, 1},
        {refusal(400, "cloudKmsDisabledKey"), "KMS key", ERR_UNAVAILABLE, 1},
        {refusal(400, "required"), "requesters", ERR_UNAVAILABLE, 1},
        {http_reply(307, ""), "redirect", ERR_UNAVAILABLE, 1},
        {http_reply(501, "\xff"), "'endpoint'", ERR_UNAVAILABLE, 1},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *reply = cases[i].reply;

        assert_fails(get(STORE(reply, reply, reply, reply), FILE_A), cases[i].kind, cases[i].advice);
        ck_assert_int_eq(server->request_count, cases[i].attempts);
    }
}

START_TEST(a_silent_store_holds_a_call_only_until_its_deadline)
{
    BUFFER_AUTO content = {0};

    assert_fails(storage_read(STORE(STAY_SILENT), FILE_A, &content, deadline_in_ms(200), ERR), ERR_OVERLOADED,
                 "Cannot read");
}

START_TEST(the_stores_words_are_only_for_the_log_and_never_hold_the_token)
{
    const struct storage *store =
        STORE(refusal(403, "forbidden"), http_reply(403, refusal_body(OWN_TOKEN, "Bad: " OWN_TOKEN)),
              json_reply(400, "{'error': 'invalid_request', 'error_description': 'Bad: " OWN_TOKEN "'}"));
    struct storage_credential credential;

    ck_assert(!get(store, FILE_A) && !strstr(last_error.message, "Their words"));
    ck_assert_str_eq(last_error.detail, "Their words");
    error_clear(ERR);
    ck_assert(!get(store, FILE_A) &&
              !strstr(TEXT("%s %s", last_error.message, last_error.detail), OWN_TOKEN));
    error_clear(ERR);
    ck_assert(!vend(store, &credential) && !strstr(last_error.detail, OWN_TOKEN));
    assert_fails(false, ERR_UNAVAILABLE, "Google's STS answered invalid_request");
}

START_TEST(a_refused_token_is_renewed)
{
    const struct storage *store = STORE(refusal(401, "authError"), http_reply(200, "x"));

    ck_assert_pstr_eq(get(store, FILE_A), "x");
    assert_contains(script_request(server, 0), "Authorization: Bearer " OWN_TOKEN "\r\n");
    assert_contains(script_request(server, 1), "Authorization: Bearer second\r\n");
}

START_TEST(a_write_counts_only_if_gcs_confirms_it)
{
    const struct storage *store = STORE(http_reply(200, "<html>"), stored(3), refusal(404, "notFound"));

    assert_fails(put(store, FILE_A, "content"), ERR_UNAVAILABLE, "not one of GCS");
    assert_fails(put(store, FILE_A, "content"), ERR_UNAVAILABLE, "another size");
    assert_fails(put(store, FILE_A, "content"), ERR_UNAVAILABLE, "bucket exists");
}

START_TEST(an_empty_page_with_a_cursor_is_not_the_end)
{
    const struct storage *store =
        STORE(listing("'nextPageToken': 'a+b='"), listing("'items': [{'name': 't/'}, {'name': 't/a'}]"));

    ck_assert_pstr_eq(list(store, "gs://lake/t"), "gs://lake/t/\n" FILE_A);
    assert_contains(script_request(server, 1), "&prefix=t%2F&pageToken=a%2Bb%3D ");
}

START_TEST(a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old)
{
    const struct storage *store = STORE(
        listing("'items': [{'name': 't/a', 'size': '5000000000', 'updated': '2009-10-12T17:50:30.250Z'},"
                "{'name': 't/b', 'size': '1', 'updated': 7}, {'name': 't/c'}]"));

    ck_assert_pstr_eq(list_facts(store, "gs://lake/t"), "5000000000@1255369830250 1@? 0@?");
    assert_contains(script_request(server, 0), ",items(name,size,updated)&");
}

START_TEST(a_listing_that_makes_no_sense_is_refused)
{
    const struct strings replies =
        STRINGS(json_reply(200, "{}"), listing("'items': [{'name': 't0/a'}]"), listing("'items': [{}]"),
                listing("'items': {}"), listing("'items': [{'name': 't/a'}, {'name': 't/b'}]"),
                listing("'nextPageToken': 1"), listing("'nextPageToken': 'same'"));
    const struct storage *store = store_with("", replies);
    struct storage_page page;

    for (size_t i = 0; i < replies.count; i++)
        assert_fails(storage_list(store, test_arena(), "gs://lake/t", "same", 1, &page, PATIENT, ERR),
                     ERR_UNAVAILABLE, "not one of GCS");
}

START_TEST(a_batch_repeats_only_its_throttled_deletes)
{
    const struct storage *store = STORE(
        BATCH(part(2, 204, ""), part(1, 429, ""), part(0, 404, refusal_body("notFound", "No such object"))),
        BATCH(part(1, 204, "")));

    assert_ok(storage_delete(store, STRINGS(FILE_A, "gs://lake/t/b", "gs://lake/t/c"), PATIENT, ERR));

    const char *again = script_request(server, 1);
    assert_contains(again, "DELETE /storage/v1/b/lake/o/t%2Fb HTTP/1.1");
    ck_assert(!strstr(again, "t%2Fa") && !strstr(again, "t%2Fc"));
}

START_TEST(a_batch_fails_unless_every_file_has_gone)
{
    const struct strings files = STRINGS(FILE_A, "gs://lake/t/b");
    const char *first = part(0, 204, ""), *throttled = BATCH(first, part(1, 429, ""));
    const char *no_bucket = refusal_body("notFound", "The specified bucket does not exist.");
    const struct storage *store =
        STORE(BATCH(part(0, 503, ""), part(1, 403, "")), BATCH(first, part(1, 404, no_bucket)), BATCH(first),
              BATCH(first, first), BATCH(first, part(2, 204, "")), http_reply(200, ""), http_reply(404, ""),
              throttled, throttled, throttled, throttled);

    assert_fails(storage_delete(store, files, PATIENT, ERR), ERR_UNAVAILABLE,
                 "gs://lake/t/b: GCS answered HTTP 403");
    assert_fails(storage_delete(store, files, PATIENT, ERR), ERR_UNAVAILABLE, "bucket does not exist");
    for (int i = 0; i < 4; i++)
        assert_fails(storage_delete(store, files, PATIENT, ERR), ERR_UNAVAILABLE, "not one of GCS");
    assert_fails(storage_delete(store, files, PATIENT, ERR), ERR_UNAVAILABLE, "'endpoint'");
    assert_fails(storage_delete(store, files, PATIENT, ERR), ERR_OVERLOADED, "throttling");
}

START_TEST(a_batch_has_at_most_a_hundred_deletes)
{
    struct strings files = {0}, parts = {0};

    for (int i = 0; i <= 100; i++)
        strings_add(test_arena(), &files, TEXT("gs://lake/%d", i));
    for (int i = 0; i < 100; i++)
        strings_add(test_arena(), &parts, part(i, 204, ""));
    assert_ok(storage_delete(STORE(multipart(parts), BATCH(part(0, 204, ""))), files, PATIENT, ERR));
    ck_assert(!strstr(script_request(server, 0), "/o/100 "));
    assert_contains(script_request(server, 1), "/o/100 ");
}

/* Returns the expiry. */
static int64_t vend_lasting(const struct storage *store, int64_t lifetime_ms)
{
    struct storage_credential credential;
    int64_t before_ms = clock_now_ms();

    assert_ok(vend(store, &credential));
    ck_assert_int_ge(credential.expires_at_ms, before_ms + lifetime_ms);
    ck_assert_int_le(credential.expires_at_ms, clock_now_ms() + lifetime_ms);
    check_json(credential.config,
               TEXT("{'gcs.oauth2.token': 'narrow', 'gcs.oauth2.token-expires-at': '%lld'}",
                    (long long)credential.expires_at_ms));
    return credential.expires_at_ms;
}

START_TEST(a_credential_never_claims_to_outlast_its_source)
{
    const struct storage *store =
        STORE(http_reply(429, ""), CUT_SHORT, json_reply(200, "{'access_token': 'narrow'}"),
              token("narrow", 7200), token("narrow", 600));
    int64_t source_expiry_ms = vend_lasting(store, HOUR_MS);
    struct storage_credential credential;

    assert_ok(vend(store, &credential));
    ck_assert_int_eq(credential.expires_at_ms, source_expiry_ms);
    vend_lasting(store, 600000);
    vend_lasting(store_with(", 'advertised-lifetime-seconds': 400", STRINGS(token("narrow", 3600))), 400000);
}

START_TEST(seracs_own_token_is_never_vended)
{
    const struct storage *store = STORE(token(OWN_TOKEN, 3600), json_reply(200, "{}"));
    struct storage_credential credential;

    assert_fails(vend(store, &credential), ERR_UNAVAILABLE, "holds no credential");
    assert_fails(vend(store, &credential), ERR_UNAVAILABLE, "holds no credential");
}

START_TEST(a_failed_impersonation_does_not_fall_back)
{
    const struct storage *store =
        store_with(", 'impersonate': 'lake@p.iam.gserviceaccount.com'",
                   STRINGS(json_reply(403, "{'error': {'status': 'PERMISSION_DENIED'}}"),
                           json_reply(200, "{'accessToken': 'x'}")));

    assert_fails(get(store, FILE_A), ERR_UNAVAILABLE, "PERMISSION_DENIED: check that Serac has roles/iam.");
    assert_fails(get(store, FILE_A), ERR_UNAVAILABLE, "holds no credential");
    ck_assert_int_eq(server->request_count, 2);
}

/* The rest makes no call. */

START_TEST(the_addresses_are_googles_by_default)
{
    settings.gcp_metadata_url = "http://127.0.0.1:1";

    const struct storage *store = open_gcs("'identity': 'Workload-Identity', 'project-id': 'p'");
    assert_ok(store);
    ck_assert_str_eq(gcs_of(store)->endpoint.url, "https://storage.googleapis.com");
    ck_assert_str_eq(gcs_of(store)->sts_endpoint.url, "https://sts.googleapis.com");
    ck_assert_str_eq(gcs_of(store)->iam_endpoint.url, "https://iamcredentials.googleapis.com");
    check_json(arena_json(test_arena(), storage_client_config(store)), "{'gcs.project-id': 'p'}");
    store = open_gcs(WORKLOAD ", 'client-endpoint': 'http://127.0.0.1:2/'");
    check_json(arena_json(test_arena(), storage_client_config(store)),
               "{'gcs.service.host': 'http://127.0.0.1:2'}");
}

START_TEST(bad_fields_are_named)
{
    const char *const cases[][2] = {
        {"", "'service-account-key' is required"},
        {"'identity': 'default'", "must be service-account-key or workload-identity"},
        {WORKLOAD ", 'region': 'x'", "region"},
        {WORKLOAD ", 'service-account-key': {}", "takes no 'service-account-key'"},
        {WORKLOAD ", 'endpoint': 'http://127.0.0.1:20'",
         "'endpoint' must be https://storage.googleapis.com, or"},
        {WORKLOAD ", 'endpoint': 'http://storage.googleapis.com'", "gcp_trusted_endpoints"},
        {WORKLOAD ", 'sts-endpoint': 'http://127.0.0.1:20'", "'sts-endpoint' must be"},
        {WORKLOAD ", 'iam-endpoint': 'http://127.0.0.1:20'", "'iam-endpoint' must be"},
        {WORKLOAD ", 'endpoint': 'http://127.0.0.1:2/storage/v1'", "no path"},
        {WORKLOAD ", 'impersonate': 'a@b/../c'", "service account's address"},
        {WORKLOAD ", 'credential-lifetime-seconds': 7200", "needs 'impersonate'"},
        {WORKLOAD ", 'delegation': 'remote-signing'", "only for S3"},
    };

    assert_fails(open_gcs(WORKLOAD), ERR_BAD_REQUEST, "no gcp_metadata_url");
    settings.gcp_metadata_url = "http://127.0.0.1:1";
    settings.gcp_trusted_endpoints = STRINGS("HTTP://127.0.0.1:2/");
    assert_ok(open_gcs(WORKLOAD ", 'endpoint': 'http://127.0.0.1:2'"));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(open_gcs(cases[i][0]), ERR_BAD_REQUEST, cases[i][1]);
}

START_TEST(locations_must_fit_in_a_name_and_in_a_boundary)
{
    const struct storage *store = STORE(HANG_UP);
    const char *table = TEXT("gs://lake/%s", repeated("n", 80));

    assert_ok(storage_check_location(store, TEXT("gs://lake/%s", repeated("n", 500)), ERR));
    assert_fails(storage_check_location(store, TEXT("gs://lake/%s", repeated("n", 600)), ERR),
                 ERR_BAD_REQUEST, "2048 bytes");
    assert_ok(storage_can_confine(store, STRINGS(table, table, table), ERR));
    assert_fails(storage_can_confine(store, STRINGS(table, table, table, table), ERR), ERR_BAD_REQUEST,
                 "too many");
    assert_fails(storage_check_location(store, "gs://lake/.well-known/acme-challenge", ERR), ERR_BAD_REQUEST,
                 "cannot have");
    assert_fails(erase(store, "gs://lake"), ERR_BAD_REQUEST, "it is a bucket");
    ck_assert_int_eq(metadata->request_count + server->request_count, 0);
}

UNIT_MAIN("gcs", throttling_and_cut_connections_are_retried,
          each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts,
          a_silent_store_holds_a_call_only_until_its_deadline,
          the_stores_words_are_only_for_the_log_and_never_hold_the_token, a_refused_token_is_renewed,
          a_write_counts_only_if_gcs_confirms_it, an_empty_page_with_a_cursor_is_not_the_end,
          a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old,
          a_listing_that_makes_no_sense_is_refused, a_batch_repeats_only_its_throttled_deletes,
          a_batch_fails_unless_every_file_has_gone, a_batch_has_at_most_a_hundred_deletes,
          a_credential_never_claims_to_outlast_its_source, seracs_own_token_is_never_vended,
          a_failed_impersonation_does_not_fall_back, the_addresses_are_googles_by_default,
          bad_fields_are_named, locations_must_fit_in_a_name_and_in_a_boundary)
