-- A table that yields may have live credentials for all of its locations, not only for those that are taken from it.

-- It is forgotten only if the heir will hold all of them for as long. A view lets go of a location when it moves.
CREATE FUNCTION serac.yield_to(heir uuid, yielder serac.tables) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    taken text[] := ARRAY(SELECT unnest(locations) FROM serac.tables WHERE id = heir AND kind = 'table');
    rest text[] := ARRAY(SELECT path FROM unnest(yielder.locations) path
                         WHERE NOT EXISTS (SELECT FROM unnest(taken) top WHERE starts_with(path || '/', top || '/')));
BEGIN
    IF rest = '{}' OR yielder.kind <> 'table' OR yielder.expires_at < now() THEN
        PERFORM serac.forget_table(yielder.id);
        RETURN;
    END IF;
    UPDATE serac.tables
    SET state = 'dropped', version = version + 1, pointer = NULL, sha256 = NULL, locations = rest,
        expires_at = least(expires_at, now() + interval '1 day')
    WHERE id = yielder.id;
    DELETE FROM serac.locations WHERE table_id = yielder.id AND path <> ALL (rest);
    DELETE FROM serac.drops WHERE table_id = yielder.id;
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
        PERFORM serac.yield_to(claimant, yielder);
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
