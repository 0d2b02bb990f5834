/* SHA-256 and HMAC-SHA-256. */
#pragma once

#include "base/buffer.h"

#define DIGEST_BYTES 32

struct digest {
    unsigned char bytes[DIGEST_BYTES];
};

struct digest_hex {
    char text[2 * DIGEST_BYTES + 1];
};

struct digest digest_sha256(struct bytes data);
struct digest digest_hmac(struct bytes key, struct bytes data);

/* In constant time. */
bool digest_equal(struct digest a, struct digest b);

/* In a time that tells nothing of where they differ. */
bool digest_texts_equal(const char *a, const char *b);

struct bytes digest_bytes(const struct digest *digest);

/* Lower case. */
struct digest_hex digest_to_hex(struct digest digest);

/* Bytes with their SHA-256, so that nobody further on need compute it again. */
struct hashed_bytes {
    struct bytes bytes; /* its data is never NULL */
    struct digest_hex sha256;
};

struct hashed_bytes digest_hashed(struct bytes data);
