"""A sequence is a create or a register, tried until it succeeds, and then commits. Its seed is its number."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, product

from oracle.dice import EDITS, STRANGERS, Dice, damaged, edited, paths
from oracle.judgement import Unexplained, judge
from oracle.sides import Driver, Program, Step, now_ms
from oracle.tables import TableCommit
from oracle.views import ViewCommit
from oracle.writers import foreign_file

STARTS = {"table": {"create": 6, "stage": 3, "register": 2}, "view": {"create": 9, "register": 2}}
BUILDERS = {"table": TableCommit, "view": ViewCommit}
DAMAGE_ODDS = 0.1
MOST_FINDINGS = 20

NAMED = re.compile(r'"(action|type|transform)":"([a-z_-]+)')
BLAMED_UPDATE = re.compile(r"updates\[\d+\] \(([a-z-]+)\)")
FAILED_REQUIREMENTS = {
    "table already exists": "assert-create",
    "UUID": "assert-table-uuid",
    "view UUID": "assert-view-uuid",
    "branch": "assert-ref-snapshot-id",
    "tag": "assert-ref-snapshot-id",
    "last assigned field id": "assert-last-assigned-field-id",
    "current schema": "assert-current-schema-id",
    "last assigned partition id": "assert-last-assigned-partition-id",
    "default partition spec": "assert-default-spec-id",
    "default sort order": "assert-default-sort-order-id",
}


def blamed(message):
    """The action or requirement that Serac names in a refusal, if any."""
    if found := BLAMED_UPDATE.match(message):
        return found[1]
    return next((v for k, v in FAILED_REQUIREMENTS.items() if message.startswith(f"Requirement failed: {k}")), None)


@dataclass
class Tally:
    totals: Counter = field(default_factory=Counter)
    sent: Counter = field(default_factory=Counter)  # by kind of request, action, requirement, type and transform
    accepted: Counter = field(default_factory=Counter)
    refused: Counter = field(default_factory=Counter)  # an action or requirement only if the refusal names it
    rules: Counter = field(default_factory=Counter)
    findings: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def note(self, step, outcome):
        named = NAMED.findall(step.text)
        version = f" v{step.base['format-version']}" if step.base else ""
        request = f"{step.verb} {step.kind}{version}"
        names = [request, *(name for _, name in named)]
        self.sent.update(names)
        if outcome.accepted:
            self.accepted.update(names)
        else:
            self.refused.update((request, blamed(outcome.text)))
        self.totals.update(["requests", outcome.verdict] + ["updates" for key, _ in named if key == "action"])


def next_step(dice, kind, location, base, base_file, java_base):
    started_ms = now_ms()
    verb = "commit" if base else dice.weighted(STARTS[kind])
    builder = BUILDERS[kind](dice, base, location, started_ms)
    if verb == "register":
        request = foreign_file(dice, kind, location, started_ms)
    else:
        request = getattr(builder, "request" if base else f"{verb}_request")()
        if dice.odds(DAMAGE_ODDS):
            request = damaged(dice, request)
    if verb == "create":
        request["name"] = "t"
    return Step(verb, kind, request, base, base_file, java_base, started_ms)


def run_sequence(seed, serac, java, tally):
    dice = Dice(seed)
    kind = "view" if dice.odds(0.2) else "table"
    location = serac.begin(kind)
    commits = dice.usually(dice.randint(2, 6), 30, odds=0.01)
    base, base_file, java_base = {}, "", {}
    tally.totals["sequences"] += 1
    while commits:
        step = next_step(dice, kind, location, base, base_file, java_base)
        commits -= bool(base)
        outcome = serac.perform(step)
        file = serac.next_file() if outcome.verdict == "written" else base_file
        tally.note(step, outcome)
        rules, java_base = judge(step, outcome, file, java)
        tally.rules.update(rules)
        base, base_file = outcome.result(step), file


def run_sequences(seeds, serac, java):
    tally = Tally()
    for seed in seeds:
        try:
            run_sequence(seed, serac, java, tally)
        except Unexplained as finding:
            tally.findings.append(f"Sequence {seed}: {finding}")
            if len(tally.findings) == MOST_FINDINGS:
                break
    return tally


def run_apart(seeds, driver_command, java_command):
    with Driver(driver_command) as driver, Program(java_command) as java:
        return run_sequences(seeds, driver, java)


def run_damaged_files(files, every, serac, java):
    """Registers each file with each of its values damaged in each way, or only `every` so many of those."""
    tally = Tally()
    for kind, file in files:
        for path, edit in islice(product(paths(file), EDITS + STRANGERS), 0, None, every):
            step = Step("register", kind, edited(file, path, edit))
            outcome = serac.perform(step)
            tally.note(step, outcome)
            try:
                tally.rules.update(judge(step, outcome, "theirs", java)[0])
            except Unexplained as finding:
                tally.findings.append(f"{edit!r} at {path}: {finding}")
    return tally
