"""The checks can fail: each of these defects, built into a scratch copy of Serac, is caught."""

import pytest

from histories.audit import describe
from histories.cluster import Cluster
from histories.faults import FAULTS
from histories.mutants import FIRST_MUTANTS, FURTHER_MUTANTS
from histories.rounds import Round, Tally
from support import ROOT, scaled

MOST_ROUNDS = 50


def test_the_long_forms_defects_still_fit_the_source():
    for mutant in FURTHER_MUTANTS:
        assert mutant.defective_text() != (ROOT / mutant.file).read_text(), mutant.name


@pytest.mark.parametrize("mutant", FIRST_MUTANTS + scaled([], FURTHER_MUTANTS), ids=lambda mutant: mutant.name)
def test_a_defect_is_caught(services, tmp_path, monkeypatch, mutant):
    monkeypatch.setenv("SERAC_BIN", str(mutant.build(tmp_path / "copy")))
    faults = [fault for fault in FAULTS if fault.name in mutant.faults]
    tally, caught = Tally(), {}
    with Cluster(services, tmp_path) as cluster:
        for number in range(MOST_ROUNDS):
            caught |= Round(cluster, number, commits=150, faults=faults, tends=mutant.needs_jobs).play(tally)
            if mutant.caught_by <= caught.keys():
                break
    assert mutant.caught_by <= caught.keys(), describe(caught)
    print(f"Caught within {tally.commits} commits by {', '.join(caught)}")
