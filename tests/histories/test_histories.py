"""Clients work through every kind of fault, and no promise is broken."""

import itertools
import os

import pytest

from histories.audit import describe
from histories.faults import FAULTS
from histories.rounds import Round, Tally
from support import Postgres, scaled, wait_until

COMMITS = int(os.environ.get("SERAC_COMMITS", scaled(800, 100_000)))
COMMITS_IN_A_ROUND = min(COMMITS, 4000)

# Or the invariants of tended tables would hold for want of anything to break them.
MUST_HAPPEN = [
    *("append", "delete", "roll back", "restore", "rename", "undrop", "rewritten manifests"),
    *("files deleted by expire-snapshots", "files deleted by remove-orphan-files"),
    "jobs taken over from killed replicas",
]


def purges_end(cluster):
    """Without waiting out the leases of killed replicas, or the pauses after failures."""
    Postgres.query(cluster.database_url, "UPDATE serac.jobs SET due_at = now() WHERE due_at > now()")
    states = dict(
        Postgres.query(
            cluster.database_url, "SELECT state, count(*) FROM serac.jobs WHERE type = 'purge' GROUP BY state"
        )
    )
    assert "failed" not in states
    return states.keys() <= {"succeeded", "cancelled"}


@pytest.mark.timeout(7200)
def test_no_fault_breaks_a_promise(cluster):
    tally = Tally()
    for number in itertools.count():
        violations = Round(cluster, number, commits=COMMITS_IN_A_ROUND, faults=FAULTS, tends=True).play(tally)
        assert not violations, f"In round {number}: {describe(violations)}"
        print(f"Round {number}: {tally.commits} commits so far", flush=True)
        if tally.commits >= COMMITS and tally.faults.total() >= COMMITS / 100:
            if not (untried := [deed for deed in MUST_HAPPEN if not tally.tending[deed]]):
                break
            print(f"Yet to happen: {untried}")
            assert tally.commits < 10 * COMMITS, f"These never happened: {untried}"
    wait_until(lambda: purges_end(cluster), "the purges to end", timeout=300, interval=1)
    print(tally)
