/* Serac's own tokens: JWTs under `secret_key`. None is stored, so each request checks its principal. */
#pragma once

#include "auth/caller.h"
#include "auth/jwt.h"

/* Whether it claims to be one. */
bool token_is_ours(const char *text);

/* Needs a `secret_key`. `expires` is in seconds since the epoch. */
const char *token_issue(struct arena *arena, const struct settings *settings, const struct caller *caller,
                        int64_t expires);

/* The caller borrows from the token's claims. */
MUST_CHECK bool token_verify(struct arena *arena, const struct settings *settings, const struct jwt *jwt,
                             struct caller *caller, struct error *err);
