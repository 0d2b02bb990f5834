#pragma once

#include "base/error.h"

/* Gives up core dumps, which would hold secrets, and the right to gain privileges. For good. */
MUST_CHECK bool confine_process(struct error *err);
