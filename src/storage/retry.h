/* Trying a call to a store again after a passing fault. Only for calls that can safely be repeated. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

enum outcome {
    SUCCEEDED,
    FAILED,
    MAY_PASS
};

typedef enum outcome retry_attempt(void *context, struct deadline deadline, struct error *err);

/* Up to four attempts, with random and growing waits between them. The error is the last attempt's. */
MUST_CHECK bool retry(retry_attempt *attempt, void *context, struct deadline deadline, struct error *err);

/* After client_send has failed: adds what to check to its account of why no reply came. */
enum outcome retry_after_silence(const char *advice, struct error *err);

/* The same, or the reply was too large: for a file if the call `downloads` one, else to be the store's. */
enum outcome retry_after_failed_send(bool downloads, bool (*fail_malformed)(struct error *err),
                                     const char *advice, struct error *err);
