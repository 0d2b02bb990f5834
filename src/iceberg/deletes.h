/* Matching delete files to the data files of a page. */
#pragma once

#include "base/clock.h"
#include "iceberg/task_page.h"

struct delete_matcher;

/* The matches live in the arena too. `payer` may be NULL. */
struct delete_matcher *delete_matcher_new(struct arena *arena, struct allowance *payer,
                                          struct task_page *page, struct deadline deadline);

/* Whether a delete manifest that the scan needs may apply to this page. */
bool delete_matcher_needs(const struct delete_matcher *matcher, const struct manifest_ref *ref);

/* ERR_TOO_LARGE if the page has too many deletes; a shorter one may not. ERR_OVERLOADED at the deadline. */
MUST_CHECK bool delete_matcher_add(struct delete_matcher *matcher, const struct manifest_ref *ref,
                                   const struct manifest *manifest, struct error *err);
