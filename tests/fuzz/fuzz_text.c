/*
 * The small readers: percent-encoding, Base64, UTF-8, JSON's size, times, endpoints, XML and Accept-Encoding.
 *
 * seeds: test_base_text.c test_base_json.c test_http_client.c test_compression.py
 * words: src/http/encoding.c
 */
#include <time.h>

#include "base/base64.h"
#include "base/random.h"
#include "http/encoding.h"
#include "stand_ins.h"
#include "storage/xml.h"

static bool same_bytes(struct bytes a, struct bytes b)
{
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static void check_percent_encoding(struct arena *arena, const char *text)
{
    struct buffer *encoded = buffer_in(arena);
    const char *decoded = text_url_decode(arena, text, true);

    REQUIRE(!decoded || strlen(decoded) <= strlen(text), "decoding lengthens a text");
    buffer_add_url_encoded(encoded, text, "");
    REQUIRE(text_has_only(buffer_text(encoded), "-._~%"), "not encoded: %s", buffer_text(encoded));
    REQUIRE(text_equal(text_url_decode(arena, buffer_text(encoded), true), text),
            "percent-encoding loses text");
}

static void check_base64(struct arena *arena, struct bytes data, const char *text)
{
    struct bytes back;

    REQUIRE(base64_decode(arena, base64_encode(arena, data), &back) && same_bytes(back, data) &&
                base64_decode(arena, base64_encode_standard(arena, data), &back) && same_bytes(back, data),
            "Base64 loses bytes");
    REQUIRE(!base64_decode(arena, text, &back) || (text_has_only(text, "+/-_=") && !back.data[back.length]),
            "'%s' passes for Base64", text);
}

static void check_json_string(struct arena *arena, const char *text)
{
    char *repaired = arena_strdup(arena, text);
    struct buffer *written = buffer_in(arena);

    text_repair_utf8(repaired);
    REQUIRE(text_is_utf8(text) == text_equal(repaired, text), "a repair changes UTF-8, or only that");
    buffer_add_json_string(written, repaired);
    REQUIRE(text_equal(json_string_value(fuzz_json(arena, buffer_bytes(written))), repaired),
            "%s is read back as another string", buffer_text(written));
}

static struct json_size size_of(json_t *json)
{
    struct json_size size = {0, 1};
    const char *name;
    json_t *inner;
    size_t index;
    json_auto_t *values = json_is_array(json) ? json_copy(json) : json_array();

    json_object_foreach (json, name, inner)
        json_array_append(values, inner);
    json_array_foreach (values, index, inner) {
        struct json_size below = size_of(inner);

        size.depth = below.depth > size.depth ? below.depth : size.depth;
        size.values += below.values;
    }
    size.depth += json_is_array(json) || json_is_object(json);
    return size;
}

/* The limits on depth and on memory rest on the measure, so it must never be too low. */
static bool check_json(struct arena *arena, struct bytes text)
{
    struct error err = {0};
    json_t *object = arena_json(arena, json_parse_object(text, &err));

    if (!fuzz_parsed(object, &err))
        return false;

    struct json_size measured = json_measure(text), real = size_of(object);
    REQUIRE(real.depth <= measured.depth && real.depth <= JSON_MAX_DEPTH &&
                real.values <= measured.values + 1,
            "JSON is larger than its measure");
    return true;
}

static bool check_time(struct arena *arena, const char *text)
{
    int64_t milliseconds, again;
    char written[40];
    struct tm utc;

    if (!clock_parse(text, &milliseconds) || milliseconds < 0 ||
        gmtime_r(&(time_t){milliseconds / 1000}, &utc)->tm_year > 9999 - 1900)
        return false;
    strftime(written, sizeof written, "%FT%T", &utc);
    REQUIRE(clock_parse(arena_printf(arena, "%s.%03dZ", written, (int)(milliseconds % 1000)), &again) &&
                again == milliseconds,
            "%s is not read back as %s", written, text);
    return true;
}

static bool check_endpoint(struct arena *arena, const char *text)
{
    struct client_endpoint endpoint, again;
    struct peer_request as_sent;
    struct error err = {0};

    if (!fuzz_parsed(client_endpoint_parse(arena, text, &endpoint, &err), &err))
        return false;
    REQUIRE(!text_is_utf8(text) || text_is_utf8(endpoint.url), "the endpoint %s is no longer UTF-8", text);
    REQUIRE(client_endpoint_parse(arena, endpoint.url, &again, &err) && text_equal(again.url, endpoint.url),
            "the endpoint %s is no fixed point: %s", endpoint.url, err.message);
    REQUIRE(peer_request_read(arena, arena_printf(arena, "%s/x", endpoint.url), &as_sent) &&
                text_equal(as_sent.host, endpoint.host),
            "a request to %s would not go to %s", endpoint.url, endpoint.host);
    return true;
}

static void check_xml(struct arena *arena, struct bytes data, const char *text)
{
    struct buffer *document = buffer_in(arena);

    REQUIRE(!xml_parse(arena, data) || memchr(data.data, '<', data.length), "XML without an element");
    if (!xml_can_hold(text))
        return;
    buffer_add(document, "<a><b>");
    xml_add_escaped(document, text);
    buffer_add(document, "</b></a>");
    REQUIRE(text_equal(xml_text(xml_parse(arena, buffer_bytes(document)), "b"), text),
            "%s is read back as another text", buffer_text(document));
}

FUZZ_TARGET(text)
{
    const char *text = arena_strndup(arena, input.whole.data, input.whole.length);
    enum encoding encoding = encoding_choose(arena, text);
    struct uuid uuid;

    REQUIRE(!encoding || strcasestr(text, encoding_name(encoding)), "an encoding that was not offered");
    REQUIRE(!uuid_from_text(text, &uuid) || text_equal_ignoring_case(uuid.text, text), "another UUID");
    check_percent_encoding(arena, text);
    check_base64(arena, input.whole, text);
    check_json_string(arena, text);
    check_xml(arena, input.whole, text);
    return check_json(arena, input.whole) || check_time(arena, text) || check_endpoint(arena, text);
}
