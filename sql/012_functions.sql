-- A function is a row of serac.tables, so it is owned, granted on and hidden as a table is, and keeps its namespace from
-- being dropped. Its name there begins with U+001D, which no table's can, so functions have a name space of their own.

ALTER DOMAIN serac.table_kind DROP CONSTRAINT table_kind_check;
ALTER DOMAIN serac.table_kind ADD CONSTRAINT table_kind_check CHECK (VALUE IN ('table', 'view', 'function')) NOT VALID;

CREATE TABLE serac.functions (
    id            uuid PRIMARY KEY REFERENCES serac.tables ON DELETE CASCADE,
    function_uuid uuid NOT NULL,
    metadata      text NOT NULL -- JSON
);

-- `expected` is the version that the daemon read, or 0 for a new function.
CREATE FUNCTION serac.put_function(object uuid, expected bigint, warehouse uuid, namespace uuid, new_name text,
                                   new_owner text, new_uuid uuid, new_metadata text)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF expected > 0 THEN
        PERFORM serac.lock_table(object, expected);
        UPDATE serac.tables SET version = version + 1 WHERE id = object;
        UPDATE serac.functions SET function_uuid = new_uuid, metadata = new_metadata WHERE id = object;
        RETURN;
    END IF;
    -- It has no files. Even a release that knows no functions gives no credentials for a shared row, and does not
    -- look for the files of one with an expiry.
    INSERT INTO serac.tables (id, warehouse_id, namespace_id, name, place, kind, state, owner, locations, gc_enabled,
                              adopted, shared, expires_at)
    VALUES (object, warehouse, namespace, new_name, serac.enter_namespace(namespace, new_name), 'function', 'live',
            new_owner, '{}', false, false, true, 'infinity');
    INSERT INTO serac.functions VALUES (object, new_uuid, new_metadata);
END $$;

CREATE FUNCTION serac.drop_function(dropped uuid, expected bigint) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM serac.tables WHERE id = dropped AND version = expected;
    IF NOT FOUND THEN
        PERFORM serac.start_over();
    END IF;
END $$;

-- A page of a namespace's functions. With `subjects`, only of those that they hold or own, as in children_held.
CREATE FUNCTION serac.functions_in(container uuid, after text, most bigint, subjects text[])
RETURNS SETOF text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    parent text COLLATE "C" := serac.place_of(container) || E'\x1E';
BEGIN
    IF subjects IS NULL THEN
        RETURN QUERY SELECT substr(name, 2) FROM serac.tables
                     WHERE namespace_id = container AND name > E'\x1D' || after AND name < E'\x1E' AND state = 'live'
                     ORDER BY name LIMIT most;
        RETURN;
    END IF;
    FOR listed IN 1 .. most LOOP
        SELECT substr(place, length(parent) + 2) INTO after
        FROM serac.first_held(subjects, parent || E'\x1D' || after || ' ', parent || E'\x1E');
        EXIT WHEN after IS NULL;
        RETURN NEXT after;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION serac.object_json(object uuid) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT '{}'::jsonb WHERE object = serac.server_id()
    UNION ALL
    SELECT jsonb_build_object('warehouse', name) FROM serac.warehouses WHERE id = object
    UNION ALL
    SELECT jsonb_build_object('warehouse', w.name, 'namespace', string_to_array(n.path, E'\x1F'))
    FROM serac.namespaces n JOIN serac.warehouses w ON w.id = n.warehouse_id WHERE n.id = object
    UNION ALL
    SELECT jsonb_build_object('warehouse', w.name, 'namespace', string_to_array(n.path, E'\x1F'),
                              t.kind, ltrim(t.name, E'\x1D'))
    FROM serac.tables t JOIN serac.namespaces n ON n.id = t.namespace_id JOIN serac.warehouses w ON w.id = n.warehouse_id
    WHERE t.id = object AND t.state = 'live'
    LIMIT 1;
$$;

CREATE OR REPLACE FUNCTION serac.lies_in(name jsonb, outer_name jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT name @> (outer_name - 'namespace') AND CASE
        WHEN NOT outer_name ? 'namespace' THEN true
        WHEN outer_name ?| '{table,view,function}' THEN name->'namespace' = outer_name->'namespace'
        ELSE starts_with(rtrim(name->>'namespace', ']'), rtrim(outer_name->>'namespace', ']')) END;
$$;
