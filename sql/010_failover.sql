-- A primary can show a change that no standby has: one whose wait for the standbys was ended by a crash or by an
-- administrator. That change was never acknowledged, and a failover may lose it. So nothing may come to depend on it.

-- Differs after a failover, and after a restart.
CREATE FUNCTION serac.incarnation() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())::text;
$$;

-- A cancelled wait for the standbys shows only as a warning, which the daemon must get.
CREATE OR REPLACE FUNCTION serac.require_durability() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    IF current_setting('client_min_messages') = 'error' THEN
        SET LOCAL client_min_messages = warning;
    END IF;
END $$;

-- A version that a failover lost is given out again, so versions read before it prove nothing.
CREATE OR REPLACE FUNCTION serac.begin_change(change jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF change->>'incarnation' <> serac.incarnation() THEN
        PERFORM serac.start_over();
    END IF;
    PERFORM serac.require_durability(), pg_advisory_xact_lock(1936028258, hashtext(change->>'id'));
    IF change ? 'key' THEN
        INSERT INTO serac.idempotency (caller, key, fingerprint, outcome)
        VALUES (change->>'caller-id', (change->>'key')::uuid, change->>'fingerprint', change->>'outcome')
        ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN
            PERFORM serac.refuse('IdempotencyKeyUsed', 'The idempotency key already has an answer');
        END IF;
    END IF;
END $$;

-- Ends when the standbys have all that was read before it. The lock blocks nobody: it is the least that can be written.
CREATE FUNCTION serac.await_standbys(read_in text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF read_in <> serac.incarnation() THEN
        PERFORM serac.start_over();
    END IF;
    PERFORM serac.require_durability();
    PERFORM FROM serac.server WHERE is_only_row FOR KEY SHARE;
END $$;

-- Copies of one commit share an id, but each wrote its own files, so the events tell which of them landed.
CREATE FUNCTION serac.confirm_own_change(change jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT serac.confirm_change((change->>'id')::uuid) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM serac.events
                   WHERE change_id = (change->>'id')::uuid AND detail = change->'events'->0->'detail');
END $$;

-- set_grant, provided that a table still has the name by which it was found. Its version would move with each commit.
CREATE FUNCTION serac.set_grant_by_name(principal text, role_name text, object uuid, granted text, holds boolean,
                                        issuers text[], found_in uuid, found_as text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target serac.tables;
BEGIN
    IF found_as IS NOT NULL THEN
        PERFORM FROM serac.server WHERE is_only_row FOR NO KEY UPDATE;
        SELECT * INTO target FROM serac.tables WHERE id = object FOR SHARE;
        IF NOT FOUND OR target.state <> 'live' OR target.namespace_id <> found_in OR target.name <> found_as THEN
            PERFORM serac.start_over();
        END IF;
    END IF;
    PERFORM serac.set_grant(principal, role_name, object, granted, holds, issuers);
END $$;
