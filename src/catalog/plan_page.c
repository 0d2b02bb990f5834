#include "catalog/plan_page.h"

#include <sys/param.h>

#include "iceberg/deletes.h"

/* A filter's time on a file or partition goes by its size. The clock costs as much as a small one. */
#define BYTES_BETWEEN_CLOCK_READINGS ((size_t)32 << 10)
#define LEAST_STEP_BYTES ((size_t)128)
#define MANIFESTS_BETWEEN_CLOCK_READINGS 64

struct planner {
    struct call *call;
    const struct table *table;
    struct table_scan *scan;
    struct task_page tasks;
    struct plan_range next; /* where it has got to */
    bool is_first_page;
    bool is_full;
    struct deadline enough;
    size_t unclocked_bytes;
    size_t paid_bytes;
    struct buffer *chosen; /* pointers into the list */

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

static bool is_late_after(struct planner *planner, size_t bytes)
{
    planner->unclocked_bytes += MAX(bytes, LEAST_STEP_BYTES);
    if (planner->unclocked_bytes < BYTES_BETWEEN_CLOCK_READINGS)
        return false;
    planner->unclocked_bytes = 0;
    return deadline_passed(planner->enough);
}

/* Stops before a file that does not fit, so that a plan that just fills its page has no empty one after. */
static void add_run(struct planner *planner, const struct scan_spec *spec, struct manifest_run *run)
{
    struct plan_range *next = &planner->next;
    struct run_texts texts = {0};
    struct content_file file;

    for (const unsigned char *start = run->files.at; !planner->is_full && manifest_next_file(run, &file);
         start = run->files.at) {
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
        planner->is_full = is_late_after(planner, (size_t)(run->files.at - start));
    }
}

static void skip_to(struct planner *planner, size_t manifest, bool ends_page)
{
    planner->next.manifest = manifest;
    planner->next.file = 0;
    planner->is_full = ends_page;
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
        planner->is_full = is_late_after(planner, run.partition.length);
    }
    if (!planner->is_full)
        skip_to(planner, position + 1, deadline_passed(planner->enough));

    size_t owed = planner->tasks.bytes - planner->paid_bytes;
    planner->paid_bytes = planner->tasks.bytes;
    return allowance_spend(planner->call->allowance, owed, err) && !planner->is_full;
}

/* The manifests in a part of the list that the scan needs: data manifests, or else a matcher's deletes. */
struct choice {
    size_t first;
    size_t end; /* 0 means the list's */
    const struct delete_matcher *matcher;
    struct deadline deadline;

    const struct manifest_ref *const *refs; /* they last until the next choice */
    size_t count;
    size_t stopped_at; /* the first that the deadline left unseen, or 0 */
};

static bool choose(struct planner *planner, struct choice *choice, struct error *err)
{
    const struct manifest_list *list = planner->list;
    size_t end = MIN(choice->end ?: list->count, list->count);

    buffer_clear(planner->chosen);
    for (size_t i = choice->first; i < end && !choice->stopped_at; i++) {
        const struct manifest_ref *ref = &list->refs[i];
        size_t room = planner->scan->projection_room;
        bool is_needed = false;

        if (ref->content == !!choice->matcher && is_in_scan(planner, ref->added_snapshot_id) &&
            !table_scan_needs(planner->scan, ref, &is_needed, err))
            return false;
        /* The first manifest of each spec has the filter projected. */
        if (!allowance_spend(planner->call->allowance,
                             (room - planner->scan->projection_room) * sizeof(struct value), err))
            return false;
        if (is_needed && (!choice->matcher || delete_matcher_needs(choice->matcher, ref))) {
            buffer_append(planner->chosen, (const void *)&ref, sizeof(void *));
            choice->count++;
        }
        if ((i + 1) % MANIFESTS_BETWEEN_CLOCK_READINGS == 0 && i + 1 < end &&
            deadline_passed(choice->deadline))
            choice->stopped_at = i + 1;
    }
    choice->refs = (const struct manifest_ref *const *)planner->chosen->data;
    return !planner->chosen->overflowed || allowance_explain(planner->call->allowance, err);
}

static bool add_data_files(struct planner *planner, struct error *err)
{
    struct plan_range *next = &planner->next;

    while (next->snapshot < planner->scan->snapshot_count && !planner->is_full) {
        struct choice choice = {next->manifest, next->end_manifest, NULL, planner->enough};

        if (!open_snapshot(planner, err) || !choose(planner, &choice, err) ||
            !manifests_visit(planner->call, planner->table, choice.refs, choice.count,
                             (struct manifest_visitor){add_manifest, planner}, err))
            return false;
        if (!planner->is_full && choice.stopped_at)
            skip_to(planner, choice.stopped_at, true);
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

/* The matches live in the arena. */
static bool match_deletes(struct planner *planner, struct arena *arena, struct error *err)
{
    struct call *call = planner->call;
    struct delete_matcher *matcher = delete_matcher_new(
        arena, allowance_new(call->catalog->request_memory, arena), &planner->tasks, call->deadline);
    struct choice choice = {.matcher = matcher, .deadline = call->deadline};

    if (!choose(planner, &choice, err))
        return false;
    if (choice.stopped_at)
        return fail(err, ERR_OVERLOADED, "The time ran out while the table's delete manifests were chosen");
    return manifests_visit(call, planner->table, choice.refs, choice.count,
                           (struct manifest_visitor){add_delete_manifest, matcher}, err);
}

static bool write_with_deletes(struct planner *planner, struct buffer *out, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    if (has_deletes(planner) && !match_deletes(planner, arena, err))
        return false;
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

static struct deadline part_of_time(const struct call *call)
{
    return deadline_in_ms(deadline_left_ms(call->deadline) / 4);
}

/* Into ranges of at least a page, which a client can fetch in parallel. The last takes what is left. */
static bool split_rest(struct planner *planner, struct plan_page *page, struct error *err)
{
    struct choice choice = {planner->next.manifest, .deadline = part_of_time(planner->call)};
    int64_t total = 0;

    if (!choose(planner, &choice, err))
        return false;

    const struct manifest_ref *const *refs = choice.refs;
    for (size_t i = 0; i < choice.count; i++)
        total += MAX(manifest_ref_live_files(refs[i]), 0);

    int64_t share = MAX(planner->call->catalog->settings->plan_page_files, total / PLAN_MAX_RANGES + 1);
    int64_t taken = -(int64_t)planner->next.file;
    for (size_t i = 0; i < choice.count && page->rest_count < PLAN_MAX_RANGES; i++) {
        size_t position = (size_t)(refs[i] - planner->list->refs);

        if (taken >= share) {
            page->rest[page->rest_count - 1].end_manifest = position;
            page->rest[page->rest_count++] = (struct plan_range){0, position};
            taken = 0;
        }
        taken += MAX(manifest_ref_live_files(refs[i]), 0);
    }
    return true;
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
        .enough = part_of_time(call),
        .chosen = buffer_in(arena),
    };
    struct buffer *members = buffer_in(call->arena);

    members->payer = planner.chosen->payer = call->allowance;
    if (!add_data_files(&planner, err) || !write_what_fits(&planner, range.end_manifest, members, err))
        return false;
    *page = (struct plan_page){buffer_bytes(members), {planner.next}, planner.is_full};
    return !planner.is_full || !planner.is_first_page || scan->is_incremental ||
           split_rest(&planner, page, err);
}
