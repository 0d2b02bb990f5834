#include "stand_ins.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "storage/fan_out.h"

#define CALL_MS 250

STAND_IN(clock_now_ms);
STAND_IN(clock_monotonic_us);
STAND_IN(deadline_in_ms);
STAND_IN(deadline_left_ms);
STAND_IN(deadline_passed);
STAND_IN(deadline_back_off);
STAND_IN(client_send);
STAND_IN(fan_out);
STAND_IN(file_read_lines);
STAND_IN(file_read_text);
STAND_IN(log_write);

struct stand_ins stand_ins;

static int64_t now_ms;
static struct strings own_files;

void stand_ins_reset(void)
{
    stand_ins = (struct stand_ins){0};
    own_files = (struct strings){0};
    now_ms = START_MS;
}

int64_t __wrap_clock_now_ms(void)
{
    return now_ms;
}

int64_t __wrap_clock_monotonic_us(void)
{
    return now_ms * 1000;
}

struct deadline __wrap_deadline_in_ms(int64_t milliseconds)
{
    return (struct deadline){(now_ms + milliseconds) * 1000};
}

int __wrap_deadline_left_ms(struct deadline deadline)
{
    return (int)MAX(deadline.monotonic_us / 1000 - now_ms, 0);
}

bool __wrap_deadline_passed(struct deadline deadline)
{
    return deadline_left_ms(deadline) == 0;
}

void __wrap_deadline_back_off(struct deadline deadline, int most_ms)
{
    now_ms += MIN(most_ms, deadline_left_ms(deadline));
}

/* In order, so that an input always means the same. */
bool __wrap_fan_out(fan_out_call *call, const void *context, struct strings items, struct deadline deadline,
                    struct error *err)
{
    for (size_t i = 0; i < items.count; i++)
        if (!call(context, items.items[i], deadline, err))
            return false;
    return true;
}

static void close_file(void *descriptor)
{
    close(*(int *)descriptor);
}

const char *stand_in_file(struct arena *arena, struct bytes content)
{
    int *descriptor = arena_alloc(arena, sizeof *descriptor);

    *descriptor = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(write(*descriptor, content.data, content.length) == (ssize_t)content.length, "no file: %m");
    arena_defer(arena, close_file, descriptor);
    strings_add(arena, &own_files, arena_printf(arena, "/proc/self/fd/%d", *descriptor));
    return own_files.items[own_files.count - 1];
}

static const char *own_file_for(const char *path, struct error *err)
{
    const char *own = strings_contain(own_files, path) ? path : stand_ins.file ? stand_ins.file(path) : NULL;

    if (!own)
        error_set(err, ERR_BAD_REQUEST, "Cannot open %s: No such file or directory", path);
    return own;
}

char *__wrap_file_read_lines(struct arena *arena, const char *path, struct error *err)
{
    path = own_file_for(path, err);
    return path ? __real_file_read_lines(arena, path, err) : NULL;
}

char *__wrap_file_read_text(struct arena *arena, const char *path, struct error *err)
{
    path = own_file_for(path, err);
    return path ? __real_file_read_text(arena, path, err) : NULL;
}

/* Whatever is logged is one line of JSON. */
void __wrap_log_write(enum log_level level, const char *message, const struct log_field *fields)
{
    ARENA_AUTO *arena = arena_new();
    FILE *real = stderr;
    char *line;
    size_t length;

    log_use_json(true);
    stderr = open_memstream(&line, &length);
    __real_log_write(level, message, fields);
    fclose(stderr);
    stderr = real;

    REQUIRE(strchr(line, '\n') == line + length - 1 && json_is_object(fuzz_json(arena, bytes_of(line))),
            "not one line of JSON in the log: %s", line);
    REQUIRE(!stand_ins.secret || !strstr(line, stand_ins.secret), "a secret in the log: %s", line);
    free(line);
}

static struct client_header header_in(struct arena *arena, const char *line)
{
    char *name = arena_strndup(arena, line, strcspn(line, "\r\n"));
    char *colon = strchr(name, ':');

    if (!colon)
        return (struct client_header){"", ""};
    *colon = '\0';
    return (struct client_header){name, text_trim(colon + 1)};
}

const char *head_value(struct arena *arena, const char *head, const char *name)
{
    for (const char *line = head; (line = strchr(line, '\n'));)
        if (strncasecmp(++line, name, strlen(name)) == 0 && line[strlen(name)] == ':')
            return header_in(arena, line).value;
    return NULL;
}

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;

    curl_url_get(url, part, &text, 0);
    arena_defer(arena, curl_free, text);
    return text ? text : "";
}

bool peer_request_read(struct arena *arena, const char *url, struct peer_request *request)
{
    CURLU *parsed = curl_url();
    bool valid = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;

    request->scheme = url_part(arena, parsed, CURLUPART_SCHEME);
    request->host = text_lower(arena, url_part(arena, parsed, CURLUPART_HOST));
    request->path = text_url_decode(arena, url_part(arena, parsed, CURLUPART_PATH), false) ?: "";
    curl_url_cleanup(parsed);
    return valid;
}

static struct peer_reply next_in_script(void)
{
    struct peer_reply reply = {stand_ins.script.count ? input_part(stand_ins.script, 0).data : "HTTP/1.1 418",
                               input_part(stand_ins.script, 1)};

    stand_ins.script = input_from(stand_ins.script, 2);
    stand_ins.last_body = reply.body;
    return reply;
}

static void keep_headers(const char *head, struct client_reply *reply)
{
    struct strings lines = text_split(reply->header_arena, head, '\n');

    reply->headers = arena_array(reply->header_arena, struct client_header, lines.count);
    for (size_t i = 1; i < lines.count; i++)
        reply->headers[reply->header_count++] = header_in(reply->header_arena, lines.items[i]);
}

static bool deliver(struct peer_reply answer, struct client_reply *reply, struct error *err)
{
    long status = strtol(strchrnul(answer.head, ' '), NULL, 10);

    if (status < 200 || status > 999)
        return fail(err, ERR_UNAVAILABLE, "the connection failed");
    stand_ins.last_status = reply->status = status;
    if (reply->header_arena)
        keep_headers(answer.head, reply);

    if (status / 100 != 2) {
        if (reply->error_body)
            buffer_append(reply->error_body, answer.body.data, answer.body.length);
        return true;
    }
    buffer_append(reply->body, answer.body.data, answer.body.length);
    return !reply->body->overflowed || fail(err, ERR_TOO_LARGE, "the reply is larger than allowed");
}

bool __wrap_client_send(struct client *client UNUSED, const struct client_request *request,
                        struct client_reply *reply, struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct peer_request seen = {request};

    stand_ins.last_status = reply->status = 0;
    reply->header_count = 0;
    buffer_clear(reply->body);
    if (reply->error_body)
        buffer_clear(reply->error_body);
    for (size_t i = 0; i < request->header_count; i++)
        REQUIRE(!text_has_control(request->headers[i].value), "a control character in the header %s",
                request->headers[i].name);
    if (deadline_passed(deadline))
        return fail(err, ERR_OVERLOADED, "no time was left to send the request");
    now_ms += CALL_MS;
    if (!peer_request_read(arena, request->url, &seen))
        return fail(err, ERR_UNAVAILABLE, "the connection failed (a malformed URL)");

    struct peer_reply answer = stand_ins.peer ? stand_ins.peer(arena, &seen) : (struct peer_reply){0};
    return deliver(answer.head ? answer : next_in_script(), reply, err);
}
