#include "iceberg/cost.h"

#include <string.h>
#include <sys/param.h>

#include "iceberg/json_parts.h"
#include "iceberg/model.h"

/* With malloc's header, its place in a list, and its entry in that list's index. */
#define ITEM_BYTES (sizeof(struct item) + 160)

/* The tree of a shorter part is too small to measure. */
#define SMALL_PART_BYTES 2048

struct cost {
    enum metadata_kind kind;
    size_t kept_bytes;
    size_t passing_bytes; /* parts of lists are parsed one at a time */
};

static size_t tree_cost(struct bytes part)
{
    return json_tree_cost(part.length, json_measure(part));
}

static bool add_item(void *context, const char *name, struct bytes part, struct error *err UNUSED)
{
    struct cost *cost = context;

    cost->kept_bytes += ITEM_BYTES + (name ? 2 * (strlen(name) + part.length) : part.length);
    if (part.length > SMALL_PART_BYTES) {
        size_t tree = tree_cost(part);

        cost->passing_bytes = MAX(cost->passing_bytes, tree);
    }
    return true;
}

static bool add_field(void *context, const char *name, struct bytes part, struct error *err UNUSED)
{
    struct cost *cost = context;

    for (const struct list_format *format = list_formats; format < list_formats + LIST_COUNT; format++)
        if (format->kinds & 1u << cost->kind && text_equal(format->field, name) &&
            (format->read ? parts_of_array : parts_of_object)(part.data, part, add_item, cost,
                                                              &(struct error){0}))
            return true;
    cost->kept_bytes += ITEM_BYTES + 3 * strlen(name) + part.length + tree_cost(part);
    return true;
}

size_t metadata_parse_cost(enum metadata_kind kind, struct bytes text)
{
    struct cost cost = {kind};

    /* The parser stops where this does, and says why. */
    text = bytes_without_bom(text);
    bool whole UNUSED = parts_of_object(text.data, text, add_field, &cost, &(struct error){0});
    return cost.kept_bytes + cost.passing_bytes;
}
