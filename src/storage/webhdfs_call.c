/* One WebHDFS operation: finding the active name node, the redirect to a data node, and the retries. */
#include <string.h>
#include <sys/param.h>

#include "base/json.h"
#include "storage/webhdfs.h"

/* A batch of 1,000 entries, which is the default of dfs.ls.limit, takes a tenth of this at most. */
#define MAX_RESULT_BYTES ((size_t)8 << 20)

#define MOST_ELECTION_MS 10000
#define ELECTION_PAUSE_MS 1000

#define TEMPORARY_REDIRECT 307
#define CREATED 201

struct exchange {
    const struct webhdfs_storage *hdfs;
    struct arena *arena;
    struct webhdfs_call *call;
    const char *path; /* as in a URL */
    struct deadline election_ends;

    /* Of this attempt. */
    const char *token;
    const char *data_node_url; /* holds the token */

    bool may_have_created; /* an earlier attempt went as far as a data node */
    bool overwrite;
};

bool webhdfs_fail_malformed(struct error *err)
{
    return fail(err, ERR_UNAVAILABLE,
                "the reply is not one of WebHDFS; check that 'name-nodes' has the name nodes' web addresses");
}

static enum webhdfs_verdict refuse_malformed(struct error *err)
{
    webhdfs_fail_malformed(err);
    return WEBHDFS_REFUSED;
}

static bool moves_data(const struct webhdfs_call *call)
{
    return call->download || call->upload.data;
}

/* ACCEPTED is a 2xx or a redirect. */
static enum webhdfs_verdict send_to(const struct exchange *exchange, struct client_request request,
                                    struct client_reply *reply, const char *advice, struct deadline deadline,
                                    struct error *err)
{
    BUFFER_AUTO refusal = {.limit = STORAGE_MAX_REFUSAL_BYTES};

    request.method = exchange->call->method;
    request.ca_pem = exchange->hdfs->ca_pem;
    reply->error_body = &refusal;

    bool answered = client_send(exchange->hdfs->client, &request, reply, deadline, err);
    reply->error_body = NULL;
    if (!answered) {
        enum webhdfs_verdict verdict = err->kind == ERR_TOO_LARGE ? WEBHDFS_REFUSED : WEBHDFS_SILENT;

        retry_after_failed_send(reply->body == exchange->call->download, webhdfs_fail_malformed, advice, err);
        return verdict;
    }
    if (reply->status / 100 == 2 || reply->status == TEMPORARY_REDIRECT)
        return WEBHDFS_ACCEPTED;
    return webhdfs_explain_refusal(reply->status, buffer_bytes(&refusal), exchange->token, err);
}

/* Takes the host and the query from a redirect. The path stays Serac's own. */
static bool accept_redirect(struct exchange *exchange, const struct client_endpoint *from,
                            const char *location, struct error *err)
{
    struct arena *arena = exchange->arena;
    const char *path = location ? strstr(location, WEBHDFS_PREFIX "/") : NULL;
    const char *query = path ? strchr(path, '?') : NULL;
    struct client_endpoint node;
    struct error ignored = {0};

    if (!query ||
        !client_endpoint_parse(arena, arena_strndup(arena, location, (size_t)(path - location)), &node,
                               &ignored) ||
        *node.path)
        return webhdfs_fail_malformed(err);

    /* Only the log and an administrator's storage check show the cluster's host names. */
    bool allowed = webhdfs_allows_data_node(exchange->hdfs, arena, &node);
    if (allowed && (text_equal(node.scheme, "https") || text_equal(from->scheme, "http"))) {
        exchange->data_node_url = arena_printf(arena, "%s%s%s", node.url, exchange->path, query);
        return true;
    }
    error_set_detail(err, "redirected to %s", node.url);
    return fail(err, ERR_UNAVAILABLE, "the name node redirected %s",
                allowed ? "from HTTPS to HTTP; check dfs.http.policy"
                        : "to a data node that 'data-nodes' does not allow");
}

static const char *name_node_url(const struct exchange *exchange, const struct client_endpoint *node)
{
    const struct webhdfs_call *call = exchange->call;
    const char *user = exchange->hdfs->user;
    struct buffer *url = buffer_in(exchange->arena);

    buffer_printf(url, "%s://%s%s?op=%s%s", node->scheme, node->authority, exchange->path, call->operation,
                  call->query ? call->query : "");
    if (call->upload.data)
        buffer_printf(url, "&overwrite=%s", exchange->overwrite ? "true" : "false");
    if (!call->with_ticket) {
        buffer_add(url, user ? "&user.name=" : "&delegation=");
        buffer_add_url_encoded(url, user ? user : exchange->token, "");
    }
    return buffer_text(url);
}

static enum webhdfs_verdict ask_name_node(struct exchange *exchange, const struct client_endpoint *node,
                                          struct deadline deadline, struct error *err)
{
    struct webhdfs_call *call = exchange->call;
    BUFFER_AUTO body = {.limit = MAX_RESULT_BYTES};
    struct client_header authorization = {"Authorization"};
    struct client_request request = {
        .url = name_node_url(exchange, node), .headers = &authorization, .header_count = call->with_ticket};
    struct client_reply reply = {.body = &body, .header_arena = moves_data(call) ? exchange->arena : NULL};

    if (call->with_ticket) {
        enum outcome signed_in = webhdfs_negotiate(exchange->hdfs, exchange->arena, node->host,
                                                   &authorization.value, deadline, err);
        if (signed_in != SUCCEEDED)
            return signed_in == MAY_PASS ? WEBHDFS_SILENT : WEBHDFS_REFUSED;
    }

    enum webhdfs_verdict verdict =
        send_to(exchange, request, &reply, "check that HDFS is up and that Serac can reach its 'name-nodes'",
                deadline, err);
    if (verdict != WEBHDFS_ACCEPTED)
        return verdict;
    if (moves_data(call) != (reply.status == TEMPORARY_REDIRECT))
        return refuse_malformed(err);
    if (moves_data(call))
        return accept_redirect(exchange, node, client_reply_header(&reply, "Location"), err)
                   ? WEBHDFS_ACCEPTED
                   : WEBHDFS_REFUSED;
    call->result = json_try_object(exchange->arena, buffer_bytes(&body));
    return call->result ? WEBHDFS_ACCEPTED : refuse_malformed(err);
}

static enum webhdfs_verdict visit_data_node(const struct exchange *exchange, struct deadline deadline,
                                            struct error *err)
{
    const struct webhdfs_call *call = exchange->call;
    BUFFER_AUTO unused = {.limit = STORAGE_MAX_REFUSAL_BYTES};
    struct client_header type = {"Content-Type", "application/octet-stream"};
    struct client_request request = {.url = exchange->data_node_url,
                                     .headers = &type,
                                     .header_count = !call->download,
                                     .body = call->upload};
    struct client_reply reply = {.body = call->download ? call->download : &unused};
    enum webhdfs_verdict verdict =
        send_to(exchange, request, &reply,
                "check that the data nodes are up and that Serac can reach their web ports", deadline, err);

    if (verdict != WEBHDFS_ACCEPTED || reply.status == (call->download ? 200 : CREATED))
        return verdict;
    error_set(err, ERR_UNAVAILABLE, "a data node's reply is not one of WebHDFS (status %ld)", reply.status);
    return WEBHDFS_REFUSED;
}

/*
 * An upload that was cut leaves a part of the file, which the next must overwrite. But a stalled data node
 * may act long after Serac gave up on it, and must never spoil a file that a later attempt wrote. So only an
 * attempt that has found the file there overwrites it, and if that one gets no answer, none follows.
 */
static enum webhdfs_verdict upload(struct exchange *exchange, struct deadline deadline, struct error *err)
{
    enum webhdfs_verdict verdict = visit_data_node(exchange, deadline, err);
    bool is_own_remnant = verdict == WEBHDFS_FILE_EXISTS && exchange->may_have_created;

    /* The file was deleted while it was written. To a client, "not found" would mean its table. */
    if (err->kind == ERR_NOT_FOUND)
        err->kind = ERR_UNAVAILABLE;
    if (exchange->overwrite && verdict == WEBHDFS_SILENT)
        return WEBHDFS_REFUSED;
    exchange->overwrite |= is_own_remnant;
    exchange->may_have_created = true;
    return is_own_remnant ? WEBHDFS_TRY_AGAIN : verdict;
}

/* How much it says of the cluster when a name node does not serve a call; 0 if it did serve it. */
static int weight_of(enum webhdfs_verdict verdict)
{
    switch (verdict) {
    case WEBHDFS_SILENT:
        return 1;
    case WEBHDFS_STANDBY:
        return 2;
    case WEBHDFS_TRY_AGAIN:
        return 3;
    default:
        return 0;
    }
}

/* Asks each in turn until one is active. One that says "try again" may be a standby that is starting. */
static enum webhdfs_verdict ask_name_nodes(struct exchange *exchange, struct deadline deadline,
                                           struct error *err)
{
    const struct webhdfs_storage *hdfs = exchange->hdfs;
    size_t first = *hdfs->first_to_ask;
    enum webhdfs_verdict so_far = WEBHDFS_SILENT;

    for (size_t i = 0; i < hdfs->name_node_count; i++) {
        size_t index = (first + i) % hdfs->name_node_count;
        struct error cause = {0};
        enum webhdfs_verdict verdict = ask_name_node(exchange, &hdfs->name_nodes[index], deadline, &cause);
        bool is_active = weight_of(verdict) == 0;

        /* A standby redirects uploads too. Only the data node then finds out. */
        if (verdict == WEBHDFS_ACCEPTED && moves_data(exchange->call)) {
            verdict = exchange->call->download ? visit_data_node(exchange, deadline, &cause)
                                               : upload(exchange, deadline, &cause);
            is_active = verdict != WEBHDFS_STANDBY;
        }

        /* Also when a hung node has used up the deadline: the next call must not begin with it. */
        *hdfs->first_to_ask = is_active ? index : (index + 1) % hdfs->name_node_count;
        if (is_active || weight_of(verdict) >= weight_of(so_far)) {
            so_far = verdict;
            *err = cause;
        }
        if (is_active || deadline_passed(deadline))
            break;
    }
    return so_far;
}

/* During a failover every name node that answers is a standby. */
static enum webhdfs_verdict ask_active_name_node(struct exchange *exchange, struct deadline deadline,
                                                 struct error *err)
{
    enum webhdfs_verdict verdict = ask_name_nodes(exchange, deadline, err);

    while (verdict == WEBHDFS_STANDBY && !deadline_passed(exchange->election_ends)) {
        deadline_back_off(exchange->election_ends, ELECTION_PAUSE_MS);
        verdict = ask_name_nodes(exchange, deadline, err);
    }
    return verdict;
}

static enum outcome attempt(void *context, struct deadline deadline, struct error *err)
{
    struct exchange *exchange = context;
    struct renewing *tokens = exchange->call->with_ticket ? NULL : exchange->hdfs->token;
    struct renewable token = {0};

    if (tokens && !renewing_get(tokens, exchange->arena, &token, deadline, err))
        return FAILED;
    exchange->token = json_string_value(token.value);

    enum webhdfs_verdict verdict = ask_active_name_node(exchange, deadline, err);
    if (verdict == WEBHDFS_ACCEPTED)
        return SUCCEEDED;
    if (verdict == WEBHDFS_STALE_TOKEN && tokens)
        renewing_distrust(tokens);
    return verdict == WEBHDFS_REFUSED || verdict == WEBHDFS_FILE_EXISTS ? FAILED : MAY_PASS;
}

bool webhdfs_call(const struct webhdfs_storage *hdfs, struct arena *arena, struct webhdfs_call *call,
                  struct deadline deadline, struct error *err)
{
    struct buffer *path = buffer_in(arena);

    buffer_add(path, WEBHDFS_PREFIX "/");
    buffer_add_url_encoded(path, call->path, "/");

    struct exchange exchange = {hdfs, arena, call, buffer_text(path),
                                deadline_in_ms(MIN(deadline_left_ms(deadline) / 2, MOST_ELECTION_MS))};
    return retry(attempt, &exchange, deadline, err);
}
