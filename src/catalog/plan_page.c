#include "catalog/plan_page.h"

#include <sys/param.h>

#include "iceberg/deletes.h"

#define FILES_BETWEEN_CLOCK_READINGS 256

struct planner {
    struct call *call;
    const struct table *table;
    struct table_scan *scan;
    struct task_page tasks;
    struct plan_range next; /* where it has got to */
    bool is_first_page;
    bool is_full;
    struct deadline enough;
    size_t paid_bytes;

    /* Of the snapshot in hand. */
    struct arena *list_arena;
    const struct manifest_list *list;
};

static void release_list(struct planner *planner)
{
    arena_free(planner->list_arena);
}

static bool open_snapshot(struct planner *planner, struct error *err)
{
    release_list(planner);
    planner->list_arena = arena_new();

    const json_t *snapshot =
        arena_json(planner->list_arena, item_json(planner->scan->snapshots[planner->next.snapshot]));
    planner->list = manifests_of_snapshot(planner->call, planner->table, planner->list_arena, snapshot, err);
    return planner->list;
}

/* An incremental scan takes from each append only what that snapshot added. */
static bool is_in_scan(const struct planner *planner, int64_t added_by)
{
    return !planner->scan->is_incremental || added_by == NOT_RECORDED ||
           added_by == planner->scan->snapshots[planner->next.snapshot]->id;
}

static bool is_wanted(const struct planner *planner, const struct content_file *file)
{
    const struct table_scan *scan = planner->scan;

    return (!scan->is_incremental || file->numbers[FILE_STATUS] == STATUS_ADDED) &&
           is_in_scan(planner, file->numbers[FILE_SNAPSHOT_ID]) &&
           (!scan->is_filtered || filter_allows_file(scan->filter, file));
}

/* Enough rows end only the first page: the rest of the plan is still there for a client that wants it. */
static bool has_room(const struct planner *planner)
{
    const struct task_page *tasks = &planner->tasks;

    return tasks->count < (size_t)planner->call->catalog->settings->plan_page_files &&
           tasks->bytes < TASK_PAGE_BYTES &&
           !(planner->is_first_page && planner->scan->min_rows && tasks->rows >= planner->scan->min_rows);
}

/* Stops before a file that does not fit, so that a plan that just fills its page has no empty one after. */
static void add_run(struct planner *planner, const struct scan_spec *spec, struct manifest_run *run)
{
    struct plan_range *next = &planner->next;
    struct run_texts texts = {0};
    struct content_file file;

    while (!planner->is_full && manifest_next_file(run, &file)) {
        if (run->next_file <= next->file)
            continue;
        if (is_wanted(planner, &file)) {
            if ((planner->is_full = !has_room(planner)))
                return;

            struct scan_task *task = task_page_add(&planner->tasks, spec, &texts, &file);
            task->manifest = next->manifest;
            task->index = run->next_file - 1;
        }
        next->file = run->next_file;
        planner->is_full = next->file % FILES_BETWEEN_CLOCK_READINGS == 0 && deadline_passed(planner->enough);
    }
}

static bool add_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                         struct error *err)
{
    struct planner *planner = context;
    struct plan_range *next = &planner->next;
    const struct scan_spec *spec = scan_open_manifest(planner->scan, ref, manifest, err);
    size_t position = (size_t)(ref - planner->list->refs);

    if (!spec)
        return false;
    next->file = position == next->manifest ? next->file : 0;
    next->manifest = position;
    for (size_t i = 0; i < manifest->run_count && !planner->is_full; i++) {
        struct manifest_run run = manifest_run_at(manifest, ref, i);
        bool may_match = false;

        if (run.end_file <= next->file)
            continue;
        if (!scan_enter_run(spec, &run, &may_match, err))
            return false;
        if (may_match)
            add_run(planner, spec, &run);
        if (planner->is_full)
            break;
        next->file = run.end_file;
        planner->is_full = i % FILES_BETWEEN_CLOCK_READINGS == 0 && deadline_passed(planner->enough);
    }

    size_t owed = planner->tasks.bytes - planner->paid_bytes;
    planner->paid_bytes = planner->tasks.bytes;
    return allowance_spend(planner->call->allowance, owed, err) && !planner->is_full;
}

/* Those from `first` on that the scan needs: data manifests, or else the deletes for the matcher's page. */
static const struct manifest_ref **choose(struct planner *planner, size_t first, size_t end,
                                          const struct delete_matcher *matcher, size_t *count,
                                          struct error *err)
{
    const struct manifest_list *list = planner->list;
    const struct manifest_ref **chosen =
        arena_array(planner->list_arena, const struct manifest_ref *, list->count);

    *count = 0;
    for (size_t i = first; i < MIN(end ?: list->count, list->count); i++) {
        const struct manifest_ref *ref = &list->refs[i];
        bool is_needed = false;

        if (ref->content == !!matcher && is_in_scan(planner, ref->added_snapshot_id) &&
            !table_scan_needs(planner->scan, ref, &is_needed, err))
            return NULL;
        if (is_needed && (!matcher || delete_matcher_needs(matcher, ref)))
            chosen[(*count)++] = ref;
    }
    return chosen;
}

static bool add_data_files(struct planner *planner, struct error *err)
{
    struct plan_range *next = &planner->next;

    while (next->snapshot < planner->scan->snapshot_count && !planner->is_full) {
        size_t count;
        const struct manifest_ref **refs =
            open_snapshot(planner, err)
                ? choose(planner, next->manifest, next->end_manifest, NULL, &count, err)
                : NULL;

        if (!refs || !manifests_visit(planner->call, planner->table, refs, count,
                                      (struct manifest_visitor){add_manifest, planner}, err))
            return false;
        if (planner->is_full)
            break;
        *next = (struct plan_range){next->snapshot + 1};
        planner->is_full = next->snapshot < planner->scan->snapshot_count && deadline_passed(planner->enough);
    }
    return true;
}

static bool add_delete_manifest(void *matcher, const struct manifest_ref *ref,
                                const struct manifest *manifest, struct error *err)
{
    return delete_matcher_add(matcher, ref, manifest, err);
}

static bool has_deletes(const struct planner *planner)
{
    for (size_t i = 0; planner->tasks.count && !planner->scan->is_incremental && i < planner->list->count;
         i++)
        if (planner->list->refs[i].content)
            return true;
    return false;
}

static bool write_with_deletes(struct planner *planner, struct buffer *out, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    if (has_deletes(planner)) {
        struct delete_matcher *matcher = delete_matcher_new(
            arena, allowance_new(planner->call->catalog->request_memory, arena), &planner->tasks);
        size_t count;
        const struct manifest_ref **refs = choose(planner, 0, 0, matcher, &count, err);

        if (!refs || !manifests_visit(planner->call, planner->table, refs, count,
                                      (struct manifest_visitor){add_delete_manifest, matcher}, err))
            return false;
    }
    task_page_add_json(&planner->tasks, out);
    return true;
}

static bool write_what_fits(struct planner *planner, size_t end_manifest, struct buffer *out,
                            struct error *err)
{
    while (!write_with_deletes(planner, out, err)) {
        if (err->kind != ERR_TOO_LARGE || planner->tasks.count <= 1)
            return false;
        error_clear(err);

        const struct scan_task *dropped = task_page_shorten(&planner->tasks, planner->tasks.count / 4);
        planner->next = (struct plan_range){0, dropped->manifest, dropped->index, end_manifest};
        planner->is_full = true;
    }
    return !out->overflowed || allowance_explain(planner->call->allowance, err) ||
           fail(err, ERR_TOO_LARGE, "The plan's page is too large");
}

/* Into ranges of at least a page each, which a client can fetch in parallel. */
static bool split_rest(struct planner *planner, struct plan_page *page, struct error *err)
{
    size_t count;
    const struct manifest_ref **refs = choose(planner, planner->next.manifest, 0, NULL, &count, err);
    int64_t total = 0;

    for (size_t i = 0; refs && i < count; i++)
        total += MAX(manifest_ref_live_files(refs[i]), 0);

    int64_t share = MAX(planner->call->catalog->settings->plan_page_files, total / PLAN_MAX_RANGES + 1);
    int64_t taken = -(int64_t)planner->next.file;
    for (size_t i = 0; refs && i < count && page->rest_count < PLAN_MAX_RANGES; i++) {
        size_t position = (size_t)(refs[i] - planner->list->refs);

        if (taken >= share) {
            page->rest[page->rest_count - 1].end_manifest = position;
            page->rest[page->rest_count++] = (struct plan_range){0, position};
            taken = 0;
        }
        taken += MAX(manifest_ref_live_files(refs[i]), 0);
    }
    return refs;
}

/* A page also ends after a quarter of the request's time, so a slow store makes more pages and no failure. */
bool plan_page(struct call *call, const struct table *table, struct table_scan *scan, struct plan_range range,
               struct plan_page *page, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    CLEANUP(release_list)
    struct planner planner = {
        .call = call,
        .table = table,
        .scan = scan,
        .tasks = {arena, scan},
        .next = range,
        .is_first_page = !range.snapshot && !range.manifest && !range.file,
        .enough = deadline_in_ms(deadline_left_ms(call->deadline) / 4),
    };
    struct buffer *members = buffer_in(call->arena);

    members->payer = call->allowance;
    if (!add_data_files(&planner, err) || !write_what_fits(&planner, range.end_manifest, members, err))
        return false;
    *page = (struct plan_page){buffer_bytes(members), {planner.next}, planner.is_full};
    return !planner.is_full || !planner.is_first_page || scan->is_incremental ||
           split_rest(&planner, page, err);
}
