#include "base/seal.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "base/base64.h"
#include "base/memory.h"
#include "base/random.h"

/* A sealed text is the base64 of this header and the ciphertext. */
struct header {
    unsigned char format;
    unsigned char nonce[12];
    unsigned char tag[16];
};

#define FORMAT 1

struct digest seal_derive_key(const char *secret_key, const char *purpose)
{
    return digest_hmac(bytes_of(secret_key), bytes_of(purpose));
}

static bool run_cipher(bool encrypt, const char *secret_key, const char *context, struct header *header,
                       struct bytes in, char *out)
{
    struct digest key = seal_derive_key(secret_key, "serac stored secrets");
    EVP_CIPHER_CTX *cipher = memory_require(EVP_CIPHER_CTX_new());
    int length;
    bool ok =
        EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key.bytes, header->nonce, encrypt) &&
        EVP_CipherUpdate(cipher, NULL, &length, (const unsigned char *)context, (int)strlen(context)) &&
        EVP_CipherUpdate(cipher, (unsigned char *)out, &length, (const unsigned char *)in.data,
                         (int)in.length) &&
        (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, sizeof header->tag, header->tag)) &&
        EVP_CipherFinal_ex(cipher, (unsigned char *)out + length, &length) > 0 &&
        (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, sizeof header->tag, header->tag));

    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

const char *seal(struct arena *arena, const char *secret_key, const char *context, const char *plain)
{
    size_t length = sizeof(struct header) + strlen(plain);
    struct header *header = arena_alloc(arena, length);

    header->format = FORMAT;
    random_fill(header->nonce, sizeof header->nonce);
    if (!run_cipher(true, secret_key, context, header, bytes_of(plain), (char *)(header + 1)))
        abort();
    return base64_encode(arena, (struct bytes){(char *)header, length});
}

const char *unseal(struct arena *arena, const char *secret_key, const char *context, const char *sealed)
{
    struct header header;
    struct bytes data;

    /* Base64 has other spellings of the same bytes, and none of them was issued. */
    if (!base64_decode(arena, sealed, &data) || data.length < sizeof header ||
        strcmp(base64_encode(arena, data), sealed) != 0)
        return NULL;
    memcpy(&header, data.data, sizeof header);

    struct bytes ciphertext = {data.data + sizeof header, data.length - sizeof header};
    char *plain = arena_alloc(arena, ciphertext.length + 1);
    return header.format == FORMAT && run_cipher(false, secret_key, context, &header, ciphertext, plain)
               ? plain
               : NULL;
}
