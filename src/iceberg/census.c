#include "iceberg/census.h"

#include <string.h>
#include <sys/param.h>

#include "iceberg/model.h"
#include "iceberg/schema.h"

#define KB ((int64_t)1 << 10)
#define MB ((int64_t)1 << 20)

/* The defaults of Iceberg's rewrite_data_files, so that it agrees that there is work to do. */
#define TARGET_FILE_BYTES (512 * MB)
#define LEAST_FILES_TO_MERGE 5
#define DELETED_SHARE 0.3

#define DATA_FILES_PER_DELETE_FILE 10
#define MAX_VALUES_BYTES 4096

const int64_t census_size_classes[CENSUS_SIZE_CLASSES] = {0,       64 * KB,  1 * MB,   8 * MB,   32 * MB,
                                                          64 * MB, 128 * MB, 256 * MB, 512 * MB, 1024 * MB};

int64_t census_property(const struct metadata *table, const char *name, int64_t fallback)
{
    const char *text = metadata_property(table, name);
    int64_t value;

    return text && text_to_int64(text, 1, INT64_MAX, &value) ? value : fallback;
}

int64_t census_files_for(int64_t bytes, int64_t target_bytes)
{
    return MAX(bytes - 1, 0) / target_bytes + 1;
}

struct census *census_new(struct arena *arena, const struct metadata *table, struct buffer *room)
{
    struct census *census = arena_alloc(arena, sizeof *census);

    census->target_file_bytes = census_property(table, "write.target-file-size-bytes", TARGET_FILE_BYTES);
    census->arena = arena;
    census->table = table;
    census->tally = partition_tally_in(room);
    census->is_first_pass = true;
    return census;
}

static void add_file(struct file_totals *totals, int64_t bytes, int64_t records)
{
    totals->count++;
    add_amount(&totals->bytes, bytes);
    add_amount(&totals->records, records);
}

static bool is_small(const struct census *census, const struct content_file *file)
{
    return file->numbers[FILE_SIZE] < census->target_file_bytes - census->target_file_bytes / 4;
}

static void add_to_totals(struct census *census, const struct content_file *file)
{
    int64_t bytes = file->numbers[FILE_SIZE];
    int64_t records = file->numbers[FILE_RECORD_COUNT];
    size_t size_class = CENSUS_SIZE_CLASSES - 1;

    if (file->numbers[FILE_CONTENT] == CONTENT_DATA) {
        while (size_class && bytes < census_size_classes[size_class])
            size_class--;
        add_file(&census->by_size[size_class], bytes, records);
        add_file(&census->data, bytes, records);
        if (is_small(census, file))
            add_file(&census->small, bytes, records);
    } else if (file->numbers[FILE_CONTENT] == CONTENT_EQUALITY_DELETES) {
        add_file(&census->equality_deletes, bytes, records);
    } else if (file->numbers[FILE_FORMAT] == FORMAT_PUFFIN) {
        /* Many vectors share one file. */
        add_file(&census->deletion_vectors, file->numbers[FILE_CONTENT_SIZE], records);
    } else {
        add_file(&census->position_deletes, bytes, records);
    }
}

static void add_to_partition(const struct census *census, const struct content_file *file,
                             struct partition_sums *sums)
{
    if (file->numbers[FILE_CONTENT] != CONTENT_DATA) {
        sums->delete_files++;
        add_amount(&sums->deleted_records, file->numbers[FILE_RECORD_COUNT]);
        return;
    }
    sums->data_files++;
    add_amount(&sums->records, file->numbers[FILE_RECORD_COUNT]);
    if (is_small(census, file)) {
        sums->small_files++;
        add_amount(&sums->small_bytes, file->numbers[FILE_SIZE]);
    }
}

void census_count(struct census *census, size_t number, const struct manifest_ref *ref,
                  const struct manifest *manifest)
{
    if (census->is_first_pass)
        add_file(ref->content ? &census->delete_manifests : &census->data_manifests,
                 (int64_t)manifest->stored_length, 0);
    for (size_t i = 0; i < manifest->run_count; i++) {
        struct manifest_run run = manifest_run_at(manifest, ref, i);
        struct partition_sums sums = {partition_hash(manifest_spec_id(manifest, ref), run.partition),
                                      (uint32_t)number, (uint32_t)i};

        for (struct content_file file; manifest_next_file(&run, &file);) {
            add_to_partition(census, &file, &sums);
            census->has_valueless_equality_deletes |=
                file.numbers[FILE_CONTENT] == CONTENT_EQUALITY_DELETES && !run.partition.length;
            if (census->is_first_pass)
                add_to_totals(census, &file);
        }
        partition_tally_add(&census->tally, &sums);
    }
}

static bool is_worse(const struct worst_partition *a, const struct worst_partition *b)
{
    if (a->needs_compaction != b->needs_compaction)
        return a->needs_compaction;
    if (a->sums.small_files != b->sums.small_files)
        return a->sums.small_files > b->sums.small_files;
    return a->sums.delete_files > b->sums.delete_files;
}

static void rank(struct census *census, struct worst_partition partition)
{
    size_t place = census->worst_count;

    while (place && is_worse(&partition, &census->worst[place - 1]))
        place--;
    if (place == CENSUS_WORST_PARTITIONS)
        return;
    census->worst_count = MIN(census->worst_count + 1, CENSUS_WORST_PARTITIONS);
    memmove(census->worst + place + 1, census->worst + place,
            (census->worst_count - place - 1) * sizeof partition);
    census->worst[place] = partition;
}

static void add_excess(struct partition_excess *excess, int64_t files, int64_t files_after)
{
    excess->partitions++;
    excess->files += files;
    excess->files_after += files_after;
}

static bool has_too_many_deletes(const struct partition_sums *sums)
{
    return (sums->delete_files >= LEAST_FILES_TO_MERGE &&
            sums->delete_files >= sums->data_files / DATA_FILES_PER_DELETE_FILE) ||
           (sums->delete_files && (double)sums->deleted_records >= DELETED_SHARE * (double)sums->records);
}

static void judge_partition(void *context, const struct partition_sums *sums)
{
    struct census *census = context;
    int64_t merged_files = census_files_for(sums->small_bytes, census->target_file_bytes);
    bool is_too_small = sums->small_files >= LEAST_FILES_TO_MERGE && merged_files < sums->small_files;
    bool is_too_deleted = has_too_many_deletes(sums);

    census->partitions++;
    census->partitions_to_compact += is_too_small || is_too_deleted;
    if (is_too_small)
        add_excess(&census->too_small, sums->small_files, merged_files);
    if (is_too_deleted)
        add_excess(&census->too_deleted, sums->delete_files, 0);
    if (sums->small_files > 1 || sums->delete_files)
        rank(census, (struct worst_partition){*sums, is_too_small || is_too_deleted, is_too_deleted});
}

bool census_end_pass(struct census *census)
{
    census->is_first_pass = false;
    return partition_tally_end_pass(&census->tally, judge_partition, census);
}

bool census_wants(const struct census *census, size_t number)
{
    for (size_t i = 0; i < census->worst_count; i++)
        if (census->worst[i].sums.manifest == number)
            return true;
    return false;
}

static const char *values_as_json(struct arena *arena, const struct partitioning *partitioning,
                                  const struct value *values)
{
    BUFFER_AUTO text = {.limit = MAX_VALUES_BYTES};

    buffer_add(&text, "{");
    for (size_t i = 0; i < partitioning->count; i++) {
        buffer_add(&text, i ? "," : "");
        buffer_add_json_string(&text, partitioning->fields[i].name);
        buffer_add(&text, ":");
        value_add_json(&text, &partitioning->fields[i].type, values[i]);
    }
    buffer_add(&text, "}");
    return text.overflowed ? NULL : arena_strdup(arena, buffer_text(&text));
}

bool census_read_values(struct census *census, size_t number, const struct manifest_ref *ref,
                        const struct manifest *manifest, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const struct metadata *table = census->table;
    const struct schema *schema = schema_of_item(scratch, metadata_current(table, LIST_SCHEMAS), err);
    const struct partitioning *partitioning =
        schema ? partitioning_of(scratch, table, manifest_spec_id(manifest, ref), schema, NULL, err) : NULL;

    if (!partitioning || !manifest_check_spec(manifest, partitioning, err))
        return false;

    struct value *values = arena_array(scratch, struct value, partitioning->count);
    for (struct worst_partition *worst = census->worst; worst < census->worst + census->worst_count;
         worst++) {
        if (worst->sums.manifest != number)
            continue;
        if (worst->sums.run >= manifest->run_count)
            return fail(err, ERR_UNPROCESSABLE, "it changed while it was read");
        if (!partition_values(partitioning, manifest_run_at(manifest, ref, worst->sums.run).partition, values,
                              err))
            return false;
        worst->spec_id = partitioning->spec_id;
        worst->values = values_as_json(census->arena, partitioning, values);
    }
    return true;
}
