#include "iceberg/manifest_rewrite.h"

#include <inttypes.h>
#include <sys/param.h>

#include "iceberg/census.h"
#include "iceberg/model.h"
#include "iceberg/snapshot.h"

/* An append can be cherry-picked onto any later snapshot. */
static bool awaits_fast_forward(const json_t *snapshot)
{
    const json_t *summary = field_get(snapshot, "summary");

    return field_get(summary, "wap.id") &&
           !text_equal_ignoring_case(field_text(summary, "operation"), "append");
}

/* Snapshots are listed after their parents, so one pass backwards follows every branch. */
bool rewrite_strands_branch(const struct metadata *table)
{
    ARENA_AUTO *scratch = arena_new();
    const struct items *refs = &table->lists[LIST_REFS];
    const struct items *snapshots = &table->lists[LIST_SNAPSHOTS];
    const struct item *head = items_get_named(refs, MAIN_BRANCH);
    struct map *on_branches = map_new(scratch);

    for (size_t i = 0; i < refs->count; i++)
        if (refs->at[i] != head && text_equal(refs->at[i]->value, "branch"))
            map_mark_id(on_branches, refs->at[i]->id);
    for (size_t i = snapshots->count; head && i-- > 0 && snapshots->at[i]->id != head->id;) {
        json_auto_t *snapshot = item_json(snapshots->at[i]);

        if (map_get_id(on_branches, snapshots->at[i]->id) || awaits_fast_forward(snapshot))
            map_mark_id(on_branches, snapshot_parent_id(snapshot));
    }
    return head && map_get_id(on_branches, head->id);
}

bool rewrite_check(const struct metadata *table, const json_t *parent, const struct manifest_list *list,
                   struct error *err)
{
    if (metadata_property(table, ENCRYPTION_KEY_PROPERTY))
        return fail(err, ERR_UNSUPPORTED, "Serac cannot rewrite an encrypted table's manifests");
    if (!field_get(parent, "manifest-list"))
        return fail(err, ERR_UNPROCESSABLE,
                    "The current snapshot has no manifest list. The next commit by an engine gives it one");
    return manifest_list_check_writable(list, table->format_version, err);
}

/* Well below the least that a merge writes, so that its results are not merged again. */
static bool is_small(int64_t bytes, int64_t full_bytes)
{
    return bytes < full_bytes - full_bytes / 4;
}

bool rewrite_finds_full(const struct manifest *manifest)
{
    return !is_small((int64_t)manifest->expanded_length, MERGE_MOST_EXPANDED_BYTES);
}

int64_t rewrite_gain(size_t count, int64_t bytes, int64_t target_bytes)
{
    return MAX((int64_t)count - census_files_for(bytes, target_bytes), 0);
}

static struct map *repeated_paths(struct arena *arena, const struct manifest_list *list)
{
    ARENA_AUTO *scratch = arena_new();
    struct map *seen = map_new(scratch);
    struct map *repeated = map_new(arena);

    for (size_t i = 0; i < list->count; i++)
        if (!map_mark(seen, bytes_of(list->refs[i].path)))
            map_mark(repeated, bytes_of(list->refs[i].path));
    return repeated;
}

struct manifest_family *rewrite_families(struct arena *arena, const struct manifest_list *list,
                                         int64_t target_bytes, bool takes_all)
{
    ARENA_AUTO *scratch = arena_new();
    const struct map *repeated = repeated_paths(scratch, list);
    struct map *by_key = map_new(scratch);
    struct manifest_family *first = NULL;
    struct manifest_family **end = &first;

    for (const struct manifest_ref *ref = list->refs; ref < list->refs + list->count; ref++) {
        int64_t key = 2 * ref->spec_id + ref->content;
        struct manifest_family *family = map_get_id(by_key, key);

        if (!(takes_all || is_small(ref->length, target_bytes)) || map_get(repeated, bytes_of(ref->path)))
            continue;
        if (!family) {
            family = arena_alloc(arena, sizeof *family);
            *family = (struct manifest_family){(int32_t)ref->spec_id, ref->content, buffer_in(arena)};
            map_put_id(by_key, key, family);
        }
        buffer_append(family->refs, &ref, sizeof(const struct manifest_ref *));
        add_amount(&family->bytes, ref->length);
        if (++family->count == (takes_all ? 1 : 2)) {
            *end = family;
            end = &family->next;
        }
    }
    return first;
}

struct manifest_swap *manifest_swap_new(struct arena *arena, const struct metadata *table)
{
    struct manifest_swap *swap = arena_alloc(arena, sizeof *swap);

    *swap = (struct manifest_swap){table->format_version, map_new(arena), .created = buffer_in(arena)};
    return swap;
}

void manifest_swap_remove(struct manifest_swap *swap, const struct manifest_ref *ref)
{
    map_put(swap->replaced, bytes_of(ref->path), (void *)ref);
    swap->replaced_count++;
    add_amount(&swap->replaced_bytes, ref->length);
}

void manifest_swap_add(struct manifest_swap *swap, const struct new_manifest *made)
{
    buffer_append(swap->created, made, sizeof *made);
    swap->created_count++;
    swap->created_bytes += made->ref.length;
    swap->file_count += made->ref.existing_files;
}

/* The first commit in version 3 gives row ids to the manifests that it keeps. */
static bool gives_the_same(const struct manifest_ref *a, const struct manifest_ref *b)
{
    return a->length == b->length && a->spec_id == b->spec_id && a->content == b->content &&
           a->added_snapshot_id == b->added_snapshot_id && a->sequence_number == b->sequence_number &&
           a->first_row_id == b->first_row_id && manifest_ref_live_files(a) == manifest_ref_live_files(b);
}

bool manifest_swap_applies(const struct manifest_swap *swap, const struct metadata *table,
                           const struct manifest_list *list)
{
    ARENA_AUTO *scratch = arena_new();
    struct map *seen = map_new(scratch);
    size_t found = 0;

    for (const struct manifest_ref *ref = list->refs; ref < list->refs + list->count; ref++) {
        const struct manifest_ref *read = map_get(swap->replaced, bytes_of(ref->path));

        if (read && !(gives_the_same(read, ref) && map_mark_id(seen, (intptr_t)read)))
            return false;
        found += read != NULL;
    }
    return found == swap->replaced_count && table->format_version == swap->format_version;
}

struct list_maker {
    struct avro_writer *avro;
    int32_t format_version;
    int64_t next_row_id;
    bool lacks_row_ids;
    int64_t live_files[2]; /* by content; NOT_RECORDED once a count is missing */
};

/* `rows` is at least as many as have no id yet. */
static void list_manifest(struct list_maker *maker, struct manifest_ref ref, __int128 rows)
{
    int64_t *total = &maker->live_files[ref.content];
    int64_t live = manifest_ref_live_files(&ref);

    if (ref.content) {
        ref.first_row_id = NOT_RECORDED;
    } else if (maker->format_version >= 3 && ref.first_row_id == NOT_RECORDED) {
        ref.first_row_id = maker->next_row_id;
        maker->lacks_row_ids |=
            rows < 0 || __builtin_add_overflow(ref.first_row_id, rows, &maker->next_row_id);
    }
    *total = *total == NOT_RECORDED || live == NOT_RECORDED ? NOT_RECORDED : *total + live;
    manifest_list_add(maker->avro, maker->format_version, &ref);
}

static void list_manifests(struct list_maker *maker, const struct manifest_swap *swap,
                           const struct manifest_list *list, const json_t *snapshot)
{
    for (size_t i = 0; i < swap->created_count; i++) {
        struct new_manifest made = ((const struct new_manifest *)swap->created->data)[i];

        made.ref.added_snapshot_id = record_int(snapshot, "snapshot-id");
        made.ref.sequence_number = record_int(snapshot, "sequence-number");
        list_manifest(maker, made.ref, made.rows_without_ids);
    }
    for (const struct manifest_ref *ref = list->refs; ref < list->refs + list->count; ref++)
        if (!map_get(swap->replaced, bytes_of(ref->path)))
            list_manifest(maker, *ref, (__int128)ref->added_rows + ref->existing_rows);
}

static void set_count(json_t *summary, const char *name, int64_t count)
{
    if (count != NOT_RECORDED)
        json_object_set_new(summary, name, json_sprintf("%" PRId64, count));
}

/* Only the parent's totals carry over: the rest, such as Flink's checkpoint, describes that commit. */
static json_t *summarize(const struct manifest_swap *swap, const struct list_maker *maker,
                         const json_t *parent, size_t manifests_before)
{
    static const char *const totals[] = {"total-records",          "total-files-size",
                                         "total-data-files",       "total-delete-files",
                                         "total-position-deletes", "total-equality-deletes"};
    json_t *summary = json_pack("{ss ss}", "operation", "replace", "engine-name", "serac");

    set_count(summary, "manifests-created", (int64_t)swap->created_count);
    set_count(summary, "manifests-kept", (int64_t)(manifests_before - swap->replaced_count));
    set_count(summary, "manifests-replaced", (int64_t)swap->replaced_count);
    set_count(summary, "entries-processed", swap->file_count);
    set_count(summary, "changed-partition-count", 0);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (field_get(field_get(parent, "summary"), totals[i]))
            json_object_set_new(summary, totals[i],
                                json_copy(field_get(field_get(parent, "summary"), totals[i])));
    set_count(summary, "total-data-files", maker->live_files[0]);
    set_count(summary, "total-delete-files", maker->live_files[1]);
    return summary;
}

/* Setting a ref replaces its retention too, so the update repeats that. */
static json_t *updates_for(const struct metadata *table, json_t *snapshot)
{
    json_t *update = item_member_json(items_get_named(&table->lists[LIST_REFS], MAIN_BRANCH));

    json_object_update_new(update, json_pack("{ss ss sO}", "action", "set-snapshot-ref", "ref-name",
                                             MAIN_BRANCH, "snapshot-id", field_get(snapshot, "snapshot-id")));
    return json_pack("[{ss sO} o]", "action", "add-snapshot", "snapshot", snapshot, update);
}

bool manifest_swap_snapshot(const struct manifest_swap *swap, struct arena *arena,
                            const struct metadata *table, const json_t *parent,
                            const struct manifest_list *list, struct replace_snapshot *snapshot,
                            struct error *err)
{
    json_auto_t *json = json_pack("{ss}", "manifest-list", snapshot->list_path);

    if (table->last_sequence_number == INT64_MAX)
        return fail(err, ERR_UNPROCESSABLE, "The table has no sequence numbers left");
    record_set_int(json, "snapshot-id", snapshot->id);
    record_set_int(json, "parent-snapshot-id", record_int(parent, "snapshot-id"));
    record_set_int(json, "timestamp-ms", MAX(snapshot->now_ms, record_int(parent, "timestamp-ms")));
    record_set_int(json, "schema-id", table->current[LIST_SCHEMAS]);
    if (table->format_version >= 2)
        record_set_int(json, "sequence-number", table->last_sequence_number + 1);
    if (table->format_version >= 3)
        record_set_int(json, "first-row-id", table->next_row_id);

    struct list_maker maker = {manifest_list_begin(arena, table->format_version, json), table->format_version,
                               table->next_row_id};
    list_manifests(&maker, swap, list, json);
    if (maker.lacks_row_ids)
        return fail(err, ERR_UNPROCESSABLE, "The manifest list's row counts take row ids beyond 64 bits");
    if (table->format_version >= 3)
        record_set_int(json, "added-rows", maker.next_row_id - table->next_row_id);
    json_object_set_new(json, "summary", summarize(swap, &maker, parent, list->count));
    snapshot->updates = arena_json(arena, updates_for(table, json));
    return avro_writer_finish(maker.avro, &snapshot->list, err);
}
