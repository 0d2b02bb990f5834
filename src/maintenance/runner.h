/* The threads that queue and run jobs, tidy the database and keep tables' health. Every replica has them. */
#pragma once

#include "catalog/catalog.h"

struct runner;

struct runner *runner_start(struct catalog *catalog);

/* Frees it once its jobs are put back. False if that outlasts the deadline: it still uses the catalog. */
bool runner_stop(struct runner *runner, struct deadline deadline);
