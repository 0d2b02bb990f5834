/*
 * Millions of paths, as 64-bit fingerprints. Two paths very rarely share one, so use it only where a wrong
 * "yes" leaves a file alone.
 */
#pragma once

#include "base/budget.h"

struct file_set;

/* Its memory comes out of the budget, and goes with the arena. */
struct file_set *file_set_new(struct arena *arena, struct budget *budget);

MUST_CHECK bool file_set_add(struct file_set *set, const char *path, struct error *err);
bool file_set_has(const struct file_set *set, const char *path);
