/* The adls driver against scripted servers: faults, a hierarchical namespace, and Entra ID. */
#include <time.h>

#include "adls_checks.h"

#define CUT_SHORT "HTTP/1.1 200 X\r\nContent-Length: 100\r\nConnection: close\r\n\r\nhalf"
#define DIRECTORY "HTTP/1.1 200 X\r\nx-ms-resource-type: directory\r\nContent-Length: 0\r\n\r\n"
#define BLOB(name)                                                                                           \
    "<Blob><Name>" name "</Name><Properties><ResourceType>file</ResourceType></Properties></Blob>"
#define FOLDER(name)                                                                                         \
    "<Blob><Name>" name "</Name><Properties><ResourceType>directory</ResourceType></Properties></Blob>"

static const char *refusal(int status, const char *code)
{
    const char *body = "<Error><Message>The signature 'quoted-signature' is wrong</Message></Error>";

    return TEXT(
        "HTTP/1.1 %d X\r\nx-ms-error-code: %s\r\nx-ms-request-id: id-7\r\nContent-Length: %zu\r\n\r\n%s",
        status, code, strlen(body), body);
}

/* Azure begins its documents with a byte-order mark. */
static const char *listing(const char *blobs, const char *marker)
{
    return http_reply(200, TEXT("\xEF\xBB\xBF<?xml version=\"1.0\" encoding=\"utf-8\"?><EnumerationResults>"
                                "<Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>",
                                blobs, marker));
}

static const char *token(const char *text)
{
    return http_reply(200, TEXT("{\"access_token\": \"%s\", \"expires_in\": 3599}", text));
}

static const char *time_in(int seconds)
{
    char text[32];
    time_t then = time(NULL) + seconds;
    struct tm utc;

    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&then, &utc));
    return TEXT("%s", text);
}

static const char *delegation_key(const char *expiry)
{
    return http_reply(200, TEXT("<UserDelegationKey><SignedOid>oid</SignedOid><SignedTid>tid</SignedTid>"
                                "<SignedStart>%s</SignedStart><SignedExpiry>%s</SignedExpiry>"
                                "<SignedService>b</SignedService><SignedVersion>2023-11-03</SignedVersion>"
                                "<Value>a2V5</Value></UserDelegationKey>",
                                time_in(-900), expiry));
}

static const struct storage *with_key(const struct script *azure)
{
    return open_adls(LAKE, TEXT(WITH_KEY ", 'endpoint': '%s'", azure->url));
}

static const struct storage *with_token(const struct script *azure, const struct script *entra)
{
    return open_adls(
        LAKE, TEXT(WITH_PRINCIPAL ", 'endpoint': '%s', 'authority-host': '%s'", azure->url, entra->url));
}

START_TEST(throttling_and_cut_connections_pass)
{
    struct script *azure = SCRIPT(HANG_UP, refusal(503, "ServerBusy"), CUT_SHORT, http_reply(200, "whole"),
                                  refusal(500, "OperationTimedOut"), http_reply(429, ""), http_reply(201, ""),
                                  refusal(500, "InternalError"), refusal(404, "BlobNotFound"));
    const struct storage *storage = with_key(azure);

    ck_assert_pstr_eq(get(storage, LAKE "/a"), "whole");
    assert_ok(put(storage, LAKE "/a", "content"));
    assert_has(script_request(azure, 6), "\r\n\r\ncontent");
    assert_ok(erase(storage, LAKE "/a"));
    ck_assert_int_eq(azure->request_count, 9);
}

START_TEST(lasting_faults_end_after_four_attempts)
{
    const char *busy = refusal(503, "ServerBusy");
    struct script *throttling = SCRIPT(busy, busy, busy, busy),
                  *cutting = SCRIPT(HANG_UP, HANG_UP, HANG_UP, HANG_UP);

    assert_fails(put(with_key(throttling), LAKE "/a", ""), ERR_OVERLOADED, "throttling");
    assert_fails(get(with_key(cutting), LAKE "/a"), ERR_UNAVAILABLE, "can reach Azure's Blob service");
    ck_assert(throttling->request_count == 4 && cutting->request_count == 4);
}

START_TEST(a_silent_account_costs_only_the_deadline)
{
    BUFFER_AUTO content = {0};

    assert_fails(storage_read(with_key(SCRIPT(STAY_SILENT)), LAKE "/a", &content, deadline_in_ms(100), ERR),
                 ERR_OVERLOADED, "Cannot read");
}

START_TEST(each_refusal_names_its_fix_at_once_without_azures_words)
{
    static const struct {
        int status;
        const char *code;
        const char *advice;
    } cases[] = {
        {403, "AuthenticationFailed", "'account-key'"},
        {403, "AuthorizationFailure", "firewall"},
        {403, "KeyBasedAuthenticationNotPermitted", "service principal"},
        {404, "ContainerNotFound", "container does not exist"},
        {409, "SnapshotsPresent", "snapshots"},
        {409, "BlobImmutableDueToPolicy", "immutability"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct script *azure = SCRIPT(refusal(cases[i].status, cases[i].code));
        bool erased = erase(with_key(azure), LAKE "/a");

        ck_assert_str_eq(last_error.detail, "Azure's request id is id-7");
        ck_assert(!strstr(last_error.message, "quoted-signature"));
        assert_has(last_error.message, LAKE "/a");
        assert_fails(erased, ERR_UNAVAILABLE, cases[i].advice);
        ck_assert_int_eq(azure->request_count, 1);
    }
}

START_TEST(another_web_server_does_not_pass_for_azure)
{
    const char *page = http_reply(200, "<html/>"), *missing = http_reply(404, "Not found");
    const struct storage *storage = with_key(SCRIPT(page, page, page, missing, missing, http_reply(302, "")));

    assert_fails(put(storage, LAKE "/a", ""), ERR_UNAVAILABLE, "'endpoint'");
    assert_fails(list(storage, LAKE), ERR_UNAVAILABLE, "'endpoint'");
    assert_fails(erase(storage, LAKE "/a"), ERR_UNAVAILABLE, "'endpoint'");
    assert_fails(erase(storage, LAKE "/a"), ERR_UNAVAILABLE, "HTTP 404");
    assert_fails(get(storage, LAKE "/a"), ERR_UNAVAILABLE, "HTTP 404");
    assert_fails(get(storage, LAKE "/a"), ERR_UNAVAILABLE, "HTTP 302");
}

START_TEST(a_name_that_azure_would_read_as_another_is_not_sent)
{
    struct script *azure = SCRIPT(http_reply(202, ""));
    const struct storage *storage = with_key(azure);

    assert_fails(erase(storage, LAKE "/t/../u"), ERR_BAD_REQUEST, "segment");
    assert_fails(erase(storage, LAKE "/t/..\\u"), ERR_BAD_REQUEST, "backslash");
    assert_fails(erase(storage, LAKE), ERR_BAD_REQUEST, "container, not a file");
    assert_fails(get(storage, "abfss://lake@other.dfs.core.windows.net/a"), ERR_BAD_REQUEST,
                 "storage account");
    ck_assert_int_eq(azure->request_count, 0);
    assert_ok(erase(storage, TEXT(LAKE "/%s", repeated("é", 1024))));
}

START_TEST(a_listed_name_that_serac_would_not_write_is_still_deleted)
{
    struct script *azure =
        SCRIPT(listing("<Blob><Name Encoded=\"true\">t/a%0A%7F</Name></Blob>", ""), http_reply(202, ""));
    const struct storage *storage = with_key(azure);
    const char *file = list(storage, LAKE "/t");

    assert_fails(put(storage, file, ""), ERR_BAD_REQUEST, "control character");
    assert_ok(erase(storage, file));
    assert_has(script_request(azure, 1), "DELETE /lake/t/a%0A%7F ");
}

START_TEST(a_listing_passes_over_empty_pages_and_directories)
{
    struct script *azure =
        SCRIPT(listing("", "2!a&amp;="), listing(FOLDER("t/data"), "3"),
               listing(BLOB("t/data/50%25") "<Blob><Name Encoded=\"true\">t/%EF%BF%BF+</Name></Blob>", ""));

    ck_assert_pstr_eq(list(with_key(azure), LAKE "/t"), LAKE "/t/data/50%25\n" LAKE "/t/\xEF\xBF\xBF+");
    assert_has(script_request(azure, 1),
               "GET /lake?comp=list&marker=2%21a%26%3D&maxresults=1000&prefix=t%2F&restype=container ");
}

START_TEST(a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old)
{
    struct script *azure = SCRIPT(listing(
        FOLDER(
            "t/a") "<Blob><Name>t/b</Name><Properties><Last-Modified>Mon, 12 Oct 2009 17:50:30 GMT</Last-Modified>"
                   "<Content-Length>5000000000</Content-Length></Properties></Blob>"
                   "<Blob><Name>t/c</Name><Properties><Last-Modified>Mon, 12 Oct 2009</Last-Modified>"
                   "<Content-Length>1</Content-Length></Properties></Blob>"
                   "<Blob><Name>t/d</Name></Blob>",
        ""));

    ck_assert_pstr_eq(list_facts(with_key(azure), LAKE "/t"), "5000000000@1255369830000 1@? 0@?");
}

START_TEST(a_listing_that_cannot_be_trusted_is_refused)
{
    const struct storage *storage = with_key(
        SCRIPT(listing(BLOB("t10/a"), ""), listing("<Blob/>", ""), http_reply(200, "<EnumerationResults/>"),
               listing("", "same"), listing("", "same"), listing(BLOB("t1/a") BLOB("t1/b"), "")));
    struct storage_page page;

    for (int i = 0; i < 5; i++)
        assert_fails(storage_list(storage, test_arena(), LAKE "/t1", NULL, 1, &page, PATIENT, ERR),
                     ERR_UNAVAILABLE, "not one of Azure's");
}

START_TEST(a_directory_is_no_file)
{
    assert_fails(get(with_key(SCRIPT(DIRECTORY)), LAKE "/t"), ERR_NOT_FOUND, "a directory");
}

START_TEST(directories_go_deepest_first_and_files_stay)
{
    const char *gone = http_reply(202, ""), *kept = refusal(409, "DirectoryIsNotEmpty");
    struct script *azure = SCRIPT(DIRECTORY, listing(FOLDER("t/a") BLOB("t/a/file"), "more"),
                                  listing(FOLDER("t/b") FOLDER("t/b/c"), ""), gone, kept, gone, kept);
    const struct strings order = STRINGS("t/b/c", "t/a", "t/b", "t");

    storage_remove_empty_directories(with_key(azure), LAKE "/t");
    for (size_t i = 0; i < order.count; i++)
        assert_has(script_request(azure, 3 + (int)i), TEXT("DELETE /lake/%s ", order.items[i]));
    ck_assert_int_eq(azure->request_count, 7);

    struct script *with_file = SCRIPT(http_reply(200, ""));
    storage_remove_empty_directories(with_key(with_file), LAKE "/t");
    ck_assert_int_eq(with_file->request_count, 1);
}

START_TEST(a_token_is_kept_until_azure_refuses_it)
{
    const char *content = http_reply(200, "x");
    struct script *entra = SCRIPT(http_reply(503, ""), token("first"), token("second"));
    struct script *azure = SCRIPT(content, content, refusal(401, "InvalidAuthenticationInfo"), content,
                                  refusal(403, "AuthorizationPermissionMismatch"));
    const struct storage *storage = with_token(azure, entra);

    for (int i = 0; i < 3; i++)
        ck_assert_pstr_eq(get(storage, LAKE "/a"), "x");
    assert_has(script_request(entra, 1), "POST /example.org/oauth2/v2.0/token ");
    assert_has(script_request(azure, 2), "Authorization: Bearer first\r\n");
    assert_has(script_request(azure, 3), "Authorization: Bearer second\r\n");
    assert_fails(get(storage, LAKE "/a"), ERR_UNAVAILABLE, "Storage Blob Data Contributor");
    ck_assert_int_eq(entra->request_count, 3);
}

START_TEST(entras_refusal_does_not_repeat_the_secret)
{
    struct script *entra =
        SCRIPT(http_reply(401, "{\"error\": \"invalid_client\", \"error_description\": \"Not app-secret\"}"));
    struct script *azure = SCRIPT(HANG_UP);
    bool read = get(with_token(azure, entra), LAKE "/a");

    ck_assert(!strstr(last_error.message, "app-secret") && !strstr(last_error.detail, "app-secret"));
    assert_fails(read, ERR_UNAVAILABLE, "Entra ID answered invalid_client: check 'tenant-id'");
    ck_assert_int_eq(azure->request_count, 0);
}

START_TEST(a_sas_is_not_advertised_beyond_its_delegation_key)
{
    const char *expiry = time_in(1200);
    struct script *azure = SCRIPT(refusal(503, "ServerBusy"), delegation_key(expiry));
    const struct storage *storage = with_token(azure, SCRIPT(token("t")));
    struct storage_scope scope = {STRINGS(LAKE "/t")};
    struct storage_credential credential;
    int64_t expiry_ms;

    assert_ok(storage_vend(storage, test_arena(), &scope, &credential, PATIENT, ERR));
    ck_assert(clock_parse(expiry, &expiry_ms) && credential.expires_at_ms == expiry_ms);
    assert_has(sas_for(storage, STRINGS(LAKE "/u"), false), "&skoid=oid&sktid=tid&");
    assert_has(script_request(azure, 1), "POST /?comp=userdelegationkey&restype=service ");
    ck_assert_int_eq(azure->request_count, 2);
}

START_TEST(without_a_good_delegation_key_nothing_is_vended)
{
    const char *const cases[][2] = {
        {refusal(403, "AuthorizationPermissionMismatch"), "Storage Blob Delegator"},
        {http_reply(200, "<UserDelegationKey><Value>a2V5</Value></UserDelegationKey>"), "not one of Azure's"},
        {delegation_key("soon"), "not one of Azure's"},
        {delegation_key(time_in(-1)), "clock"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(sas_for(with_token(SCRIPT(cases[i][0]), SCRIPT(token("t"))), STRINGS(LAKE "/t"), false),
                     ERR_UNAVAILABLE, cases[i][1]);
}

UNIT_MAIN("adls faults", throttling_and_cut_connections_pass, lasting_faults_end_after_four_attempts,
          a_silent_account_costs_only_the_deadline, each_refusal_names_its_fix_at_once_without_azures_words,
          another_web_server_does_not_pass_for_azure, a_name_that_azure_would_read_as_another_is_not_sent,
          a_listed_name_that_serac_would_not_write_is_still_deleted,
          a_listing_passes_over_empty_pages_and_directories,
          a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old,
          a_listing_that_cannot_be_trusted_is_refused, a_directory_is_no_file,
          directories_go_deepest_first_and_files_stay, a_token_is_kept_until_azure_refuses_it,
          entras_refusal_does_not_repeat_the_secret, a_sas_is_not_advertised_beyond_its_delegation_key,
          without_a_good_delegation_key_nothing_is_vended)
