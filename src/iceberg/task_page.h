/*
 * One reply's worth of a plan: data files, and the delete files that apply to each. The page is indexed and
 * the deletes stream past it, so memory follows the page and not the table.
 */
#pragma once

#include "iceberg/manifest.h"
#include "iceberg/table_scan.h"

#define TASK_PAGE_BYTES ((size_t)8 << 20)

struct delete_match {
    struct delete_match *next;
    struct page_delete *delete;
};

struct page_delete {
    const struct content_file *file;
    struct bytes partition_json;
    size_t number; /* in the reply, from 1; 0 until it is written */
};

struct scan_task {
    const struct content_file *file;
    struct bytes partition_json;
    struct bytes residual_json;
    size_t manifest; /* its place in the plan: in the list, and in that manifest */
    size_t index;
    struct scan_task *next;

    struct delete_match *deletes;
    bool has_vector;
    struct scan_task *same_partition;
    struct scan_task *same_path;
};

struct task_page {
    struct arena *arena;
    struct table_scan *scan;
    struct scan_task *first;
    struct scan_task *last;
    size_t count;
    size_t bytes;
    int64_t rows;
};

/* What tasks of one partition share. Start from `{0}` for each run. */
struct run_texts {
    struct bytes partition_json;
    struct bytes residual_json;
};

/* Reads the run's partition into the spec's values, and says whether its rows may match. */
MUST_CHECK bool scan_enter_run(const struct scan_spec *spec, const struct manifest_run *run, bool *may_match,
                               struct error *err);

/* The spec of a manifest, which has been checked against it. */
MUST_CHECK const struct scan_spec *scan_open_manifest(struct table_scan *scan, const struct manifest_ref *ref,
                                                      const struct manifest *manifest, struct error *err);

/* Of the run that was entered last. */
struct bytes scan_partition_json(struct arena *arena, const struct scan_spec *spec);

/* Copies a file of the run that was entered last. */
struct scan_task *task_page_add(struct task_page *page, const struct scan_spec *spec, struct run_texts *texts,
                                const struct content_file *file);

/* Keeps the first `count` tasks, at least one, without their deletes. Returns the first that it dropped. */
const struct scan_task *task_page_shorten(struct task_page *page, size_t count);

/* The members "file-scan-tasks" and "delete-files". */
void task_page_add_json(struct task_page *page, struct buffer *out);
