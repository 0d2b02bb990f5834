#include "iceberg/manifest.h"

#include <stdlib.h>

void manifest_free(struct manifest *manifest)
{
    if (!manifest)
        return;
    free(manifest->packed);
    free(manifest->runs);
    free(manifest->partition_field_ids);
    free(manifest->first_path);
    free(manifest);
}

/* Some writers get the counts wrong, and some tools the length, so it takes both to show a loss. */
static bool is_cut_short(const struct manifest *manifest, const struct manifest_ref *ref)
{
    int64_t live = manifest_ref_live_files(ref);

    return (int64_t)manifest->stored_length < ref->length &&
           (live == NOT_RECORDED || (int64_t)manifest->file_count < live);
}

bool manifest_check(const struct manifest *manifest, const struct manifest_ref *ref, struct error *err)
{
    unsigned data = 1U << CONTENT_DATA;

    if (is_cut_short(manifest, ref))
        return fail(err, ERR_UNPROCESSABLE, "it is cut short: its manifest list gives it %lld bytes",
                    (long long)ref->length);
    if (manifest->contents & (ref->content ? data : ~data))
        return fail(err, ERR_UNPROCESSABLE, "its manifest list says that it has only %s files",
                    ref->content ? "delete" : "data");
    return !manifest->lacks_sequence_numbers || ref->sequence_number == 0 ||
           fail(err, ERR_UNPROCESSABLE, "a file that it did not add has no sequence number");
}

static int compare_ids(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left;
    int32_t b = *(const int32_t *)right;

    return (a > b) - (a < b);
}

bool manifest_check_spec(const struct manifest *manifest, const struct partitioning *partitioning,
                         struct error *err)
{
    for (size_t i = 0; manifest->file_count && i < partitioning->count; i++) {
        const struct partition_field *field = &partitioning->fields[i];

        if (field->transform.kind != TRANSFORM_VOID && field->type.kind != TYPE_UNKNOWN &&
            !bsearch(&field->id, manifest->partition_field_ids, manifest->partition_field_count,
                     sizeof field->id, compare_ids))
            return fail(err, ERR_UNPROCESSABLE, "it lacks the partition field %d", field->id);
    }
    return true;
}

int32_t manifest_spec_id(const struct manifest *manifest, const struct manifest_ref *ref)
{
    return ref->spec_id == NOT_RECORDED ? manifest->spec_id : (int32_t)ref->spec_id;
}

struct manifest_run manifest_run_at(const struct manifest *manifest, const struct manifest_ref *ref,
                                    size_t index)
{
    struct manifest_run_start start = manifest->runs[index];
    struct manifest_run run = {
        .next_file = start.first_file,
        .end_file =
            index + 1 < manifest->run_count ? manifest->runs[index + 1].first_file : manifest->file_count,
        .manifest = manifest,
        .ref = ref,
        .files = avro_input_of(
            (struct bytes){manifest->packed + start.offset, manifest->packed_length - start.offset}),
    };

    run.partition = avro_bytes(&run.files);
    return run;
}

static void inherit(struct content_file *file, const struct manifest_ref *ref)
{
    if (!file_has(file, FILE_SNAPSHOT_ID))
        file_set_number(file, FILE_SNAPSHOT_ID, ref->added_snapshot_id);
    if (!file_has(file, FILE_SEQUENCE_NUMBER))
        file_set_number(file, FILE_SEQUENCE_NUMBER, ref->sequence_number);
    if (!file_has(file, FILE_ADDED_SEQUENCE_NUMBER) &&
        (file->numbers[FILE_STATUS] == STATUS_ADDED || ref->sequence_number == 0))
        file_set_number(file, FILE_ADDED_SEQUENCE_NUMBER, ref->sequence_number);
    if (ref->first_row_id == NOT_RECORDED)
        file->present &= ~(1U << FILE_FIRST_ROW_ID);
    else if (file_has(file, FILE_ROWS_BEFORE))
        file_set_number(file, FILE_FIRST_ROW_ID,
                        (int64_t)((uint64_t)ref->first_row_id + (uint64_t)file->numbers[FILE_ROWS_BEFORE]));
}

bool manifest_next_file(struct manifest_run *run, struct content_file *file)
{
    if (run->next_file == run->end_file)
        return false;
    run->next_file++;
    file_unpack(&run->files, file);
    file->path_start = run->manifest->first_path;
    file->spec_id = manifest_spec_id(run->manifest, run->ref);
    file->partition = run->partition;
    inherit(file, run->ref);
    return true;
}
