#include "iceberg/manifest_partition.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "iceberg/avro_writer.h"

#define LOGICAL(type, name) "{\"type\":\"" type "\",\"logicalType\":\"" name "\"}"
#define TIMESTAMP(unit, is_utc)                                                                              \
    "{\"type\":\"long\",\"logicalType\":\"timestamp-" unit "\",\"adjust-to-utc\":" is_utc "}"

static const struct {
    const char *avro;   /* NULL for those that need a name */
    size_t bound_bytes; /* of a number, unless it is a decimal */
} encodings[TYPE_MAP + 1] = {
    [TYPE_BOOLEAN] = {"\"boolean\"", 1},
    [TYPE_INT] = {"\"int\"", 4},
    [TYPE_LONG] = {"\"long\"", 8},
    [TYPE_FLOAT] = {"\"float\"", 4},
    [TYPE_DOUBLE] = {"\"double\"", 8},
    [TYPE_DATE] = {LOGICAL("int", "date"), 4},
    [TYPE_TIME] = {LOGICAL("long", "time-micros"), 8},
    [TYPE_TIMESTAMP] = {TIMESTAMP("micros", "false"), 8},
    [TYPE_TIMESTAMPTZ] = {TIMESTAMP("micros", "true"), 8},
    [TYPE_TIMESTAMP_NS] = {TIMESTAMP("nanos", "false"), 8},
    [TYPE_TIMESTAMPTZ_NS] = {TIMESTAMP("nanos", "true"), 8},
    [TYPE_STRING] = {"\"string\""},
    [TYPE_BINARY] = {"\"bytes\""},
};

bool partition_check_writable(const struct partitioning *partitioning, struct error *err)
{
    for (size_t i = 0; i < partitioning->count; i++) {
        const struct partition_field *field = &partitioning->fields[i];

        if (field->transform.kind == TRANSFORM_VOID)
            continue;
        if (field->transform.kind == TRANSFORM_UNKNOWN || !value_form_of(field->type.kind))
            return fail(err, ERR_UNPROCESSABLE, "the type of the partition field '%.100s' is not known",
                        field->name);
        /* Java both writes and expects a length before the bytes, and other engines do not. */
        if (field->type.kind == TYPE_FIXED)
            return fail(err, ERR_UNPROCESSABLE,
                        "the partition field '%.100s' is of type fixed, which engines encode differently",
                        field->name);
    }
    return true;
}

/* In two's complement. */
static size_t bytes_for(__int128 number)
{
    size_t count = 1;

    for (; number < INT8_MIN || number > INT8_MAX; number >>= 8)
        count++;
    return count;
}

static size_t decimal_bytes(struct type type)
{
    __int128 greatest = 0;

    for (int32_t digits = 0; digits < type.size; digits++)
        greatest = greatest * 10 + 9;
    return bytes_for(greatest);
}

static bool is_exact(const struct partition_field *field, struct value value)
{
    enum type_kind kind = field->type.kind;

    if (value.form && field->transform.kind == TRANSFORM_VOID)
        return false;
    if (value.form == VALUE_REAL)
        return kind == TYPE_DOUBLE || !isfinite(value.real) ||
               (fabs(value.real) <= FLT_MAX && (float)value.real == value.real);
    if (value.form != VALUE_INTEGER)
        return true;
    if (kind == TYPE_BOOLEAN)
        return value.integer == 0 || value.integer == 1;
    return bytes_for(value.integer) <=
           (kind == TYPE_DECIMAL ? decimal_bytes(field->type) : encodings[kind].bound_bytes);
}

bool partition_exact_values(const struct partitioning *partitioning, struct bytes packed,
                            struct value *values, struct error *err)
{
    if (!partition_values(partitioning, packed, values, err))
        return false;
    for (size_t i = 0; i < partitioning->count; i++)
        if (!is_exact(&partitioning->fields[i], values[i]))
            return fail(err, ERR_UNPROCESSABLE, "a value of the partition field '%.100s' does not fit it",
                        partitioning->fields[i].name);
    return true;
}

/* A void field is always null, so any type serves where it has none of its own. */
static const char *avro_type_of(struct arena *arena, struct type type, size_t position)
{
    if (type.kind == TYPE_DECIMAL)
        return arena_printf(arena,
                            "{\"type\":\"fixed\",\"name\":\"decimal_%zu\",\"size\":%zu,"
                            "\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
                            position, decimal_bytes(type), type.size, type.scale);
    if (type.kind == TYPE_UUID)
        return arena_printf(arena,
                            "{\"type\":\"fixed\",\"name\":\"uuid_%zu\",\"size\":16,\"logicalType\":\"uuid\"}",
                            position);
    if (type.kind == TYPE_FIXED)
        return arena_printf(arena, "{\"type\":\"fixed\",\"name\":\"fixed_%zu\",\"size\":%d}", position,
                            type.size);
    return encodings[type.kind].avro ?: encodings[TYPE_INT].avro;
}

/* Avro allows few names, and readers go by the ids. */
static const char *avro_name_of(struct arena *arena, const char *name, size_t position, struct map *taken)
{
    if (!*name || strchr("0123456789", *name) || !text_has_only(name, "_"))
        name = "field";
    while (!map_mark(taken, bytes_of(name)))
        name = arena_printf(arena, "%s_%zu", name, position);
    return name;
}

const char *partition_avro_type(struct arena *arena, const struct partitioning *partitioning)
{
    struct buffer *schema = buffer_in(arena);
    struct map *names = map_new(arena);

    buffer_add(schema, "{\"type\":\"record\",\"name\":\"r102\",\"fields\":[");
    for (size_t i = 0; i < partitioning->count; i++) {
        const struct partition_field *field = &partitioning->fields[i];

        avro_schema_add_field(schema, avro_name_of(arena, field->name, i, names), field->id,
                              avro_type_of(arena, field->type, i), true);
    }
    buffer_add(schema, "]}");
    return buffer_text(schema);
}

static void add_big_endian(struct buffer *out, unsigned __int128 bits, size_t count)
{
    uint64_t halves[] = {htobe64((uint64_t)(bits >> 64)), htobe64((uint64_t)bits)};

    buffer_append(out, (const char *)halves + sizeof halves - count, count);
}

static uint64_t bits_of(enum type_kind kind, double real)
{
    union {
        float narrow;
        uint32_t narrow_bits;
        double wide;
        uint64_t wide_bits;
    } number = {.wide = real};

    if (kind != TYPE_FLOAT)
        return number.wide_bits;
    number.narrow = (float)real;
    return number.narrow_bits;
}

/* The format's binary form of a single value. */
static void add_bound(struct buffer *out, enum type_kind kind, struct value value)
{
    if (value.form == VALUE_BYTES) {
        buffer_append(out, value.bytes.data, value.bytes.length);
    } else if (kind == TYPE_DECIMAL) {
        add_big_endian(out, (unsigned __int128)value.integer, bytes_for(value.integer));
    } else {
        uint64_t bits =
            htole64(value.form == VALUE_REAL ? bits_of(kind, value.real) : (uint64_t)value.integer);

        buffer_append(out, &bits, encodings[kind].bound_bytes);
    }
}

void partition_add_avro(struct buffer *out, const struct partitioning *partitioning,
                        const struct value *values)
{
    for (size_t i = 0; i < partitioning->count; i++) {
        struct type type = partitioning->fields[i].type;

        if (!avro_add_presence(out, values[i].form))
            continue;
        if (type.kind == TYPE_DECIMAL)
            add_big_endian(out, (unsigned __int128)values[i].integer, decimal_bytes(type));
        else if (type.kind == TYPE_STRING || type.kind == TYPE_BINARY)
            avro_add_bytes(out, values[i].bytes);
        else if (values[i].form == VALUE_INTEGER && type.kind != TYPE_BOOLEAN)
            avro_add_long(out, (int64_t)values[i].integer);
        else
            add_bound(out, type.kind, values[i]);
    }
}

/* Two zero bytes end it, so a zero byte within is followed by a one. */
static void add_bytes_key(struct buffer *out, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        buffer_append(out, (char[]){bytes.data[i], 1}, bytes.data[i] ? 1 : 2);
    buffer_append(out, (char[]){0, 0}, 2);
}

void partition_add_sort_key(struct buffer *out, const struct partitioning *partitioning,
                            const struct value *values)
{
    for (size_t i = 0; i < partitioning->count; i++) {
        struct value value = values[i];

        avro_add_long(out, value.form);
        if (value.form == VALUE_INTEGER) {
            add_big_endian(out, (unsigned __int128)value.integer ^ (unsigned __int128)1 << 127,
                           sizeof value.integer);
        } else if (value.form == VALUE_REAL) {
            uint64_t bits = bits_of(TYPE_DOUBLE, value.real);

            add_big_endian(out, bits >> 63 ? ~bits : bits | (uint64_t)1 << 63, sizeof bits);
        } else if (value.form == VALUE_BYTES) {
            add_bytes_key(out, value.bytes);
        }
    }
}

struct range_end {
    struct value value;
    struct buffer *bound; /* holds the value's bytes, too */
};

struct field_range {
    bool contains_null;
    bool contains_nan;
    struct range_end lower, upper;
};

struct partition_ranges {
    const struct partitioning *partitioning;
    struct field_range fields[];
};

struct partition_ranges *partition_ranges_new(struct arena *arena, const struct partitioning *partitioning)
{
    struct partition_ranges *ranges =
        arena_alloc(arena, sizeof *ranges + partitioning->count * sizeof *ranges->fields);

    ranges->partitioning = partitioning;
    for (size_t i = 0; i < partitioning->count; i++) {
        ranges->fields[i].lower.bound = buffer_in(arena);
        ranges->fields[i].upper.bound = buffer_in(arena);
    }
    return ranges;
}

static void move_end(struct range_end *end, enum type_kind kind, struct value value)
{
    buffer_clear(end->bound);
    add_bound(end->bound, kind, value);
    end->value = value.form == VALUE_BYTES ? BYTES_VALUE(buffer_bytes(end->bound)) : value;
}

void partition_ranges_widen(struct partition_ranges *ranges, const struct value *values)
{
    for (size_t i = 0; i < ranges->partitioning->count; i++) {
        struct field_range *range = &ranges->fields[i];
        enum type_kind kind = ranges->partitioning->fields[i].type.kind;

        range->contains_null |= !values[i].form;
        range->contains_nan |= value_is_nan(values[i]);
        if (!values[i].form || value_is_nan(values[i]))
            continue;
        if (!range->lower.value.form || value_compare(values[i], range->lower.value) < 0)
            move_end(&range->lower, kind, values[i]);
        if (!range->upper.value.form || value_compare(values[i], range->upper.value) > 0)
            move_end(&range->upper, kind, values[i]);
    }
}

static struct bytes keep_bound(struct arena *arena, struct range_end end)
{
    struct bytes bound = buffer_bytes(end.bound);

    return end.value.form ? (struct bytes){arena_strndup(arena, bound.data, bound.length), bound.length}
                          : (struct bytes){0};
}

void partition_ranges_summarize(const struct partition_ranges *ranges, struct arena *arena,
                                struct manifest_ref *ref)
{
    size_t count = ranges->partitioning->count;
    struct field_summary *summaries = arena_array(arena, struct field_summary, count);

    for (size_t i = 0; i < count; i++) {
        const struct field_range *range = &ranges->fields[i];

        summaries[i] =
            (struct field_summary){(int8_t)range->contains_null, (int8_t)range->contains_nan,
                                   keep_bound(arena, range->lower), keep_bound(arena, range->upper)};
        /* Java orders UUIDs as signed numbers and others as bytes, so some engine would skip the wrong ones.
         */
        if (ranges->partitioning->fields[i].type.kind == TYPE_UUID && summaries[i].lower.data &&
            !bytes_equal(summaries[i].lower, summaries[i].upper))
            return;
    }
    ref->has_summaries = true;
    ref->summaries = count ? summaries : NULL;
    ref->summary_count = count;
}
