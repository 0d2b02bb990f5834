#include "catalog/table_health.h"

#include <string.h>

#include "base/json.h"
#include "catalog/manifests.h"
#include "catalog/metadata_cache.h"
#include "catalog/plan_slots.h"
#include "iceberg/health.h"

struct survey {
    struct call *call;
    const struct table *table;
    struct pacer pacer;
    enum census_files files;
    const struct manifest_list *list;
    struct census *census;
    struct buffer *room;
};

static bool step(const struct survey *survey, struct error *err)
{
    return !survey->pacer.step || survey->pacer.step(survey->pacer.context, err);
}

static bool check_own_files(const struct survey *survey, const struct manifest_ref *ref,
                            const struct manifest *manifest, struct error *err)
{
    struct content_file file;

    for (size_t i = 0; i < manifest->run_count; i++)
        for (struct manifest_run run = manifest_run_at(manifest, ref, i); manifest_next_file(&run, &file);) {
            ARENA_AUTO *arena = arena_new();
            struct bytes whole = file_bytes(file_copy(arena, &file, &(size_t){0}), FILE_PATH_END);
            const char *path = arena_strndup(arena, whole.data, whole.length);

            if (strlen(path) != whole.length || !table_own_file(arena, &survey->table->place.table, path))
                return fail(err, ERR_UNPROCESSABLE, "it names %.500s, which is outside the table's locations",
                            path);
        }
    return true;
}

static bool count_manifest(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                           struct error *err)
{
    struct survey *survey = context;

    if (survey->files == OWN_FILES_ONLY && survey->census->is_first_pass &&
        !check_own_files(survey, ref, manifest, err))
        return false;
    census_count(survey->census, (size_t)(ref - survey->list->refs), ref, manifest);
    return survey->room->overflowed ? allowance_explain(survey->room->payer, err) : step(survey, err);
}

static bool read_values(void *context, const struct manifest_ref *ref, const struct manifest *manifest,
                        struct error *err)
{
    struct survey *survey = context;

    return census_read_values(survey->census, (size_t)(ref - survey->list->refs), ref, manifest, err) &&
           step(survey, err);
}

static bool take_census(struct survey *survey, struct arena *arena, const json_t *snapshot, struct error *err)
{
    if (!plan_slot_take(survey->call, &survey->table->place, arena, err) ||
        !(survey->list = manifests_of_snapshot(survey->call, survey->table, arena, snapshot, err)))
        return false;

    const struct manifest_list *list = survey->list;
    const struct manifest_ref **refs = arena_array(arena, const struct manifest_ref *, list->count);
    size_t wanted = 0;

    for (size_t i = 0; i < list->count; i++)
        refs[i] = &list->refs[i];
    do {
        if (!manifests_visit(survey->call, survey->table, refs, list->count,
                             (struct manifest_visitor){count_manifest, survey}, err))
            return false;
    } while (census_end_pass(survey->census));

    for (size_t i = 0; i < list->count; i++)
        if (census_wants(survey->census, i))
            refs[wanted++] = &list->refs[i];
    return manifests_visit(survey->call, survey->table, refs, wanted,
                           (struct manifest_visitor){read_values, survey}, err);
}

const struct census *catalog_take_census(struct call *call, const struct table *table,
                                         const struct metadata *metadata, struct arena *arena,
                                         struct pacer pacer, enum census_files files, struct error *err)
{
    struct survey survey = {
        .call = call, .table = table, .pacer = pacer, .files = files, .room = buffer_in(arena)};
    const json_t *snapshot = arena_json(arena, metadata_main_snapshot(metadata));

    survey.room->limit = call->catalog->settings->side_cache_bytes;
    survey.room->payer = allowance_new(call->catalog->request_memory, arena);
    survey.census = census_new(arena, metadata, survey.room);
    return !snapshot || take_census(&survey, arena, snapshot, err) ? survey.census : NULL;
}

static bool measure(struct call *call, const struct place *place, struct pacer pacer,
                    struct health_row *health, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct table table;
    const struct metadata *metadata = metadata_open(call, place, &table, err);
    const struct census *census;

    if (!metadata || !metadata_load_text(call, &table, SNAPSHOTS_ALL, err) ||
        !(census = catalog_take_census(call, &table, metadata, arena, pacer, ANY_FILES, err)))
        return false;

    json_auto_t *figures = health_figures(census, table.metadata.length);
    health->figures = json_text(call->arena, figures);
    health->partitions = health_worst_partitions(call->arena, census);
    return true;
}

bool health_is_damage(const struct error *failure)
{
    return failure->kind == ERR_UNPROCESSABLE || failure->kind == ERR_NOT_FOUND;
}

bool catalog_table_health(struct call *call, const struct place *place, struct pacer pacer,
                          struct health_row *health, struct error *err)
{
    struct error unkept = {0};

    *health = (struct health_row){0};
    if (!store_find_health(call_db(call), &place->table, health, err))
        return false;
    if (health->figures)
        return true;
    if (measure(call, place, pacer, health, err))
        return store_keep_health(call_db(call), place, health, err);
    if (health_is_damage(err) &&
        !store_keep_health_failure(call_db(call), place, err->message, true, &unkept))
        *err = unkept;
    return false;
}

json_t *catalog_recent_commits(struct call *call, const struct place *place, struct error *err)
{
    struct table table;
    const struct metadata *metadata = metadata_open(call, place, &table, err);

    return metadata ? arena_json(call->arena, health_commits(metadata, clock_now_ms())) : NULL;
}
