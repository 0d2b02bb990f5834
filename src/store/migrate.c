#include "store/migrate.h"

#include <inttypes.h>

#include "store/connection.h"
#include "store/query.h"

#define MIGRATION_MS (10 * 60 * 1000)
#define INSPECTION_MS 10000

static const struct migration {
    int64_t number;
    const char *name;
    const char *sql;
} migrations[] = {
#include "migrations.inc"
};

struct session {
    struct connection *connection;
    struct db db;
    bool has_schema;
    bool has_ledger;
};

static void session_close(struct session *session)
{
    connection_close(session->connection);
    arena_free(session->db.arena);
}

static bool session_open(struct session *session, const char *url, int64_t time_ms, struct error *err)
{
    session->db = (struct db){.arena = arena_new(), .deadline = deadline_in_ms(time_ms)};
    session->connection = connection_open(url, false, session->db.deadline, err);
    return session->connection;
}

static bool run(struct session *session, const char *sql, struct rows *rows, struct error *err)
{
    struct rows unwanted;

    return connection_run_script(session->connection, session->db, sql, rows ? rows : &unwanted, err);
}

static bool check_database(struct session *session, struct error *err)
{
    struct rows rows;

    if (!run(session,
             "SELECT current_setting('server_version_num')::int, current_setting('server_encoding'),"
             "       current_setting('default_transaction_isolation'), pg_is_in_recovery(),"
             "       EXISTS (SELECT FROM pg_namespace WHERE nspname = 'serac'),"
             "       EXISTS (SELECT FROM pg_tables WHERE schemaname = 'serac' AND tablename = 'migrations'),"
             "       has_database_privilege(current_database(), 'CREATE')",
             &rows, err))
        return false;

    struct row row = rows_at(rows, 0);
    int64_t release = row_number(&row);
    const char *encoding = row_text(&row);
    const char *isolation = row_text(&row);
    bool is_standby = row_bool(&row);

    session->has_schema = row_bool(&row);
    session->has_ledger = row_bool(&row);
    if (release < 140000)
        return fail(err, ERR_BAD_REQUEST, "Serac needs PostgreSQL 14 or later");
    if (!text_equal(encoding, "UTF8"))
        return fail(err, ERR_BAD_REQUEST, "The database's encoding is %s; create it with ENCODING 'UTF8'",
                    encoding);
    if (!text_equal(isolation, "read committed"))
        return fail(err, ERR_BAD_REQUEST,
                    "default_transaction_isolation is '%s'; set it to 'read committed' for Serac's role",
                    isolation);
    if (is_standby)
        return fail(err, ERR_UNAVAILABLE, "The database is a standby; point database_url at the primary");
    if (!session->has_schema && !row_bool(&row))
        return fail(
            err, ERR_BAD_REQUEST,
            "The database role may not create a schema; run CREATE SCHEMA serac AUTHORIZATION <role>");
    return true;
}

static bool inspect(struct session *session, struct schema_version *version, struct error *err)
{
    struct rows rows;

    *version = (struct schema_version){.latest = migrations[COUNT_OF(migrations) - 1].number};
    if (!check_database(session, err))
        return false;
    if (!session->has_ledger)
        return true;
    if (!run(session, "SELECT max(number) FROM serac.migrations", &rows, err))
        return false;

    struct row row = rows_at(rows, 0);
    version->found = row_number(&row);
    return true;
}

bool migrate_inspect(const char *database_url, struct schema_version *version, struct error *err)
{
    CLEANUP(session_close) struct session session = {0};

    return session_open(&session, database_url, INSPECTION_MS, err) && inspect(&session, version, err);
}

static bool create_ledger(struct session *session, struct error *err)
{
    /* Not IF NOT EXISTS, which needs the right to create a schema even when it does exist. */
    return (session->has_schema || run(session, "CREATE SCHEMA serac", NULL, err)) &&
           run(session,
               "CREATE TABLE serac.migrations (number integer PRIMARY KEY, name text NOT NULL,"
               "                               applied_at timestamptz NOT NULL DEFAULT now())",
               NULL, err);
}

static bool apply(struct session *session, const struct migration *migration, struct error *err)
{
    const char *record =
        arena_printf(session->db.arena, "INSERT INTO serac.migrations VALUES (%" PRId64 ", '%s')",
                     migration->number, migration->name);

    return (run(session, migration->sql, NULL, err) && run(session, record, NULL, err)) ||
           fail_within(err, "Migration %s failed", migration->name);
}

/* Other replicas' statements queue behind a migration that waits for a table, as it would behind pg_dump, and
 * behind one whose replica has vanished. The wait outlasts deadlock_timeout, at which autovacuum gives way.
 */
static bool take_turn(struct session *session, struct error *err)
{
    return run(session,
               "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;"
               "SET LOCAL idle_in_transaction_session_timeout = '10s';"
               "SELECT pg_advisory_xact_lock(1936028257, 0); SET LOCAL lock_timeout = '1500ms'",
               NULL, err);
}

bool migrate_apply(const char *database_url, struct schema_version *version, struct error *err)
{
    CLEANUP(session_close) struct session session = {0};

    if (!session_open(&session, database_url, MIGRATION_MS, err) || !take_turn(&session, err) ||
        !inspect(&session, version, err) || (!session.has_ledger && !create_ledger(&session, err)))
        return false;
    for (size_t i = 0; i < COUNT_OF(migrations); i++)
        if (migrations[i].number > version->found && !apply(&session, &migrations[i], err))
            return false;
    return run(&session, "COMMIT", NULL, err);
}
