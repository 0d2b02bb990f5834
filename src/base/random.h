/* Unpredictable bytes and identifiers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

/* Lower case with hyphens. Empty text means none. */
struct uuid {
    char text[37];
};

void random_fill(void *bytes, size_t length);

/* 256 bits, in characters that are safe in a URL. */
const char *random_secret(struct arena *arena);

struct uuid uuid_random(void);

/* The text of a random UUID. */
const char *uuid_new(struct arena *arena);

/* Accepts either letter case. `uuid` may be NULL. */
bool uuid_from_text(const char *text, struct uuid *uuid);
