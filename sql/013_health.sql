-- Each table's kept health. Commits do not touch these tables: replicas follow the events. All of it can be worked
-- out again, or is only a count, so no change here waits for the disk or for a standby.

CREATE TABLE serac.health (
    table_id     uuid PRIMARY KEY,
    warehouse_id uuid NOT NULL,
    due_at       timestamptz, -- when a replica may next take it: after a change, a failure or a lease
    attempts     integer NOT NULL DEFAULT 0,
    rank         text COLLATE "C", -- sorts worst first; null until it has been tried
    sha256       text, -- of the metadata file that was tried last
    error        text, -- why that failed
    measured_at  timestamptz,
    figures      jsonb,
    partitions   text -- JSON, which may hold U+0000
);
CREATE INDEX health_by_due ON serac.health (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX health_by_rank ON serac.health (warehouse_id, rank) WHERE rank IS NOT NULL;

CREATE TABLE serac.health_feed (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    followed    bigint NOT NULL, -- a position in the feed
    swept_to    uuid -- while all tables are being gone through, for changes that no event tells of
);
INSERT INTO serac.health_feed (followed, swept_to)
SELECT head, CASE WHEN EXISTS (SELECT FROM serac.tables) THEN serac.server_id() END FROM serac.feed;

CREATE TABLE serac.scans (
    table_id     uuid NOT NULL,
    hour         timestamptz NOT NULL,
    last_at      timestamptz NOT NULL,
    reported     bigint NOT NULL,
    planned      bigint NOT NULL,
    data_files   bigint NOT NULL,
    delete_files bigint NOT NULL,
    PRIMARY KEY (table_id, hour)
) WITH (fillfactor = 80);
CREATE INDEX scans_by_hour ON serac.scans (hour);

-- A large table takes longer to measure, so it waits longer.
CREATE FUNCTION serac.health_due(h serac.health, seconds integer) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT now() + make_interval(secs => seconds * (1 + coalesce((h.figures->'data-files'->>'count')::bigint, 0) / 100000));
$$;

-- A table that is due already stays so, however many commits follow.
CREATE FUNCTION serac.mark_health_due(ids uuid[], warehouses uuid[], seconds integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO serac.health AS h (table_id, warehouse_id, due_at)
    SELECT DISTINCT id, warehouse, now() + make_interval(secs => seconds) FROM unnest(ids, warehouses) c (id, warehouse)
    ON CONFLICT (table_id) DO UPDATE SET due_at = serac.health_due(h, seconds)
    WHERE h.due_at IS NULL OR (h.error IS NOT NULL AND h.due_at > serac.health_due(h, seconds));
END $$;

-- Marks the tables of a batch of events, and says whether there may be more. With none, it writes nothing.
CREATE FUNCTION serac.follow_health(seconds integer) RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    feed serac.feed;
    progress serac.health_feed;
    through bigint;
    ids uuid[];
    warehouses uuid[];
BEGIN
    SET LOCAL synchronous_commit = off;
    SELECT * INTO feed FROM serac.feed;
    SELECT * INTO progress FROM serac.health_feed WHERE followed < feed.head OR swept_to IS NOT NULL
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    ELSIF progress.followed < feed.pruned THEN
        UPDATE serac.health_feed SET followed = feed.pruned, swept_to = serac.server_id();
        RETURN true;
    END IF;

    through := greatest(progress.followed, least(feed.head, progress.followed + 5000));
    PERFORM serac.mark_health_due(array_agg(scope[cardinality(scope)]), array_agg(scope[1]), seconds)
    FROM serac.events WHERE position > progress.followed AND position <= through
      AND starts_with(kind, 'table.') AND cardinality(scope) > 1;
    IF progress.swept_to IS NOT NULL THEN
        SELECT array_agg(id ORDER BY id), array_agg(warehouse_id ORDER BY id) INTO ids, warehouses
        FROM (SELECT id, warehouse_id FROM serac.tables WHERE id > progress.swept_to ORDER BY id LIMIT 5000) batch;
        PERFORM serac.mark_health_due(ids, warehouses, seconds);
        progress.swept_to := ids[5000];
    END IF;
    UPDATE serac.health_feed SET followed = through, swept_to = progress.swept_to;
    RETURN through < feed.head OR progress.swept_to IS NOT NULL;
END $$;

CREATE FUNCTION serac.lease_health(seconds integer) RETURNS SETOF uuid LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    RETURN QUERY UPDATE serac.health SET due_at = now() + make_interval(secs => seconds)
    WHERE table_id = (SELECT table_id FROM serac.health WHERE due_at <= now() ORDER BY due_at LIMIT 1
                      FOR UPDATE SKIP LOCKED)
    RETURNING table_id;
END $$;

CREATE FUNCTION serac.live_sha256(sought uuid) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT sha256 FROM (SELECT * FROM serac.tables WHERE id = sought OFFSET 0) t WHERE state = 'live' AND kind = 'table';
$$;

-- Ends a lease. The row is locked before the table is read, so a commit is seen either here or by mark_health_due.
CREATE FUNCTION serac.release_health(released uuid, seconds integer, retries boolean) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    latest text;
BEGIN
    SET LOCAL synchronous_commit = off;
    PERFORM FROM serac.health WHERE table_id = released FOR UPDATE;
    latest := serac.live_sha256(released);
    IF latest IS NULL THEN
        DELETE FROM serac.health WHERE table_id = released;
        RETURN;
    END IF;
    UPDATE serac.health h
    SET attempts = CASE WHEN retries AND attempts < 5 THEN attempts + 1 ELSE 0 END,
        due_at = CASE WHEN sha256 IS DISTINCT FROM latest THEN serac.health_due(h, seconds)
                      WHEN retries AND attempts < 5 THEN now() + make_interval(secs => seconds * 4 ^ attempts) END
    WHERE table_id = released;
END $$;

CREATE FUNCTION serac.health_rank(score bigint, id uuid) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT lpad((9223372036854775807 - score)::text, 19, '0') || id::text;
$$;

-- New figures, or why there are none. A damaged table ranks first; after any other failure the old figures stand.
CREATE FUNCTION serac.keep_health(kept uuid, warehouse uuid, tried text, new_figures jsonb, new_partitions text,
                                  why text, damaged boolean)
RETURNS text LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    h serac.health;
BEGIN
    SET LOCAL synchronous_commit = off;
    -- A new row is due, so that it goes again if its table has just been dropped.
    INSERT INTO serac.health (table_id, warehouse_id, due_at) VALUES (kept, warehouse, now()) ON CONFLICT DO NOTHING;
    SELECT * INTO h FROM serac.health WHERE table_id = kept FOR UPDATE;
    IF h.sha256 <> tried AND h.sha256 = serac.live_sha256(kept) THEN
        NULL; -- A later version got here first.
    ELSIF why IS NULL OR damaged THEN
        UPDATE serac.health
        SET sha256 = tried, error = why, figures = new_figures, partitions = new_partitions,
            measured_at = CASE WHEN why IS NULL THEN now() END,
            rank = serac.health_rank(coalesce((new_figures->>'score')::bigint, 9223372036854775807), kept)
        WHERE table_id = kept;
    ELSE
        UPDATE serac.health SET sha256 = tried, error = why, rank = coalesce(rank, serac.health_rank(0, kept))
        WHERE table_id = kept;
    END IF;
    RETURN serac.rfc3339(now());
END $$;

CREATE FUNCTION serac.find_health(sought uuid, of_sha256 text)
RETURNS TABLE (measured_at text, figures jsonb, partitions text) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT serac.rfc3339(h.measured_at), h.figures, h.partitions FROM serac.health h
                 WHERE table_id = sought AND sha256 = of_sha256 AND error IS NULL;
END $$;

-- Null unless the table is live and a caller may see it. Null subjects see everything.
CREATE FUNCTION serac.health_entry(h serac.health, subjects text[]) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(h.figures, '{}') || jsonb_strip_nulls(jsonb_build_object(
            'namespace', string_to_array(n.path, E'\x1F'), 'table', t.name, 'error', h.error,
            'measured-at', serac.rfc3339(h.measured_at), 'current', h.sha256 = t.sha256 AND h.error IS NULL))
        FROM (SELECT * FROM serac.tables WHERE id = h.table_id OFFSET 0) t,
             LATERAL (SELECT * FROM serac.namespaces WHERE id = t.namespace_id OFFSET 0) n
        WHERE t.state = 'live' AND (subjects IS NULL OR subjects[1] = ANY (n.owners || t.owner) OR EXISTS (
            SELECT FROM unnest(n.lineage || t.id) above,
                 LATERAL (SELECT FROM serac.grants WHERE object_id = above AND subject = ANY (subjects) LIMIT 1) g)));
END $$;

-- Ids among which are all of a warehouse's tables that a caller may see; null if it takes `most` or more to say.
CREATE FUNCTION serac.tables_held(subjects text[], warehouse uuid, most bigint) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    low text COLLATE "C" := warehouse::text;
    held uuid[] := ARRAY(
        SELECT id FROM serac.owned_between(subjects[1], low, low || ' ', most)
        UNION ALL
        SELECT g.object_id FROM unnest(subjects) holder, LATERAL (
            SELECT object_id FROM serac.grants
            WHERE hashtextextended(subject, 0) = hashtextextended(holder, 0) AND subject = holder
              AND place >= low AND place < low || ' ' ORDER BY place LIMIT most) g
        LIMIT most);
    spaces uuid[] := ARRAY(
        SELECT below.id FROM unnest(held) top, LATERAL (SELECT path FROM serac.namespaces WHERE id = top OFFSET 0) n,
             LATERAL (SELECT id FROM serac.namespaces
                      WHERE warehouse_id = warehouse AND path >= n.path AND path < n.path || ' ' OFFSET 0) below
        LIMIT most);
    inside uuid[] := ARRAY(
        SELECT t.id FROM unnest(spaces) space,
             LATERAL (SELECT id FROM serac.tables WHERE namespace_id = space AND name > '' AND state = 'live' OFFSET 0) t
        LIMIT most);
BEGIN
    RETURN CASE WHEN greatest(cardinality(held), cardinality(spaces), cardinality(inside)) < most THEN held || inside END;
END $$;

-- A page, worst first. Walking the ranks suits a caller who sees many tables, and sorting the caller's own suits one
-- who sees few. So it walks, and each time that it has skipped four times as many, tries the other way for as long.
CREATE FUNCTION serac.worst_tables(after text, most bigint, warehouse uuid, subjects text[])
RETURNS TABLE (key text, entry jsonb) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET jit = off AS $$
DECLARE
    h serac.health;
    held uuid[];
    skipped bigint := 0;
    patience bigint := 32;
BEGIN
    FOR h IN SELECT * FROM serac.health WHERE warehouse_id = warehouse AND rank > after ORDER BY rank LOOP
        key := h.rank;
        entry := serac.health_entry(h, subjects);
        IF entry IS NOT NULL THEN
            RETURN NEXT;
            most := most - 1;
            EXIT WHEN most = 0;
        ELSIF subjects IS NOT NULL THEN
            skipped := skipped + 1;
            CONTINUE WHEN skipped < patience;
            held := serac.tables_held(subjects, warehouse, patience);
            EXIT WHEN held IS NOT NULL;
            patience := patience * 4;
        END IF;
    END LOOP;

    RETURN QUERY
    SELECT own.rank, shown FROM (
        SELECT kept, (kept).rank FROM (SELECT DISTINCT unnest(held)) candidate (id),
             LATERAL (SELECT kept FROM serac.health kept WHERE table_id = candidate.id OFFSET 0) found
        WHERE (kept).rank > h.rank ORDER BY 2 OFFSET 0) own, serac.health_entry(own.kept, subjects) shown
    WHERE shown IS NOT NULL ORDER BY own.rank LIMIT most;
END $$;

-- Adds a replica's counts, and deletes more old rows than it can add.
CREATE FUNCTION serac.add_scans(counts jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    INSERT INTO serac.scans AS s
    SELECT id, date_trunc('hour', now(), 'UTC'), now(), reported, planned, data_files, delete_files
    FROM jsonb_to_recordset(counts) AS c(id uuid, reported bigint, planned bigint, data_files bigint, delete_files bigint)
    ORDER BY id
    ON CONFLICT (table_id, hour) DO UPDATE
    SET last_at = now(), reported = s.reported + excluded.reported, planned = s.planned + excluded.planned,
        data_files = s.data_files + excluded.data_files, delete_files = s.delete_files + excluded.delete_files;
    DELETE FROM serac.scans WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM serac.scans WHERE hour < now() - interval '24 hours'
        ORDER BY hour LIMIT 100 + jsonb_array_length(counts) FOR UPDATE SKIP LOCKED));
END $$;

CREATE FUNCTION serac.recent_scans(sought uuid) RETURNS jsonb LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT jsonb_strip_nulls(jsonb_build_object(
            'reported', coalesce(sum(reported), 0), 'planned', coalesce(sum(planned), 0),
            'last-at', serac.rfc3339(max(last_at)),
            'hours', coalesce(jsonb_agg(jsonb_build_object(
                'start', serac.rfc3339(hour), 'reported', reported, 'planned', planned, 'data-files', data_files,
                'delete-files', delete_files) ORDER BY hour), '[]')))
        FROM (SELECT * FROM serac.scans WHERE table_id = sought OFFSET 0) s WHERE hour > now() - interval '24 hours');
END $$;
