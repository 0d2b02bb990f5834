/* The part of the location gate that decides who may have the files that already lie somewhere. */
#pragma once

#include "catalog/proposal.h"

/* A holder is a table that has a location which the caller wants. */
bool holder_is_own_reservation(const struct call *call, const struct place *holder);
bool holder_is_managed(const struct call *call, const struct place *holder);

/* Whether the caller could reach the holder's files anyway, and is giving the holder up. */
bool holder_hands_over(const struct call *call, const struct proposal *proposal, const struct place *holder);

MUST_CHECK bool adoption_require(struct call *call, const struct proposal *proposal, const char *location,
                                 struct error *err);

/* Lists a claimed location. If a stranger's files lie there the table is adopted, or the claim refused. */
MUST_CHECK bool adoption_check(struct call *call, struct proposal *proposal, const char *location,
                               struct error *err);
