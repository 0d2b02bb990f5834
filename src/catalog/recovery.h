/* Bringing a table or view back: from a drop, to an earlier name, to an earlier version, or all three. */
#pragma once

#include "catalog/file_check.h"
#include "catalog/proposal.h"
#include "iceberg/restore.h"
#include "store/versions.h"

struct recovery_options {
    bool dry_run;
    bool checks_files;
};

struct recovery {
    struct place from;
    struct proposal proposal; /* its place is where it goes */
    bool moves;               /* it takes that place's name, and comes back if it was dropped */
    int64_t restored_version; /* 0 unless its metadata changes */
    struct restore_notes notes;
    struct file_counts files;
};

/* One that changes nothing yet. Fails for a dropped table that cannot come back. */
MUST_CHECK bool recovery_start(struct call *call, const struct place *from, struct recovery *recovery,
                               struct error *err);

/* Checks the caller's privilege at the destination, but not that its name is vacant. */
MUST_CHECK bool recovery_move(struct call *call, struct recovery *recovery, const struct place *destination,
                              struct error *err);

/* `past` is what the store found for the moment. */
MUST_CHECK bool recovery_rewind(struct call *call, struct recovery *recovery, struct moment moment,
                                const struct past *past, struct error *err);

/* Last: verifies the files that readers will need. */
MUST_CHECK bool recovery_check(struct call *call, struct recovery *recovery, struct recovery_options options,
                               struct error *err);

/* A new object that names the table or view, for a report. */
json_t *recovery_subject(struct arena *arena, const char *id, struct name name);

/* The same, with what changes. */
json_t *recovery_report(struct arena *arena, const struct recovery *recovery);

/* All or none. `report` is what a repeat of the request is told. */
MUST_CHECK bool recoveries_apply(struct call *call, struct recovery *const *recoveries, size_t count,
                                 json_t *report, struct error *err);
