/* remove-orphan-files: one listing counts what the table does not retain, and a second deletes it. */
#include <string.h>
#include <sys/param.h>

#include "base/location.h"
#include "iceberg/retention.h"
#include "maintenance/deleter.h"
#include "maintenance/flink.h"

#define LEAST_AGE_SECONDS ((int64_t)3 * 86400)
#define PAGE_MS 20000
#define DEFAULT_MAX_PERCENT 50

/* One failed write to a young table is most of it. */
#define ALWAYS_PLAUSIBLE_FILES 20

struct search {
    struct job *job;
    struct retained *retained;
    struct retained *versions; /* those that can be restored */
    struct deleter *deleter;
    int64_t older_than_ms;
    const char *location;
    const char *metadata_directory; /* with its last slash */
    bool deletes;
    int64_t listed;
    int64_t listed_before;
    int64_t orphans;
    int64_t weighed_in_use;
    int64_t weighed_orphans;
};

static int64_t least_age_ms(const struct job *job)
{
    return 1000 * job_number(job, "older-than-seconds", NULL, LEAST_AGE_SECONDS);
}

/* Hadoop's checksum of "x" is ".x.crc", and goes when that does. */
static const char *checksummed_file(struct arena *arena, const char *file)
{
    const char *name = strrchr(file, '/') + 1;
    int length = (int)strlen(name) - (int)strlen("..crc");

    if (name[0] != '.' || length <= 0 || !text_ends_with(name, ".crc"))
        return file;
    return arena_printf(arena, "%.*s%.*s", (int)(name - file), file, length, name + 1);
}

/* Other tools' files, as Hadoop marks them. A partition's directory may begin alike. */
static bool is_hidden(struct arena *arena, const char *path)
{
    struct strings names = text_split(arena, path, '/');

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];

        if ((*name == '.' || *name == '_') && (i + 1 == names.count || !strchr(name, '=')))
            return true;
    }
    return text_ends_with(path, "version-hint.text");
}

/* A busy table has any number of metadata files and manifests, in use or not, which would outweigh its data.
 */
static bool is_bookkeeping(const struct search *search, const char *file)
{
    return metadata_file_is_named(file) ||
           (text_ends_with(file, ".avro") && text_starts_with(file, search->metadata_directory) &&
            !strchr(file + strlen(search->metadata_directory), '/'));
}

static bool consider(struct search *search, const char *listed, struct storage_facts facts, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    const char *file = checksummed_file(scratch, listed);
    bool is_weighed = file == listed && !is_bookkeeping(search, file);

    search->listed++;
    /* No manifest names the link itself, nor perhaps the files that it leads to. */
    if (facts.is_link)
        return fail(err, ERR_FORBIDDEN,
                    "%.400s is a symbolic link, so the files in use cannot be told by their names", listed);
    /* A name that is no location, such as a directory's marker, is nothing that Iceberg wrote. */
    if (!text_equal(table_own_file(scratch, &search->job->table.place.table, listed), listed) ||
        is_hidden(scratch, file + strlen(search->location) + 1))
        return true;

    bool is_in_use = retained_has(search->retained, file) || retained_has(search->versions, file);
    search->weighed_in_use += is_weighed && is_in_use;
    if (is_in_use || facts.modified_ms >= search->older_than_ms)
        return true;
    search->orphans++;
    search->weighed_orphans += is_weighed;
    return !search->deletes || deleter_add(search->deleter, listed, facts.size, NULL, err);
}

static bool consider_page(const struct storage_page *page, void *context, struct error *err)
{
    struct search *search = context;

    for (size_t i = 0; i < page->files.count; i++)
        if (!consider(search, page->files.items[i], page->facts[i], err))
            return false;
    job_progress(search->job, search->listed_before ? "deleting orphans" : "listing files", search->listed,
                 search->listed_before);
    return job_step(search->job, err);
}

static bool lies_in_another(struct strings locations, size_t index)
{
    for (size_t i = 0; i < locations.count; i++)
        if (i != index && location_contains(locations.items[i], locations.items[index]))
            return true;
    return false;
}

static bool list_table(struct search *search, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(search->job->call.catalog, arena);
    struct place *place = &search->job->table.place;
    struct strings locations = {0};

    /* These must outlast the reloads between batches. */
    const struct warehouse *warehouse = warehouse_open(&call, place, err);
    const char *pointer = table_own_file(arena, &place->table, place->table.pointer) ?: place->table.pointer;
    search->metadata_directory = arena_strndup(arena, pointer, (size_t)(strrchr(pointer, '/') + 1 - pointer));
    for (size_t i = 0; i < place->table.locations.count; i++)
        if (!lies_in_another(place->table.locations, i))
            strings_add(arena, &locations, arena_strdup(arena, place->table.locations.items[i]));

    for (size_t i = 0; warehouse && i < locations.count; i++) {
        search->location = locations.items[i];
        if (!storage_walk(warehouse->storage, search->location, PAGE_MS, consider_page, search, err))
            return false;
    }
    return warehouse && deleter_flush(search->deleter, err);
}

static bool check_plausible(const struct search *search, struct error *err)
{
    int64_t most = job_number(search->job, "max-orphan-percent", NULL, DEFAULT_MAX_PERCENT);
    int64_t weighed = search->weighed_orphans + search->weighed_in_use;

    return search->weighed_orphans <= ALWAYS_PLAUSIBLE_FILES ||
           search->weighed_orphans * 100 <= weighed * most ||
           fail(
               err, ERR_FORBIDDEN,
               "No file is deleted: %lld of the table's %lld files look orphaned, which is more than %lld%%. Its "
               "manifests may name them differently, or something else may keep files there. If the sample of a dry "
               "run is right, raise max-orphan-percent",
               (long long)search->weighed_orphans, (long long)weighed, (long long)most);
}

/* Only its times are of use. */
static struct expired find_flink_jobs(const struct job *job)
{
    ARENA_AUTO *scratch = arena_new();
    struct retention_rules keep_all = {INT64_MAX, 1, INT64_MAX, flink_idle_ms(job), job->now_ms};

    return retention_apply(retention_new(scratch), scratch, job->metadata, keep_all);
}

static bool note_what_stays(struct search *search, struct error *err)
{
    struct job *job = search->job;
    /* A Flink job in an outage holds the files that it wrote around its last commit. */
    int64_t older_than_ms = MIN(job->now_ms, find_flink_jobs(job).oldest_flink_ms) - least_age_ms(job);

    search->older_than_ms = MIN(search->older_than_ms, older_than_ms);
    search->versions = retained_new(job);
    return retained_add_table(search->retained, NULL, err) && retained_add_versions(search->versions, err);
}

static bool run(struct job *job, struct error *err)
{
    struct search search = {
        .job = job, .retained = retained_new(job), .older_than_ms = INT64_MAX, .deletes = job->row.dry_run};

    search.deleter = deleter_new(job, search.retained);
    if (!note_what_stays(&search, err) || !list_table(&search, err))
        return false;
    job_count(job, "listed-files", search.listed);
    if (!check_plausible(&search, err))
        return false;
    if (job->row.dry_run || !search.orphans)
        return true;
    search.deletes = true;
    search.listed_before = search.listed;
    search.listed = 0;
    /* No reload comes between: the floor answers for this version's snapshots, not a later one's. */
    return job_commit(job, NULL, NULL, err) && note_what_stays(&search, err) && list_table(&search, err);
}

/* Once after each change, and once more when all that its writers left behind is old enough. */
static bool is_needed(struct job *job, bool *needed, struct error *err UNUSED)
{
    int64_t ripe_ms = MIN(metadata_written_ms(job->metadata), job->now_ms) + least_age_ms(job) + 1;

    *needed = true;
    job->wake_at_ms = ripe_ms > job->now_ms ? ripe_ms : find_flink_jobs(job).next_ms;
    return true;
}

static const struct job_option options[] = {
    {"older-than-seconds", OPTION_NUMBER, LEAST_AGE_SECONDS, INT32_MAX},
    {"max-orphan-percent", OPTION_NUMBER, 0, 100},
    FLINK_IDLE_OPTION,
    {0},
};

const struct job_type remove_orphan_files_job = {
    .name = "remove-orphan-files",
    .options = options,
    .every_seconds = 86400,
    .deletes = true,
    .is_needed = is_needed,
    .run = run,
};
