#include "iceberg/task_page.h"

#include <sys/param.h>

const struct scan_spec *scan_open_manifest(struct table_scan *scan, const struct manifest_ref *ref,
                                           const struct manifest *manifest, struct error *err)
{
    const struct scan_spec *spec = table_scan_spec(scan, manifest_spec_id(manifest, ref), err);

    return spec && manifest_check_spec(manifest, spec->partitioning, err) ? spec : NULL;
}

bool scan_enter_run(const struct scan_spec *spec, const struct manifest_run *run, bool *may_match,
                    struct error *err)
{
    if (!partition_values(spec->partitioning, run->partition, spec->values, err))
        return false;
    *may_match = filter_allows_partition(spec->projection.some_match, spec->values);
    return true;
}

static struct bytes kept_in(struct arena *arena, const struct buffer *text)
{
    return (struct bytes){arena_strndup(arena, buffer_text(text), text->length), text->length};
}

struct bytes scan_partition_json(struct arena *arena, const struct scan_spec *spec)
{
    BUFFER_AUTO text = {0};

    partition_add_json(&text, spec->partitioning, spec->values);
    return kept_in(arena, &text);
}

static struct bytes residual_json(const struct task_page *page, const struct scan_spec *spec)
{
    json_auto_t *residual = filter_residual(page->scan->filter, spec->projection, spec->values);
    BUFFER_AUTO text = {0};

    buffer_add_json(&text, residual);
    return kept_in(page->arena, &text);
}

struct scan_task *task_page_add(struct task_page *page, const struct scan_spec *spec, struct run_texts *texts,
                                const struct content_file *file)
{
    struct scan_task *task = arena_alloc(page->arena, sizeof *task);

    if (!texts->partition_json.data)
        *texts = (struct run_texts){scan_partition_json(page->arena, spec), residual_json(page, spec)};
    *task = (struct scan_task){file_copy(page->arena, file, &page->bytes), texts->partition_json,
                               texts->residual_json};
    *(page->last ? &page->last->next : &page->first) = task;
    page->last = task;
    page->count++;
    page->bytes += texts->partition_json.length + texts->residual_json.length;
    if (bytes_equal(texts->residual_json, bytes_of("true")))
        page->rows += MIN(MAX(file->numbers[FILE_RECORD_COUNT], 0), INT64_MAX - page->rows);
    return task;
}

const struct scan_task *task_page_shorten(struct task_page *page, size_t count)
{
    struct scan_task *task = page->first;

    for (page->count = 0; page->count < MAX(count, 1); page->count++, task = task->next) {
        task->deletes = NULL;
        task->has_vector = false;
        page->last = task;
    }
    page->last->next = NULL;
    return task;
}

/* A deletion vector holds all that the position delete files of its data file do. */
static void add_references(const struct scan_task *task, struct buffer *out, struct buffer *deletes,
                           size_t *written)
{
    const char *separator = ",\"delete-file-references\":[";

    for (const struct delete_match *match = task->deletes; match; match = match->next) {
        struct page_delete *delete = match->delete;
        const int64_t *numbers = delete->file->numbers;

        if (task->has_vector && numbers[FILE_CONTENT] == CONTENT_POSITION_DELETES &&
            numbers[FILE_FORMAT] != FORMAT_PUFFIN)
            continue;
        if (!delete->number) {
            buffer_add(deletes, *written ? "," : "");
            file_add_json(deletes, delete->file, delete->partition_json, NULL);
            delete->number = ++*written;
        }
        buffer_add(out, separator);
        buffer_add_number(out, (int64_t) delete->number - 1);
        separator = ",";
    }
    buffer_add(out, task->deletes ? "]" : "");
}

/* Java fails on a task without a residual, and PyIceberg takes all of its rows to match. */
void task_page_add_json(struct task_page *page, struct buffer *out)
{
    BUFFER_AUTO deletes = {.payer = out->payer};
    size_t written = 0;

    buffer_add(out, "\"file-scan-tasks\":[");
    for (const struct scan_task *task = page->first; task; task = task->next) {
        buffer_add(out, "{\"data-file\":");
        file_add_json(out, task->file, task->partition_json, page->scan->stats_columns);
        add_references(task, out, &deletes, &written);
        buffer_add(out, ",\"residual-filter\":");
        buffer_append(out, task->residual_json.data, task->residual_json.length);
        buffer_add(out, task->next ? "}," : "}");
    }
    buffer_add(out, "],\"delete-files\":[");
    buffer_append(out, deletes.data, deletes.length);
    buffer_add(out, "]");
    out->overflowed |= deletes.overflowed;
}
