"""Fills a catalog by SQL, where the API would take hours. The tables have no files, so they cannot be loaded."""

from support.postgres import Postgres

_NAMESPACES = """
    INSERT INTO serac.namespaces (id, warehouse_id, parent_id, path, lineage, owners, properties)
    SELECT made.id, w.id, w.id, 'crowd_' || lpad(number::text, 5, '0'), ARRAY[made.id], ARRAY[p.id], '{}'
    FROM (SELECT gen_random_uuid() AS id, number FROM generate_series(1, %s) number) made,
         serac.warehouses w, serac.principals p
    WHERE w.name = %s AND p.name = %s
"""
_TABLES = """
    WITH named AS MATERIALIZED (
        SELECT n.id AS namespace_id, warehouse_id, n.place, owners[1] AS owner, t.name, gen_random_uuid() AS id,
               format('%%s/%%s/%%s-%%s', w.location, path, t.name, gen_random_uuid()) AS location,
               w.name AS warehouse, path
        FROM serac.namespaces n JOIN serac.warehouses w ON w.id = warehouse_id,
             (SELECT 'table_' || lpad(number::text, 6, '0') FROM generate_series(1, %s) number) t (name)
        WHERE starts_with(path, 'crowd_') ORDER BY path, t.name
    ), tables AS (
        INSERT INTO serac.tables (id, warehouse_id, namespace_id, name, place, kind, state, owner, pointer, sha256,
                                  locations, gc_enabled, adopted, shared)
        SELECT id, warehouse_id, namespace_id, name, place || chr(30) || name, 'table', 'live', owner,
               format('%%s/metadata/00000-%%s.metadata.json', location, id), repeat('0', 64), ARRAY[location],
               true, false, false
        FROM named
    ), locations AS (
        INSERT INTO serac.locations (path, table_id) SELECT location, id FROM named
    ), events AS (
        INSERT INTO serac.events (position, change_id, kind, caller, scope, detail)
        SELECT head + row_number() OVER (), id, 'table.created', owner, ARRAY[warehouse_id, namespace_id, id],
               jsonb_build_object('warehouse', warehouse, 'namespace', ARRAY[path], 'table', name)
        FROM named, serac.feed
    )
    UPDATE serac.feed SET head = head + (SELECT count(*) FROM named)
"""
_GRANTS = """
    INSERT INTO serac.grants (subject, object_id, privilege)
    SELECT p.id, t.id, 'read' FROM serac.tables t, serac.principals p WHERE t.name LIKE 'table\\_%%0' AND p.name = %s
"""
_HEALTH = """
    INSERT INTO serac.health (table_id, warehouse_id, rank, sha256, figures)
    SELECT id, warehouse_id, serac.health_rank(score, id), sha256, jsonb_build_object('score', score)
    FROM serac.tables, LATERAL (SELECT abs(hashtext(place) %% %s)) made (score) WHERE state = 'live'
    ON CONFLICT DO NOTHING
"""
_MAINTENANCE = [
    "INSERT INTO serac.policies (table_id, body) SELECT id, '{}' FROM serac.tables WHERE name LIKE 'table\\_%'",
    """INSERT INTO serac.reviews (table_id, type, due_at, not_before)
       SELECT id, 'expire-snapshots', now() + interval '1 day', now() FROM serac.tables WHERE name LIKE 'table\\_%'""",
    """INSERT INTO serac.jobs (type, state, warehouse_id, table_id, namespace_path, table_name, run_after, due_at,
                               finished_at, by_worker, limit_holder)
       SELECT 'compact', job_state, warehouse_id, id, 'crowd', name, now(), due_at, finished_at, true, namespace_id
       FROM serac.tables,
            (VALUES ('queued', now(), NULL), ('succeeded', NULL, now())) made (job_state, due_at, finished_at)
       WHERE name LIKE 'table\\_%'""",
    "UPDATE serac.review_feed SET followed = head FROM serac.feed",
]


def add_crowd(database, warehouse, *, namespaces, tables, owner, reader):
    """Namespaces from `crowd_00001`, each with its share of tables from `table_000001`, and an event for each table.

    The principal `owner` owns them all, and `reader` has a grant on every tenth table.
    """
    Postgres.query(database, _NAMESPACES, namespaces, warehouse, owner)
    Postgres.query(database, _TABLES, tables // namespaces)
    Postgres.query(database, _GRANTS, reader)


def add_health(database, worst_score=1000):
    """Gives every table a score, as if it had been measured."""
    Postgres.query(database, _HEALTH, worst_score)
    Postgres.query(database, "UPDATE serac.health_feed SET followed = head FROM serac.feed")


def add_maintenance(database):
    """Gives every table a policy, a review that is not due, a finished job, and one that waits for a worker."""
    for statement in _MAINTENANCE:
        Postgres.query(database, statement)
