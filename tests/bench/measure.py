"""Warm-up and rounds."""

import math
import sys
import time
from statistics import geometric_mean

STARTED = time.monotonic()

# A peer is warm when its rates over a window of passes are at most this much above those of the window before.
WINDOW = 3
STILL_RISING = 1.05


def elapsed():
    return time.monotonic() - STARTED


def progress(label, samples=None):
    rates = ", ".join(f"{name} {sample.rate:,.0f}/s" for name, sample in (samples or {}).items())
    print(f"{elapsed():4.0f} s  {label}{': ' if rates else ''}{rates}", file=sys.stderr)


def rehearse(workloads, plan):
    if plan.rehearses:
        for workload in workloads.values():
            workload.rehearse(1)


def _has_levelled(passes):
    def level(window):
        return geometric_mean(max(sample.rate, 1) for samples in window for sample in samples.values())

    return len(passes) >= 2 * WINDOW and level(passes[-WINDOW:]) <= STILL_RISING * level(passes[-2 * WINDOW : -WINDOW])


def warm_up(name, workloads, plan, since):
    """Runs a peer's workloads in turn until their rates stop rising, and says how that went.

    Making its tables, which began at `since`, counts as warm-up.
    """
    passes = []
    while plan.rehearses:
        began = elapsed()
        passes.append({row: workload.rehearse(plan.seconds) for row, workload in workloads.items()})
        progress(f"Warming {name}", passes[-1])
        spent = elapsed() - since
        if spent >= plan.least_warm_up and _has_levelled(passes):
            return f"{name}: its mean rate had stopped rising after {spent:.0f} s of warm-up."
        if spent + (elapsed() - began) / 2 >= plan.most_warm_up:
            return f"{name}: its rates were STILL RISING after {spent:.0f} s, so the ratios flatter Serac."
    return f"{name}: NOT warmed up, so do not quote these ratios."


def take_turns(groups, plan, deadline=math.inf):
    """From {group: {side: workload}}, {group: {side: its sample of each round}}. Sides take turns to go first."""
    results = {group: {side: [] for side in sides} for group, sides in groups.items()}
    for number in range(plan.rounds):
        began = elapsed()
        for group, sides in groups.items():
            names = list(sides)
            first = number % len(names)
            for name in names[first:] + names[:first]:
                run = sides[name].run if plan.rehearses else sides[name].rehearse
                results[group][name].append(run(plan.seconds))
            progress(f"Round {number + 1}, {group}", {name: results[group][name][-1] for name in names})
        if elapsed() + (elapsed() - began) > deadline:
            break
    return results
