/* Requests to an issuer's own servers. */
#pragma once

#include <jansson.h>

#include "base/settings.h"
#include "http/client.h"

struct provider {
    const struct issuer_settings *settings;
    struct client *client;
};

bool provider_is_kubernetes(const struct issuer_settings *settings);

/* Keys must not travel in the clear: only HTTPS will do, or a loopback address. */
MUST_CHECK bool provider_check_url(const char *url, struct error *err);

/* Its JSON Web Key Set, in the arena. Failures are ERR_UNAVAILABLE. */
MUST_CHECK json_t *provider_fetch_keys(const struct provider *provider, struct arena *arena,
                                       struct deadline deadline, struct error *err);

/* An address from its discovery document, such as "authorization_endpoint". */
MUST_CHECK const char *provider_endpoint(const struct provider *provider, struct arena *arena,
                                         const char *field, struct deadline deadline, struct error *err);

/* Its token endpoint's reply to a form, in the arena. A refusal is ERR_UNAUTHENTICATED. */
MUST_CHECK json_t *provider_ask_tokens(const struct provider *provider, struct arena *arena, const char *form,
                                       struct deadline deadline, struct error *err);

/* Asks Kubernetes whether a token's service account and pod still exist. */
MUST_CHECK bool provider_review_token(const struct provider *provider, const char *token,
                                      struct deadline deadline, struct error *err);
