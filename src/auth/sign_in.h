/* Who a bearer token stands for. Whether that principal is still in good standing is for rights_attach. */
#pragma once

#include "auth/caller.h"

struct sign_in;

/* Contacts nobody. The settings, which have passed issuers_check, must outlive it. */
struct sign_in *sign_in_new(const struct settings *settings);
void sign_in_free(struct sign_in *sign_in);

/* Sets its cache's metrics. */
void sign_in_measure(struct sign_in *sign_in);

/* NULL if no issuer has that name. */
const struct provider *sign_in_provider(const struct sign_in *sign_in, const char *name);

/* What follows the scheme in an Authorization header, which may be NULL; NULL for another scheme. */
const char *sign_in_credentials(const char *authorization, const char *scheme);

/* The caller lives until the arena is freed. */
MUST_CHECK bool sign_in_verify(struct sign_in *sign_in, struct arena *arena, const char *token,
                               struct caller *caller, struct error *err);
