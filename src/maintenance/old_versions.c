#include "maintenance/old_versions.h"

#include "store/maintenance.h"

bool old_versions_delete(struct job *job, const struct retained *retained, struct deleter *deleter,
                         struct error *err)
{
    int64_t cleared = 0;

    for (bool more = true; more;) {
        ARENA_AUTO *scratch = arena_new();
        struct db db = {job->call.catalog->database, scratch, job->call.deadline};
        struct version_files page;
        size_t done = 0;

        job_progress(job, "deleting metadata files", 0, 0);
        if (!store_version_files(db, job->row.table_id, true, cleared, &page, err))
            return false;
        for (; done < page.count; done++) {
            const char *path = page.items[done].previous;
            const char *file = path ? table_own_file(scratch, &job->table.place.table, path) : NULL;

            if (file && retained_has(retained, file))
                break;
            if (file && metadata_file_is_named(file) &&
                !deleter_add(deleter, file, 0, "deleted-metadata-files", err))
                return false;
            cleared = page.items[done].event;
        }
        if (!deleter_flush(deleter, err))
            return false;
        db.deadline = job->call.deadline;
        if (done && !store_clear_versions(db, job->row.table_id, cleared, err))
            return false;
        more = done && done == page.count;
    }
    return true;
}
