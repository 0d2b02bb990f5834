#include "base/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

/* Fetched once: EVP_sha256() looks the algorithm up under a lock on every use. */
static EVP_MD *sha256;
static pthread_once_t sha256_once = PTHREAD_ONCE_INIT;

static void fetch_sha256(void)
{
    sha256 = memory_require(EVP_MD_fetch(NULL, "SHA256", NULL));
}

struct digest digest_sha256(struct bytes data)
{
    struct digest digest;

    pthread_once(&sha256_once, fetch_sha256);
    if (!EVP_Digest(data.data, data.length, digest.bytes, NULL, sha256, NULL))
        abort();
    return digest;
}

struct digest digest_hmac(struct bytes key, struct bytes data)
{
    struct digest digest;

    memory_require(HMAC(EVP_sha256(), key.data, (int)key.length, (const unsigned char *)data.data,
                        data.length, digest.bytes, NULL));
    return digest;
}

bool digest_equal(struct digest a, struct digest b)
{
    return CRYPTO_memcmp(a.bytes, b.bytes, DIGEST_BYTES) == 0;
}

bool digest_texts_equal(const char *a, const char *b)
{
    return digest_equal(digest_sha256(bytes_of(a)), digest_sha256(bytes_of(b)));
}

struct bytes digest_bytes(const struct digest *digest)
{
    return (struct bytes){(const char *)digest->bytes, DIGEST_BYTES};
}

struct digest_hex digest_to_hex(struct digest digest)
{
    static const char digits[] = "0123456789abcdef";
    struct digest_hex hex = {{0}};

    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        hex.text[2 * i] = digits[digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[digest.bytes[i] & 15];
    }
    return hex;
}

struct hashed_bytes digest_hashed(struct bytes data)
{
    return (struct hashed_bytes){data.data ? data : bytes_of(""), digest_to_hex(digest_sha256(data))};
}
