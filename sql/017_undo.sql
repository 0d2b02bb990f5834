-- The events that give a table a name or take one away. They are few, so commits do not pay for this.
CREATE FUNCTION serac.is_move(kind text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT kind IN ('table.renamed', 'view.renamed', 'table.dropped', 'view.dropped', 'table.unregistered',
                    'table.undropped', 'view.undropped');
$$;

-- Protection is kept by triggers, so that it also holds against a replica of the previous release.

CREATE TABLE serac.protections (object_id uuid PRIMARY KEY);

-- Refuses if one of the guards is protected. The lock makes a protection wait for the drops that it would have stopped.
CREATE FUNCTION serac.require_unprotected(warehouse uuid, guards uuid[], deed text) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    guard uuid;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1936028270, hashtext(warehouse::text));
    SELECT object_id INTO guard FROM serac.protections WHERE object_id = ANY (guards) LIMIT 1;
    IF FOUND THEN
        PERFORM serac.refuse('ForbiddenException', format('Cannot %s: %s is protected', deed, coalesce(
            (SELECT 'warehouse ' || name FROM serac.warehouses WHERE id = guard),
            (SELECT 'namespace ' || replace(path, E'\x1F', '.') FROM serac.namespaces WHERE id = guard), 'it')));
    END IF;
END $$;

CREATE FUNCTION serac.lineage_of(namespace uuid) RETURNS uuid[] LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN coalesce((SELECT lineage FROM serac.namespaces WHERE id = namespace), '{}');
END $$;

CREATE FUNCTION serac.guard_table() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' OR NEW.state <> 'live' THEN
        PERFORM serac.require_unprotected(
            OLD.warehouse_id, OLD.warehouse_id || serac.lineage_of(OLD.namespace_id) || OLD.id,
            format('drop %s %s', OLD.kind, ltrim(OLD.name, E'\x1D')));
    ELSIF NEW.namespace_id <> OLD.namespace_id THEN
        -- Or whoever manages the table could move it out, and drop it there.
        PERFORM serac.require_unprotected(
            OLD.warehouse_id,
            ARRAY(SELECT unnest(serac.lineage_of(OLD.namespace_id)) EXCEPT SELECT unnest(serac.lineage_of(NEW.namespace_id))),
            format('move a %s out of its namespace', OLD.kind));
    END IF;
    RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER guard_table BEFORE DELETE OR UPDATE OF state, namespace_id ON serac.tables
FOR EACH ROW WHEN (OLD.state = 'live') EXECUTE FUNCTION serac.guard_table();

-- Another table's file could take its place, which is a drop that cannot be undone. No column shows that to a trigger.
CREATE FUNCTION serac.guard_replaced(replaced uuid) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM serac.require_unprotected(warehouse_id, warehouse_id || serac.lineage_of(namespace_id) || id,
                                      'register over ' || name)
    FROM serac.tables WHERE id = replaced;
END $$;

CREATE FUNCTION serac.guard_container() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'warehouses' THEN
        PERFORM serac.require_unprotected(OLD.id, ARRAY[OLD.id], 'delete the warehouse');
    ELSE
        PERFORM serac.require_unprotected(OLD.warehouse_id, OLD.warehouse_id || OLD.lineage, 'drop the namespace');
    END IF;
    RETURN OLD;
END $$;
CREATE TRIGGER guard_container BEFORE DELETE ON serac.namespaces FOR EACH ROW EXECUTE FUNCTION serac.guard_container();
CREATE TRIGGER guard_container BEFORE DELETE ON serac.warehouses FOR EACH ROW EXECUTE FUNCTION serac.guard_container();

-- `found_in` and `found_as` are the name by which a table was found. Its version would move with each commit.
CREATE FUNCTION serac.set_protection(warehouse uuid, object uuid, found_in uuid, found_as text, protects boolean)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1936028270, hashtext(warehouse::text));
    IF NOT EXISTS (SELECT FROM serac.warehouses WHERE id = object)
       AND NOT EXISTS (SELECT FROM serac.namespaces WHERE id = object)
       AND NOT EXISTS (SELECT FROM (SELECT * FROM serac.tables WHERE id = object OFFSET 0) t
                       WHERE state = 'live' AND namespace_id = found_in AND name = found_as) THEN
        PERFORM serac.start_over();
    END IF;
    IF protects THEN
        INSERT INTO serac.protections VALUES (object) ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM serac.protections WHERE object_id = object;
    END IF;
    PERFORM serac.unchanged_unless(FOUND);
END $$;

CREATE FUNCTION serac.protected_among(objects uuid[]) RETURNS SETOF uuid LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT object_id FROM serac.protections WHERE object_id = ANY (objects);
END $$;

-- Dropped tables and views, for as long as their rows stay.

CREATE TABLE serac.drops (
    table_id     uuid PRIMARY KEY REFERENCES serac.tables ON DELETE CASCADE,
    number       bigint GENERATED ALWAYS AS IDENTITY,
    warehouse_id uuid NOT NULL,
    lineage      uuid[] NOT NULL, -- of its namespace, which may have gone since
    name         text COLLATE "C" NOT NULL,
    at           timestamptz NOT NULL -- that of its event
);
CREATE INDEX drops_by_warehouse ON serac.drops (warehouse_id, number);
CREATE INDEX drops_by_name ON serac.drops (name, warehouse_id, number);

CREATE FUNCTION serac.note_drop() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO serac.drops (table_id, warehouse_id, lineage, name, at)
    VALUES (OLD.id, OLD.warehouse_id, serac.lineage_of(OLD.namespace_id), OLD.name, now());
    RETURN NULL;
END $$;
CREATE TRIGGER note_drop AFTER UPDATE OF state ON serac.tables
FOR EACH ROW WHEN (OLD.state = 'live' AND NEW.state <> 'live') EXECUTE FUNCTION serac.note_drop();

CREATE INDEX events_by_move ON serac.events ((scope[1]), at) WHERE serac.is_move(kind);

INSERT INTO serac.drops (table_id, warehouse_id, lineage, name, at)
SELECT t.id, t.warehouse_id, coalesce(e.scope[2:cardinality(e.scope) - 1], serac.lineage_of(t.namespace_id)), t.name,
       coalesce(e.at, (SELECT max(created_at) FROM serac.jobs WHERE table_id = t.id AND type = 'purge'), now()) AS at
FROM serac.tables t
LEFT JOIN serac.events e ON e.scope[cardinality(e.scope)] = t.id AND serac.is_move(e.kind) AND e.kind NOT LIKE '%.renamed'
WHERE t.state IN ('dropped', 'purging') ORDER BY at;

CREATE FUNCTION serac.path_lies_in(path text, top text, nested boolean) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT path = top OR (nested AND starts_with(path, top || E'\x1F'));
$$;

-- Null subjects see everything. A new namespace with an old name inherits nothing.
CREATE FUNCTION serac.sees_drop(d serac.drops, owner text, subjects text[]) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN subjects IS NULL OR owner = subjects[1] OR EXISTS (
        SELECT FROM unnest(d.lineage || d.table_id) above WHERE coalesce(
            (SELECT true FROM serac.grants
             WHERE object_id = above AND subject = ANY (subjects) AND orphaned_at IS NULL LIMIT 1),
            (SELECT owners[cardinality(owners)] = subjects[1] FROM serac.namespaces WHERE id = above)));
END $$;

-- A warehouse's drops from before a number, newest first. `sought` is one's id, and `called` their name.
CREATE FUNCTION serac.open_drops(warehouse uuid, sought uuid, called text, before bigint) RETURNS refcursor
LANGUAGE plpgsql STABLE AS $$
DECLARE
    drops refcursor;
BEGIN
    IF sought IS NOT NULL THEN
        OPEN drops FOR SELECT * FROM (SELECT * FROM serac.drops WHERE table_id = sought OFFSET 0) d
                       WHERE warehouse_id = warehouse AND name = coalesce(called, name);
    ELSIF called IS NOT NULL THEN
        OPEN drops FOR SELECT * FROM serac.drops WHERE name = called AND warehouse_id = warehouse AND number < before
                       ORDER BY number DESC;
    ELSE
        OPEN drops FOR SELECT * FROM serac.drops WHERE warehouse_id = warehouse AND number < before ORDER BY number DESC;
    END IF;
    RETURN drops;
END $$;

-- The first few of those that a caller sees. Without a name, `path` takes in the namespaces below it.
CREATE FUNCTION serac.find_drops(warehouse uuid, sought uuid, path text, called text, of_kind text, subjects text[],
                                 only_recoverable boolean, before bigint, most bigint)
RETURNS TABLE (d serac.drops, t serac.tables) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    drops refcursor := serac.open_drops(warehouse, sought, called, coalesce(before, 9223372036854775807));
BEGIN
    WHILE most > 0 LOOP
        FETCH drops INTO d;
        EXIT WHEN NOT FOUND;
        SELECT * INTO t FROM serac.tables WHERE id = d.table_id;
        CONTINUE WHEN t.kind <> of_kind OR NOT serac.path_lies_in(serac.namespace_path_of(t), path, called IS NULL);
        CONTINUE WHEN only_recoverable AND (t.state <> 'dropped' OR t.pointer IS NULL OR t.expires_at < now());
        CONTINUE WHEN NOT serac.sees_drop(d, t.owner, subjects);
        RETURN NEXT;
        most := most - 1;
    END LOOP;
    CLOSE drops;
END $$;

CREATE FUNCTION serac.queued_purge(purged uuid) RETURNS serac.jobs LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT j FROM (SELECT j FROM serac.jobs j WHERE table_id = purged OFFSET 0) own
            WHERE (j).type = 'purge' AND (j).due_at IS NOT NULL);
END $$;

-- A drop without a purge is how some engines hand a table to another catalog.
CREATE FUNCTION serac.comes_back_adopted(t serac.tables) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT t.adopted OR (t.state <> 'live' AND t.kind = 'table' AND (serac.queued_purge(t.id)).id IS NULL);
$$;

CREATE FUNCTION serac.drop_json(d serac.drops, t serac.tables) RETURNS jsonb LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    purge_at timestamptz := (serac.queued_purge(t.id)).run_after;
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'id', t.id, 'namespace', string_to_array(serac.namespace_path_of(t), E'\x1F'), t.kind, t.name,
        'metadata-location', t.pointer, 'dropped-at', serac.rfc3339(d.at),
        'dropped-by', (SELECT caller FROM serac.events
                       WHERE serac.is_move(kind) AND scope[1] = d.warehouse_id AND at = d.at AND t.id = ANY (scope) LIMIT 1),
        'until', serac.rfc3339(coalesce(purge_at, t.expires_at)), 'purge-pending', purge_at IS NOT NULL));
END $$;

-- The innermost that is left of a lineage; a row of nulls if none is.
CREATE FUNCTION serac.last_standing(ids uuid[]) RETURNS serac.namespaces LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (SELECT n FROM serac.namespaces n WHERE id = ANY (ids) ORDER BY cardinality(lineage) DESC LIMIT 1);
END $$;

-- Versions. Both a table's version numbers and its events' times rise with the events' ids.

CREATE FUNCTION serac.version_after(sought uuid, after bigint) RETURNS serac.events LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT e FROM serac.events e WHERE scope[cardinality(scope)] = sought AND detail ? 'version' AND id > after
            ORDER BY id LIMIT 1);
END $$;

-- The event of the last version up to a number, or from before a time. A stream has millions, so this bisects.
CREATE FUNCTION serac.last_version(sought uuid, most bigint, before timestamptz) RETURNS serac.events
LANGUAGE plpgsql STABLE AS $$
DECLARE
    best serac.events;
    probe serac.events;
    low bigint := 0;
    high bigint;
    middle bigint;
BEGIN
    SELECT id, id - 1 INTO high, middle FROM serac.events
    WHERE scope[cardinality(scope)] = sought AND detail ? 'version' ORDER BY id DESC LIMIT 1;
    WHILE low < high LOOP
        probe := serac.version_after(sought, middle);
        IF (probe.detail->>'version')::bigint <= most OR probe.at < before THEN
            best := probe;
            low := probe.id;
        ELSE
            high := middle;
        END IF;
        middle := (low + high) / 2;
    END LOOP;
    RETURN best;
END $$;

-- Times are shown in milliseconds, and a version's own must find it.
CREATE FUNCTION serac.end_of(moment_ms bigint) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT to_timestamp((moment_ms + 1) / 1000.0);
$$;

-- A table's file at a version or a time; null if the table came later. Where the event that made it was pruned, or is
-- from a release that kept no versions, only the file can tell since when it was current.
CREATE FUNCTION serac.past_of(sought uuid, wanted bigint, moment_ms bigint,
                              OUT version bigint, OUT pointer text, OUT sha256 text, OUT is_certain boolean,
                              OUT came_later boolean, OUT floor text)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    before timestamptz := serac.end_of(moment_ms);
    earlier serac.events := serac.last_version(sought, wanted, before);
    later serac.events := serac.version_after(sought, coalesce(earlier.id, 0));
BEGIN
    IF later.id IS NULL THEN
        SELECT t.version, t.pointer, t.sha256 INTO version, pointer, sha256 FROM serac.tables t WHERE id = sought;
    ELSE
        version := (later.detail->>'version')::bigint - 1;
        pointer := later.detail->>'previous-metadata-location';
        sha256 := later.detail->>'previous-metadata-sha256';
    END IF;
    came_later := later.id IS NOT NULL AND pointer IS NULL;
    is_certain := earlier.detail->>'metadata-location' = pointer OR (earlier.detail->>'version')::bigint = wanted;
    IF is_certain THEN
        version := (earlier.detail->>'version')::bigint;
        pointer := earlier.detail->>'metadata-location';
        sha256 := earlier.detail->>'metadata-sha256';
    ELSIF earlier.id IS NULL AND later.id IS NULL THEN
        -- Idle for as long as events are kept.
        is_certain := before > (SELECT applied_at FROM serac.migrations WHERE number = 15)
                  AND before > (SELECT at FROM serac.events WHERE position > 0 ORDER BY position LIMIT 1);
    END IF;
    SELECT format('version %s, of %s', f.version, serac.rfc3339(f.at)) INTO floor FROM serac.floors f
    WHERE table_id = sought AND (coalesce(wanted, past_of.version) < f.version OR before <= f.at);
END $$;

-- A page, newest first. The last may be the version before the oldest event, of which only the file is known.
CREATE FUNCTION serac.versions_of(after text, most bigint, sought uuid) RETURNS TABLE (key bigint, entry jsonb)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    below bigint := coalesce(nullif(after, '')::bigint, 9223372036854775807);
    floor bigint := coalesce((SELECT version FROM serac.floors WHERE table_id = sought), 0);
    listed bigint;
BEGIN
    RETURN QUERY
    SELECT id, jsonb_strip_nulls(jsonb_build_object(
        'version', detail->'version', 'time', serac.rfc3339(at), 'kind', kind, 'caller', caller, 'engine', engine,
        'snapshot-id', detail->'snapshot-id', 'metadata-location', detail->'metadata-location',
        'restored-version', detail->'restored-version', 'restorable', (detail->>'version')::bigint >= floor))
    FROM serac.events
    WHERE scope[cardinality(scope)] = sought AND detail ? 'version' AND id < below AND detail ? 'metadata-location'
    ORDER BY id DESC LIMIT most;
    GET DIAGNOSTICS listed = ROW_COUNT;
    RETURN QUERY
    SELECT 0::bigint, jsonb_build_object('version', version, 'metadata-location', pointer, 'restorable', version >= floor)
    FROM serac.past_of(sought, 0, NULL) oldest (version, pointer, sha256, is_certain, came_later, its_floor)
    WHERE listed < most AND below > 0 AND pointer IS NOT NULL;
END $$;

-- Every event after this time is kept.
ALTER TABLE serac.feed ADD pruned_at timestamptz;
UPDATE serac.feed SET pruned_at = coalesce((SELECT at FROM serac.events WHERE position > 0 ORDER BY position LIMIT 1), now())
WHERE pruned > 0;

CREATE FUNCTION serac.note_pruning() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE serac.feed SET pruned_at = greatest(pruned_at, (SELECT max(at) FROM gone));
    RETURN NULL;
END $$;
CREATE TRIGGER note_pruning AFTER DELETE ON serac.events REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION serac.note_pruning();

-- The tables and views that are in a namespace, and those that were at a time. The first event that has moved one since
-- tells where it was. The namespace goes by its path, since it may have been dropped and made again.
CREATE FUNCTION serac.namespace_at(top_id uuid, nested boolean, moment_ms bigint, most bigint)
RETURNS TABLE (id uuid, kind text, state text, row_version bigint, row_pointer text, path text, name text,
               path_then text, name_then text, was_in_this_one boolean,
               version bigint, pointer text, sha256 text, is_certain boolean, came_later boolean, floor text)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    top serac.namespaces := serac.last_standing(ARRAY[top_id]);
    kept_since timestamptz := (SELECT pruned_at FROM serac.feed);
BEGIN
    IF serac.end_of(moment_ms) <= kept_since THEN
        PERFORM serac.refuse('ConflictException', format(
            'Events from before %s are no longer kept, so what the namespace held then is not known',
            serac.rfc3339(kept_since)));
    END IF;
    RETURN QUERY
    WITH sighting AS (
        SELECT scope[cardinality(scope)] AS id, e.id AS event, split_part(e.kind, '.', 1) AS kind,
               CASE WHEN e.kind NOT LIKE '%.undropped' THEN coalesce(detail->'from', detail) END AS named,
               top_id = ANY (coalesce(former_scope, scope)) AS was_in_this_one, false AS is_here
        FROM serac.events e WHERE serac.is_move(e.kind) AND scope[1] = top.warehouse_id AND at >= serac.end_of(moment_ms)
        UNION ALL
        (SELECT t.id, NULL, t.kind, jsonb_build_object('namespace', string_to_array(n.path, E'\x1F'), t.kind, t.name),
                true, true
         FROM serac.namespaces n, LATERAL (
             SELECT * FROM serac.tables WHERE namespace_id = n.id AND name >= ' ' AND state = 'live' OFFSET 0) t
         WHERE n.warehouse_id = top.warehouse_id AND n.path >= top.path
           AND n.path < top.path || CASE WHEN nested THEN ' ' ELSE E'\x01' END
         LIMIT most)
    ), first_sighting AS (
        SELECT DISTINCT ON (id) id, kind, was_in_this_one, named->>kind AS name_then,
               (SELECT string_agg(level, E'\x1F') FROM jsonb_array_elements_text(named->'namespace') level) AS path_then,
               bool_or(is_here) OVER (PARTITION BY id) AS is_here
        FROM sighting ORDER BY id, event
    )
    SELECT s.id, s.kind, t.state::text, t.version, t.pointer, t.path COLLATE "default",
           t.name COLLATE "default", CASE WHEN was_here THEN s.path_then END COLLATE "default",
           s.name_then COLLATE "default", s.was_in_this_one, past.*
    FROM (SELECT * FROM first_sighting, serac.path_lies_in(path_then, top.path, nested) was_here
          WHERE is_here OR was_here OFFSET 0) s
    CROSS JOIN serac.past_of(s.id, NULL, moment_ms) past
    LEFT JOIN LATERAL (SELECT *, serac.namespace_path_of(own) AS path FROM serac.tables own
                       WHERE id = s.id OFFSET 0) t ON true
    WHERE s.is_here OR NOT past.came_later
    LIMIT most;
END $$;

-- write_tables, which checks every version, and then gives some of those rows names. A dropped one comes back.
CREATE FUNCTION serac.restore_tables(warehouse uuid, writes jsonb, moves jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    m record;
BEGIN
    -- A change of its roots must see the tables that come back.
    PERFORM FROM serac.warehouses WHERE id = warehouse FOR SHARE;
    PERFORM serac.write_tables(writes);

    -- First out of the way, since two may have swapped names. No name has a control character.
    UPDATE serac.tables SET name = E'\x1C' || id
    WHERE id = ANY (ARRAY(SELECT (move->>'id')::uuid FROM jsonb_array_elements(moves) move));
    FOR m IN SELECT * FROM jsonb_to_recordset(moves) AS m(id uuid, namespace_id uuid, name text) LOOP
        UPDATE serac.tables t
        SET adopted = serac.comes_back_adopted(t), state = 'live', expires_at = NULL, namespace_id = m.namespace_id,
            name = m.name, place = serac.enter_namespace(m.namespace_id, m.name), version = version + 1
        WHERE id = m.id;
        UPDATE serac.jobs SET state = 'cancelled', due_at = NULL, finished_at = now(), message = 'The table was undropped'
        WHERE id = (SELECT (serac.queued_purge(m.id)).id);
        DELETE FROM serac.drops WHERE table_id = m.id;
    END LOOP;
END $$;
