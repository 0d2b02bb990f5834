#include "base/base64.h"
#include "base/seal.h"
#include "checks.h"

START_TEST(a_secret_opens_only_with_its_key_and_in_its_place)
{
    const char *sealed = seal(test_arena(), "key", "place", "sécret");

    ck_assert_pstr_eq(unseal(test_arena(), "key", "place", sealed), "sécret");
    ck_assert_ptr_null(unseal(test_arena(), "other", "place", sealed));
    ck_assert_ptr_null(unseal(test_arena(), "key", "other", sealed));
    ck_assert_str_ne(sealed, seal(test_arena(), "key", "place", "sécret"));
    ck_assert_pstr_eq(unseal(test_arena(), "key", "", seal(test_arena(), "key", "", "")), "");
}

START_TEST(any_changed_or_missing_byte_is_noticed)
{
    struct bytes data;

    ck_assert(base64_decode(test_arena(), seal(test_arena(), "key", "place", "secret"), &data));
    for (size_t i = 0; i < data.length; i++) {
        char *copy = arena_strndup(test_arena(), data.data, data.length);

        copy[i] ^= 1;
        const char *changed = base64_encode(test_arena(), (struct bytes){copy, data.length});
        const char *cut = base64_encode(test_arena(), (struct bytes){data.data, i});
        ck_assert_ptr_null(unseal(test_arena(), "key", "place", changed));
        ck_assert_ptr_null(unseal(test_arena(), "key", "place", cut));
    }
}

START_TEST(another_spelling_of_the_same_bytes_is_refused)
{
    const char *sealed = seal(test_arena(), "key", "place", "secret");
    char *spare_bits_set = TEXT("%s", sealed);

    spare_bits_set[strlen(sealed) - 1]++;
    ck_assert_ptr_null(unseal(test_arena(), "key", "place", spare_bits_set));
    ck_assert_ptr_null(unseal(test_arena(), "key", "place", TEXT("%s=", sealed)));
}

START_TEST(each_purpose_has_its_own_key)
{
    ck_assert(digest_equal(seal_derive_key("key", "a"), seal_derive_key("key", "a")));
    ck_assert(!digest_equal(seal_derive_key("key", "a"), seal_derive_key("key", "b")));
}

UNIT_MAIN("seal", a_secret_opens_only_with_its_key_and_in_its_place, any_changed_or_missing_byte_is_noticed,
          another_spelling_of_the_same_bytes_is_refused, each_purpose_has_its_own_key)
