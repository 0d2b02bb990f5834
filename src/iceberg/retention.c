#include "iceberg/retention.h"

#include <sys/param.h>

#include "base/json.h"
#include "iceberg/model.h"
#include "iceberg/record.h"
#include "iceberg/snapshot.h"

/* One sink of one Flink job. A Spark stream resumes in the same way, and counts as one. */
struct flink_writer {
    size_t seen_in_walk;
};

struct lineage {
    int64_t parent_id;
    struct flink_writer *writer;
};

struct retention {
    struct arena *arena;
    struct map *lineages; /* by snapshot id and time */
    struct map *writers;
    size_t walks;
};

struct node {
    const struct item *snapshot;
    const struct lineage *lineage;
    struct node *parent;
    size_t seen_in_walk; /* a writer can send parents that form a cycle */
    bool is_referenced;
    bool is_kept;
    bool is_needed_by_flink;
};

struct choice {
    struct retention *retention;
    struct retention_rules rules;
    struct node *nodes;
    struct map *by_id;
    struct expired expired;
};

struct retention *retention_new(struct arena *arena)
{
    struct retention *retention = arena_alloc(arena, sizeof *retention);

    *retention = (struct retention){arena, map_new(arena), map_new(arena)};
    return retention;
}

static struct flink_writer *writer_of(struct retention *retention, const json_t *summary)
{
    const char *job =
        field_text(summary, "flink.job-id") ?: field_text(summary, "spark.sql.streaming.queryId");
    BUFFER_AUTO key = {0};

    if (!job)
        return NULL;
    buffer_printf(&key, "%s\n%s", job, field_text(summary, "flink.operator-id") ?: "");
    if (!map_get(retention->writers, buffer_bytes(&key)))
        map_put(retention->writers, buffer_bytes(&key),
                arena_alloc(retention->arena, sizeof(struct flink_writer)));
    return map_get(retention->writers, buffer_bytes(&key));
}

static const struct lineage *lineage_of(struct retention *retention, const struct item *snapshot)
{
    int64_t identity[] = {snapshot->id, snapshot->timestamp_ms};
    struct bytes key = {(const char *)identity, sizeof identity};
    struct lineage *lineage = map_get(retention->lineages, key);

    if (lineage)
        return lineage;

    json_auto_t *json = item_json(snapshot);
    lineage = arena_alloc(retention->arena, sizeof *lineage);
    lineage->parent_id = snapshot_parent_id(json);
    lineage->writer = writer_of(retention, field_get(json, "summary"));
    map_put(retention->lineages, key, lineage);
    return lineage;
}

/* Also notes when it will no longer be. */
static bool is_recent(struct choice *choice, int64_t time_ms, int64_t max_age_ms)
{
    int64_t last_ms;

    if (__builtin_add_overflow(time_ms, max_age_ms, &last_ms) || last_ms == INT64_MAX)
        return true;
    if (last_ms < choice->rules.now_ms)
        return false;
    choice->expired.next_ms = MIN(choice->expired.next_ms ?: INT64_MAX, last_ms + 1);
    return true;
}

static bool is_young(struct choice *choice, const struct node *node, int64_t max_age_ms)
{
    return is_recent(choice, node->snapshot->timestamp_ms, max_age_ms);
}

static int64_t setting_of(const json_t *ref, const char *name, int64_t fallback)
{
    return field_get(ref, name) ? record_int(ref, name) : fallback;
}

/* After a restart Flink walks back from the branch's head to its own last commit, so all of that path stays.
 */
static void keep_branch(struct choice *choice, struct node *head, const json_t *ref)
{
    int64_t max_age_ms = setting_of(ref, "max-snapshot-age-ms", choice->rules.max_snapshot_age_ms);
    int64_t wanted = setting_of(ref, "min-snapshots-to-keep", choice->rules.min_snapshots_to_keep);
    size_t walk = ++choice->retention->walks;
    size_t depth = 0, flink_depth = 0, rewrite_depth = 0;
    bool keeps = true;

    for (struct node *node = head, *child = NULL; node && node->seen_in_walk != walk;
         child = node, node = node->parent) {
        struct flink_writer *writer = node->lineage->writer;
        const struct node *aged_by = child && choice->rules.ages_from_replacement ? child : node;

        keeps = keeps && ((int64_t)depth < wanted || is_young(choice, aged_by, max_age_ms) ||
                          is_young(choice, node, max_age_ms));
        node->is_kept |= keeps;
        node->is_referenced = true;
        node->seen_in_walk = walk;
        depth++;
        if (choice->rules.rewrite_base && *choice->rules.rewrite_base == node->snapshot->id)
            rewrite_depth = depth;
        if (!writer || writer->seen_in_walk == walk)
            continue;
        writer->seen_in_walk = walk;
        if (is_young(choice, node, choice->rules.flink_idle_ms)) {
            flink_depth = depth;
            choice->expired.oldest_flink_ms =
                MIN(choice->expired.oldest_flink_ms, node->snapshot->timestamp_ms);
        }
    }
    for (struct node *node = head; node && flink_depth; node = node->parent, flink_depth--)
        node->is_needed_by_flink = true;
    for (struct node *node = head; node && rewrite_depth; node = node->parent, rewrite_depth--)
        node->is_kept = true;
}

static bool has_flink_writer(struct choice *choice, struct node *head)
{
    size_t walk = ++choice->retention->walks;

    for (struct node *node = head; node && node->seen_in_walk != walk; node = node->parent) {
        node->seen_in_walk = walk;
        if (node->lineage->writer && is_young(choice, node, choice->rules.flink_idle_ms))
            return true;
    }
    return false;
}

static bool keep_ref(struct choice *choice, const struct item *item)
{
    struct node *head = map_get_id(choice->by_id, item->id);
    json_auto_t *ref = item_member_json(item);
    bool is_branch = text_equal(item->value, "branch");

    if (!head || (!text_equal(item->name, MAIN_BRANCH) &&
                  !is_young(choice, head, setting_of(ref, "max-ref-age-ms", choice->rules.max_ref_age_ms)) &&
                  !(is_branch && has_flink_writer(choice, head))))
        return false;
    head->is_kept = head->is_referenced = true;
    if (is_branch)
        keep_branch(choice, head, ref);
    return true;
}

/* A rollback, or a replacement of the table, takes main off a snapshot and leaves it no child. */
static void keep_former_heads(struct choice *choice, const struct metadata *table)
{
    const struct items *log = &table->lists[LIST_SNAPSHOT_LOG];
    const struct item *main = items_get_named(&table->lists[LIST_REFS], MAIN_BRANCH);
    json_auto_t *ref = main ? item_member_json(main) : NULL;
    int64_t max_age_ms = setting_of(ref, "max-snapshot-age-ms", choice->rules.max_snapshot_age_ms);

    for (size_t i = 0; i < log->count; i++) {
        struct node *node = map_get_id(choice->by_id, log->at[i]->id);
        int64_t left_ms = i + 1 < log->count ? log->at[i + 1]->timestamp_ms : table->last_updated_ms;

        if (node && !node->is_kept)
            node->is_kept = is_recent(choice, left_ms, max_age_ms);
    }
    /* Removing a snapshot cuts the log there. An earlier one may have been main's until the rest begins. */
    for (size_t i = 0; log->count && i < table->lists[LIST_SNAPSHOTS].count; i++) {
        struct node *node = &choice->nodes[i];
        int64_t begins_ms = log->at[0]->timestamp_ms;

        if (!node->is_referenced && !node->is_kept && node->snapshot->timestamp_ms < begins_ms)
            node->is_kept = is_recent(choice, begins_ms, max_age_ms);
    }
}

struct expired retention_apply(struct retention *retention, struct arena *arena, const struct metadata *table,
                               struct retention_rules rules)
{
    const struct items *snapshots = &table->lists[LIST_SNAPSHOTS];
    const struct items *refs = &table->lists[LIST_REFS];
    ARENA_AUTO *scratch = arena_new();
    struct choice choice = {retention, rules, arena_array(scratch, struct node, snapshots->count),
                            map_new(scratch)};
    struct node *end = choice.nodes + snapshots->count;
    struct expired *expired = &choice.expired;

    *expired = (struct expired){.snapshots = arena_array(arena, int64_t, snapshots->count),
                                .refs.items = arena_array(arena, const char *, refs->count),
                                .oldest_flink_ms = INT64_MAX};
    for (size_t i = 0; i < snapshots->count; i++) {
        choice.nodes[i] = (struct node){snapshots->at[i], lineage_of(retention, snapshots->at[i])};
        map_put_id(choice.by_id, snapshots->at[i]->id, &choice.nodes[i]);
    }
    for (struct node *node = choice.nodes; node < end; node++)
        node->parent = map_get_id(choice.by_id, node->lineage->parent_id);
    for (size_t i = 0; i < refs->count; i++)
        if (!keep_ref(&choice, refs->at[i]))
            expired->refs.items[expired->refs.count++] = arena_strdup(arena, refs->at[i]->name);
    if (rules.ages_from_replacement)
        keep_former_heads(&choice, table);

    for (struct node *node = choice.nodes; node < end; node++) {
        if (node->is_kept || (!node->is_referenced && is_young(&choice, node, rules.max_snapshot_age_ms)))
            continue;
        if (node->is_needed_by_flink)
            expired->kept_for_flink++;
        else
            expired->snapshots[expired->snapshot_count++] = node->snapshot->id;
    }
    return *expired;
}
