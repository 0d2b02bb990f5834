"""Holds Serac's answer to one step against Java's. Both start from the file that Serac wrote last."""

from dataclasses import dataclass, replace

from oracle import outcome_rules, request_rules
from oracle.dice import clone
from oracle.differences import differences, in_order, unequal_values
from oracle.rule_set import holds
from oracle.sides import Outcome, Step, text_of

RULE_NAMES = {
    name
    for rules in (request_rules.REWRITES, outcome_rules.VERDICTS, outcome_rules.FIELDS, outcome_rules.SPELLINGS)
    for name, _ in rules
}


class Unexplained(Exception):
    pass


@dataclass
class Case:
    step: Step
    serac: Outcome
    java: Outcome
    result: dict  # Serac's metadata after the step, as Java would write it
    request: dict  # what Java was given
    rewritten_by: tuple = ()

    @property
    def base(self):
        return self.step.base

    def updates(self, *actions):
        return [u for u in self.request.get("updates", ()) if not actions or u["action"].lower() in actions]


def explain(rules, case, found):
    """The names of the rules that explain these differences, and the differences that none does."""
    names, left = set(), []
    for difference in found:
        if name := next((name for name, rule in rules if holds(rule, case, difference)), None):
            names.add(name)
        else:
            left.append(difference)
    return names, left


def compare(case):
    if case.serac.status != case.java.status:
        name = next((name for name, rule in outcome_rules.VERDICTS if holds(rule, case)), None)
        return ({name}, []) if name else (set(), ["the verdict"])
    if not case.serac.accepted or case.serac.verdict == case.java.verdict == "unchanged":
        return set(), []
    theirs = case.java.metadata if case.java.verdict == "written" else case.step.java_base
    return explain(outcome_rules.FIELDS, case, differences(case.step, in_order(theirs), in_order(case.result)))


def rewritten(case):
    """The case with the request that Serac takes this one to mean."""
    case = replace(case, request=clone(case.request))
    for name, rule in request_rules.REWRITES:
        before = text_of(case.request)
        holds(rule, case)
        if text_of(case.request) != before and name not in case.rewritten_by:
            case.rewritten_by += (name,)
    return case


def judge(step, serac, file, java):
    """Returns the names of the rules that were needed, and Serac's metadata as Java would write it."""

    def unexplained(what, case=None):
        lines = [what, f"{step.verb} {step.kind}: {step.text}", f"base: {text_of(step.base)}", f"Serac: {serac}"]
        if case:
            lines += [f"Java: {case.java}", f"rewritten by: {case.rewritten_by}"]
        return Unexplained("\n  ".join(lines))

    if serac.verdict == "unreadable":
        raise unexplained("Serac cannot read its own file")

    case = Case(step, serac, java.perform(step), step.java_base, step.request)
    names = set()
    if serac.verdict == "written":
        reading = java.load(step.kind, file, serac.text)
        if not reading.accepted:
            raise unexplained(f"Java cannot read Serac's file: {reading.text}")
        case.result = reading.metadata
        names, left = explain(outcome_rules.SPELLINGS, case, unequal_values(reading.metadata, serac.metadata))
        if left:
            raise unexplained(f"Java reads something else than Serac wrote: {left}")

    needed, left = compare(case)
    if left and (case := rewritten(case)).rewritten_by:
        case.java = java.ask(step.verb, step.kind, step.base_file, text_of(case.request))
        needed, left = compare(case)
        # Of several, it is not known which were needed.
        needed.update(case.rewritten_by if len(case.rewritten_by) == 1 else ())
    if left:
        raise unexplained(f"They differ in {left}", case)
    return names | needed, case.result
