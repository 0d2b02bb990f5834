/* The one place where a job deletes a live table's files. A dry run only counts them. */
#pragma once

#include "maintenance/retained.h"

struct deleter;

/* It lasts for the attempt. */
struct deleter *deleter_new(struct job *job, struct retained *retained);

/*
 * Deletes the file with its batch, if it lies in the table's locations and the table does not retain it then.
 * It is counted under `figure` too, which may be NULL. This may reload the job's table.
 */
MUST_CHECK bool deleter_add(struct deleter *deleter, const char *path, int64_t size, const char *figure,
                            struct error *err);

MUST_CHECK bool deleter_flush(struct deleter *deleter, struct error *err);
