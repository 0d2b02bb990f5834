#include "store/change.h"

#include <string.h>

#include "base/json.h"
#include "base/random.h"

#define CONFIRMATION_MS 5000

void change_add_event(struct change *change, const char *kind, struct strings scope, json_t *detail)
{
    if (!change->events)
        change->events = arena_json(change->db.arena, json_array());
    json_array_append_new(change->events, json_pack("{s:s, s:o, s:o}", "kind", kind, "scope",
                                                    json_from_strings(scope), "detail", detail));
}

void change_add_former_scope(struct change *change, struct strings scope)
{
    json_t *last = json_array_get(change->events, json_array_size(change->events) - 1);

    json_object_set_new(last, "former_scope", json_from_strings(scope));
}

static bool has_landed(struct db db, const char *header)
{
    static struct statement confirm = {.sql = "SELECT 1 WHERE serac.confirm_own_change($1)"};
    struct error err = {0};
    struct rows rows;

    db.deadline = deadline_in_ms(CONFIRMATION_MS);
    while (!db_query(db, &confirm, PARAMETERS(header), &rows, &err)) {
        if (deadline_passed(db.deadline))
            return false;
        error_clear(&err);
        deadline_back_off(db.deadline, 500);
    }
    return rows.count > 0;
}

bool change_apply(struct change *change, struct statement *statement, struct strings parameters,
                  struct error *err)
{
    const char *id = change->id ? change->id : uuid_new(change->db.arena);
    const struct idempotency_record *record = &change->idempotency;
    json_auto_t *header =
        json_pack("{s:s, s:s*, s:s, s:s, s:s*, s:O*, s:s*, s:s*, s:s*}", "id", id, "incarnation",
                  change->incarnation, "caller-id", change->caller_id, "caller", change->caller_name,
                  "engine", change->engine_name, "events", change->events, "key", record->key, "fingerprint",
                  record->fingerprint, "outcome", record->outcome);
    struct strings all = {arena_array(change->db.arena, const char *, parameters.count + 1),
                          parameters.count + 1};

    all.items[0] = json_text(change->db.arena, header);
    for (size_t i = 0; i < parameters.count; i++)
        all.items[i + 1] = parameters.items[i];
    if (!db_write(change->db, statement, all, NULL, err)) {
        bool unchanged = err->kind == ERR_UNCHANGED;

        if (!unchanged && (err->kind != ERR_STATE_UNKNOWN || !has_landed(change->db, all.items[0])))
            return false;
        error_clear(err);
        if (unchanged)
            return true;
    }
    if (change->landed)
        *change->landed = true;
    return true;
}

bool change_settle(const struct change *change, struct idempotency_record *earlier, struct error *err)
{
    /* The update does nothing but wait for a change in flight and return its record. */
    static struct statement settle = {
        .sql = "INSERT INTO serac.idempotency AS record (caller, key, fingerprint, outcome)"
               " SELECT $1, $2, $3, $4 FROM serac.require_durability()"
               " ON CONFLICT (caller, key) DO UPDATE SET outcome = record.outcome"
               " RETURNING fingerprint, outcome"};
    const struct idempotency_record *own = &change->idempotency;
    struct rows rows;

    if (!db_query(change->db, &settle,
                  PARAMETERS(change->caller_id, own->key, own->fingerprint, own->outcome), &rows, err))
        return false;

    struct row row = rows_at(rows, 0);
    earlier->fingerprint = row_text(&row);
    earlier->outcome = row_text(&row);

    bool is_own =
        text_equal(earlier->fingerprint, own->fingerprint) && text_equal(earlier->outcome, own->outcome);
    earlier->key = is_own ? NULL : own->key;
    return true;
}

bool change_await_standbys(const struct change *change, struct error *err)
{
    static struct statement await = {.sql = "SELECT serac.await_standbys($1)"};

    if (db_query(change->db, &await, PARAMETERS(change->incarnation), NULL, err))
        return true;
    if (err->kind == ERR_STALE)
        return false;
    err->kind = ERR_STATE_UNKNOWN;
    return fail_within(err, "Nothing was left to change, but that may not be durable yet");
}

bool change_find(struct db db, const char *id, bool *found, struct error *err)
{
    static struct statement find = {.sql = "SELECT 1 FROM serac.events WHERE change_id = $1 LIMIT 1"};

    return db_query_any(db, &find, PARAMETERS(id), found, err);
}
