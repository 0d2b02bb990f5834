#include "http/client.h"
#include "scripted_server.h"

static struct client *client;
static struct client_reply reply;

static void release_client(void *held)
{
    client_free(held);
}

static void open_client(void)
{
    client = client_new(1);
    arena_defer(test_arena(), release_client, client);
    reply = (struct client_reply){.body = buffer_in(test_arena()), .error_body = buffer_in(test_arena())};
    reply.body->limit = reply.error_body->limit = 8;
}

static bool fetch(const char *url, struct deadline deadline)
{
    return client_send(client, &(struct client_request){"GET", .url = url}, &reply, deadline, ERR);
}

START_TEST(a_request_goes_as_given_and_its_connection_is_kept)
{
    struct script *server = SCRIPT(http_reply(200, "first"), http_reply(404, "second"));
    struct client_header header = {"X-Colour", "blue"};
    struct client_request request = {"PUT", TEXT("%s/a/../b%%2F?c=+", server->url), &header, 1,
                                     .body = bytes_of("content")};

    open_client();
    assert_ok(client_send(client, &request, &reply, PATIENT, ERR));
    ck_assert_str_eq(buffer_text(reply.body), "first");
    assert_contains(script_request(server, 0), "PUT /a/../b%2F?c=+ HTTP/1.1\r\n");
    assert_contains(script_request(server, 0), "X-Colour: blue\r\n");
    assert_contains(script_request(server, 0), "\r\n\r\ncontent");

    assert_ok(fetch(server->url, PATIENT));
    ck_assert_int_eq(reply.status, 404);
    ck_assert_str_eq(buffer_text(reply.body), "");
    ck_assert_str_eq(buffer_text(reply.error_body), "second");
    ck_assert(!strstr(script_request(server, 1), "blue") && !strstr(script_request(server, 1), "content"));
    ck_assert_int_eq(server->connection_count, 1);
}

START_TEST(no_redirect_is_followed_and_no_proxy_is_used)
{
    struct script *other = SCRIPT(http_reply(200, ""));
    struct script *server =
        SCRIPT(TEXT("HTTP/1.1 302 X\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n", other->url));

    open_client();
    setenv("http_proxy", other->url, 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    assert_ok(fetch(server->url, PATIENT));
    ck_assert_int_eq(reply.status, 302);
    ck_assert_int_eq(other->connection_count, 0);
}

START_TEST(replies_are_bounded_and_must_be_whole)
{
    struct script *server = SCRIPT(
        http_reply(200, "123456789"), "HTTP/1.1 200 X\r\nConnection: close\r\n\r\n123456789",
        "HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: 5\r\n\r\n123", http_reply(500, "123456789"));

    open_client();
    assert_fails(fetch(server->url, PATIENT), ERR_TOO_LARGE, "larger");
    assert_fails(fetch(server->url, PATIENT), ERR_TOO_LARGE, "larger");
    assert_fails(fetch(server->url, PATIENT), ERR_UNAVAILABLE, "connection failed");
    assert_ok(fetch(server->url, PATIENT));
    ck_assert_int_eq(reply.status, 500);
}

START_TEST(a_header_cannot_hold_a_line_break)
{
    struct script *server = SCRIPT(http_reply(200, ""));
    struct client_header header = {"A", "b\r\nC: d"};
    struct client_request request = {"GET", server->url, &header, .header_count = 1};

    open_client();
    assert_fails(client_send(client, &request, &reply, PATIENT, ERR), ERR_BAD_REQUEST, "control character");
    ck_assert_int_eq(server->connection_count, 0);
}

static void *hold_the_connection(void *server)
{
    struct client_request request = {"GET", .url = ((struct script *)server)->url};
    BUFFER_AUTO body = {0};
    struct error err = {0};

    return client_send(client, &request, &(struct client_reply){.body = &body}, PATIENT, &err) ? server
                                                                                               : NULL;
}

START_TEST(a_full_pool_makes_requests_wait_and_recovers)
{
    struct script *server = SCRIPT(STAY_SILENT), *healthy = SCRIPT(http_reply(200, "ok"));
    pthread_t holder;

    open_client();
    pthread_create(&holder, NULL, hold_the_connection, server);
    while (server->request_count == 0)
        usleep(1000);
    assert_fails(fetch(healthy->url, deadline_in_ms(200)), ERR_OVERLOADED, "");
    ck_assert_int_eq(healthy->connection_count, 0);
    script_go_down(server);
    pthread_join(holder, NULL);
    assert_ok(fetch(healthy->url, PATIENT));
}

START_TEST(endpoints_are_made_canonical_or_refused)
{
    static const char *const good[][3] = {
        {"HTTP://Store:80/", "http://store", "store"},
        {"https://store:443/a/B//", "https://store/a/B", "store"},
        {"https://store:80", "https://store:80", "store:80"},
        {"http://[::1]:9000", "http://[::1]:9000", "[::1]:9000"},
    };
    static const char *const bad[][2] = {
        {"store:9000", "http://"},   {"file:///x", "http://"},    {"http://a:b@store", "password"},
        {"http://store?a", "query"}, {"http://a b", "not valid"}, {"http://store:99999", "not valid"},
        {"http://", "not valid"},    {"http://a%FF:2", "UTF-8"},
    };
    struct client_endpoint endpoint;

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(client_endpoint_parse(test_arena(), good[i][0], &endpoint, ERR));
        ck_assert_str_eq(endpoint.url, good[i][1]);
        ck_assert_str_eq(endpoint.authority, good[i][2]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(client_endpoint_parse(test_arena(), bad[i][0], &endpoint, ERR), ERR_BAD_REQUEST,
                     bad[i][1]);
}

UNIT_MAIN("http client", a_request_goes_as_given_and_its_connection_is_kept,
          no_redirect_is_followed_and_no_proxy_is_used, replies_are_bounded_and_must_be_whole,
          a_header_cannot_hold_a_line_break, a_full_pool_makes_requests_wait_and_recovers,
          endpoints_are_made_canonical_or_refused)
