-- Jobs on live tables. Whoever locks both a table and one of its jobs locks the table first.

ALTER TABLE serac.jobs
    ADD options      jsonb,
    ADD dry_run      boolean NOT NULL DEFAULT false,
    ADD by_worker    boolean NOT NULL DEFAULT false, -- no replica runs it
    ADD requested_by text, -- null if a policy queued it, and for a purge
    ADD released     integer NOT NULL DEFAULT 0, -- attempts that were handed back, and so count towards no limit
    ADD progress     jsonb,
    ADD result       jsonb,
    ADD checkpoint   jsonb, -- what the next attempt needs to carry on
    ADD hours        jsonb, -- these three are its policy's limits
    ADD limit_holder uuid,
    ADD most_running integer;
CREATE INDEX purges_by_due ON serac.jobs (due_at) WHERE due_at IS NOT NULL AND type = 'purge';
CREATE INDEX maintenance_by_due ON serac.jobs (by_worker, due_at) WHERE due_at IS NOT NULL AND type <> 'purge';
CREATE INDEX requests_by_due ON serac.jobs (by_worker, due_at) WHERE due_at IS NOT NULL AND requested_by IS NOT NULL;
CREATE INDEX with_hours_by_due ON serac.jobs (by_worker, due_at) WHERE due_at IS NOT NULL AND hours IS NOT NULL;
CREATE INDEX unfinished_by_table ON serac.jobs (table_id, state) WHERE due_at IS NOT NULL AND table_id IS NOT NULL;
CREATE INDEX unfinished_by_holder ON serac.jobs (limit_holder, state, by_worker)
    WHERE due_at IS NOT NULL AND limit_holder IS NOT NULL;
CREATE INDEX history_by_table ON serac.jobs (table_id, number);
DROP INDEX serac.jobs_by_table, serac.jobs_by_due;

-- The events that gave a table or a view a new metadata file.
CREATE INDEX events_by_table ON serac.events ((scope[cardinality(scope)]), id) WHERE detail ? 'version';

-- The oldest version that can be restored, and since when it was current.
CREATE TABLE serac.floors (
    table_id uuid PRIMARY KEY REFERENCES serac.tables ON DELETE CASCADE,
    version  bigint NOT NULL,
    at       timestamptz NOT NULL,
    event    bigint NOT NULL -- that version's, or the one before
);

-- The tables in which a job may have deleted files.
CREATE TABLE serac.cleanups (
    table_id uuid PRIMARY KEY REFERENCES serac.tables ON DELETE CASCADE,
    cleared  bigint NOT NULL DEFAULT 0, -- the last event whose previous metadata file has been deleted
    scanned  bigint NOT NULL DEFAULT 0, -- no event up to this one raises the floor
    needs    text[] NOT NULL DEFAULT '{}' -- while these snapshots are kept
);

CREATE FUNCTION serac.namespace_path_of(t serac.tables) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT substr(split_part(t.place, E'\x1E', 1), 38);
$$;

-- A trigger, so that it also holds when a replica of the previous release drops or renames the table.
CREATE FUNCTION serac.follow_table() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF TG_OP = 'DELETE' OR NEW.state <> 'live' THEN
        UPDATE serac.jobs SET state = 'cancelled', due_at = NULL, finished_at = now(), message = 'The table was dropped'
        WHERE table_id = OLD.id AND due_at IS NOT NULL AND type || '' <> 'purge';
    ELSIF NEW.place <> OLD.place THEN
        UPDATE serac.jobs SET namespace_path = serac.namespace_path_of(NEW), table_name = NEW.name
        WHERE table_id = OLD.id AND due_at IS NOT NULL;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER follow_table AFTER DELETE OR UPDATE OF state, place ON serac.tables
FOR EACH ROW WHEN (OLD.state = 'live' AND OLD.kind = 'table') EXECUTE FUNCTION serac.follow_table();

-- Now, or else when the hours next begin. Null hours never end, and neither do those that end as they begin.
CREATE FUNCTION serac.next_opening(hours jsonb) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN hours IS NULL OR ((here::time >= opens) = (here::time < closes)) = (opens < closes) THEN now()
                ELSE (here::date + (here::time >= opens)::int + opens) AT TIME ZONE (hours->>'time-zone') END
    FROM (VALUES (now() AT TIME ZONE (hours->>'time-zone'), (hours->>'from')::time, (hours->>'to')::time))
         day (here, opens, closes);
$$;

CREATE FUNCTION serac.queue_job(given jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    j serac.jobs := jsonb_populate_record(NULL::serac.jobs, given);
    t serac.tables;
    starts timestamptz := serac.next_opening(j.hours);
BEGIN
    SELECT * INTO t FROM serac.tables WHERE id = j.table_id FOR SHARE;
    IF t.state IS DISTINCT FROM 'live' THEN
        PERFORM serac.start_over();
    ELSIF (SELECT count(*) FROM serac.jobs WHERE table_id = t.id AND due_at IS NOT NULL) >= 20 THEN
        PERFORM serac.refuse('ConflictException', 'The table has 20 unfinished jobs: wait for one, or cancel it');
    END IF;
    INSERT INTO serac.jobs (id, type, state, warehouse_id, table_id, namespace_path, table_name, run_after, due_at, options,
                            dry_run, by_worker, requested_by, hours, limit_holder, most_running)
    VALUES (j.id, j.type, 'queued', t.warehouse_id, t.id, serac.namespace_path_of(t), t.name, starts, starts, j.options,
            j.dry_run, j.by_worker, j.requested_by, j.hours, j.limit_holder, j.most_running);
END $$;

-- Leases are given out one at a time, so that may_start counts rightly. Due jobs whose hours are over wait for the next.
CREATE FUNCTION serac.begin_leasing(for_worker boolean) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM serac.require_durability(), pg_advisory_xact_lock(1936028261, 0);
    UPDATE serac.jobs SET state = 'queued', run_after = serac.next_opening(hours), due_at = serac.next_opening(hours)
    WHERE id = ANY (ARRAY(
        SELECT id FROM serac.jobs
        WHERE by_worker = for_worker AND due_at <= now() AND hours IS NOT NULL AND serac.next_opening(hours) > now()
        FOR UPDATE SKIP LOCKED));
END $$;

CREATE FUNCTION serac.count_overdue_jobs() RETURNS bigint LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    late timestamptz := now() - interval '10 minutes';
BEGIN
    RETURN (SELECT count(*) FROM serac.jobs WHERE due_at < late AND type = 'purge')
         + (SELECT count(*) FROM serac.jobs j WHERE NOT by_worker AND due_at < late AND type <> 'purge' AND serac.may_start(j));
END $$;

-- A table has one job running in the replicas, and one in the workers.
CREATE FUNCTION serac.may_start(j serac.jobs) RETURNS boolean LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (j.most_running IS NULL OR j.most_running > (
               SELECT count(*) FROM (SELECT due_at FROM serac.jobs WHERE limit_holder = j.limit_holder AND state = 'running'
                                     AND due_at IS NOT NULL OFFSET 0) running
               WHERE due_at > now()))
       AND NOT EXISTS (SELECT FROM (SELECT * FROM serac.jobs
                                    WHERE table_id = j.table_id AND state = 'running' AND due_at IS NOT NULL OFFSET 0) own
                       WHERE due_at > now() AND by_worker = j.by_worker);
END $$;

CREATE FUNCTION serac.lease_job(seconds integer) RETURNS SETOF serac.jobs LANGUAGE plpgsql ROWS 1
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM serac.jobs WHERE NOT by_worker AND due_at <= now() AND type <> 'purge') THEN
        RETURN;
    END IF;
    PERFORM serac.begin_leasing(false);
    RETURN QUERY UPDATE serac.jobs
    SET state = 'running', attempts = attempts + 1, due_at = now() + make_interval(secs => seconds)
    -- Somebody waits for a requested job.
    WHERE id = coalesce((SELECT id FROM serac.jobs j
                         WHERE NOT by_worker AND due_at <= now() AND requested_by IS NOT NULL AND serac.may_start(j)
                         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED),
                        (SELECT id FROM serac.jobs j
                         WHERE NOT by_worker AND due_at <= now() AND type <> 'purge' AND serac.may_start(j)
                         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED))
    RETURNING *;
END $$;

-- From then on its table's locations yield to nobody.
CREATE FUNCTION serac.lease_purge(seconds integer) RETURNS SETOF serac.jobs LANGUAGE plpgsql ROWS 1
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    due record;
BEGIN
    FOR due IN SELECT id, table_id FROM serac.jobs WHERE due_at <= now() AND type = 'purge' ORDER BY due_at LOOP
        PERFORM FROM serac.tables WHERE id = due.table_id FOR UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        PERFORM serac.require_durability();
        RETURN QUERY UPDATE serac.jobs
        SET state = 'running', attempts = attempts + 1, due_at = now() + make_interval(secs => seconds)
        WHERE id = due.id AND due_at <= now() RETURNING *;
        CONTINUE WHEN NOT FOUND;
        UPDATE serac.tables SET state = 'purging', version = version + 1 WHERE id = due.table_id;
        RETURN;
    END LOOP;
END $$;

-- Saves what an attempt has to tell, unless it has lost its lease. A job is next due in `seconds`, or never if null.
CREATE FUNCTION serac.save_job(given jsonb, seconds bigint) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    j serac.jobs := jsonb_populate_record(NULL::serac.jobs, given);
BEGIN
    UPDATE serac.jobs
    SET state = j.state, due_at = now() + make_interval(secs => seconds), finished_at = CASE WHEN seconds IS NULL THEN now() END,
        run_after = CASE WHEN j.state = 'queued' THEN now() + make_interval(secs => seconds) ELSE run_after END,
        released = released + (j.state = 'queued' AND seconds = 0)::int,
        progress = j.progress, result = j.result, checkpoint = coalesce(j.checkpoint, checkpoint), message = j.message,
        deleted_files = CASE WHEN dry_run THEN 0 ELSE coalesce((j.result->>'deleted-files')::bigint, 0) END
    WHERE id = j.id AND attempts = j.attempts AND state = 'running';
    IF NOT FOUND THEN
        PERFORM serac.refuse('ConflictException', 'The job was cancelled, or its lease has passed to another');
    END IF;
END $$;

CREATE FUNCTION serac.cancel_job(cancelled uuid, why text) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE serac.jobs SET state = 'cancelled', due_at = NULL, finished_at = now(), message = why
    WHERE id = cancelled AND finished_at IS NULL;
    IF NOT FOUND THEN
        PERFORM serac.start_over();
    END IF;
END $$;

-- Raises the floor past the last version whose current snapshot is not among those kept. A restore that was decided
-- before must start over, so the table's version moves. The table is locked.
CREATE FUNCTION serac.raise_floor(raised uuid, kept jsonb, moves_version boolean) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    floor bigint := coalesce((SELECT version FROM serac.floors WHERE table_id = raised), 0);
    e record;
    is_gone boolean;
    is_first boolean;
    start bigint;
    needed text[];
    newest bigint;
BEGIN
    INSERT INTO serac.cleanups (table_id) VALUES (raised) ON CONFLICT DO NOTHING;
    -- Until now a new snapshot could lack its parent. A commit that was allowed that must start over too.
    is_first := FOUND;
    UPDATE serac.tables SET version = version + 1 WHERE id = raised AND moves_version AND is_first;
    -- Where only a branch is written, the floor stays and the versions above it grow without end.
    SELECT scanned, needs INTO start, needed FROM serac.cleanups WHERE table_id = raised AND kept ?& needs;
    FOR e IN SELECT id, (detail->>'version')::bigint AS version, at, kind, detail FROM serac.events
             WHERE scope[cardinality(scope)] = raised AND detail ? 'version' AND id > coalesce(start, 0)
             ORDER BY id DESC LOOP
        newest := coalesce(newest, e.id);
        needed := array_append(needed, e.detail->>'snapshot-id');
        needed := array_append(needed, e.detail->>'previous-snapshot-id');
        is_gone := coalesce(NOT kept ? (e.detail->>'snapshot-id'), false);
        EXIT WHEN e.version + is_gone::int <= floor;
        -- A file that is registered over a table does not know the snapshot before it.
        CONTINUE WHEN NOT is_gone AND coalesce(kept ? (e.detail->>'previous-snapshot-id'), true)
                  AND NOT (e.kind = 'table.registered' AND e.detail ? 'previous-metadata-location');
        INSERT INTO serac.floors VALUES (raised, e.version + is_gone::int, CASE WHEN is_gone THEN now() ELSE e.at END, e.id)
        ON CONFLICT (table_id) DO UPDATE SET version = excluded.version, at = excluded.at, event = excluded.event;
        UPDATE serac.tables SET version = version + 1 WHERE id = raised AND moves_version AND NOT is_first;
        RETURN;
    END LOOP;
    UPDATE serac.cleanups SET scanned = newest, needs = ARRAY(SELECT DISTINCT id FROM unnest(needed) id WHERE kept ? id)
    WHERE table_id = raised AND newest IS NOT NULL;
END $$;

-- write_tables for one table, in one transaction with its job's lease. `kept` has snapshot ids as keys, or is null.
CREATE FUNCTION serac.write_for_job(writes jsonb, job jsonb, seconds bigint, kept jsonb) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    written uuid := writes->0->>'id';
    was bigint := writes->0->>'version';
    t serac.tables;
BEGIN
    PERFORM serac.write_tables(writes);
    PERFORM serac.save_job(job, seconds);
    IF kept IS NULL THEN
        RETURN;
    END IF;
    SELECT * INTO t FROM serac.tables WHERE id = written;
    PERFORM serac.raise_floor(written, kept, t.version = was);
END $$;

-- A page of a table's versions, oldest first: those up to its floor that are not cleared, or those from its floor on.
CREATE FUNCTION serac.version_files(sought uuid, below_floor boolean, after bigint, most integer)
RETURNS TABLE (event bigint, previous_file text, file text) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    floor bigint := coalesce((SELECT version FROM serac.floors WHERE table_id = sought), 0);
    start bigint := greatest(after, (SELECT cleared - 1 + below_floor::int FROM serac.cleanups WHERE table_id = sought),
                             (SELECT f.event - 1 FROM serac.floors f WHERE table_id = sought AND NOT below_floor));
BEGIN
    RETURN QUERY
    SELECT id, CASE WHEN below_floor OR (detail->>'version')::bigint > floor THEN detail->>'previous-metadata-location' END,
           detail->>'metadata-location'
    FROM serac.events
    WHERE scope[cardinality(scope)] = sought AND detail ? 'version' AND id > start
      AND CASE WHEN below_floor THEN (detail->>'version')::bigint <= floor ELSE (detail->>'version')::bigint >= floor END
    ORDER BY id LIMIT most;
END $$;
