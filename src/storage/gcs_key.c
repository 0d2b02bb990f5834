/* A service account's key file, and the assertions that it signs (RFC 7523). */
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/base64.h"
#include "base/memory.h"
#include "storage/fields.h"
#include "storage/gcs.h"

#define MAX_FILE_BYTES 16384
#define ASSERTION_SECONDS 3600

/* The audience stays the same wherever the key's `token_uri` points, as in Google's SDKs. */
#define AUDIENCE "https://oauth2.googleapis.com/token"

static void release_private_key(void *key)
{
    EVP_PKEY_free(key);
}

static bool read_private_key(struct arena *arena, const char *pem, struct gcs_key *key, struct error *err)
{
    BIO *input = memory_require(BIO_new_mem_buf(pem ? pem : "", -1));

    /* Without a pass phrase, OpenSSL would ask the terminal for that of an encrypted key. */
    key->private_key = PEM_read_bio_PrivateKey(input, NULL, NULL, (char[]){""});
    arena_defer(arena, release_private_key, key->private_key);
    BIO_free(input);
    ERR_clear_error();
    return (key->private_key && EVP_PKEY_is_a(key->private_key, "RSA")) ||
           fail(err, ERR_BAD_REQUEST,
                "its 'private_key' must be an unencrypted RSA key in PEM, with its line breaks");
}

static bool read_key(struct arena *arena, const json_t *file, struct gcs_key *key, struct error *err)
{
    const char *universe = field_text(file, "universe_domain");

    if (!json_is_object(file))
        return fail(
            err, ERR_BAD_REQUEST,
            "it must be the key file's JSON, as an object or a string of at most %d bytes: not a path, "
            "Base64 or PEM",
            MAX_FILE_BYTES);
    /* The other types name files to read and addresses to send them to. */
    if (!text_equal(field_text(file, "type"), "service_account"))
        return fail(err, ERR_BAD_REQUEST, "its 'type' must be service_account");
    if (universe && !text_equal(universe, "googleapis.com"))
        return fail(err, ERR_BAD_REQUEST, "its 'universe_domain' must be googleapis.com");
    if (!storage_field_text(arena, file, "client_email", &key->account, err) ||
        !storage_field_text(arena, file, "private_key_id", &key->id, err) ||
        !storage_field_text(arena, file, "project_id", &key->project, err) ||
        !storage_field_endpoint(arena, file, "token_uri", &key->token_endpoint, err))
        return false;
    if (!key->account || !key->token_endpoint.url)
        return fail(err, ERR_BAD_REQUEST, "it has no '%s'", key->account ? "token_uri" : "client_email");
    return read_private_key(arena, field_text(file, "private_key"), key, err);
}

const struct gcs_key *gcs_key_read(struct arena *arena, const json_t *file, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct gcs_key *key = arena_alloc(arena, sizeof *key);

    if (json_is_string(file) && json_string_length(file) <= MAX_FILE_BYTES)
        file = json_try_object(scratch, bytes_of(json_string_value(file)));
    return read_key(arena, file, key, err) ? key : NULL;
}

static const char *encode_part(struct arena *arena, json_t *part)
{
    return base64_encode(arena, bytes_of(json_text(arena, arena_json(arena, memory_require(part)))));
}

const char *gcs_key_assertion(const struct gcs_key *key, struct arena *arena, struct error *err)
{
    json_int_t now = clock_now_ms() / 1000;
    json_t *header = json_pack("{s:s, s:s, s:s*}", "typ", "JWT", "alg", "RS256", "kid", key->id);
    json_t *claims = json_pack("{s:s, s:s, s:s, s:I, s:I}", "iss", key->account, "aud", AUDIENCE, "scope",
                               GCS_SCOPE, "iat", now, "exp", now + ASSERTION_SECONDS);
    const char *content =
        arena_printf(arena, "%s.%s", encode_part(arena, header), encode_part(arena, claims));
    size_t length = (size_t)EVP_PKEY_get_size(key->private_key);
    unsigned char *signature = arena_alloc(arena, length);
    EVP_MD_CTX *signer = memory_require(EVP_MD_CTX_new());
    bool is_signed =
        EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key->private_key) == 1 &&
        EVP_DigestSign(signer, signature, &length, (const unsigned char *)content, strlen(content)) == 1;

    EVP_MD_CTX_free(signer);
    ERR_clear_error();
    if (is_signed)
        return arena_printf(arena, "%s.%s", content,
                            base64_encode(arena, (struct bytes){(char *)signature, length}));
    error_set(err, ERR_UNAVAILABLE, "the key in 'service-account-key' cannot sign; make a new one");
    return NULL;
}
