"""The same replicas serve round after round, through every fault that leaves them running, and do not grow."""

import itertools
import re
import time
from pathlib import Path
from statistics import median

import pytest

from histories.audit import describe
from histories.faults import FAULTS
from histories.rounds import Round, Tally
from support import scaled, wait_until
from support.metrics import Metrics

SECONDS = scaled(0, 30 * 60)
LEAST_ROUNDS = 6
LANES = scaled({"clients"}, {"clients", "replicas", "database", "store"})
FAULTS_SURVIVED = [fault for fault in FAULTS if not fault.ends_a_replica and fault.lane in LANES]

# Pools of connections, to the database and to the store, keep whatever the last burst opened.
MOST_GROWTH = {"KiB": scaled(3072, 1024), "threads": 1, "descriptors": 8}


def usage(replica):
    status = Path(f"/proc/{replica.pid}/status").read_text()
    kibibytes, threads = (int(re.search(rf"^{name}:\s*(\d+)", status, re.M)[1]) for name in ("RssAnon", "Threads"))
    return {"KiB": kibibytes, "threads": threads}


def usage_at_rest(replica, idle_threads):
    wait_until(lambda: usage(replica)["threads"] <= idle_threads, "the connections' threads to end")
    return usage(replica) | {"descriptors": int(Metrics(replica).total("process_open_fds"))}


@pytest.mark.timeout(SECONDS + 900)
def test_memory_threads_and_descriptors_stay_flat(cluster):
    idle_threads = max(usage(replica)["threads"] for replica in cluster.replicas)
    tally, samples, started = Tally(), [], time.monotonic()
    for number in itertools.count():
        load = {"commits": scaled(200, 1000), "rest_seconds": scaled(0, 0.2)}
        violations = Round(cluster, number, faults=FAULTS_SURVIVED, **load).play(tally)
        assert not violations, f"In round {number}: {describe(violations)}"
        samples.append([usage_at_rest(replica, idle_threads) for replica in cluster.replicas])
        print(f"{time.monotonic() - started:4.0f} s: {samples[-1]}", flush=True)
        if len(samples) >= LEAST_ROUNDS and time.monotonic() - started >= SECONDS:
            break
    print(tally)

    # The first third is warm-up: the caches begin empty.
    third = len(samples) // 3
    for replica in zip(*samples, strict=True):
        for measure, most in MOST_GROWTH.items():
            middle, last = (
                median(each[measure] for each in part) for part in (replica[third:-third], replica[-third:])
            )
            assert last - middle <= most, f"{measure}: {[each[measure] for each in replica]}"
