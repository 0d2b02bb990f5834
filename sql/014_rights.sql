-- The grants that some subjects hold, packed and sorted for the daemon. When one subject has most of the grants, the
-- planner would otherwise read them all for every other.
CREATE FUNCTION serac.packed_grants(subjects text[]) RETURNS text LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (SELECT string_agg(object_id || left(privilege, 1), '' ORDER BY object_id, privilege)
            FROM unnest(subjects) holder,
                 LATERAL (SELECT object_id, privilege FROM serac.grants
                          WHERE subject = holder AND orphaned_at IS NULL OFFSET 0) all_held);
END $$;
