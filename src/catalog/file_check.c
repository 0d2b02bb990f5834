#include "catalog/file_check.h"

#include <murmurhash.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/location.h"
#include "catalog/manifests.h"
#include "catalog/plan_slots.h"

/* The lowest bit of a hash in the set. */
#define SEEN 1u

struct check {
    struct call *call;
    const struct table *table;
    bool (*take)(struct check *check, const char *file, struct error *err);
    struct buffer *hashes; /* of canonical paths; sorted before the listing */
    bool *location_is_used;
    size_t unseen;
    int64_t outside;
};

static uint64_t hash_of(const char *file)
{
    uint64_t hash[2];

    lmmh_x64_128(file, (unsigned)strlen(file), 0, hash);
    return hash[0] & ~(uint64_t)SEEN;
}

static int compare_hashes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left | SEEN, b = *(const uint64_t *)right | SEEN;

    return (a > b) - (a < b);
}

static uint64_t *find_hash(const struct check *check, const char *file)
{
    uint64_t hash = hash_of(file);

    return bsearch(&hash, check->hashes->data, check->hashes->length / sizeof hash, sizeof hash,
                   compare_hashes);
}

static bool take_path(struct check *check, struct arena *arena, const char *path, struct error *err)
{
    struct strings locations = check->table->place.table.locations;
    struct error ignored;

    error_clear(&ignored);

    const char *file = location_parse(arena, path, &ignored);
    for (size_t i = 0; file && i < locations.count; i++)
        if (location_contains(locations.items[i], file)) {
            check->location_is_used[i] = true;
            return check->take(check, file, err);
        }
    check->outside++;
    return true;
}

static bool take_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                          struct error *err)
{
    struct content_file file;

    for (size_t i = 0; i < manifest->run_count; i++)
        for (struct manifest_run run = manifest_run_at(manifest, ref, i); manifest_next_file(&run, &file);) {
            ARENA_AUTO *arena = arena_new();
            struct bytes path = file_bytes(file_copy(arena, &file, &(size_t){0}), FILE_PATH_END);

            if (!take_path(context, arena, arena_strndup(arena, path.data, path.length), err))
                return false;
        }
    return true;
}

static bool take_snapshot(struct check *check, const json_t *snapshot, struct map *manifests_taken,
                          struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    const struct manifest_list *list = manifests_of_snapshot(check->call, check->table, arena, snapshot, err);
    const char *list_path = field_text(snapshot, "manifest-list");
    size_t count = 0;

    if (!list || (list_path && !take_path(check, arena, list_path, err)))
        return false;

    const struct manifest_ref **refs = arena_array(arena, const struct manifest_ref *, list->count);
    for (const struct manifest_ref *ref = list->refs; ref < list->refs + list->count; ref++) {
        if (!map_mark(manifests_taken, bytes_of(ref->path)))
            continue;
        if (!take_path(check, arena, ref->path, err))
            return false;
        refs[count++] = ref;
    }
    return manifests_visit(check->call, check->table, refs, count,
                           (struct manifest_visitor){take_manifest, check}, err);
}

static bool take_all(struct check *check, const json_t *snapshots, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct map *manifests_taken = map_new(arena);

    if (!plan_slot_take(check->call, &check->table->place, arena, err))
        return false;
    for (size_t i = 0; i < json_array_size(snapshots); i++)
        if (!take_snapshot(check, json_array_get(snapshots, i), manifests_taken, err))
            return false;
    return true;
}

static bool add_hash(struct check *check, const char *file, struct error *err)
{
    uint64_t hash = hash_of(file);

    buffer_append(check->hashes, &hash, sizeof hash);
    return !check->hashes->overflowed || allowance_explain(check->hashes->payer, err) ||
           fail(err, ERR_TOO_LARGE, "The snapshot has too many files to check");
}

/* Deletion vectors share files. */
static void sort_hashes(struct check *check)
{
    uint64_t *hashes = (uint64_t *)check->hashes->data;
    size_t count = check->hashes->length / sizeof *hashes;

    if (count)
        qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < count; i++)
        if (!check->unseen || hashes[i] != hashes[check->unseen - 1])
            hashes[check->unseen++] = hashes[i];
    check->hashes->length = check->unseen * sizeof *hashes;
}

static bool tick_off(const struct storage_page *page, void *context, struct error *err)
{
    struct check *check = context;

    for (size_t i = 0; i < page->files.count; i++) {
        uint64_t *hash = find_hash(check, page->files.items[i]);

        if (hash && !(*hash & SEEN)) {
            *hash |= SEEN;
            check->unseen--;
        }
    }
    return check->unseen &&
           (!deadline_passed(check->call->deadline) ||
            fail(err, ERR_OVERLOADED, "The time ran out while the table's files were listed"));
}

static bool require_seen(struct check *check, const char *file, struct error *err)
{
    const uint64_t *hash = find_hash(check, file);

    return (hash && *hash & SEEN) ||
           fail(err, ERR_UNPROCESSABLE, "%.700s does not exist (missing files: %zu)", file, check->unseen);
}

bool file_check(struct call *call, const struct table *table, const json_t *snapshots,
                struct file_counts *counts, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct strings locations = table->place.table.locations;
    struct allowance *payer = allowance_new(call->catalog->request_memory, arena);
    struct check check = {call, table, add_hash, buffer_in(arena), arena_array(arena, bool, locations.count)};

    check.hashes->payer = payer;
    if (!take_all(&check, snapshots, err))
        return false;
    sort_hashes(&check);
    *counts = (struct file_counts){(int64_t)check.unseen, check.outside};
    for (size_t i = 0; i < locations.count && check.unseen; i++)
        if (check.location_is_used[i] &&
            !storage_walk(table->warehouse->storage, locations.items[i], deadline_left_ms(call->deadline),
                          tick_off, &check, err) &&
            err->kind)
            return false;

    /* Only hashes were kept, so a second walk finds a name. */
    check.take = require_seen;
    return !check.unseen || (take_all(&check, snapshots, err) &&
                             fail(err, ERR_UNPROCESSABLE, "%zu files do not exist", check.unseen));
}
