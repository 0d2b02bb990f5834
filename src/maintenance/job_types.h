/* The kinds of maintenance job, and their options. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

struct job;
struct table_row;

enum option_kind {
    OPTION_NUMBER,
    OPTION_FLAG,
    OPTION_TEXT,   /* of at most `most` bytes */
    OPTION_CHOICE, /* in any letter case; kept in lower case */
};

struct job_option {
    const char *name;
    enum option_kind kind;
    int64_t least;
    int64_t most;
    const char *choices; /* separated by commas */
};

struct job_type {
    const char *name;
    const struct job_option *options; /* the last has no name */
    int64_t every_seconds;            /* unless the policy says otherwise */
    bool deletes;                     /* so it is refused where a table's files must stay */
    bool by_worker;                   /* a replica runs only its dry runs */

    /* Whether a policy should queue one now. It may set the job's `wake_at_ms`, and add to its options. */
    bool (*is_needed)(struct job *job, bool *needed, struct error *err);

    /* One attempt, or a dry run. */
    bool (*run)(struct job *job, struct error *err);
};

extern const struct job_type expire_snapshots_job, remove_orphan_files_job, rewrite_manifests_job,
    compact_job;

/* NULL past the last. */
const struct job_type *job_type_at(size_t index);

/* In any letter case. NULL if there is none. */
const struct job_type *job_type_named(const char *name);

/* Why no job of the type may run on that table, or NULL. */
const char *job_type_refusal(const struct job_type *type, const struct table_row *table);

/* "a, b, c", for a message. */
const char *job_type_names(struct arena *arena);

/* A checked copy, in the arena, of an object of the type's options and those in `also`, without nulls. */
MUST_CHECK json_t *job_options_read(struct arena *arena, const struct job_type *type,
                                    const struct job_option *also, const json_t *given, struct error *err);

/*
 * fields_only, and none may be null. Read as absent, a script's unset variable would make a dry run real, or
 * keep less than it meant to.
 */
MUST_CHECK bool job_fields_only(const json_t *given, const char *const *known, struct error *err);
