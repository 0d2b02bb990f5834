-- Credentials outlast their table. So its row stays for up to a day, without a pointer, to hold the locations that no
-- other table will hold for as long: when it yields a part, when it was shared, and when its warehouse or root goes.

-- As with its namespace, only a live row keeps its warehouse from being deleted.
ALTER TABLE serac.tables DROP CONSTRAINT tables_warehouse_id_fkey;

-- A view is no heir, since it lets go of a location when it moves. The caller has locked the row.
CREATE FUNCTION serac.leave_to(heirs uuid[], leaver serac.tables) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    taken text[] := ARRAY(SELECT unnest(locations) FROM serac.tables WHERE id = ANY (heirs) AND kind = 'table');
    rest text[] := ARRAY(SELECT path FROM unnest(leaver.locations) path
                         WHERE NOT EXISTS (SELECT FROM unnest(taken) top WHERE starts_with(path || '/', top || '/')));
BEGIN
    IF rest = '{}' OR leaver.kind <> 'table' OR leaver.expires_at < now() THEN
        DELETE FROM serac.tables WHERE id = leaver.id;
        RETURN;
    END IF;
    UPDATE serac.tables
    SET state = 'dropped', version = version + 1, pointer = NULL, sha256 = NULL, locations = rest, shared = false,
        expires_at = least(expires_at, now() + interval '1 day')
    WHERE id = leaver.id;
    DELETE FROM serac.locations WHERE table_id = leaver.id AND path <> ALL (rest);
    DELETE FROM serac.drops WHERE table_id = leaver.id;
END $$;

-- The drop of a shared table, which may have had credentials before it was shared.
CREATE OR REPLACE FUNCTION serac.forget_table(forgotten uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    gone serac.tables := (SELECT t FROM serac.tables t WHERE id = forgotten);
BEGIN
    PERFORM serac.leave_to(ARRAY(SELECT id FROM serac.tables_holding(gone.locations, NULL)
                                 WHERE state = 'live' AND id <> forgotten), gone);
    PERFORM serac.review_sharing(gone.locations);
END $$;

CREATE FUNCTION serac.lies_outside(path text, roots text[]) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT NOT EXISTS (SELECT FROM unnest(roots) root WHERE starts_with(path, root || '/'));
$$;

-- A warehouse is left with these roots, and has no live table or unfinished purge outside them.
CREATE FUNCTION serac.leave_roots(warehouse uuid, roots text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    leaver serac.tables;
BEGIN
    FOR leaver IN SELECT * FROM serac.tables
                  WHERE warehouse_id = warehouse AND state <> 'live'
                    AND EXISTS (SELECT FROM unnest(locations) path WHERE serac.lies_outside(path, roots))
                  ORDER BY id FOR UPDATE LOOP
        PERFORM serac.leave_to('{}', leaver);
    END LOOP;
END $$;

CREATE FUNCTION serac.leave_warehouse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM serac.leave_roots(OLD.id, '{}');
    RETURN NULL;
END $$;
CREATE TRIGGER leave_warehouse AFTER DELETE ON serac.warehouses FOR EACH ROW EXECUTE FUNCTION serac.leave_warehouse();

CREATE OR REPLACE FUNCTION serac.put_warehouse(given serac.warehouses, replaces uuid, roots text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stranded text;
BEGIN
    PERFORM serac.renew_access_epoch();
    IF replaces IS NULL THEN
        INSERT INTO serac.warehouses SELECT given.*;
        RETURN;
    END IF;

    -- This waits for claims in progress, which hold the row, so the check below sees them.
    UPDATE serac.warehouses
    SET revision = given.revision, location = given.location, purge_grace_seconds = given.purge_grace_seconds,
        definition = given.definition, sealed_secrets = given.sealed_secrets
    WHERE id = given.id AND revision = replaces;
    IF NOT FOUND THEN
        PERFORM serac.start_over();
    END IF;

    -- Null when no root was taken away.
    IF roots IS NOT NULL THEN
        SELECT path INTO stranded
        FROM serac.tables t, unnest(t.locations) path
        WHERE t.warehouse_id = given.id AND serac.lies_outside(path, roots)
          AND (t.state = 'live' OR t.expires_at IS NULL OR (t.state = 'staged' AND t.expires_at > now()))
        LIMIT 1;
        IF FOUND THEN
            PERFORM serac.refuse('ConflictException', format(
                'Warehouse %s still has a table at %s; keep a root above it in extra-locations', given.name, stranded));
        END IF;
        PERFORM serac.leave_roots(given.id, roots);
    END IF;

    -- A purge that has not begun follows the new grace period.
    UPDATE serac.jobs
    SET run_after = created_at + make_interval(secs => given.purge_grace_seconds),
        due_at = created_at + make_interval(secs => given.purge_grace_seconds)
    WHERE warehouse_id = given.id AND type = 'purge' AND state = 'queued' AND attempts = 0;
END $$;

-- The daemon has chosen which holders yield and which share. Any other holder has come since.
CREATE OR REPLACE FUNCTION serac.claim_locations(claimant uuid, claims text[], yielding jsonb, sharing uuid[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    chosen record;
    yielder serac.tables;
    yielded uuid[] := '{}';
    sharers bigint;
BEGIN
    PERFORM serac.lock_buckets(claims);
    FOR chosen IN SELECT * FROM jsonb_to_recordset(yielding) AS y(id uuid, version bigint) ORDER BY id LOOP
        -- It may just have yielded to another table of this transaction.
        SELECT * INTO yielder FROM serac.tables
        WHERE id = chosen.id AND (version = chosen.version OR xmin = pg_current_xact_id()::xid) FOR UPDATE;
        CONTINUE WHEN NOT FOUND;
        UPDATE serac.jobs
        SET state = 'cancelled', due_at = NULL, finished_at = now(), message = 'Another table took over the location'
        WHERE table_id = yielder.id AND due_at IS NOT NULL;
        PERFORM serac.leave_to(ARRAY[claimant], yielder);
        yielded := yielded || yielder.id;
    END LOOP;

    IF EXISTS (SELECT FROM unnest(claims) claim, serac.holders_of(claim) holder
               WHERE holder <> claimant AND holder <> ALL (sharing || yielded)) THEN
        PERFORM serac.start_over();
    END IF;
    IF cardinality(sharing) > 0 THEN
        UPDATE serac.tables SET shared = true, adopted = true, version = version + 1
        WHERE id = ANY (sharing) AND state = 'live';
        GET DIAGNOSTICS sharers = ROW_COUNT;
        IF sharers <> cardinality(sharing) THEN
            PERFORM serac.start_over();
        END IF;
    END IF;
    INSERT INTO serac.locations (path, table_id) SELECT unnest(claims), claimant;
END $$;

-- After these locations were given up: a table that no live one overlaps now is no longer shared.
CREATE OR REPLACE FUNCTION serac.review_sharing(paths text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM serac.lock_buckets(paths);
    UPDATE serac.tables t SET shared = false, version = version + 1
    WHERE id = ANY (ARRAY(SELECT holder FROM unnest(paths) path, serac.holders_of(path) holder))
      AND shared
      AND NOT EXISTS (SELECT FROM unnest(t.locations) path, serac.holders_of(path) holder
                      WHERE holder <> t.id AND (SELECT state FROM serac.tables WHERE id = holder) = 'live');
END $$;

-- The row outlasts the requests that have read it: one that chose it to yield must find that it was purged.
CREATE OR REPLACE FUNCTION serac.retire_table(retired uuid, dropped_at timestamptz) RETURNS void LANGUAGE sql AS $$
    UPDATE serac.tables
    SET state = 'dropped', version = version + 1, pointer = NULL, sha256 = NULL,
        expires_at = greatest(dropped_at + interval '1 day', now() + interval '10 minutes')
    WHERE id = retired;
$$;
