/* The adls driver's operations on files and directories. */
#include "storage/adls.h"

#include <string.h>
#include <time.h>

#include "base/json.h"
#include "storage/fan_out.h"

/* Removing directories is a courtesy, which must not hold up a probe or outlast a job's lease. */
#define DIRECTORY_CHECK_MS 2000
#define DIRECTORY_REMOVAL_MS 10000

struct listing {
    struct storage_page *page;
    struct strings directories; /* only a hierarchical namespace lists them */
    const char *marker;         /* NULL before the first page and after the last */
};

static bool adls_configure(struct storage *storage, struct strings roots, const json_t *settings,
                           const struct storage_policy *policy, struct error *err)
{
    struct adls_storage *adls = (struct adls_storage *)storage;

    if (!adls_read_settings(adls, roots.items[0], settings, policy->settings, err))
        return false;
    for (size_t i = 0; i < roots.count; i++)
        if (!adls_check_location(storage, roots.items[i], err))
            return false;
    adls->client = client_in(storage->arena, STORAGE_MAX_CALLS);
    return true;
}

static bool call_blob(const struct storage *storage, const char *file, struct adls_call *call,
                      struct deadline deadline, struct error *err)
{
    ARENA_AUTO *arena = arena_new();

    return adls_split(adls_of(storage), arena, file, &call->path, err) &&
           (*call->path.name || fail(err, ERR_BAD_REQUEST, "it is a container, not a file")) &&
           (!call->body.data || adls_check_new_name(call->path.name, err)) &&
           adls_call(adls_of(storage), arena, call, deadline, err);
}

static bool adls_read(const struct storage *storage, const char *file, struct buffer *out,
                      struct deadline deadline, struct error *err)
{
    struct adls_call call = {.method = "GET", .status = 200, .download = out};

    return call_blob(storage, file, &call, deadline, err) &&
           (!call.is_directory || fail(err, ERR_NOT_FOUND, "the file does not exist: that is a directory"));
}

static bool adls_write(const struct storage *storage, const char *file, struct hashed_bytes content,
                       struct deadline deadline, struct error *err)
{
    struct adls_call call = {.method = "PUT", .status = 201, .body = content.bytes};

    return call_blob(storage, file, &call, deadline, err);
}

/* A name with characters that XML cannot carry comes percent-encoded. */
static const char *name_of(struct arena *arena, const struct xml *blob)
{
    const struct xml *name = xml_child(blob, "Name");

    if (!name)
        return NULL;
    return text_equal(xml_attribute(name, "Encoded"), "true") ? text_url_decode(arena, name->text, false)
                                                              : name->text;
}

/* Azure's times are RFC 1123's. */
static struct storage_facts facts_of(const struct xml *properties)
{
    struct storage_facts facts = facts_parse(xml_text(properties, "Content-Length"), NULL);
    const char *modified = xml_text(properties, "Last-Modified");
    struct tm parts = {0};

    if (modified && text_equal(strptime(modified, "%a, %d %b %Y %H:%M:%S", &parts), " GMT"))
        facts.modified_ms = (int64_t)timegm(&parts) * 1000;
    return facts;
}

/* False if the reply cannot be trusted: its files are about to be deleted. */
static bool read_listing(const struct xml *result, struct arena *arena, const char *directory,
                         const char *prefix, size_t limit, struct listing *listing)
{
    const struct xml *blobs = xml_child(result, "Blobs");
    const char *marker = xml_text(result, "NextMarker");

    listing->directories = (struct strings){arena_array(arena, const char *, limit), 0};
    for (const struct xml *blob = xml_child(blobs, "Blob"); blob; blob = xml_next(blob, "Blob")) {
        const char *name = name_of(arena, blob);
        const struct xml *properties = xml_child(blob, "Properties");
        bool is_directory = text_equal(xml_text(properties, "ResourceType"), "directory");
        struct strings *list = is_directory ? &listing->directories : &listing->page->files;

        if (!name || !text_starts_with(name, prefix) || list->count == limit)
            return false;

        const char *location = location_join(arena, directory, name + strlen(prefix));
        if (is_directory)
            list->items[list->count++] = location;
        else
            page_add(listing->page, location, facts_of(properties));
    }
    if (!blobs || text_equal(marker, listing->marker))
        return false;
    listing->marker = marker && *marker ? arena_strdup(arena, marker) : NULL;
    return true;
}

static void add_parameter(struct arena *arena, struct adls_call *call, const char *name, const char *value)
{
    if (value && *value) {
        strings_add(arena, &call->query, name);
        strings_add(arena, &call->query, value);
    }
}

static bool list_once(const struct storage *storage, struct arena *arena, const char *directory, size_t limit,
                      struct listing *listing, struct deadline deadline, struct error *err)
{
    ARENA_AUTO *scratch = arena_new();
    struct adls_path path;

    if (!adls_split(adls_of(storage), scratch, directory, &path, err))
        return false;

    const char *prefix = *path.name ? arena_printf(scratch, "%s/", path.name) : "";
    struct adls_call call = {"GET", {path.container}, .status = 200, .result_name = "EnumerationResults"};

    add_parameter(scratch, &call, "comp", "list");
    add_parameter(scratch, &call, "marker", listing->marker);
    add_parameter(scratch, &call, "maxresults", arena_printf(scratch, "%zu", limit));
    add_parameter(scratch, &call, "prefix", prefix);
    add_parameter(scratch, &call, "restype", "container");
    return adls_call(adls_of(storage), scratch, &call, deadline, err) &&
           (read_listing(call.result, arena, directory, prefix, limit, listing) || adls_fail_malformed(err));
}

static bool adls_list(const struct storage *storage, struct arena *arena, const char *directory,
                      const char *cursor, size_t limit, struct storage_page *page, struct deadline deadline,
                      struct error *err)
{
    struct listing listing = {page, .marker = cursor};

    if (!list_once(storage, arena, directory, limit, &listing, deadline, err))
        return false;
    page->cursor = listing.marker;
    return true;
}

static bool delete_file(const void *storage, const char *file, struct deadline deadline, struct error *err)
{
    struct adls_call call = {.method = "DELETE", .status = 202};
    struct error cause = {0};

    return call_blob(storage, file, &call, deadline, &cause) || forgive_missing(&cause, err) ||
           fail_within(err, "%.400s", file);
}

/* One call for each: that works with every kind of account and of credential, which Blob Batch does not. */
static bool adls_delete(const struct storage *storage, struct strings files, struct deadline deadline,
                        struct error *err)
{
    return fan_out(delete_file, storage, files, deadline, err);
}

/* Azure refuses to delete a directory that is not empty. */
static bool try_to_delete(const void *storage, const char *directory, struct deadline deadline,
                          struct error *err UNUSED)
{
    struct error ignored = {0};

    (void)delete_file(storage, directory, deadline, &ignored);
    return true;
}

static bool is_directory(const struct storage *storage, const char *location)
{
    struct adls_call call = {.method = "HEAD", .status = 200};
    struct error ignored = {0};

    return call_blob(storage, location, &call, deadline_in_ms(DIRECTORY_CHECK_MS), &ignored) &&
           call.is_directory;
}

/* The directories below one, by their depth below it: a JSON array of arrays of locations. */
static json_t *find_directories(const struct storage *storage, struct arena *arena, const char *top,
                                struct deadline deadline)
{
    json_t *levels = arena_json(arena, json_pack("[[s]]", top));
    struct storage_page page = page_with_room(arena, STORAGE_PAGE_FILES);
    struct listing listing = {&page};
    struct error ignored = {0};

    do {
        page.files.count = 0;
        if (!list_once(storage, arena, top, STORAGE_PAGE_FILES, &listing, deadline, &ignored))
            break;
        for (size_t i = 0; i < listing.directories.count; i++) {
            const char *directory = listing.directories.items[i];
            size_t depth = text_split(arena, directory + strlen(top) + 1, '/').count;

            while (json_array_size(levels) <= depth)
                json_array_append_new(levels, json_array());
            json_array_append_new(json_array_get(levels, depth), json_string(directory));
        }
    } while (listing.marker);
    return levels;
}

static void adls_remove_empty_directories(const struct storage *storage, const char *directory)
{
    if (!is_directory(storage, directory))
        return;

    ARENA_AUTO *arena = arena_new();
    struct deadline deadline = deadline_in_ms(DIRECTORY_REMOVAL_MS);
    const json_t *levels =
        find_directories(storage, arena, directory, deadline_in_ms(DIRECTORY_REMOVAL_MS / 2));
    struct error ignored = {0};

    for (size_t depth = json_array_size(levels); depth-- > 0;)
        (void)!fan_out(try_to_delete, storage, json_to_strings(arena, json_array_get(levels, depth)),
                       deadline, &ignored);
}

const struct storage_driver adls_driver = {
    .scheme = "abfss",
    .size = sizeof(struct adls_storage),
    .secret_fields = (const char *const[]){"account-key", "client-secret", NULL},
    .configure = adls_configure,
    .check_location = adls_check_location,
    .read = adls_read,
    .write = adls_write,
    .list = adls_list,
    .delete_files = adls_delete,
    .remove_empty_directories = adls_remove_empty_directories,
    .client_config = adls_client_config,
    .can_confine = adls_can_confine,
    .vend = adls_vend,
    .as_holder = adls_as_holder,
    .advice =
        {
            .vend = "Or " OR_DO_NOT_VEND,
            .use =
                "Only an account with a hierarchical namespace can confine a SAS to a directory. Without one, "
                "accept credentials that reach every table in the container by setting 'credential-scope' to "
                "container, or " OR_DO_NOT_VEND,
            .confine = "Check that the container allows no anonymous access; or " OR_DO_NOT_VEND,
        },
};
