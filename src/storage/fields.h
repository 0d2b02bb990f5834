/*
 * Readers for the fields of a warehouse's `storage` object. Values are copied to the arena, an absent field
 * leaves its value alone, and no message repeats a value.
 */
#pragma once

#include "base/json.h"
#include "http/client.h"

/* One line, without spaces at its ends. */
MUST_CHECK bool storage_field_text(struct arena *arena, const json_t *settings, const char *name,
                                   const char **value, struct error *err);

MUST_CHECK bool storage_field_endpoint(struct arena *arena, const json_t *settings, const char *name,
                                       struct client_endpoint *endpoint, struct error *err);

/* `ca-certificate`: one or more certificates in PEM, for a client_request's `ca_pem`. */
MUST_CHECK bool storage_field_ca_certificate(struct arena *arena, const json_t *settings, const char **pem,
                                             struct error *err);

/* `credential-lifetime-seconds` and `advertised-lifetime-seconds`, or their defaults. */
MUST_CHECK bool storage_field_lifetimes(const json_t *settings, int64_t *lifetime_seconds,
                                        int64_t *advertised_seconds, struct error *err);

/* One of the platform's environment variables; NULL if it is unset or empty. */
const char *storage_variable(struct arena *arena, const char *name);

/* An address from the server's own setting or variable of that name. NULL text leaves `endpoint` alone. */
MUST_CHECK bool storage_server_endpoint(struct arena *arena, const char *name, const char *text,
                                        struct client_endpoint *endpoint, struct error *err);
