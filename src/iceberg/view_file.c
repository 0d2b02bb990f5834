/* Reading a view's metadata file. */
#include <inttypes.h>

#include "iceberg/metadata_file.h"

static const struct member head_members[] = {
    {"format-version", SHAPE_INT32, REQUIRED},
    {"view-uuid", SHAPE_STRING, REQUIRED},
    {"location", SHAPE_STRING, REQUIRED},
    {"current-version-id", SHAPE_INT32, REQUIRED},
    {0},
};

bool view_file_read(struct metadata_file *file, struct error *err)
{
    struct metadata *view = file->metadata;

    if (!metadata_file_read_head(file, head_members, err) ||
        !metadata_file_read_list(file, LIST_SCHEMAS, REQUIRED, err) ||
        !metadata_file_read_numbered_list(file, LIST_VERSIONS, err) ||
        !metadata_file_read_list(file, LIST_VERSION_LOG, REQUIRED, err) ||
        !metadata_file_read_list(file, LIST_PROPERTIES, OPTIONAL, err))
        return false;
    metadata_set_text(&view->uuid, field_text(file->head, "view-uuid"));

    const struct item *version = metadata_current(view, LIST_VERSIONS);
    if (!items_get(&view->lists[LIST_SCHEMAS], version->number))
        return fail(err, ERR_BAD_REQUEST,
                    "Cannot find schema %" PRId64 " of the current version in 'schemas'", version->number);
    return true;
}
