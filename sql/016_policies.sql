-- Policies, and when each table is next looked at under them. As with health, commits touch none of this: replicas
-- follow the events.

CREATE TABLE serac.policies (
    object_id    uuid GENERATED ALWAYS AS (coalesce(table_id, namespace_id, warehouse_id)) STORED PRIMARY KEY,
    warehouse_id uuid UNIQUE REFERENCES serac.warehouses ON DELETE CASCADE, -- one of these three is set
    namespace_id uuid UNIQUE REFERENCES serac.namespaces ON DELETE CASCADE,
    table_id     uuid UNIQUE REFERENCES serac.tables ON DELETE CASCADE,
    body         jsonb NOT NULL
);

CREATE INDEX queued_by_namespace ON serac.jobs (warehouse_id, namespace_path COLLATE "C")
    WHERE state = 'queued' AND limit_holder IS NOT NULL AND namespace_path IS NOT NULL;

CREATE TABLE serac.reviews (
    table_id   uuid NOT NULL,
    type       text NOT NULL, -- of job
    due_at     timestamptz, -- null until the table changes
    not_before timestamptz NOT NULL,
    changed    boolean NOT NULL DEFAULT true, -- since it was last leased
    hurried    boolean NOT NULL DEFAULT false, -- its policy has
    retry_at   timestamptz, -- after a job that failed
    PRIMARY KEY (table_id, type)
);
CREATE INDEX reviews_by_due ON serac.reviews (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX reviews_at_rest ON serac.reviews (not_before) WHERE due_at IS NULL;

-- Namespaces whose tables are being gone through, after a change of policy.
CREATE TABLE serac.review_sweeps (
    namespace_id uuid PRIMARY KEY,
    after        text COLLATE "C" NOT NULL DEFAULT ''
);

CREATE TABLE serac.review_feed (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    followed    bigint NOT NULL DEFAULT 0 -- a position in the feed; its lock orders all who mark reviews
);
INSERT INTO serac.review_feed DEFAULT VALUES;

-- Outermost first.
CREATE FUNCTION serac.policies_over(scope uuid[]) RETURNS TABLE (level bigint, body jsonb) LANGUAGE plpgsql STABLE ROWS 2
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT array_position(scope, object_id)::bigint, p.body FROM serac.policies p WHERE object_id = ANY (scope)
                 ORDER BY 1;
END $$;

-- Those that are enabled.
CREATE FUNCTION serac.job_types_over(scope uuid[]) RETURNS SETOF text LANGUAGE sql STABLE ROWS 4 AS $$
    SELECT key FROM serac.policies_over(scope), jsonb_each(body - '{hours,max-concurrent-jobs}'::text[]) GROUP BY key
    HAVING (array_agg(value->'enabled' ORDER BY level DESC) FILTER (WHERE value ? 'enabled'))[1] IS DISTINCT FROM 'false';
$$;

-- `at_once` is for a new policy, whose interval may be shorter.
CREATE FUNCTION serac.mark_reviews(ids uuid[], types text[], at_once boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO serac.reviews AS r (table_id, type, due_at, not_before)
    SELECT DISTINCT id, type, now(), now() FROM unnest(ids, types) marked (id, type)
    ON CONFLICT (table_id, type) DO UPDATE
    SET changed = true, hurried = r.hurried OR at_once,
        due_at = CASE WHEN at_once THEN now() ELSE least(r.due_at, greatest(now(), r.not_before)) END
    WHERE at_once OR NOT r.changed;
END $$;

-- A null body removes the policy. Jobs that the old one queued and that have not begun are decided again.
CREATE FUNCTION serac.set_policy(scope uuid[], is_table boolean, new_body jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    object uuid := scope[cardinality(scope)];
    zone text := new_body->'hours'->>'time-zone';
    first_path text COLLATE "C" := '';
    end_path text COLLATE "C" := repeat(U&'\+10FFFF', 129); -- beyond any name
    waiting uuid[];
BEGIN
    IF zone <> 'UTC' AND NOT EXISTS (SELECT FROM pg_timezone_names WHERE lower(name) = lower(zone)) THEN
        PERFORM serac.refuse('BadRequestException', format('Unknown time-zone %L: give a name such as Europe/Paris', zone));
    END IF;
    IF is_table THEN
        PERFORM FROM serac.tables WHERE id = object FOR KEY SHARE;
    ELSIF cardinality(scope) > 1 THEN
        SELECT path, path || ' ' INTO first_path, end_path FROM serac.namespaces WHERE id = object FOR KEY SHARE;
    ELSE
        PERFORM FROM serac.warehouses WHERE id = object FOR KEY SHARE;
    END IF;
    IF NOT FOUND THEN
        PERFORM serac.start_over();
    END IF;

    -- Nobody follows the feed while there is no policy.
    UPDATE serac.review_feed
    SET followed = CASE WHEN EXISTS (SELECT FROM serac.policies) THEN followed ELSE (SELECT head FROM serac.feed) END;
    IF new_body IS NULL THEN
        DELETE FROM serac.policies WHERE object_id = object;
    ELSE
        INSERT INTO serac.policies AS p (warehouse_id, namespace_id, table_id, body)
        VALUES (CASE WHEN cardinality(scope) = 1 THEN object END,
                CASE WHEN cardinality(scope) > 1 AND NOT is_table THEN object END, CASE WHEN is_table THEN object END, new_body)
        ON CONFLICT (object_id) DO UPDATE SET body = new_body WHERE p.body <> new_body;
    END IF;
    PERFORM serac.unchanged_unless(FOUND);

    IF is_table THEN
        PERFORM serac.mark_reviews(array_agg(object), array_agg(type), true) FROM serac.job_types_over(scope) type;
        waiting := ARRAY(SELECT id FROM serac.jobs WHERE table_id = object AND due_at IS NOT NULL);
    ELSE
        INSERT INTO serac.review_sweeps (namespace_id)
        SELECT id FROM serac.namespaces WHERE warehouse_id = scope[1] AND path >= first_path AND path < end_path
        ON CONFLICT (namespace_id) DO UPDATE SET after = '';
        waiting := ARRAY(SELECT id FROM serac.jobs
                         WHERE state = 'queued' AND limit_holder IS NOT NULL AND warehouse_id = scope[1]
                           AND namespace_path COLLATE "C" >= first_path AND namespace_path COLLATE "C" < end_path);
    END IF;
    -- One that is locked is being leased or dropped, and a job reads its policy again when it begins.
    UPDATE serac.jobs SET state = 'cancelled', due_at = NULL, finished_at = now(), message = 'Its policy was changed'
    WHERE id = ANY (ARRAY(SELECT id FROM serac.jobs
                          WHERE id = ANY (waiting) AND state || '' = 'queued' AND requested_by IS NULL AND type <> 'purge'
                            AND checkpoint IS NULL
                          FOR UPDATE SKIP LOCKED));
END $$;

-- Marks the tables of some namespaces that await a sweep, and says whether it found any.
CREATE FUNCTION serac.sweep_for_reviews() RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    sweep serac.review_sweeps;
    room integer := 2000;
    ids uuid[];
    last_name text;
BEGIN
    FOR sweep IN SELECT * FROM serac.review_sweeps ORDER BY namespace_id LIMIT 200 LOOP
        SELECT array_agg(id), max(name) INTO ids, last_name
        FROM (SELECT id, name FROM serac.tables
              WHERE namespace_id = sweep.namespace_id AND name > sweep.after AND state = 'live' AND kind = 'table'
              ORDER BY name LIMIT room) batch;
        PERFORM serac.mark_reviews(array_agg(marked), array_agg(type), true)
        FROM (SELECT * FROM serac.namespaces WHERE id = sweep.namespace_id) n, unnest(ids) marked,
             serac.job_types_over(n.warehouse_id || n.lineage || marked) type;
        room := room - coalesce(cardinality(ids), 0);
        IF room = 0 THEN
            UPDATE serac.review_sweeps SET after = last_name WHERE namespace_id = sweep.namespace_id;
            EXIT;
        END IF;
        DELETE FROM serac.review_sweeps WHERE namespace_id = sweep.namespace_id;
    END LOOP;
    RETURN FOUND;
END $$;

-- Marks the tables of a batch of events, and says whether there may be more. With nothing to do, it writes nothing.
CREATE FUNCTION serac.follow_policies() RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    feed serac.feed;
    start bigint;
    through bigint;
BEGIN
    SET LOCAL synchronous_commit = off;
    SELECT * INTO feed FROM serac.feed;
    SELECT followed INTO start FROM serac.review_feed
    WHERE followed < feed.head OR EXISTS (SELECT FROM serac.review_sweeps) FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    ELSIF start < feed.pruned THEN
        INSERT INTO serac.review_sweeps (namespace_id) SELECT id FROM serac.namespaces
        ON CONFLICT (namespace_id) DO UPDATE SET after = '';
        start := feed.pruned;
    END IF;

    through := greatest(start, least(feed.head, start + 5000));
    PERFORM serac.mark_reviews(array_agg(scope[cardinality(scope)]), array_agg(type), false)
    FROM (SELECT DISTINCT scope FROM serac.events
          WHERE position > start AND position <= through AND starts_with(kind, 'table.') AND cardinality(scope) > 2) changed,
         serac.job_types_over(scope) type;
    UPDATE serac.review_feed SET followed = through;
    DELETE FROM serac.reviews WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM serac.reviews WHERE due_at IS NULL AND not_before < now() - interval '1 hour'
        ORDER BY not_before LIMIT 1000 FOR UPDATE SKIP LOCKED));
    RETURN serac.sweep_for_reviews() OR through < feed.head;
END $$;

CREATE FUNCTION serac.lease_review(seconds integer) RETURNS SETOF serac.reviews LANGUAGE plpgsql ROWS 1
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    RETURN QUERY UPDATE serac.reviews
    SET due_at = now() + make_interval(secs => seconds), not_before = now() + make_interval(secs => seconds),
        changed = false, hurried = false, retry_at = NULL
    WHERE (table_id, type) = (SELECT table_id, type FROM serac.reviews WHERE due_at <= now() ORDER BY due_at LIMIT 1
                              FOR UPDATE SKIP LOCKED)
    RETURNING *;
END $$;

-- Ends a lease. The next review comes no sooner than `rest_seconds`: after a change, or at `wake_at` if that is not null.
CREATE FUNCTION serac.release_review(released uuid, of_type text, rest_seconds bigint, wake_at timestamptz) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    rested timestamptz := now() + make_interval(secs => rest_seconds);
BEGIN
    SET LOCAL synchronous_commit = off;
    UPDATE serac.reviews
    SET not_before = rested,
        due_at = CASE WHEN hurried THEN now() WHEN changed THEN rested
                      WHEN coalesce(wake_at, retry_at) IS NOT NULL THEN greatest(least(wake_at, retry_at), rested) END
    WHERE table_id = released AND type = of_type;
END $$;

CREATE FUNCTION serac.postpone_reviews(neighbour uuid, seconds bigint) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    warehouse uuid := (SELECT warehouse_id FROM serac.tables WHERE id = neighbour);
BEGIN
    UPDATE serac.reviews SET due_at = now() + make_interval(secs => seconds) WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM serac.reviews r
        WHERE due_at <= now() AND (SELECT warehouse_id FROM serac.tables WHERE id = r.table_id) = warehouse
        FOR UPDATE SKIP LOCKED));
END $$;

-- The table may never change again, and still needs the job.
CREATE FUNCTION serac.review_after_failure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO serac.reviews AS r (table_id, type, due_at, not_before, changed, retry_at)
    VALUES (NEW.table_id, NEW.type, now() + interval '1 day', now(), false, now() + interval '1 day')
    ON CONFLICT (table_id, type) DO UPDATE SET due_at = least(r.due_at, excluded.due_at), retry_at = excluded.retry_at;
    RETURN NULL;
END $$;
CREATE TRIGGER review_after_failure AFTER UPDATE OF state ON serac.jobs FOR EACH ROW
WHEN (NEW.state = 'failed' AND NEW.limit_holder IS NOT NULL AND NEW.table_id IS NOT NULL)
EXECUTE FUNCTION serac.review_after_failure();

-- For how many seconds a policy should not queue this job: 0, or while others wait, or until its interval is over
-- and its hours begin.
CREATE FUNCTION serac.queueing_delay(given jsonb, every_seconds bigint) RETURNS bigint LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    j serac.jobs := jsonb_populate_record(NULL::serac.jobs, given);
    rested timestamptz;
BEGIN
    IF EXISTS (SELECT FROM (SELECT * FROM serac.jobs WHERE table_id = j.table_id AND due_at IS NOT NULL OFFSET 0) own
               WHERE type = j.type AND NOT dry_run) THEN
        RETURN 1;
    ELSIF EXISTS (SELECT FROM serac.jobs WHERE limit_holder = j.limit_holder AND state = 'queued'
                  AND by_worker = j.by_worker AND due_at IS NOT NULL OFFSET 1000) THEN
        RETURN 300 + 3300 * random();
    END IF;
    SELECT created_at + make_interval(secs => every_seconds) INTO rested
    FROM (SELECT * FROM serac.jobs WHERE table_id = j.table_id ORDER BY number DESC LIMIT 1000) recent
    WHERE type = j.type AND state = 'succeeded' AND requested_by IS NULL LIMIT 1;
    RETURN ceil(extract(epoch FROM greatest(rested, serac.next_opening(j.hours)) - now()));
END $$;
