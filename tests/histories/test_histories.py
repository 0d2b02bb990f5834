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


def purges_end(cluster):
    """Without waiting out the leases of killed replicas, or the pauses after failures."""
    Postgres.query(cluster.database_url, "UPDATE serac.jobs SET due_at = now() WHERE due_at > now()")
    states = dict(Postgres.query(cluster.database_url, "SELECT state, count(*) FROM serac.jobs GROUP BY state"))
    assert "failed" not in states
    return states.keys() <= {"succeeded", "cancelled"}


@pytest.mark.timeout(7200)
def test_no_fault_breaks_a_promise(cluster):
    tally = Tally()
    for number in itertools.count():
        violations = Round(cluster, number, commits=COMMITS_IN_A_ROUND, faults=FAULTS).play(tally)
        assert not violations, f"In round {number}: {describe(violations)}"
        print(f"Round {number}: {tally.commits} commits so far", flush=True)
        if tally.commits >= COMMITS and tally.faults.total() >= COMMITS / 100:
            break
    wait_until(lambda: purges_end(cluster), "the purges to end", timeout=300, interval=1)
    print(tally)
