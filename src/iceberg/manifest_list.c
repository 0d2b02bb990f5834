#include "iceberg/manifest_list.h"

#include <string.h>

#include "base/budget.h"
#include "base/json.h"
#include "base/location.h"
#include "iceberg/avro_file.h"

#define MAX_LIST_BYTES ((size_t)256 << 20)

/* A payment takes a lock that all requests share, and a list has thousands of short strings. */
#define PAY_AHEAD_BYTES ((size_t)16 << 10)

enum {
    ID_PATH = 500,
    ID_SUMMARIES = 507,
    ID_CONTAINS_NULL = 509,
    ID_LOWER_BOUND = 510,
    ID_UPPER_BOUND = 511,
    ID_CONTAINS_NAN = 518,
    ID_KEY_METADATA = 519,
};

static const struct {
    int32_t id;
    size_t offset;
} number_fields[] = {
    {501, offsetof(struct manifest_ref, length)},
    {502, offsetof(struct manifest_ref, spec_id)},
    {503, offsetof(struct manifest_ref, added_snapshot_id)},
    {504, offsetof(struct manifest_ref, added_files)},
    {505, offsetof(struct manifest_ref, existing_files)},
    {506, offsetof(struct manifest_ref, deleted_files)},
    {512, offsetof(struct manifest_ref, added_rows)},
    {513, offsetof(struct manifest_ref, existing_rows)},
    {514, offsetof(struct manifest_ref, deleted_rows)},
    {515, offsetof(struct manifest_ref, sequence_number)},
    {516, offsetof(struct manifest_ref, min_sequence_number)},
    {517, offsetof(struct manifest_ref, content)},
    {520, offsetof(struct manifest_ref, first_row_id)},
};

static const struct manifest_ref unknown_ref = {NULL,         NOT_RECORDED, NOT_RECORDED, NOT_RECORDED,
                                                NOT_RECORDED, NOT_RECORDED, NOT_RECORDED, NOT_RECORDED,
                                                NOT_RECORDED, NOT_RECORDED, NOT_RECORDED};

struct list_reader {
    struct arena *arena;
    struct allowance *payer;
    struct avro_input *in;
    struct buffer *summaries;
    size_t kept_bytes;
    size_t paid_bytes;
    bool is_too_large;
    bool has_unknown_fields;
};

static bool pay_for_kept(struct list_reader *reader)
{
    size_t paid = reader->paid_bytes;

    if (!reader->payer || reader->kept_bytes <= paid)
        return true;
    reader->paid_bytes = reader->kept_bytes + PAY_AHEAD_BYTES;
    return allowance_pay(reader->payer, reader->paid_bytes - paid);
}

/* NUL-terminated. */
static struct bytes keep(struct list_reader *reader, struct bytes bytes)
{
    reader->kept_bytes += bytes.length + 2 * sizeof(max_align_t);
    if (reader->kept_bytes <= MAX_LIST_BYTES && pay_for_kept(reader))
        return (struct bytes){arena_strndup(reader->arena, bytes.data, bytes.length), bytes.length};
    reader->is_too_large = true;
    avro_fail(reader->in);
    return bytes_of("");
}

static void skip_field(struct list_reader *reader, const struct avro_type *type)
{
    reader->has_unknown_fields = true;
    avro_skip(reader->in, type);
}

static struct field_summary read_summary(struct list_reader *reader, const struct avro_type *record)
{
    struct field_summary summary = {NOT_RECORDED, NOT_RECORDED};
    struct avro_input *in = reader->in;

    for (struct avro_field field = {0}; avro_next_field(in, record, &field);) {
        const struct avro_type *type = field.type;
        int32_t id = field.id;

        if (id == ID_CONTAINS_NULL || id == ID_CONTAINS_NAN)
            *(id == ID_CONTAINS_NULL ? &summary.contains_null : &summary.contains_nan) =
                (int8_t)(avro_take_integer(in, type) != 0);
        else if (id == ID_LOWER_BOUND || id == ID_UPPER_BOUND)
            *(id == ID_LOWER_BOUND ? &summary.lower : &summary.upper) =
                keep(reader, avro_take_bytes(in, type));
        else
            skip_field(reader, type);
    }
    return summary;
}

static void read_summaries(struct list_reader *reader, const struct avro_type *array,
                           struct manifest_ref *ref)
{
    struct buffer *summaries = reader->summaries;

    buffer_clear(summaries);
    if (array->kind != AVRO_ARRAY)
        avro_fail(reader->in);
    for (int64_t left = 0; !summaries->overflowed && avro_next_item(reader->in, &left);) {
        struct field_summary summary = read_summary(reader, avro_begin(reader->in, array->members->type));

        buffer_append(summaries, &summary, sizeof summary);
    }
    reader->is_too_large |= summaries->overflowed;

    struct bytes kept = keep(reader, buffer_bytes(summaries));
    ref->has_summaries = true;
    ref->summary_count = kept.length / sizeof *ref->summaries;
    ref->summaries = ref->summary_count ? (const struct field_summary *)kept.data : NULL;
}

static void read_field(struct list_reader *reader, int32_t id, const struct avro_type *type,
                       struct manifest_ref *ref)
{
    struct avro_input *in = reader->in;

    for (size_t i = 0; i < COUNT_OF(number_fields); i++)
        if (id == number_fields[i].id) {
            int64_t number = avro_take_integer(in, type);

            memcpy((char *)ref + number_fields[i].offset, &number, sizeof number);
            return;
        }
    if (id == ID_PATH) {
        struct bytes path = keep(reader, avro_take_bytes(in, type));
        bool is_valid =
            path.length <= LOCATION_MAX_BYTES && strlen(path.data) == path.length && text_is_utf8(path.data);

        ref->path = is_valid ? path.data : NULL;
    } else if (id == ID_SUMMARIES) {
        read_summaries(reader, type, ref);
    } else if (id == ID_KEY_METADATA) {
        ref->is_encrypted = avro_take_bytes(in, type).length > 0;
    } else {
        skip_field(reader, type);
    }
}

static bool check_ref(const struct manifest_ref *ref, struct error *err)
{
    if (!ref->path || ref->spec_id < 0 || ref->spec_id > INT32_MAX)
        return fail(err, ERR_UNPROCESSABLE,
                    "an entry lacks a valid path or spec id, or the schema its field ids");
    if (ref->content < 0 || ref->content > 1 || ref->sequence_number < 0 || ref->first_row_id < NOT_RECORDED)
        return fail(err, ERR_UNPROCESSABLE, "an entry has an invalid content, sequence number or row id");
    return true;
}

const struct manifest_list *manifest_list_read(struct arena *arena, struct allowance *payer,
                                               struct bytes stored, struct deadline deadline,
                                               struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    BUFFER_AUTO refs = {.limit = MAX_LIST_BYTES, .payer = payer};
    BUFFER_AUTO summaries = {.limit = MAX_LIST_BYTES, .payer = payer};
    struct avro_file file;
    struct list_reader reader = {arena, payer, &file.records, &summaries};

    if (!avro_file_open(scratch, payer, stored, deadline, &file, err))
        return NULL;
    while (!reader.is_too_large && !refs.overflowed && avro_file_next(&file, err)) {
        struct manifest_ref ref = unknown_ref;

        for (struct avro_field field = {0}; avro_next_field(reader.in, file.schema, &field);)
            read_field(&reader, field.id, field.type, &ref);
        if (!reader.in->failed && !reader.is_too_large && !check_ref(&ref, err))
            return NULL;
        buffer_append(&refs, &ref, sizeof ref);
    }

    struct manifest_list *list = arena_alloc(arena, sizeof *list);
    const void *kept = keep(&reader, buffer_bytes(&refs)).data;
    if (reader.is_too_large || refs.overflowed)
        error_set(err, ERR_UNPROCESSABLE, "it takes more than %zu MB of memory", MAX_LIST_BYTES >> 20);
    if (err->kind)
        return NULL;
    *list = (struct manifest_list){
        kept,          refs.length / sizeof *list->refs, reader.kept_bytes, !file.ends_in_small_block,
        stored.length, reader.has_unknown_fields};
    return list;
}

/* Some writers get the totals wrong, so a list that looks whole is believed. */
bool manifest_list_check(const struct manifest_list *list, const json_t *snapshot, struct error *err)
{
    static const char *const totals[] = {"total-data-files", "total-delete-files"};
    int64_t listed[COUNT_OF(totals)] = {0};

    for (size_t i = 0; list->may_be_cut && i < list->count; i++) {
        if (manifest_ref_live_files(&list->refs[i]) == NOT_RECORDED)
            return true;
        listed[list->refs[i].content] += manifest_ref_live_files(&list->refs[i]);
    }
    for (size_t i = 0; list->may_be_cut && i < COUNT_OF(totals); i++) {
        const char *text = field_text(field_get(snapshot, "summary"), totals[i]);
        int64_t total;

        if (text && text_to_int64(text, 0, INT64_MAX, &total) && listed[i] < total)
            return fail(err, ERR_UNPROCESSABLE, "it is cut short: its snapshot has %s of %s", totals[i],
                        text);
    }
    return true;
}

const struct manifest_list *manifest_list_of_paths(struct arena *arena, const json_t *paths)
{
    struct manifest_list *list = arena_alloc(arena, sizeof *list);
    struct manifest_ref *refs = arena_array(arena, struct manifest_ref, json_array_size(paths));

    for (; list->count < json_array_size(paths); list->count++) {
        refs[list->count] = unknown_ref;
        refs[list->count].path = json_string_value(json_array_get(paths, list->count));
    }
    list->refs = refs;
    return list;
}

int64_t manifest_ref_live_files(const struct manifest_ref *ref)
{
    bool is_known = ref->added_files >= 0 && ref->added_files <= INT32_MAX && ref->existing_files >= 0 &&
                    ref->existing_files <= INT32_MAX;

    return is_known ? ref->added_files + ref->existing_files : NOT_RECORDED;
}
