#include "http/client.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/text.h"

#define CONNECT_TIMEOUT_MS 5000L
#define STALL_TIMEOUT_SECONDS 10L
#define IDLE_TIMEOUT_MS 60000
#define CONNECTIONS_PER_HANDLE 4L
#define MAX_REPLY_HEADERS 64

/* Each curl handle keeps its own connections. */
struct idle_handle {
    CURL *curl;
    struct deadline expiry;
};

struct client {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    size_t free_slots;
    size_t idle_count;
    struct idle_handle idle[]; /* oldest first */
};

struct transfer {
    CURL *curl;
    struct client_reply *reply;
    bool stopped; /* by us, because a buffer is full */
    char reason[CURL_ERROR_SIZE];
};

static pthread_once_t curl_once = PTHREAD_ONCE_INIT;

static void start_curl(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
}

struct client *client_new(size_t max_requests)
{
    struct client *client = memory_zeroed(sizeof *client + max_requests * sizeof *client->idle);

    pthread_mutex_init(&client->mutex, NULL);
    pthread_cond_init(&client->released, NULL);
    client->free_slots = max_requests;
    return client;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    for (size_t i = 0; i < client->idle_count; i++)
        curl_easy_cleanup(client->idle[i].curl);
    pthread_cond_destroy(&client->released);
    pthread_mutex_destroy(&client->mutex);
    free(client);
}

static void release_client(void *client)
{
    client_free(client);
}

struct client *client_in(struct arena *arena, size_t max_requests)
{
    struct client *client = client_new(max_requests);

    arena_defer(arena, release_client, client);
    return client;
}

/* NULL if the deadline passes first. */
static CURL *take_handle(struct client *client, struct deadline deadline)
{
    pthread_once(&curl_once, start_curl);
    LOCKED(&client->mutex);

    while (client->free_slots == 0)
        if (!deadline_wait(deadline, &client->released, &client->mutex))
            return NULL;
    client->free_slots--;
    return client->idle_count ? client->idle[--client->idle_count].curl : memory_require(curl_easy_init());
}

/* Returns a handle that has been idle too long, or NULL: so the pool shrinks again after a burst. */
static CURL *return_handle(struct client *client, CURL *curl)
{
    LOCKED(&client->mutex);

    client->idle[client->idle_count++] = (struct idle_handle){curl, deadline_in_ms(IDLE_TIMEOUT_MS)};
    client->free_slots++;
    pthread_cond_signal(&client->released);
    if (!deadline_passed(client->idle[0].expiry))
        return NULL;

    CURL *expired = client->idle[0].curl;
    memmove(client->idle, client->idle + 1, --client->idle_count * sizeof *client->idle);
    return expired;
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct client_reply *reply = transfer->reply;
    curl_off_t announced = -1;

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);

    struct buffer *buffer = reply->status / 100 == 2 ? reply->body : reply->error_body;
    if (buffer && buffer == reply->body && buffer->length == 0 && announced > 0)
        buffer_reserve(buffer, (size_t)announced);
    if (buffer)
        buffer_append(buffer, data, size * count);
    transfer->stopped = !buffer || buffer->overflowed;
    return transfer->stopped ? 0 : size * count;
}

static struct curl_slist *list_headers(const struct client_request *request)
{
    /* An empty header turns curl's own off: waiting for "100 Continue" would cost a round trip. */
    struct curl_slist *list = memory_require(curl_slist_append(NULL, "Expect:"));
    BUFFER_AUTO line = {0};

    for (size_t i = 0; i < request->header_count; i++) {
        buffer_clear(&line);
        buffer_add(&line, request->headers[i].name);
        buffer_add(&line, ": ");
        buffer_add(&line, request->headers[i].value);
        list = memory_require(curl_slist_append(list, buffer_text(&line)));
    }
    return list;
}

static void set_connection_options(CURL *curl, struct deadline deadline)
{
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "serac");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXCONNECTS, CONNECTIONS_PER_HANDLE);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_TIMEOUT_SECONDS);
    /* curl counts whole milliseconds, and must not give up before the deadline has passed. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, deadline_left_ms(deadline) + 2L);
}

static void keep_headers(CURL *curl, struct client_reply *reply)
{
    struct arena *arena = reply->header_arena;
    struct curl_header *header = NULL;

    reply->headers = arena_array(arena, struct client_header, MAX_REPLY_HEADERS);
    while (reply->header_count < MAX_REPLY_HEADERS &&
           (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)))
        reply->headers[reply->header_count++] =
            (struct client_header){arena_strdup(arena, header->name), arena_strdup(arena, header->value)};
}

const char *client_reply_header(const struct client_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->header_count; i++)
        if (text_equal_ignoring_case(reply->headers[i].name, name))
            return reply->headers[i].value;
    return NULL;
}

static CURLcode perform(struct transfer *transfer, const struct client_request *request,
                        struct deadline deadline)
{
    CURL *curl = transfer->curl;
    struct curl_slist *headers = list_headers(request);

    set_connection_options(curl, deadline);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->reason);
    if (request->body.data) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    }
    if (request->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (request->ca_pem) {
        struct curl_blob pem = {(void *)request->ca_pem, strlen(request->ca_pem), CURL_BLOB_COPY};

        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &pem);
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }

    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->reply->status);
    if (transfer->reply->header_arena && transfer->reply->status)
        keep_headers(curl, transfer->reply);
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    return code;
}

bool client_send(struct client *client, const struct client_request *request, struct client_reply *reply,
                 struct deadline deadline, struct error *err)
{
    struct transfer transfer = {.reply = reply};

    reply->status = 0;
    reply->header_count = 0;
    buffer_clear(reply->body);
    if (reply->error_body)
        buffer_clear(reply->error_body);
    for (size_t i = 0; i < request->header_count; i++)
        if (text_has_control(request->headers[i].name) || text_has_control(request->headers[i].value))
            return fail(err, ERR_BAD_REQUEST, "a header has a control character");
    if (deadline_passed(deadline))
        return fail(err, ERR_OVERLOADED, "no time was left to send the request");
    transfer.curl = take_handle(client, deadline);
    if (!transfer.curl)
        return fail(err, ERR_OVERLOADED, "every connection stayed busy until the deadline");

    CURLcode code = perform(&transfer, request, deadline);
    curl_easy_cleanup(return_handle(client, transfer.curl));

    if (transfer.stopped && reply->status / 100 == 2)
        return fail(err, ERR_TOO_LARGE, "the reply is larger than allowed");
    if (code == CURLE_OK || transfer.stopped)
        return true;
    error_set_detail(err, "%s", transfer.reason);
    if (deadline_passed(deadline))
        return fail(err, ERR_OVERLOADED, "no reply came before the deadline");
    return fail(err, ERR_UNAVAILABLE, "the connection failed (%s)", curl_easy_strerror(code));
}
