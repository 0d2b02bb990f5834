"""Generated sequences of requests get the same answers from Serac and from Apache Iceberg's Java library."""

import os
import re
from concurrent.futures import ProcessPoolExecutor

import pytest

from oracle.judgement import RULE_NAMES
from oracle.schemas import ALL_TYPES, TRANSFORMS
from oracle.sequences import MOST_FINDINGS, Tally, run_apart, run_damaged_files, run_sequences
from oracle.server import Server
from oracle.sides import Driver, Program
from oracle.writers import sample_files
from support import LONG, ROOT, scaled

FIRST_SEED = int(os.environ.get("SERAC_SEED", "0"))
WORKERS = 3
SEQUENCES = scaled(1200, 100_000)
SEQUENCES_OVER_HTTP = scaled(60, 1000)

needs_known_reach = pytest.mark.skipif(FIRST_SEED != 0 and not LONG, reason="so few other seeds may miss a rare case")
pytestmark = pytest.mark.timeout(scaled(900, 7200))


def rows_of(source):
    return re.findall(r'\{"([a-z-]+)",\s+FOR_', (ROOT / "src/iceberg" / source).read_text())


ACTIONS = rows_of("commit.c")
REQUIREMENTS = rows_of("requirement.c") + [
    f"assert-{field}"
    for field in re.findall(r'ID_REQUIREMENT\("(\S+)"', (ROOT / "src/iceberg/requirement.c").read_text())
]
REQUESTS = [
    *("create table", "stage table", "register table", "commit table v1", "commit table v2", "commit table v3"),
    *("create view", "commit view v1"),
]
TYPES_AND_TRANSFORMS = sorted(
    {re.match(r"\w+", name)[0] for name in (*ALL_TYPES, *TRANSFORMS, "struct", "list", "map")}
)


def report(tally):
    print(", ".join(f"{count:,} {name}" for name, count in tally.totals.most_common()))
    print(f"{'':36}{'sent':>10}{'accepted':>10}{'refused':>10}")
    for name in (*REQUESTS, "register view", *ACTIONS, *REQUIREMENTS):
        print(f"{name:36}{tally.sent[name]:10,}{tally.accepted[name]:10,}{tally.refused[name]:10,}")
    print("accepted:", ", ".join(f"{name} {tally.accepted[name]:,}" for name in TYPES_AND_TRANSFORMS))
    print("rules:", ", ".join(f"{name} {count:,}" for name, count in tally.rules.most_common()))


@pytest.fixture(scope="module")
def java(java_command):
    with Program(java_command) as program:
        yield program


@pytest.fixture(scope="module")
def tally(driver_command, java_command, java):
    seeds = range(FIRST_SEED, FIRST_SEED + SEQUENCES)
    if not LONG:
        with Driver(driver_command) as driver:
            return run_sequences(seeds, driver, java)
    with ProcessPoolExecutor(WORKERS) as pool:
        shares = [pool.submit(run_apart, seeds[n::WORKERS], driver_command, java_command) for n in range(WORKERS)]
        return sum((share.result() for share in shares), Tally())


@pytest.fixture(scope="module")
def files_tally(driver_command, java):
    with Driver(driver_command) as driver:
        return run_damaged_files(sample_files("s3://lake/t", 1_700_000_000_000), scaled(4, 1), driver, java)


def test_every_difference_from_java_has_a_rule(tally):
    report(tally)
    assert not tally.findings, "\n\n".join(tally.findings)


@needs_known_reach
def test_the_sequences_reach_everything(tally):
    assert (len(ACTIONS), len(REQUIREMENTS)) == (25, 9)
    both_ways = {*REQUESTS, *ACTIONS, *REQUIREMENTS}
    assert (both_ways | set(TYPES_AND_TRANSFORMS)) - set(tally.accepted) == set()
    assert both_ways - set(tally.refused) == set()


def test_damaged_files_get_the_same_verdicts(files_tally):
    print(dict(files_tally.totals))
    assert not files_tally.findings, "\n\n".join(files_tally.findings[:MOST_FINDINGS])


@needs_known_reach
def test_every_rule_is_needed(tally, files_tally):
    assert {*tally.rules, *files_tally.rules} == RULE_NAMES


def test_the_manual_lists_every_rule():
    section = (ROOT / "docs/format.md").read_text().split("## Differences from the Java library")[1].split("\n## ")[0]
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]
    assert sorted(row[0].strip("|` ") for row in rows) == sorted(RULE_NAMES)
    assert all(len(row) == 5 and row[4].strip("| ") for row in rows), "Each needs its case, both outcomes and a reason"


def test_the_server_agrees_with_the_driver_and_with_java(namespace, driver_command, java):
    with Driver(driver_command) as driver:
        tally = run_sequences(range(FIRST_SEED, FIRST_SEED + SEQUENCES_OVER_HTTP), Server(namespace, driver), java)
    report(tally)
    assert not tally.findings, "\n\n".join(tally.findings)
