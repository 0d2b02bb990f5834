"""Holds histories to the model and the invariants, once their clients and faults have ended."""

import json
from collections import defaultdict
from contextlib import closing
from functools import partial

from histories.client import Client
from histories.history import SHED, not_linearisable
from histories.invariants import INVARIANTS, Evidence
from histories.ledger import Ledger
from histories.operations import NAMES, list_tables, load, load_as_reader
from support import wait_until

LINEARISABLE = "linearisable"


def _replay_news(client, ledgers):
    """Returns the names of the namespaces that had any."""
    cluster, changed, more = client.cluster, set(), True
    while more:
        page = client.insist(f"/management/v1/events?after={cluster.events_cursor}").json
        for event in page["events"]:
            if (name := event.get("namespace", [None])[0]) in ledgers:
                ledgers[name].replay(event)
                changed.add(name)
        cluster.events_cursor, more = page["cursor"], page["more"]
    return changed


def _current_state(client, history):
    listing = client.insist(f"{history.path}/tables")
    if listing.status == 404:
        return None
    state = {}
    for name in (table["name"] for table in listing.json["identifiers"]):
        path = f"{history.path}/tables/{name}"
        is_granted = client.insist(path, client.cluster.reader.token).status == 200
        state[name] = (client.insist(path).json.get("metadata-location"), is_granted)
    return state


def _read_everything(client, history):
    """So that the model has to explain how the history ends, too."""
    for read in (list_tables, *(partial(how, name=name) for name in NAMES for how in (load, load_as_reader))):
        wait_until(lambda read=read: read(client, history).outcome != SHED or history.improper_answers, "a last read")


def audit(cluster, histories):
    """{check's name: its violations}, of those checks that have any."""
    by_name = {history.name: history for history in histories}
    ledgers = {name: Ledger() for name in by_name}
    evidence, violations = {}, defaultdict(list)
    with closing(Client(cluster, 0, seed=0)) as client:
        for history in histories:
            _read_everything(client, history)
        # A purge, or a request that its client gave up on, may still land. Then that history is looked at again.
        changed = _replay_news(client, ledgers) | set(by_name)
        while changed:
            for history in map(by_name.get, changed):
                warehouse, current = cluster.warehouses[history.warehouse], _current_state(client, history)
                evidence[history.name] = Evidence(history, ledgers[history.name], warehouse, current)
            changed = _replay_news(client, ledgers)
    for name, found in evidence.items():
        for invariant in INVARIANTS:
            violations[invariant.__name__] += [f"{name}: {violation}" for violation in invariant(found)]
    violations[LINEARISABLE] = not_linearisable(histories, cluster.directory)
    return {check: found for check, found in violations.items() if found}


def describe(violations):
    return json.dumps({check: found[:3] for check, found in violations.items()}, indent=2)
