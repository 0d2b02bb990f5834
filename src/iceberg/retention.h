/* Which of a table's snapshots and refs have expired. */
#pragma once

#include "base/text.h"
#include "iceberg/metadata.h"

/* A ref's own settings come before the first three. */
struct retention_rules {
    int64_t max_snapshot_age_ms;
    int64_t min_snapshots_to_keep;
    int64_t max_ref_age_ms;
    int64_t flink_idle_ms; /* a Flink job that has not committed for this long has ended */
    int64_t now_ms;
    const int64_t *rewrite_base; /* a snapshot that stays with its descendants, or NULL */
    bool ages_from_replacement;  /* keeps what was a head of main, or of a branch that grew, within the age */
};

struct expired {
    int64_t *snapshots;
    size_t snapshot_count;
    struct strings refs;
    size_t kept_for_flink;
    int64_t next_ms;         /* when more may expire although the table has not changed, or 0 */
    int64_t oldest_flink_ms; /* the last commit of the Flink job that has been idle longest, or INT64_MAX */
};

struct retention;

/* It remembers the snapshots that it has read, so that a later version of the table costs little. */
struct retention *retention_new(struct arena *arena);

/* In the arena. */
struct expired retention_apply(struct retention *retention, struct arena *arena, const struct metadata *table,
                               struct retention_rules rules);
