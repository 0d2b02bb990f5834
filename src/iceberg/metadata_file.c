#include "iceberg/metadata_file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "iceberg/json_parts.h"

struct list_reader {
    const struct metadata_file *file;
    const struct list_format *format;
    struct items *items;
    struct items earlier; /* the same list in an earlier version */
    size_t expected;      /* the position there of the item that probably comes next */
};

static bool read_element(struct list_reader *reader, struct bytes text, struct item **item, struct error *err)
{
    if (reader->expected < reader->earlier.count &&
        bytes_equal(reader->earlier.at[reader->expected]->text, text)) {
        *item = item_retain(reader->earlier.at[reader->expected++]);
        return true;
    }

    json_auto_t *json = part_parse(reader->file->text.data, text, err);
    if (!json || !reader->format->read(json, item, err))
        return false;
    if (reader->earlier.count > 0)
        reader->expected = items_position(&reader->earlier, *item) + 1;
    return true;
}

static bool visit_element(void *context, const char *name, struct bytes text, struct error *err)
{
    struct list_reader *reader = context;
    size_t index = reader->items->count;
    struct item *item;

    (void)name;
    if (!read_element(reader, text, &item, err))
        return fail_within(err, "item %zu", index);

    bool repeated = !reader->format->is_log && items_position(reader->items, item) < index;
    items_append(reader->items, item);
    if (repeated && item->name)
        return fail(err, ERR_BAD_REQUEST, "Id '%.100s' is used more than once", item->name);
    return !repeated || fail(err, ERR_BAD_REQUEST, "Id %" PRId64 " is used more than once", item->id);
}

static bool visit_member(void *context, const char *name, struct bytes text, struct error *err)
{
    struct list_reader *reader = context;
    json_auto_t *json = part_parse(reader->file->text.data, text, err);
    struct item *item;

    if (!json || !reader->format->read_member(name, json, &item, err))
        return fail_within(err, "'%.100s'", name);
    items_put(reader->items, item);
    return true;
}

bool metadata_file_read_list(struct metadata_file *file, enum list list, enum presence presence,
                             struct error *err)
{
    struct list_reader reader = {file, &list_formats[list], .items = &file->metadata->lists[list]};
    const char *field = reader.format->field;

    if (!file->lists[list].data)
        return presence == OPTIONAL || fail(err, ERR_BAD_REQUEST, "Field '%s' is missing", field);
    if (file->earlier)
        reader.earlier = items_copy(&file->earlier->lists[list]);

    bool read = reader.format->read
                    ? parts_of_array(file->text.data, file->lists[list], visit_element, &reader, err)
                    : parts_of_object(file->text.data, file->lists[list], visit_member, &reader, err);
    items_release(&reader.earlier);
    return read || fail_within(err, "%s", field);
}

bool metadata_file_read_numbered_list(struct metadata_file *file, enum list list, struct error *err)
{
    return metadata_file_read_list(file, list, REQUIRED, err) &&
           field_int32(file->head, list_formats[list].current_field, &file->metadata->current[list], err) &&
           metadata_require_current(file->metadata, list, err);
}

static bool is_member(const struct member *members, const char *name)
{
    while (members->name && !text_equal(members->name, name))
        members++;
    return members->name;
}

bool metadata_file_read_head(struct metadata_file *file, const struct member *members, struct error *err)
{
    const char *name;
    json_t *value;
    struct item *item;

    if (!record_check(file->head, members, err))
        return false;
    metadata_set_text(&file->metadata->location, field_text(file->head, "location"));
    if (*file->metadata->location == '\0')
        return fail(err, ERR_BAD_REQUEST, "Field 'location' must not be empty");
    json_object_foreach (file->head, name, value) {
        if (json_is_string(value) && !item_check_readable(value, err))
            return fail_within(err, "%.100s", name);
        if (is_member(members, name))
            continue;
        if (!item_new_member(&(struct item){.name = name}, value, &item, err))
            return fail_within(err, "%.100s", name);
        items_append(&file->metadata->unknown_fields, item);
    }
    return true;
}

static bool visit_field(void *context, const char *name, struct bytes text, struct error *err)
{
    struct metadata_file *file = context;

    for (enum list list = 0; list < LIST_COUNT; list++) {
        if (!(list_formats[list].kinds & 1u << file->metadata->kind) ||
            !text_equal(list_formats[list].field, name))
            continue;
        if (file->lists[list].data)
            return fail(err, ERR_BAD_REQUEST, "Field '%s' appears twice", name);
        if (!bytes_equal(text, bytes_of("null")))
            file->lists[list] = text;
        return true;
    }

    json_t *value = part_parse(file->text.data, text, err);
    return value && json_object_set_new(file->head, name, value) == 0;
}

/* JSON begins with ASCII, so a wider encoding has a NUL in its first four bytes, with or without a mark. */
static bool is_wide(struct bytes text)
{
    return memchr(text.data, '\0', MIN(text.length, 4));
}

static bool read_file(struct metadata_file *file, struct error *err)
{
    struct metadata *metadata = file->metadata;

    if (file->text.length == 0)
        return fail(err, ERR_BAD_REQUEST, "The file is empty");
    if (is_wide(file->text))
        return fail(err, ERR_BAD_REQUEST, "The file is UTF-16, UTF-32 or binary; save it as UTF-8");
    if (!parts_of_object(file->text.data, file->text, visit_field, file, err))
        return false;
    if (metadata->kind == METADATA_TABLE && field_get(file->head, "view-uuid"))
        return fail(err, ERR_BAD_REQUEST, "This is the metadata of a view, not of a table");
    if (metadata->kind == METADATA_VIEW && field_get(file->head, "table-uuid"))
        return fail(err, ERR_BAD_REQUEST, "This is the metadata of a table, not of a view");
    return field_int32(file->head, "format-version", &metadata->format_version, err) &&
           metadata_check_format_version(metadata->kind, metadata->format_version, err) &&
           (metadata->kind == METADATA_TABLE ? table_file_read : view_file_read)(file, err);
}

struct metadata *metadata_parse_after(enum metadata_kind kind, struct bytes text,
                                      const struct metadata *earlier, struct error *err)
{
    json_auto_t *head = json_object();
    struct metadata_file file = {
        .text = bytes_without_bom(text),
        .head = head,
        .earlier = earlier,
        .metadata = metadata_new(kind),
    };

    if (!read_file(&file, err)) {
        metadata_release(file.metadata);
        return NULL;
    }
    metadata_seal(file.metadata);
    return file.metadata;
}

struct metadata *metadata_parse(enum metadata_kind kind, struct bytes text, struct error *err)
{
    return metadata_parse_after(kind, text, NULL, err);
}
