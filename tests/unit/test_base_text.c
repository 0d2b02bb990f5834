/* Text, buffers, base64 and gzip. */
#include "base/base64.h"
#include "base/gzip.h"
#include "checks.h"

static const char *joined(struct strings parts)
{
    return text_join(test_arena(), parts, "|");
}

START_TEST(an_integer_is_the_whole_text_and_in_range)
{
    const struct strings bad = STRINGS("", " 1", "1 ", "1.0", "0x1", "-", "9223372036854775808");
    int64_t value;

    for (size_t i = 0; i < bad.count; i++)
        ck_assert_msg(!text_to_int64(bad.items[i], INT64_MIN, INT64_MAX, &value), "%s", bad.items[i]);
    ck_assert(!text_to_int64("11", 0, 10, &value) && !text_to_int64("-1", 0, 10, &value));
    ck_assert(text_to_int64("010", 0, 10, &value) && value == 10);
    ck_assert(text_to_int64("-9223372036854775808", INT64_MIN, 0, &value) && value == INT64_MIN);
}

START_TEST(splitting_keeps_empty_parts_and_lists_drop_them)
{
    ck_assert_str_eq(joined(text_split(test_arena(), "/a//b/", '/')), "|a||b|");
    ck_assert_uint_eq(text_split(test_arena(), "", '/').count, 0);
    ck_assert_str_eq(joined(text_split_list(test_arena(), " a b ,,\tc\r\n, ")), "a b|c");
    ck_assert_str_eq(text_trim(TEXT(" \r\n")), "");
    ck_assert(!text_equal(NULL, NULL) && !text_ends_with("a", "ba") && text_starts_with("a", ""));
}

START_TEST(percent_encoding_is_undone_once)
{
    const struct strings bad = STRINGS("%", "%4", "%4g", "a%00");
    BUFFER_AUTO encoded = {0};

    buffer_add_url_encoded(&encoded, "a/ +%41~é", "/");
    ck_assert_str_eq(buffer_text(&encoded), "a/%20%2B%2541~%C3%A9");
    ck_assert_pstr_eq(text_url_decode(test_arena(), buffer_text(&encoded), true), "a/ +%41~é");
    ck_assert_pstr_eq(text_url_decode(test_arena(), "+%2f", false), "+/");
    ck_assert_pstr_eq(text_url_decode(test_arena(), "+%2f", true), " /");
    for (size_t i = 0; i < bad.count; i++)
        ck_assert_ptr_null(text_url_decode(test_arena(), bad.items[i], false));
}

START_TEST(bad_utf8_is_found_and_repaired)
{
    static const char *const cases[][2] = {
        {"é\xC3", "é?"}, {"\xC0\xAF🧊", "??🧊"}, {"\xED\xA0\x80", "???"}, {"\xE6z日", "?z日"}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = TEXT("%s", cases[i][0]);

        ck_assert(!text_is_utf8(text));
        text_repair_utf8(text);
        ck_assert_str_eq(text, cases[i][1]);
    }
    error_set(ERR, ERR_BAD_REQUEST, "%s", repeated("é", 1000));
    ck_assert(text_is_utf8(last_error.message));
}

START_TEST(a_buffer_holds_exactly_its_limit_and_remembers_an_overflow)
{
    BUFFER_AUTO buffer = {.limit = 1000};

    for (int i = 0; i < 250; i++)
        buffer_printf(&buffer, "%04d", i);
    ck_assert(!buffer.overflowed && strlen(buffer_text(&buffer)) == 1000);
    buffer_add(&buffer, "x");
    ck_assert(buffer.overflowed && buffer.length == 1000);

    buffer_clear(&buffer);
    buffer_add(&buffer, "a");
    ck_assert(!buffer_reserve(&buffer, SIZE_MAX));
    buffer_add(&buffer, "b");
    ck_assert_str_eq(buffer_text(&buffer), "a");
}

START_TEST(a_json_string_is_escaped)
{
    BUFFER_AUTO buffer = {0};

    buffer_add_json_string(&buffer, "\"\\\n\x01é");
    ck_assert_str_eq(buffer_text(&buffer), "\"\\\"\\\\\\n\\u0001é\"");
}

START_TEST(base64_reads_both_alphabets)
{
    const struct strings good = STRINGS("-_8", "+/8="), bad = STRINGS("a", "a b=", "ab=c", "ab*d");
    struct bytes data;

    ck_assert_str_eq(base64_encode(test_arena(), bytes_of("\xFB\xFF")), "-_8");
    for (size_t i = 0; i < good.count; i++)
        ck_assert(base64_decode(test_arena(), good.items[i], &data) && text_equal(data.data, "\xFB\xFF"));
    for (size_t i = 0; i < bad.count; i++)
        ck_assert_msg(!base64_decode(test_arena(), bad.items[i], &data), "%s", bad.items[i]);
}

START_TEST(gzip_comes_back_within_a_limit_and_damage_is_noticed)
{
    struct bytes text = bytes_of(repeated("snapshot ", 10000));
    BUFFER_AUTO packed = {0};
    BUFFER_AUTO plain = {.limit = text.length};
    BUFFER_AUTO small = {.limit = text.length - 1};

    gzip_compress(text, &packed);
    ck_assert(gzip_has_magic(buffer_bytes(&packed)) && !gzip_has_magic(text));
    assert_ok(gzip_expand(buffer_bytes(&packed), &plain, ERR));
    ck_assert(text_equal(buffer_text(&plain), text.data));
    assert_fails(gzip_expand(buffer_bytes(&packed), &small, ERR), ERR_TOO_LARGE, "expands");

    buffer_clear(&plain);
    assert_fails(gzip_expand((struct bytes){packed.data, packed.length - 1}, &plain, ERR), ERR_BAD_REQUEST,
                 "cut short");
    buffer_clear(&plain);
    packed.data[packed.length - 5] ^= 1;
    assert_fails(gzip_expand(buffer_bytes(&packed), &plain, ERR), ERR_BAD_REQUEST, "damaged");
}

START_TEST(only_a_short_word_is_plain)
{
    const char *others[] = {NULL, "", "two words", "line\nbreak", "<b>", repeated("a", 65)};

    ck_assert_pstr_eq(text_if_word("KMS.Not_Found-1"), "KMS.Not_Found-1");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_ptr_null(text_if_word(others[i]));
}

UNIT_MAIN("text", an_integer_is_the_whole_text_and_in_range, splitting_keeps_empty_parts_and_lists_drop_them,
          percent_encoding_is_undone_once, bad_utf8_is_found_and_repaired,
          a_buffer_holds_exactly_its_limit_and_remembers_an_overflow, a_json_string_is_escaped,
          base64_reads_both_alphabets, gzip_comes_back_within_a_limit_and_damage_is_noticed,
          only_a_short_word_is_plain)
