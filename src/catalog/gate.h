/* The one check that every location passes before a file is written there or a credential reaches it. */
#pragma once

#include "catalog/proposal.h"

#define TABLE_LOCATION_MAX_BYTES 768
#define TABLE_MAX_LOCATIONS 16

/* Works out which locations the proposal's next version needs, and whether the caller may have them. */
MUST_CHECK bool gate_pass(struct call *call, struct proposal *proposal, struct error *err);

/* Fails if one proposal of a transaction claims what overlaps the locations of another. */
MUST_CHECK bool gate_check_apart(const struct proposal *proposals, size_t count, struct error *err);

/* Before a file that is to be registered is read. */
MUST_CHECK bool gate_allow_reading(struct call *call, const struct proposal *proposal, const char *file,
                                   struct error *err);

/* After the gate: a registered file that lies outside the table's locations must be nobody's. */
MUST_CHECK bool gate_check_file(struct call *call, const struct proposal *proposal, const char *file,
                                struct error *err);
