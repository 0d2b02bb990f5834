-- Jobs that a worker leases through the management API.

ALTER TABLE serac.jobs
    ADD worker_id text, -- the principal that made the latest attempt
    ADD worker    text, -- as it named itself
    ADD leased_at timestamptz;

CREATE FUNCTION serac.job_message(j serac.jobs) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN NOT j.by_worker OR j.due_at IS NULL OR j.due_at > now() THEN j.message
                WHEN j.state = 'running' THEN 'Waiting for a worker: the last one stopped answering'
                ELSE concat_ws('. The last attempt ended with: ', 'Waiting for a worker', j.message) END;
$$;

CREATE FUNCTION serac.count_jobs_without_worker() RETURNS bigint LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT FROM serac.jobs WHERE by_worker AND due_at > now() AND type <> 'purge' AND state || '' = 'running') THEN
        RETURN 0;
    END IF;
    RETURN (SELECT count(*) FROM serac.jobs WHERE by_worker AND due_at < now() - interval '10 minutes' AND type <> 'purge');
END $$;

-- `subjects` is null for a caller who may write everywhere. A table that shares its location could name the other
-- table's manifests, so only they get its plan.
CREATE FUNCTION serac.may_work_on(sought uuid, subjects text[]) RETURNS boolean LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN subjects IS NULL OR EXISTS (
        SELECT FROM (SELECT * FROM serac.tables WHERE id = sought OFFSET 0) t,
                    LATERAL (SELECT * FROM serac.namespaces WHERE id = t.namespace_id OFFSET 0) n
        WHERE NOT t.shared AND (subjects[1] = ANY (n.owners || t.owner) OR EXISTS (
            SELECT FROM unnest(t.warehouse_id || n.lineage || t.id) above,
                 LATERAL (SELECT FROM serac.grants WHERE object_id = above AND subject = ANY (subjects)
                          AND privilege IN ('write', 'manage') LIMIT 1) g)));
END $$;

CREATE FUNCTION serac.lease_to_worker(seconds integer, principal text, name text, subjects text[])
RETURNS SETOF serac.jobs LANGUAGE plpgsql ROWS 1
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    -- Anyone may ask, but only those with work to do take the lock.
    IF NOT EXISTS (SELECT FROM serac.jobs WHERE by_worker AND due_at <= now() AND type <> 'purge'
                   AND serac.may_work_on(table_id, subjects)) THEN
        RETURN;
    END IF;
    PERFORM serac.begin_leasing(true);
    RETURN QUERY UPDATE serac.jobs
    SET state = 'running', attempts = attempts + 1, due_at = now() + make_interval(secs => seconds),
        worker_id = principal, worker = name, leased_at = now(), progress = NULL, checkpoint = NULL, message = NULL
    WHERE id = coalesce((SELECT id FROM serac.jobs j
                         WHERE by_worker AND due_at <= now() AND requested_by IS NOT NULL
                           AND serac.may_work_on(table_id, subjects) AND serac.may_start(j)
                         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED),
                        (SELECT id FROM serac.jobs j
                         WHERE by_worker AND due_at <= now() AND type <> 'purge'
                           AND serac.may_work_on(table_id, subjects) AND serac.may_start(j)
                         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED))
    RETURNING *;
END $$;

-- Follows write_tables, which has locked the tables. A write that names a lease needs it, and one that rewinds its table
-- ends it: the worker has read what is no longer so.
CREATE FUNCTION serac.fence_workers(writes jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    w record;
    j serac.jobs;
BEGIN
    FOR w IN SELECT * FROM jsonb_to_recordset(writes) AS (id uuid, rewinds boolean, job uuid, attempt integer,
                                                          strands_branch boolean) LOOP
        IF w.job IS NOT NULL THEN
            SELECT * INTO j FROM serac.jobs WHERE id = w.job FOR SHARE;
            IF (j.table_id, j.by_worker, j.state, j.attempts) IS DISTINCT FROM (w.id, true, 'running', w.attempt) THEN
                PERFORM serac.refuse('CommitFailedException', 'The compaction that made this snapshot has no lease on the table');
            ELSIF w.strands_branch AND j.requested_by IS NULL THEN
                PERFORM serac.refuse('CommitFailedException',
                                     'A new snapshot would keep main from being fast-forwarded to a branch');
            END IF;
        END IF;
        CONTINUE WHEN w.rewinds IS NULL;
        -- Queued jobs are locked too, or one could be leased now and still read the old version.
        FOR j IN SELECT * FROM serac.jobs WHERE table_id = w.id AND due_at IS NOT NULL FOR UPDATE LOOP
            CONTINUE WHEN NOT j.by_worker OR j.state <> 'running';
            UPDATE serac.jobs SET state = 'queued', run_after = now(), due_at = now(), released = released + 1,
                                  message = 'The table was restored, rolled back or redefined'
            WHERE id = j.id;
        END LOOP;
    END LOOP;
END $$;
