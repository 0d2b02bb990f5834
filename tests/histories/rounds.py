"""A round: clients work while each fault strikes, and then their histories are audited."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

from histories.audit import audit
from histories.client import Client
from histories.history import History
from histories.operations import OPERATIONS
from histories.tending.estate import Estate
from support import scaled, wait_until

CLIENTS = 8
TENDERS = 4
# It fixes the choices of operations and faults, but not how they interleave.
SEED = int(os.environ.get("SERAC_SEED", "1"))


@dataclass
class Tally:
    commits: int = 0  # that were acknowledged
    outcomes: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    tending: Counter = field(default_factory=Counter)

    def __str__(self):
        lines = [f"{self.commits} commits through {self.faults.total()} faults; calls: {dict(self.outcomes)}"]
        counts = sorted(self.faults.items()) + sorted(self.tending.items())
        return "\n".join(lines + [f"{count:6} {name}" for name, count in counts])


class Round:
    """Lasts until `commits` have been acknowledged and every fault has struck. Clients `rest` between operations.

    With `tends`, further clients write to tables with real files, and have jobs run on those.
    """

    def __init__(self, cluster, number, *, commits, faults, rest_seconds=0, tends=False):
        self._cluster = cluster
        self._seed = f"{SEED} {number}"
        self._commits = commits
        self._faults = faults
        self._rest_seconds = rest_seconds
        self._clients = [Client(cluster, index, f"{self._seed} {index}") for index in range(CLIENTS)]
        self._tenders = [Client(cluster, 0, f"{self._seed} tender {index}") for index in range(TENDERS * tends)]
        self._estate = tends and Estate(self._tenders[0])
        self._histories = []
        self._open = {}
        self._lock = threading.Lock()
        self._over = threading.Event()

    def _acknowledged(self):
        return sum(client.commits for client in self._clients)

    def _await_commits(self, count):
        wait_until(lambda: self._acknowledged() >= count or self._over.is_set(), "commits to land", timeout=600)

    def _history_for(self, client):
        warehouses = self._cluster.warehouses
        [name] = client.dice.choices(list(warehouses), [warehouse.share for warehouse in warehouses.values()])
        key = name, client.dice.randrange(warehouses[name].namespaces)
        with self._lock:
            if key not in self._open or self._open[key].is_full:
                self._open[key] = History(name)
                self._histories.append(self._open[key])
            return self._open[key]

    def _operate(self, client):
        [operation] = client.dice.choices(list(OPERATIONS), OPERATIONS.values())
        operation(client, self._history_for(client))

    def _work(self, client, operate):
        try:
            with closing(client):
                while not self._over.is_set():
                    operate(client)
                    if self._rest_seconds:
                        time.sleep(client.dice.expovariate(1 / self._rest_seconds))
        finally:
            self._over.set()

    def _strike(self, lane):
        """Spreads the lane's faults over the round, with some commits after each."""
        dice = random.Random(f"{self._seed} {lane}")
        deck = [fault for fault in self._faults if fault.lane == lane for _ in range(scaled(1, fault.times))]
        dice.shuffle(deck)
        for index, fault in enumerate(deck):
            self._await_commits(max(self._commits * (index + dice.random()) / len(deck), self._acknowledged() + 10))
            if not self._over.is_set():
                fault.strike(self._cluster, dice)
        return [fault.name for fault in deck]

    def play(self, tally):
        """Returns the violations, as `audit` does."""
        lanes = {fault.lane for fault in self._faults}
        with ThreadPoolExecutor(CLIENTS + TENDERS + len(lanes)) as pool:
            working = [pool.submit(self._work, client, self._operate) for client in self._clients]
            working += [pool.submit(self._work, client, self._estate.operate) for client in self._tenders]
            try:
                for names in pool.map(self._strike, lanes):
                    tally.faults.update(names)
                self._await_commits(max(self._commits, self._acknowledged() + 10))
            finally:
                self._over.set()
                for client in working:
                    client.result()
        self._cluster.set_clocks_right()
        tally.commits += self._acknowledged()
        tally.outcomes.update(call.outcome for history in self._histories for call in history.calls)
        violations = audit(self._cluster, self._histories)
        if self._estate:
            with closing(self._tenders[0]) as client:
                violations |= self._estate.audit(client, tally.tending)
        return violations
