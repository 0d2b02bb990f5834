#include "iceberg/health.h"

#include <inttypes.h>
#include <sys/param.h>

#include "iceberg/health_advice.h"
#include "iceberg/model.h"
#include "iceberg/record.h"
#include "iceberg/snapshot.h"

#define HOUR_MS ((int64_t)60 * 60 * 1000)
#define RECENT_COMMITS 10

static struct file_totals sum_of(struct file_totals a, struct file_totals b)
{
    add_amount(&a.count, b.count);
    add_amount(&a.bytes, b.bytes);
    add_amount(&a.records, b.records);
    return a;
}

static json_t *sizes_json(struct file_totals totals)
{
    return json_pack("{s:I, s:I}", "count", (json_int_t)totals.count, "bytes", (json_int_t)totals.bytes);
}

static json_t *totals_json(struct file_totals totals)
{
    json_t *json = sizes_json(totals);

    record_set_int(json, "records", totals.records);
    return json;
}

static json_t *data_files_json(const struct census *census)
{
    json_t *json = totals_json(census->data);

    json_object_set_new(json, "small", totals_json(census->small));
    record_set_int(json, "target-bytes", census->target_file_bytes);
    return json;
}

static json_t *delete_files_json(const struct census *census)
{
    json_t *json = totals_json(
        sum_of(census->position_deletes, sum_of(census->equality_deletes, census->deletion_vectors)));

    json_object_set_new(json, "position", totals_json(census->position_deletes));
    json_object_set_new(json, "equality", totals_json(census->equality_deletes));
    json_object_set_new(json, "vectors", totals_json(census->deletion_vectors));
    return json;
}

static json_t *histogram_json(const struct census *census)
{
    json_t *classes = json_array();

    for (size_t i = 0; i < CENSUS_SIZE_CLASSES; i++) {
        json_t *size_class = sizes_json(census->by_size[i]);

        record_set_int(size_class, "from-bytes", census_size_classes[i]);
        json_array_append_new(classes, size_class);
    }
    return classes;
}

static json_t *snapshots_json(const struct metadata *table)
{
    const struct items *snapshots = &table->lists[LIST_SNAPSHOTS];
    const struct item *main = items_get_named(&table->lists[LIST_REFS], MAIN_BRANCH);
    struct file_totals totals = {(int64_t)snapshots->count};
    int64_t oldest_ms = INT64_MAX;

    for (size_t i = 0; i < snapshots->count; i++) {
        totals.bytes += (int64_t)snapshots->at[i]->text.length;
        oldest_ms = MIN(oldest_ms, snapshots->at[i]->timestamp_ms);
    }

    json_t *json = sizes_json(totals);
    record_set_int(json, "refs", (int64_t)table->lists[LIST_REFS].count);
    if (snapshots->count)
        record_set_int(json, "oldest-timestamp-ms", oldest_ms);
    if (main)
        record_set_int(json, "current-id", main->id);
    return json;
}

static json_t *metadata_json(const struct metadata *table, size_t bytes)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "bytes", (json_int_t)bytes, "schemas",
                     (json_int_t)table->lists[LIST_SCHEMAS].count, "partition-specs",
                     (json_int_t)table->lists[LIST_SPECS].count, "previous-files",
                     (json_int_t)table->lists[LIST_METADATA_LOG].count);
}

json_t *health_figures(const struct census *census, size_t metadata_bytes)
{
    int64_t score;
    json_t *figures = json_pack("{s:o}", "advice", health_advice(census, metadata_bytes, &score));

    record_set_int(figures, "score", score);
    json_object_set_new(figures, "data-files", data_files_json(census));
    json_object_set_new(figures, "delete-files", delete_files_json(census));
    json_object_set_new(figures, "file-sizes", histogram_json(census));
    json_object_set_new(figures, "manifests",
                        sizes_json(sum_of(census->data_manifests, census->delete_manifests)));
    json_object_set_new(figures, "partitions",
                        json_pack("{s:I, s:I}", "count", (json_int_t)census->partitions, "to-compact",
                                  (json_int_t)census->partitions_to_compact));
    json_object_set_new(figures, "snapshots", snapshots_json(census->table));
    json_object_set_new(figures, "metadata", metadata_json(census->table, metadata_bytes));
    return figures;
}

/* As text, because a value may hold U+0000. */
const char *health_worst_partitions(struct arena *arena, const struct census *census)
{
    struct buffer *out = buffer_in(arena);

    buffer_add(out, "[");
    for (size_t i = 0; i < census->worst_count; i++) {
        const struct worst_partition *worst = &census->worst[i];
        const struct partition_sums *sums = &worst->sums;

        buffer_printf(out, "%s{\"spec-id\":%d,\"partition\":%s,\"needs-compaction\":%s,", i ? "," : "",
                      worst->spec_id, worst->values ?: "null", worst->needs_compaction ? "true" : "false");
        buffer_printf(out, "\"data-files\":%u,\"small-files\":%u,\"small-bytes\":%" PRId64 ",",
                      sums->data_files, sums->small_files, sums->small_bytes);
        buffer_printf(out, "\"records\":%" PRId64 ",\"delete-files\":%u,\"deleted-records\":%" PRId64 "}",
                      sums->records, sums->delete_files, sums->deleted_records);
    }
    buffer_add(out, "]");
    return buffer_text(out);
}

static json_t *commit_json(const struct item *snapshot)
{
    const struct strings counters =
        STRINGS("added-data-files", "deleted-data-files", "added-delete-files", "removed-delete-files",
                "added-records", "deleted-records", "added-files-size", "removed-files-size");
    json_auto_t *json = item_json(snapshot);
    const json_t *summary = field_get(json, "summary");
    json_t *commit =
        json_pack("{s:I, s:I, s:s*}", "snapshot-id", (json_int_t)snapshot->id, "timestamp-ms",
                  (json_int_t)snapshot->timestamp_ms, "operation", field_text(summary, "operation"));

    for (size_t i = 0; i < counters.count; i++) {
        const char *text = field_text(summary, counters.items[i]);
        int64_t amount;

        if (text && text_to_int64(text, 0, INT64_MAX, &amount))
            record_set_int(commit, counters.items[i], amount);
    }
    return commit;
}

/* A file that another catalog wrote may have its snapshots in any order. */
static json_t *recent_commits_json(const struct items *snapshots)
{
    const struct item *newest[RECENT_COMMITS + 1] = {0};
    json_t *recent = json_array();

    for (size_t i = 0; i < snapshots->count; i++) {
        const struct item *snapshot = snapshots->at[i];
        size_t place = MIN(i, RECENT_COMMITS);

        for (; place && newest[place - 1]->timestamp_ms <= snapshot->timestamp_ms; place--)
            newest[place] = newest[place - 1];
        newest[place] = snapshot;
    }
    for (size_t i = 0; i < RECENT_COMMITS && newest[i]; i++)
        json_array_append_new(recent, commit_json(newest[i]));
    return recent;
}

static json_int_t count_since(const struct items *snapshots, int64_t since_ms)
{
    json_int_t count = 0;

    for (size_t i = 0; i < snapshots->count; i++)
        count += snapshots->at[i]->timestamp_ms >= since_ms;
    return count;
}

json_t *health_commits(const struct metadata *table, int64_t now_ms)
{
    const struct items *snapshots = &table->lists[LIST_SNAPSHOTS];

    return json_pack("{s:I, s:I, s:o}", "last-hour", count_since(snapshots, now_ms - HOUR_MS), "last-day",
                     count_since(snapshots, now_ms - 24 * HOUR_MS), "recent", recent_commits_json(snapshots));
}
