#include "iceberg/inventory.h"

#include <inttypes.h>

#include "iceberg/model.h"
#include "iceberg/record.h"

json_t *snapshot_id_set(const struct metadata *table)
{
    json_t *ids = json_object();

    for (size_t i = 0; i < snapshot_count(table); i++) {
        char id[24];

        snprintf(id, sizeof id, "%" PRId64, snapshot_name_at(table, i).id);
        json_object_set_new_nocheck(ids, id, json_true());
    }
    return ids;
}

size_t snapshot_count(const struct metadata *table)
{
    return table->lists[LIST_SNAPSHOTS].count;
}

struct snapshot_name snapshot_name_at(const struct metadata *table, size_t index)
{
    const struct item *snapshot = table->lists[LIST_SNAPSHOTS].at[index];

    return (struct snapshot_name){snapshot->id, snapshot->value};
}

json_t *snapshot_json_at(const struct metadata *table, size_t index)
{
    return item_json(table->lists[LIST_SNAPSHOTS].at[index]);
}

struct sized_files statistics_files(struct arena *arena, const struct metadata *table)
{
    size_t most = table->lists[LIST_STATISTICS].count + table->lists[LIST_PARTITION_STATISTICS].count;
    struct sized_files files = {arena_array(arena, struct sized_file, most), 0};

    for (enum list list = LIST_STATISTICS; list <= LIST_PARTITION_STATISTICS; list++)
        for (size_t i = 0; i < table->lists[list].count; i++) {
            json_auto_t *json = item_json(table->lists[list].at[i]);

            files.items[files.count++] =
                (struct sized_file){arena_strdup(arena, field_text(json, "statistics-path")),
                                    record_int(json, "file-size-in-bytes")};
        }
    return files;
}
