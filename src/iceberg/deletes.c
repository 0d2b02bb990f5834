#include "iceberg/deletes.h"

#include <sys/param.h>

#include "base/budget.h"

/* For one page. The first bounds its memory, and the second its time. */
#define MAX_MATCH_BYTES ((size_t)64 << 20)
#define MAX_COMPARISONS 1000000

/* These bound the time between two looks at the deadline. Further keys could only rule more out. */
#define MOST_KEYS_COMPARED 256
#define COMPARISONS_BETWEEN_CLOCK_READINGS 16

/* The page's tasks of one spec. */
struct spec_index {
    struct map *by_partition;
    struct extent *extents; /* of each field's values */
};

struct delete_matcher {
    struct arena *arena;
    struct allowance *payer;
    struct task_page *page;
    struct map *specs;
    struct map *by_path;
    int64_t least_sequence_number;
    struct deadline deadline;
    size_t bytes;
    size_t paid_bytes;
    size_t comparisons;
};

/* A delete file, copied when it first applies to something. */
struct candidate {
    struct content_file file;
    const struct scan_spec *spec;
    struct page_delete *kept;
};

/* A null, a NaN or a UUID leaves the field without bounds. */
static void widen(struct extent *extent, enum type_kind kind, struct value value, bool is_first)
{
    if (!value.form || value.form != value_form_of(kind) || value_is_nan(value) || kind == TYPE_UUID)
        *extent = (struct extent){0};
    else if (is_first)
        *extent = (struct extent){value, value};
    else if (extent->lower.form && value_compare(value, extent->lower) < 0)
        extent->lower = value;
    else if (extent->upper.form && value_compare(value, extent->upper) > 0)
        extent->upper = value;
}

/* The page has read each of its specs and partitions before, so they cannot fail now. */
static void index_task(struct delete_matcher *matcher, struct scan_task *task)
{
    const struct content_file *file = task->file;
    struct error ignored = {0};
    const struct scan_spec *spec = table_scan_spec(matcher->page->scan, file->spec_id, &ignored);
    struct spec_index *index = map_get_id(matcher->specs, file->spec_id);
    bool is_first = !index;

    if (is_first) {
        index = arena_alloc(matcher->arena, sizeof *index);
        *index = (struct spec_index){map_new(matcher->arena),
                                     arena_array(matcher->arena, struct extent, spec->partitioning->count)};
        map_put_id(matcher->specs, file->spec_id, index);
    }
    task->same_path = map_put(matcher->by_path, file_bytes(file, FILE_PATH_END), task);
    task->same_partition = map_put(index->by_partition, file->partition, task);
    if (!task->same_partition &&
        partition_values(spec->partitioning, file->partition, spec->values, &ignored))
        for (size_t i = 0; i < spec->partitioning->count; i++)
            widen(&index->extents[i], spec->partitioning->fields[i].type.kind, spec->values[i], is_first);
    matcher->least_sequence_number = MIN(matcher->least_sequence_number, file->numbers[FILE_SEQUENCE_NUMBER]);
}

struct delete_matcher *delete_matcher_new(struct arena *arena, struct allowance *payer,
                                          struct task_page *page, struct deadline deadline)
{
    struct delete_matcher *matcher = arena_alloc(arena, sizeof *matcher);

    *matcher =
        (struct delete_matcher){arena, payer, page, map_new(arena), map_new(arena), INT64_MAX, deadline};
    for (struct scan_task *task = page->first; task; task = task->next)
        index_task(matcher, task);
    return matcher;
}

bool delete_matcher_needs(const struct delete_matcher *matcher, const struct manifest_ref *ref)
{
    struct error ignored = {0};
    const struct scan_spec *spec = table_scan_spec(matcher->page->scan, (int32_t)ref->spec_id, &ignored);
    const struct spec_index *index = map_get_id(matcher->specs, ref->spec_id);

    if (ref->sequence_number < matcher->least_sequence_number)
        return false;
    if (!spec || !spec->partitioning->is_partitioned)
        return true;
    for (size_t i = 0; index && ref->summary_count == spec->partitioning->count && i < ref->summary_count;
         i++) {
        struct extent summary = extent_between(spec->partitioning->fields[i].type.kind,
                                               ref->summaries[i].lower, ref->summaries[i].upper);

        if (!extents_overlap(&summary, &index->extents[i]))
            return false;
    }
    return index;
}

static struct extent extent_of_key(const struct content_file *file, const struct column *column)
{
    struct extent extent = extent_of_column(file, column->id, column->kind);

    if (column->required && !column->in_optional) {
        extent.has_no_null = true;
        extent.has_only_null = false;
    }
    extent.has_no_nan |= extent.has_only_null;
    return extent;
}

/* Bounds leave out NaN, which a delete can match, as it can a null. */
static bool keys_may_meet(struct table_scan *scan, const struct content_file *delete,
                          const struct content_file *data)
{
    struct avro_input ids = avro_input_of(file_bytes(delete, FILE_EQUALITY_IDS));

    for (int compared = 0; ids.at < ids.end && compared < MOST_KEYS_COMPARED; compared++) {
        const struct column *column = table_scan_column(scan, avro_long(&ids));

        if (!column || !type_is_primitive(column->kind))
            continue;

        struct extent deleted = extent_of_key(delete, column);
        struct extent present = extent_of_key(data, column);
        if ((!deleted.has_no_null && !present.has_no_null) || (!deleted.has_no_nan && !present.has_no_nan))
            continue;
        if ((present.has_only_null && deleted.has_no_null) ||
            (deleted.has_only_null && present.has_no_null) || !extents_overlap(&deleted, &present))
            return false;
    }
    return true;
}

static bool applies(struct table_scan *scan, const struct content_file *delete,
                    const struct content_file *data)
{
    int64_t deleted_at = delete->numbers[FILE_SEQUENCE_NUMBER];
    int64_t written_at = data->numbers[FILE_SEQUENCE_NUMBER];

    if (delete->numbers[FILE_CONTENT] == CONTENT_POSITION_DELETES)
        return deleted_at >= written_at;
    return deleted_at > written_at && keys_may_meet(scan, delete, data);
}

static bool pay(struct delete_matcher *matcher, struct error *err)
{
    size_t owed = matcher->bytes - matcher->paid_bytes;

    matcher->paid_bytes = matcher->bytes;
    if (matcher->bytes > MAX_MATCH_BYTES)
        return fail(err, ERR_TOO_LARGE, "a data file has too many delete files; compact the table");
    return !matcher->payer || allowance_spend(matcher->payer, owed, err);
}

static bool has_time(const struct delete_matcher *matcher, struct error *err)
{
    return !deadline_passed(matcher->deadline) ||
           fail(err, ERR_OVERLOADED, "the time ran out while its delete files were matched");
}

static bool try_on(struct delete_matcher *matcher, struct candidate *candidate, struct scan_task *task,
                   struct error *err)
{
    const struct content_file *file = &candidate->file;
    bool is_vector = file->numbers[FILE_FORMAT] == FORMAT_PUFFIN;

    if (++matcher->comparisons > MAX_COMPARISONS && matcher->page->count > 1)
        return fail(err, ERR_TOO_LARGE, "the page has too many delete files");
    if (matcher->comparisons % COMPARISONS_BETWEEN_CLOCK_READINGS == 0 && !has_time(matcher, err))
        return false;
    if (!applies(matcher->page->scan, file, task->file))
        return true;
    if (is_vector && task->has_vector)
        return fail(err, ERR_UNPROCESSABLE, "it has a second deletion vector for one data file");
    if (!candidate->kept) {
        candidate->kept = arena_alloc(matcher->arena, sizeof *candidate->kept);
        *candidate->kept = (struct page_delete){file_copy(matcher->arena, file, &matcher->bytes),
                                                scan_partition_json(matcher->arena, candidate->spec)};
        matcher->bytes += candidate->kept->partition_json.length;
    }

    struct delete_match *match = arena_alloc(matcher->arena, sizeof *match);
    *match = (struct delete_match){task->deletes, candidate->kept};
    task->deletes = match;
    task->has_vector |= is_vector;
    matcher->bytes += 2 * sizeof *match;
    return pay(matcher, err);
}

/* An equality delete file with no partition applies to all of them. */
static bool add_delete(struct delete_matcher *matcher, struct candidate *candidate,
                       struct scan_task *in_partition, struct error *err)
{
    const struct content_file *file = &candidate->file;
    bool is_equality = file->numbers[FILE_CONTENT] == CONTENT_EQUALITY_DELETES;
    bool is_global = is_equality && !candidate->spec->partitioning->is_partitioned;
    struct bytes path = is_equality ? (struct bytes){0} : file_referenced_path(file);
    struct scan_task *task = is_global ? matcher->page->first : in_partition;

    if (path.data)
        task = map_get(matcher->by_path, path);
    for (; task; task = path.data ? task->same_path : is_global ? task->next : task->same_partition)
        if (!try_on(matcher, candidate, task, err))
            return false;
    return true;
}

/* Java writes null for a field whose source column is gone, so a delete may find its file only by path. */
static bool reaches_other_partitions(const struct partitioning *partitioning)
{
    return !partitioning->is_partitioned || partitioning->lacks_a_source;
}

bool delete_matcher_add(struct delete_matcher *matcher, const struct manifest_ref *ref,
                        const struct manifest *manifest, struct error *err)
{
    struct table_scan *scan = matcher->page->scan;
    const struct scan_spec *spec = scan_open_manifest(scan, ref, manifest, err);
    const struct spec_index *index = map_get_id(matcher->specs, ref->spec_id);

    for (size_t i = 0; spec && i < manifest->run_count; i++) {
        struct manifest_run run = manifest_run_at(manifest, ref, i);
        struct scan_task *in_partition = index ? map_get(index->by_partition, run.partition) : NULL;
        struct candidate candidate = {.spec = spec};
        bool may_match = false;

        if ((in_partition || reaches_other_partitions(spec->partitioning)) &&
            !(has_time(matcher, err) && scan_enter_run(spec, &run, &may_match, err)))
            return false;
        for (; may_match && manifest_next_file(&run, &candidate.file); candidate.kept = NULL)
            if (!has_time(matcher, err) ||
                ((!scan->is_filtered || filter_allows_file(scan->filter, &candidate.file)) &&
                 !add_delete(matcher, &candidate, in_partition, err)))
                return false;
    }
    return spec;
}
