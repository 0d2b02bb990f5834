-- A scan plan is its request, from which any replica works out any page. A plan that a crash loses costs its client a
-- retry, so these changes do not wait for the disk.
CREATE TABLE serac.plans (
    id uuid PRIMARY KEY,
    table_id uuid NOT NULL,
    caller text NOT NULL,
    request text, -- null once it is cancelled
    expires_at timestamptz NOT NULL
);
CREATE INDEX plans_by_expiry ON serac.plans (expires_at);
CREATE INDEX large_plans_by_caller ON serac.plans (caller, expires_at) WHERE octet_length(request) > 8192;

CREATE FUNCTION serac.keep_plan(plan uuid, planned uuid, maker text, asked text, seconds integer)
RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    -- So that no reader can fill the database.
    IF octet_length(asked) > 8192 THEN
        DELETE FROM serac.plans WHERE id = ANY (ARRAY(
            SELECT id FROM serac.plans WHERE caller = maker AND octet_length(request) > 8192
            ORDER BY expires_at DESC OFFSET 99 FOR UPDATE SKIP LOCKED));
    END IF;
    INSERT INTO serac.plans VALUES (plan, planned, maker, asked, now() + make_interval(secs => seconds))
    ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION serac.find_plan(plan uuid, planned uuid, maker text) RETURNS SETOF text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT request FROM (SELECT * FROM serac.plans WHERE id = plan OFFSET 0) found
                 WHERE table_id = planned AND caller = maker AND expires_at > now();
END $$;

CREATE FUNCTION serac.cancel_plan(plan uuid, planned uuid, maker text) RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    UPDATE serac.plans SET request = NULL WHERE id = plan AND table_id = planned AND caller = maker;
    RETURN FOUND;
END $$;

CREATE FUNCTION serac.tidy_plans() RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM serac.plans WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM serac.plans WHERE expires_at < now() ORDER BY expires_at LIMIT 5000 FOR UPDATE SKIP LOCKED));
    RETURN FOUND;
END $$;
