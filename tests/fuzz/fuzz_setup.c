/*
 * Set-up files, and in them the settings of every kind of warehouse. The second part is the text of any file
 * that one names.
 *
 * seeds: docker/compose-setup.json test_storage_{adls_rules,gcs,s3_faults,s3_rules,s3_sign,webhdfs}/setup
 * words: src/api/setup_file.c src/storage/{adls_identity,fields,gcs_key,s3_identity}.c
 * words: src/storage/{adls,gcs,s3,webhdfs}_settings.c
 *
 */
#include "api/route.h"
#include "api/setup_file.h"
#include "catalog/warehouse.h"
#include "stand_ins.h"

static const char *named_file;

static const char *file_for(const char *path UNUSED)
{
    return named_file;
}

static struct peer_reply refuse_any_request(struct arena *arena UNUSED, const struct peer_request *request)
{
    REQUIRE(false, "reading settings sends a request to %s", request->sent->url);
}

static bool is_in_a_secret_field(json_t *json)
{
    const char *name;
    json_t *value;

    json_object_foreach (json, name, value)
        if (storage_field_is_secret(name) ? json_is_string(value) && !strchr(json_string_value(value), '{') &&
                                                strstr(json_string_value(value), SECRET_MARK)
                                          : is_in_a_secret_field(value))
            return true;
    return false;
}

/* Returns what engines are told of it. */
static const char *check_warehouse(const struct call *call, const json_t *definition)
{
    struct error err = {0};
    const struct warehouse *warehouse = warehouse_from_json(call->catalog, call->arena, definition, &err);
    const char *name;
    json_t *value;

    REQUIRE(warehouse, "a warehouse is not read back: %s", err.message);

    json_t *config = arena_json(call->arena, storage_client_config(warehouse->storage));
    REQUIRE(config, "a warehouse has no settings for engines");
    json_object_foreach (config, name, value)
        REQUIRE(json_is_string(value) && !text_has_control(json_string_value(value)),
                "engines' setting %s is not one line", name);
    return json_text(call->arena, config);
}

/* No name can turn an entry into a request of another kind. */
static void check_route(const struct setup_step *step)
{
    const struct route *route = route_find(step->method, step->path, 0);
    const char *section = text_starts_with(step->entry, "revoked") ? "grants/revoke" : step->entry;

    if (text_starts_with(section, "namespaces"))
        REQUIRE(!route || text_equal(route->path, NAMESPACES_PATH), "%s goes to %s", step->entry,
                route->path);
    else
        REQUIRE(!route ||
                    strncmp(route->path + strlen(MANAGEMENT_PATH "/"), section, strcspn(section, ".[")) == 0,
                "%s goes to %s", step->entry, route->path);
}

FUZZ_TARGET(setup)
{
    const struct settings settings = {.setup_file = stand_in_file(arena, input.parts[0]),
                                      .secret_key = STRINGS("key"),
                                      .aws_metadata_url = "http://keys.test",
                                      .gcp_metadata_url = "http://keys.test"};
    struct catalog catalog = {&settings, {STRINGS("file:///nonexistent"), NULL, &settings}};
    struct call call = call_internal(&catalog, arena);
    json_t *file = fuzz_json(arena, input.parts[0]);
    struct setup_steps steps;
    struct error err = {0};

    named_file = stand_in_file(arena, input_part(input, 1));
    stand_ins = (struct stand_ins){refuse_any_request, .file = file_for};
    fuzz_set_environment(
        arena, STRINGS("S3_ENDPOINT=http://store.test", "S3_CLIENT_ENDPOINT=http://store.test",
                       "S3_ACCESS_KEY=id", "S3_SECRET_KEY=key", "CLIENT_SECRET=secret", "AWS_ROLE_ARN=role",
                       "AWS_WEB_IDENTITY_TOKEN_FILE=/token", "AZURE_FEDERATED_TOKEN_FILE=/token",
                       "AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=client"));

    bool accepted = fuzz_parsed(setup_file_read(&call, &steps, &err), &err);
    const char *shown = err.message;

    for (size_t i = 0; accepted && i < steps.count; i++) {
        const struct setup_step *step = &steps.items[i];
        const json_t *body = fuzz_json(arena, bytes_of(step->body));

        REQUIRE(!*step->body || json_is_object(body), "%s has the body %s", step->entry, step->body);
        check_route(step);
        if (step->reaches_storage)
            shown = arena_printf(arena, "%s %s", shown, check_warehouse(&call, body));
    }
    REQUIRE(!strstr(shown, SECRET_MARK) || !is_in_a_secret_field(file) ||
                !fuzz_has_one_secret(
                    arena_printf(arena, "%s %s", json_text(arena, file), input_part(input, 1).data)),
            "a secret in: %s", shown);
    return accepted;
}
