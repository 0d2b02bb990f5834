/* Many small calls to a store, a few at a time, for stores that take no batches. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

typedef bool fan_out_call(const void *context, const char *item, struct deadline deadline, struct error *err);

/* One call for each item, on several threads. None starts after one has failed; the error is the first. */
MUST_CHECK bool fan_out(fan_out_call *call, const void *context, struct strings items,
                        struct deadline deadline, struct error *err);

typedef bool fan_out_step(void *context, size_t index, struct error *err);

/* The same for `count` numbered steps, on at most `threads` threads, the caller's among them. */
MUST_CHECK bool fan_out_numbered(fan_out_step *step, void *context, size_t count, size_t threads,
                                 struct error *err);
