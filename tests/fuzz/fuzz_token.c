/*
 * Serac's own tokens, tickets and sealed secrets. Each is issued for the first part, as a name, and then
 * altered by the second: two bytes of position, one of length, and the text to put there.
 */
#include <sys/param.h>

#include "auth/token.h"
#include "base/seal.h"
#include "catalog/signing.h"
#include "stand_ins.h"

#define KEY "0123456789abcdef0123456789abcdef"
#define EDIT_HEAD_BYTES 3

/* The position counts from the end, where padding and spare bits are. */
static const char *altered(struct arena *arena, const char *text, struct bytes edit)
{
    if (edit.length < EDIT_HEAD_BYTES)
        return text;

    const unsigned char *head = (const unsigned char *)edit.data;
    size_t tail = (size_t)(head[0] << 8 | head[1]) % (strlen(text) + 1);
    return arena_printf(arena, "%.*s%s%s", (int)(strlen(text) - tail), text, edit.data + EDIT_HEAD_BYTES,
                        text + strlen(text) - tail + MIN(head[2] % 16U, tail));
}

static bool signs_in(const struct settings *settings, struct arena *arena, const char *token,
                     struct caller *caller)
{
    struct sign_in *sign_in = sign_in_new(settings);
    struct arena *held = arena_new();
    struct error err = {0};
    bool valid = fuzz_outcome(sign_in_verify(sign_in, held, token, caller, &err), &err);

    REQUIRE(valid || err.kind == ERR_UNAUTHENTICATED, "not a 401: %s", err.message);
    if (valid)
        *caller = (struct caller){.name = arena_strdup(arena, caller->name), .is_admin = caller->is_admin};
    arena_free(held);
    sign_in_free(sign_in);
    return valid;
}

static void check_token(const struct settings *settings, struct arena *arena, const char *name,
                        struct bytes edit)
{
    const struct caller issued_to = {.id = "id", .name = name, .groups = STRINGS(name)};
    const char *token = token_issue(arena, settings, &issued_to, START_MS / 1000 + 1);
    const char *other = altered(arena, token, edit);
    struct caller caller;

    REQUIRE(signs_in(settings, arena, token, &caller) && text_equal(caller.name, name) && !caller.is_admin,
            "a token for '%s' is not read back", name);
    REQUIRE(text_equal(other, token) || !signs_in(settings, arena, other, &caller), "%s passes for %s", other,
            token);
    REQUIRE(!signs_in(settings, arena, name, &caller), "a made-up token is accepted");
}

static void check_ticket(const struct settings *settings, struct arena *arena, const char *name,
                         struct bytes edit)
{
    const struct call call = {&(struct catalog){settings}, arena, .caller = {.id = "id", .name = name}};
    const struct place place = {.name.warehouse = "w", .table.id = "t"};
    struct error err = {0};
    const char *sealed = ticket_issue(&call, &place, "lake", &err);
    const char *other = altered(arena, sealed, edit);
    struct ticket ticket;

    REQUIRE(ticket_open(settings, arena, sealed, &ticket, &err) && text_equal(ticket.caller_name, name),
            "a ticket for '%s' is not read back", name);
    REQUIRE(text_equal(other, sealed) || !ticket_open(settings, arena, other, &ticket, &err),
            "%s passes for %s", other, sealed);
    REQUIRE(!unseal(arena, KEY, name, sealed) || text_equal(name, "batch delete"), "a ticket opens as '%s'",
            name);
}

FUZZ_TARGET(token)
{
    const struct settings settings = {.secret_key = STRINGS(KEY, "an older key"),
                                      .side_cache_bytes = 1 << 20,
                                      .request_timeout_seconds = 30};
    char *name = arena_strdup(arena, input.parts[0].data);

    text_repair_utf8(name);
    check_token(&settings, arena, name, input_part(input, 1));
    check_ticket(&settings, arena, name, input_part(input, 1));
    return input_part(input, 1).length >= EDIT_HEAD_BYTES;
}
