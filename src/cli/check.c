#include <inttypes.h>

#include "api/setup_file.h"
#include "auth/provider.h"
#include "base/json.h"
#include "catalog/warehouse_admin.h"
#include "cli/commands.h"
#include "cli/serve.h"
#include "store/migrate.h"

#define ISSUER_MS 10000

static bool check_warehouse(struct catalog *catalog, const struct warehouse_row *row)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct place place = {.warehouse_id = row->id, .warehouse_revision = row->revision};
    struct error err = {0};
    const struct warehouse *warehouse = warehouse_open(&call, &place, &err);
    bool works = warehouse && warehouse_probe(&call, warehouse, &err);

    printf("%-6s warehouse %s: %s\n", works ? "ok" : "FAILED", row->name,
           works ? row->location : err.message);
    return works;
}

static bool check_warehouses(struct catalog *catalog, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct warehouse_rows rows;
    size_t failed = 0;

    if (!store_list_warehouses(call_db(&call), SUBJECTS_ANY, PAGE_OF_ALL, &rows, err))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        failed += !check_warehouse(catalog, &rows.items[i]);
    return !failed || fail(err, ERR_UNAVAILABLE, "%zu of %zu warehouses failed", failed, rows.count);
}

static bool check_database(struct catalog *catalog, struct error *err)
{
    struct schema_version version;

    if (!migrate_inspect(catalog->settings->database_url, &version, err))
        return fail_within(err, "Check database_url");
    printf("ok     database: schema version %" PRId64, version.found);
    if (version.found < version.latest)
        printf(", which serac serve will bring to %" PRId64, version.latest);
    putchar('\n');

    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);

    return (catalog->settings->setup_file || serve_check_sign_in(&call, version.found > 0, err)) &&
           (version.found == 0 || check_warehouses(catalog, err));
}

/* The database has only the warehouses that once passed, and only with the keys that did. */
static bool check_declared_warehouse(struct catalog *catalog, const struct setup_step *step)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct error err = {0};
    json_auto_t *definition = json_parse_object(bytes_of(step->body), &err);
    const struct warehouse *warehouse =
        definition ? warehouse_from_json(catalog, arena, definition, &err) : NULL;
    bool works = warehouse && warehouse_probe(&call, warehouse, &err);

    printf("%-6s setup_file: %s: %s\n", works ? "ok" : "FAILED", step->entry,
           works ? warehouse->location : err.message);
    return works;
}

static bool check_setup_file(struct catalog *catalog, struct error *err)
{
    ARENA_AUTO *arena = arena_new();
    struct call call = call_internal(catalog, arena);
    struct setup_steps steps;

    if (!setup_file_read(&call, &steps, err))
        return false;
    if (catalog->settings->setup_file)
        printf("ok     setup_file: %zu steps\n", steps.count);
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i].reaches_storage && !check_declared_warehouse(catalog, &steps.items[i]))
            error_set(err, ERR_UNAVAILABLE, "A warehouse of setup_file failed");
    return !err->kind;
}

static bool check_issuers(const struct settings *settings, struct error *err)
{
    for (size_t i = 0; i < settings->issuer_names.count; i++) {
        ARENA_AUTO *arena = arena_new();
        struct provider provider = {&settings->issuers[i], client_in(arena, 1)};
        struct error fault = {0};
        json_t *keys = provider_fetch_keys(&provider, arena, deadline_in_ms(ISSUER_MS), &fault);

        if (keys && provider_is_kubernetes(provider.settings) && provider.settings->token_review &&
            !provider_review_token(&provider, "none", deadline_in_ms(ISSUER_MS), &fault) &&
            fault.kind == ERR_UNAUTHENTICATED)
            error_clear(&fault);
        if (fault.kind) {
            printf("FAILED issuer %s: %s: %s\n", provider.settings->name, fault.message, fault.detail);
            error_set(err, ERR_UNAVAILABLE, "An issuer failed");
        } else {
            printf("ok     issuer %s: %zu keys\n", provider.settings->name, json_array_size(keys));
        }
    }
    return !err->kind;
}

bool command_check(struct arena *arena, const struct options *options, struct error *err)
{
    struct settings settings;
    struct catalog *catalog = serve_read_settings(arena, options->config, &settings, err)
                                  ? catalog_new(&settings, NULL, err)
                                  : NULL;

    if (!catalog)
        return false;
    puts("ok     settings");
    if (!settings.secret_key.count)
        puts("note   without a secret_key, no warehouse can have storage keys, and no principal a secret");

    struct error setup_fault = {0};
    bool passed = check_setup_file(catalog, &setup_fault);

    if (!passed)
        printf("FAILED %s\n", setup_fault.message);
    passed = check_database(catalog, err) && passed;
    passed = check_issuers(&settings, err) && passed;
    catalog_free(catalog);
    return passed || fail(err, ERR_BAD_REQUEST, "Correct setup_file");
}
