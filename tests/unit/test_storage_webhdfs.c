/* The HDFS driver's rules, and faults that a healthy cluster does not have, against scripted nodes. */
#include "base/json.h"
#include "scripted_server.h"
#include "storage/webhdfs.h"
#include "storage_checks.h"

#define ROOT "hdfs://cluster/lake"
#define FILE_A ROOT "/a"
#define NODES "'name-nodes': ['http://127.0.0.1:1'], 'data-nodes': ['127.0.0.1']"

#define CREATED http_reply(201, "")
#define DELETED http_reply(200, "{\"boolean\": true}")
#define STANDBY exception("StandbyException", "Their words")
#define EXISTS exception("AlreadyBeingCreatedException", "Their words")

/* For serac@EXAMPLE.COM, with a key of zeros. */
#define KEYTAB "BQIAAAAzAAEAC0VYQU1QTEUuQ09NAAVzZXJhYwAAAAEAAAAAAQARABAAAAAAAAAAAAAAAAAAAAAA"

static struct storage *open_hdfs(const char *fields)
{
    return open_storage(ROOT, loose_json(TEXT("{%s}", fields)), (struct storage_policy){0});
}

static struct storage *open_at(const char *name_nodes)
{
    struct storage *storage =
        open_hdfs(TEXT("'name-nodes': '%s', 'data-nodes': '127.0.0.1', 'user': 'se&rac'", name_nodes));

    assert_ok(storage);
    return storage;
}

static struct storage *open_pair(const struct script *first, const struct script *second)
{
    return open_at(TEXT("%s, %s", first->url, second->url));
}

static const char *exception(const char *name, const char *message)
{
    return http_reply(
        403, TEXT("{\"RemoteException\": {\"exception\": \"%s\", \"message\": \"%s\"}}", name, message));
}

static const char *redirect(const char *location)
{
    return TEXT("HTTP/1.1 307 X\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n", location);
}

static const char *redirect_to(const struct script *data_node)
{
    return redirect(TEXT("%s/webhdfs/v1/elsewhere?op=X&delegation=SECRET", data_node->url));
}

static const char *batch(const char *entries, int remaining)
{
    const char *listing = "{'DirectoryListing': {'partialListing': {'FileStatuses': {'FileStatus': [";

    return http_reply(200, json_text(test_arena(), loose_json(TEXT("%s%s]}}, 'remainingEntries': %d}}",
                                                                   listing, entries, remaining))));
}

START_TEST(wrong_fields_are_named)
{
    const struct {
        const char *fields;
        const char *message;
    } cases[] = {
        {"'user': 'u', 'data-nodes': 'd'", "name-nodes"},
        {"'user': 'u', 'data-nodes': 'd', 'name-nodes': []", "from 1 to 8"},
        {"'user': 'u', 'data-nodes': 'd', 'name-nodes': 'hdfs://nn:8020'", "http://nn1:9870"},
        {"'user': 'u', 'data-nodes': 'd', 'name-nodes': 'http://nn/gateway'", "no path"},
        {"'user': 'u', 'name-nodes': 'http://nn'", "data-nodes"},
        {"'user': 'u', 'name-nodes': 'http://nn', 'data-nodes': ['d', 'http://d:9864']", "item 2"},
        {"'user': 'u', 'name-nodes': 'http://nn', 'data-nodes': '10.0.0.0/8'", "10.0.3.*"},
        {"'user': 'u', 'name-nodes': 'http://nn', 'data-nodes': '.example.com'", "item 1"},
        {"'user': 'u', 'name-nodes': 'http://nn', 'data-nodes': 'd:0'", "item 1"},
        {NODES, "either 'user'"},
        {NODES ", 'user': 'u', 'principal': 'p'", "either 'user'"},
        {NODES ", 'user': 'u', 'keytab': '" KEYTAB "'", "either 'user'"},
        {NODES ", 'principal': 'p'", "keytab"},
        {NODES ", 'principal': 'p', 'keytab': ''", "Base64"},
        {NODES ", 'principal': 'p', 'keytab': '/etc/serac/serac.keytab'", "not the file's name"},
        {TEXT(NODES ", 'principal': 'p', 'keytab': '%s'", repeated("BQIA", 20000)), "at most"},
        {NODES ", 'user': 'u', 'endpoint': 'http://nn'", "endpoint"},
        {NODES ", 'user': 'u', 'delegation': 'vended-credentials'", "must be none"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(open_hdfs(cases[i].fields), ERR_BAD_REQUEST, cases[i].message);
    assert_ok(
        open_hdfs("'user': 'u', 'data-nodes': 'D1, d2,', 'name-nodes': 'HTTP://a/, http://b/webhdfs/v1/'"));
    assert_ok(open_hdfs(TEXT(NODES ", 'principal': 'p', 'keytab': '%.8s\\r\\n%s\\n'", KEYTAB, &KEYTAB[8])));
    ck_assert(storage_field_is_secret("keytab"));
}

START_TEST(a_location_is_in_the_cluster_and_is_no_alias_of_another)
{
    const struct storage *store = open_at("http://127.0.0.1:1");
    const json_t *settings = loose_json("{" NODES ", 'user': 'u'}");

    assert_fails(storage_check_location(store, ROOT "/t/.snapshot/s", ERR), ERR_BAD_REQUEST, "for itself");
    assert_fails(get(store, "hdfs://cluster/.reserved/raw/a"), ERR_BAD_REQUEST, "for itself");
    assert_fails(put(store, ROOT "/a:b", ""), ERR_BAD_REQUEST, "colon");
    assert_fails(erase(store, "hdfs://other/lake/a"), ERR_BAD_REQUEST, "hdfs://cluster");
    assert_fails(list(store, "hdfs://cluster:9000/lake"), ERR_BAD_REQUEST, "hdfs://cluster");
    assert_fails(storage_new(STRINGS(ROOT, "hdfs://other/lake"), settings, &(struct storage_policy){0}, ERR),
                 ERR_BAD_REQUEST, "hdfs://other/lake");
}

/* A cluster may allow longer names than the default. */
START_TEST(whatever_an_engine_could_create_can_be_deleted)
{
    const struct storage *store = open_at(SCRIPT(DELETED, DELETED)->url);

    assert_ok(erase(store, ROOT "/t/.reserved/a"));
    assert_ok(erase(store, TEXT(ROOT "/t/%s", repeated("n", 300))));
    assert_fails(erase(store, "hdfs://cluster/.reserved/.inodes/16386"), ERR_BAD_REQUEST, "for itself");
}

START_TEST(data_nodes_match_label_by_label)
{
    const struct storage *store =
        open_hdfs("'user': 'u', 'name-nodes': 'http://127.0.0.1:1', 'data-nodes': "
                  "['*.DN.test', 'w*.test:9864', '10.0.3.*', 'box*', 'tls.test:443']");
    const struct {
        const char *url;
        bool allowed;
    } cases[] = {
        {"http://a.dn.test:1", true},  {"http://A.Dn.test", true},    {"http://a.b.dn.test", false},
        {"http://dn.test", false},     {"http://a.dn.test.x", false}, {"http://w1.test:9864", true},
        {"http://w1.test:986", false}, {"http://w1.test", false},     {"http://10.0.3.17:9864", true},
        {"http://10.0.3.test", false}, {"http://10.0.31.7", false},   {"http://box1:9864", true},
        {"http://box1.test", false},   {"https://tls.test", true},    {"http://tls.test", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct client_endpoint node;

        assert_ok(client_endpoint_parse(test_arena(), cases[i].url, &node, ERR));
        ck_assert_msg(webhdfs_allows_data_node(webhdfs_of(store), test_arena(), &node) == cases[i].allowed,
                      "%s", cases[i].url);
    }
}

START_TEST(a_redirect_gives_the_host_and_the_query_but_not_the_path)
{
    struct script *data_node = SCRIPT(CREATED), *name_node = SCRIPT(redirect_to(data_node));

    assert_ok(put(open_at(name_node->url), ROOT "/a +%?", "content"));
    assert_contains(
        script_request(name_node, 0),
        "PUT /webhdfs/v1/lake/a%20%2B%25%3F?op=CREATE&createflag=create,sync_block&overwrite=false"
        "&user.name=se%26rac ");
    ck_assert(!strstr(script_request(name_node, 0), "content"));
    assert_contains(script_request(data_node, 0),
                    "PUT /webhdfs/v1/lake/a%20%2B%25%3F?op=X&delegation=SECRET ");
    assert_contains(script_request(data_node, 0), "\r\n\r\ncontent");
}

START_TEST(no_other_redirect_is_followed)
{
    struct script *other = SCRIPT(CREATED), *data_node = SCRIPT(redirect_to(other));
    const char *fields = TEXT("'user': 'u', 'data-nodes': '127.0.0.1:%d'", data_node->port);
    const struct {
        const char *reply;
        const char *message;
    } cases[] = {
        {redirect_to(other), "'data-nodes' does not allow"},
        {redirect(TEXT("%s@127.0.0.1:%d/webhdfs/v1/a?op=X", data_node->url, other->port)),
         "not one of WebHDFS"},
        {redirect(TEXT("%s/admin/webhdfs/v1/a?op=X", data_node->url)), "not one of WebHDFS"},
        {redirect("/webhdfs/v1/a?op=X"), "not one of WebHDFS"},
        {http_reply(307, ""), "not one of WebHDFS"},
        {http_reply(200, "<html>"), "not one of WebHDFS"},
        {redirect_to(data_node), "a data node's reply"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct storage *store =
            open_hdfs(TEXT("%s, 'name-nodes': '%s'", fields, SCRIPT(cases[i].reply)->url));

        ck_assert(!put(store, FILE_A, "content"));
        ck_assert(!strstr(last_error.message, "SECRET") && !strstr(last_error.detail, "SECRET"));
        assert_fails(false, ERR_UNAVAILABLE, cases[i].message);
    }
    ck_assert_int_eq(data_node->request_count, 1);
    ck_assert_int_eq(other->connection_count, 0);
}

START_TEST(throttling_and_cut_connections_are_retried)
{
    const char *cut_short = "HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: 9\r\n\r\nhalf";
    struct script *data_node = SCRIPT(cut_short, http_reply(200, "whole"));
    struct script *name_node =
        SCRIPT(HANG_UP, exception("RetriableException", ""), redirect_to(data_node), redirect_to(data_node));

    ck_assert_pstr_eq(get(open_at(name_node->url), FILE_A), "whole");
}

START_TEST(each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts)
{
    const struct {
        const char *reply;
        const char *advice;
        enum error_kind kind;
        int attempts;
    } cases[] = {
        {exception("RetriableException", ""), "throttling", ERR_OVERLOADED, 4},
        {http_reply(429, ""), "throttling", ERR_OVERLOADED, 4},
        {exception("IOException", ""), "health", ERR_UNAVAILABLE, 4},
        {HANG_UP, "'name-nodes'", ERR_UNAVAILABLE, 4},
        {exception("FileNotFoundException", ""), "does not exist", ERR_NOT_FOUND, 1},
        {http_reply(404, "Some other web server"), "'name-nodes'", ERR_UNAVAILABLE, 1},
        {http_reply(401, "<html>"), "'keytab'", ERR_UNAVAILABLE, 1},
        {exception("DSQuotaExceededException", ""), "quota", ERR_UNAVAILABLE, 1},
        {exception("AccessControlException", "Permission denied: /a (is not a directory)"), "permissions",
         ERR_UNAVAILABLE, 1},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *reply = cases[i].reply;
        struct script *name_node = SCRIPT(reply, reply, reply, reply);

        assert_fails(get(open_at(name_node->url), FILE_A), cases[i].kind, cases[i].advice);
        ck_assert_int_eq(name_node->request_count, cases[i].attempts);
    }
}

START_TEST(a_nodes_own_words_reach_only_the_log_and_never_with_the_token)
{
    const char *reply = strstr(exception("InvalidToken", "Their TOKEN\\n\\tat a.B"), "{");

    webhdfs_explain_refusal(403, bytes_of(reply), "other", ERR);
    ck_assert_str_eq(last_error.detail, "InvalidToken: Their TOKEN");
    ck_assert(!strstr(last_error.message, "Their"));
    error_clear(ERR);
    ck_assert_int_eq(webhdfs_explain_refusal(403, bytes_of(reply), "TOKEN", ERR), WEBHDFS_STALE_TOKEN);
    ck_assert_str_eq(last_error.detail, "");
}

/* Writes through a data node with these replies, and returns what each attempt said of overwriting. */
static const char *overwrites(struct script *data_node, bool *written)
{
    const char *onward = redirect_to(data_node);
    struct script *name_node = SCRIPT(onward, onward, onward, onward);
    struct buffer *flags = buffer_in(test_arena());

    *written = put(open_at(name_node->url), FILE_A, "content");
    for (int i = 0; i < name_node->request_count; i++)
        buffer_add(flags, strstr(script_request(name_node, i), "overwrite=true") ? "Y" : "n");
    return buffer_text(flags);
}

START_TEST(only_the_remnant_of_a_cut_upload_is_overwritten_and_nothing_follows_an_unanswered_overwrite)
{
    const char *bad_gateway = http_reply(502, "");
    bool written;

    ck_assert_str_eq(overwrites(SCRIPT(HANG_UP, CREATED), &written), "nn");
    assert_ok(written);
    ck_assert_str_eq(overwrites(SCRIPT(HANG_UP, EXISTS, CREATED), &written), "nnY");
    assert_ok(written);
    ck_assert_str_eq(overwrites(SCRIPT(HANG_UP, EXISTS, bad_gateway, CREATED), &written), "nnY");
    assert_fails(written, ERR_UNAVAILABLE, "502");
    ck_assert_str_eq(overwrites(SCRIPT(EXISTS, CREATED), &written), "n");
    assert_fails(written, ERR_UNAVAILABLE, "exists already");
}

START_TEST(the_active_name_node_is_found_and_remembered)
{
    const struct strings not_active =
        STRINGS(STANDBY, HANG_UP, exception("RetriableException", "startup mode"),
                exception("SecurityException", "InvalidToken: StandbyException"));

    for (size_t i = 0; i < not_active.count; i++) {
        struct script *first = SCRIPT(not_active.items[i]), *second = SCRIPT(DELETED, DELETED);
        const struct storage *store = open_pair(first, second);

        assert_ok(erase(store, FILE_A) && erase(store, FILE_A));
        ck_assert_int_eq(first->request_count, 1);
        assert_contains(script_request(second, 1), "DELETE /webhdfs/v1/lake/a?op=DELETE&recursive=false&");
    }
}

START_TEST(a_standby_that_redirects_an_upload_is_passed_over)
{
    struct script *data_node = SCRIPT(STANDBY, CREATED);
    struct script *first = SCRIPT(redirect_to(data_node)), *second = SCRIPT(redirect_to(data_node));

    assert_ok(put(open_pair(first, second), FILE_A, ""));
    ck_assert_int_eq(second->request_count, 1);
}

START_TEST(a_call_waits_out_a_failover)
{
    struct script *first = SCRIPT(HANG_UP), *second = SCRIPT(STANDBY, STANDBY, STANDBY, STANDBY, DELETED);

    script_go_down(first);
    assert_ok(erase(open_pair(first, second), FILE_A));
}

START_TEST(a_hung_name_node_costs_only_one_call_its_deadline)
{
    struct script *first = SCRIPT(STAY_SILENT), *second = SCRIPT(DELETED);
    const struct storage *store = open_pair(first, second);

    assert_fails(storage_delete(store, STRINGS(FILE_A), deadline_in_ms(300), ERR), ERR_OVERLOADED,
                 "deadline");
    assert_ok(erase(store, FILE_A));
    ck_assert_int_le(first->connection_count, 1);
}

START_TEST(a_listing_follows_batches_and_skips_empty_directories)
{
    struct script *name_node =
        SCRIPT(batch("{'pathSuffix': 'a +', 'type': 'DIRECTORY', 'childrenNum': 0}", 2),
               batch("{'pathSuffix': 'b', 'type': 'DIRECTORY', 'childrenNum': 1},"
                     "{'pathSuffix': 'c', 'type': 'FILE'}",
                     0),
               exception("FileNotFoundException", "deleted meanwhile"));

    ck_assert_pstr_eq(list(open_at(name_node->url), ROOT), ROOT "/c");
    assert_contains(script_request(name_node, 1), "/lake?op=LISTSTATUS_BATCH&startafter=a%20%2B&");
    assert_contains(script_request(name_node, 2), "/lake/b?op=LISTSTATUS_BATCH&user");
}

START_TEST(a_page_that_is_out_of_time_moves_on_even_without_a_file)
{
    const char *a = batch("{'pathSuffix': 'a', 'type': 'DIRECTORY', 'childrenNum': 1}", 1);
    const char *emptied = batch("{'pathSuffix': 'b', 'type': 'DIRECTORY', 'childrenNum': 0}", 0);
    struct script *name_node =
        SCRIPT(a, emptied, batch("", 0), batch("{'pathSuffix': 'c', 'type': 'FILE'}", 0));
    const struct storage *store = open_at(name_node->url);
    struct storage_page page = {0};

    assert_ok(webhdfs_list(webhdfs_of(store), test_arena(), ROOT, NULL, 1, &page, deadline_in_ms(-1), PATIENT,
                           ERR));
    ck_assert_uint_eq(page.files.count, 0);
    ck_assert_pstr_eq(page.cursor, ROOT "/a/b");

    assert_ok(storage_list(store, test_arena(), ROOT, page.cursor, 2, &page, PATIENT, ERR));
    ck_assert_str_eq(text_join(test_arena(), page.files, " "), ROOT "/c");
    ck_assert_ptr_null(page.cursor);
    assert_contains(script_request(name_node, 2), "/lake/a?op=LISTSTATUS_BATCH&startafter=b&");
    assert_contains(script_request(name_node, 3), "/lake?op=LISTSTATUS_BATCH&startafter=a&");
}

START_TEST(a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old)
{
    struct script *name_node = SCRIPT(
        batch("{'pathSuffix': 'a', 'type': 'FILE', 'length': 5000000000, 'modificationTime': 1255369830250},"
              "{'pathSuffix': 'b', 'type': 'FILE', 'length': 1, 'modificationTime': '7'},"
              "{'pathSuffix': 'c', 'type': 'FILE'}",
              0));

    ck_assert_pstr_eq(list_facts(open_at(name_node->url), ROOT), "5000000000@1255369830250 1@? 0@?");
}

START_TEST(a_senseless_listing_is_never_taken_for_an_empty_one)
{
    const struct strings replies =
        STRINGS(http_reply(200, "{}"), http_reply(200, "<html>"), batch("", 1), batch("{'type': 'FILE'}", 0),
                batch("{'pathSuffix': '..'}", 0), batch("{'pathSuffix': '../u/a'}", 0));

    for (size_t i = 0; i < replies.count; i++)
        assert_fails(list(open_at(SCRIPT(replies.items[i])->url), ROOT), ERR_UNAVAILABLE,
                     "not one of WebHDFS");
}

START_TEST(tidying_never_deletes_a_file)
{
    struct script *name_node = SCRIPT(batch("{'pathSuffix': '', 'type': 'FILE'}", 0));

    storage_remove_empty_directories(open_at(name_node->url), FILE_A);
    ck_assert_int_eq(name_node->request_count, 1);
}

START_TEST(a_silent_kdc_does_not_outlast_the_deadline)
{
    struct script *kdc = SCRIPT(STAY_SILENT), *name_node = SCRIPT(DELETED);
    const char *settings = TEXT("[libdefaults]\ndns_lookup_kdc = false\nudp_preference_limit = 1\n"
                                "[realms]\nEXAMPLE.COM = {\nkdc = 127.0.0.1:%d\n}\n",
                                kdc->port);
    const struct storage *store =
        open_hdfs(TEXT("'name-nodes': '%s', 'data-nodes': '127.0.0.1', 'principal': 'serac@EXAMPLE.COM',"
                       "'keytab': '" KEYTAB "'",
                       name_node->url));

    setenv("KRB5_CONFIG", write_text_file(temporary_directory(), "krb5.conf", settings), true);
    assert_fails(storage_delete(store, STRINGS(FILE_A), deadline_in_ms(500), ERR), ERR_OVERLOADED,
                 "KDC is up");
    script_go_down(kdc);
    assert_fails(erase(store, FILE_A), ERR_UNAVAILABLE, "KDC is up");
    ck_assert_int_eq(name_node->connection_count, 0);
}

int main(void)
{
    const TTest *tests[] = {
        wrong_fields_are_named,
        a_location_is_in_the_cluster_and_is_no_alias_of_another,
        whatever_an_engine_could_create_can_be_deleted,
        data_nodes_match_label_by_label,
        a_redirect_gives_the_host_and_the_query_but_not_the_path,
        no_other_redirect_is_followed,
        throttling_and_cut_connections_are_retried,
        each_refusal_has_its_kind_its_advice_and_a_bounded_number_of_attempts,
        a_nodes_own_words_reach_only_the_log_and_never_with_the_token,
        only_the_remnant_of_a_cut_upload_is_overwritten_and_nothing_follows_an_unanswered_overwrite,
        the_active_name_node_is_found_and_remembered,
        a_standby_that_redirects_an_upload_is_passed_over,
        a_call_waits_out_a_failover,
        a_hung_name_node_costs_only_one_call_its_deadline,
        a_listing_follows_batches_and_skips_empty_directories,
        a_page_that_is_out_of_time_moves_on_even_without_a_file,
        a_listing_gives_sizes_and_times_and_a_doubtful_time_is_never_old,
        a_senseless_listing_is_never_taken_for_an_empty_one,
        tidying_never_deletes_a_file,
        a_silent_kdc_does_not_outlast_the_deadline};

    return unit_run("storage webhdfs", tests, COUNT_OF(tests));
}
