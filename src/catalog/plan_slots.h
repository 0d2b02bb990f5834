/*
 * Limits how many requests read manifests at once, so that they leave room for loads and commits. As in
 * admission, one warehouse cannot take every slot.
 */
#pragma once

#include "catalog/catalog.h"

struct plan_slots *plan_slots_new(const struct settings *settings);
void plan_slots_free(struct plan_slots *slots);

/* Takes a slot until `holder` is freed. Waits for one, unless many are waiting; then it is ERR_OVERLOADED. */
MUST_CHECK bool plan_slot_take(struct call *call, const struct place *place, struct arena *holder,
                               struct error *err);
