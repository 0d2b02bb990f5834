/* Locations are compared by name, so a directory must have only one among the file roots. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Fails if a symbolic link makes `root`, one of the canonical `roots`, a second name for part of another. */
MUST_CHECK bool file_root_check(struct strings roots, const char *root, struct error *err);
