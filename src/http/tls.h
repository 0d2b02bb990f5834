/* The API listener's certificate. One for the process, because the library's callback has no context. */
#pragma once

#include <gnutls/abstract.h>

#include "base/error.h"

/* Checks that the two PEM files are a pair. The paths must outlive every connection. */
MUST_CHECK bool tls_load(const char *certificate_file, const char *key_file, struct error *err);

/* For a handshake. It reads the files again, and keeps the last good pair while they are being replaced. */
gnutls_certificate_retrieve_function3 tls_present_certificate;
