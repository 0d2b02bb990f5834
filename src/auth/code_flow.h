/*
 * Serac's part in a browser's sign-in by OIDC. It talks to the issuer for the console, which then needs
 * neither another origin in its policy nor CORS at the issuer. The console keeps the state and PKCE's
 * verifier.
 */
#pragma once

#include "auth/sign_in.h"

/* Where to send the browser, and as which client: a new object. */
MUST_CHECK json_t *code_flow_begin(struct sign_in *sign_in, struct arena *arena, const char *issuer_name,
                                   struct deadline deadline, struct error *err);

/* A code with its verifier and address, or else a refresh token. */
struct code_grant {
    const char *code;
    const char *verifier;
    const char *redirect_uri;
    const char *refresh_token;
};

/* A new object, with a token that Serac accepts. */
MUST_CHECK json_t *code_flow_redeem(struct sign_in *sign_in, struct arena *arena, const char *issuer_name,
                                    struct code_grant grant, struct deadline deadline, struct error *err);
